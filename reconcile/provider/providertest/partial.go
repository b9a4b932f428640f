package providertest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// maxNames bounds the names that one check asks for, as each costs a request.
const maxNames = 40

// snapshot is a listing, with a version that was asked for before it.
type snapshot struct {
	version string
	sets    []record.Set
}

// readsInPart reports whether the provider has provider.NameReader or provider.ChangeReader.
func (t *trial) readsInPart() bool {
	_, names := t.Provider.(provider.NameReader)
	_, changes := t.Provider.(provider.ChangeReader)
	return names || changes
}

// expectPartialReads compares ReadNames and ReadChanges with Read. Each call looks back to the one before it in the
// same case. The partial reads come first, so that they cannot lean on what the Read has just learned.
func (t *trial) expectPartialReads() {
	t.Helper()
	if !t.readsInPart() {
		return
	}
	if len(t.snapshots) > 0 {
		t.expectNames()
		t.expectChanges()
	}
	version := t.version()
	t.snapshots = append(t.snapshots, snapshot{version: version, sets: t.read(t.T)})
}

// expectNames asks for the names that the last snapshot had, for the names around them, and then for those that are new.
func (t *trial) expectNames() {
	t.Helper()
	reader, ok := t.Provider.(provider.NameReader)
	if !ok {
		return
	}
	old := t.namesAround(t.snapshots[len(t.snapshots)-1].sets)
	atOld, oldErr := reader.ReadNames(t.Context(), t.Zone, old)
	live := t.read(t.T)
	if t.answered("ReadNames", oldErr) {
		t.expectEqual("ReadNames", atOld, setsAt(live, old))
	}
	added := slices.DeleteFunc(t.namesAround(live), func(name record.Name) bool { return slices.Contains(old, name) })
	atAdded, err := reader.ReadNames(t.Context(), t.Zone, added)
	if t.answered("ReadNames", err) {
		t.expectEqual("ReadNames", atAdded, setsAt(live, added))
	}
}

// namesAround returns names that have sets, and names that a loose match would confuse with them.
func (t *trial) namesAround(sets []record.Set) []record.Name {
	found := map[record.Name]bool{}
	for _, set := range sets {
		if set.Name.Writable() {
			found[set.Name] = true
		}
		if parent := set.Name.Parent(); parent.Within(t.Zone) && parent.Writable() {
			found[parent] = true
		}
	}
	always := []record.Name{t.Zone, "*." + t.Zone, "absent." + t.Zone, "type." + t.Zone}
	for _, name := range always {
		delete(found, name)
	}
	names := slices.Sorted(maps.Keys(found))
	for group := range slices.Chunk(names, len(names)/maxNames+1) {
		always = append(always, group[0])
	}
	return always
}

// expectChanges brings older listings up to date: the last, the first, and one that is newer than its version.
func (t *trial) expectChanges() {
	t.Helper()
	reader, ok := t.Provider.(provider.ChangeReader)
	if !ok {
		return
	}
	first, last := t.snapshots[0], t.snapshots[len(t.snapshots)-1]
	t.expectChangesSince(reader, last, true)
	if len(t.snapshots) > 1 {
		// A server may have dropped the older changes, and a newer listing may not fit them.
		t.expectChangesSince(reader, first, false)
		t.expectChangesSince(reader, snapshot{version: t.snapshots[len(t.snapshots)-2].version, sets: last.sets}, false)
	}
}

func (t *trial) expectChangesSince(reader provider.ChangeReader, old snapshot, required bool) {
	t.Helper()
	known := map[record.Name][]record.Set{}
	for _, set := range old.sets {
		known[set.Name] = append(known[set.Name], set)
	}
	before := fmt.Sprint(known)
	changes, err := reader.ReadChanges(t.Context(), t.Zone, old.version, func(name record.Name) []record.Set { return known[name] })
	if fmt.Sprint(known) != before {
		t.Error("ReadChanges modified the known sets")
	}
	if !required && errors.Is(err, errors.ErrUnsupported) || !t.answered("ReadChanges", err) {
		return
	}
	if version := t.version(); changes.Version != version {
		t.Errorf("ReadChanges leads to the version %q, but the zone has %q", changes.Version, version)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(changes.Names))); len(distinct) != len(changes.Names) {
		t.Errorf("ReadChanges gives a name twice: %q", changes.Names)
	}
	if len(setsAt(changes.Sets, changes.Names)) != len(changes.Sets) {
		t.Error("ReadChanges gives a set at a name that it does not list")
	}
	for _, name := range changes.Names {
		delete(known, name)
	}
	updated := slices.Clone(changes.Sets)
	for _, sets := range known {
		updated = append(updated, sets...)
	}
	t.expectEqual("ReadChanges", updated, t.read(t.T))
}

// answered reports whether a partial read gave an answer, and ends the case unless it was allowed not to.
func (t *trial) answered(call string, err error) bool {
	t.Helper()
	excused := t.MayNotReadInPart && errors.Is(err, errors.ErrUnsupported)
	if err != nil && !excused {
		t.Fatalf("%s: %v", call, err)
	}
	return err == nil
}

func (t *trial) expectEqual(call string, got, listed []record.Set) {
	t.Helper()
	want := byKey(listed)
	for _, set := range got {
		other, ok := want[set.Key()]
		delete(want, set.Key())
		switch {
		case !ok:
			t.Errorf("%s gives %s, which Read does not list there, or gives it twice", call, set.Key())
		case !set.Same(&other) || set.Options != other.Options || !sameStored(set.Stored, other.Stored):
			t.Errorf("%s gives %+v stored as %+v, but Read gives %+v stored as %+v", call, set, set.Stored, other, other.Stored)
		}
	}
	for key := range want {
		t.Errorf("%s lacks %s, which Read lists", call, key)
	}
	if t.Failed() {
		t.FailNow()
	}
}

// sameStored ignores the order of the values, which a server may change from one answer to the next.
func sameStored(a, b *record.Stored) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Name == b.Name && slices.Equal(slices.Sorted(slices.Values(a.Values)), slices.Sorted(slices.Values(b.Values)))
}

func setsAt(sets []record.Set, names []record.Name) []record.Set {
	wanted := make(map[record.Name]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(sets), func(set record.Set) bool { return !wanted[set.Name] })
}

// partialErrors makes the partial reads that the provider has, and returns the error of each by its name. It leaves out
// those that give errors.ErrUnsupported, since the caller then uses Read and meets the fault there.
func partialErrors(ctx context.Context, p provider.Provider, zone record.Name) map[string]error {
	errs := map[string]error{}
	if reader, ok := p.(provider.NameReader); ok {
		_, errs["ReadNames"] = reader.ReadNames(ctx, zone, []record.Name{"absent." + zone})
	}
	if reader, ok := p.(provider.ChangeReader); ok {
		_, errs["ReadChanges"] = reader.ReadChanges(ctx, zone, "1", func(record.Name) []record.Set { return nil })
	}
	maps.DeleteFunc(errs, func(_ string, err error) bool { return errors.Is(err, errors.ErrUnsupported) })
	return errs
}
