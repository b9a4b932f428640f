package review

import (
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

// neighbours are the zones that a pull request leaves alone and that bear on its warnings, as the tip had them.
type neighbours struct {
	// changed holds the zones that the pull request changes.
	changed map[record.Name]bool
	// referrers have records that point into those, and referents are pointed into by them.
	referrers, referents map[record.Name]*zones.Zone
}

// sameOn reports whether another tip has the same neighbours. moved must hold at least the zones in which that
// tip differs from the one at which they were found.
func (n neighbours) sameOn(tip, moved *zones.Estate) bool {
	for _, known := range []map[record.Name]*zones.Zone{n.referents, n.referrers} {
		for name, zone := range known {
			if tip.Zones[name] != zone {
				return false
			}
		}
	}
	for name := range lint.Referrers(moved, n.changed) {
		if n.referrers[name] == nil {
			return false
		}
	}
	return true
}

func (j *job) isPublic(provider string) bool {
	limits, _ := j.previews.options.Targets.Limits(provider)
	return limits.Public
}

func (j *job) isOverlay(provider string) bool {
	limits, _ := j.previews.options.Targets.Limits(provider)
	return limits.Overlay
}

// addWarnings adds the likely mistakes in and around the zones that the pull request changes. It is
// given the planned changes without and with the pull request.
func (j *job) addWarnings(atTip, merged []reconcile.Change) {
	before, after := j.tip.Estate, j.proposed.Estate
	changed := map[record.Name]bool{}
	for name, zone := range after.Zones {
		if zone != before.Zones[name] {
			changed[name] = true
		}
	}
	if len(changed) == 0 {
		return
	}
	j.inputs.neighbours = neighbours{changed: changed, referrers: lint.Referrers(after, changed), referents: lint.Referents(after, changed)}
	findingsBefore := lint.CheckAround(before, j.isPublic, changed).WithOverlays(j.isOverlay)
	findingsAfter := lint.CheckAround(after, j.isPublic, changed).WithOverlays(j.isOverlay)
	others := j.unplannedListings(findingsAfter.Doubts())
	warningsBefore := findingsBefore.Warnings(j.listings(atTip, others), nil)
	warningsAfter := findingsAfter.Warnings(j.listings(merged, others), before)
	old, added := splitProblems(warningsAfter, warningsBefore)
	j.preview.Problems = record.SortProblems(append(j.preview.Problems, added...))
	j.preview.Existing = record.SortProblems(append(j.preview.Existing, old...))
}

// unplannedListings returns what the passes know of the wanted zones that the job does not plan.
func (j *job) unplannedListings(wanted map[record.Name]bool) map[reconcile.Target]*lint.Listing {
	if j.preview.Offline {
		return nil
	}
	listings := map[reconcile.Target]*lint.Listing{}
	for name := range wanted {
		if _, planned := j.inputs.zones[name]; planned {
			continue
		}
		for _, provider := range j.proposed.Estate.Zones[name].Providers {
			view := j.previews.options.Targets.View(reconcile.Target{Zone: name, Provider: provider})
			target := targetInputs{generation: view.Generation}
			if view.Listing != nil {
				listings[view.Target] = j.lintListing(view, view.Plan.Changes)
				target.backdrop = j.newBackdrop(view, view.Plan, footprint{})
			}
			j.inputs.targets[view.Target] = target
		}
	}
	return listings
}

func (j *job) listings(changes []reconcile.Change, others map[reconcile.Target]*lint.Listing) lint.Live {
	return func(zone record.Name, provider string) *lint.Listing {
		id := reconcile.Target{Zone: zone, Provider: provider}
		for _, view := range j.views {
			if view.Target == id && view.Listing != nil {
				return j.lintListing(view, changes)
			}
		}
		return others[id]
	}
}

func (j *job) lintListing(view syncer.View, changes []reconcile.Change) *lint.Listing {
	planned := map[record.Key]bool{}
	for i := range changes {
		if change := &changes[i]; change.Target == view.Target {
			planned[change.Key] = change.Action != reconcile.Delete
		}
	}
	return &lint.Listing{Sets: j.batch.setsOf(view.Target, view.Listing), Planned: planned}
}
