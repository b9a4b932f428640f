package review

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// moves is how two versions of one target's sets differ. An address moves if its set gets other values and stays: an A or
// AAAA, or a CNAME or ALIAS that leads out of the zone both before and after. That changes nothing at other names, whereas a
// set that comes or goes can count for the guard, hide a wildcard, or be another's target, mark or pin.
type moves struct {
	// names holds the names on which the moves bear.
	names []record.Name
	// other is true if something else differs too. names is then incomplete.
	other bool
}

// compare notes the difference between two sets that have the same place in their versions.
func (m *moves) compare(zone record.Name, before, after *record.Set) {
	switch {
	case before.Key() != after.Key():
		m.other = true
	case before.Same(after):
	case !after.Type.IsAddress() || before.Opaque || after.Opaque || before.Options != after.Options:
		m.other = true
	default:
		m.names = append(m.names, after.Name)
		m.noteTargets(zone, before)
		m.noteTargets(zone, after)
	}
}

// noteTargets adds the names whose records decide whether an alias's target is warned of as one that was meant to be relative.
func (m *moves) noteTargets(zone record.Name, set *record.Set) {
	if !set.Type.IsSingle() {
		return
	}
	for _, value := range set.Values {
		target, _ := record.Target(set.Type, value)
		meant := target + "." + zone
		m.names = append(m.names, meant, "*."+meant.Parent())
		m.other = m.other || target.Within(zone)
	}
}

// mayReach reports whether the difference can bear on any of the names.
func (m moves) mayReach(names map[record.Name]bool) bool {
	return m.other || slices.ContainsFunc(m.names, func(name record.Name) bool { return names[name] })
}

// listingMoves is the difference between two listings of a target.
type listingMoves struct {
	moves
	before, after *syncer.Listing
}

// movesInListing counts a set that takes more or less of the zone's quota as another change.
func (b *batch) movesInListing(id reconcile.Target, limits *syncer.Limits, before, after *syncer.Listing) moves {
	fits := func(m listingMoves) bool { return m.before == before && m.after == after }
	return b.liveMoves.get(id, fits, func() listingMoves {
		m, quota := listingMoves{before: before, after: after}, limits.QuotaOf(id.Zone)
		for _, name := range after.ChangedSince(before.Listing) {
			old, current := before.At(name), after.At(name)
			if len(old) != len(current) {
				m.other = true
				break
			}
			for i := range old {
				m.compare(id.Zone, &old[i], &current[i])
				m.other = m.other || quota.Max > 0 && quota.SizeOf(&old[i]) != quota.SizeOf(&current[i])
			}
		}
		return m
	}).moves
}

// sourceChange is two snapshots of the sources, as they bear on one provider.
type sourceChange struct {
	before, after render.Sources
	provider      string
	public        bool
}

// movesIn renders some of a zone's records and rules with both snapshots. It also returns the later rendering.
func (c sourceChange) movesIn(excerpt *zones.Zone) (moves, *render.Desired) {
	before, after := render.Vetted(excerpt, c.provider, c.public, c.before), render.Vetted(excerpt, c.provider, c.public, c.after)
	if len(before.Records) != len(after.Records) || !slices.Equal(record.SortProblems(before.Problems), record.SortProblems(after.Problems)) {
		return moves{other: true}, after
	}
	var m moves
	for i := range after.Records {
		old, current := &before.Records[i], &after.Records[i]
		m.compare(excerpt.Name, old.Set, current.Set)
		m.other = m.other || old.From != current.From || old.At != current.At || old.Partial != current.Partial || old.AsksForAlias() != current.AsksForAlias()
	}
	return m, after
}

// renderedMoves is what a change of the sources does to a zone in force.
type renderedMoves struct {
	moves
	// discovered holds the names that the zone's rules find, published or not.
	discovered map[record.Name]bool

	zone   *zones.Zone
	change sourceChange
	needs  render.Needs
}

// movesInSources renders the zone's rules apart from its records, so that it also sees what a record keeps from being
// published. A pull request may remove that record.
func (b *batch) movesInSources(zone *zones.Zone, change sourceChange) renderedMoves {
	fits := func(m renderedMoves) bool {
		return m.zone == zone && !m.needs.Differ(m.change.before, change.before) && !m.needs.Differ(m.change.after, change.after)
	}
	return b.sourceMoves.get(reconcile.Target{Zone: zone.Name, Provider: change.provider}, fits, func() renderedMoves {
		following := &zones.Zone{Setting: zone.Setting}
		for _, rec := range zone.Records {
			if rec.From != nil {
				following.Records = append(following.Records, rec)
			}
		}
		ofRecords, _ := change.movesIn(following)
		ofRules, found := change.movesIn(&zones.Zone{Setting: zone.Setting, Rules: zone.Rules})

		m := renderedMoves{discovered: make(map[record.Name]bool, len(found.Records)), zone: zone, change: change}
		m.names, m.other = append(ofRecords.names, ofRules.names...), ofRecords.other || ofRules.other
		m.needs.Add(zone)
		for i := range found.Records {
			m.discovered[found.Records[i].Name] = true
		}
		for _, problem := range found.Problems {
			m.discovered[problem.Name] = true
		}
		return m
	})
}
