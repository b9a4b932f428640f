package reconcile

import (
	"reflect"
	"slices"

	"github.com/zonegate/zonegate/reconcile/internal/byname"
	"github.com/zonegate/zonegate/zones/record"
)

// Listing is a target's live sets, sorted by name and type. It is never modified, and neither is what its methods return.
// A newer one that differs at a few names shares the rest with it.
type Listing struct {
	sets byname.List[record.Set]
}

// NewListing sorts the sets, and keeps them.
func NewListing(sets []record.Set) *Listing {
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return &Listing{sets: byname.New(sets, func(set *record.Set) record.Name { return set.Name })}
}

// Sets returns all the sets. For a listing that With has made, that is a new copy each time.
func (l *Listing) Sets() []record.Set { return l.sets.Slice() }

// Len returns the number of sets.
func (l *Listing) Len() int { return l.sets.Len() }

// At returns the sets of one name.
func (l *Listing) At(name record.Name) []record.Set { return l.sets.At(name) }

// AtEach returns the sets of some distinct names.
func (l *Listing) AtEach(names []record.Name) (sets []record.Set) {
	for _, name := range names {
		sets = append(sets, l.At(name)...)
	}
	return sets
}

// Find returns nil if the listing has no such set.
func (l *Listing) Find(key record.Key) *record.Set {
	sets := l.At(key.Name)
	if i := slices.IndexFunc(sets, func(set record.Set) bool { return set.Type == key.Type }); i >= 0 {
		return &sets[i]
	}
	return nil
}

// With returns the listing after a read of some names has found these sets there, which it sorts and keeps. That is l itself
// if it has exactly those already.
func (l *Listing) With(names []record.Name, sets []record.Set) *Listing {
	found := NewListing(sets)
	changed := slices.DeleteFunc(slices.Clone(names), func(name record.Name) bool { return identical(l.At(name), found.At(name)) })
	if len(changed) == 0 {
		return l
	}
	return &Listing{sets: l.sets.With(changed, found.sets)}
}

// ChangedSince returns, sorted, the names whose sets differ in an older listing. Those of marks and pins are among them. It has
// to compare every set unless one listing was made from the other by With.
func (l *Listing) ChangedSince(older *Listing) []record.Name {
	if names, related := l.sets.ReplacedSince(older.sets); related {
		return slices.DeleteFunc(names, func(name record.Name) bool { return identical(l.At(name), older.At(name)) })
	}
	var names []record.Name
	for a, b := l.Sets(), older.Sets(); len(a) > 0 || len(b) > 0; {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Key().Compare(b[0].Key()) < 0:
			names, a = append(names, a[0].Name), a[1:]
		case len(a) == 0 || a[0].Key() != b[0].Key():
			names, b = append(names, b[0].Name), b[1:]
		default:
			if !identical(a[:1], b[:1]) {
				names = append(names, a[0].Name)
			}
			a, b = a[1:], b[1:]
		}
	}
	return slices.Compact(names)
}

// identical also compares the provider's own spelling, since a write addresses a set by that.
func identical(a, b []record.Set) bool {
	return slices.EqualFunc(a, b, func(a, b record.Set) bool {
		return a.Key() == b.Key() && a.Options == b.Options && a.Same(&b) && reflect.DeepEqual(a.Stored, b.Stored)
	})
}
