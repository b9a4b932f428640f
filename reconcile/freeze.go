package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// holdFrozen holds, during a freeze, every change but the update of a set of ours that follows a source. It runs after the
// guard, so the guard's holds are remembered and outlast the freeze. Whatever is held for another reason counts as frozen
// too, since only the policy can release anything now.
func (p *planner) holdFrozen() {
	if !p.zone.Freeze.Active(p.in.Now) {
		return
	}
	p.plan.Freeze = p.zone.Freeze
	for i := range p.plan.Changes {
		if change := &p.plan.Changes[i]; change.Hold != "" || !change.FollowsSource() {
			change.Hold = HeldFrozen
		}
	}
	// Tidying up waits. What depends on a change goes only if that change is made.
	p.plan.markerRemovals = slices.DeleteFunc(p.plan.markerRemovals, func(r markerRemoval) bool { return len(r.after) == 0 })
}

// FollowsSource reports whether the change only updates a set that is ours already, and that follows a source. A freeze
// lets such a change through.
func (c *Change) FollowsSource() bool {
	return c.Action == Update && c.From != "" && c.mark.After == nil && !c.claims
}

// frozenByTeam counts the changes that the freeze holds.
func frozenByTeam(changes []Change) map[string]int {
	counts := map[string]int{}
	for i := range changes {
		if changes[i].Hold == HeldFrozen {
			counts[changes[i].Team]++
		}
	}
	return counts
}

// freezeProblems tells each team with frozen changes when they will be made, and how to release them sooner.
func freezeProblems(estate *zones.Estate, frozen map[string]int, ids map[string]string) []record.Problem {
	if estate.Policy == nil {
		return nil
	}
	var problems []record.Problem
	for team := range frozen {
		problem := record.Warnf(record.CodeFrozen, record.Position{}, "the changes of %s are held, as DNS is frozen %s; to apply them sooner, %s",
			team, estate.Policy.Freeze, approvalAdvice(estate, zones.NoTeam, ids[team]))
		problem.Team = team
		problems = append(problems, problem)
	}
	return problems
}
