// Package byname holds a list that is sorted by DNS name, and in which a few names can be replaced without a copy of the rest.
package byname

import (
	"iter"
	"maps"
	"slices"
	"sort"

	"github.com/zonegate/zonegate/zones/record"
)

// maxReplaced is how many names may be replaced before the list is copied after all. Each replacement copies the map of
// the earlier ones, so that must stay small.
const maxReplaced = 256

// List is never modified, and neither is any slice that it is given or returns. The zero List is empty, and cannot be added to.
type List[T any] struct {
	nameOf func(*T) record.Name
	base   []T
	// replaced has what stands in place of base's items at some names. Two lists with the same pointer have the same items there.
	replaced map[record.Name]*[]T
	length   int
}

// New returns a list of items that are sorted by name.
func New[T any](sorted []T, nameOf func(*T) record.Name) List[T] {
	return List[T]{nameOf: nameOf, base: sorted, length: len(sorted)}
}

// Len returns the number of items.
func (l List[T]) Len() int { return l.length }

// At returns the items of one name.
func (l List[T]) At(name record.Name) []T {
	if items := l.replaced[name]; items != nil {
		return *items
	}
	_, items, _ := l.cut(l.base, name)
	return items
}

// cut splits sorted items into those before a name, at it, and after it.
func (l List[T]) cut(items []T, name record.Name) (before, at, after []T) {
	start := sort.Search(len(items), func(i int) bool { return l.nameOf(&items[i]) >= name })
	end := start
	for end < len(items) && l.nameOf(&items[end]) == name {
		end++
	}
	return items[:start], items[start:end:end], items[end:]
}

// runs yields slices that, joined, are the list.
func (l List[T]) runs() iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		rest := l.base
		for _, name := range slices.Sorted(maps.Keys(l.replaced)) {
			before, _, after := l.cut(rest, name)
			if !yield(before) || !yield(*l.replaced[name]) {
				return
			}
			rest = after
		}
		yield(rest)
	}
}

// All yields the items in order.
func (l List[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for run := range l.runs() {
			for i := range run {
				if !yield(&run[i]) {
					return
				}
			}
		}
	}
}

// Slice returns the items in order. It has to copy them if a name has been replaced.
func (l List[T]) Slice() []T {
	if len(l.replaced) == 0 {
		return l.base
	}
	items := make([]T, 0, l.length)
	for run := range l.runs() {
		items = append(items, run...)
	}
	return items
}

// With returns a list that has, at each of the names, what from has there.
func (l List[T]) With(names []record.Name, from List[T]) List[T] {
	next := l
	next.replaced = make(map[record.Name]*[]T, len(l.replaced)+len(names))
	maps.Copy(next.replaced, l.replaced)
	for _, name := range names {
		items := from.At(name)
		next.length += len(items) - len(next.At(name))
		next.replaced[name] = &items
	}
	if len(next.replaced) > maxReplaced {
		return New(next.Slice(), l.nameOf)
	}
	return next
}

// ReplacedSince returns, sorted, the names that may have other items in another list. related is false if that cannot be told
// without comparing every item, because the two lists were not made from the same one by With.
func (l List[T]) ReplacedSince(other List[T]) (names []record.Name, related bool) {
	if len(l.base) == 0 || len(l.base) != len(other.base) || &l.base[0] != &other.base[0] {
		return nil, false
	}
	for name, items := range l.replaced {
		if other.replaced[name] != items {
			names = append(names, name)
		}
	}
	for name := range other.replaced {
		if l.replaced[name] == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, true
}
