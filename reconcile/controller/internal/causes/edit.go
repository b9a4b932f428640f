package causes

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// discoveryPatience is how long a new rule's objects may take to be listed. Those that are seen later are the source's doing.
const discoveryPatience = 5 * time.Minute

// edit is what one pull request changed at one target, and is not live yet.
type edit struct {
	// move is the syncer.Move.Number of the commit that brought it, and 0 if an earlier process saved it. A pass that
	// worked from an earlier commit must not be credited to it.
	move int
	pull state.PullLink
	// sets holds the keys of the sets. A key with no type stands for any address.
	sets map[record.Key]bool
	// guessed is true if there was no saved state to say whether it had been applied already.
	guessed bool

	// before and after are the zone on either side of it. They are kept until a pass has found all that it changed, and
	// after is nil from then on. before is nil for a new zone.
	before, after *zones.Zone
	notedAt       time.Time
	// planned is true once a pass has planned it.
	planned bool
}

func (e *edit) lists(key record.Key) bool {
	return e.sets[key] || key.Type.IsAddress() && e.sets[record.Key{Name: key.Name}]
}

func (e *edit) keepOnly(keys map[record.Key]bool) {
	maps.DeleteFunc(e.sets, func(key record.Key, _ bool) bool { return !keys[key] })
}

// changedSets returns the sets that two versions of a zone ask for differently, given the same sources.
func changedSets(before, after *zones.Zone, provider string, sources render.Sources) map[record.Key]bool {
	changed := differing(declared(before, provider), declared(after, provider), sameDeclaration)
	maps.Copy(changed, differing(discovered(rendered(before, provider, sources)), discovered(rendered(after, provider, sources)), (*record.Set).Same))
	maps.Copy(changed, differing(contributed(before, provider), contributed(after, provider), (*record.Set).Same))
	return changed
}

func differing[V any](before, after map[record.Key]V, same func(a, b V) bool) map[record.Key]bool {
	keys := map[record.Key]bool{}
	for key, old := range before {
		if next, kept := after[key]; !kept || !same(old, next) {
			keys[key] = true
		}
	}
	for key := range after {
		if _, had := before[key]; !had {
			keys[key] = true
		}
	}
	return keys
}

func isAt(zone *zones.Zone, provider string) bool {
	return zone != nil && slices.Contains(zone.Providers, provider)
}

func declared(zone *zones.Zone, provider string) map[record.Key]*zones.Record {
	if !isAt(zone, provider) {
		return nil
	}
	records := make(map[record.Key]*zones.Record, len(zone.Records))
	for _, rec := range zone.Records {
		if rec.Providers.Has(provider) {
			records[rec.Key()] = rec
		}
	}
	return records
}

// contributed returns the values that contributors add to each shared TXT set.
func contributed(zone *zones.Zone, provider string) map[record.Key]*record.Set {
	if !isAt(zone, provider) {
		return nil
	}
	sets := map[record.Key]*record.Set{}
	for _, name := range zone.SharedNames() {
		var values []record.Value
		for _, rec := range zone.ContributionsAt(name) {
			if rec.Providers.Has(provider) {
				values = append(values, rec.ExactValues()...)
			}
		}
		if set := record.NewExactSet(name, record.TXT, 0, values...); len(values) > 0 {
			sets[set.Key()] = &set
		}
	}
	return sets
}

// sameDeclaration ignores where the records stand in their files.
func sameDeclaration(a, b *zones.Record) bool {
	sameSource := a.From == b.From || a.From != nil && b.From != nil && a.From.String() == b.From.String()
	return sameSource && a.Same(&b.Set) && a.Proxied == b.Proxied && a.Adopt == b.Adopt
}

// rendered returns nil unless the zone has discovery rules, since its records say all the rest.
func rendered(zone *zones.Zone, provider string, sources render.Sources) *render.Desired {
	if !isAt(zone, provider) || len(zone.Rules) == 0 {
		return nil
	}
	return render.Zone(zone, provider, sources)
}

func discovered(desired *render.Desired) map[record.Key]*record.Set {
	if desired == nil {
		return nil
	}
	sets := map[record.Key]*record.Set{}
	for _, r := range desired.Records {
		if r.Rule != nil {
			sets[r.Key()] = r.Set
		}
	}
	return sets
}

// mends reports whether the edit mends an error that kept the sets at a name from being deleted.
func (e *edit) mends(name record.Name) bool {
	broken := func(zone *zones.Zone) bool {
		hasError := func(team string) bool { return zone.Members[team].Partial || zone.FaultyContribution(team, name) }
		return zone.Faulty[name] || zone.Partial(zone.Holder(name)) || slices.ContainsFunc(zone.Contributors(name), hasError)
	}
	return e.before != nil && broken(e.before) && !broken(e.after)
}

// complete adds the sets that only a pass can find. Those are the sets of a new rule's objects, which were not listed yet
// when the commit came, and the live sets that a change of policy lets Zonegate touch, as when a name is no longer ignored.
func (e *edit) complete(pass Pass, sourced digests) {
	provider := pass.Left.Provider
	before, after := rendered(e.before, provider, pass.Sources), rendered(e.after, provider, pass.Sources)
	for key := range differing(discovered(before), discovered(after), (*record.Set).Same) {
		if !e.planned || !sourced.has(key) {
			e.sets[key] = true
		}
	}
	if !e.planned {
		for _, change := range slices.Concat(pass.Tried, pass.Left.Changes) {
			discoverable := func(d *render.Desired) bool { return d != nil && d.Discoverable(change.Team, change.Key) }
			lostItsRule := change.Action == reconcile.Delete && sourced.has(change.Key) && discoverable(before) && !discoverable(after)
			if lostItsRule || !sourced.has(change.Key) && e.changesPolicyAt(change.Key, provider) {
				e.sets[change.Key] = true
			}
			if e.guessed && change.Action == reconcile.Update && !e.replaces(change.Before) {
				delete(e.sets, change.Key)
				delete(e.sets, record.Key{Name: change.Name})
			}
		}
	}
	e.planned = true

	unlisted := func(rule *zones.Rule) bool { return after.Unsure(rule.Team, record.Key{Type: record.A}) }
	if after == nil || !slices.ContainsFunc(e.after.Rules, unlisted) || time.Since(e.notedAt) > discoveryPatience {
		e.before, e.after = nil, nil
	}
}

// changesPolicyAt reports whether the edit changes whether Zonegate may touch a set.
func (e *edit) changesPolicyAt(key record.Key, provider string) bool {
	if !isAt(e.before, provider) {
		return true
	}
	disabled := func(zone *zones.Zone) bool { return zone.Members[zone.Holder(key.Name)].Strategy == zones.Disabled }
	return e.before.Holder(key.Name) != e.after.Holder(key.Name) || disabled(e.before) != disabled(e.after) ||
		e.before.IgnoresSet(key) != e.after.IgnoresSet(key) || e.before.OwnershipAt(provider) != e.after.OwnershipAt(provider) ||
		!slices.Equal(e.before.TakeOverFrom, e.after.TakeOverFrom)
}

// replaces reports whether a live set is as the files declared it before the edit.
func (e *edit) replaces(live *record.Set) bool {
	return e.before != nil && slices.ContainsFunc(e.before.RecordsAt(live.Name), func(rec *zones.Record) bool {
		return rec.Type == live.Type && rec.SameValues(live)
	})
}
