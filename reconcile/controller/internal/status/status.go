// Package status joins what the other parts know into the controller's status, and publishes it when it changes.
package status

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones"
)

// publishPause spaces out the work that follows a change of status.
const publishPause = 250 * time.Millisecond

// Status is controller.Status, which describes the fields.
type Status struct {
	reconcile.Summary
	Commit  gitsync.Hash
	WAN     render.WAN
	Applies []report.Apply
	Waiting int
}

// Options configures a Reporter. Every field is required.
type Options struct {
	Overview func() syncer.Overview
	Limits   func(provider string) (limits syncer.Limits, configured bool)
	Spent    func() approval.Spent
	Faults   *faults.Board
	// Changed is sent by the other parts when the status may have changed.
	Changed wake.Signal
	// Save saves the controller's state, which changes when the status does.
	Save func(context.Context)
	// Interval is that of the resyncs, and GitInterval that of the polls.
	Interval, GitInterval time.Duration
	Metrics               *metrics.Metrics
	// OnChange and OnApply are those of controller.Options.
	OnChange func()
	OnApply  func(report.Apply, []reconcile.Change)
}

// Reporter is safe for concurrent use.
type Reporter struct {
	options  Options
	journal  state.Journal
	excerpts keptExcerpts

	mu sync.Mutex
	// collected is nil except during Collect.
	collected *reconcile.Plan
	// gitReadAt is when a poll last succeeded, and gitFailed is true if the latest did not.
	gitReadAt time.Time
	gitFailed bool
}

// New returns a reporter.
func New(options Options) *Reporter { return &Reporter{options: options} }

// Journal returns the journal of applies, which is a section of the state.
func (r *Reporter) Journal() *state.Journal { return &r.journal }

// Applied records a pass that wrote.
func (r *Reporter) Applied(apply report.Apply, tried []reconcile.Change) {
	r.journal.Add(apply)
	r.options.OnApply(apply, tried)

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, change := range tried {
		if r.collected != nil && change.Outcome == reconcile.Applied {
			r.collected.Changes = append(r.collected.Changes, change)
		}
	}
}

// Collect runs work. It then publishes and returns a status that also lists the changes applied meanwhile.
func (r *Reporter) Collect(work func()) Status {
	collected := &reconcile.Plan{}
	r.setCollected(collected)
	work()
	r.setCollected(nil)
	status := r.statusWith(collected)
	r.publish(status)
	return status
}

func (r *Reporter) setCollected(plan *reconcile.Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.collected = plan
}

// Status returns the current status.
func (r *Reporter) Status() Status { return r.statusWith() }

func (r *Reporter) statusWith(plans ...*reconcile.Plan) Status {
	overview := r.options.Overview()
	waiting := map[zones.ObjectRef]bool{}
	for _, view := range overview.Views {
		plan := currentPlan(view)
		plans = append(plans, plan)
		for _, object := range plan.Waiting {
			waiting[object] = true
		}
	}
	estate := overview.InForce.Estate
	problems := append(r.options.Faults.All(), r.options.Spent().Problems(estate, plans)...)
	return Status{
		Summary: reconcile.Summarize(estate, plans, problems...),
		Commit:  overview.InForce.Commit,
		WAN:     overview.Sources.WAN,
		Applies: r.journal.Applies(),
		Waiting: len(waiting),
	}
}

// currentPlan is the target's last plan, which is Outdated if the commit in force has not had its pass yet.
func currentPlan(view syncer.View) *reconcile.Plan {
	if view.Planned == view.Zone {
		return view.Plan
	}
	plan := reconcile.Plan{Target: view.Target}
	if view.Plan != nil {
		plan = *view.Plan
	}
	plan.Outdated = true
	return &plan
}

// Run saves the state and publishes the status after each change, until ctx ends.
func (r *Reporter) Run(ctx context.Context) {
	for r.options.Changed.Wait(ctx, r.options.Interval) {
		r.options.Save(ctx)
		r.publish(r.Status())
		_ = delay.Sleep(ctx, publishPause) // the next Wait notices the end of ctx
	}
}

func (r *Reporter) publish(status Status) {
	r.options.Metrics.SetSummary(status.Summary)
	r.options.Metrics.SetPins(r.options.Overview().PinsByTeam())
	r.options.Metrics.SetWaiting(status.Waiting)
	if status.Commit != "" && len(r.options.Overview().Views) == 0 {
		r.options.Metrics.Synced() // there is nothing to read, which is no failure
	}
	r.options.OnChange()
}

// AwaitFirstPasses returns once ready is true and every target has a plan, or after a few seconds if a
// provider is slow, or when ctx ends.
func (r *Reporter) AwaitFirstPasses(ctx context.Context, ready func() bool) {
	const patience, pause = 10 * time.Second, 50 * time.Millisecond
	unplanned := func(view syncer.View) bool { return view.Planned != view.Zone }
	for range patience / pause {
		if ready() && !slices.ContainsFunc(r.options.Overview().Views, unplanned) {
			return
		}
		if delay.Sleep(ctx, pause) != nil {
			return
		}
	}
}
