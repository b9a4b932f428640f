// Package writeset enforces the contract of Provider.Write, for providers whose service does not.
package writeset

import (
	"errors"
	"fmt"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// Check refuses edits that are wrong whatever the zone contains.
func Check(zone record.Name, limits *provider.Limits, edits []provider.Edit) error {
	seen := make(map[record.Key]bool, len(edits))
	for _, edit := range edits {
		if edit.Before == nil && edit.After == nil {
			return fmt.Errorf("%w: an edit names no set", provider.ErrRefused)
		}
		key := edit.Key()
		if seen[key] {
			return fmt.Errorf("%w: %s is edited twice in one write", provider.ErrRefused, key)
		}
		seen[key] = true
		if err := checkEdit(zone, limits, edit); err != nil {
			return fmt.Errorf("%w: %s: %w", provider.ErrRefused, key, err)
		}
	}
	return nil
}

func checkEdit(zone record.Name, limits *provider.Limits, edit provider.Edit) error {
	key := edit.Key()
	if !key.Name.Within(zone) || key.Reserved(zone) {
		return fmt.Errorf("it is not a set that may be written in %s", zone)
	}
	if !key.Name.Writable() {
		return errors.New("the name is not canonical")
	}
	for _, set := range []*record.Set{edit.Before, edit.After} {
		switch {
		case set == nil:
		case set.Key() != key:
			return fmt.Errorf("it cannot replace %s", set.Key())
		case set.Opaque:
			return errors.New("it holds records that Zonegate cannot represent")
		case len(set.Values) == 0:
			return errors.New("it has no values")
		}
	}
	switch {
	case edit.After == nil:
		return nil
	case key.Type == record.CNAME && key.Name == zone:
		return errors.New("the apex cannot be a CNAME")
	case key.Type.IsSingle() && len(edit.After.Values) > 1:
		return errors.New("the type takes one value")
	}
	if err := limits.Check(zone, edit.After); err != nil {
		return fmt.Errorf("the provider %w", err)
	}
	return nil
}

// Apply makes checked edits to a zone's sets, in order, and either all of them or none.
func Apply(sets map[record.Key]record.Set, edits []provider.Edit) error {
	for _, edit := range edits {
		live, exists := sets[edit.Key()]
		if exists != (edit.Before != nil) || exists && !live.Same(edit.Before) {
			return fmt.Errorf("%s: %w", edit.Key(), provider.ErrStale)
		}
	}
	if err := checkClashes(sets, edits); err != nil {
		return err
	}
	for _, edit := range edits {
		if edit.After == nil {
			delete(sets, edit.Key())
		} else {
			sets[edit.Key()] = *edit.After
		}
	}
	return nil
}

// checkClashes replays the edits on the types at each name where a set is created.
func checkClashes(sets map[record.Key]record.Set, edits []provider.Edit) error {
	types := map[record.Name][]record.Type{}
	for _, edit := range edits {
		if edit.Before == nil {
			types[edit.After.Name] = nil
		}
	}
	for key := range sets {
		// Signing records stand beside a CNAME.
		if present, watched := types[key.Name]; watched && !key.Reserved("") {
			types[key.Name] = append(present, key.Type)
		}
	}
	deleted := map[record.Key]bool{}
	for _, edit := range edits {
		key := edit.Key()
		switch {
		case edit.After == nil:
			deleted[key] = true
		case edit.Before == nil:
			for _, other := range types[key.Name] {
				if key.Type.Clashes(other) && !deleted[record.Key{Name: key.Name, Type: other}] {
					return fmt.Errorf("%w: %s cannot share its name with the %s set there", provider.ErrRefused, key, other)
				}
			}
			types[key.Name] = append(types[key.Name], key.Type)
		}
	}
	return nil
}
