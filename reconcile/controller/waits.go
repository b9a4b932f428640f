package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// waits is what one plan tells the next about deletions that are put off. Its maps are never modified.
type waits struct {
	// vanished holds since when each discovered set has had no object.
	vanished map[record.Key]time.Time
	// guarded holds the deletions that the guard has held. They stay held until approved or withdrawn.
	guarded map[record.Key]bool
	// incomplete is true while the saved state is still unread. Any deletion may then have been held.
	incomplete bool
}

// join completes the waits with those that were saved. Where both have a time, the newer knowledge stands.
func (w waits) join(saved waits) waits {
	joined := waits{vanished: map[record.Key]time.Time{}, guarded: map[record.Key]bool{}}
	for _, part := range []waits{saved, w} {
		maps.Copy(joined.vanished, part.vanished)
		maps.Copy(joined.guarded, part.guarded)
	}
	return joined
}

func (w waits) equal(other waits) bool {
	return w.incomplete == other.incomplete && maps.Equal(w.vanished, other.vanished) && maps.Equal(w.guarded, other.guarded)
}

// plan makes a plan that keeps to the waits, and returns those that follow from it. before is the zone
// as it was last planned, or nil.
func (w waits) plan(r reader, before, zone *zones.Zone, sources render.Sources, live *listing) (*reconcile.Plan, waits) {
	grace := newGrace(r.options.DeleteAfter, w.vanished, before, zone, r.name, sources)
	desired := render.Zone(zone, r.name, sources)
	input := reconcile.Input{
		Owner: r.options.Owner, Desired: desired, Live: live.sets, Limits: r.Limits(),
		Lingers: grace.lingers, Guarded: func(key record.Key) bool { return w.guarded[key] },
	}
	plan := reconcile.NewPlan(input)
	next := waits{vanished: grace.vanished, guarded: map[record.Key]bool{}, incomplete: w.incomplete}
	// A deletion that is missing from this plan, as while a file is broken, has not been withdrawn.
	for key := range w.guarded {
		if live.find(key) != nil && !wants(desired.Records, key) {
			next.guarded[key] = true
		}
	}
	for i := range plan.Changes {
		if change := &plan.Changes[i]; change.Hold == reconcile.HeldGuard {
			next.guarded[change.Key] = true
		}
	}
	if w.incomplete {
		// What is held only for want of the state is not remembered, so that it goes once that is read.
		input.Guarded = func(record.Key) bool { return true }
		plan = reconcile.NewPlan(input)
	}
	return plan, next
}

func wants(records []render.Record, key record.Key) bool {
	_, found := slices.BinarySearchFunc(records, key, func(r render.Record, key record.Key) int { return r.Key().Compare(key) })
	return found
}

// grace decides, for one plan, which discovered sets outlive their objects for now. It needs no memory
// of which sets were discovered: any set that could have been waits, unless a commit removed it.
type grace struct {
	period time.Duration
	now    time.Time
	// known is since when each set was already missing, and vanished the same after this plan. The
	// zero time means that a commit removed the set.
	known, vanished map[record.Key]time.Time
	removedByCommit func(record.Key) bool
}

// newGrace takes the zone as it was last planned, which may be nil, and as it is planned now.
func newGrace(period time.Duration, known map[record.Key]time.Time, before, after *zones.Zone, provider string, sources render.Sources) *grace {
	wantedBefore := sync.OnceValue(func() []render.Record { return render.Zone(before, provider, sources).Records })
	return &grace{period: period, now: time.Now(), known: known, removedByCommit: func(key record.Key) bool {
		if before == nil || before == after {
			return false
		}
		return wants(wantedBefore(), key) || slices.ContainsFunc(before.RecordsAt(key.Name), func(r *zones.Record) bool { return r.From != nil && r.Providers.Has(provider) })
	}}
}

func (g *grace) lingers(key record.Key) bool {
	since, seen := g.known[key]
	if !seen && !g.removedByCommit(key) {
		since = g.now
	}
	if g.vanished == nil {
		g.vanished = map[record.Key]time.Time{}
	}
	g.vanished[key] = since
	return g.now.Before(since.Add(g.period))
}
