package review

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

// A pull request's files and plans can be as large as the whole estate, so a job holds them only during its turn, and
// there are few turns. A job that has to wait for Git, the forge, a source or a provider lets go of both, so that what is
// slow for one pull request delays no other. It merges and parses again afterwards.

const (
	// maxTurns bounds the turns at one time. At most one is for a renewal, so a new head never waits behind those.
	maxTurns = 2
	// patience is how long a job keeps its turn while it waits for an answer, which is often at hand already.
	patience = 20 * time.Millisecond
)

// turns gives out the turns in the order in which they were asked for.
type turns struct{ all, renewals *semaphore.Weighted }

func newTurns() turns {
	return turns{all: semaphore.NewWeighted(maxTurns), renewals: semaphore.NewWeighted(1)}
}

// take waits for a turn, and returns the function that ends it.
func (t turns) take(ctx context.Context, renewal bool) (end func(), err error) {
	if !renewal {
		return func() { t.all.Release(1) }, t.all.Acquire(ctx, 1)
	}
	if err := t.renewals.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := t.all.Acquire(ctx, 1); err != nil {
		t.renewals.Release(1)
		return nil, err
	}
	return func() { t.all.Release(1); t.renewals.Release(1) }, nil
}

// takeTurn is called by a job that has none. A pull request that was open at the start probably has a plan, so it counts as a renewal.
func (j *job) takeTurn(ctx context.Context) error {
	end, err := j.previews.turns.take(ctx, j.seenAt.IsZero() || !j.isNewHead())
	if err == nil {
		j.endTurn = end
	}
	return err
}

func (j *job) hasTurn() bool { return j.endTurn != nil }

// letGo ends the job's turn, if it has one, and drops the pull request's files.
func (j *job) letGo() {
	j.merged, j.tip, j.proposed = gitsync.Snapshot{}, nil, nil
	if j.hasTurn() {
		j.endTurn()
		j.endTurn = nil
	}
}

// letGoOfPlan is letGo for a job that has only writing left to do, which can take long at a forge that limits its rate.
func (j *job) letGoOfPlan() {
	j.views, j.preview, j.batch = nil, report.Review{}, nil
	j.letGo()
}

// waitFor runs ask, and lets go if that is slow. ask must not use the pull request's files.
func (j *job) waitFor(ask func()) {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		ask()
	}()
	select {
	case <-answered:
	case <-time.After(patience):
		j.letGo()
		<-answered
	}
}

// resume gives the job a turn and the pull request's parsed files, if it lacks them.
func (j *job) resume(ctx context.Context) error {
	if !j.hasTurn() {
		if err := j.takeTurn(ctx); err != nil {
			return err
		}
		merge, err := j.previews.options.Repo.Merge(j.base.Tip.Commit, j.subject.Commit)
		if err != nil {
			return err
		}
		j.merged = merge.Snapshot
	}
	if j.proposed == nil {
		j.tip, j.proposed = j.parse(j.merged)
	}
	return nil
}
