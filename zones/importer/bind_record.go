package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// bindType is "" for a word that names no type.
func bindType(word string) record.Type {
	word = strings.ToUpper(word)
	if number, err := strconv.ParseUint(strings.TrimPrefix(word, "TYPE"), 10, 16); err == nil && strings.HasPrefix(word, "TYPE") {
		return record.Type(dns.Type(number).String())
	}
	if _, ok := dns.StringToType[word]; ok || word == string(record.ALIAS) {
		return record.Type(word)
	}
	return ""
}

// add files one record under its set, or records that set's fault.
func (r *bindReader) add(s statement, at record.Position) {
	words := s.words
	if !s.indented && len(words) > 0 {
		r.owner, words = r.absolute(words[0]), words[1:]
	}
	owner := cmp.Or(r.owner, r.origin)
	name, nameErr := record.ParseName(owner)
	if nameErr != nil {
		name = record.Name(strings.ToLower(strings.TrimSuffix(owner, ".")))
	}
	key := record.Key{Name: name, Type: unknownType}
	var value string
	var ttl uint32
	var err error
	if i := slices.IndexFunc(words, func(word string) bool { return bindType(word) != "" }); i < 0 || i > 2 {
		err = errors.New("it has no record type that is known; a record is NAME [TTL] [IN] TYPE DATA")
	} else {
		key.Type = bindType(words[i])
		ttl, err = r.ttlOf(words[:i], key.Type, words[i+1:], at)
		if err == nil && key.Type == "SOA" {
			r.soa = cmp.Or(r.soa, owner)
		} else if err == nil {
			value, err = r.valueOf(key.Type, words[i+1:])
		}
	}
	err = cmp.Or(nameErr, err)
	if s.fault != "" {
		err = errors.New(s.fault)
	}

	set := r.sets[key]
	if set == nil {
		set = &bindSet{Entry: Entry{Set: record.Set{Name: name, Type: key.Type, TTL: ttl}, At: at}}
		r.sets[key] = set
	}
	if key.Type == "SOA" { // its own comments only label its numbers
		r.pending = r.pending[:max(0, len(r.pending)-len(s.comments))]
	}
	set.texts = append(set.texts, s.text)
	set.comments = append(set.comments, r.pending...)
	r.pending = nil
	if err == nil {
		r.sound++
		set.Values = append(set.Values, value)
		set.TTL = min(set.TTL, ttl)
		set.highestTTL = max(set.highestTTL, ttl)
		return
	}
	if set.fault == "" {
		set.fault, set.faultAt = err.Error(), at
	}
	if r.firstFault == nil {
		r.firstFault = fmt.Errorf("%s: %w", at, err)
	}
}

// ttlOf reads the TTL and the class, in either order, and falls back as BIND does.
func (r *bindReader) ttlOf(words []string, typ record.Type, data []string, at record.Position) (ttl uint32, err error) {
	stated := false
	for _, word := range words {
		switch class := dns.StringToClass[strings.ToUpper(word)]; {
		case class == dns.ClassINET:
		case class != 0:
			return 0, fmt.Errorf("it is of class %s, not IN", word)
		case stated:
			return 0, fmt.Errorf("%.40q is neither the class nor a type", word)
		default:
			ttl, err = record.ParseTTL(word)
			if err != nil {
				return 0, err
			}
			stated = true
		}
	}
	switch {
	case stated && r.ttlFixed:
		return ttl, nil
	case stated:
		r.ttl = ttl
	case r.ttlKnown:
	case typ == "SOA" && len(data) == 7:
		ttl, err = record.ParseTTL(data[6])
		if err != nil {
			return 0, err
		}
		r.ttl, r.ttlFixed = ttl, true
	default:
		r.ttl = r.DefaultTTL
		r.notes = append(r.notes, record.Warnf(record.CodeInvalid, at, "the file gives no TTL here, so it is %d; --ttl sets another", r.ttl))
	}
	r.ttlKnown = true
	return r.ttl, nil
}

func (r *bindReader) valueOf(typ record.Type, data []string) (string, error) {
	text := strings.Join(data, " ")
	switch {
	case !typ.Known():
		return "", fmt.Errorf("a team file cannot hold %s records", typ)
	case len(data) == 0:
		return "", errors.New("it has no data")
	case data[0] == `\#`:
		return "", errors.New(`its data is in the generic \# form; spell it out`)
	case typ.IsText():
		text = `"` + bareWord(strings.Join(data, "")) + `"`
	}
	origin, _ := record.ParseName(r.origin) // without one, a relative target is an error
	return record.ParseZoneValue(typ, text, origin)
}
