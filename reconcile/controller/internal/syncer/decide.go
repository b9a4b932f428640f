package syncer

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
)

const (
	// maxQuickChanges is the most changes that a worker for sources writes in full. Of more, it writes only the moved addresses.
	maxQuickChanges = 20
	// firstListingPatience is how long deletions wait for the listings of their team's other zones, after the last such
	// listing came. The zones that are still unread then count by what their memories say.
	firstListingPatience = 2 * MaxRetryPause
	// quickRetries is how many failed reads of another zone deletions wait out. That takes a few seconds.
	quickRetries = 4
	// maxListingLag is how long a provider's listing is suspected of lacking a write that was not confirmed.
	maxListingLag = time.Minute
)

// inputs is what a pass plans from. It is copied in one go, so it is consistent.
type inputs struct {
	step reconcile.StepInput
	// changes is the target's count of changes, and move is the number of the Move that put commit in force.
	changes, move int
	commit        gitsync.Hash
	lastPlan      *reconcile.Plan
	// dropped is true if the policy no longer lists the target.
	dropped bool
}

// decision is a plan, and the part of it that the pass is to write.
type decision struct {
	inputs  inputs
	planned *reconcile.Plan
	memory  reconcile.Memory
	// filter is nil if all the due changes are to be written.
	filter reconcile.Filter
	// awaitsCount lists the teams whose deletions the filter leaves out, and leavesBulk is true if it leaves out other work.
	awaitsCount []string
	leavesBulk  bool
}

// decide plans the pass's listing.
func (p *pass) decide(in inputs) decision {
	d := decision{inputs: in}
	if in.dropped {
		return d
	}
	step := in.step
	step.ReadErr = p.readErr
	t, live := p.target, p.listing.sets()
	if live != nil && !t.pending.Empty() {
		live = reconcile.NewListing(t.pending.Overlay(live.Sets()))
	}
	step.MayLag = step.MayLag || !t.pending.Empty()
	d.planned, d.memory, t.baseline = reconcile.StepFrom(t.baseline, step, live)

	// Only a plan that lets deletions go needs to know what its teams delete in their other zones.
	if teams := d.planned.DeletingTeams(); len(teams) > 0 {
		step.Elsewhere, d.awaitsCount = p.syncer.talliesBeside(p.target, teams)
		if len(step.Elsewhere) > 0 {
			d.planned, d.memory, t.baseline = reconcile.StepFrom(nil, step, live)
		}
	}
	d.planned = p.target.retries.postpone(d.planned, step.Now)

	d.leavesBulk = p.forSources && len(d.planned.Changes) > maxQuickChanges && len(d.planned.Selected(nil)) > maxQuickChanges
	switch awaited := d.awaitsCount; {
	case d.leavesBulk:
		d.filter = reconcile.MovesAddress
	case len(awaited) > 0:
		d.filter = func(changes []*reconcile.Change) bool {
			return !slices.ContainsFunc(changes, func(c *reconcile.Change) bool { return c.CountsForGuard() && slices.Contains(awaited, c.Team) })
		}
	}
	return d
}

// planOfPreviousCommit stands in for the last plan on a target's first pass, so that a merge is not credited with what
// was pending before it.
func (p *pass) planOfPreviousCommit() *reconcile.Plan {
	step := p.inputs.step
	if step.Memory.Zone == nil || step.Memory.Zone == step.Zone || p.listing == nil {
		return &reconcile.Plan{}
	}
	step.Zone, step.Later, step.Live = step.Memory.Zone, nil, p.listing.Sets()
	plan, _ := reconcile.Step(step)
	return plan
}

// takeInputs returns the target's newest inputs. The running pass plans from them, so no replan is needed after it.
func (s *Syncer) takeInputs(t *target) inputs {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.sourcesMoved = false
	if t.request == replan {
		t.request = none
	}
	return s.inputsOf(t)
}

// inputsSince returns the target's newest inputs, if they have changed since its count of changes was seen.
func (s *Syncer) inputsSince(t *target, seen int) (in inputs, changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.changes == seen {
		return inputs{}, false
	}
	return s.inputsOf(t), true
}

// inputsOf is called with the lock held.
func (s *Syncer) inputsOf(t *target) inputs {
	return inputs{
		changes:  t.changes,
		move:     s.moves,
		commit:   s.revision.InForce.Commit,
		lastPlan: t.last.Plan,
		dropped:  t.zone == nil,
		step: reconcile.StepInput{
			Owner:       s.options.Owner,
			Zone:        t.zone,
			Sources:     s.sources,
			Later:       t.later,
			Unverified:  s.revision.Unverified(),
			Provider:    t.Provider,
			Limits:      s.clients[t.Provider].Limits(),
			MayLag:      time.Since(t.unconfirmedAt) < maxListingLag,
			Memory:      s.memoryOf(t.Target),
			Now:         time.Now(),
			DeleteAfter: s.options.DeleteAfter,
			Approved:    s.options.Ledger.Approved(t.Target),
		},
	}
}

// talliesBeside returns what the guard counts at the teams' other targets, and the teams for which that is not known yet.
// A target that has not had its pass on the newest inputs is planned here from its last listing, so that no count waits
// for a provider.
func (s *Syncer) talliesBeside(self *target, teams []string) (tallies []reconcile.Tally, awaited []string) {
	var counts []func() reconcile.Tally
	s.mu.Lock()
	for _, t := range s.targets {
		if t == self || !s.concerns(t, teams) {
			continue
		}
		if t.tally == nil {
			t.tally = s.tallyLater(t)
		}
		counts = append(counts, t.tally)
	}
	for _, team := range teams {
		if s.awaitsFirstListings(self, []string{team}) {
			awaited = append(awaited, team)
		}
	}
	s.mu.Unlock()

	for _, count := range counts {
		if tally := count(); !tally.Empty() {
			tallies = append(tallies, tally)
		}
	}
	return tallies, awaited
}

// tallyLater returns a function that works out the target's tally once, without the lock.
func (s *Syncer) tallyLater(t *target) func() reconcile.Tally {
	step := s.inputsOf(t).step
	listing := t.last.Listing
	return sync.OnceValue(func() reconcile.Tally {
		if listing == nil {
			step.ReadErr = errNotListed
		} else {
			step.Live = listing.Sets()
		}
		plan, _ := reconcile.Step(step)
		return plan.Tally
	})
}

// concerns reports whether any of the teams has, or had, sets at the target.
func (s *Syncer) concerns(t *target, teams []string) bool {
	if t.zone == nil {
		return false
	}
	for _, former := range s.memories[t.Target].FormerGrants {
		if slices.Contains(teams, former) {
			return true
		}
	}
	return slices.ContainsFunc(teams, func(team string) bool {
		_, isMember := t.zone.Members[team]
		return isMember
	})
}

// noteProgress records that a target that had no listing has one now.
func (s *Syncer) noteProgress(t *target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progressAt = time.Now()
	if t.last.ReadErr != nil && !errors.Is(t.last.ReadErr, errPresumed) {
		s.recoveredAt[t.Provider] = s.progressAt
	}
}

// awaitsFirstListings reports whether another target of the teams has no listing, and is likely to have one soon: it has had
// no pass yet, only a few, or none since its provider came back.
func (s *Syncer) awaitsFirstListings(self *target, teams []string) bool {
	if time.Since(s.progressAt) >= firstListingPatience {
		return false
	}
	for _, t := range s.targets {
		mayAnswer := t.failures < quickRetries && !t.refusal.parked || t.refusal.presumed || !t.endedAt.After(s.recoveredAt[t.Provider])
		untried := t.last.Plan == nil || t.last.ReadErr != nil && mayAnswer
		if t != self && untried && s.concerns(t, teams) {
			return true
		}
	}
	return false
}
