package review

import (
	"context"
	"fmt"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// A status is normally posted once for each head and verdict. On a forge that is a gitsync.StatusWatcher, it can later drop out
// of sight, and a red one would then no longer block the merge. So each listing asks which statuses may have, and those are
// posted again, with no new plan.

// noteDisplacedStatuses marks the reviews whose status the forge may have stopped showing since it was last asked.
func (p *Previews) noteDisplacedStatuses(ctx context.Context) error {
	forge, ok := p.options.Forge.(gitsync.StatusWatcher)
	if !ok {
		return nil
	}
	p.mu.Lock()
	since := p.statusesWatchedAt
	p.mu.Unlock()
	askedAt := time.Now()
	numbers, err := forge.DisplacedStatuses(ctx, since)
	if err != nil {
		return fmt.Errorf("cannot tell whether the statuses are still shown: %w", err)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.statusesWatchedAt = askedAt
	for _, number := range numbers {
		if r := p.reviews[p.pullRef(number)]; r != nil {
			r.displaced = true
		}
	}
	return nil
}

// restoreStatus posts the last status again. If that fails, the review is planned anew, and posts its status then.
func (j *job) restoreStatus(ctx context.Context) error {
	j.inputs = j.old
	known := &j.review.posted
	if known.commit != j.subject.Commit || !j.previews.isCurrent(j) {
		return nil
	}
	status := known.status
	known.commit, known.status = "", gitsync.Status{}
	return j.postStatus(gitsync.Routine(ctx), status)
}
