package zonefile

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// readRecords reads zone-file text as BIND does.
func readRecords(zone record.Name, path, text string) ([]dns.RR, error) {
	text = withGeneratedTTLs(zone, path, text)
	rrs, err := scan(zone, path, text)
	if err != nil || !slices.ContainsFunc(rrs, isLocation) {
		return rrs, err
	}
	// Only the LOC records are taken from the second reading, as padding may spoil the others.
	padded, err := scan(zone, path, record.PadSeconds(text))
	if err != nil || len(padded) != len(rrs) {
		return nil, fmt.Errorf("%s: its LOC records cannot be read exactly", path)
	}
	for i, rr := range rrs {
		if isLocation(rr) {
			*padded[i].Header() = *rr.Header()
			rrs[i] = padded[i]
		}
	}
	return rrs, nil
}

// generateHead matches a $GENERATE as far as the first character of its TTL or, if it has none, of its type.
var generateHead = regexp.MustCompile(`(?im)^\$GENERATE[ \t]+\S+[ \t]+\S+[ \t]+(?:IN[ \t]+)?\S`)

// withGeneratedTTLs gives each $GENERATE that has no TTL the one that any other record would have in its place. The
// parser would give it an hour, and a write would then change records that are not ours.
func withGeneratedTTLs(zone record.Name, path, text string) string {
	if !strings.HasPrefix(text, "$") && !strings.Contains(text, "\n$") {
		return text // A file that Zonegate wrote has no directive, and the pattern is slow on a large one.
	}
	for _, match := range slices.Backward(generateHead.FindAllStringIndex(text, -1)) {
		start, last := match[0], match[1]-1
		if '0' <= text[last] && text[last] <= '9' {
			continue
		}
		rrs, err := scan(zone, path, text[:start]+"@ IN A 192.0.2.1")
		if err != nil || len(rrs) == 0 {
			continue // the reading of the whole text reports what is wrong
		}
		text = fmt.Sprintf("%s%d %s", text[:last], rrs[len(rrs)-1].Header().Ttl, text[last:])
	}
	return text
}

func isLocation(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeLOC }

func scan(zone record.Name, path, text string) ([]dns.RR, error) {
	// At the very end of its input the parser would take a record that has no data.
	parser := dns.NewZoneParser(io.MultiReader(strings.NewReader(text), strings.NewReader("\n\n")), zone.FQDN(), path)
	parser.SetDefaultTTL(noTTL)
	var rrs []dns.RR
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		if rr.Header().Rdlength > 0 { // the parser sets it only for the generic form
			record.EscapeUnpacked(rr)
		}
		rrs = append(rrs, rr)
	}
	return rrs, parser.Err()
}

// formatRR falls back on the generic form of RFC 3597, which every server loads, for a record whose usual text
// would be refused or read as another record.
func formatRR(rr dns.RR) (string, error) {
	line := rr.String()
	switch rr.(type) {
	case *dns.A, *dns.AAAA, *dns.CNAME, *dns.TXT, *dns.MX, *dns.NS, *dns.PTR, *dns.SRV, *dns.RFC3597:
		return line, nil
	}
	again, err := readRecords("", "", line)
	if err == nil && len(again) == 1 && again[0].String() == line && isWidelyRead(rr) {
		return line, nil
	}
	var generic dns.RFC3597
	err = generic.ToRFC3597(rr)
	return generic.String(), err
}

// isWidelyRead is false for a record with a parameter that is newer than RFC 9460. Servers that do not know such a
// parameter refuse its name, and miekg/dns refuses its number.
func isWidelyRead(rr dns.RR) bool {
	var parameters []dns.SVCBKeyValue
	switch rr := rr.(type) {
	case *dns.HTTPS:
		parameters = rr.Value
	case *dns.SVCB:
		parameters = rr.Value
	}
	return !slices.ContainsFunc(parameters, func(parameter dns.SVCBKeyValue) bool {
		return parameter.Key() > dns.SVCB_IPV6HINT && !strings.HasPrefix(parameter.Key().String(), "key")
	})
}
