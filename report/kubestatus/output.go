package kubestatus

import (
	"context"
	"log/slog"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
)

// pace has the intervals, so that tests can shorten them.
type pace struct {
	// settle lets a burst of changes end before the first write.
	settle time.Duration
	// gap and configMapGap are the pauses after a pass that wrote.
	gap, configMapGap time.Duration
	// recheck is how often the cluster is read for what others have changed.
	recheck time.Duration
	// retry is the pause after a pass that failed.
	retry delay.BackOff
	// readCache is how long a status that was read from the cluster is served again.
	readCache time.Duration
}

var defaultPace = pace{
	settle: 200 * time.Millisecond, gap: 500 * time.Millisecond, configMapGap: 3 * time.Second, recheck: time.Minute,
	retry: delay.BackOff{First: 500 * time.Millisecond, Max: 30 * time.Second}, readCache: time.Second,
}

// batch bounds the writes of one pass, so that urgent news overtakes a backlog.
const batch = 25

// trickle bounds the writes of one pass that change nothing but the commit shown. Without it, each merge
// would cause a burst of writes, one for every team.
const trickle = 3

// signal wakes a loop. Raising it several times before the loop looks wakes the loop once.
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
	// idle means that nothing had to be written.
	idle progress = iota
	// wrote means that everything due was written.
	wrote
	// unfinished means that writes are left, and the next pass follows at once.
	unfinished
	// trickling means that writes are left, but none is urgent, so the next pass follows after a pause.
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

// run makes a pass whenever one is due, until ctx ends.
func (o output) run(ctx context.Context, pace pace, log *slog.Logger) {
	ticker := time.NewTicker(pace.recheck)
	defer ticker.Stop()
	failures, recheck := 0, true
	for ctx.Err() == nil {
		did, err := o.pass(ctx, recheck)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			if failures == 0 {
				log.Warn("cannot write status to the cluster; retrying", "output", o.name, "error", err)
			}
			failures++
			recheck = true
			_ = delay.Sleep(ctx, pace.retry.After(failures))
			continue
		}
		if failures > 0 {
			log.Info("writing status to the cluster again", "output", o.name)
		}
		failures = 0
		recheck = o.awaitTurn(ctx, did, pace.settle, ticker.C)
	}
}

// awaitTurn waits until the next pass is due or ctx ends. It reports whether that pass is a recheck.
func (o output) awaitTurn(ctx context.Context, did progress, settle time.Duration, rechecks <-chan time.Time) (recheck bool) {
	if did == wrote || did == trickling {
		_ = delay.Sleep(ctx, o.gap)
	}
	if did == unfinished || did == trickling {
		return false
	}
	select {
	case <-ctx.Done():
	case <-rechecks:
		return true
	case <-o.due:
		_ = delay.Sleep(ctx, settle)
	}
	return false
}
