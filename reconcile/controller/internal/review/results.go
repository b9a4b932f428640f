package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// maxMerges bounds the merges that are followed at once; the oldest is given up.
const maxMerges = 50

var resultsFault = faults.Part{Name: "results", Code: record.CodeForgeUnavailable, Severity: record.Error}

// ResultsOptions configures Results. Only Forge may be nil.
type ResultsOptions struct {
	Forge gitsync.Forge
	// Busy is Previews.Busy. A result waits for a plan that is being posted, which would overwrite it.
	Busy func(number int) bool
	// Teams returns the current status of the teams, with the plan ids of their held changes.
	Teams       func() []reconcile.TeamStatus
	GitInterval time.Duration
	// OnChange is called when there is something new to save. It must not block.
	OnChange func()
	Faults   *faults.Board
}

// Results follows each merge until its result can be told. If that is a failure that the Syncer retries, it
// goes on, and replaces the result when a retry works. It is safe for concurrent use.
type Results struct {
	options ResultsOptions
	wake    wake.Signal

	// mu guards all that follows, and the merges. It is never held across I/O or a call to another part.
	mu     sync.Mutex
	merges []*merge
	// expected lists the merged pull requests whose commit the Syncer has not begun on yet.
	expected []int
	// interrupted is true if the last process left a merge untold or failing.
	interrupted bool
	// refused is the last commit that could not be put in force.
	refused gitsync.Hash
}

// NewResults returns Results that follow no merge.
func NewResults(options ResultsOptions) *Results { return &Results{options: options, wake: wake.New()} }

// Wake asks Run to look for results that can be told.
func (r *Results) Wake() { r.wake.Send() }

// Expect notes the pull requests that a poll found merged. Those of a refused commit are told so, once. The
// commit that mends it brings them along, and replaces that result.
func (r *Results) Expect(revision branch.Revision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expected = append(r.expected, numbersOf(revision.Merged)...)
	if revision.Refused == nil {
		r.merges = slices.DeleteFunc(r.merges, func(m *merge) bool { return m.commit == "" })
	}
	if refusal := revision.Refused; refusal != nil && refusal.Commit != r.refused {
		r.refused = refusal.Commit
		m := newMerge("", numbersOf(refusal.Merged))
		m.refusal = refusal.Problems
		r.add(m)
	}
}

func numbersOf(pulls []gitsync.Pull) []int {
	numbers := make([]int, len(pulls))
	for i, pull := range pulls {
		numbers[i] = pull.Number
	}
	return numbers
}

func (r *Results) add(m *merge) {
	r.merges = append(r.merges[max(0, len(r.merges)-maxMerges+1):], m)
	r.wake.Send()
}

// CommitChanged starts to follow the expected pull requests, now that the Syncer works from their commit.
func (r *Results) CommitChanged(move syncer.Move) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.merges {
		for _, id := range move.Dropped {
			delete(m.awaited, id)
		}
	}
	pulls := slices.Compact(slices.Sorted(slices.Values(r.expected)))
	r.expected = nil
	if len(pulls) > 0 && r.options.Forge != nil {
		r.open(move, pulls)
	}
	r.await(move.Released)
	r.wake.Send()
}

func (r *Results) open(move syncer.Move, pulls []int) {
	m := newMerge(move.Commit, pulls)
	m.beforeStart, m.resumed = move.First, move.First && r.interrupted
	for _, id := range move.Changed {
		m.awaited[id] = true
	}
	for _, earlier := range r.merges {
		if slices.ContainsFunc(move.Changed, func(id reconcile.Target) bool { return earlier.awaited[id] }) {
			earlier.with = append(earlier.with, pulls...)
			m.with = append(m.with, earlier.pulls...)
		}
	}
	r.add(m)
}

// await makes the merges that have not been told wait for the targets that an approval has released.
func (r *Results) await(released []reconcile.Target) {
	for _, m := range r.merges {
		for _, id := range released {
			if !m.told() && m.commit != "" {
				m.awaited[id] = true
			}
		}
	}
}

// Passed gives the outcome of a pass to the merges that wait for it.
func (r *Results) Passed(outcome syncer.PassReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.merges {
		if outcome.Current {
			m.record(outcome)
		}
	}
	r.await(outcome.Released)
	r.wake.Send()
}

// Run tells each result as soon as it is known, until ctx ends.
func (r *Results) Run(ctx context.Context) {
	retry := delay.BackOff{First: time.Second, Max: r.options.GitInterval}
	failures := 0
	for r.wake.Wait(ctx, r.options.GitInterval) {
		told := r.Tell(ctx)
		if told {
			failures = 0
			continue
		}
		failures++
		_ = delay.Sleep(ctx, retry.After(failures)) // the next Wait notices the end of ctx
		r.wake.Send()
	}
}

// Tell posts the results that are known and new. It reports whether all went well.
func (r *Results) Tell(ctx context.Context) bool {
	r.mu.Lock()
	merges := slices.Clone(r.merges)
	r.mu.Unlock()
	var firstErr error
	for _, m := range merges {
		firstErr = cmp.Or(firstErr, r.tell(ctx, m))
	}
	r.options.Faults.Report(ctx, resultsFault, firstErr)
	return firstErr == nil
}

func (r *Results) tell(ctx context.Context, m *merge) error {
	if slices.ContainsFunc(m.pulls, r.options.Busy) {
		return nil
	}
	r.mu.Lock()
	if len(m.awaited) > 0 || m.toldUpdates == m.updates {
		r.mu.Unlock()
		return nil
	}
	result, final := m.result()
	updates, together := m.updates, slices.Concat(m.pulls, m.with)
	mayBeTold := m.beforeStart && !m.told()
	r.mu.Unlock()

	for _, team := range r.options.Teams() {
		if slices.ContainsFunc(result.Changes, func(change reconcile.Change) bool { return change.Hold != "" && change.Team == team.Name }) {
			result.Held = append(result.Held, team)
		}
	}
	for _, number := range m.pulls {
		result.With = slices.DeleteFunc(slices.Clone(together), func(other int) bool { return other == number })
		if err := r.post(ctx, number, result, mayBeTold); err != nil {
			return fmt.Errorf("cannot tell pull request %d its result: %w", number, err)
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	m.toldUpdates = updates
	if final && len(m.awaited) == 0 && updates == m.updates {
		r.merges = slices.DeleteFunc(r.merges, func(other *merge) bool { return other == m })
	}
	r.options.OnChange()
	return nil
}

// post puts a result above the plan in a pull request's comment. mayBeTold is true if an earlier process may have done so.
func (r *Results) post(ctx context.Context, number int, result report.MergeResult, mayBeTold bool) error {
	comment, err := r.options.Forge.Comment(ctx, number)
	if err != nil {
		return err
	}
	if comment == "" && (len(result.Changes) == 0 || len(result.With) > 0) {
		return nil // it is not known to concern DNS
	}
	if mayBeTold && report.HasResult(comment) {
		// The earlier process knew more of this merge, so its word stands, unless it is a failure that is over.
		if !report.HasFailed(comment) || result.Failed() {
			return nil
		}
		result.Resumed = true
	}
	if text := report.WithResult(comment, result); text != comment {
		return r.options.Forge.SetComment(ctx, number, text)
	}
	return nil
}

// Capture implements state.Section. A refused merge is left out, since a restart learns of it from Git again.
func (r *Results) Capture(s *state.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Unreported = slices.Clone(r.expected)
	for _, m := range r.merges {
		if m.commit != "" {
			s.Unreported = append(s.Unreported, m.pulls...)
		}
	}
}

// Restore implements state.Section.
func (r *Results) Restore(s state.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expected = append(r.expected, s.Unreported...)
	r.interrupted = len(s.Unreported) > 0
}
