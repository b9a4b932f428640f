package syncer

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
)

// Each provider has its own work queues and workers, so a slow provider delays no other. Passes that were asked
// for have other workers than resyncs, so a merge never waits in line behind a resync.
const (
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
	// reread begins by listing the zone.
	reread
)

// queues are the work queues of one Run or Drain, by provider.
type queues struct {
	requests map[string]workqueue.TypedInterface[reconcile.Target]
	resyncs  map[string]workqueue.TypedDelayingInterface[reconcile.Target]
	// draining is true if passes that fall due later are left out.
	draining bool
	// passEnded is sent after each pass.
	passEnded wake.Signal
}

// Run gives the targets their passes until ctx ends, and returns when the last has stopped.
func (s *Syncer) Run(ctx context.Context) {
	_, stop := s.startWorkers(ctx, false)
	defer stop()
	<-ctx.Done()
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
		if t.running || t.request != none || t.due.IsZero() {
			return false
		}
	}
	return true
}

// startWorkers makes every target due, and starts the workers. stop returns when they have all ended.
func (s *Syncer) startWorkers(ctx context.Context, draining bool) (q *queues, stop func()) {
	q = &queues{
		requests:  map[string]workqueue.TypedInterface[reconcile.Target]{},
		resyncs:   map[string]workqueue.TypedDelayingInterface[reconcile.Target]{},
		draining:  draining,
		passEnded: wake.New(),
	}
	var workers sync.WaitGroup
	for name := range s.clients {
		requests, resyncs := workqueue.NewTyped[reconcile.Target](), workqueue.NewTypedDelayingQueue[reconcile.Target]()
		q.requests[name], q.resyncs[name] = requests, resyncs
		for range requestWorkers {
			workers.Go(func() { s.work(ctx, requests) })
		}
		for range resyncWorkers {
			workers.Go(func() { s.work(ctx, resyncs) })
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues = q
	for _, t := range s.targets {
		t.due = time.Time{}
		s.enqueue(t)
	}
	return q, func() {
		for name := range s.clients {
			q.requests[name].ShutDown()
			q.resyncs[name].ShutDown()
		}
		workers.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.queues = nil
	}
}

func (s *Syncer) work(ctx context.Context, queue workqueue.TypedInterface[reconcile.Target]) {
	for {
		id, shutDown := queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		p := s.begin(id)
		if p != nil {
			p.run(ctx)
		}
		queue.Done(id)
	}
}

// begin starts the pass that a target is owed. It returns nil if none is, or if one is running already: that
// one puts the target back in its queue when it ends.
func (s *Syncer) begin(id reconcile.Target) *pass {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.targets[id]
	if t == nil || t.running {
		return nil
	}
	if !time.Now().Before(t.due) && (t.due.IsZero() || !s.queues.draining) {
		t.request = reread
	}
	if t.request == none {
		s.enqueue(t) // it was read since this resync was queued, so it is due later
		return nil
	}
	p := &pass{syncer: s, target: t, client: s.clients[id.Provider], request: t.request, known: t.last.Listing}
	t.running, t.request = true, none
	return p
}

// ask asks for a pass as soon as a worker is free. The caller holds the lock, as for the functions below.
func (s *Syncer) ask(t *target, r request) {
	t.request = max(t.request, r)
	s.enqueue(t)
}

func (s *Syncer) askAll(targets []reconcile.Target, r request) {
	for _, id := range targets {
		s.ask(s.targets[id], r)
	}
}

func (s *Syncer) enqueue(t *target) {
	switch {
	case s.queues == nil || t.running:
	case t.request != none:
		s.queues.requests[t.Provider].Add(t.Target)
	case t.due.IsZero() || !s.queues.draining:
		s.queues.resyncs[t.Provider].AddAfter(t.Target, time.Until(t.due))
	}
}

// scheduleRead sets when a target that was just read is read again. Resyncs are spread out, and never late.
func (s *Syncer) scheduleRead(t *target, failed bool) {
	pause := s.options.Resync - rand.N(s.options.Resync/10+1)
	if failed {
		t.failures++
		pause = delay.BackOff{First: time.Second, Max: min(pause, MaxRetryPause)}.After(t.failures)
	} else {
		t.failures = 0
	}
	t.due = time.Now().Add(pause)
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
