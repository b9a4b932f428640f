package controller

import (
	"context"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// inputs is what a pass plans from, copied under the lock.
type inputs struct {
	pull    int
	force   *version
	zone    *zones.Zone
	sources render.Sources
	waits   waits
	permits []*permit
	// dropped is true if the policy no longer lists the target.
	dropped bool
}

// outcome is what a pass found and did.
type outcome struct {
	inputs
	plan    *reconcile.Plan
	live    *listing
	readErr error
	// read is true if the provider was asked, and failed if something is worth trying again soon.
	read, failed bool
}

// take returns the target's newest inputs, which this pass now answers for.
func (c *Controller) take(t *target) inputs {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.marked = t.reread // a read that was asked for since the pass began is still owed
	if t.restored != nil {
		t.waits, t.restored = t.waits.join(*t.restored), nil
		t.revision++
	}
	return inputs{c.pull, c.force, t.zone, c.sources, t.waits, c.approvals.permits(), c.targets[t.Target] != t}
}

// pass makes one target as desired. A change of source that needs no write costs no provider call.
func (c *Controller) pass(ctx context.Context, t *target) {
	c.mu.Lock()
	known, reread := t.live, t.reread
	t.reread = false
	c.mu.Unlock()

	var out outcome
	if known != nil && !reread {
		out = c.planTarget(t, c.take(t), known)
	}
	if out.plan == nil || out.plan.Writes() {
		out = c.readAndApply(ctx, t, known)
	}
	c.finish(ctx, t, out)
}

func (c *Controller) readAndApply(ctx context.Context, t *target, known *listing) outcome {
	live, err := t.host.list(ctx, t.Zone, known)
	in := c.take(t) // after the read, which may have been slow
	if err != nil {
		plan := reconcile.UnreadPlan(render.Zone(in.zone, t.Provider, in.sources), t.host.Limits(), err)
		return outcome{inputs: in, plan: plan, readErr: err, read: true, failed: true}
	}
	if live.same(known) && live.version == known.version {
		live = known
	}
	out := c.planTarget(t, in, live)
	if out.read = true; out.plan.Writes() && !in.dropped {
		c.apply(ctx, t, &out, known)
	}
	t.tracker.forget(out.plan, 2*c.options.Resync)
	return out
}

func (c *Controller) planTarget(t *target, in inputs, live *listing) outcome {
	plan, waits := in.waits.plan(t.host.reader, t.tracker.zone, in.zone, in.sources, live)
	if len(in.permits) > 0 {
		plan = plan.Release(func(change *reconcile.Change) bool { return permitFor(in.permits, change) != nil })
	}
	in.waits = waits
	return outcome{inputs: in, plan: t.tracker.postpone(plan), live: live}
}

func (c *Controller) apply(ctx context.Context, t *target, out *outcome, known *listing) {
	plan := out.plan
	if len(out.waits.guarded) > 0 || slices.ContainsFunc(plan.Changes, func(change reconcile.Change) bool { return change.Approved }) {
		// An approval is on record before it is used, and a held deletion before new sets dilute its share.
		c.mu.Lock()
		t.waits = out.waits
		t.revision++
		c.mu.Unlock()
		c.saveState(ctx)
	}
	start := time.Now()
	host := &versionedHost{host: t.host}
	result := reconcile.Apply(ctx, host, plan, nil)
	out.plan, out.live = result.Plan, nil
	if result.ReadBack {
		out.live = &listing{result.Live, host.seen}
	}
	out.failed = len(result.Problems) > len(plan.Problems)

	var tried []reconcile.Change
	for i := range result.Changes {
		if change := &result.Changes[i]; plan.Changes[i].Due() {
			change.Drift = known != nil && change.Action != reconcile.Adopt && known.find(change.Key).Same(change.After) ||
				t.tracker.undone(change)
			tried = append(tried, *change)
		}
	}
	result.Problems = append(result.Problems, t.tracker.note(tried, result.Problems[len(plan.Problems):], c.options.Resync)...)
	c.options.Metrics.Applied(t.Provider, tried, time.Since(start))
	c.logChanges(out.force, tried)
	c.noteApply(t, out, tried)
}

func (c *Controller) logChanges(force *version, changes []reconcile.Change) {
	for _, change := range changes {
		if change.Outcome == reconcile.Applied {
			c.options.Log.Info("applied", "action", change.Action, "name", change.Name, "type", change.Type, "provider", change.Provider,
				"team", change.Team, "drift", change.Drift, "commit", force.commit.Short())
		}
	}
}

// finish publishes a pass's outcome, and wakes whatever depends on it.
func (c *Controller) finish(ctx context.Context, t *target, out outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.running = false
	t.host.busy--
	delete(c.occupied, t.Target)
	c.wakeTargets.send()

	before := t.plan
	if out.live != t.live || (out.readErr == nil) != (t.readErr == nil) || !out.waits.equal(t.waits) ||
		before != nil && len(before.Lingering) != len(out.plan.Lingering) {
		t.revision++
	}
	t.live, t.readErr, t.waits = out.live, out.readErr, out.waits
	t.plan, t.planned = c.setAsideApplied(out.plan), out.zone
	c.noteHolding(t.plan)
	if !out.plan.Unread {
		t.tracker.zone = out.zone
	}
	if out.read {
		c.schedule(t, out.failed)
	}
	if out.read && !out.failed {
		c.options.Metrics.Synced()
	}
	for _, key := range out.plan.Lingering {
		if expiry := out.waits.vanished[key].Add(c.options.DeleteAfter); expiry.Before(t.due) {
			t.due = expiry
		}
	}
	c.approvals.spend(out.permits, out.plan)
	if ctx.Err() != nil {
		return // an interrupted pass is no result to tell anyone of
	}
	if before == nil {
		before = &reconcile.Plan{}
	}
	c.logNewProblems(before.Problems, out.plan.Problems)
	c.recordLanding(t, out, before)
	c.useApprovals()
	c.wakeLandings.send()
	c.wakeReviews.send()
	c.wakeStatus.send()
}

// setAsideApplied returns the plan without the changes that are done.
func (c *Controller) setAsideApplied(plan *reconcile.Plan) *reconcile.Plan {
	rest := *plan
	rest.Changes = nil
	for _, change := range plan.Changes {
		if change.Outcome != reconcile.Applied {
			rest.Changes = append(rest.Changes, change)
		} else if c.applied != nil {
			c.applied.Changes = append(c.applied.Changes, change)
		}
	}
	return &rest
}
