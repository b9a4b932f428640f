package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// Narrow returns the plan with only what concerns the names for which keep is true. Nothing else is written by it, not even
// the removal of an unused mark. The holds stay as they were judged on the whole plan, and the plan ids stay those of all the
// held changes.
func (p *Plan) Narrow(keep func(record.Name) bool) *Plan {
	narrow := *p
	narrow.Changes, narrow.heldOutOfScope = nil, slices.Clone(p.heldOutOfScope)
	for _, change := range p.Changes {
		if keep(change.Name) {
			narrow.Changes = append(narrow.Changes, change)
		} else if change.Hold != "" {
			narrow.heldOutOfScope = append(narrow.heldOutOfScope, change)
		}
	}
	narrow.Records = map[string]int{}
	for want := range p.inventory.wanted.All() {
		if keep(want.Name) {
			narrow.Records[want.Team]++
		}
	}
	narrow.Pins = slices.DeleteFunc(slices.Clone(p.Pins), func(pin Pin) bool { return !keep(pin.Name) })
	narrow.unusedMarks = slices.DeleteFunc(slices.Clone(p.unusedMarks), func(mark *record.Set) bool { return !keep(markedName(mark)) })
	narrow.markerRemovals = slices.DeleteFunc(slices.Clone(p.markerRemovals), func(r markerRemoval) bool {
		if len(r.after) > 0 {
			return slices.ContainsFunc(r.after, func(key record.Key) bool { return !keep(key.Name) })
		}
		// A marker can be for sets of any name, so one that waits for no change is left for an apply of the whole zone.
		return r.pinOf == "" || !keep(r.pinOf)
	})
	return &narrow
}

// HeldOutOfScope returns the held changes that Narrow has left out.
func (p *Plan) HeldOutOfScope() []Change { return p.heldOutOfScope }

// planIDsOf returns the ids of the teams that have held changes among those shown. An id covers the others as well.
func planIDsOf(shown []Change, plans []*Plan) map[string]string {
	held := HeldByTeam(shown)
	for _, plan := range plans {
		for i := range plan.heldOutOfScope {
			if change := &plan.heldOutOfScope[i]; held[change.Team] != nil {
				held[change.Team][change.Fingerprint()] = true
			}
		}
	}
	ids := map[string]string{}
	for team, changes := range held {
		ids[team] = changes.PlanID()
	}
	return ids
}

// Manages reports whether a set is desired at the name, or a live one there is ours.
func (p *Plan) Manages(name record.Name) bool {
	return len(p.inventory.wanted.At(name)) > 0 || slices.ContainsFunc(p.inventory.unwanted, func(set Standing) bool { return set.Name == name })
}
