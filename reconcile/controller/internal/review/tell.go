package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/report"
)

// maxTellFailures is how often a pull request may refuse its result, as a locked one does, before it is left alone. With the
// back-off, that takes about six hours.
const maxTellFailures = 18

// Run tells each result as soon as it is known, until ctx ends.
func (r *Results) Run(ctx context.Context) {
	pause := r.options.GitInterval
	for r.wake.Wait(ctx, pause) {
		pause = time.Until(r.Tell(ctx))
	}
}

// Tell posts the results that are known and new. It returns when it is next worth calling.
func (r *Results) Tell(ctx context.Context) (next time.Time) {
	r.mu.Lock()
	merges := slices.Clone(r.merges)
	r.mu.Unlock()
	next = time.Now().Add(r.options.GitInterval)
	for _, m := range merges {
		r.tell(ctx, m)
		for _, pull := range m.pulls {
			if pull.retryAt.After(time.Now()) && pull.retryAt.Before(next) {
				next = pull.retryAt
			}
		}
	}
	return next
}

// tell gives a merge's result to each of its pull requests that is due. One that fails does not stop the others.
func (r *Results) tell(ctx context.Context, m *merge) {
	if !r.hasResult(m) {
		return // each pass of a large merge comes here, and Matched is too dear for that
	}
	matches := r.options.Matched()
	r.mu.Lock()
	updates, together, ready := m.updates, slices.Concat(m.numbers(), m.with), m.hasResult()
	due := slices.DeleteFunc(slices.Clone(m.pulls), func(pull *mergedPull) bool { return pull.toldUpdates == updates || time.Now().Before(pull.retryAt) })
	var d draft
	if ready && len(due) > 0 {
		d = m.draft(r.inForce)
	}
	r.mu.Unlock()
	// After a restart, an id that was used may still have changes left, which only a pass can show.
	mayYetMatch := func(added approval.Added) bool {
		return matches.Undecided(added) && (d.beforeStart || !matches.IDs[added.ID])
	}
	if !ready || len(due) == 0 || slices.ContainsFunc(d.addedIDs(), mayYetMatch) {
		return
	}

	result := d.finish(r.options.Summary(), matches.IDs, r.options.Providers)
	result.Locate = d.locator(r.options.Forge, r.options.Repo)
	result.Links = gitsync.LinksOf(r.options.Forge)
	result.Problems = append(d.inForce.Unapproved(m.numbers(), result.Links), result.Problems...)
	for _, pull := range due {
		if r.options.Busy(pull.number) {
			continue
		}
		result.With = slices.DeleteFunc(slices.Clone(together), func(other int) bool { return other == pull.number })
		err := r.post(ctx, pull, result, m.beforeStart, d.inForce.Withholds())
		r.noteAttempt(ctx, pull, updates, err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	m.told = m.told || slices.ContainsFunc(m.pulls, func(pull *mergedPull) bool { return pull.toldUpdates > 0 })
	allTold := !slices.ContainsFunc(m.pulls, func(pull *mergedPull) bool { return pull.toldUpdates != m.updates })
	if allTold && d.final && len(m.awaited) == 0 {
		r.merges = slices.DeleteFunc(r.merges, func(other *merge) bool { return other == m })
		r.options.OnChange()
	}
}

func (r *Results) hasResult(m *merge) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return m.hasResult()
}

func (r *Results) noteAttempt(ctx context.Context, pull *mergedPull, updates int, err error) {
	fault := pullFault(fmt.Sprint("result ", pull.number))
	if err == nil || pull.failures >= maxTellFailures {
		pull.toldUpdates, pull.failures = updates, 0
		r.options.Faults.Set(fault, nil)
		return
	}
	pull.failures++
	pull.retryAt = time.Now().Add(delay.BackOff{First: time.Second, Max: time.Hour}.After(pull.failures))
	reference := gitsync.LinksOf(r.options.Forge).PullReference(pull.number)
	r.options.Faults.Report(ctx, fault, fmt.Errorf("cannot tell pull request %s its result: %w", reference, err))
}

// post puts a result above the plan in a pull request's comment, and a status on its merge commit. beforeStart is true
// if the merge was there when this process started, and withholds if some part of the branch is not in force for want of approval.
func (r *Results) post(ctx context.Context, pull *mergedPull, result report.MergeResult, beforeStart, withholds bool) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	forge := r.options.Forge
	comment, err := forge.Comment(ctx, pull.number)
	if err != nil {
		return err
	}
	// After a start from an old state, a merge that comes to light later may have been told too. A failure can be this
	// process's own refusal of it.
	mayBeTold := pull.toldUpdates == 0 && (beforeStart || !report.HasFailed(comment))
	if mayBeTold && report.HasResult(comment) {
		// The earlier process knew more of this merge, so its word stands, unless it is a failure that is over.
		if !report.HasFailed(comment) || result.Failed() {
			return nil
		}
		result.Resumed = true
	}

	// The status goes first, so that a comment with a result shows that both were written.
	statusErr := r.postStatus(ctx, pull, report.MergeStatus(result))
	hasNews := len(result.Changes)+len(result.Problems) > 0 && len(result.With) == 0
	text := branch.TagComment(report.WithResult(branch.TagComment(comment, false), result), withholds)
	if comment == "" && !hasNews || text == comment {
		return statusErr
	}
	return errors.Join(statusErr, forge.SetComment(ctx, pull.number, text))
}

func (r *Results) postStatus(ctx context.Context, pull *mergedPull, status gitsync.Status) error {
	if pull.commit == "" || pull.status == status {
		return nil
	}
	pull.status = gitsync.Status{} // a write that fails may or may not have been made
	if err := r.options.Forge.SetStatus(ctx, pull.commit, status); err != nil {
		return err
	}
	pull.status = status
	return nil
}
