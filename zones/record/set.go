package record

import (
	"cmp"
	"slices"
	"strings"
)

// Type is a record type's mnemonic, in upper case.
type Type string

// The types that teams may declare.
const (
	A     Type = "A"
	AAAA  Type = "AAAA"
	ALIAS Type = "ALIAS"
	CAA   Type = "CAA"
	CNAME Type = "CNAME"
	DNAME Type = "DNAME"
	DS    Type = "DS"
	HTTPS Type = "HTTPS"
	LOC   Type = "LOC"
	MX    Type = "MX"
	NAPTR Type = "NAPTR"
	NS    Type = "NS"
	PTR   Type = "PTR"
	SPF   Type = "SPF"
	SRV   Type = "SRV"
	SSHFP Type = "SSHFP"
	SVCB  Type = "SVCB"
	TLSA  Type = "TLSA"
	TXT   Type = "TXT"
)

// The types that teams may declare too, and that the first release left alone. See Type.AddedLater.
const (
	DHCID      Type = "DHCID"
	OPENPGPKEY Type = "OPENPGPKEY"
	RP         Type = "RP"
	SMIMEA     Type = "SMIMEA"
	URI        Type = "URI"
)

var knownTypes = []Type{
	A, AAAA, ALIAS, CAA, CNAME, DHCID, DNAME, DS, HTTPS, LOC, MX, NAPTR, NS, OPENPGPKEY, PTR, RP, SMIMEA, SPF, SRV, SSHFP, SVCB, TLSA, TXT, URI,
}

// Types lists the types that teams may declare, sorted.
func Types() []Type { return slices.Clone(knownTypes) }

// Known reports whether teams may declare t.
func (t Type) Known() bool { return slices.Contains(knownTypes, t) }

// AddedLater reports whether t is one of the types that the first release could not declare, and so never deleted.
// A live set of such a type is Zonegate's only if it has a mark, also in an exclusive zone.
func (t Type) AddedLater() bool {
	return t == DHCID || t == OPENPGPKEY || t == RP || t == SMIMEA || t == URI
}

// IsText reports whether t's canonical values are literal text, not zone-file text.
func (t Type) IsText() bool { return t == TXT || t == SPF }

// IsAddress reports whether t says where a host is, directly or through another name.
func (t Type) IsAddress() bool { return t == A || t == AAAA || t == CNAME || t == ALIAS }

// IsSingle reports whether a set of type t has exactly one value.
func (t Type) IsSingle() bool { return t == CNAME || t == DNAME || t == ALIAS }

// Clashes reports whether sets of two different types cannot share a name.
func (t Type) Clashes(other Type) bool {
	if t == other {
		return false
	}
	return t == CNAME || other == CNAME || t == ALIAS && other.IsAddress() || other == ALIAS && t.IsAddress()
}

// Key identifies a record set within a zone.
type Key struct {
	Name Name
	Type Type
}

func (k Key) String() string { return string(k.Name) + " " + string(k.Type) }

// Compare orders keys by name, then type.
func (k Key) Compare(other Key) int {
	// Unlike cmp.Compare, strings.Compare reads the names once. Every sort and search of sets comes here.
	if order := strings.Compare(string(k.Name), string(other.Name)); order != 0 {
		return order
	}
	return cmp.Compare(k.Type, other.Type)
}

// Reserved reports whether the set is the provider's own: the SOA, the apex NS or DNSSEC signing data.
func (k Key) Reserved(zone Name) bool {
	switch k.Type {
	case "SOA", "RRSIG", "NSEC", "NSEC3", "NSEC3PARAM", "DNSKEY", "CDS", "CDNSKEY", "ZONEMD", "TYPE65534", "TYPE65281":
		return true
	default:
		return k.Type == NS && k.Name == zone
	}
}

// Set is all the records of one name and type. Once built, a Set is shared and never modified.
type Set struct {
	Name Name
	Type Type
	TTL  uint32
	Options
	// Opaque is true for a live set that Zonegate cannot represent. It occupies its name and type, and is never written.
	// It stands here because the small fields then share one word.
	Opaque bool
	// Values are canonical (see ParseValue), sorted and distinct.
	Values []string
	// Boundaries holds, for each TXT or SPF value that has boundaries, the Value.Strings of the records with that text.
	// It is nil if no value has any. NewExactSet fills it, and ExactValues reads it.
	Boundaries map[string][]string
	// Stored is set by providers that need their own spelling back to address a live set.
	Stored *Stored
}

// Stored is a provider's own spelling of a live set. Only that provider reads it.
type Stored struct {
	Name   string
	Values []string
}

// NewSet builds a set from canonical values. It sorts the slice in place and keeps it.
func NewSet(name Name, typ Type, ttl uint32, values ...string) Set {
	slices.Sort(values)
	return Set{Name: name, Type: typ, TTL: ttl, Values: slices.Compact(values)}
}

// Key returns the set's name and type.
func (s *Set) Key() Key { return Key{s.Name, s.Type} }

// Same reports whether two sets have the same TTL, options and values; a switch that is Unset
// counts as Off. Nil stands for an absent set.
func (s *Set) Same(other *Set) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.TTL == other.TTL && s.AutoTTL == other.AutoTTL && s.IsProxied() == other.IsProxied() &&
		s.Opaque == other.Opaque && s.SameValues(other)
}

// ZoneText spells each of ExactValues as a zone file would.
func (s *Set) ZoneText() []string {
	if !s.Type.IsText() {
		return slices.Clone(s.Values)
	}
	var texts []string
	for _, value := range s.ExactValues() {
		texts = append(texts, value.ZoneText(s.Type))
	}
	return texts
}

// LiveSet builds a set from what a provider lists: a full name in any case, and values in zone-file
// text whose targets are relative to zone unless they end in a dot. It never fails: a name, type or
// value that a team file could not declare makes the set Opaque.
func LiveSet(name string, typ Type, ttl uint32, texts []string, zone Name) Set {
	values := make([]Value, 0, len(texts))
	sound := true
	for _, text := range texts {
		value, err := parseValue(typ, text, origin{zone: zone, listed: true})
		if err != nil {
			value, sound = Value{Text: text}, false
		}
		values = append(values, value)
	}
	set := NewExactSet(liveName(name), typ, ttl, values...)
	set.Opaque = !sound || !set.declarable()
	return set
}

// Writable reports whether a provider may be asked to edit a set of this name: it is canonical, or
// would be but for a "*" in an odd place.
func (n Name) Writable() bool {
	_, err := checkName(strings.ReplaceAll(string(n), "*", "x"))
	return err == nil
}

func liveName(name string) Name { return Name(strings.ToLower(strings.TrimSuffix(name, "."))) }

func (s *Set) declarable() bool {
	_, err := checkName(string(s.Name))
	if err != nil && s.Type == TXT && slices.ContainsFunc(s.Values, func(text string) bool { return strings.Contains(text, "heritage=") }) {
		return s.Name.Writable() // external-dns puts a wildcard's marker at a-*.example.com, and a take-over removes it
	}
	hasContent := len(s.Values) > 0 && s.Values[len(s.Values)-1] != ""
	return err == nil && hasContent && s.Type.Known()
}

// LeadsToItself reports whether s is a CNAME or ALIAS whose target is its own name.
func (s *Set) LeadsToItself() bool {
	return (s.Type == CNAME || s.Type == ALIAS) && slices.Contains(s.Values, s.Name.FQDN())
}
