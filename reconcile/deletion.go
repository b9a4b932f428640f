package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// decideDeletion decides whether a live set is planned for deletion. It is the only place that does, and it
// notes in the plan why a set stays. wanted holds the desired sets at the set's name.
//
// A deletion that it allows can still be stopped by two things that look beyond the one set: the guard
// holds too many deletions, and planName keeps a whole name as it is if a desired set there is refused.
func (p *planner) decideDeletion(team string, set occupant, wanted []render.Record) bool {
	key := set.Key()
	stillWanted := slices.ContainsFunc(wanted, func(r render.Record) bool { return r.Type == key.Type })
	if !set.ours || stillWanted {
		return false
	}
	if p.desired.Keeps(team, key) {
		// Something that may ask for it has an error, or could not be read.
		if p.desired.Unsure(team, key) {
			p.unsure[team] = append(p.unsure[team], key.String())
		}
		return false
	}
	replaced := slices.ContainsFunc(wanted, func(r render.Record) bool {
		return r.Type.Clashes(key.Type) || r.Type.IsAddress() && key.Type.IsAddress()
	})
	if replaced {
		return true
	}
	if len(wanted) == 0 && p.zone.Disputed[key.Name] || p.zone.Disputes(key) {
		// A file that has no right to the name declares it, as after a file was renamed.
		return false
	}
	return !p.applyGracePeriod(team, key)
}

// applyGracePeriod reports whether a set that is no longer wanted outlives its object for now, and
// remembers since when it has been without one. Nothing records which sets were discovered, so this
// covers any set that one of the team's rules could have published, unless a commit removed it.
func (p *planner) applyGracePeriod(team string, key record.Key) bool {
	if !p.desired.Discoverable(team, key) {
		return false
	}
	since, known := p.in.Memory.Vanished[key]
	if !known && !p.removedByCommit(key) {
		since = p.in.Now
	}
	if p.next.Vanished == nil {
		p.next.Vanished = map[record.Key]time.Time{}
	}
	p.next.Vanished[key] = since
	if !p.in.Now.Before(since.Add(p.in.DeleteAfter)) {
		return false
	}
	p.plan.Lingering = append(p.plan.Lingering, key)
	return true
}

// removedByCommit reports whether the zone as it was last planned would still want the set.
func (p *planner) removedByCommit(key record.Key) bool {
	before := p.in.Memory.Zone
	if before == nil || before == p.zone {
		return false
	}
	if p.desiredBefore == nil {
		p.desiredBefore = render.Zone(before, p.plan.Provider, p.in.Sources)
	}
	followsSource := func(r *zones.Record) bool { return r.From != nil && r.Providers.Has(p.plan.Provider) }
	return wants(p.desiredBefore, key) || slices.ContainsFunc(before.RecordsAt(key.Name), followsSource)
}

func wants(desired *render.Desired, key record.Key) bool {
	_, found := slices.BinarySearchFunc(desired.Records, key, func(r render.Record, key record.Key) int { return r.Key().Compare(key) })
	return found
}

// reportUnsure says which deletions wait, so that a removed record does not just fail to go.
func (p *planner) reportUnsure() {
	const maxListed = 3
	for _, team := range slices.Sorted(maps.Keys(p.unsure)) {
		keys := p.unsure[team]
		listed := strings.Join(keys[:min(len(keys), maxListed)], ", ")
		if len(keys) > maxListed {
			listed += fmt.Sprintf(" and %d more", len(keys)-maxListed)
		}
		cause := "its discovery rules can be run"
		if p.zone.Partial(team) {
			cause = "the files can be read whole"
		}
		problem := record.Warnf(record.CodeSourceUnknown, record.Position{}, "%s may still want these, so they are not deleted until %s: %s", team, cause, listed)
		problem.Team, problem.Zone, problem.Provider = team, p.plan.Zone, p.plan.Provider
		p.plan.Problems = append(p.plan.Problems, problem)
	}
}
