// Package notices watches the controller's status, and has each change of state posted to the configured receivers.
// The other parts only wake it, so a slow receiver delays none of them.
package notices

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/report/notify"
)

const (
	// gatherPause is how long a change waits for others to come with it. While passes are under way, it waits up to maxPauses times.
	gatherPause = time.Second
	maxPauses   = 10
	// drainTimeout bounds the deliveries at the end of a single run.
	drainTimeout = 30 * time.Second
)

// Options configures a Notifier. Every field but Sinks is required.
type Options struct {
	Owner string
	Sinks []notify.Sink
	// Ready is true once the saved state and Git have been tried.
	Ready    func() bool
	Overview func() syncer.Overview
	Summary  func() reconcile.Summary
	Links    func() gitsync.Links
	Save     func(context.Context)
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Notifier is safe for concurrent use. It calls no other part while it holds its lock.
type Notifier struct {
	options Options
	senders []*notify.Sender
	changed wake.Signal

	mu      sync.Mutex
	tracker notify.Tracker
	// observed is true once the tracker knows better than a saved state.
	observed bool
	repaired []reconcile.Change
}

// New returns a notifier.
func New(options Options) *Notifier {
	n := &Notifier{options: options, changed: wake.New()}
	for i, sink := range options.Sinks {
		n.senders = append(n.senders, notify.NewSender(sink, func(message notify.Message, err error) {
			options.Metrics.Notified(err)
			if err != nil {
				options.Log.Warn("a notification was not delivered", "receiver", i+1, "event", message.Event, "team", message.Team, "error", err)
			}
		}))
	}
	return n
}

// Wake says that the status may have changed. It never blocks.
func (n *Notifier) Wake() { n.changed.Send() }

// Applied notes the drift that a pass has undone.
func (n *Notifier) Applied(tried []reconcile.Change) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, change := range tried {
		if len(n.senders) > 0 && change.Drift && change.Outcome == reconcile.Applied {
			n.repaired = append(n.repaired, change)
		}
	}
}

// Run notifies until ctx ends. What is still queued then is not sent, as the process may no longer lead.
func (n *Notifier) Run(ctx context.Context) {
	if len(n.senders) == 0 {
		return
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	for _, sender := range n.senders {
		sending.Go(func() { sender.Run(ctx) })
	}
	for n.changed.Wait(ctx, time.Minute) {
		n.gather(ctx)
		n.observe(ctx)
	}
}

// Once notifies of the present state, and returns when that is delivered or given up.
func (n *Notifier) Once(ctx context.Context) {
	if len(n.senders) == 0 {
		return
	}
	n.observe(ctx)
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	var sending sync.WaitGroup
	for _, sender := range n.senders {
		sending.Go(func() { sender.Drain(ctx) })
	}
	sending.Wait()
}

// gather waits for the passes that one cause has set off, so that they give one message.
func (n *Notifier) gather(ctx context.Context) {
	unsettled := func(view syncer.View) bool { return !view.Settled }
	for range maxPauses {
		if delay.Sleep(ctx, gatherPause) != nil || !slices.ContainsFunc(n.options.Overview().Views, unsettled) {
			return
		}
	}
}

func (n *Notifier) observe(ctx context.Context) {
	if !n.options.Ready() {
		return
	}
	overview := n.options.Overview()
	observation := n.look(overview)
	if ctx.Err() != nil {
		return // passes that were interrupted say nothing about DNS
	}
	events := n.track(observation)
	// A message that was sent and not saved would be sent again by the next leader.
	n.options.Save(ctx)
	for _, sender := range n.senders {
		sender.Send(events, n.options.Owner, n.options.Links().Commit(overview.InForce.Commit))
	}
}

// look gathers what the tracker observes. The overview must be taken before the summary. If a pass ends between the two, its
// teams then count as unsure. In the other order they would count as known while the summary lacked the pass, and a hold
// that still lasts would seem to have ended.
func (n *Notifier) look(overview syncer.Overview) notify.Observation {
	o := notify.Observation{
		Summary: n.options.Summary(), InForce: overview.InForce.Commit != "", WAN: overview.Sources.WAN,
		Unsure: map[string]bool{}, Pins: overview.PinsByTeam(), Now: time.Now(),
	}
	for _, view := range overview.Views {
		if view.Planned != view.Zone || view.Plan.Unread {
			for team := range view.Zone.Members {
				o.Unsure[team] = true
			}
			// A team whose grant was removed is no member, but the deletions of its sets are still held under its name.
			for _, team := range view.Memory.FormerGrants {
				o.Unsure[team] = true
			}
		}
	}
	return o
}

func (n *Notifier) track(observation notify.Observation) []notify.Event {
	n.mu.Lock()
	defer n.mu.Unlock()
	observation.Repaired = n.repaired
	n.repaired, n.observed = nil, true
	return n.tracker.Observe(observation)
}

// Capture saves what has been told.
func (n *Notifier) Capture(s *state.State) {
	n.mu.Lock()
	defer n.mu.Unlock()
	s.Told = n.tracker.Told
}

// Restore takes what an earlier process has told. With no receiver it is forgotten, as it would go stale.
func (n *Notifier) Restore(s state.State) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.observed && len(n.senders) > 0 {
		n.tracker.Told = s.Told
	}
}
