package github

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
)

func write(ctx context.Context, q *writeQueue, send func()) error {
	if err := q.Acquire(ctx); err != nil {
		return err
	}
	defer q.Release()
	if err := q.spend(ctx); err != nil {
		return err
	}
	send()
	return nil
}

func TestWritesKeepWithinTheLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := newWriteQueue(true), time.Now()
		for n := 1; n <= 500; n++ {
			check(t, write(t.Context(), q, func() {}))
			if waited := time.Since(began); n <= 2 && waited > 0 || n > 80 && waited <= time.Minute {
				t.Fatalf("write %d went out after %v", n, waited)
			}
		}
		fails(t, write(t.Context(), q, func() {}), "rate limit of 500 writes an hour")
		time.Sleep(time.Hour - time.Since(began))
		check(t, write(t.Context(), q, func() {}))
	})
}

func TestRoutineWritesLeaveAReserve(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, routine := newWriteQueue(true), gitsync.Routine(t.Context())
		for range 300 {
			check(t, write(routine, q, func() {}))
		}
		fails(t, write(routine, q, func() {}), "kept for new plans and results")
		began := time.Now()
		for n := 1; n <= 200; n++ {
			check(t, write(t.Context(), q, func() {}))
			if waited := time.Since(began); n <= burstReserve && waited > 0 {
				t.Fatalf("urgent write %d waited %v", n, waited)
			}
		}
		time.Sleep(time.Hour)
		check(t, write(routine, q, func() {}))
	})
}

func TestUrgentWritesOvertakeRoutineOnes(t *testing.T) {
	for _, paced := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			q := newWriteQueue(paced)
			check(t, q.Acquire(t.Context()))
			var order []bool // true for a routine write
			var all sync.WaitGroup
			for _, ctx := range []context.Context{gitsync.Routine(t.Context()), t.Context()} {
				for range 30 {
					all.Go(func() {
						if err := write(ctx, q, func() { order = append(order, gitsync.IsRoutine(ctx)) }); err != nil {
							t.Error(err)
						}
					})
				}
				synctest.Wait()
			}
			q.Release()
			all.Wait()
			equal(t, "writes", len(order), 60)
			equal(t, "the place of the first routine write", slices.Index(order, true), 30)
		})
	}
}

func TestALockedPullRequestHoldsUpNoOther(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	o.Unpaced = false
	f, other := must(New(o)), must(s.OpenPull("Other", file("other")))
	s.SetLocked(1, true)
	fails(t, f.SetComment(t.Context(), 1, "plan"), "is locked")
	check(t, f.SetComment(t.Context(), other, "plan"))
	check(t, f.SetStatus(t.Context(), s.Head(1), gitsync.Status{Verdict: gitsync.Success}))

	f.writes.recent = slices.Repeat([]time.Time{time.Now()}, writesPerHour-hourlyReserve)
	s.ResetCounts()
	routine := gitsync.Routine(t.Context())
	fails(t, f.SetComment(t.Context(), 1, "plan"), "kept for new plans")
	fails(t, f.SetComment(routine, other, "a later plan"), "kept for new plans")
	fails(t, f.SetStatus(routine, s.Head(other), gitsync.Status{Verdict: gitsync.Success}), "kept for new plans")
	check(t, f.SetComment(routine, other, "plan"))
	check(t, f.SetComment(t.Context(), other, "result"))
	equal(t, "writes while the budget is low", s.Counts().Writes, 1)

	f.writes.recent = nil
	s.SetLocked(1, false)
	check(t, f.SetComment(t.Context(), 1, "plan"))
}
