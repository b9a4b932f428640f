package cloudflare

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zonegate/zonegate/zones/record"
)

// rdata is one value as the API spells it: as content, or for some types as the fields of data.
type rdata struct {
	Content  string                     `json:"content,omitempty"`
	Priority *uint16                    `json:"priority,omitempty"`
	Data     map[string]json.RawMessage `json:"data,omitempty"`
}

// form is how one field of zone-file text appears in data.
type form int

const (
	number form = iota
	metres      // a number, with "m" after it in a zone file
	word
	host   // without the last dot
	quoted // without quotes and escapes
	rest   // all that is left, as it is
)

type field struct {
	name string
	form form
}

var (
	serviceFields     = []field{{"priority", number}, {"target", host}, {"value", rest}}
	certificateFields = []field{{"usage", number}, {"selector", number}, {"matching_type", number}, {"certificate", rest}}
)

// hasPriority reports whether the API takes a type's first field apart from its content or data.
func hasPriority(typ record.Type) bool { return typ == record.MX || typ == record.URI }

// structured lists the fields of the types that are written as data, in zone-file order.
var structured = map[record.Type][]field{
	record.CAA:   {{"flags", number}, {"tag", word}, {"value", quoted}},
	record.DS:    {{"key_tag", number}, {"algorithm", number}, {"digest_type", number}, {"digest", rest}},
	record.HTTPS: serviceFields,
	record.LOC: {
		{"lat_degrees", number}, {"lat_minutes", number}, {"lat_seconds", number}, {"lat_direction", word},
		{"long_degrees", number}, {"long_minutes", number}, {"long_seconds", number}, {"long_direction", word},
		{"altitude", metres}, {"size", metres}, {"precision_horz", metres}, {"precision_vert", metres},
	},
	record.NAPTR:  {{"order", number}, {"preference", number}, {"flags", quoted}, {"service", quoted}, {"regex", quoted}, {"replacement", host}},
	record.SMIMEA: certificateFields,
	record.SRV:    {{"priority", number}, {"weight", number}, {"port", number}, {"target", host}},
	record.SSHFP:  {{"algorithm", number}, {"type", number}, {"fingerprint", rest}},
	record.SVCB:   serviceFields,
	record.TLSA:   certificateFields,
	record.URI:    {{"weight", number}, {"target", quoted}},
}

// encode spells a canonical value for the API.
func encode(typ record.Type, value record.Value) (rdata, error) {
	switch {
	case typ == record.TXT:
		return rdata{Content: value.ZoneText(typ)}, nil
	case !hasPriority(typ):
		return encodeFields(typ, value.Text)
	}
	first, others, _ := strings.Cut(value.Text, " ")
	priority, err := strconv.ParseUint(first, 10, 16)
	if err != nil {
		return rdata{}, fmt.Errorf("its priority: %w", err)
	}
	data, err := encodeFields(typ, others)
	data.Priority = new(uint16(priority))
	return data, err
}

// encodeFields is encode for what follows any priority.
func encodeFields(typ record.Type, value string) (rdata, error) {
	if structured[typ] == nil {
		return rdata{Content: undotted(value)}, nil
	}
	data := map[string]json.RawMessage{}
	for _, f := range structured[typ] {
		var text string
		var err error
		text, value = f.form.cut(value)
		data[f.name], err = f.form.encode(text)
		if err != nil {
			return rdata{}, fmt.Errorf("its %s: %w", f.name, err)
		}
	}
	return rdata{Data: data}, nil
}

func (f form) cut(text string) (first, others string) {
	if f == rest {
		return text, ""
	}
	inQuotes := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			inQuotes = !inQuotes
		case text[i] == ' ' && !inQuotes:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

func (f form) encode(text string) (_ json.RawMessage, err error) {
	switch f {
	case number, metres:
		n, err := strconv.ParseFloat(strings.TrimSuffix(text, "m"), 64)
		if err != nil {
			return nil, err
		}
		return json.Marshal(n)
	case host:
		text = undotted(text)
	case quoted:
		text, err = record.ParseZoneValue(record.TXT, text, "")
		if err != nil {
			return nil, err
		}
	}
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8")
	}
	return json.Marshal(text)
}

// zoneText spells a listed value as a zone file would. It reports false if a field is missing.
func (r rdata) zoneText(typ record.Type) (string, bool) {
	text, whole := r.fieldsText(typ)
	switch {
	case !hasPriority(typ):
		return text, whole
	case r.Priority == nil:
		return r.Content, false
	}
	return fmt.Sprint(*r.Priority, " ", text), whole
}

// fieldsText is zoneText for what follows any priority.
func (r rdata) fieldsText(typ record.Type) (string, bool) {
	switch typ {
	case record.ALIAS, record.CNAME, record.MX, record.NS, record.PTR:
		return dotted(r.Content), true
	}
	if structured[typ] == nil {
		return r.Content, true
	}
	var texts []string
	for _, f := range structured[typ] {
		text, err := f.form.decode(r.Data[f.name])
		if err != nil {
			return r.Content, false
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " "), true
}

func (f form) decode(raw json.RawMessage) (text string, err error) {
	if f == number || f == metres {
		var n json.Number
		err = json.Unmarshal(raw, &n)
		if f == metres {
			n += "m"
		}
		return n.String(), err
	}
	if f == rest && raw == nil {
		return "", nil
	}
	err = json.Unmarshal(raw, &text)
	switch f {
	case host:
		text = dotted(text)
	case quoted:
		var spelt strings.Builder
		for i := range len(text) { // byte by byte, as QuoteText would cut a long text in two
			one := record.QuoteText(text[i : i+1])
			spelt.WriteString(one[1 : len(one)-1])
		}
		text = `"` + spelt.String() + `"`
	}
	return text, err
}

func dotted(name string) string { return strings.TrimSuffix(name, ".") + "." }

func undotted(name string) string {
	if name == "." {
		return name
	}
	return strings.TrimSuffix(name, ".")
}
