// Package overlay has what the providers for LAN resolvers share. Such a resolver keeps a flat list of names and
// answers, with no zones, no TTLs and no TXT.
package overlay

import (
	"net/netip"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// nominalTTL is the TTL of every set. It is never written, as the resolver chooses its own.
const nominalTTL = 300

// Limits returns the limits that all such resolvers have.
func Limits() provider.Limits {
	return provider.Limits{
		Types:           []record.Type{record.A, record.AAAA, record.CNAME},
		Store:           func(want record.Set, _ []*record.Set) record.Set { return withAutoTTL(want) },
		ListsChildZones: true,
		Overlay:         true,
	}
}

func withAutoTTL(set record.Set) record.Set {
	set.TTL, set.Options = nominalTTL, record.Options{AutoTTL: true}
	return set
}

// Entry is one answer for one name.
type Entry struct {
	record.Key
	// Value is canonical, unless the entry is Opaque.
	Value string
	// Opaque is true if Zonegate cannot represent the entry. Its whole set is then left alone.
	Opaque bool
}

// NewEntry reads a name and an answer as a resolver spells them. The answer's form gives the type.
func NewEntry(name, answer string) Entry {
	addr, err := netip.ParseAddr(answer)
	switch {
	case err != nil:
		return NewAlias(name, answer)
	case addr.Is4():
		return newEntry(name, record.A, answer)
	}
	return newEntry(name, record.AAAA, answer)
}

// NewAlias is NewEntry for an answer that is known to be a name.
func NewAlias(name, target string) Entry {
	return newEntry(name, record.CNAME, strings.TrimSuffix(target, ".")+".")
}

func newEntry(name string, typ record.Type, text string) Entry {
	set := record.LiveSet(name, typ, nominalTTL, []string{text}, "")
	return Entry{Key: set.Key(), Value: set.Values[0], Opaque: set.Opaque}
}

// Answer spells a canonical value as the resolvers do: a name has no last dot.
func Answer(value string) string { return strings.TrimSuffix(value, ".") }

// Sets groups the entries that are within a zone. Equal entries count as one. A CNAME at the apex or at a wildcard is
// Opaque: no file can declare it for a resolver, so nothing could keep it or bring it back.
func Sets(zone record.Name, entries []Entry) map[record.Key]record.Set {
	values, opaque := map[record.Key][]string{}, map[record.Key]bool{}
	for _, entry := range entries {
		if entry.Name.Within(zone) {
			values[entry.Key] = append(values[entry.Key], entry.Value)
			opaque[entry.Key] = opaque[entry.Key] || entry.Opaque
		}
	}
	sets := make(map[record.Key]record.Set, len(values))
	for key := range values {
		set := withAutoTTL(record.NewSet(key.Name, key.Type, nominalTTL, values[key]...))
		set.Opaque = opaque[key] || key.Type == record.CNAME && (key.Name == zone || key.Name.IsWildcard())
		sets[key] = set
	}
	return sets
}

// AsStored returns the edits with their sets as Sets would list them, so that they can be compared.
func AsStored(edits []provider.Edit) []provider.Edit {
	stored := make([]provider.Edit, len(edits))
	for i, edit := range edits {
		if edit.Before != nil {
			stored[i].Before = new(withAutoTTL(*edit.Before))
		}
		if edit.After != nil {
			stored[i].After = new(withAutoTTL(*edit.After))
		}
	}
	return stored
}

// Values returns the values of a set, and none for nil.
func Values(set *record.Set) []string {
	if set == nil {
		return nil
	}
	return set.Values
}
