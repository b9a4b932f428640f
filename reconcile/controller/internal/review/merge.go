package review

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// merge gathers what came of the pull requests that one commit put in force.
type merge struct {
	// commit is empty if the merge was refused, and refusal then says why.
	commit  gitsync.Hash
	refusal []record.Problem
	pulls   []*mergedPull
	// before and after are the files without and with it. before is branch.None if that is not known.
	before, after *branch.Files
	// move is the number of the syncer.Move that began on it.
	move int
	// with lists the pull requests of other merges that shared a pass with this one.
	with []int
	// beforeStart is true if the merge may be older than this process, and so may have been told its result.
	beforeStart bool
	// resumed is true if an earlier process had begun to apply it.
	resumed bool

	// awaited holds the targets whose next pass counts, and results holds what each target has given so far.
	awaited map[reconcile.Target]bool
	results map[reconcile.Target]*targetResult
	// updates rises with each pass that is recorded. told is true once a result has been given to the forge.
	updates int
	told    bool
}

// mergedPull is one pull request of a merge. It belongs to the goroutine that tells results, except for number.
type mergedPull struct {
	number int
	// commit is where its merge ended, or "" if that is not known.
	commit gitsync.Hash
	// toldUpdates is the merge's count of updates when it was last told, or given up on.
	toldUpdates int
	failures    int
	retryAt     time.Time
}

// targetResult is what a merge did at one target.
type targetResult struct {
	// changes are those that the merge caused, and problems those that came with it.
	changes  map[record.Key]*reconcile.Change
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

// record takes the report of a pass, if the merge waits for it or its last pass there failed.
func (m *merge) record(pass syncer.PassReport) {
	result := m.results[pass.Target]
	retrying := result != nil && result.failed
	if pass.Move < m.move || !m.awaited[pass.Target] && !retrying {
		return
	}
	if result == nil {
		result = &targetResult{changes: map[record.Key]*reconcile.Change{}}
		m.results[pass.Target] = result
	}
	result.add(pass)
	m.updates++
	m.awaited[pass.Target] = true
	if !pass.Again {
		delete(m.awaited, pass.Target)
	}
}

// add keeps what the merge caused. That leaves out the repair of drift, and whatever the pass before had already.
func (r *targetResult) add(pass syncer.PassReport) {
	older := reconcile.Fingerprints{}
	for i := range pass.Before.Changes {
		older[pass.Before.Changes[i].Fingerprint()] = true
	}
	followed := maps.Clone(r.changes)
	if !pass.Plan.Unread {
		r.settle(pass.Plan)
	}
	for i := range pass.Plan.Changes {
		change := &pass.Plan.Changes[i]
		if followed[change.Key] != nil || change.Approved || !change.Drift && !older.Has(change) {
			r.changes[change.Key] = change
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
	r.problems, r.last, r.failed = problems, pass.Plan, pass.Failed
}

// settle drops the changes that were not made, since a newer plan has those that are still wanted. A change that could not
// be read back is confirmed if that plan no longer has it.
func (r *targetResult) settle(newer *reconcile.Plan) {
	maps.DeleteFunc(r.changes, func(_ record.Key, change *reconcile.Change) bool { return change.Outcome != reconcile.Applied })
	for key, change := range r.changes {
		if change.Unconfirmed && !slices.ContainsFunc(newer.Changes, func(c reconcile.Change) bool { return c.Key == key }) {
			confirmed := *change
			confirmed.Unconfirmed = false
			r.changes[key] = &confirmed
		}
	}
}

// leavesUndone reports whether a problem means that something is not as the files say.
func leavesUndone(problem record.Problem) bool {
	return problem.Severity == record.Error || problem.Code == record.CodeSourceUnknown || problem.Code == record.CodeSuperseded
}

// draft is a copy of what a merge has gathered, from which its result is made without the lock.
type draft struct {
	result        report.MergeResult
	before, after *branch.Files
	lastPlans     []*reconcile.Plan
	// final is true if no later pass can improve on it.
	final bool
}

func (m *merge) draft() draft {
	count := 0
	for _, part := range m.results {
		count += len(part.changes)
	}
	d := draft{before: m.before, after: m.after, final: true}
	d.result = report.MergeResult{Commit: m.commit, Resumed: m.resumed, Changes: make([]reconcile.Change, 0, count), Problems: slices.Clone(m.refusal)}
	for _, part := range m.results {
		for _, change := range part.changes {
			d.result.Changes = append(d.result.Changes, *change)
		}
		d.result.Problems = append(d.result.Problems, part.problems...)
		d.lastPlans = append(d.lastPlans, part.last)
		d.final = d.final && !part.failed
	}
	return d
}

// finish completes the result with what the passes alone do not show. matched holds the plan ids that have released changes.
func (d *draft) finish(current reconcile.Summary, matched map[string]bool) report.MergeResult {
	d.addFileErrors()
	for _, plan := range d.lastPlans {
		d.addOlderObstacles(plan)
	}
	for _, added := range d.addedIDs() {
		if !matched[added.ID] {
			d.addUnmatched(added, current)
		}
	}
	for _, team := range current.Teams {
		if slices.ContainsFunc(d.result.Changes, func(change reconcile.Change) bool { return change.Hold != "" && change.Team == team.Name }) {
			d.result.Held = append(d.result.Held, team)
		}
	}
	reconcile.SortChanges(d.result.Changes)
	d.result.Changes = slices.CompactFunc(d.result.Changes, func(a, b reconcile.Change) bool { return a.Target == b.Target && a.Key == b.Key })
	d.result.Problems = record.SortProblems(d.result.Problems)
	return d.result
}

func (d *draft) addedIDs() []approval.Added {
	if d.before == branch.None {
		return nil
	}
	return approval.AddedIDs(d.before.Estate, d.after.Estate)
}

// addFileErrors adds the errors that the merge brought into the files, and those that stop a file that it changed from being read.
func (d *draft) addFileErrors() {
	old, brought := splitProblems(d.after.Estate.Problems(), d.before.Estate.Problems())
	changed := d.after.ChangedSince(d.before)
	for _, problem := range old {
		if team := d.after.Estate.Teams[problem.Team]; (team == nil || team.Partial) && slices.Contains(changed, problem.File) {
			brought = append(brought, problem)
		}
	}
	for _, problem := range brought {
		if problem.Severity == record.Error {
			d.result.Problems = append(d.result.Problems, problem)
		}
	}
}

// addOlderObstacles adds what was in the way before the merge too, where it stops a record that the merge changed.
func (d *draft) addOlderObstacles(plan *reconcile.Plan) {
	notMade := func(change reconcile.Change) bool { return change.Outcome != reconcile.Applied }
	if !slices.ContainsFunc(plan.Problems, leavesUndone) && !slices.ContainsFunc(plan.Changes, notMade) {
		return
	}
	names, teams := map[record.Name]bool{}, map[string]bool{}
	for _, change := range reconcile.CompareFiles(d.before.Estate.Zones[plan.Zone], d.after.Estate.Zones[plan.Zone]) {
		names[change.Name] = true
		teams[change.Team] = teams[change.Team] || change.Action == reconcile.Delete
	}
	for _, problem := range plan.Problems {
		if leavesUndone(problem) && (names[problem.Name] || problem.Name == "" && teams[problem.Team]) {
			d.result.Problems = append(d.result.Problems, problem)
		}
	}
	for _, change := range plan.Changes {
		if names[change.Name] && notMade(change) {
			d.result.Changes = append(d.result.Changes, change)
		}
	}
}

// addUnmatched says that an id released nothing, and names the changes that are still held.
func (d *draft) addUnmatched(added approval.Added, current reconcile.Summary) {
	for _, team := range current.Teams {
		if !added.MayMean(team) {
			continue
		}
		for _, change := range current.Changes {
			if change.Team == team.Name && change.Hold != "" {
				d.result.Changes = append(d.result.Changes, change)
			}
		}
	}
	// An id that is right, and waits only for the state to be read, is not unmatched.
	if !slices.ContainsFunc(current.Teams, func(team reconcile.TeamStatus) bool { return team.PlanID == added.ID }) {
		d.result.Problems = append(d.result.Problems, added.Unmatched(current.Teams))
	}
}
