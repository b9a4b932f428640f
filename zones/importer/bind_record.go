package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// bindRecord is one record of a zone file.
type bindRecord struct {
	record.Key
	record.Options
	at       record.Position
	ttl      uint32
	value    record.Value
	comments []string
	// alias has the target of a Route 53 alias, which has no value.
	alias *route53Alias
	// registered is true for a record that a host registered with Windows DNS by itself.
	registered bool
	// fault is the first reason why the record cannot be imported.
	fault error
}

func (rec *bindRecord) refuse(err error) { rec.fault = cmp.Or(rec.fault, err) }

// bindType is "" for a word that names no type.
func bindType(word string) record.Type {
	word = strings.ToUpper(word)
	if number, err := strconv.ParseUint(strings.TrimPrefix(word, "TYPE"), 10, 16); err == nil && strings.HasPrefix(word, "TYPE") {
		return record.Type(dns.Type(number).String())
	}
	if _, ok := dns.StringToType[word]; ok && word != "ANY" || word == string(record.ALIAS) || isWINS(record.Type(word)) {
		return record.Type(word)
	}
	return ""
}

// bindClass is 0 for a word that names no class.
func bindClass(word string) uint16 {
	word = strings.ToUpper(word)
	if number, err := strconv.ParseUint(strings.TrimPrefix(word, "CLASS"), 10, 16); err == nil && strings.HasPrefix(word, "CLASS") {
		return uint16(number)
	}
	return dns.StringToClass[word]
}

// typeAt returns the index of the type in the words after a record's name, or -1. A TTL and a class may come before it.
func typeAt(words []string) int {
	return slices.IndexFunc(words[:min(3, len(words))], func(word string) bool { return bindType(word) != "" })
}

// dataOf returns the record's data if it is of the given type, and otherwise nil.
func (s statement) dataOf(typ record.Type) []string {
	if s.isDirective() {
		return nil
	}
	words := s.words
	if !s.indented && len(words) > 0 {
		words = words[1:]
	}
	if i := typeAt(words); i >= 0 && bindType(words[i]) == typ {
		return words[i+1:]
	}
	return nil
}

// add files one record under its set, or records that set's fault. An error refuses the file.
func (r *bindReader) add(s statement, at record.Position) error {
	rec := r.parse(s, at)
	if err := s.damage(rec.fault != nil); err != nil {
		return fmt.Errorf("%s: %w", at, err)
	}
	if rec.Type != record.NS && rec.Reserved(r.assumed) {
		rec.comments = nil // they only label an SOA's numbers or a key
	}
	if rec.Type == "SOA" && rec.fault == nil {
		if err := r.noteSOA(s); err != nil {
			return fmt.Errorf("%s: %w", at, err)
		}
	}
	set := r.sets[rec.Key]
	if set == nil {
		set = newBindSet(rec)
		r.sets[rec.Key] = set
	}
	set.add(rec, s.text, r.pending)
	r.pending = nil
	if rec.fault == nil {
		r.sound++
	} else if r.firstFault == nil {
		r.firstFault = fmt.Errorf("%s: %w", at, rec.fault)
	}
	return nil
}

// noteSOA refuses a second SOA, unless it repeats the first as at the end of a transfer.
func (r *bindReader) noteSOA(s statement) error {
	owner, data := cmp.Or(r.owner, r.origin), strings.Join(s.dataOf("SOA"), " ")
	switch {
	case r.soa == "":
		r.soa, r.soaData = owner, data
	case !strings.EqualFold(owner, r.soa):
		return fmt.Errorf("this SOA begins a second zone, %.100s; give each zone a file of its own", owner)
	case !strings.EqualFold(data, r.soaData):
		return errors.New("this SOA differs from the first, so the file has several versions of the zone, as an IXFR has; export it again, whole")
	}
	return nil
}

// parse reads a record. Its name and type are filled in as far as they can be read, also if it has a fault.
func (r *bindReader) parse(s statement, at record.Position) *bindRecord {
	rec := &bindRecord{Key: record.Key{Type: unknownType}, at: at, comments: s.comments}
	if s.isForeignComment() {
		rec.refuse(errors.New(`it is no record; a comment in a zone file starts with ";"`))
	}
	if s.fault != "" {
		rec.refuse(errors.New(s.fault))
	}
	words := s.words
	if r.dialect == windows {
		words = slices.Clone(words)
		for i, word := range words {
			words[i] = fromOctal(word)
		}
	}
	if !s.indented && len(words) > 0 {
		r.owner, words = r.ownerOf(words[0], s, rec), words[1:]
	}
	owner := cmp.Or(r.owner, r.origin)
	name, err := record.ParseName(owner)
	if err != nil {
		name = record.Name(strings.ToLower(strings.TrimSuffix(owner, ".")))
	}
	rec.Name = name
	rec.refuse(err)
	words, rec.registered = withoutAgeStamp(words)

	if slices.ContainsFunc(s.comments, awsRouting.MatchString) {
		rec.refuse(errors.New("it has a Route 53 routing policy or health check, which Zonegate cannot express"))
	}
	if i := aliasClassAt(words, "AWS"); i >= 0 {
		r.readRoute53Alias(rec, words[i+2:])
		return rec
	}
	if i := aliasClassAt(words, "AZURE"); i >= 0 {
		rec.Type = bindType(words[i+2])
		rec.refuse(errAzureAlias)
		return rec
	}
	r.parseData(rec, words, s)
	if r.dialect == cloudflare {
		r.readCloudflare(rec)
	}
	return rec
}

var errAzureAlias = errors.New("it is an alias to an Azure resource, which Zonegate cannot express")

// ownerOf makes a record's name absolute.
func (r *bindReader) ownerOf(word string, s statement, rec *bindRecord) string {
	if r.dialect == route53 {
		word = fromOctal(word)
	}
	word = strings.TrimSuffix(word, ".@") // GoDaddy writes an SRV's name as _sip._tls.@
	if strings.HasSuffix(word, ".") {
		return word
	}
	name := record.Name(strings.ToLower(word))
	switch {
	// Cloudflare writes the SOA's name without its last dot. Read as relative, it would not be the apex.
	case s.dataOf("SOA") != nil && (name == r.originName() || !r.originStated && name.Parent() != ""):
		r.soaWithoutDot = true
		return word + "."
	case r.origin == "" || !name.Within(r.originName()):
	case r.soaWithoutDot:
		return word + "."
	default:
		r.note(rec.at, "%.100s has no last dot, so the zone's name is in it twice, as BIND reads it", word)
	}
	return r.absolute(word)
}

var mnemonic = regexp.MustCompile(`^[A-Z][A-Z0-9_-]{0,19}$`)

// parseData reads the words after the name: [TTL] [CLASS] TYPE DATA.
func (r *bindReader) parseData(rec *bindRecord, words []string, s statement) {
	i := typeAt(words)
	if i < 0 {
		// A host's own types, such as URL, are still told apart, so that each is listed as a set.
		head := words[:min(3, len(words))]
		if own := slices.IndexFunc(head, func(word string) bool { return mnemonic.MatchString(word) && bindClass(word) == 0 }); own >= 0 {
			rec.Type = record.Type(head[own])
		}
		rec.refuse(errors.New("it has no record type that is known; a record is NAME [TTL] [IN] TYPE DATA"))
		return
	}
	rec.Type = bindType(words[i])
	data := words[i+1:]
	var err error
	rec.ttl, err = r.ttlOf(words[:i], rec.Type, data, rec.at)
	if err != nil {
		rec.refuse(err)
		return
	}
	if rec.Type == "SOA" {
		return
	}
	rec.value, err = r.valueOf(rec, data)
	if err != nil {
		rec.refuse(err)
		return
	}
	if rec.Type.IsText() {
		rec.refuse(s.characterFault()) // any word is valid text, so nothing else would notice
		r.noteUnquotedText(rec, data, s)
	}
}

// noteUnquotedText points out text that BIND reads otherwise than its author is likely to have meant.
func (r *bindReader) noteUnquotedText(rec *bindRecord, data []string, s statement) {
	last := data[len(data)-1]
	switch {
	case strings.HasPrefix(data[0], `"`) || data[0] == `\#`:
	case len(s.comments) > 0 && strings.Contains(s.text, last+";"):
		r.note(rec.at, `%s: the text is not in quotes, so it ends at the ";", as BIND reads it`, rec.Key)
	case len(data) > 1:
		r.note(rec.at, "%s: the text is not in quotes, so each word is a string of its own, as BIND reads it", rec.Key)
	}
}

// ttlOf reads the TTL and the class, in either order, and falls back as BIND does.
func (r *bindReader) ttlOf(words []string, typ record.Type, data []string, at record.Position) (ttl uint32, err error) {
	stated := false
	for _, word := range words {
		switch class := bindClass(word); {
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
	// Without a $TTL, the SOA's last number is the default. BIND takes it only if no TTL was stated yet.
	if typ == "SOA" && len(data) == 7 && !r.ttlFixed && (r.dialect == windows || !stated && !r.ttlKnown) {
		r.ttl, err = record.ParseTTL(data[6])
		if err != nil {
			return 0, err
		}
		r.ttlKnown, r.ttlFixed = true, true
	}
	switch {
	case stated && r.ttlFixed:
		return ttl, nil
	case stated:
		r.ttl = ttl
	case !r.ttlKnown:
		r.ttl = r.DefaultTTL
		r.note(at, "the file gives no TTL here, so it is %d; --ttl sets another", r.ttl)
	}
	r.ttlKnown = true
	return r.ttl, nil
}
