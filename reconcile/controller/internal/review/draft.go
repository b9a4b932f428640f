package review

import (
	"maps"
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
	inForce       *branch.Files
	lastPlans     []*reconcile.Plan
	beforeStart   bool
	overtaken     bool
	// final is true if no later pass can improve on it.
	final bool
}

func (m *merge) draft(inForce *branch.Files) draft {
	count := 0
	for _, part := range m.results {
		count += len(part.changes)
	}
	d := draft{before: m.before, after: m.after, inForce: inForce, beforeStart: m.beforeStart, overtaken: m.overtaken, final: true}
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
	d.dropUnrelatedPins()
	gathered := len(d.result.Changes)
	d.addFileErrors()
	d.addLaterFileErrors(current)
	d.addMissingProviders(providers)
	for _, plan := range d.lastPlans {
		d.addOlderObstacles(plan)
		d.addLingering(plan)
	}
	for _, added := range d.addedIDs() {
		// After a restart, what an id had yet to release is held again under a new one. A spent id releases nothing.
		isCurrent := func(team reconcile.TeamStatus) bool { return team.PlanID == added.ID }
		if !matched[added.ID] || d.beforeStart || slices.ContainsFunc(current.Teams, isCurrent) {
			d.addStillHeld(added, current)
		}
		if !matched[added.ID] {
			d.addUnmatched(added, current)
		}
	}
	for _, team := range current.Teams {
		if slices.ContainsFunc(d.result.Changes, func(change reconcile.Change) bool { return change.Hold != "" && change.Team == team.Name }) {
			d.result.Held = append(d.result.Held, team)
		}
	}
	if len(d.result.Changes) > gathered {
		d.result.Changes = lastOfEachSet(d.result.Changes)
	}
	reconcile.SortChanges(d.result.Changes)
	d.result.Problems = record.SortProblems(d.result.Problems)
	return d.result
}

// lastOfEachSet keeps one change for each set at each target. The last is the one that is still to be made, if any is.
func lastOfEachSet(changes []reconcile.Change) []reconcile.Change {
	type place struct {
		reconcile.Target
		reconcile.Subject
	}
	last := make(map[place]reconcile.Change, len(changes))
	for _, change := range changes {
		last[place{Target: change.Target, Subject: change.Subject()}] = change
	}
	return slices.Collect(maps.Values(last))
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

// addLaterFileErrors warns if a file could no longer be read by the time of one of the merge's passes. That matters if the
// merge changed the file, or changed a name that has since passed to the file's team.
func (d *draft) addLaterFileErrors(current reconcile.Summary) {
	if !d.beforeStart && !d.overtaken {
		return
	}
	changed := d.after.ChangedSince(d.before)
	for _, problem := range current.Problems {
		team := d.after.Estate.Teams[problem.Team]
		if problem.Severity != record.Error || problem.Name != "" {
			continue
		}
		if team != nil && !team.Partial && slices.Contains(changed, problem.File) || d.passedToUnreadTeam(problem.Team) {
			warning := record.Warnf(record.CodeSuperseded, record.Position{File: problem.File},
				"a later commit has an error in this file, so some of the changes may not have been made")
			warning.Team = problem.Team
			d.result.Problems = append(d.result.Problems, warning)
		}
	}
}

// passedToUnreadTeam reports whether a name that the merge changed now belongs to another team, whose files cannot all be read.
func (d *draft) passedToUnreadTeam(team string) bool {
	for _, plan := range d.lastPlans {
		after, now := d.after.Estate.Zones[plan.Zone], d.inForce.Estate.Zones[plan.Zone]
		if after == nil || now == nil || !now.Partial(team) {
			continue
		}
		for _, change := range reconcile.CompareFiles(d.before.Estate.Zones[plan.Zone], after) {
			if now.Holder(change.Name) == team && after.Holder(change.Name) != team {
				return true
			}
		}
	}
	return false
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
		// Without the files from before, any deletion that is left out may be the merge's.
		mayHideDeletion := d.before == branch.None && problem.Severity != record.Error
		if leavesUndone(problem) && (names[problem.Name] || problem.Name == "" && teams[problem.Team] || mayHideDeletion) {
			d.result.Problems = append(d.result.Problems, problem)
		}
	}
	for _, change := range plan.Changes {
		// So may any deletion that has not been made.
		if (names[change.Name] || d.before == branch.None && change.Action == reconcile.Delete) && notMade(change) {
			d.result.Changes = append(d.result.Changes, change)
		}
	}
}

// addLingering warns of the sets that the merge may have removed, and that are in a grace period. After an old state or a
// file that could not be read, such a set can be taken for one whose object has gone.
func (d *draft) addLingering(plan *reconcile.Plan) {
	before, after := d.before.Estate.Zones[plan.Zone], d.after.Estate.Zones[plan.Zone]
	if after == nil {
		return
	}
	for _, key := range plan.Lingering {
		team := after.Holder(key.Name)
		wasUnmanaged := before == nil || before.Partial(team) || before.IgnoresSet(key) || before.Holder(key.Name) != team ||
			!slices.Contains(before.Providers, plan.Provider) || before.OwnershipAt(plan.Provider) != after.OwnershipAt(plan.Provider)
		if wasUnmanaged || len(before.RecordsAt(key.Name)) > len(after.RecordsAt(key.Name)) {
			d.result.Problems = append(d.result.Problems, lingeringWarning(plan.Target, team, key))
		}
	}
}

// addStillHeld names the held changes that an id may have been meant for, and what may be keeping others out of the plan.
func (d *draft) addStillHeld(added approval.Added, current reconcile.Summary) {
	for _, problem := range current.Problems {
		withholds := problem.Code == record.CodeSourceUnknown || problem.Code == record.CodeSuperseded
		if withholds && problem.Zone != "" && problem.Name == "" && (added.Team == "" || added.Team == problem.Team) {
			d.result.Problems = append(d.result.Problems, problem)
		}
	}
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
}

// addUnmatched says that an id released nothing.
func (d *draft) addUnmatched(added approval.Added, current reconcile.Summary) {
	// An id that is right, and waits only for the state to be read, is not unmatched.
	if !slices.ContainsFunc(current.Teams, func(team reconcile.TeamStatus) bool { return team.PlanID == added.ID }) {
		d.result.Problems = append(d.result.Problems, added.Unmatched(current.Teams))
	}
}
