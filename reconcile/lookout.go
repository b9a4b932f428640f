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

// lookout keeps a long or late apply off the names that were pinned after it was planned, and off the sets that it would
// delete for having no mark and that turn out to have one.
type lookout struct {
	writer *writer
	plan   *Plan
	// next is when to look again.
	next time.Time
	// pins are those of the last look, and interferes is true if one of them concerns the plan.
	pins       pinSets
	interferes bool
	// owners has the owner of each of the plan's unmarked deletions for which the last look found one.
	owners map[record.Key]string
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
		l.pins, l.owners = findPins(l.plan.Zone, live), l.ownersOfDeletions(live)
		l.interferes = len(l.owners) > 0 || l.concernsPlan(time.Now())
	}
	if !l.interferes {
		return filter
	}
	// Under any filter, no mark, marker or expired pin is removed.
	return func(changes []*Change) bool {
		return !l.pins.holds(changes[0].Name, time.Now()) && !slices.ContainsFunc(changes, l.hasOwner) && (filter == nil || filter(changes))
	}
}

func deletesUnmarked(c Change) bool { return c.Due() && c.Action == Delete && c.mark.Before == nil }

func (l *lookout) hasOwner(c *Change) bool { return l.owners[c.Key] != "" }

// ownersOfDeletions finds the marks and markers in a newer listing that claim a set which the plan deletes as unmarked.
func (l *lookout) ownersOfDeletions(live []record.Set) map[record.Key]string {
	zone := l.plan.inventory.zone
	if zone == nil || !slices.ContainsFunc(l.plan.Changes, deletesUnmarked) {
		return nil
	}
	all, owners := Owners("", zone.Setting, live), map[record.Key]string{}
	for _, change := range l.plan.Changes {
		if deletesUnmarked(change) && all[change.Key] != "" {
			owners[change.Key] = all[change.Key]
		}
	}
	return owners
}

// concernsPlan reports whether the plan would write anything for a name that is pinned.
func (l *lookout) concernsPlan(now time.Time) bool {
	return slices.ContainsFunc(l.plan.Changes, func(c Change) bool { return l.pins.holds(c.Name, now) }) ||
		slices.ContainsFunc(l.plan.unusedMarks, func(mark *record.Set) bool { return l.pins.holds(markedName(mark), now) }) ||
		slices.ContainsFunc(l.plan.markerRemovals, func(r markerRemoval) bool { return l.pins.holds(cmp.Or(r.pinOf, r.edit.Key().Name), now) })
}

// warn says which changes were left out for a pin or for another owner.
func (l *lookout) warn(units []*unit) {
	for _, u := range units {
		if i := slices.IndexFunc(u.changes, l.hasOwner); u.skipped && i >= 0 {
			change := u.changes[i]
			problem := change.Errorf(record.CodeConflict, "%s is not deleted at %s, as it turns out to be managed by %.80s", change.Key, change.Provider, l.owners[change.Key])
			problem.Severity = record.Warning
			l.plan.Problems = append(l.plan.Problems, problem)
		}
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
