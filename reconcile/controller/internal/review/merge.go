package review

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// merge gathers what came of the pull requests that one commit put in force.
type merge struct {
	// commit is empty if the merge was refused, and refusal then says why.
	commit  gitsync.Hash
	refusal []record.Problem
	pulls   []int
	// with lists the pull requests of other merges that shared a pass with this one.
	with []int
	// beforeStart is true if the merge may be older than this process, and so may have been told its result.
	beforeStart bool
	// resumed is true if an earlier process had begun to apply it.
	resumed bool

	// awaited holds the targets whose next pass counts, and results holds what each target has given so far.
	awaited map[reconcile.Target]bool
	results map[reconcile.Target]*targetResult
	// updates rises with each pass that is recorded, and toldUpdates is its value when the result was last told.
	updates, toldUpdates int
}

// targetResult is what a merge did at one target.
type targetResult struct {
	changes map[record.Key]*reconcile.Change
	// problems are the errors of the last pass, and failed is true if another pass may go better.
	problems []record.Problem
	failed   bool
}

func newMerge(commit gitsync.Hash, pulls []int) *merge {
	return &merge{commit: commit, pulls: pulls, awaited: map[reconcile.Target]bool{}, results: map[reconcile.Target]*targetResult{}, updates: 1}
}

func (m *merge) told() bool { return m.toldUpdates > 0 }

// record takes the outcome of a pass, if the merge waits for it or its last pass there failed.
func (m *merge) record(outcome syncer.PassReport) {
	result := m.results[outcome.Target]
	retrying := result != nil && result.failed
	if !m.awaited[outcome.Target] && !retrying {
		return
	}
	if result == nil {
		result = &targetResult{changes: map[record.Key]*reconcile.Change{}}
		m.results[outcome.Target] = result
	}
	result.add(outcome)
	m.updates++
	if !outcome.Again {
		delete(m.awaited, outcome.Target)
	}
}

// add keeps what the merge caused. That leaves out the repair of drift, and whatever the pass before had already.
func (r *targetResult) add(outcome syncer.PassReport) {
	older := reconcile.Fingerprints{}
	for i := range outcome.Before.Changes {
		older[outcome.Before.Changes[i].Fingerprint()] = true
	}
	followed := maps.Clone(r.changes)
	if !outcome.Plan.Unread {
		maps.DeleteFunc(r.changes, func(_ record.Key, change *reconcile.Change) bool { return change.Outcome != reconcile.Applied })
	}
	for i := range outcome.Plan.Changes {
		change := &outcome.Plan.Changes[i]
		if followed[change.Key] != nil || change.Approved || !change.Drift && !older.Has(change) {
			r.changes[change.Key] = change
		}
	}

	var problems []record.Problem
	for _, problem := range outcome.Plan.Problems {
		isOlder := problem.Name != "" && slices.Contains(outcome.Before.Problems, problem) && !slices.Contains(r.problems, problem)
		if problem.Severity == record.Error && !isOlder {
			problems = append(problems, problem)
		}
	}
	r.problems, r.failed = problems, outcome.Failed
}

// result joins the targets' results. It is final if no later pass can improve on it.
func (m *merge) result() (result report.MergeResult, final bool) {
	count := 0
	for _, part := range m.results {
		count += len(part.changes)
	}
	result = report.MergeResult{Commit: m.commit, Resumed: m.resumed, Changes: make([]reconcile.Change, 0, count), Problems: slices.Clone(m.refusal)}
	final = true
	for _, part := range m.results {
		for _, change := range part.changes {
			result.Changes = append(result.Changes, *change)
		}
		result.Problems = append(result.Problems, part.problems...)
		final = final && !part.failed
	}
	reconcile.SortChanges(result.Changes)
	result.Problems = record.SortProblems(result.Problems)
	return result, final
}
