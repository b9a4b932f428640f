package syncer

// An expired credential would still be refused once for each zone, before any of them is parked (refusals.go). So after a
// provider has refused to list several zones in a row, the rest are presumed refused, and are parked with no request.
//
// That may be wrong, as the credential may work for just those. So a few presumed targets are probed now and then. Each is
// also tried when a commit changes it and, until many have been refused, when a source does. The first listing that succeeds ends the presumption.

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
)

const (
	// refusedInARow is how many zones must be refused, with no listing between them, before the others are presumed so.
	refusedInARow = 8
	// surelyRefused is how many zones must be refused in a row before the presumption is no longer in doubt. Until then, a
	// presumed target is still tried when one of its sources changes.
	surelyRefused = 3 * refusedInARow
	// presumedProbes is how many presumed targets one round of probes tries.
	presumedProbes = 3
)

var errPresumed = fmt.Errorf("%w for %d other zones in a row, so this one waits for its turn to be tried", provider.ErrAuth, refusedInARow)

// streak is one provider's latest run of zones that it has newly refused to list.
type streak struct {
	count int
	// notBefore puts the next presumption off, so that after a wrong one every zone has a try of its own.
	notBefore time.Time
}

// presumesRefusal reports whether a target's resync is to be left out. The caller holds the lock.
func (s *Syncer) presumesRefusal(t *target) bool {
	run := s.streaks[t.Provider]
	hasOwnTry := t.isOwedPass() || t.refusal.access != 0 || s.queues.draining
	return !hasOwnTry && run.count >= refusedInARow && !time.Now().Before(run.notBefore)
}

// parkAsPresumed parks the target after a pass that presumed a refusal. If another zone was listed during that pass, the
// presumption is over, and the target stays due for a try of its own. The caller holds the lock.
func (p *pass) parkAsPresumed() {
	t := p.target
	if p.syncer.streaks[t.Provider].count < refusedInARow {
		return
	}
	t.refusal = refusal{access: reading, parked: true, presumed: true}
	t.due = time.Now().Add(maxParking)
}

// noteStreak comes before noteRefusal, after a pass that called the provider. The caller holds the lock.
func (p *pass) noteStreak() {
	s, t := p.syncer, p.target
	run := s.streaks[t.Provider]
	switch {
	case p.refusedAccess() == reading && (t.refusal.access != reading || t.refusal.presumed):
		run.count++
	case !p.readAt.IsZero():
		if run.count >= refusedInARow {
			run.notBefore = time.Now().Add(2 * s.options.Resync)
			s.retryPresumed(t.Provider)
		}
		run.count = 0
	}
	s.streaks[t.Provider] = run
}

// retryPresumed is called with the lock held.
func (s *Syncer) retryPresumed(name string) {
	for _, t := range presumedAmong(s.parkedAt(name)) {
		t.refusal = refusal{}
		s.retryAt(t, time.Now())
		s.progressAt = time.Now() // so that deletions wait for its listing
	}
}

// presumedAmong returns them in an order that has nothing to do with their names, since a credential's rights often have.
func presumedAmong(parked []*target) []*target {
	presumed := slices.DeleteFunc(slices.Clone(parked), func(t *target) bool { return !t.refusal.presumed })
	slices.SortStableFunc(presumed, func(a, b *target) int { return int(a.spread(time.Second) - b.spread(time.Second)) })
	return presumed
}
