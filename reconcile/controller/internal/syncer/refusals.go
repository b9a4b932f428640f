package syncer

// This file keeps a refused credential from costing a request a minute for each zone.
//
// Only the provider knows where a credential works, so each target finds out by itself, unless it seems to work nowhere
// (presumption.go). While a provider refuses only a few targets, they are retried like any that fail. Beyond that they
// are parked: they keep their problem, and get no retry or resync of their own. Instead, two of them at a time are
// retried as probes. When any refused target gets through, all the others are retried. A commit that changes a parked
// target still gives it a pass at once.

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// fewRefused is how many zones of one provider may be refused before their retries are rationed.
	fewRefused = 4
	// probeInterval is the time between two rounds of probes.
	probeInterval = MaxRetryPause / 2
	// maxParking is when a parked target is retried although its turn has not come.
	maxParking = 24 * time.Hour
)

// access is what a credential can be refused for.
type access int

const (
	reading access = iota + 1
	writing
)

// refusal says that a target's last call to its provider was refused. The zero value says that it was not.
type refusal struct {
	access access
	// since is when the run of refusals began, and latest is when the newest came.
	since, latest time.Time
	parked        bool
	// presumed is true if the target has not been tried.
	presumed bool
}

// refusedAccess returns what the pass was refused, or 0.
func (p *pass) refusedAccess() access {
	switch {
	case errors.Is(p.readErr, provider.ErrAuth):
		return reading
	case slices.ContainsFunc(p.planned.Problems, func(problem record.Problem) bool { return problem.Code == record.CodeProviderAuth }):
		return writing
	}
	return 0
}

// gotThrough reports whether the pass has shown that the credential now gives the access.
func (p *pass) gotThrough(to access) bool {
	switch to {
	case reading:
		return p.readErr == nil
	case writing:
		return p.refusedAccess() == 0 && slices.ContainsFunc(p.tried, func(change reconcile.Change) bool { return change.Outcome == reconcile.Applied })
	}
	return false
}

// noteRefusal follows scheduleResync after a pass that called the provider, and may put the retry off. The caller holds the lock.
func (p *pass) noteRefusal() {
	s, t := p.syncer, p.target
	if p.gotThrough(t.refusal.access) {
		t.refusal = refusal{}
		s.retryRefused(t.Provider)
	}
	refused := p.refusedAccess()
	if refused == 0 {
		t.refusal = refusal{}
		return
	}
	if refused != t.refusal.access || t.refusal.presumed {
		t.refusal = refusal{access: refused, since: time.Now()}
	}
	t.refusal.latest = time.Now()
	t.refusal.parked = s.refusesManyTargets(t.Provider)
	if t.refusal.parked {
		t.due = time.Now().Add(maxParking)
	}
}

// refusesManyTargets is called with the lock held.
func (s *Syncer) refusesManyTargets(name string) bool {
	count := 0
	for _, t := range s.targets {
		if t.Provider == name && t.refusal.access != 0 {
			count++
		}
		if count > fewRefused {
			return true
		}
	}
	return false
}

// parkedAt is called with the lock held.
func (s *Syncer) parkedAt(name string) []*target {
	return s.targetsInOrder(func(t *target) bool { return t.Provider == name && t.refusal.parked })
}

// retryRefused ends the parking at a provider. No target is retried within probeInterval of its last pass, which bounds
// the cost of a zone that is refused only now and then. The caller holds the lock.
func (s *Syncer) retryRefused(name string) {
	for _, t := range s.parkedAt(name) {
		t.refusal = refusal{}
		s.retryAt(t, t.endedAt.Add(probeInterval))
		s.progressAt = time.Now() // so that deletions wait for its listing
	}
}

// retryAt only ever brings a retry forward. The caller holds the lock.
func (s *Syncer) retryAt(t *target, at time.Time) {
	if at.Before(t.due) {
		t.due = at
		s.enqueue(t)
	}
}

// probeRefused retries a few parked targets now and then, until ctx ends.
func (s *Syncer) probeRefused(ctx context.Context) {
	for delay.Sleep(ctx, probeInterval) == nil {
		for name := range s.clients {
			s.probe(name)
		}
	}
}

// probe retries two of a provider's parked targets. The one that was refused last is the likeliest to work with a new
// credential, as others may never have worked. Taking also the one that has waited longest gives each its turn.
// Targets that are only presumed refused come before those.
func (s *Syncer) probe(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	parked := s.parkedAt(name)
	if len(parked) == 0 {
		return
	}
	if presumed := presumedAmong(parked); len(presumed) > 0 {
		for _, t := range presumed[:min(len(presumed), presumedProbes)] {
			s.retryAt(t, time.Now())
		}
		return
	}
	s.retryAt(slices.MaxFunc(parked, func(a, b *target) int { return a.refusal.since.Compare(b.refusal.since) }), time.Now())
	s.retryAt(slices.MinFunc(parked, func(a, b *target) int { return a.refusal.latest.Compare(b.refusal.latest) }), time.Now())
}

// standingRefusal returns the error that a read of the target would meet, if it is parked for that. The caller holds the lock.
func (s *Syncer) standingRefusal(t *target) error {
	isInDoubt := t.refusal.presumed && s.streaks[t.Provider].count < surelyRefused
	if t.refusal.parked && t.refusal.access == reading && !isInDoubt {
		return t.last.ReadErr
	}
	return nil
}

// reusesRefusal rations the reads of zones that only a pull request has, and that so have no target to park. It reports
// whether a refused read is to stand in for a new one. That is so for as long as a listing would be kept, if the provider
// refuses many zones and another read has only just probed it. The caller holds the lock.
func (s *Syncer) reusesRefusal(id reconcile.Target, read *sharedRead) bool {
	if !read.isRefused() || time.Since(read.startedAt) > s.options.Resync {
		return false
	}
	if time.Since(s.probedAt[id.Provider]) >= probeInterval/2 {
		s.probedAt[id.Provider] = time.Now()
		return false
	}
	return s.refusesManyReads(id.Provider)
}

// refusesManyReads is called with the lock held.
func (s *Syncer) refusesManyReads(name string) bool {
	count := 0
	for id, read := range s.reads {
		if id.Provider == name && read.isRefused() {
			count++
		}
		if count > fewRefused {
			return true
		}
	}
	return false
}

// forgetRefusedReads follows a read that succeeded where the one before was refused. The caller holds the lock.
func (s *Syncer) forgetRefusedReads(name string) {
	maps.DeleteFunc(s.reads, func(id reconcile.Target, read *sharedRead) bool { return id.Provider == name && read.isRefused() })
}

// isRefused is false for nil, and for a read that is under way.
func (r *sharedRead) isRefused() bool { return r != nil && errors.Is(r.err, provider.ErrAuth) }
