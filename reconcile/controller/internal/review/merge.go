package review

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/zones/record"
)

// merge gathers what came of the pull requests that one commit put in force.
type merge struct {
	// commit is empty if the merge was refused, and problems then says why.
	commit   gitsync.Hash
	problems []record.Problem
	pulls    []*mergedPull
	// before and after are the files without and with it. before is branch.None if that is not known.
	before, after *branch.Files
	// move is the number of the syncer.Move that began on it, or 0 until then.
	move int
	// with lists the pull requests of other merges that shared a pass with this one.
	with []int
	// beforeStart is true if the merge may be older than this process, and so may have been told its result.
	beforeStart bool
	// resumed is true if an earlier process had begun to apply it.
	resumed bool
	// overtaken is true if one of its passes worked from a later commit.
	overtaken bool

	// awaited holds the targets whose next pass counts, and results holds what each target has given so far.
	awaited map[reconcile.Target]bool
	results map[reconcile.Target]*targetResult
	// updates rises with each pass that is recorded. told is true once a result has been given to the forge.
	updates int
	told    bool
}

// mergedPull is one pull request of a merge. It belongs to the goroutine that tells results, except for number and commit.
type mergedPull struct {
	number int
	// commit is where its merge ended, or "" if that is not known.
	commit gitsync.Hash
	// toldUpdates is the merge's count of updates when it was last told, or given up on.
	toldUpdates int
	// status is what its commit is known to show.
	status   gitsync.Status
	failures int
	retryAt  time.Time
}

// targetResult is what a merge did at one target.
type targetResult struct {
	// changes are those that the merge caused, and problems those that came with it.
	changes  map[reconcile.Subject]*reconcile.Change
	problems []record.Problem
	// last is the plan of the last pass, and failed is true if another pass may go better.
	last   *reconcile.Plan
	failed bool
}

func newMerge(commit gitsync.Hash, merged []gitsync.Merged) *merge {
	m := &merge{
		commit:  commit,
		before:  branch.None,
		after:   branch.None,
		awaited: map[reconcile.Target]bool{},
		results: map[reconcile.Target]*targetResult{},
		updates: 1,
	}
	for _, pull := range merged {
		if !slices.Contains(m.numbers(), pull.Number) {
			m.pulls = append(m.pulls, &mergedPull{number: pull.Number, commit: pull.Commit})
		}
	}
	slices.SortFunc(m.pulls, func(a, b *mergedPull) int { return a.number - b.number })
	return m
}

func (m *merge) numbers() []int {
	numbers := make([]int, len(m.pulls))
	for i, pull := range m.pulls {
		numbers[i] = pull.number
	}
	return numbers
}

// isStarted is false until the Syncer works from the merge's commit. A refused merge has nothing to wait for.
func (m *merge) isStarted() bool { return m.move > 0 || m.commit == "" }

// hasResult reports whether each target that the merge waited for has had its pass.
func (m *merge) hasResult() bool { return m.isStarted() && len(m.awaited) == 0 }

// keepOnly stops waiting for the targets that a later commit has dropped, and notes that they were left undone. targets is sorted.
func (m *merge) keepOnly(targets []reconcile.Target) {
	dropped := func(id reconcile.Target) bool {
		_, found := slices.BinarySearchFunc(targets, id, reconcile.Target.Compare)
		return !found
	}
	for id := range m.awaited {
		if dropped(id) {
			delete(m.awaited, id)
			m.problems = append(m.problems, record.Warnf(record.CodeSuperseded, record.Position{}, "%s was not applied before a later commit stopped its management", id))
		}
	}
	for id, result := range m.results {
		if result.failed && dropped(id) {
			result.failed = false
			m.updates++
		}
	}
}

// record takes the report of a pass, if the merge waits for it or its last pass there failed.
func (m *merge) record(pass syncer.PassReport) {
	result := m.results[pass.Target]
	retrying := result != nil && result.failed
	if !m.isStarted() || pass.Move < m.move || !m.awaited[pass.Target] && !retrying {
		return
	}
	if result == nil {
		result = &targetResult{changes: map[reconcile.Subject]*reconcile.Change{}}
		m.results[pass.Target] = result
	}
	result.add(pass, pass.Move > m.move)
	m.overtaken = m.overtaken || pass.Move > m.move
	m.updates++
	m.awaited[pass.Target] = true
	if !pass.Again {
		delete(m.awaited, pass.Target)
	}
}

// add keeps what the merge caused. That leaves out the repair of drift, whatever the pass before had already, and
// a source that has moved since the merge was first planned. afterLaterMerge is true if the pass worked from a later commit.
func (r *targetResult) add(pass syncer.PassReport, afterLaterMerge bool) {
	older := reconcile.Fingerprints{}
	for i := range pass.Before.Changes {
		older[pass.Before.Changes[i].Fingerprint()] = true
	}
	followed := maps.Clone(r.changes)
	if pass.Listing != nil {
		r.settle(pass, afterLaterMerge)
	}
	retrying, plannedBefore := pass.Failed, r.last != nil && !r.last.Unread
	for i := range pass.Plan.Changes {
		change, own := &pass.Plan.Changes[i], followed[pass.Plan.Changes[i].Subject()]
		if own != nil && afterLaterMerge && change.From == "" && !change.After.Same(own.After) {
			continue // the later commit wants something else there
		}
		movedMeanwhile := plannedBefore && change.From != "" && change.Action == reconcile.Update && !r.leftUndone(change.Name)
		if own != nil || change.Approved || !change.Drift && !older.Has(change) && !movedMeanwhile {
			r.changes[change.Subject()] = change
			retrying = retrying || change.Outcome == reconcile.Failed
		}
	}

	var problems []record.Problem
	for _, problem := range pass.Plan.Problems {
		same := func(other record.Problem) bool { return other.Identity() == problem.Identity() }
		concernsZone := problem.Name == "" && problem.Severity == record.Error
		isNew := concernsZone || !slices.ContainsFunc(pass.Before.Problems, same) || slices.ContainsFunc(r.problems, same)
		if leavesUndone(problem) && isNew {
			problems = append(problems, problem)
		}
	}
	r.problems, r.last, r.failed = problems, pass.Plan, retrying
}

// leftUndone reports whether the last pass had a problem that came with the merge at the name, such as an unknown source.
func (r *targetResult) leftUndone(name record.Name) bool {
	return slices.ContainsFunc(r.problems, func(problem record.Problem) bool { return problem.Name == name })
}

// settle judges the changes that are not known to be live by a newer listing. Those that it does not show are dropped, since
// the newer plan has the ones that are still wanted. After a later merge they stay, as changes that were never made.
// One that is pending is not judged yet.
func (r *targetResult) settle(pass syncer.PassReport, afterLaterMerge bool) {
	for subject, change := range r.changes {
		if change.Outcome == reconcile.Applied && !change.Unconfirmed || pass.Pending[change.Key] {
			continue
		}
		settled := *change
		settled.Unconfirmed = false
		switch {
		case change.Outcome != "" && change.ShownBy(pass.Listing.Find(change.Key)):
			settled.Outcome = reconcile.Applied
		case !afterLaterMerge:
			delete(r.changes, subject)
			continue
		case change.Unconfirmed:
			settled.Outcome = ""
		}
		r.changes[subject] = &settled
	}
}

// leavesUndone reports whether a problem means that something is not as the files say.
func leavesUndone(problem record.Problem) bool {
	return problem.Severity == record.Error || problem.Code == record.CodeSourceUnknown || problem.Code == record.CodeSuperseded ||
		problem.Cause == record.CauseWithheld
}
