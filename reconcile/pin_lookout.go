package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// PinLookInterval is how old a listing may be before a write looks for new pins. In a zone that is slow to list, it is ten times
// the listing's own time, so that a long apply spends most of its time on writing.
const PinLookInterval = 5 * time.Second

// lookout keeps a long or late apply off the names that were pinned after it was planned.
type lookout struct {
	writer *writer
	plan   *Plan
	// next is when to look again.
	next time.Time
	// pins are those of the last look, and interferes is true if one of them concerns the plan.
	pins       pinSets
	interferes bool
}

// guard returns a filter that also refuses what is pinned now. If the zone cannot be read, that is not known, and the write stops.
func (l *lookout) guard(ctx context.Context, filter Filter) Filter {
	if start := time.Now(); start.After(l.next) {
		live, err := l.writer.provider.Read(ctx, l.plan.Zone)
		if err != nil {
			l.writer.stopped = err
			return func([]*Change) bool { return false }
		}
		l.next = time.Now().Add(max(PinLookInterval, 10*time.Since(start)))
		l.pins = findPins(l.plan.Zone, live)
		l.interferes = l.concernsPlan(time.Now())
	}
	if !l.interferes {
		return filter
	}
	// Under any filter, no mark, marker or expired pin is removed.
	return func(changes []*Change) bool {
		return !l.pins.holds(changes[0].Name, time.Now()) && (filter == nil || filter(changes))
	}
}

// concernsPlan reports whether the plan would write anything for a name that is pinned.
func (l *lookout) concernsPlan(now time.Time) bool {
	return slices.ContainsFunc(l.plan.Changes, func(c Change) bool { return l.pins.holds(c.Name, now) }) ||
		slices.ContainsFunc(l.plan.unusedMarks, func(mark *record.Set) bool { return l.pins.holds(markedName(mark), now) }) ||
		slices.ContainsFunc(l.plan.markerRemovals, func(r markerRemoval) bool { return l.pins.holds(cmp.Or(r.pinOf, r.edit.Key().Name), now) })
}

// warn says which changes were left out for a pin.
func (l *lookout) warn(units []*unit) {
	for _, u := range units {
		if !u.skipped || len(u.changes) == 0 || !l.pins.holds(u.changes[0].Name, time.Now()) {
			continue
		}
		change := u.changes[0]
		pin, _ := l.pins.of(change.Name)
		problem := change.Errorf(record.CodePinned, "%s is not changed at %s, as it has just been pinned %s", change.Name, change.Provider, pin)
		problem.Severity, problem.Cause = record.Warning, record.CauseWithheld
		l.plan.Problems = append(l.plan.Problems, problem)
	}
}
