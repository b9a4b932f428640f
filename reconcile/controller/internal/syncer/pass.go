package syncer

import (
	"context"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

// pass is one attempt to make one target as desired. It belongs to one worker.
type pass struct {
	syncer  *Syncer
	target  *target
	client  *client
	request request
	// known is the listing that the last pass left, or nil.
	known *Listing

	// listing is the zone as this pass last saw it. It is nil after a failed read.
	listing *Listing
	readErr error
	// didRead is true once the provider has been asked.
	didRead bool
	// failed is true if something went wrong that is worth trying again soon.
	failed bool

	inputs  inputs
	planned *reconcile.Plan
	memory  reconcile.Memory

	sent   *reconcile.Sent
	sentAt time.Time
}

// inputs is what a pass plans from. It is copied in one go, so it is consistent.
type inputs struct {
	step   reconcile.StepInput
	commit gitsync.Hash
	pull   int
	// dropped is true if the policy no longer lists the target.
	dropped bool
}

// run is a whole pass.
func (p *pass) run(ctx context.Context) {
	defer p.publish(ctx)

	// A change of source that needs no write costs no call to the provider.
	if p.request == replan && p.known != nil {
		p.listing = p.known
		p.plan()
		if !p.writes() {
			return
		}
	}
	p.read(ctx)
	p.plan()
	if p.writes() {
		p.write(ctx)
		p.confirm(ctx)
	}
}

// read lists the zone.
func (p *pass) read(ctx context.Context) {
	p.listing, p.readErr = p.client.list(ctx, p.target.Zone, p.known)
	p.didRead = true
	p.failed = p.readErr != nil
}

// plan compares the listing with the newest commit and sources, which may have changed during a slow read.
func (p *pass) plan() {
	p.inputs = p.syncer.takeInputs(p.target)
	if p.inputs.dropped {
		return
	}
	step := p.inputs.step
	step.Live, step.ReadErr = p.listing.sets(), p.readErr
	p.planned, p.memory = reconcile.Step(step)
	p.planned = p.target.retries.postpone(p.planned, step.Now)
}

func (p *pass) writes() bool { return !p.inputs.dropped && p.planned.Writes() }

// write sends the plan's due changes to the provider.
func (p *pass) write(ctx context.Context) {
	// An approval is on record before it is used, so that a crash cannot make it usable twice. A hold is on
	// record before new sets are created beside it, since they would lower its share of the team's sets.
	usesApproval := slices.ContainsFunc(p.planned.Changes, func(change reconcile.Change) bool { return change.Approved })
	if usesApproval || len(p.memory.Guarded) > 0 {
		p.syncer.saveMemory(ctx, p.target, p.memory)
	}
	p.sentAt = time.Now()
	p.sent = reconcile.Send(ctx, p.client, p.planned, reconcile.SendOptions{})
}

// confirm reads the zone back, which decides what counts as applied.
func (p *pass) confirm(ctx context.Context) {
	before := p.planned
	listing, err := p.client.list(ctx, p.target.Zone, nil)
	after := p.sent.Confirm(listing.sets(), err).Plan
	failures := after.Problems[len(before.Problems):]

	var tried []reconcile.Change
	for i := range after.Changes {
		if before.Changes[i].Due() {
			after.Changes[i].Drift = p.undoesDrift(&after.Changes[i])
			tried = append(tried, after.Changes[i])
		}
	}
	after.Problems = append(after.Problems, p.target.retries.note(tried, failures, time.Now(), p.syncer.options.Resync)...)
	p.listing, p.planned, p.failed = listing, after, len(failures) > 0
	p.reportApply(tried)
}

// undoesDrift reports whether the change restores a set that was right before, and that someone else has changed.
func (p *pass) undoesDrift(change *reconcile.Change) bool {
	wasRight := p.known != nil && change.Action != reconcile.Adopt && p.known.find(change.Key).Same(change.After)
	return wasRight || p.target.retries.madeBefore(change)
}

// reportApply gives the changes that were tried to the metrics, the log and the journal.
func (p *pass) reportApply(tried []reconcile.Change) {
	options := &p.syncer.options
	options.Metrics.Applied(p.target.Provider, tried, time.Since(p.sentAt))
	if len(tried) == 0 {
		return
	}
	for _, change := range tried {
		if change.Outcome == reconcile.Applied {
			options.Log.Info("applied", "action", change.Action, "name", change.Name, "type", change.Type, "provider", change.Provider,
				"team", change.Team, "drift", change.Drift, "commit", p.inputs.commit.Short())
		}
	}
	apply := report.NewApply(p.target.Target, tried)
	apply.Time, apply.Commit, apply.Pull = time.Now().UTC().Truncate(time.Second), p.inputs.commit, p.inputs.pull
	options.OnApply(apply, tried)
}

// takeInputs returns the target's newest inputs. The running pass plans from them, so no replan is needed after it.
func (s *Syncer) takeInputs(t *target) inputs {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.request == replan {
		t.request = none
	}
	return inputs{
		commit:  s.revision.InForce.Commit,
		pull:    s.revision.Pull,
		dropped: t.zone == nil,
		step: reconcile.StepInput{
			Owner:       s.options.Owner,
			Zone:        t.zone,
			Sources:     s.sources,
			Provider:    t.Provider,
			Limits:      s.clients[t.Provider].Limits(),
			Memory:      s.memoryOf(t.Target),
			Now:         time.Now(),
			DeleteAfter: s.options.DeleteAfter,
			Approved:    s.options.Ledger.Approved(t.Target),
		},
	}
}

func (s *Syncer) saveMemory(ctx context.Context, t *target, memory reconcile.Memory) {
	s.mu.Lock()
	s.remember(t, memory)
	s.mu.Unlock()
	s.options.Save(ctx)
}
