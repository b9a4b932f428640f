package review

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// draft is a copy of what a merge has gathered, from which its result is made without the lock.
type draft struct {
	result        report.MergeResult
	before, after *branch.Files
	lastPlans     []*reconcile.Plan
	beforeStart   bool
	// final is true if no later pass can improve on it.
	final bool
}

func (m *merge) draft() draft {
	count := 0
	for _, part := range m.results {
		count += len(part.changes)
	}
	d := draft{before: m.before, after: m.after, beforeStart: m.beforeStart, final: true}
	d.result = report.MergeResult{Commit: m.commit, Resumed: m.resumed, Changes: make([]reconcile.Change, 0, count), Problems: slices.Clone(m.problems)}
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
func (d *draft) finish(current reconcile.Summary, matched map[string]bool, providers []string) report.MergeResult {
	if d.beforeStart {
		d.dropOtherTeams()
	}
	d.addFileErrors()
	d.addMissingProviders(providers)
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

// dropOtherTeams takes out what is undone for the teams that the merge did not touch. The first pass after a start cannot
// tell that from what the merge brought.
func (d *draft) dropOtherTeams() {
	if d.before == branch.None {
		return
	}
	changed := slices.Concat(d.after.ChangedSince(d.before), d.before.ChangedSince(d.after))
	if slices.Contains(changed, d.after.Estate.Policy.Path) {
		return
	}
	untouched := func(name string) bool {
		before, after := d.before.Estate.Teams[name], d.after.Estate.Teams[name]
		isChanged := func(file string) bool { return slices.Contains(changed, file) }
		return before != nil && after != nil && !slices.ContainsFunc(slices.Concat(before.Files, after.Files), isChanged)
	}
	d.result.Changes = slices.DeleteFunc(d.result.Changes, func(c reconcile.Change) bool { return untouched(c.Team) && c.Outcome != reconcile.Applied })
	d.result.Problems = slices.DeleteFunc(d.result.Problems, func(p record.Problem) bool { return untouched(p.Team) })
}

// addMissingProviders adds the error for each changed zone that names a provider which the configuration lacks.
func (d *draft) addMissingProviders(providers []string) {
	if d.after == branch.None {
		return
	}
	for _, problem := range d.after.Estate.Policy.CheckProviders(providers) {
		if d.before.Estate.Zones[problem.Zone] != d.after.Estate.Zones[problem.Zone] {
			d.result.Problems = append(d.result.Problems, problem)
		}
	}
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
