package controller

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A provider gets this many passes at once. Resyncs leave room, so that a merge never queues behind them.
const (
	maxPasses  = 12
	maxResyncs = 4
)

// target is the controller's memory of one zone at one provider. Controller.mu guards it, except
// for the tracker, which belongs to the pass that is running.
type target struct {
	reconcile.Target
	host  *host
	zone  *zones.Zone
	needs *render.Needs

	// marked asks for a pass now, and reread for one that does not trust live.
	marked, reread, running bool
	// due is when it is next read if nothing marks it.
	due      time.Time
	failures int

	// plan is what was left after the last pass, which planned the zone as planned had it.
	plan    *reconcile.Plan
	planned *zones.Zone
	// live is the last listing; nil before the first, and readErr says why after a failed one.
	live    *listing
	readErr error
	// revision rises whenever live, readErr or what waits changes.
	revision int
	waits    waits
	// restored holds saved waits that were loaded late, until a pass takes them.
	restored *waits

	tracker tracker
}

func (t *target) mark(reread bool) { t.marked, t.reread = true, t.reread || reread }

// settled reports whether its plan is that of the commit in force, and no pass is about to change it.
func (t *target) settled() bool { return t.planned == t.zone && !t.marked && !t.running }

// retarget brings the targets in line with the commit in force, and returns those that differ from
// the previous commit's. A target that the policy no longer lists is forgotten, and left as it is.
func (c *Controller) retarget(previous *version, needs map[record.Name]*render.Needs) (changed []*target) {
	current := make(map[reconcile.Target]*target, len(c.targets))
	for name, zone := range c.force.estate.Zones {
		var before *zones.Zone
		if previous != nil {
			before = previous.estate.Zones[name]
		}
		for _, provider := range zone.Providers {
			id := reconcile.Target{Zone: name, Provider: provider}
			if c.hosts[provider] == nil || zone.Disabled() {
				continue
			}
			t := c.targets[id]
			if t == nil {
				t = &target{Target: id, host: c.hosts[provider], waits: c.memory.waits[id], tracker: tracker{zone: before}}
				t.waits.incomplete = !c.memory.loaded
			}
			t.zone, t.needs, current[id] = zone, needs[name], t
			if zone != before {
				changed = append(changed, t)
			}
			if zone != before && previous != nil {
				t.mark(true)
			}
		}
	}
	c.targets, c.memory.waits = current, nil
	return changed
}

func (c *Controller) targetLoop(ctx context.Context) {
	var passes sync.WaitGroup
	defer passes.Wait()
	for {
		next, _ := c.dispatch(ctx, &passes, time.Now())
		if !c.wakeTargets.wait(ctx, time.Until(next)) {
			return
		}
	}
}

// drainTargets runs passes until none is asked for. Retries that fall due meanwhile are left.
func (c *Controller) drainTargets(ctx context.Context) {
	var passes sync.WaitGroup
	defer passes.Wait()
	for start := time.Now(); ; {
		if _, busy := c.dispatch(ctx, &passes, start); !busy || !c.wakeTargets.wait(ctx, time.Hour) {
			return
		}
	}
}

// dispatch starts a pass for each target that is marked or due, as far as its provider has room. It
// returns when the next falls due, and whether any pass is running.
func (c *Controller) dispatch(ctx context.Context, passes *sync.WaitGroup, now time.Time) (next time.Time, busy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	next = now.Add(c.options.Resync)
	for _, t := range c.targets {
		due := !t.due.After(now)
		switch {
		case t.running || c.occupied[t.Target]:
		case t.marked && t.host.busy < maxPasses, due && t.host.busy < maxResyncs:
			t.running, t.reread, c.occupied[t.Target] = true, t.reread || due, true
			t.host.busy++
			passes.Go(func() { c.pass(ctx, t) })
		case !due && t.due.Before(next):
			next = t.due
		}
	}
	return next, len(c.occupied) > 0
}

// schedule sets when a target that was just read is read again. Resyncs are spread out, and never late.
func (c *Controller) schedule(t *target, failed bool) {
	pause := c.options.Resync - rand.N(c.options.Resync/10+1)
	if t.failures++; failed {
		pause = backOff(time.Second, t.failures, min(pause, maxRetryPause))
	} else {
		t.failures = 0
	}
	t.due = time.Now().Add(pause)
}

const maxRetryPause = time.Minute
