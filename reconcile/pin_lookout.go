package reconcile

import (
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
	next   time.Time
	pins   pinSets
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
	}
	now := time.Now()
	isNew := func(name record.Name) bool {
		_, known := l.plan.Pinned(name)
		return !known && l.pins.holds(name, now)
	}
	if len(l.pins.sets) == 0 || !slices.ContainsFunc(l.pins.names(), isNew) && !l.concernsPlan(now) {
		return filter
	}
	return func(changes []*Change) bool {
		return !l.pins.holds(changes[0].Name, now) && (filter == nil || filter(changes))
	}
}

// concernsPlan reports whether a change is at a pinned name. That finds the pins that cannot be read, too.
func (l *lookout) concernsPlan(now time.Time) bool {
	return len(l.pins.names()) < len(l.pins.sets) && slices.ContainsFunc(l.plan.Changes, func(c Change) bool { return l.pins.holds(c.Name, now) })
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
