package github

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// GitHub allows 80 content-creating requests a minute and 500 an hour.
const (
	writeBurst    = 20 // and then one a second
	writesPerHour = 500
	// Routine writes leave this much of the burst, and of the hour's writes, to those that people wait for.
	burstReserve, hourlyReserve = 10, 200
)

// writeQueue lets one caller write at a time, and keeps the writes under GitHub's limits. A caller is routine if its
// context says so, and urgent otherwise. A routine caller gets its turn only when no urgent one is waiting.
//
// The hourly limit is counted exactly. A token bucket that never exceeded it would have to split the 500
// between its burst and its refill, and so would refuse writes that GitHub takes.
type writeQueue struct {
	// turn is held from the read that finds a write necessary until that write has ended. It guards recent.
	turn forgehttp.Lock
	// nextRoutine is held by the one routine caller that is trying for the turn.
	nextRoutine   forgehttp.Lock
	urgentWaiting atomic.Int32
	// bucket is nil if writes are not paced.
	bucket *rate.Limiter
	recent []time.Time
}

func newWriteQueue(paced bool) *writeQueue {
	q := &writeQueue{turn: forgehttp.NewLock(), nextRoutine: forgehttp.NewLock()}
	if paced {
		q.bucket = rate.NewLimiter(1, writeBurst)
	}
	return q
}

// Acquire waits for the caller's turn. Unless it fails, the caller must call Release.
func (q *writeQueue) Acquire(ctx context.Context) error {
	if gitsync.IsRoutine(ctx) {
		return q.acquireRoutine(ctx)
	}
	q.urgentWaiting.Add(1)
	defer q.urgentWaiting.Add(-1)
	return q.turn.Acquire(ctx)
}

// acquireRoutine waits for the bucket before it takes the turn, so that nobody waits behind it meanwhile.
func (q *writeQueue) acquireRoutine(ctx context.Context) error {
	if err := q.nextRoutine.Acquire(ctx); err != nil {
		return err
	}
	defer q.nextRoutine.Release()
	for {
		select {
		case <-time.After(q.untilSpare()):
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := q.turn.Acquire(ctx); err != nil {
			return err
		}
		if q.urgentWaiting.Load() == 0 && q.untilSpare() == 0 {
			return nil
		}
		q.turn.Release()
	}
}

// untilSpare is how long the bucket takes to have a write beyond its reserve.
func (q *writeQueue) untilSpare() time.Duration {
	if q.bucket == nil {
		return 0
	}
	missing := max(burstReserve+1-q.bucket.Tokens(), 0)
	return time.Duration(missing / float64(q.bucket.Limit()) * float64(time.Second))
}

// Release ends the caller's turn.
func (q *writeQueue) Release() { q.turn.Release() }

// spend counts one write of the caller whose turn it is. It takes a second at most, and fails if the caller's share of
// the hour's writes is spent.
func (q *writeQueue) spend(ctx context.Context) error {
	if q.bucket == nil {
		return nil
	}
	for len(q.recent) > 0 && time.Since(q.recent[0]) >= time.Hour {
		q.recent = q.recent[1:]
	}
	allowed, what := writesPerHour, fmt.Sprintf("GitHub's rate limit of %d writes an hour is reached", writesPerHour)
	if gitsync.IsRoutine(ctx) {
		allowed -= hourlyReserve
		what = fmt.Sprintf("the last %d of GitHub's %d writes an hour are kept for new plans and results", hourlyReserve, writesPerHour)
	}
	if excess := len(q.recent) - allowed; excess >= 0 {
		return limitError{what: what, until: q.recent[excess].Add(time.Hour)}
	}
	if err := q.bucket.Wait(ctx); err != nil {
		return err
	}
	q.recent = append(q.recent, time.Now())
	return nil
}
