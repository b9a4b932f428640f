package review

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// failIfFrozen gives the pull request an error for each team of which it brings a change that the freeze would hold. The plan
// is made again when the freeze ends, so that the check passes then with no new commit.
func (j *job) failIfFrozen() {
	policy, r := j.proposed.Estate.Policy, &j.preview
	if policy == nil || !policy.Freeze.Active(time.Now()) {
		return
	}
	if j.inputs.expires.IsZero() || policy.Freeze.Until.Before(j.inputs.expires) {
		j.inputs.expires = policy.Freeze.Until
	}
	teams := map[string]bool{}
	for i := range r.Changes {
		// A fork's changes come from the files alone, and have no holds.
		if change := &r.Changes[i]; change.Hold == reconcile.HeldFrozen || r.Offline && !change.FollowsSource() {
			teams[change.Team] = true
		}
	}
	isReplaced := func(problem record.Problem) bool { return problem.Code == record.CodeFrozen && teams[problem.Team] }
	r.Problems, r.Existing = slices.DeleteFunc(r.Problems, isReplaced), slices.DeleteFunc(r.Existing, isReplaced)
	for team := range teams {
		advice := "merge it after that"
		if i := slices.IndexFunc(r.Held, func(held reconcile.TeamStatus) bool { return held.Name == team }); i >= 0 {
			advice += ", or have an admin list the plan id " + r.Held[i].PlanID + " under approve in " + policy.Path
		}
		problem := record.Errorf(record.CodeFrozen, record.Position{}, "the changes of %s would be held, as DNS is frozen %s; %s", team, policy.Freeze, advice)
		problem.Team = team
		r.Problems = append(r.Problems, problem)
	}
	r.Problems = record.SortProblems(r.Problems)
}
