package review

import (
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// batch holds what is the same for the jobs that were started together, so that only the first of them works it out. It is
// freed with the last of them. The zero value is ready for use.
type batch struct {
	plans       latest[planSlot, sharedPlan]
	sets        latest[reconcile.Target, flatListing]
	work        latest[reconcile.Target, digestedPlan]
	liveMoves   latest[reconcile.Target, listingMoves]
	sourceMoves latest[reconcile.Target, renderedMoves]
}

// latest keeps one value for each key. It is safe for concurrent use.
type latest[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// get returns the key's value. If there is none that fits, it is made, and other callers wait meanwhile.
func (l *latest[K, V]) get(key K, fits func(V) bool, create func() V) V {
	l.mu.Lock()
	defer l.mu.Unlock()
	if value, known := l.values[key]; known && fits(value) {
		return value
	}
	if l.values == nil {
		l.values = map[K]V{}
	}
	l.values[key] = create()
	return l.values[key]
}

// planSlot tells apart the plans of one target that a job needs besides its own.
type planSlot struct {
	reconcile.Target
	ofTip, withLater bool
}

// sharedPlan is a plan of the commit in force or the tip, and what it was made from.
type sharedPlan struct {
	plan    *reconcile.Plan
	in      reconcile.StepInput
	listing *syncer.Listing
	needs   render.Needs
}

// step plans a zone as the commit in force or the tip has it, unless another job has done that. in lacks Live.
func (b *batch) step(in reconcile.StepInput, listing *syncer.Listing) *reconcile.Plan {
	slot := planSlot{Target: reconcile.Target{Zone: in.Zone.Name, Provider: in.Provider}, ofTip: in.Zone != in.Memory.Zone, withLater: len(in.Later) > 0}
	fits := func(s sharedPlan) bool { return s.listing == listing && s.holdsFor(in) }
	return b.plans.get(slot, fits, func() sharedPlan {
		shared := sharedPlan{plan: b.stepOn(in, listing), in: in, listing: listing}
		for _, zone := range append([]*zones.Zone{in.Zone, in.Memory.Zone}, in.Later...) {
			if zone != nil {
				shared.needs.Add(zone)
			}
		}
		return shared
	}).plan
}

// holdsFor reports whether other inputs give the same plan on the same listing. A plan that counts the time since an object
// went is not shared.
func (s sharedPlan) holdsFor(in reconcile.StepInput) bool {
	return s.in.Zone == in.Zone && s.in.Memory.Zone == in.Memory.Zone && slices.Equal(s.in.Later, in.Later) &&
		s.in.Memory.Same(in.Memory) && !s.needs.Differ(s.in.Sources, in.Sources) &&
		len(s.plan.Lingering) == 0 && len(in.Memory.Deleted) == 0 && !hasPassed(s.plan.ReplanAt())
}

// flatListing is a listing and all its sets.
type flatListing struct {
	listing *syncer.Listing
	sets    []record.Set
}

// setsOf spares each job a copy of the zone.
func (b *batch) setsOf(id reconcile.Target, listing *syncer.Listing) []record.Set {
	fits := func(flat flatListing) bool { return flat.listing == listing }
	return b.sets.get(id, fits, func() flatListing { return flatListing{listing: listing, sets: listing.Sets()} }).sets
}

func (b *batch) stepOn(in reconcile.StepInput, listing *syncer.Listing) *reconcile.Plan {
	if in.ReadErr == nil {
		in.Live = b.setsOf(reconcile.Target{Zone: in.Zone.Name, Provider: in.Provider}, listing)
	}
	plan, _ := reconcile.Step(in)
	return plan
}

// hasPassed is false for the zero time, which stands for never.
func hasPassed(at time.Time) bool { return !at.IsZero() && !time.Now().Before(at) }
