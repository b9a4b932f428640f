// Package controller runs the loops that keep DNS equal to the commit in force and keep each pull
// request's plan current. It is the only package that knows Git, the sources and the providers at once.
//
// Git and the sources each mark the targets (a zone at a provider) that they affect. A dispatcher
// gives each marked target a pass of its own, so that no target waits for another provider.
package controller

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Repository is the Git repository, as gitsync.Repo gives it.
type Repository interface {
	Fetch(ctx context.Context) (gitsync.Hash, error)
	FetchRefs(ctx context.Context, refs []gitsync.Ref) error
	Snapshot(commit gitsync.Hash) (gitsync.Snapshot, error)
	Merge(tip, head gitsync.Hash) (gitsync.Merge, error)
	InForce(ctx context.Context, tip, last gitsync.Hash, mergedPull func(context.Context, gitsync.Hash) (*gitsync.Pull, error)) (gitsync.Standing, error)
}

// Options configures a Controller. Owner, Repo and Providers are required.
type Options struct {
	Owner string
	// Dir is the zones directory within the repository; "zones" by default.
	Dir  string
	Repo Repository
	// Forge is nil for a repository with no pull requests. With RequireMergedPR, nothing is then applied.
	Forge           gitsync.Forge
	RequireMergedPR bool
	// ForkPlans lets pull requests from forks see live data.
	ForkPlans bool
	Providers map[string]provider.Provider
	// Cluster and DetectWAN are nil where there is no such source.
	Cluster   Cluster
	DetectWAN func(context.Context, wanip.Family) (netip.Addr, error)
	// GitInterval, WANInterval and Resync default to 30 seconds, 1 minute and 5 minutes.
	GitInterval, WANInterval, Resync time.Duration
	// DeleteAfter is how long a discovered record outlives its object.
	DeleteAfter time.Duration
	// Store keeps the state across restarts; without one it is kept in memory.
	Store   Store
	Metrics *metrics.Metrics
	Log     *slog.Logger
	// Redact, if set, removes credentials from the text of errors.
	Redact func(string) string
	// OnChange, if set, is called when the status may have changed. It must not block.
	OnChange func()
	// OnApply, if set, is told of each pass that wrote, with the changes that it tried. It must not block.
	OnApply func(report.Apply, []reconcile.Change)
}

// Controller is one installation's reconciler. Call Run once, or Once any number of times in turn.
type Controller struct {
	options Options
	hosts   map[string]*host

	wakeGit, wakeTargets, wakeReviews, wakeLandings, wakeStatus, wakeWAN signal

	// saving, detecting and asking serialise work, and are taken before mu.
	saving    turn
	detecting map[wanip.Family]turn
	asking    sync.Mutex
	// parsing bounds the pull requests that are parsed at once, and so the memory that they can take.
	parsing chan struct{}

	// mu guards all that follows, and is never held across I/O.
	mu sync.Mutex
	// force is the commit in force, and tip the branch's newest. Either is nil until there is one.
	force, tip *version
	move       tipMove
	// pull is the pull request that put force in force, or 0.
	pull       int
	unreviewed []gitsync.Commit
	// refused is the last commit whose policy could not be used.
	refused gitsync.Hash
	// merged holds the pull requests known to be merged, while the forge may still list them as open.
	merged map[int]bool
	// polled is true after the first attempt at Git, and moving while force and tip are being replaced.
	polled, moving bool
	sources        render.Sources
	needs          render.Needs
	wanAsked       map[wanip.Family]bool
	targets        map[reconcile.Target]*target
	// occupied holds the targets with a pass under way, also those that were dropped meanwhile.
	occupied map[reconcile.Target]bool
	// holding lists the teams that have held changes at each target.
	holding   map[reconcile.Target][]string
	reviews   map[string]*review
	landings  []*landing
	approvals approvals
	memory    memory
	// faults holds the current problems of the controller's own parts.
	faults map[part][]record.Problem
	// applies are the most recent, newest first. The slice is replaced, never modified.
	applies []report.Apply
	// applied, while Once runs, collects the changes that it makes.
	applied *reconcile.Plan
}

// version is one commit, loaded.
type version struct {
	commit     gitsync.Hash
	estate     *zones.Estate
	codeOwners gitsync.File
}

// New returns a controller. It does no I/O.
func New(options Options) *Controller {
	options.Dir = cmp.Or(options.Dir, "zones")
	options.GitInterval = cmp.Or(options.GitInterval, 30*time.Second)
	options.WANInterval = cmp.Or(options.WANInterval, time.Minute)
	options.Resync = cmp.Or(options.Resync, 5*time.Minute)
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	if options.Metrics == nil {
		options.Metrics = metrics.New()
	}
	if options.Redact == nil {
		options.Redact = func(text string) string { return text }
	}
	c := &Controller{
		options: options, hosts: map[string]*host{}, parsing: make(chan struct{}, 2),
		wakeGit: newSignal(), wakeTargets: newSignal(), wakeReviews: newSignal(), wakeLandings: newSignal(), wakeStatus: newSignal(),
		wakeWAN:  newSignal(),
		wanAsked: map[wanip.Family]bool{}, targets: map[reconcile.Target]*target{}, reviews: map[string]*review{},
		holding: map[reconcile.Target][]string{},
		saving:  newTurn(), detecting: map[wanip.Family]turn{wanip.IPv4: newTurn(), wanip.IPv6: newTurn()},
		merged: map[int]bool{}, occupied: map[reconcile.Target]bool{}, approvals: approvals{}, faults: map[part][]record.Problem{},
	}
	for name, p := range options.Providers {
		c.hosts[name] = newHost(name, p, &options)
	}
	return c
}

// Run reconciles until ctx ends, and returns when all its work has stopped. No fault ends it.
func (c *Controller) Run(ctx context.Context) {
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context){c.gitLoop, c.clusterLoop, c.wanLoop, c.targetLoop, c.reviewLoop, c.landingLoop, c.statusLoop} {
		loops.Go(func() { loop(ctx) })
	}
	loops.Wait()
	c.saveBeforeExit(ctx)
}

// Once syncs every zone, plans every open pull request, and returns the status with the changes made.
func (c *Controller) Once(ctx context.Context) Status {
	c.mu.Lock()
	c.applied = &reconcile.Plan{}
	clear(c.wanAsked)
	for _, t := range c.targets {
		t.mark(true)
	}
	for _, r := range c.reviews {
		r.retryAt = time.Time{}
	}
	c.mu.Unlock()

	c.pollGit(ctx)
	c.prepareSources(ctx)
	c.drainTargets(ctx)
	c.reportLandings(ctx)
	var reviewing sync.WaitGroup
	c.startReviews(ctx, &reviewing)
	reviewing.Wait()
	c.saveBeforeExit(ctx)

	status := c.Status()
	c.mu.Lock()
	c.applied = nil
	c.mu.Unlock()
	c.publish(status)
	return status
}

// Wake asks for Git and the forge to be read now. It never blocks.
func (c *Controller) Wake() { c.wakeGit.send() }

// DetectWAN asks for the WAN IP to be detected now. It never blocks.
func (c *Controller) DetectWAN() { c.wakeWAN.send() }

func (c *Controller) providerNames() []string { return slices.Sorted(maps.Keys(c.hosts)) }

// turn is a lock that is held across I/O, so a wait for it has to end with its context.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) bool {
	select {
	case t <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t turn) release() { <-t }

// signal wakes a loop. Many sends before it wakes count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns true on a signal or after the timeout, and false once ctx has ended.
func (s signal) wait(ctx context.Context, timeout time.Duration) bool {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-s:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration) bool { return signal(nil).wait(ctx, d) }

// backOff doubles first for each failure after the first, up to most.
func backOff(first time.Duration, failures int, most time.Duration) time.Duration {
	for ; failures > 1 && first < most; failures-- {
		first *= 2
	}
	return min(first, most)
}
