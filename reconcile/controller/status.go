package controller

import (
	"context"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
)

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
func (c *Controller) Ready() bool { return c.polled.Load() }

// Status returns the current status.
func (c *Controller) Status() Status { return Status(c.status.Status()) }

// Report returns the status as people see it, without the leader and the records.
func (c *Controller) Report() report.Status {
	status := c.Status()
	return report.Status{
		Owner: c.owner, Commit: status.Commit, WAN: report.WAN{IPv4: status.WAN.V4, IPv6: status.WAN.V6},
		Teams: report.Teams(status.Teams), Problems: status.Problems, Changes: report.Changes(status.Changes), Applies: status.Applies,
		Unwanted: c.status.Unwanted(), Pins: c.status.Pins(), Freeze: c.status.Freeze(),
		Readings: append(c.status.Readings(), c.sources.Readings()...), Links: gitsync.LinksOf(c.forge),
		DroppedApplies: c.status.Journal().Dropped(),
	}
}

// Objects returns the cluster as it was last seen.
func (c *Controller) Objects() render.Cluster { return c.sources.Snapshot().Cluster }

// Records returns up to limit of the desired sets, sorted, and how many there are. Those that are not synced are the
// last to be left out.
func (c *Controller) Records(limit int) (records []report.Record, total int) {
	return c.status.Records(limit)
}

// AwaitFirstPasses returns once Git has been tried and every target has a plan, or after a few
// seconds if a provider is slow, or when ctx ends.
func (c *Controller) AwaitFirstPasses(ctx context.Context) { c.status.AwaitFirstPasses(ctx, c.Ready) }
