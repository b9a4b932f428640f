package importer

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// valueOf returns the canonical value of a record's data.
func (r *bindReader) valueOf(rec *bindRecord, data []string) (record.Value, error) {
	typ, text := rec.Type, strings.Join(data, " ")
	switch {
	case isWINS(typ):
		return record.Value{}, errors.New("it is a setting of Windows DNS, which asks WINS for the names that the zone lacks; no other server does that")
	case !typ.Known():
		return record.Value{}, fmt.Errorf("a team file cannot hold %s records", typ)
	case len(data) == 0:
		return record.Value{}, errors.New("it has no data")
	case data[0] == `\#`:
		return genericValue(typ, data[1:])
	case typ == record.A && goDaddyService.MatchString(text):
		return record.Value{}, fmt.Errorf("%.40q is GoDaddy's word for addresses of its own, which the export does not give; to keep them, look them up and declare them", text)
	case typ.IsText() && strings.HasPrefix(text, `""`) && len(data[0]) > len(`""`):
		return record.Value{}, errors.New("its quotes are doubled, as a spreadsheet saves them; leave one at each end")
	case typ.IsText():
		return record.ParseExactZoneValue(typ, quoteStrings(data), "")
	}
	// Without an origin, a relative target is an error.
	value, err := record.ParseExactZoneValue(typ, text, r.originName())
	if !r.writesTargetsInFull(typ) {
		return value, err
	}
	full, fullErr := record.ParseExactValue(typ, text, r.originName())
	if fullErr != nil {
		// A team file's rules are stricter, and what they refuse here must not be taken as relative.
		return record.Value{}, fullErr
	}
	if full != value {
		r.note(rec.at, "%s: the target has no last dot; it is read as the exporting host serves it: %s", rec.Key, full.Text)
	}
	return full, nil
}

// textString matches one string of a TXT record. As in BIND, a quote also ends a string that has none.
var textString = regexp.MustCompile(`"(?:\\.|[^"\\])*"|(?:\\.?|[^"\\])+`)

// quoteStrings spells a TXT record's data with each of its strings in quotes.
func quoteStrings(data []string) string {
	var quoted []string
	for _, word := range data {
		for _, text := range textString.FindAllString(word, -1) {
			quoted = append(quoted, `"`+bareWord(text)+`"`)
		}
	}
	return strings.Join(quoted, " ")
}

// genericValue reads data in the form of RFC 3597: its length in bytes, and then the bytes in hex.
func genericValue(typ record.Type, words []string) (record.Value, error) {
	if len(words) < 2 {
		return record.Value{}, errors.New(`its \# data needs a length and hex digits`)
	}
	data, err := hex.DecodeString(strings.Join(words[1:], ""))
	if err != nil {
		return record.Value{}, errors.New(`its \# data is not pairs of hex digits`)
	}
	length, err := strconv.ParseUint(words[0], 10, 16)
	if err != nil || int(length) != len(data) {
		return record.Value{}, fmt.Errorf(`its \# data has %d bytes, where its length says %.10s`, len(data), words[0])
	}
	invalid := fmt.Errorf(`its \# data is not a %s value that a team file can hold`, typ)
	header := dns.RR_Header{Name: "generic.", Rrtype: dns.StringToType[string(typ)], Class: dns.ClassINET, Rdlength: uint16(length)}
	rr, _, err := dns.UnpackRRWithHeader(header, data, 0)
	if err != nil {
		return record.Value{}, invalid
	}
	sets := record.SetsFromRRs([]dns.RR{rr}, "")
	if len(sets) != 1 || sets[0].Opaque || !packsAs(&sets[0], data) {
		return record.Value{}, invalid
	}
	return sets[0].ExactValues()[0], nil
}

// packsAs reports whether a set's one value is the data, but for the case of names. The library also unpacks data that is cut short.
func packsAs(set *record.Set, data []byte) bool {
	rrs, err := set.RRs()
	if err != nil {
		return false
	}
	var generic dns.RFC3597
	if err := generic.ToRFC3597(rrs[0]); err != nil {
		return false
	}
	packed, err := hex.DecodeString(generic.Rdata)
	return err == nil && len(packed) == len(data) && bytes.EqualFold(packed, data)
}
