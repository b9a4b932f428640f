package approval

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// releases is the rule of approval: an id releases a team's held changes if the files list it and it is not spent.
// During a freeze, only the policy can list it.
func releases(estate *zones.Estate, spent Spent, team, id string) bool {
	return estate.ApprovesAt(time.Now(), team, id) && !spent[id]
}

// Spent holds the plan ids that were used up at one moment.
type Spent map[string]bool

// Spent returns a copy of what the ledger knows now.
func (l *Ledger) Spent() Spent {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.spent)
}

// Release returns the plans as they would be if the files were in force, and the ids that release something in them. It
// spends nothing. The plans must cover every target at which their teams have held changes.
func (s Spent) Release(estate *zones.Estate, plans []*reconcile.Plan) (released []*reconcile.Plan, matched map[string]bool) {
	matched = map[string]bool{}
	released = reconcile.ReleaseApproved(plans, func(team, id string) bool {
		matched[id] = releases(estate, s, team, id)
		return matched[id]
	})
	return released, matched
}

// Problems warns each team whose held changes have an id that the files list, but that is used up.
func (s Spent) Problems(estate *zones.Estate, plans []*reconcile.Plan) []record.Problem {
	if len(s) == 0 {
		return nil
	}
	var problems []record.Problem
	ids := reconcile.PlanIDs(reconcile.Held(plans))
	for _, team := range slices.Sorted(maps.Keys(ids)) {
		if id := ids[team]; s[id] && estate.Approves(team, id) {
			problem := record.Warnf(record.CodeApprovalSpent, record.Position{},
				"the plan id %s has been used once; to apply the same changes again, remove it in one pull request and add it in the next", id)
			problem.Team = team
			problems = append(problems, problem)
		}
	}
	return problems
}
