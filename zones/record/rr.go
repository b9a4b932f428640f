package record

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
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
		target, err := parseData(typ, rr.Target, origin{listed: true})
		return Value{Text: target}, err
	case *dns.TXT:
		return valueOfChunks(rr.Txt)
	case *dns.SPF:
		return valueOfChunks(rr.Txt)
	}
	return parseValue(typ, dataText(rr), origin{listed: true})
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
	if rr, ok := rr.(*dns.SMIMEA); ok { // miekg/dns would put spaces into a long certificate
		return fmt.Sprintf("%d %d %d %s", rr.Usage, rr.Selector, rr.MatchingType, rr.Certificate)
	}
	fields := strings.SplitN(rr.String(), "\t", 5)
	return fields[len(fields)-1]
}

var errComment = errors.New(`";" starts a comment unless it is inside double quotes`)

func parseRR(typ Type, text string) (dns.RR, error) {
	if typ == LOC {
		text = PadSeconds(text)
	}
	parser := dns.NewZoneParser(strings.NewReader(". 0 IN "+string(typ)+" "+text+"\n"), ".", "")
	rr, ok := parser.Next()
	if !ok {
		// The parser's message ends in a position within our made-up line.
		message, _, _ := strings.Cut(cmp.Or(parser.Err(), errors.New("it is incomplete")).Error(), " at line: ")
		return nil, errors.New(strings.TrimPrefix(message, "dns: "))
	}
	if parser.Comment() != "" {
		return nil, errComment
	}
	if isGeneric(text) {
		EscapeUnpacked(rr)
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
	EscapeUnpacked(rr)
	return rr, err
}

// EscapeUnpacked mends a record that miekg/dns has read from the wire or from the generic \# form. It unpacks two
// fields as raw bytes, but prints and packs them as escaped text. Call it once for a record.
func EscapeUnpacked(rr dns.RR) {
	switch rr := rr.(type) {
	case *dns.CAA:
		rr.Value = strings.ReplaceAll(rr.Value, `\`, `\\`)
	case *dns.URI:
		rr.Target = strings.ReplaceAll(rr.Target, `\`, `\\`)
	}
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
		_, err := checkSubstitution(rr.Regexp)
		return err
	case *dns.HTTPS:
		return checkService(&rr.SVCB)
	case *dns.SVCB:
		return checkService(rr)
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
