package reconcile

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Tally is what the guard counts at one target, for the rule that looks at all of a team's zones. A set that is at
// several providers counts once. The zero Tally is empty, and a Tally is never modified once its plan is returned.
type Tally struct {
	teams map[string]teamTally
}

type teamTally struct {
	// limit is the team's maxDeletes.
	limit int
	// planned holds its deletions, held or not, that have not been approved.
	planned map[record.Key]bool
	// vanished holds its sets that have lost their objects and are still live, and deleted says when each of those that
	// are gone stops counting.
	vanished map[record.Key]bool
	deleted  map[record.Key]time.Time
}

// unshown returns the sets that count as unshown deletions at a time.
func (t teamTally) unshown(now time.Time) map[record.Key]bool {
	keys := joined(t.vanished, nil)
	for key, until := range t.deleted {
		if now.Before(until) {
			keys[key] = true
		}
	}
	return keys
}

// Empty reports whether there is nothing to count.
func (t Tally) Empty() bool { return len(t.teams) == 0 }

func (p *planner) tallyOf(t Tally, team string) teamTally {
	if _, begun := t.teams[team]; !begun {
		limit := zones.DefaultTeamMaxDeletes // for a team that the policy no longer has here
		if member, ok := p.zone.Members[team]; ok {
			limit = member.MaxDeletes
		}
		t.teams[team] = teamTally{limit: limit, planned: map[record.Key]bool{}, vanished: map[record.Key]bool{}, deleted: map[record.Key]time.Time{}}
	}
	return t.teams[team]
}

// tally counts the plan's deletions.
func (p *planner) tally() Tally {
	t := p.tallyRecent()
	for _, key := range p.plan.Lingering {
		team := p.teamOfUnwanted(key.Name)
		if p.isRoutine(team, key) {
			continue
		}
		p.tallyOf(t, team).vanished[key] = true
		// It may be a declared set whose deletion was held, together with those in the team's other zones.
		if p.next.Guarded[key] == MaybeHeld {
			p.tallyOf(t, team).planned[key] = true
		}
	}
	for team, deletions := range p.plan.countedDeletions() {
		ofTeam := p.tallyOf(t, team)
		for _, change := range deletions {
			if p.in.Approved.Has(change) {
				continue
			}
			ofTeam.planned[change.Key] = true
			if change.unshown {
				ofTeam.vanished[change.Key] = true
			}
		}
	}
	return t
}

func (p *planner) tallyRecent() Tally {
	t := Tally{teams: map[string]teamTally{}}
	for key, at := range p.recentDeletions() {
		p.tallyOf(t, p.teamOfUnwanted(key.Name)).deleted[key] = at.Add(guardWindow)
	}
	return t
}

// tallyUnread counts the deletions of a zone that could not be read, as far as the files and the memory show them.
// Without it, a provider that is down would let a team's deletions at the others pass for few.
func (p *planner) tallyUnread() Tally {
	t := p.tallyRecent()
	count := func(key record.Key) {
		team := p.teamOfUnwanted(key.Name)
		if !mayWant(p.desired, key) && p.zone.Members[team].Strategy != zones.DryRun && len(p.zone.RecordsAt(key.Name)) == 0 {
			p.tallyOf(t, team).planned[key] = true
		}
	}
	for key := range p.in.Memory.Guarded {
		count(key)
	}
	for key := range p.in.Memory.Removed {
		count(key)
	}
	if before := p.renderBefore(); before != nil {
		for _, set := range before.Records {
			if len(before.Zone.RecordsAt(set.Name)) == 0 { // the declared ones are in Removed
				count(set.Key())
			}
		}
	}
	for key := range p.in.Memory.Vanished {
		if team := p.teamOfUnwanted(key.Name); !wants(p.desired, key) && !p.isRoutine(team, key) {
			p.tallyOf(t, team).vanished[key] = true
		}
	}
	return t
}

// guardAcrossZones holds the deletions of each team that is over its limit, with those that are counted elsewhere.
func (p *Plan) guardAcrossZones(elsewhere []Tally, now time.Time) {
	for team, deletions := range p.countedDeletions() {
		tooManyPlanned, tooManyUnshown := overTeamLimit(team, p.Tally.teams[team].limit, append([]Tally{p.Tally}, elsewhere...), now)
		if tooManyPlanned {
			holdAll(deletions, OverTeamLimit)
		} else if tooManyUnshown {
			holdAll(onlyUnshown(deletions), OverTeamLimit)
		}
	}
}

// overTeamLimit stops counting at the limit, so that its cost does not grow with a large deletion.
func overTeamLimit(team string, limit int, tallies []Tally, now time.Time) (tooManyPlanned, tooManyUnshown bool) {
	planned, unshown := map[record.Key]bool{}, map[record.Key]bool{}
	for _, t := range tallies {
		for key := range t.teams[team].planned {
			planned[key] = true
			if len(planned) > limit {
				return true, true
			}
		}
		if len(unshown) <= limit {
			maps.Copy(unshown, t.teams[team].unshown(now))
		}
	}
	return false, len(unshown) > limit
}

// GuardAcrossZones is for a caller that plans many targets at once, and so has given Step no Elsewhere. It returns
// the plans as Step would have made them with each other's tallies.
func GuardAcrossZones(plans []*Plan, now time.Time) []*Plan {
	var tallies []Tally
	for _, plan := range plans {
		if !plan.Tally.Empty() {
			tallies = append(tallies, plan.Tally)
		}
	}
	guarded := slices.Clone(plans)
	for i, plan := range plans {
		if len(plan.DeletingTeams()) > 0 {
			guarded[i] = plan.clone()
			guarded[i].guardAcrossZones(tallies, now)
		}
	}
	return guarded
}

// DeletingTeams lists the teams of which the plan lets deletions go that count towards their limits.
func (p *Plan) DeletingTeams() []string {
	var teams []string
	for i := range p.Changes {
		if change := &p.Changes[i]; change.CountsForGuard() && change.Due() && !slices.Contains(teams, change.Team) {
			teams = append(teams, change.Team)
		}
	}
	return teams
}

// CountsForGuard reports whether the change is a deletion that counts towards its team's limits.
func (c *Change) CountsForGuard() bool { return c.counted && !c.Approved }
