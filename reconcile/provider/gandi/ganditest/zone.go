package ganditest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

const (
	minTTL, maxTTL, defaultTTL = 300, 2592000, 10800
	maxValueLength             = 16384
)

// The rules here share no code with package record, so that a mistake there shows against them.
var (
	recordTypes = strings.Fields("A AAAA ALIAS CAA CDS CNAME DNAME DS HTTPS KEY LOC MX NAPTR NS OPENPGPKEY PTR RP SOA SPF SRV SSHFP SVCB TLSA TXT WKS")
	namePattern = regexp.MustCompile(`^(@|(\*|[\w/-]{1,63})(\.[\w/-]{1,63})*)$`)
	quotedText  = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)
	textByte    = regexp.MustCompile(`(?s)\\\d{3}|\\.|.`)
)

// zone contains sets by name and then type.
type zone map[string]map[string]Record

func (z zone) put(record Record) {
	if z[record.Name] == nil {
		z[record.Name] = map[string]Record{}
	}
	z[record.Name][record.Type] = record
}

func (z zone) remove(name, typ string) { delete(z[name], typ) }

func (z zone) sorted() []Record {
	var records []Record
	for _, byType := range z {
		for _, record := range byType {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type)) })
	return records
}

func (z zone) clashes(record Record) bool {
	for typ := range z[record.Name] {
		if typ != record.Type && (typ == "CNAME" || record.Type == "CNAME") {
			return true
		}
	}
	return record.Type == "CNAME" && record.Name == "@"
}

// normalize puts the record in its stored form, or names the field at fault and the problem.
func (q Quirks) normalize(record *Record, zoneName string) (field, problem string) {
	record.TTL = cmp.Or(record.TTL, defaultTTL)
	if q.ClampTTL {
		record.TTL = min(max(record.TTL, minTTL), maxTTL)
	}
	apex := record.Name == "@"
	switch {
	case !namePattern.MatchString(record.Name) || !apex && len(record.Name)+1+len(zoneName) > 253:
		return "rrset_name", "Invalid name"
	case !slices.Contains(recordTypes, record.Type):
		return "rrset_type", "Unknown type"
	case record.Type == "SOA" || record.Type == "NS" && apex:
		return "rrset_type", "The SOA and the apex NS cannot be changed"
	case record.Type == "ALIAS" && !apex:
		return "rrset_type", "ALIAS is only allowed at the apex"
	case record.TTL < minTTL || record.TTL > maxTTL:
		return "rrset_ttl", fmt.Sprintf("%d is not between %d and %d", record.TTL, minTTL, maxTTL)
	case len(record.Values) == 0:
		return "rrset_values", "Required"
	case len(record.Values) > 1 && record.Type == "CNAME":
		return "rrset_values", "A CNAME has one value"
	}
	for i, value := range record.Values {
		if !q.AnyValue && (len(value) > maxValueLength || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })) {
			return "rrset_values", fmt.Sprintf("A value is at most %d printable ASCII characters", maxValueLength)
		}
		ok := false
		if record.Type == "TXT" || record.Type == "SPF" {
			record.Values[i], ok = resplit(value, q.TextChunk)
		} else {
			ok = parses(record.Type, value, zoneName)
		}
		if !ok {
			return "rrset_values", "Invalid value for " + record.Type
		}
	}
	return "", ""
}

func parses(typ, value, zoneName string) bool {
	switch typ {
	case "WKS": // unknown to miekg/dns
		return value != ""
	case "ALIAS":
		typ = "CNAME"
	}
	_, ok := dns.NewZoneParser(strings.NewReader("x 300 IN "+typ+" "+value+"\n"), zoneName+".", "").Next()
	return ok && strings.TrimSpace(value) != ""
}

// resplit quotes bare text and cuts every string that is longer than size.
func resplit(value string, size int) (string, bool) {
	if !strings.HasPrefix(value, `"`) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	if strings.TrimSpace(quotedText.ReplaceAllString(value, "")) != "" {
		return "", false
	}
	var chunks []string
	for _, match := range quotedText.FindAllStringSubmatch(value, -1) {
		for chunk := range slices.Chunk(textByte.FindAllString(match[1], -1), size) {
			chunks = append(chunks, strings.Join(chunk, ""))
		}
	}
	return `"` + strings.Join(chunks, `" "`) + `"`, true
}
