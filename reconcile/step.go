package reconcile

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// StepInput is everything that the plan of one target depends on.
type StepInput struct {
	// Owner names this installation in ownership marks.
	Owner string
	// Zone is what the files declare, and Sources is what its records may follow.
	Zone    *zones.Zone
	Sources render.Sources
	// Later holds the zone as the commits after the one in force have it, the tip first, with nil where one lacks the
	// zone. It is empty if the tip has the same zone. Unverified is true if nothing is known of such commits. See rollback.go.
	Later      []*zones.Zone
	Unverified bool

	// Provider is the one among the zone's providers that is planned.
	Provider string
	Limits   provider.Limits
	// Live is the whole zone as the provider listed it. It is not used if ReadErr says why the listing failed.
	Live    []record.Set
	ReadErr error
	// MayLag is true if Live may lack sets that were written a moment ago. A mark that seems unused then stays.
	MayLag bool

	// Memory is what the last Step of this target returned. The zero Memory starts afresh.
	Memory Memory
	Now    time.Time
	// DeleteAfter is how long a discovered set outlives its object.
	DeleteAfter time.Duration
	// Approved lists the changes that may be made although they would be held.
	Approved Fingerprints
	// Elsewhere holds the tallies of the other targets of the teams that have deletions here.
	Elsewhere []Tally
}

// Step plans one target, and returns the memory to give to the next Step of that target. It is pure:
// it does no I/O, reads no clock, and changes nothing that it is given. The command line, the plan of a
// pull request and the controller's apply all call it, which is why a plan predicts the apply.
func Step(in StepInput) (*Plan, Memory) {
	desired := render.Vetted(in.Zone, in.Provider, in.Limits.Public, in.Sources)
	if in.ReadErr != nil {
		in.Live = nil
		p := newPlanner(in, desired)
		return p.planUnread(), p.in.Memory
	}
	return planDesired(in, desired)
}

// planDesired is Step for a zone that is rendered already.
func planDesired(in StepInput, desired *render.Desired) (*Plan, Memory) {
	p := newPlanner(in, desired)
	p.planAll()
	return p.plan, p.next
}

func (p *planner) planAll() {
	in := &p.in
	p.compareNames()
	p.planSharedSets()
	p.warnOfCoveredNames()
	p.honourPins()
	p.dropRollbacks()
	p.checkAliasTargets()
	p.warnOfUnmetAliases()
	p.planTakeOvers()
	p.sweepPins()
	p.holdDryRuns()
	p.guardDeletions()
	p.holdFrozen()
	p.dropUnverified()
	p.reportUnsure()
	p.suggestIgnoringChallenges()
	if in.Unverified {
		p.plan.markerRemovals = slices.DeleteFunc(p.plan.markerRemovals, func(r markerRemoval) bool { return r.pinOf == "" })
	} else {
		p.plan.release(in.Approved.Has)
	}
	if !in.Unverified && !in.MayLag {
		p.plan.unusedMarks = p.marksToSweep()
	}
	p.fitQuota()
	p.warnOfOrphanedAliases()
	p.rememberDeletions()
	p.plan.inventory = p.takeInventory()
}
