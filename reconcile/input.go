package reconcile

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// Input is a rendered zone and its live sets, for a caller that keeps no Memory.
type Input struct {
	// Owner names this installation in ownership marks.
	Owner   string
	Desired *render.Desired
	// Live is the whole zone, as the provider's Read listed it.
	Live   []record.Set
	Limits provider.Limits
	// Lingers, if set, is asked about each set that discovery could have published and no longer
	// does. While it says true, the set is not deleted.
	Lingers func(record.Key) bool
	// Guarded, if set, says whether the last plan of this target held the set's deletion by the guard.
	Guarded func(record.Key) bool
}

// NewPlan compares a desired zone with the live one. It is Step with the answers of Lingers and Guarded
// in place of a Memory and a clock.
func NewPlan(in Input) *Plan {
	step := StepInput{Owner: in.Owner, Live: in.Live, Limits: in.Limits}
	plan, found := planDesired(step, in.Desired)
	if in.Lingers == nil && in.Guarded == nil {
		return plan
	}

	// The first plan put nothing off, so it shows every set to ask Lingers and Guarded about.
	step.Now, step.DeleteAfter = time.Unix(0, 0), time.Second
	step.Memory = Memory{Removed: map[record.Key]bool{}, Vanished: map[record.Key]time.Time{}, Guarded: map[record.Key]GuardRule{}}
	for key := range found.Vanished {
		step.Memory.Removed[key] = in.Lingers == nil || !in.Lingers(key)
	}
	for _, deletions := range plan.countedDeletions() {
		held := slices.DeleteFunc(deletions, func(change *Change) bool { return in.Guarded == nil || !in.Guarded(change.Key) })
		if len(held) < minGuarded {
			continue
		}
		for _, change := range held {
			step.Memory.Guarded[change.Key] = OverHalf
		}
	}
	plan, _ = planDesired(step, in.Desired)
	return plan
}
