package record

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// RRs builds the set's records for the wire. It fails for ALIAS, which has no wire form.
func (s *Set) RRs() ([]dns.RR, error) {
	values := s.ExactValues()
	rrs := make([]dns.RR, len(values))
	header := dns.RR_Header{Name: s.Name.FQDN(), Rrtype: dns.StringToType[string(s.Type)], Class: dns.ClassINET, Ttl: s.TTL}
	for i, value := range values {
		rr, err := newRR(s.Type, value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Key(), err)
		}
		*rr.Header() = header
		rrs[i] = rr
	}
	return rrs, nil
}

func newRR(typ Type, value Value) (dns.RR, error) {
	switch typ {
	case A:
		addr, err := netip.ParseAddr(value.Text)
		return &dns.A{A: addr.AsSlice()}, err
	case AAAA:
		addr, err := netip.ParseAddr(value.Text)
		return &dns.AAAA{AAAA: addr.AsSlice()}, err
	case CNAME:
		return &dns.CNAME{Target: value.Text}, nil
	case TXT:
		return &dns.TXT{Txt: value.chunks()}, nil
	case SPF:
		return &dns.SPF{Txt: value.chunks()}, nil
	default:
		return parseRR(typ, value.Text)
	}
}

// SetsFromRRs groups a zone's records into sets, sorted by key, without the reserved ones. Where the
// records of one set differ in TTL, the lowest counts. As with LiveSet, odd sets become Opaque.
func SetsFromRRs(rrs []dns.RR, zone Name) []Set {
	type row struct {
		Key
		rr dns.RR
	}
	rows := make([]row, 0, len(rrs))
	for _, rr := range rrs {
		key := Key{liveName(rr.Header().Name), Type(dns.Type(rr.Header().Rrtype).String())}
		if !key.Reserved(zone) {
			rows = append(rows, row{key, rr})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return a.Compare(b.Key) })

	sets := make([]Set, 0, len(rows))
	var values []Value
	for start, end := 0, 0; start < len(rows); start = end {
		key, ttl, sound := rows[start].Key, rows[start].rr.Header().Ttl, true
		values = values[:0]
		for ; end < len(rows) && rows[end].Key == key; end++ {
			rr := rows[end].rr
			value, err := valueOf(key.Type, rr)
			if err != nil {
				value, sound = Value{Text: dataText(rr)}, false
			}
			values = append(values, value)
			ttl = min(ttl, rr.Header().Ttl)
		}
		set := NewExactSet(key.Name, key.Type, ttl, values...)
		set.Opaque = !sound || !set.declarable()
		sets = append(sets, set)
	}
	return sets
}

func valueOf(typ Type, rr dns.RR) (Value, error) {
	switch rr := rr.(type) {
	case *dns.A:
		if addr, ok := netip.AddrFromSlice(rr.A); ok {
			return Value{Text: addr.Unmap().String()}, nil
		}
	case *dns.AAAA:
		if addr, ok := netip.AddrFromSlice(rr.AAAA); ok {
			return Value{Text: addr.String()}, nil
		}
	case *dns.CNAME:
		target, err := parseData(typ, rr.Target, origin{})
		return Value{Text: target}, err
	case *dns.TXT:
		return valueOfChunks(rr.Txt)
	case *dns.SPF:
		return valueOfChunks(rr.Txt)
	}
	return parseValue(typ, dataText(rr), origin{})
}

func valueOfChunks(chunks []string) (Value, error) {
	parts := make([]string, len(chunks))
	for i, chunk := range chunks {
		var err error
		parts[i], err = unescape(chunk)
		if err != nil {
			return Value{}, err
		}
	}
	return TextValue(parts...), nil
}

// dataText is the record's zone-file text after the name, TTL, class and type.
func dataText(rr dns.RR) string {
	fields := strings.SplitN(rr.String(), "\t", 5)
	return fields[len(fields)-1]
}

func parseRR(typ Type, text string) (dns.RR, error) {
	parser := dns.NewZoneParser(strings.NewReader(". 0 IN "+string(typ)+" "+text+"\n"), ".", "")
	rr, ok := parser.Next()
	if !ok {
		// The parser's message ends in a position within our made-up line.
		message, _, _ := strings.Cut(cmp.Or(parser.Err(), errors.New("it is incomplete")).Error(), " at line: ")
		return nil, errors.New(strings.TrimPrefix(message, "dns: "))
	}
	if parser.Comment() != "" {
		return nil, errors.New(`";" starts a comment unless it is inside double quotes`)
	}
	return rr, nil
}

var dropEscaped = strings.NewReplacer(`\\`, "", `\"`, "")

// canonicalData sends a value through its wire form, so that every spelling comes out as one.
func canonicalData(typ Type, text string) (string, error) {
	if strings.Count(dropEscaped.Replace(text), `"`)%2 != 0 {
		return "", errors.New("a quote is not closed")
	}
	rr, err := parseRR(typ, text)
	if err != nil {
		return "", err
	}
	rr, err = throughWire(rr, min(dns.Len(rr)+len(text), dns.MaxMsgSize))
	if err != nil {
		return "", errors.New(strings.TrimPrefix(err.Error(), "dns: "))
	}
	if err := checkData(rr); err != nil {
		return "", err
	}
	canonical := dataText(rr)
	// Quotes and parentheses can make the parser find another target than the one that was checked.
	_, checked, _ := cutTarget(typ, text)
	if _, target, _ := cutTarget(typ, canonical); target != checked {
		return "", errors.New("the target is missing or out of place")
	}
	if again, err := parseRR(typ, canonical); err != nil || dataText(again) != canonical {
		return "", errors.New("it has no exact zone-file spelling")
	}
	return canonical, nil
}

func throughWire(rr dns.RR, room int) (dns.RR, error) {
	wire := make([]byte, room)
	size, err := dns.PackRR(rr, wire, 0, nil, false)
	if err != nil {
		return nil, err
	}
	rr, _, err = dns.UnpackRR(wire[:size], 0)
	// miekg/dns unpacks these fields as raw bytes, but prints and packs them as escaped text.
	switch rr := rr.(type) {
	case *dns.CAA:
		rr.Value = strings.ReplaceAll(rr.Value, `\`, `\\`)
	case *dns.URI:
		rr.Target = strings.ReplaceAll(rr.Target, `\`, `\\`)
	}
	return rr, err
}

// checkData refuses what miekg/dns parses but name servers do not load, and folds CAA's tag.
func checkData(rr dns.RR) error {
	switch rr := rr.(type) {
	case *dns.CAA:
		rr.Tag = strings.ToLower(rr.Tag)
		if rr.Tag == "" || strings.Trim(rr.Tag, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return errors.New("the tag takes letters and digits")
		}
	case *dns.DS:
		return checkDigest(rr.Digest, map[uint8]int{1: 40, 2: 64, 4: 96}[rr.DigestType])
	case *dns.SSHFP:
		return checkDigest(rr.FingerPrint, map[uint8]int{1: 40, 2: 64}[rr.Type])
	case *dns.TLSA:
		return checkDigest(rr.Certificate, map[uint8]int{1: 64, 2: 128}[rr.MatchingType])
	case *dns.SMIMEA:
		return checkDigest(rr.Certificate, map[uint8]int{1: 64, 2: 128}[rr.MatchingType])
	case *dns.URI:
		if rr.Target == "" {
			return errors.New("the URI is missing")
		}
	case *dns.OPENPGPKEY:
		if rr.PublicKey == "" {
			return errors.New("the key is missing")
		}
	case *dns.DHCID:
		if rr.Digest == "" {
			return errors.New("the digest is missing")
		}
	case *dns.NAPTR:
		return checkSubstitution(rr.Regexp)
	case *dns.HTTPS:
		return checkService(&rr.SVCB)
	case *dns.SVCB:
		return checkService(rr)
	}
	return nil
}

// checkSubstitution checks a NAPTR's !expression!replacement!flags (RFC 3402, section 3.2).
func checkSubstitution(escaped string) error {
	text, err := unescape(escaped)
	if err != nil || text == "" {
		return err
	}
	parts, start, lastGroup := []string(nil), 1, 0
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			parts, start = append(parts, text[start:i]), i+1
		} else if text[i] == '\\' && i+1 < len(text) {
			i++
			if len(parts) == 1 && text[i] == '0' {
				return errors.New("the regexp's groups are numbered from 1")
			}
			if len(parts) == 1 && text[i] >= '1' && text[i] <= '9' {
				lastGroup = max(lastGroup, int(text[i]-'0'))
			}
		}
	}
	if len(parts) != 2 || parts[0] == "" || strings.Trim(text[start:], "i") != "" ||
		strings.ContainsAny(text[:1], `0123456789\i`) || strings.Contains(text, "\x00") {
		return errors.New("the regexp must be empty or have the form !expression!replacement!flags")
	}
	if expression, err := syntax.Parse(parts[0], syntax.POSIX|syntax.PerlX); err != nil || expression.MaxCap() < lastGroup {
		return errors.New("the regexp is malformed, or lacks a group that the replacement uses")
	}
	return nil
}

func checkDigest(hex string, want int) error {
	if hex == "" {
		return errors.New("the digest is missing")
	}
	if want != 0 && len(hex) != want {
		return fmt.Errorf("the digest has %d hex digits where its algorithm gives %d", len(hex), want)
	}
	return nil
}

func checkService(rr *dns.SVCB) error {
	if rr.Priority == 0 && len(rr.Value) > 0 {
		return errors.New("priority 0 makes it an alias, which takes no parameters")
	}
	present := map[dns.SVCBKey]bool{}
	var mandatory []dns.SVCBKey
	for _, parameter := range rr.Value {
		present[parameter.Key()] = true
		switch parameter := parameter.(type) {
		case *dns.SVCBMandatory:
			mandatory = parameter.Code
		case *dns.SVCBAlpn:
			if len(parameter.Alpn) == 0 {
				return errors.New("alpn names no protocol")
			}
		}
	}
	if present[dns.SVCB_NO_DEFAULT_ALPN] && !present[dns.SVCB_ALPN] {
		return errors.New("no-default-alpn needs alpn")
	}
	for i, key := range mandatory {
		if !present[key] || key == dns.SVCB_MANDATORY || slices.Contains(mandatory[:i], key) {
			return errors.New("mandatory must list other parameters of this value, each once")
		}
	}
	return nil
}
