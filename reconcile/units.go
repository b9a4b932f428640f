package reconcile

import (
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// unit is the smallest part of a plan that is safe to apply alone: one change with its mark, or a
// change of type at one name. Cut short after any edit, it leaves no set of ours without its mark.
type unit struct {
	changes []*Change
	edits   []provider.Edit
	phase   phase
	// tried and err say how writing it went.
	tried bool
	err   error
	// skipped is true if it was left for a later pass.
	skipped bool
}

// phase orders units so that nothing points at a name before it exists, and nothing goes before
// what replaces it has come.
type phase int

const (
	phaseMoves phase = iota // a name that answers with a stale address is down, so it goes ahead of bulk work
	phaseAddresses
	phasePointers // BIND refuses these while their target is missing
	phaseSigners  // a DS needs its delegation
	phaseDeletions
	phaseSweep
)

func phaseOf(change *Change) phase {
	switch {
	case change.Action == Delete:
		return phaseDeletions
	case change.Type == record.DS:
		return phaseSigners
	case change.Type == record.MX || change.Type == record.NS || change.Type == record.SRV:
		return phasePointers
	}
	return phaseAddresses
}

// Writes reports whether applying the plan would write anything.
func (p *Plan) Writes() bool {
	unconditional := func(r markerRemoval) bool { return len(r.after) == 0 }
	return len(p.unusedMarks) > 0 || slices.ContainsFunc(p.Changes, Change.Due) || slices.ContainsFunc(p.markerRemovals, unconditional)
}

// A Filter chooses among the units of a plan. It is given the changes that are written together: one, or a change of type.
type Filter func(changes []*Change) bool

// MovesAddress is the Filter for a name that has an address, and whose source now gives another.
func MovesAddress(changes []*Change) bool {
	return slices.ContainsFunc(changes, func(c *Change) bool {
		return c.From != "" && c.Type.IsAddress() && (c.Action == Update || c.Action == Create && len(changes) > 1)
	})
}

// Selected returns the due changes that a filter lets through. A nil filter lets them all through.
func (p *Plan) Selected(filter Filter) []*Change {
	var selected []*Change
	for _, u := range p.units() {
		if u.passes(filter) {
			selected = append(selected, u.changes...)
		}
	}
	return selected
}

// passes is false for the removal of a mark or a marker under any filter, since that is never urgent.
func (u *unit) passes(filter Filter) bool {
	return filter == nil || len(u.changes) > 0 && filter(u.changes)
}

// Due reports whether the change is neither held nor already tried.
func (c Change) Due() bool { return c.Hold == "" && c.Outcome == "" }

// units cuts the due changes into units, in the order to apply them.
func (p *Plan) units() []*unit {
	var units []*unit
	for changes := range byName(p.Changes) {
		has := func(action Action) bool {
			return slices.ContainsFunc(changes, func(c Change) bool { return c.Due() && c.share == nil && c.Action == action })
		}
		retyped := len(changes) > 1 && has(Create) && has(Delete)
		var swap []*Change
		for i := range changes {
			switch change := &changes[i]; {
			case !change.Due() || change.share != nil:
			case retyped && (change.Action == Create || change.Action == Delete):
				swap = append(swap, change)
			default:
				units = append(units, newUnit(change))
			}
		}
		if shares := sharesUnit(changes); shares != nil {
			units = append(units, shares)
		}
		if retyped {
			units = append(units, newUnit(swap...))
		}
	}
	for _, mark := range p.unusedMarks {
		units = append(units, &unit{edits: []provider.Edit{{Before: mark}}, phase: phaseSweep})
	}
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(a.phase, b.phase) })
	return orderAliases(units)
}

// newUnit orders the edits: new marks, deletions of sets that are in the way, new sets, other deletions, old marks.
func newUnit(changes ...*Change) *unit {
	slices.SortStableFunc(changes, func(a, b *Change) int { return cmp.Compare(phaseOf(a), phaseOf(b)) })
	u := &unit{changes: changes, phase: phaseOf(changes[0]), edits: make([]provider.Edit, 0, 2*len(changes))}
	for _, change := range changes {
		if change.Action != Delete {
			u.phase = phaseOf(change)
		}
		if change.mark.After != nil {
			u.edits = append(u.edits, change.mark)
		}
	}
	if MovesAddress(changes) {
		u.phase = phaseMoves
	}
	for _, first := range []bool{true, false} {
		for _, change := range changes {
			if change.Action != Adopt && change.inTheWay == first {
				u.edits = append(u.edits, provider.Edit{Before: change.Before, After: change.After})
			}
		}
	}
	for _, change := range changes {
		if change.mark.After == nil && change.mark.Before != nil {
			u.edits = append(u.edits, change.mark)
		}
	}
	return u
}

func (u *unit) settle(outcome Outcome) {
	for _, change := range u.changes {
		change.Outcome = outcome
	}
}

func (u *unit) cost(batch provider.Batch) int {
	if batch.Cost == nil {
		return len(u.edits)
	}
	total := 0
	for _, edit := range u.edits {
		total += batch.Cost(edit)
	}
	return total
}
