package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/textfile"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// irConfig is DNSControl's intermediate representation (IR) of dnsconfig.js, as print-ir prints it.
// A number that is zero is left out of it.
type irConfig struct {
	Providers []irProvider `json:"dns_providers"`
	Domains   []*irDomain  `json:"domains"`
}

type irProvider struct {
	Name string `json:"name"`
	// Type is "-" if only the credentials file has it, which is usual.
	Type string `json:"type"`
	Meta struct {
		IPConversions string `json:"ip_conversions"`
	} `json:"meta"`
}

type irDomain struct {
	// Name has "!" and the tag after it in older versions.
	Name      string                     `json:"name"`
	Tag       string                     `json:"tag"`
	Providers map[string]json.RawMessage `json:"dnsProviders"`
	Meta      map[string]string          `json:"meta"`
	// Records are decoded one by one, so that a fault stays with its record.
	Records []irText `json:"records"`
	// RawRecords are those that some versions leave unprocessed with --raw.
	RawRecords []irText `json:"rawrecords"`

	Absent            []irRecord `json:"recordsabsent"`
	NoPurge           bool       `json:"keepunknown"`
	Ignore            []irIgnore `json:"unmanaged"`
	IgnoreExternalDNS bool       `json:"ignore_external_dns"`
	AutoDNSSEC        string     `json:"auto_dnssec"`
	// IgnoredNames and IgnoredTargets are version 3's form of Ignore.
	IgnoredNames   []json.RawMessage `json:"ignored_names"`
	IgnoredTargets []json.RawMessage `json:"ignored_targets"`
}

// irText is a record's JSON, with its line once the whole file is decoded.
type irText struct {
	json.RawMessage
	line int
}

type irIgnore struct {
	Label  string `json:"label_pattern"`
	Types  string `json:"rType_pattern"`
	Target string `json:"target_pattern"`
}

type irRecord struct {
	Type string `json:"type"`
	Name string `json:"name"`
	// Subdomain is that of the D_EXTEND which declared the record. Relative targets are within it.
	Subdomain string            `json:"subdomain"`
	TTL       uint32            `json:"ttl"`
	Meta      map[string]string `json:"meta"`
	Target    string            `json:"target"`
	// ZoneText is the whole value, for the types that have no fields below. The key is misspelt in DNSControl.
	ZoneText string `json:"zonfefilepartial"`

	CAAFlag            uint8    `json:"caaflag"`
	CAATag             string   `json:"caatag"`
	DSKeyTag           uint16   `json:"dskeytag"`
	DSAlgorithm        uint8    `json:"dsalgorithm"`
	DSDigestType       uint8    `json:"dsdigesttype"`
	DSDigest           string   `json:"dsdigest"`
	LOCSize            uint8    `json:"locsize"`
	LOCHorizontal      uint8    `json:"lochorizpre"`
	LOCVertical        uint8    `json:"locvertpre"`
	LOCLatitude        uint32   `json:"loclatitude"`
	LOCLongitude       uint32   `json:"loclongitude"`
	LOCAltitude        uint32   `json:"localtitude"`
	MXPreference       uint16   `json:"mxpreference"`
	NAPTROrder         uint16   `json:"naptrorder"`
	NAPTRPreference    uint16   `json:"naptrpreference"`
	NAPTRFlags         string   `json:"naptrflags"`
	NAPTRService       string   `json:"naptrservice"`
	NAPTRRegexp        string   `json:"naptrregexp"`
	SMIMEAUsage        uint8    `json:"smimeausage"`
	SMIMEASelector     uint8    `json:"smimeaselector"`
	SMIMEAMatchingType uint8    `json:"smimeamatchingtype"`
	SRVPriority        uint16   `json:"srvpriority"`
	SRVWeight          uint16   `json:"srvweight"`
	SRVPort            uint16   `json:"srvport"`
	SSHFPAlgorithm     uint8    `json:"sshfpalgorithm"`
	SSHFPType          uint8    `json:"sshfpfingerprint"`
	SVCPriority        uint16   `json:"svcpriority"`
	SVCParams          string   `json:"svcparams"`
	TLSAUsage          uint8    `json:"tlsausage"`
	TLSASelector       uint8    `json:"tlsaselector"`
	TLSAMatchingType   uint8    `json:"tlsamatchingtype"`
	TXTStrings         []string `json:"txtstrings"`
	Route53Alias       struct {
		Type   string `json:"type"`
		ZoneID string `json:"zone_id"`
	} `json:"r53_alias"`
}

// irStart finds the IR among the lines that dnsconfig.js logs and the warnings that DNSControl prints.
var irStart = regexp.MustCompile(`(?m)^[ \t]*\{\s*"(registrars|dns_providers|domains)"\s*:`)

// parseIR returns the IR in a file, and the line at which it starts.
func parseIR(path string, saved []byte) (*irConfig, int, error) {
	if len(saved) > yamlfile.MaxSize {
		return nil, 0, fmt.Errorf("%s: the file is over the size limit of %d MiB", path, yamlfile.MaxSize>>20)
	}
	text, decodeErr := textfile.Decode(path, saved)
	if decodeErr != nil {
		return nil, 0, decodeErr
	}
	text = text.WithLF()
	data := text.Data
	at := func(offset int) record.Position {
		return record.Position{File: path, Line: 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))}
	}
	match := irStart.FindIndex(data)
	if match == nil {
		return nil, 0, fmt.Errorf(`%s: no line starts the JSON that DNSControl prints, such as {"registrars": ...; make the file with "dnscontrol print-ir --out FILE"`, path)
	}
	start := match[0]
	config := new(irConfig)
	decoder := json.NewDecoder(bytes.NewReader(data[start:]))
	err := decoder.Decode(config)
	end := start + int(decoder.InputOffset())
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, 0, fmt.Errorf("%s: the JSON is cut short; make the file again", at(len(data)))
	case errors.As(err, &syntax):
		return nil, 0, fmt.Errorf(`%s: this is not valid JSON (%w); make the file again with "dnscontrol print-ir --out FILE"`, at(start+int(syntax.Offset)-1), err)
	case errors.As(err, &mismatch):
		return nil, 0, fmt.Errorf("%s: %w", at(start+int(mismatch.Offset)), irMismatch(mismatch))
	case err != nil:
		return nil, 0, fmt.Errorf("%s: %w", at(start), err)
	case text.Replaced && bytes.Contains(data[start:end], []byte(textfile.Replacement)):
		return nil, 0, text.NotUTF8(at(start).Line)
	}
	if second := irStart.FindIndex(data[end:]); second != nil {
		return nil, 0, fmt.Errorf("%s: a second output of print-ir starts here; keep one in a file", at(end+second[0]))
	}
	config.findLines(data[start:end], at(start).Line)
	return config, at(start).Line, nil
}

func irMismatch(err *json.UnmarshalTypeError) error {
	return fmt.Errorf("%q cannot be the JSON %s", err.Field, err.Value)
}

// findLines gives each record its line. The records are in the order of the data, which starts at the given line.
func (c *irConfig) findLines(data []byte, line int) {
	for _, domain := range c.Domains {
		if domain == nil {
			continue
		}
		for i := range domain.Records {
			before, after, _ := bytes.Cut(data, domain.Records[i].RawMessage)
			line += bytes.Count(before, []byte("\n"))
			domain.Records[i].line = line
			line += bytes.Count(domain.Records[i].RawMessage, []byte("\n"))
			data = after
		}
	}
}

// compact returns the record's JSON on one line.
func (t irText) compact() string {
	var out bytes.Buffer
	if err := json.Compact(&out, t.RawMessage); err != nil {
		return string(t.RawMessage)
	}
	return out.String()
}

// decode returns as much of the record as can be read, also on error.
func (t irText) decode() (*irRecord, error) {
	rec := new(irRecord)
	err := json.Unmarshal(t.RawMessage, rec)
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return rec, irMismatch(mismatch)
	}
	return rec, err
}
