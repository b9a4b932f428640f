package kubestatus

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const maxPublished, maxAudit = 10_000, 10_000

// queue is a bounded list of events. Any goroutine may push, and one loop takes them.
type queue struct {
	recorder
	refusals refusals
	due      signal
	limit    int

	mu     sync.Mutex
	events []event
}

func newQueue(r recorder, limit int) *queue {
	return &queue{recorder: r, due: newSignal(), limit: limit}
}

// push reports whether there was room.
func (q *queue) push(e event) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.events) >= q.limit {
		return false
	}
	q.events = append(q.events, e)
	q.due.raise()
	return true
}

func (q *queue) drain() []event {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.events
	q.events = nil
	return events
}

// sendFirst hands over the oldest event, which stays in the queue if send fails.
func (q *queue) sendFirst(send func(event) error) (progress, error) {
	q.mu.Lock()
	waiting := q.events
	q.mu.Unlock()
	if len(waiting) == 0 {
		return idle, nil
	}
	if err := send(waiting[0]); err != nil {
		return idle, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.events = q.events[1:]
	if len(q.events) == 0 {
		q.events = nil
	}
	return unfinished, nil
}

func (b *Board) passPublished(ctx context.Context, _ bool) (progress, error) {
	return b.published.sendFirst(func(e event) error {
		err := b.published.record(ctx, e, 1)
		if refused(err) {
			b.published.refusals.note(b.log, e, err)
			return nil
		}
		return err
	})
}

// passAudit sends the oldest audit Event. It drops only an Event that is invalid, and logs it instead. One that is
// forbidden stays queued, since the missing permission may yet be granted.
func (b *Board) passAudit(ctx context.Context, configMap *configMapWriter) (progress, error) {
	return b.audit.sendFirst(func(e event) error {
		e.about.UID = configMap.uid(ctx)
		err := b.audit.record(ctx, e, 1)
		if apierrors.IsInvalid(err) {
			b.logUnrecorded(e)
			return nil
		}
		return err
	})
}
