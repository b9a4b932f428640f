package syncer

import (
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
)

// Each provider has its own work queues and workers, so a slow provider delays no other. There are three queues, so
// that a changed address never waits in line behind a merge, nor a merge behind a resync.
const (
	sourceWorkers  = 6
	requestWorkers = 8
	resyncWorkers  = 4
	// MaxRetryPause is the longest wait before a failed pass is tried again.
	MaxRetryPause = time.Minute
)

// request is the kind of pass that a target is owed. A larger one covers a smaller.
type request int

const (
	none request = iota
	// replan trusts the last listing, and calls the provider only if there is something to write.
	replan
	// recheck is for a new commit. It reads at least the names that the commit changes.
	recheck
	// reread begins by finding out all that the zone has.
	reread
)

type queue = workqueue.TypedDelayingInterface[reconcile.Target]

// queues are the work queues of one Run or Drain, by provider.
type queues struct {
	sources, requests, resyncs map[string]queue
	// draining is true if passes that fall due later are left out.
	draining bool
	// passEnded is sent after each pass.
	passEnded wake.Signal
}

// Run gives the targets their passes until ctx ends, and returns when the last has stopped.
func (s *Syncer) Run(ctx context.Context) {
	_, stop := s.startWorkers(ctx, false)
	defer stop()
	s.probeRefused(ctx)
}

// Drain gives every target a pass, and goes on until none is asked for. It makes no resync and no retry.
func (s *Syncer) Drain(ctx context.Context) {
	q, stop := s.startWorkers(ctx, true)
	defer stop()
	for !s.idle() && ctx.Err() == nil {
		q.passEnded.Wait(ctx, time.Hour)
	}
}

func (s *Syncer) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.targets {
		if t.running || t.isOwedPass() || t.due.IsZero() {
			return false
		}
	}
	return true
}

// startWorkers makes every target due, and starts the workers. stop returns when they have all ended.
func (s *Syncer) startWorkers(ctx context.Context, draining bool) (q *queues, stop func()) {
	q = &queues{
		sources:   map[string]queue{},
		requests:  map[string]queue{},
		resyncs:   map[string]queue{},
		draining:  draining,
		passEnded: wake.New(),
	}
	var workers sync.WaitGroup
	var all []queue
	start := func(count int, forSources bool) queue {
		next := workqueue.NewTypedDelayingQueue[reconcile.Target]()
		all = append(all, next)
		for range count {
			workers.Go(func() { s.work(ctx, &workers, next, forSources) })
		}
		return next
	}
	for name := range s.clients {
		q.sources[name] = start(sourceWorkers, true)
		q.requests[name] = start(requestWorkers, false)
		q.resyncs[name] = start(resyncWorkers, false)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues = q
	for _, id := range slices.SortedFunc(maps.Keys(s.targets), reconcile.Target.Compare) {
		t := s.targets[id]
		t.due = time.Time{}
		s.enqueue(t)
	}
	return q, func() {
		for _, each := range all {
			each.ShutDown()
		}
		workers.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.queues = nil
	}
}

// work runs the passes of one queue, until that is shut down or a pass has freed this worker by starting another.
func (s *Syncer) work(ctx context.Context, workers *sync.WaitGroup, from queue, forSources bool) {
	for freed := false; !freed; {
		id, shutDown := from.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		p := s.begin(id, forSources)
		if p != nil {
			p.freeWorker = sync.OnceFunc(func() {
				freed = true
				workers.Go(func() { s.work(ctx, workers, from, forSources) })
			})
			p.run(ctx)
		}
		from.Done(id)
	}
}

// begin starts the pass that a target is owed. It returns nil if none is, or if one is running already: that
// one puts the target back in its queue when it ends.
func (s *Syncer) begin(id reconcile.Target, forSources bool) *pass {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.targets[id]
	if t == nil || t.running || forSources && !t.sourcesMoved {
		return nil
	}
	isDue := !time.Now().Before(t.due) && (t.due.IsZero() || !s.queues.draining)
	p := &pass{
		syncer: s, target: t, client: s.clients[id.Provider], isResync: isDue, forSources: forSources,
		last: t.last, known: t.last.Listing, yieldedAt: t.yieldedAt,
	}
	switch {
	case forSources:
		p.request = replan
	case isDue:
		p.request = reread
	case t.request != none:
		p.request = t.request
	case t.sourcesMoved, len(t.awaitsCount) > 0 && !s.awaitsFirstListings(t, t.awaitsCount):
		p.request = replan
	default:
		s.enqueue(t) // it is not due yet
		return nil
	}
	if p.request == replan {
		p.refused = s.standingRefusal(t)
	} else if isDue && s.presumesRefusal(t) {
		p.refused, p.isPresumed = errPresumed, true
	}
	t.running = true
	return p
}

func (t *target) isOwedPass() bool {
	return t.request != none || t.sourcesMoved || len(t.awaitsCount) > 0
}

// ask asks for a pass as soon as a worker is free. The caller holds the lock, as for the functions below.
func (s *Syncer) ask(t *target, r request) {
	t.request = max(t.request, r)
	t.changes++
	t.tally = nil
	s.enqueue(t)
}

// askToFollowSources asks for a replan, ahead of other work.
func (s *Syncer) askToFollowSources(t *target) {
	if t.last.Listing == nil {
		s.ask(t, replan)
		return
	}
	t.sourcesMoved = true
	t.changes++
	t.tally = nil
	s.enqueue(t)
}

func (s *Syncer) askAll(targets []reconcile.Target, r request) {
	for _, id := range slices.SortedFunc(slices.Values(targets), reconcile.Target.Compare) {
		s.ask(s.targets[id], r)
	}
}

// targetsInOrder sorts the targets that pass the test, so that the same events always queue the same passes in the same order.
func (s *Syncer) targetsInOrder(test func(*target) bool) []*target {
	var targets []*target
	for _, t := range s.targets {
		if test(t) {
			targets = append(targets, t)
		}
	}
	slices.SortFunc(targets, func(a, b *target) int { return a.Compare(b.Target) })
	return targets
}

func everyTarget(*target) bool { return true }

func (s *Syncer) enqueue(t *target) {
	const recountPause = 250 * time.Millisecond
	switch {
	case s.queues == nil || t.running:
	case t.sourcesMoved:
		s.queues.sources[t.Provider].Add(t.Target)
	case t.request != none:
		s.queues.requests[t.Provider].Add(t.Target)
	case len(t.awaitsCount) > 0:
		s.queues.requests[t.Provider].AddAfter(t.Target, recountPause)
	case t.due.IsZero() || !s.queues.draining:
		s.queues.resyncs[t.Provider].AddAfter(t.Target, time.Until(t.due))
	}
}

// scheduleRead sets when a target that was just read is read again. Resyncs are spread out, and never late.
func (s *Syncer) scheduleRead(t *target, failed bool) {
	pause := s.options.Resync - t.spread(s.options.Resync/10)
	if failed {
		t.failures++
		pause = delay.BackOff{First: time.Second, Max: min(pause, MaxRetryPause)}.After(t.failures)
	} else {
		t.failures = 0
	}
	t.due = time.Now().Add(pause)
}

// spread returns a time below most that is always the same for one target, and differs between targets.
func (t *target) spread(most time.Duration) time.Duration {
	const steps = 1 << 16
	return most / steps * time.Duration(crc32.ChecksumIEEE([]byte(t.String()))%steps)
}

// end frees a target for its next pass.
func (s *Syncer) end(t *target) {
	t.running = false
	if t.zone == nil {
		delete(s.targets, t.Target)
	} else {
		s.enqueue(t)
	}
	s.queues.passEnded.Send()
}
