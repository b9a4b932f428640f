package reconcile

import (
	"reflect"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Where listing a zone takes many requests, a small plan may be made from the last listing, and written after a spot check: a read
// of only the names that it rests on. If those are as the listing has them, the plan stands. If not, someone else has been
// writing, and the zone is listed whole.

// NamesToCheck returns, sorted, the names that must be as the plan's listing has them before it is written. enough is false if
// the plan needs a whole listing, because it deletes something or claims a set that exists.
func (p *Plan) NamesToCheck() (names []record.Name, enough bool) {
	if len(p.unusedMarks) > 0 || len(p.markerRemovals) > 0 {
		return nil, false
	}
	var keys []record.Key
	for i := range p.Changes {
		change := &p.Changes[i]
		if !change.Due() {
			continue
		}
		updatesOurs := change.Action == Update && change.mark.Before == nil && change.mark.After == nil
		if change.share != nil || change.Action != Create && !updatesOurs {
			return nil, false
		}
		keys = append(keys, change.Key)
	}
	return withMarksAndPins(p.Zone, keys), true
}

// NamesRedeclared returns, sorted, the names that two versions of a zone's files declare differently, with those of their marks
// and pins. A commit is called live only if they have been read, also where the last listing shows nothing to do. enough is false
// if the policy, a discovery rule or a contribution differs too, or an error has come or gone.
func NamesRedeclared(before, after *zones.Zone) (names []record.Name, enough bool) {
	if before == after {
		return nil, true
	}
	if before == nil || !sameApartFromRecords(before, after) {
		return nil, false
	}
	var keys []record.Key
	note := func(rec *zones.Record) {
		keys = append(keys, rec.Key())
		if rec.Type == "" { // its source decides the type, and each type has a mark of its own
			keys = append(keys, record.Key{Name: rec.Name, Type: record.A}, record.Key{Name: rec.Name, Type: record.AAAA}, record.Key{Name: rec.Name, Type: record.CNAME})
		}
	}
	for a, b := before.Records, after.Records; len(a) > 0 || len(b) > 0; {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Key().Compare(b[0].Key()) < 0:
			note(a[0])
			a = a[1:]
		case len(a) == 0 || a[0].Key() != b[0].Key():
			note(b[0])
			b = b[1:]
		default:
			if !sameDeclaration(a[0], b[0]) {
				note(b[0])
			}
			a, b = a[1:], b[1:]
		}
	}
	return withMarksAndPins(after.Name, keys), true
}

// sameDeclaration ignores where two records of one key stand in their files.
func sameDeclaration(a, b *zones.Record) bool {
	return a == b || a.Same(&b.Set) && a.Options == b.Options && a.Adopt == b.Adopt && a.Team == b.Team &&
		slices.Equal(a.Providers, b.Providers) && sourceOf(a) == sourceOf(b)
}

func sameApartFromRecords(before, after *zones.Zone) bool {
	sameContributions := func(name record.Name) bool {
		return slices.EqualFunc(before.ContributionsAt(name), after.ContributionsAt(name), sameDeclaration)
	}
	shared := slices.Concat(before.SharedNames(), after.SharedNames())
	sameErrors := slices.EqualFunc(before.Problems, after.Problems, func(a, b record.Problem) bool { return a.Identity() == b.Identity() })
	return sameErrors && reflect.DeepEqual(before.Setting, after.Setting) && slices.EqualFunc(before.Rules, after.Rules, (*zones.Rule).Same) &&
		!slices.ContainsFunc(shared, func(name record.Name) bool { return !sameContributions(name) })
}

// Names returns, sorted, the names that ReadBack and Confirm look at. They need no other sets.
func (s *Sent) Names() []record.Name {
	names := s.pending.Names()
	for _, u := range s.units {
		if u.skipped {
			continue
		}
		for _, edit := range u.edits {
			names = append(names, edit.Key().Name)
		}
		for _, change := range u.changes {
			names = append(names, change.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
