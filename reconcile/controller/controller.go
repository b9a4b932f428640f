// Package controller keeps DNS equal to the commit in force, and keeps each pull request's plan current.
//
// It is a facade. The work is done by the parts under internal/, each of which has its own lock and hands on
// immutable values. This file shows how they are connected, and docs/architecture.md has a diagram.
//
// A part may call another while it holds its own lock only in this order: review.Previews, then syncer, then
// approval, review.Results or sources, then faults.
package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/notices"
	"github.com/zonegate/zonegate/reconcile/controller/internal/review"
	"github.com/zonegate/zonegate/reconcile/controller/internal/sources"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/controller/internal/status"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

// Controller is one installation's reconciler. Call Run once, or Once any number of times in turn.
type Controller struct {
	owner   string
	forge   gitsync.Forge
	state   *state.Keeper
	branch  *branch.Follower
	sources *sources.Watcher
	syncer  *syncer.Syncer
	plans   *review.Previews
	results *review.Results
	status  *status.Reporter
	notices *notices.Notifier
	// onChange is Options.OnChange.
	onChange func()
	// statusChanged wakes the Reporter.
	statusChanged wake.Signal
	// polled is true after the first poll of Git has been acted on.
	polled atomic.Bool
}

// New returns a controller. It does no I/O.
func New(options Options) *Controller {
	o := options.withDefaults()
	providers := slices.Sorted(maps.Keys(o.Providers))
	c := &Controller{owner: o.Owner, onChange: o.OnChange, forge: o.Forge, statusChanged: wake.New()}
	board := faults.New(o.Log, o.Redact, c.statusChanged.Send)
	ledger := approval.New(o.Log)

	c.state = state.NewKeeper(o.Store, board, o.Log)
	c.branch = branch.New(branch.Options{
		Dir: o.Dir, Repo: o.Repo, Forge: o.Forge, RequireMergedPR: o.RequireMergedPR, Providers: providers, Interval: o.GitInterval,
		RequireReview: o.RequireReview,
		Faults:        board, Metrics: o.Metrics, Log: o.Log,
	})
	remote := map[zones.ClusterName]sources.Cluster{}
	for name, cluster := range o.Remote {
		remote[name] = cluster
	}
	c.sources = sources.New(sources.Options{
		Cluster: o.Cluster, HomeName: o.ClusterName, Remote: remote, DetectWAN: o.DetectWAN, WANInterval: o.WANInterval,
		OnChange: c.sourcesChanged,
		Faults:   board, Metrics: o.Metrics, Log: o.Log,
	})
	c.syncer = syncer.New(syncer.Options{
		Owner: o.Owner, Providers: o.Providers, Resync: o.Resync, DeleteAfter: o.DeleteAfter,
		Sources: c.sources.Snapshot, Ledger: ledger, LoadPair: c.branch.LoadPair, Save: c.state.Save,
		OnMove: c.moved, OnPass: c.passed, OnApply: c.applied,
		Redact: o.Redact, Metrics: o.Metrics, Log: o.Log,
	})
	c.status = status.New(status.Options{
		Overview: c.syncer.Overview, Limits: c.syncer.Limits, Spent: ledger.Spent, Changed: c.statusChanged, Save: c.state.Save, Interval: o.Resync,
		GitInterval: o.GitInterval, OnChange: c.published, OnApply: o.OnApply,
		Faults: board, Metrics: o.Metrics,
	})
	c.plans = review.NewPreviews(review.Options{
		Owner: o.Owner, Dir: o.Dir, Repo: o.Repo, Forge: o.Forge, ForkPlans: o.ForkPlans, Providers: providers,
		GitInterval: o.GitInterval, Resync: o.Resync, DeleteAfter: o.DeleteAfter,
		Targets: c.syncer, Approvals: ledger, Sources: c.sources,
		CodeOwners: o.CodeOwners, RequireReview: o.RequireReview,
		OnPlanned: c.planned, Redact: o.Redact,
		Faults: board, Metrics: o.Metrics,
	})
	c.results = review.NewResults(review.ResultsOptions{
		Forge: o.Forge, Repo: o.Repo, GitInterval: o.GitInterval, Providers: providers, LoadPair: c.branch.LoadPair,
		Busy: c.plans.Busy, Matched: ledger.Matched, Summary: func() reconcile.Summary { return c.Status().Summary },
		OnChange: c.statusChanged.Send,
		Faults:   board,
	})
	c.notices = notices.New(notices.Options{
		Owner: o.Owner, Sinks: o.Notify, Ready: c.Ready, Overview: c.syncer.Overview,
		Summary: func() reconcile.Summary { return c.Status().Summary },
		Links:   func() gitsync.Links { return gitsync.LinksOf(o.Forge) },
		Save:    c.state.Save, Metrics: o.Metrics, Log: o.Log,
	})
	c.state.Keep(c.branch, ledger, c.syncer, c.status.Journal(), c.results, c.notices)
	return c
}

// Run reconciles until ctx ends, and returns when all its work has stopped. No fault ends it.
func (c *Controller) Run(ctx context.Context) {
	var parts sync.WaitGroup
	parts.Go(func() { c.branch.Run(ctx, c.poll) })
	parts.Go(func() { c.sources.Run(ctx) })
	parts.Go(func() { c.syncer.Run(ctx) })
	parts.Go(func() { c.plans.Run(ctx) })
	parts.Go(func() { c.results.Run(ctx) })
	parts.Go(func() { c.status.Run(ctx) })
	parts.Go(func() { c.notices.Run(ctx) })
	parts.Wait()
	c.state.SaveBeforeExit(ctx)
}

// Once syncs every zone, plans every open pull request, and returns the status with the changes made.
func (c *Controller) Once(ctx context.Context) Status {
	return Status(c.status.Collect(func() {
		c.sources.Refresh(ctx)
		branch.PollUntilSettled(ctx, c.poll)
		c.syncer.Drain(ctx)
		c.results.Tell(ctx)
		c.plans.Once(ctx)
		c.notices.Once(ctx)
		c.state.SaveBeforeExit(ctx)
	}))
}

// Wake asks for Git and the forge to be read now. It never blocks.
func (c *Controller) Wake() { c.branch.Wake() }

// DetectWAN asks for the WAN IP to be detected now. It never blocks.
func (c *Controller) DetectWAN() { c.sources.WakeWAN() }

// poll reads the branch, and hands the revision to the parts that work from it.
func (c *Controller) poll(ctx context.Context) branch.Revision {
	c.state.Load(ctx)
	revision := c.branch.Poll(ctx)
	c.status.GitPolled(revision.Stale)
	c.plans.Pause(revision)
	// What the commit means for the other parts is noted before it is accepted, so that no save has the one without the other.
	c.results.Expect(revision)
	if revision.Moved {
		c.syncer.Expect(revision)
	}
	c.branch.Accept(revision)
	if revision.Changed {
		// The commit is saved first, so that a restart while Git is down cannot go back to an older one.
		c.state.Save(ctx)
		c.sources.Want(ctx, sources.InForce, revision.Needs.All)
		c.syncer.Follow(revision)
	}
	c.plans.Resume(revision)
	c.polled.Store(true)
	c.statusChanged.Send()
	return revision
}

// The rest passes each part's news to the parts that depend on it.

func (c *Controller) sourcesChanged() {
	c.syncer.SourcesChanged()
	c.plans.Wake()
	c.statusChanged.Send()
}

func (c *Controller) moved(move syncer.Move) { c.results.CommitChanged(move) }

func (c *Controller) passed(outcome syncer.PassReport) {
	c.results.Passed(outcome)
	c.plans.Wake()
	c.statusChanged.Send()
}

func (c *Controller) applied(apply report.Apply, tried []reconcile.Change) {
	if apply.Pull != 0 {
		apply.PullRef = gitsync.LinksOf(c.forge).PullReference(apply.Pull)
	}
	c.status.Applied(apply, tried)
	c.notices.Applied(tried)
}

func (c *Controller) published() {
	c.notices.Wake()
	c.onChange()
}

func (c *Controller) planned() { c.results.Wake() }
