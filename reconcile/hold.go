package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// minGuardedShare is the fewest deletions for which losing over half of a team's sets is held.
const minGuardedShare = 3

// hold marks the changes that wait for approval: all of a DryRun team's, and a team's deletions if
// there are too many.
func (p *planner) hold() {
	deletions := map[string][]*Change{}
	routine := func(c *Change) bool { return p.Desired.Transient(c.Team, c.Key) }
	for changes := range byName(p.plan.Changes) {
		team := changes[0].Team
		if p.zone.Members[team].Strategy == zones.DryRun {
			for i := range changes {
				changes[i].Hold = HeldDryRun
			}
		} else if lost := slices.DeleteFunc(losses(changes), routine); len(lost) > 0 {
			deletions[team] = append(deletions[team], lost...)
		}
	}
	for team, lost := range deletions {
		if n := len(lost); n > p.zone.MaxDeletes || n >= minGuardedShare && 2*n > p.owned[team] || p.stillGuarded(lost) {
			for _, change := range lost {
				change.Hold = HeldGuard
			}
		}
	}
}

// stillGuarded reports whether enough of the deletions were held before for the hold to stand.
func (p *planner) stillGuarded(lost []*Change) bool {
	held := 0
	for _, change := range lost {
		if p.Guarded != nil && p.Guarded(change.Key) {
			held++
		}
	}
	return held >= minGuardedShare
}

// losses returns the deletions at one name that are not a change of type. A created set accounts for
// those that it cannot stand beside, or else for one.
func losses(changes []Change) []*Change {
	var lost []*Change
	for i := range changes {
		if changes[i].Action == Delete {
			lost = append(lost, &changes[i])
		}
	}
	spare := 0
	for _, created := range changes {
		clashes := func(c Change) bool { return c.Action == Delete && c.Type.Clashes(created.Type) }
		switch {
		case created.Action != Create:
		case slices.ContainsFunc(changes, clashes):
			lost = slices.DeleteFunc(lost, func(c *Change) bool { return clashes(*c) })
		default:
			spare++
		}
	}
	return lost[min(spare, len(lost)):]
}

// Release returns the plan with the approved held changes let go. The held changes at one name go
// together or not at all, as one may make room for another.
func (p *Plan) Release(approved func(*Change) bool) *Plan {
	released := p.clone()
	for changes := range byName(released.Changes) {
		if slices.ContainsFunc(changes, func(c Change) bool { return c.Hold != "" && !approved(&c) }) {
			continue
		}
		for i := range changes {
			if changes[i].Hold != "" {
				changes[i].Hold, changes[i].Approved = "", true
			}
		}
	}
	return released
}

// Postpone returns the plan with the changes for which wait gives a problem marked as Failed, so
// that Apply leaves them, and with them any deletion or creation that they are bound to.
func (p *Plan) Postpone(wait func(*Change) *record.Problem) *Plan {
	postponed := p.clone()
	for _, s := range postponed.steps() {
		for _, change := range s.changes {
			if problem := wait(change); problem != nil {
				postponed.Problems = append(postponed.Problems, *problem)
				s.settle(Failed)
			}
		}
	}
	return postponed
}

// ReleaseApproved lets go the held changes of each team whose plan id is approved. The plans must
// cover every target where those teams have held changes.
func ReleaseApproved(plans []*Plan, approved func(team, id string) bool) []*Plan {
	teams := map[string]bool{}
	for team, id := range PlanIDs(Held(plans)) {
		if approved(team, id) {
			teams[team] = true
		}
	}
	if len(teams) == 0 {
		return plans
	}
	released := make([]*Plan, len(plans))
	for i, plan := range plans {
		released[i] = plan.Release(func(c *Change) bool { return teams[c.Team] })
	}
	return released
}

// Held collects the plans' held changes.
func Held(plans []*Plan) []Change {
	var held []Change
	for _, plan := range plans {
		for i := range plan.Changes {
			if plan.Changes[i].Hold != "" {
				held = append(held, plan.Changes[i])
			}
		}
	}
	return held
}

func (p *Plan) clone() *Plan {
	clone := *p
	clone.Changes, clone.Problems = slices.Clone(p.Changes), slices.Clone(p.Problems)
	return &clone
}
