package syncer

import (
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// Listing is a zone as a provider listed it. It is never modified.
type Listing struct {
	// Sets are sorted by name and type.
	Sets []record.Set
	// version is the provider's version of the zone from just before the listing, or "".
	version string
}

// same reports whether two listings have the same sets. Either may be nil.
func (l *Listing) same(other *Listing) bool {
	if l == nil || other == nil || l == other {
		return l == other
	}
	return slices.EqualFunc(l.Sets, other.Sets, func(a, b record.Set) bool { return a.Key() == b.Key() && a.Same(&b) })
}

// Find returns nil if the listing has no such set.
func (l *Listing) Find(key record.Key) *record.Set {
	i, found := slices.BinarySearchFunc(l.Sets, key, func(set record.Set, key record.Key) int { return set.Key().Compare(key) })
	if !found {
		return nil
	}
	return &l.Sets[i]
}

// sets returns none for a nil listing.
func (l *Listing) sets() []record.Set {
	if l == nil {
		return nil
	}
	return l.Sets
}
