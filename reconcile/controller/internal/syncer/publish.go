package syncer

import (
	"context"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// LastPass is what the last pass of a target left. All that it points to is never modified.
type LastPass struct {
	// Planned is the zone that the pass planned, and Plan is what was left to do. Both are nil before the first pass.
	Planned *zones.Zone
	Plan    *reconcile.Plan
	// Listing is nil if the zone is not known, and ReadErr then says why, if a read has failed.
	Listing *Listing
	ReadErr error
	// ReadAt is when a pass last learned all that the zone has, which a spot check does not. It is zero if none of this process has.
	ReadAt time.Time
	// Generation rises whenever the same files and sources could give another plan.
	Generation int
}

// ChangedSince returns, sorted, the names at which a desired set may stand otherwise than after an older pass of the target. few
// is false if any may, or if the zone is not known to one of them.
func (r LastPass) ChangedSince(older LastPass) (names []record.Name, few bool) {
	if r.Listing == nil || older.Listing == nil {
		return nil, false
	}
	names, inPart := r.Plan.ReplannedSince(older.Plan)
	if !inPart {
		return nil, false
	}
	names = append(names, r.Listing.ChangedSince(older.Listing.Listing)...)
	// A change can be made, or fail, with no new plan and no trace at its own name.
	for _, plan := range []*reconcile.Plan{r.Plan, older.Plan} {
		for i := range plan.Changes {
			names = append(names, plan.Changes[i].Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

// PassReport says what one pass did.
type PassReport struct {
	reconcile.Target
	// Plan has the outcome of each change that was tried, and Before is what the pass before had left.
	Plan, Before *reconcile.Plan
	// Listing is the zone after the pass, or nil if that is not known.
	Listing *Listing
	// Pending holds the sets whose writes it does not show yet.
	Pending map[record.Key]bool
	// Move is the number of the Move that the pass worked from.
	Move int
	// Failed is true if the pass is going to be retried. Again is true if the next one follows at once, to do what this
	// one left or what an approval has released meanwhile.
	Failed, Again bool
	// Released lists the targets at which an approval has now released held changes.
	Released []reconcile.Target
}

// publish makes the pass's result the target's, schedules its next pass, and tells the other parts.
func (p *pass) publish(ctx context.Context) {
	s, t := p.syncer, p.target
	if p.inputs.dropped {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.end(t)
		return
	}
	if p.didRead && !p.planned.Unread {
		t.retries.forget(p.planned, time.Now(), 2*s.options.Resync)
		t.readFor = p.inputs.step.Zone
	}
	result := LastPass{Planned: p.inputs.step.Zone, Plan: p.leftToDo(), Listing: p.listing, ReadErr: p.readErr}
	p.account(result.Plan)
	held := reconcile.HeldByTeam(p.planned.Changes)

	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.end(t)
	before := t.last
	result.Generation = before.Generation
	if result.differsFrom(before) {
		result.Generation++
	}
	result.ReadAt = before.ReadAt
	if !p.readAt.IsZero() {
		result.ReadAt = p.readAt
	}
	t.last = result
	s.remember(t, p.memory)
	t.endedAt = time.Now()
	p.schedule()
	released := s.options.Ledger.Record(approval.Pass{Zone: result.Planned, Approved: p.inputs.step.Approved, Plan: p.planned, Held: held})
	if ctx.Err() != nil {
		return // an interrupted pass is no result to tell anyone of
	}

	passed := PassReport{
		Target:   t.Target,
		Plan:     p.planned,
		Listing:  p.listing,
		Pending:  t.pending.Keys(),
		Before:   p.before,
		Move:     p.inputs.move,
		Failed:   p.failed,
		Again:    p.leavesWork() || t.request >= recheck && result.Planned == t.zone || p.missedApproval(),
		Released: released,
	}
	if before.Plan == nil {
		before.Plan = &reconcile.Plan{}
	}
	s.askAll(released, reread)
	faults.LogNew(s.options.Log, before.Plan.Problems, passed.Plan.Problems)
	s.options.OnPass(passed)
}

// missedApproval reports whether changes at the target have been approved since the pass planned it.
func (p *pass) missedApproval() bool {
	for change := range p.syncer.options.Ledger.Approved(p.target.Target) {
		if !p.inputs.step.Approved[change] {
			return true
		}
	}
	return false
}

func (p *pass) leavesWork() bool { return p.yielded || p.leavesBulk || len(p.awaitsCount) > 0 }

// schedule sets when the target is next due: at once if the pass left work, or else at its resync, at its retry, or when a
// grace period, a pin or the freeze ends.
func (p *pass) schedule() {
	s, t := p.syncer, p.target
	t.awaitsCount, t.tally, t.yieldedAt = p.awaitsCount, nil, time.Time{}
	if p.sent != nil && p.failed {
		t.unconfirmedAt = time.Now()
	}
	if p.yielded {
		t.yieldedAt = time.Now()
	}
	if p.leavesBulk || p.yielded && len(p.awaitsCount) == 0 {
		t.request = reread
	}
	if tally := p.planned.Tally; p.sent == nil && t.changes == p.inputs.changes {
		t.tally = func() reconcile.Tally { return tally }
	}
	if p.didRead {
		p.scheduleResync()
		p.noteStreak()
		p.noteRefusal()
	}
	if p.isPresumed {
		p.parkAsPresumed()
	}
	if !p.readAt.IsZero() && !p.failed {
		s.options.Metrics.Synced()
	}
	if end := p.planned.ReplanAt(); !end.IsZero() && end.Before(t.due) {
		t.due = end
	}
	for _, key := range p.planned.Lingering {
		if expiry := p.memory.Vanished[key].Add(s.options.DeleteAfter); expiry.Before(t.due) {
			t.due = expiry
		}
	}
}

// scheduleResync follows a pass that called the provider. One that read or planned only in part does not put off the resync, nor
// a retry.
func (p *pass) scheduleResync() {
	t := p.target
	followsCommit := p.inputs.step.Zone != p.last.Planned // such a plan is always whole
	switch {
	case p.isResync, p.readErr != nil, p.readWhole && followsCommit:
		p.syncer.scheduleRead(t, p.failed)
	case p.failed:
		earlier := t.due
		p.syncer.scheduleRead(t, true)
		if earlier.Before(t.due) {
			t.due = earlier
		}
	case t.refusal.parked:
		t.due = time.Now() // it has had none while it was parked
	}
}

func (r LastPass) differsFrom(before LastPass) bool {
	graceChanged := before.Plan != nil && (len(before.Plan.Lingering) != len(r.Plan.Lingering) || !before.Plan.ReplanAt().Equal(r.Plan.ReplanAt()))
	return r.Listing != before.Listing || (r.ReadErr == nil) != (before.ReadErr == nil) || graceChanged
}

// leftToDo returns the plan without the changes that were applied. One that is pending counts as not yet made.
func (p *pass) leftToDo() *reconcile.Plan {
	rest := *p.planned
	rest.Changes = nil
	for _, change := range p.planned.Changes {
		if change.Unconfirmed && p.listing != nil {
			change.Outcome, change.Unconfirmed = "", false
		}
		if change.Outcome != reconcile.Applied {
			rest.Changes = append(rest.Changes, change)
		}
	}
	return &rest
}
