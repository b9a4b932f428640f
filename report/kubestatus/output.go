package kubestatus

import (
	"context"
	"log/slog"
	"time"
)

// pace holds the intervals, so that tests can shorten them.
type pace struct {
	// settle lets a burst of changes end before the first write.
	settle time.Duration
	// gap and configMapGap are the pauses after a pass that wrote.
	gap, configMapGap time.Duration
	// recheck is how often the cluster is read for what others have changed.
	recheck               time.Duration
	firstRetry, lastRetry time.Duration
	readCache             time.Duration
}

var defaultPace = pace{
	settle: 200 * time.Millisecond, gap: 500 * time.Millisecond, configMapGap: 3 * time.Second, recheck: time.Minute,
	firstRetry: 500 * time.Millisecond, lastRetry: 30 * time.Second, readCache: time.Second,
}

// batch bounds the writes of one pass, so that urgent news overtakes a backlog.
const batch = 25

// trickle bounds those that bring only a new commit, so that a merge is no burst of writes for every team.
const trickle = 3

// signal remembers that it was raised, however often.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// progress is what a pass did.
type progress int

const (
	idle progress = iota
	wrote
	unfinished
	// trickling is unfinished, with no hurry.
	trickling
)

// output is one thing that is kept current, by a loop of its own.
type output struct {
	name string
	due  signal
	gap  time.Duration
	// pass writes what is due. With recheck, it must not trust what it remembers of the cluster.
	pass func(ctx context.Context, recheck bool) (progress, error)
}

func (o output) run(ctx context.Context, pace pace, log *slog.Logger) {
	ticker := time.NewTicker(pace.recheck)
	defer ticker.Stop()
	var retry time.Duration // 0 while all is well
	for recheck := true; ctx.Err() == nil; {
		did, err := o.pass(ctx, recheck)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			if retry == 0 {
				log.Warn("cannot write status to the cluster; retrying", "output", o.name, "error", err)
			}
			retry, recheck = min(max(2*retry, pace.firstRetry), pace.lastRetry), true
			sleep(ctx, retry)
			continue
		}
		if retry > 0 {
			log.Info("writing status to the cluster again", "output", o.name)
		}
		retry, recheck = 0, false
		switch did {
		case unfinished:
			continue
		case trickling:
			sleep(ctx, o.gap)
			continue
		case wrote:
			sleep(ctx, o.gap)
		case idle:
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
			recheck = true
		case <-o.due:
			sleep(ctx, pace.settle)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
