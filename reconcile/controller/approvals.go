package controller

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// approvals holds the plan ids that have been acted on. An id is forgotten once no file lists it, so
// that the same changes can be approved again on purpose.
type approvals map[string]*approval

type approval struct {
	// spent is true once one of its changes was made, or none is wanted any more.
	spent bool
	// permit holds its changes that are still to be made; nil if there are none, and after a restart.
	permit *permit
}

// permit lets held changes go. It is replaced, never modified, so that passes can read it unlocked.
type permit struct {
	id, team string
	// changes holds their fingerprints, by target.
	changes map[reconcile.Target]map[string]bool
}

func (a approvals) permits() []*permit {
	var permits []*permit
	for _, approval := range a {
		if approval.permit != nil {
			permits = append(permits, approval.permit)
		}
	}
	return permits
}

func (a approvals) spentIDs() map[string]bool {
	spent := map[string]bool{}
	for id, approval := range a {
		if approval.spent {
			spent[id] = true
		}
	}
	return spent
}

func permitFor(permits []*permit, change *reconcile.Change) *permit {
	for _, p := range permits {
		if p.team == change.Team && p.changes[change.Target][change.Fingerprint()] {
			return p
		}
	}
	return nil
}

// spend cuts each permit that a pass used down to the changes that are planned and not yet made.
func (a approvals) spend(used []*permit, plan *reconcile.Plan) {
	for _, p := range used {
		approval := a[p.id]
		if plan.Unread || approval == nil || approval.permit == nil || approval.permit.changes[plan.Target] == nil {
			continue
		}
		left := map[string]bool{}
		for i := range plan.Changes {
			if change := &plan.Changes[i]; change.Approved && change.Outcome != reconcile.Applied && permitFor(used, change) == p {
				left[change.Fingerprint()] = true
			}
		}
		next := &permit{p.id, p.team, maps.Clone(approval.permit.changes)}
		approval.spent = approval.spent || len(left) < len(next.changes[plan.Target])
		if next.changes[plan.Target] = left; len(left) == 0 {
			delete(next.changes, plan.Target)
		}
		if approval.permit = next; len(next.changes) == 0 {
			approval.permit = nil
		}
	}
}

// useApprovals issues a permit for each team whose held changes have an approved, unspent id.
func (c *Controller) useApprovals() {
	if !c.memory.loaded {
		return // without the spent ids, an old approval could be used again
	}
	estate := c.force.estate
	listed, whole := listedIDs(estate)
	for id, approval := range c.approvals {
		if !listed[id] && whole {
			delete(c.approvals, id)
		} else if !listed[id] {
			approval.permit = nil
		}
	}
	if len(listed) == 0 {
		return
	}
	var plans []*reconcile.Plan
	unsettled, complete := map[string]bool{}, true
	for _, t := range c.targets {
		if t.planned == t.zone {
			plans, complete = append(plans, t.plan), complete && !t.plan.Unread
			continue
		}
		complete = false
		for team := range t.zone.Members {
			unsettled[team] = true
		}
	}
	held := reconcile.Held(plans)
	for team, id := range reconcile.PlanIDs(held) {
		if known := c.approvals[id]; !unsettled[team] && estate.Approves(team, id) && (known == nil || !known.spent && known.permit == nil) {
			c.issue(team, id, held)
		}
	}
	for _, approval := range c.approvals {
		// One that was begun before a restart, and matches nothing now, was used.
		approval.spent = approval.spent || complete && approval.permit == nil
	}
}

// listedIDs returns the plan ids in the files, and whether every file could be read.
func listedIDs(estate *zones.Estate) (listed map[string]bool, whole bool) {
	listed, whole = map[string]bool{}, true
	for _, id := range estate.Policy.Approve {
		listed[id] = true
	}
	for _, team := range estate.Teams {
		whole = whole && !team.Partial
		for _, id := range team.Approve {
			listed[id] = true
		}
	}
	return listed, whole
}

func (c *Controller) issue(team, id string, held []reconcile.Change) {
	p := &permit{id, team, map[reconcile.Target]map[string]bool{}}
	for i := range held {
		if change := &held[i]; change.Team == team {
			if p.changes[change.Target] == nil {
				p.changes[change.Target] = map[string]bool{}
			}
			p.changes[change.Target][change.Fingerprint()] = true
		}
	}
	c.approvals[id] = &approval{permit: p}
	for id := range p.changes {
		c.targets[id].mark(true)
		c.extendLandings(c.targets[id])
	}
	c.options.Log.Info("plan approved", "team", team, "plan", id)
	c.wakeTargets.send()
}

// spentProblems tells each team whose held changes have an id that is listed, but used up.
func spentProblems(estate *zones.Estate, plans []*reconcile.Plan, spent map[string]bool) []record.Problem {
	if len(spent) == 0 {
		return nil
	}
	var problems []record.Problem
	ids := reconcile.PlanIDs(reconcile.Held(plans))
	for _, team := range slices.Sorted(maps.Keys(ids)) {
		if id := ids[team]; spent[id] && estate.Approves(team, id) {
			problem := record.Warnf(record.CodeApprovalSpent, record.Position{},
				"the plan id %s has been used once; to apply the same changes again, remove it in one pull request and add it in the next", id)
			problem.Team = team
			problems = append(problems, problem)
		}
	}
	return problems
}
