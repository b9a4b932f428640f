package gitsync

import (
	"context"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	// tidyRetry is the pause after tidying has failed, as on a full disk.
	tidyRetry = 10 * time.Minute
	// pullIdle is how long the commits of a pull request are kept after their last use. That is how a closed one goes.
	pullIdle = 24 * time.Hour
)

// tidying is one run of the store's tidying. It is in the background, so that no fetch waits for it.
type tidying struct {
	cancel context.CancelFunc
	done   chan struct{}
	// retryAt is set before done is closed, if the run failed.
	retryAt time.Time
}

// startTidying starts a run if one is needed and none is under way. The caller has locked fetching.
func (r *Repo) startTidying(tip plumbing.Hash) {
	r.store.DropPullsUnusedSince(r.now().Add(-pullIdle))
	if last := r.tidying; last != nil {
		select {
		case <-last.done:
		default:
			return
		}
		if r.now().Before(last.retryAt) {
			return
		}
	}
	tidy := r.store.PlanTidying(tip)
	if tidy == nil {
		return
	}
	ctx, cancel := context.WithCancel(r.open)
	run := &tidying{cancel: cancel, done: make(chan struct{})}
	r.tidying = run
	go func() {
		defer close(run.done)
		defer cancel()
		if err := tidy(ctx); err != nil && ctx.Err() == nil {
			run.retryAt = r.now().Add(tidyRetry)
			r.log.Warn("cannot tidy the Git clone", "error", err)
		}
	}()
}

// stopTidying ends any run, and waits for it. The caller has locked fetching or busy.
func (r *Repo) stopTidying() {
	if r.tidying != nil {
		r.tidying.cancel()
		<-r.tidying.done
	}
}
