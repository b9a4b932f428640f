package syncer

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
)

// revisor lets a long write follow a newer commit or source. Before each batch it looks whether the inputs have changed.
// If so, it plans the same listing again, and from then on only the changes that are in both plans are sent. If the newer
// plan moves an address, the write stops altogether, and the next pass begins with that address.
type revisor struct {
	pass *pass
	// seen is the target's count of changes at the last look, and nextLook is the earliest time of the next.
	seen     int
	nextLook time.Time
	current  reconcile.Filter
	// addressWaits is true if the newer plan moves an address that this pass does not.
	addressWaits bool
	// addressOutdated is true if this pass writes a source's address that the newer plan does not ask for. The listing
	// is from before the write, so the newer plan cannot show that as a move.
	addressOutdated bool
}

func newRevisor(p *pass) *revisor {
	return &revisor{pass: p, seen: p.inputs.changes, current: p.filter}
}

func sendNothing([]*reconcile.Change) bool { return false }

func (r *revisor) filter() reconcile.Filter {
	// A pass that follows one that made way writes for as long as its listing took, or constant churn would starve bulk work.
	hadItsTurn := r.pass.yieldedAt.IsZero() || time.Since(r.pass.sentAt) >= r.pass.syncer.listingTime(r.pass.target)
	if r.addressMoved() && hadItsTurn {
		return sendNothing
	}
	return r.current
}

// addressMoved reports whether the newest inputs move an address that this pass does not.
func (r *revisor) addressMoved() bool {
	if !time.Now().Before(r.nextLook) {
		r.look()
	}
	return r.addressWaits
}

// addressIsStale reports whether a name has, or is about to get, an address that its source no longer gives.
func (r *revisor) addressIsStale() bool { return r.addressMoved() || r.addressOutdated }

func (r *revisor) look() {
	p := r.pass
	in, changed := p.syncer.inputsSince(p.target, r.seen)
	if !changed {
		return
	}
	r.seen = in.changes
	if in.dropped {
		r.current = sendNothing
		return
	}
	start := time.Now()
	newer := p.decide(in)
	// Planning a large zone again for every batch would take most of the time.
	r.nextLook = time.Now().Add(4 * time.Since(start))

	wanted, planned := fingerprints(newer.planned.Selected(newer.filter)), fingerprints(p.planned.Selected(p.filter))
	r.addressWaits = slices.ContainsFunc(newer.planned.Selected(reconcile.MovesAddress), func(c *reconcile.Change) bool { return !planned.Has(c) })
	r.addressOutdated = slices.ContainsFunc(p.planned.Selected(p.filter), func(c *reconcile.Change) bool {
		return c.From != "" && c.Type.IsAddress() && !wanted.Has(c)
	})
	r.current = func(changes []*reconcile.Change) bool {
		return !slices.ContainsFunc(changes, func(c *reconcile.Change) bool { return !wanted.Has(c) || !planned.Has(c) })
	}
}

func fingerprints(changes []*reconcile.Change) reconcile.Fingerprints {
	set := make(reconcile.Fingerprints, len(changes))
	for _, change := range changes {
		set[change.Fingerprint()] = true
	}
	return set
}
