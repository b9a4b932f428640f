package controller

import (
	"context"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// statusPause spaces out the work that follows a change of status.
const statusPause = 250 * time.Millisecond

// Status is the controller's view of the world.
type Status struct {
	// Summary has the changes that are held or have failed and, from Once, those that were applied.
	reconcile.Summary
	// Commit is in force; "" if none is.
	Commit gitsync.Hash
	WAN    render.WAN
	// Applies are the most recent, newest first.
	Applies []report.Apply
	// Waiting counts the objects that have no address yet.
	Waiting int
}

// Ready reports whether the controller has made its first attempt at Git. No fault makes it unready.
func (c *Controller) Ready() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.polled
}

// Status returns the current status.
func (c *Controller) Status() Status {
	c.mu.Lock()
	status, estate := Status{WAN: c.sources.WAN, Applies: c.applies}, &zones.Estate{}
	if c.force != nil {
		status.Commit, estate = c.force.commit, c.force.estate
	}
	var plans []*reconcile.Plan
	for _, t := range c.targets {
		plans = append(plans, t.currentPlan())
	}
	if c.applied != nil {
		plans = append(plans, &reconcile.Plan{Changes: slices.Clone(c.applied.Changes)})
	}
	var problems []record.Problem
	for _, faults := range c.faults {
		problems = append(problems, faults...)
	}
	spent := c.approvals.spentIDs()
	c.mu.Unlock()

	waiting := map[zones.ObjectRef]bool{}
	for _, plan := range plans {
		for _, object := range plan.Waiting {
			waiting[object] = true
		}
	}
	status.Waiting = len(waiting)
	status.Summary = reconcile.Summarize(estate, plans, append(problems, spentProblems(estate, plans, spent)...)...)
	return status
}

// currentPlan is the last plan, marked as outdated if the commit in force has not had its pass yet.
func (t *target) currentPlan() *reconcile.Plan {
	if t.planned == t.zone {
		return t.plan
	}
	plan := reconcile.Plan{Target: t.Target}
	if t.plan != nil {
		plan = *t.plan
	}
	plan.Outdated = true
	return &plan
}

func (c *Controller) statusLoop(ctx context.Context) {
	for c.wakeStatus.wait(ctx, c.options.Resync) {
		c.saveState(ctx)
		c.publish(c.Status())
		sleep(ctx, statusPause)
	}
}

func (c *Controller) publish(status Status) {
	c.options.Metrics.SetSummary(status.Summary)
	c.options.Metrics.SetWaiting(status.Waiting)
	if status.Commit != "" && len(c.desiredTargets()) == 0 {
		c.options.Metrics.Synced() // there is nothing to read, which is no failure
	}
	if c.options.OnChange != nil {
		c.options.OnChange()
	}
}

// maxApplies is how many applies the status lists.
const maxApplies = 20

func (c *Controller) noteApply(t *target, out *outcome, tried []reconcile.Change) {
	if len(tried) == 0 {
		return
	}
	apply := report.NewApply(t.Target, tried)
	apply.Time, apply.Commit, apply.Pull = time.Now().UTC().Truncate(time.Second), out.force.commit, out.pull
	c.mu.Lock()
	c.applies = append([]report.Apply{apply}, c.applies[:min(len(c.applies), maxApplies-1)]...)
	c.mu.Unlock()
	if c.options.OnApply != nil {
		c.options.OnApply(apply, tried)
	}
}

// Report returns the status as people see it, without the leader and the records.
func (c *Controller) Report() report.Status {
	status := c.Status()
	return report.Status{
		Owner: c.options.Owner, Commit: status.Commit, WAN: report.WAN{IPv4: status.WAN.V4, IPv6: status.WAN.V6},
		Teams: report.Teams(status.Teams), Problems: status.Problems, Changes: report.Changes(status.Changes), Applies: status.Applies,
	}
}

// Objects returns the cluster as it was last seen.
func (c *Controller) Objects() render.Cluster {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sources.Cluster
}

// desiredTarget is what it takes to list one target's records.
type desiredTarget struct {
	reconcile.Target
	zone    *zones.Zone
	sources render.Sources
	plan    *reconcile.Plan
}

func (c *Controller) desiredTargets() []desiredTarget {
	c.mu.Lock()
	defer c.mu.Unlock()
	targets := make([]desiredTarget, 0, len(c.targets))
	for id, t := range c.targets {
		targets = append(targets, desiredTarget{id, t.zone, c.sources, t.currentPlan()})
	}
	return targets
}

// Records returns up to limit of the desired sets, sorted, and how many there are.
func (c *Controller) Records(limit int) (records []report.Record, total int) {
	targets := c.desiredTargets()
	slices.SortFunc(targets, func(a, b desiredTarget) int { return a.Compare(b.Target) })
	for _, t := range targets {
		if len(records) >= limit {
			for _, count := range t.plan.Records {
				total += count
			}
			continue
		}
		desired := render.Zone(t.zone, t.Provider, t.sources).Records
		for _, r := range desired[:min(len(desired), limit-len(records))] {
			records = append(records, report.NewRecord(t.Target, r))
		}
		total += len(desired)
	}
	return records, total
}

// AwaitFirstPasses returns once Git has been tried and every target has a plan, or after a few
// seconds if a provider is slow, or when ctx ends.
func (c *Controller) AwaitFirstPasses(ctx context.Context) {
	const patience, pause = 10 * time.Second, 50 * time.Millisecond
	unplanned := func(t desiredTarget) bool { return t.plan.Outdated }
	for range patience / pause {
		if c.Ready() && !slices.ContainsFunc(c.desiredTargets(), unplanned) || !sleep(ctx, pause) {
			return
		}
	}
}
