package reconcile

import (
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// SortChanges sorts changes by team, target, name and type.
func SortChanges(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Team, b.Team), a.Target.Compare(b.Target), a.Key.Compare(b.Key))
	})
}

// CompareFiles lists how the records in two versions of a zone's files differ, in no order, with
// no live data. before may be nil. The changes cannot be applied: a set that follows a source has no
// values, and the provider is named only if the zone has several.
func CompareFiles(before, after *zones.Zone) []Change {
	if after == nil || before == after {
		return nil
	}
	var changes []Change
	for _, provider := range after.Providers {
		target := Target{Zone: after.Name}
		if len(after.Providers) > 1 {
			target.Provider = provider
		}
		changes = append(changes, compareContributions(before, after, target, provider)...)
		old := recordsAt(before, provider)
		for key, rec := range recordsAt(after, provider) {
			change := Change{Target: target, Key: key, Team: rec.Team, Action: Create, After: &rec.Set, At: rec.At, From: sourceOf(rec)}
			if was := old[key]; was != nil {
				change.Action, change.Before = Update, &was.Set
				delete(old, key)
				if rec.Proxied == record.Unset {
					kept := rec.Set // a record that does not say leaves the proxy as it is
					kept.Proxied = was.Proxied
					change.After = &kept
				}
				if was.Same(change.After) && was.Options == change.After.Options && sourceOf(was) == change.From {
					continue
				}
			}
			changes = append(changes, change)
		}
		for key, was := range old {
			if !after.IgnoresSet(key) && !after.Faulty[key.Name] && !after.Disputed[key.Name] && !after.Partial(after.Holder(key.Name)) {
				changes = append(changes, Change{Target: target, Key: key, Team: was.Team, Action: Delete, Before: &was.Set, From: sourceOf(was)})
			}
		}
	}
	return changes
}

// compareContributions lists how the values that each contributor adds to a shared TXT set differ. A change shows only those.
func compareContributions(before, after *zones.Zone, target Target, provider string) (changes []Change) {
	for _, name := range after.SharedNames() {
		for _, team := range after.Contributors(name) {
			change := Change{Target: target, Key: record.Key{Name: name, Type: record.TXT}, Team: team, Action: Update}
			change.Before, _ = contributionOf(before, team, name, provider)
			change.After, change.At = contributionOf(after, team, name, provider)
			switch {
			case change.Before.Same(change.After) || after.Members[team].Partial || after.FaultyContribution(team, name):
				continue
			case change.Before == nil:
				change.Action = Create
			case change.After == nil:
				change.Action = Delete
			}
			changes = append(changes, change)
		}
	}
	return changes
}

// contributionOf returns all that a team adds at a name, or nil, and the place of its last record there.
func contributionOf(zone *zones.Zone, team string, name record.Name, provider string) (set *record.Set, at record.Position) {
	if zone == nil {
		return nil, at
	}
	for _, rec := range zone.ContributionsAt(name) {
		if rec.Team == team && rec.Providers.Has(provider) {
			joined := record.NewExactSet(name, record.TXT, zones.DefaultTTL, slices.Concat(valuesOf(set), rec.ExactValues())...)
			set, at = &joined, rec.At
		}
	}
	return set, at
}

func recordsAt(zone *zones.Zone, provider string) map[record.Key]*zones.Record {
	records := map[record.Key]*zones.Record{}
	if zone != nil {
		for _, rec := range zone.Records {
			if rec.Providers.Has(provider) {
				records[rec.Key()] = rec
			}
		}
	}
	return records
}

func sourceOf(rec *zones.Record) string {
	if rec.From == nil {
		return ""
	}
	return rec.From.String()
}
