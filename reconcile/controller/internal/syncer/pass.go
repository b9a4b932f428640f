package syncer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

// pass is one attempt to make one target as desired. It belongs to one worker.
type pass struct {
	syncer  *Syncer
	target  *target
	client  *client
	request request
	// isResync is true if the target is due for a whole listing and a whole plan, which a retry is too.
	isResync bool
	// refused, if not nil, stands in for the provider's answer. isPresumed is true if this pass is the one that presumes it.
	refused    error
	isPresumed bool
	// forSources is true on a worker that is kept free for changed sources.
	forSources bool
	// freeWorker lets another worker take this one's place in its queue, for a pass that has only waiting left to do.
	freeWorker func()
	// last is what the last pass left, and known is its listing, or nil. yieldedAt is when it made way for this one, if it did.
	last      LastPass
	known     *Listing
	yieldedAt time.Time
	// distrustsKnown is true once a spot check has failed to confirm known.
	distrustsKnown bool

	// listing is the zone as this pass last saw it. It is nil after a failed read.
	listing *Listing
	readErr error
	// readAt is when this pass last learned all that the zone has, or zero.
	readAt time.Time
	// didRead is true once the provider has been asked all that the plan needs, and readWhole if the plan is of one whole listing.
	didRead, readWhole bool
	// failed is true if something went wrong that is worth trying again soon.
	failed bool

	decision
	// before is what was left to do before this pass, or before the commit that it is the first to plan.
	before *reconcile.Plan

	revisor *revisor
	sent    *reconcile.Sent
	sentAt  time.Time
	// tried has the changes that were sent, each with its outcome.
	tried []reconcile.Change
	// yielded is true if the pass left some of its changes to the next.
	yielded bool
}

// run is a whole pass.
func (p *pass) run(ctx context.Context) {
	defer p.publish(ctx)

	if p.refused != nil {
		p.readErr, p.failed = p.refused, true
		p.plan()
		return
	}
	// A change of source that needs no write costs no call to the provider. A resync that is due is made all the same, since
	// sources that change during each pass would leave it no turn of its own.
	if p.request == replan && p.known != nil && !p.isResync {
		p.listing = p.known
		p.plan()
		if !p.writes() {
			return
		}
	}
	if !p.spotCheck(ctx) {
		p.read(ctx)
		p.plan()
		if p.restsOnSingleNames() {
			p.distrustsKnown = true
			p.read(ctx)
			p.plan()
		}
	}
	if p.writes() {
		p.write(ctx)
		p.confirm(ctx)
	}
}

// plan compares the listing with the newest commit and sources, which may have changed during a slow read.
func (p *pass) plan() {
	in := p.syncer.takeInputs(p.target)
	p.decision = p.decide(in)
	p.before = in.lastPlan
	if p.before == nil && !in.dropped {
		p.before = p.planOfPreviousCommit()
	}
}

func (p *pass) writes() bool {
	switch {
	case p.inputs.dropped:
		return false
	case p.listing != nil && !p.target.pending.Empty():
		return true // there may be nothing to send, but there is something to confirm
	case p.filter == nil:
		return p.planned.Writes()
	}
	return len(p.planned.Selected(p.filter)) > 0
}

// write sends the plan's due changes to the provider, for as long as they are still wanted.
func (p *pass) write(ctx context.Context) {
	// An approval is on record before it is used, so that a crash cannot make it usable twice. A hold is on record
	// before new sets are created beside it, and a deletion that counts for the guard before it is made.
	usesApproval := slices.ContainsFunc(p.planned.Changes, func(change reconcile.Change) bool { return change.Approved })
	if usesApproval || len(p.memory.Guarded) > 0 || !maps.Equal(p.memory.Deleted, p.inputs.step.Memory.Deleted) {
		p.syncer.saveMemory(ctx, p.target, p.memory)
	}
	p.sentAt = time.Now()
	p.revisor = newRevisor(p)
	p.sent = reconcile.Send(ctx, p.client, p.planned, reconcile.SendOptions{Filter: p.revisor.filter, Pending: p.target.pending})
	p.target.recent = p.target.recent.Unexpired(p.sentAt).Then(p.sent.Pending())
}

// confirm reads the zone back, which decides what counts as applied.
func (p *pass) confirm(ctx context.Context) {
	before := p.planned
	listing, names := p.listing, p.sent.Names()
	read := func() (_ []record.Set, err error) {
		listing, err = p.readBack(ctx, listing, names)
		if err != nil {
			return nil, err
		}
		return listing.AtEach(names), nil
	}
	result := p.sent.Confirm(p.sent.ReadBack(read, func(d time.Duration) bool { return p.pause(ctx, d) }))
	after := result.Plan
	failures := after.Problems[len(before.Problems):]

	var tried []reconcile.Change
	for i := range after.Changes {
		switch change := &after.Changes[i]; {
		case change.Due():
			p.yielded = true
		case before.Changes[i].Due():
			change.Drift = p.undoesDrift(change)
			tried = append(tried, *change)
		case change.Hold != "" && listing != nil && !listing.Find(change.Key).Same(p.listing.Find(change.Key)):
			p.yielded = true // a plan id covers the live set, so the held change has another one now
		}
	}
	after.Problems = append(after.Problems, p.target.retries.note(tried, failures, time.Now(), p.syncer.options.Resync)...)
	// The next pass goes on waiting for what is pending. It also finds out if this one counted on a write that never showed.
	if result.ReadBack && (!p.target.pending.Empty() || !p.sent.Pending().Empty()) {
		p.yielded = true
	}
	p.target.pending = p.sent.Pending()
	p.listing, p.planned, p.failed = listing, after, len(failures) > 0
	p.memory = p.memory.After(after)
	p.tried = tried
}

// pause waits between two reads of a zone whose listing is late. It returns false at once if an address has moved meanwhile.
func (p *pass) pause(ctx context.Context, d time.Duration) bool {
	const lookEvery = 100 * time.Millisecond
	p.freeWorker()
	for ; d > 0; d -= lookEvery {
		if p.revisor.addressIsStale() || delay.Sleep(ctx, min(d, lookEvery)) != nil {
			return false
		}
	}
	return true
}

// undoesDrift reports whether the change restores a set that was right before, and that someone else has changed.
func (p *pass) undoesDrift(change *reconcile.Change) bool {
	if change.PinExpired || p.wasPinned(change.Name) {
		return false
	}
	wasRight := p.known != nil && p.target.pending.Empty() && change.Action != reconcile.Adopt && p.known.Find(change.Key).Same(change.After)
	return wasRight || p.target.retries.madeBefore(change)
}

func (p *pass) wasPinned(name record.Name) bool {
	if p.before == nil {
		return false
	}
	_, pinned := p.before.Pinned(name)
	return pinned
}

func (s *Syncer) saveMemory(ctx context.Context, t *target, memory reconcile.Memory) {
	s.mu.Lock()
	s.remember(t, memory)
	s.mu.Unlock()
	s.options.Save(ctx)
}
