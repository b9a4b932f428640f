package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Health is the state of a team's records.
type Health string

// Ready is in sync, Pending is held or waiting for something, and Degraded has an error.
const (
	Ready    Health = "Ready"
	Pending  Health = "Pending"
	Degraded Health = "Degraded"
)

// TeamStatus is one team's part of a Summary.
type TeamStatus struct {
	Name     string
	Health   Health
	Strategy zones.Strategy
	// Records counts its desired sets at each provider, and Held its held changes.
	Records, Held int
	// PlanID approves its held changes; "" if it has none.
	PlanID string
	// ApproveIn is the file into which PlanID is best pasted.
	ApproveIn string
	// ReplaceApprove is true if that file has an approve line already.
	ReplaceApprove bool
	// Frozen is true if a freeze holds its changes, so that only the policy can release them.
	Frozen bool
	// Reasons say why it is not Ready, the gravest first. Only the first few are kept.
	Reasons []string
}

const maxReasons = 5

// pendingCodes are the warnings that say that something is left undone.
var pendingCodes = []record.Code{record.CodeSourceUnknown, record.CodeApprovalSpent, record.CodeSuperseded, record.CodeFrozen}

// Summary joins the plans of many targets.
type Summary struct {
	// Changes are sorted by team, target, name and type.
	Changes []Change
	// Problems are sorted, errors first.
	Problems []record.Problem
	// Teams are sorted by name. zones.NoTeam is among them only if it has changes.
	Teams []TeamStatus
}

// Summarize joins plans with the estate's own problems and any others. An error that names no team
// degrades the teams of its zone or, if it names no zone either, every team.
func Summarize(estate *zones.Estate, plans []*Plan, others ...record.Problem) Summary {
	return SummarizePart(estate, plans, func(record.Problem) bool { return true }, others...)
}

// SummarizePart is Summarize with only those of the estate's, the plans' and the other problems that keep accepts.
func SummarizePart(estate *zones.Estate, plans []*Plan, keep func(record.Problem) bool, others ...record.Problem) Summary {
	var s Summary
	teams := map[string]*TeamStatus{}
	team := func(name string) *TeamStatus {
		if teams[name] == nil {
			teams[name] = &TeamStatus{Name: name, Health: Ready, Strategy: zones.FullSync}
		}
		return teams[name]
	}
	for name, t := range estate.Teams {
		team(name).Strategy = t.Strategy
	}
	s.Problems = append(estate.Problems(), others...)
	outdated := map[string]bool{}
	for _, plan := range plans {
		s.Changes = append(s.Changes, plan.Changes...)
		s.Problems = append(s.Problems, plan.Problems...)
		if zone := estate.Zones[plan.Zone]; plan.Outdated && zone != nil {
			for name, member := range zone.Members {
				outdated[name] = member.Strategy != zones.Disabled
			}
		}
		for name, count := range plan.Records {
			team(name).Records += count
		}
	}
	SortChanges(s.Changes)
	s.Problems = slices.DeleteFunc(s.Problems, func(problem record.Problem) bool { return !keep(problem) })

	ids := planIDsOf(s.Changes, plans)
	unapplied := map[string]int{}
	for i := range s.Changes {
		change := &s.Changes[i]
		status := team(change.Team)
		if change.Hold != "" {
			status.Held++
		} else if change.Outcome != Applied {
			unapplied[change.Team]++
		}
	}
	frozen := frozenByTeam(s.Changes)
	s.Problems = record.SortProblems(slices.Concat(s.Problems, holdProblems(estate, s.Changes, frozen, ids), freezeProblems(estate, frozen, ids)))
	for _, problem := range s.Problems {
		for _, name := range affectedTeams(estate, problem) {
			if problem.Severity == record.Error {
				team(name).lower(Degraded, problem.Message)
			} else if slices.Contains(pendingCodes, problem.Code) || problem.Cause == record.CauseWithheld {
				team(name).lower(Pending, problem.Message)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		t := teams[name]
		t.PlanID = ids[name]
		if t.Held > 0 {
			t.Frozen = frozen[name] > 0
			approver := approverOf(name, t.Frozen)
			t.ApproveIn, t.ReplaceApprove = approvalFile(estate, approver), hasApproveLine(estate, approver)
			verb := "add"
			if t.ReplaceApprove {
				verb = "replace the approve line with"
			}
			t.lower(Pending, fmt.Sprintf("held changes: %d; to apply them, %s approve: [%s]", t.Held, verb, t.PlanID))
		}
		if unapplied[name] > 0 {
			t.lower(Pending, fmt.Sprintf("changes not yet applied: %d", unapplied[name]))
		}
		if outdated[name] {
			t.lower(Pending, "the commit in force is being applied")
		}
		s.Teams = append(s.Teams, *t)
	}
	return s
}

func (t *TeamStatus) lower(health Health, reason string) {
	if t.Health != Degraded {
		t.Health = health
	}
	if len(t.Reasons) < maxReasons && !slices.Contains(t.Reasons, reason) {
		t.Reasons = append(t.Reasons, reason)
	}
}

func affectedTeams(estate *zones.Estate, problem record.Problem) []string {
	switch {
	case problem.Team != "":
		return []string{problem.Team}
	case problem.Severity != record.Error:
		return nil
	}
	candidates := maps.Keys(estate.Teams)
	if zone := estate.Zones[problem.Zone]; zone != nil {
		candidates = maps.Keys(zone.Members)
	}
	return slices.DeleteFunc(slices.Collect(candidates), func(name string) bool {
		return estate.Teams[name] == nil || estate.Teams[name].Strategy == zones.Disabled
	})
}

// holdProblems explains each use of the deletion guard, with the line that lifts it.
func holdProblems(estate *zones.Estate, changes []Change, frozen map[string]int, ids map[string]string) []record.Problem {
	// Deletions that are held for their number over all zones share one place, which has no target.
	type place struct {
		team string
		Target
	}
	counts, rules := map[place]int{}, map[place]GuardRule{}
	for i := range changes {
		change := &changes[i]
		if change.Hold == "" || change.rule == "" {
			continue
		}
		at := place{team: change.Team}
		if change.rule != OverTeamLimit {
			at.Target = change.Target
		}
		counts[at]++
		rules[at] = max(rules[at], change.rule)
	}
	var problems []record.Problem
	for at, count := range counts {
		where := "its zones"
		if at.Zone != "" {
			where = at.String()
		}
		problem := record.Warnf(record.CodeDeleteGuard, record.Position{}, "the deletions of %s in %s are held: %s; to apply them, %s",
			at.team, where, guardReason(estate.Zones[at.Zone], rules[at], count), approvalAdvice(estate, approverOf(at.team, frozen[at.team] > 0), ids[at.team]))
		problem.Team, problem.Zone, problem.Provider = at.team, at.Zone, at.Provider
		problems = append(problems, problem)
	}
	return problems
}

func guardReason(zone *zones.Zone, rule GuardRule, count int) string {
	switch {
	case rule == OverTeamLimit:
		return "together they are more than the team's maxDeletes"
	case zone != nil && count > zone.MaxDeletes:
		return fmt.Sprintf("%d is more than maxDeletes (%d)", count, zone.MaxDeletes)
	case rule == OverInWindow:
		return "too many of its objects have gone within 15 minutes"
	case rule == MaybeHeld:
		return "they may have been held before, and the saved state cannot say"
	case rule == OverZoneLimit:
		return "they are what is left of a larger deletion"
	}
	return fmt.Sprintf("%d is over half of its record sets there", count)
}

// approverOf returns the team whose files can release a team's held changes. zones.NoTeam has none, and stands for the policy.
func approverOf(team string, frozen bool) string {
	if frozen {
		return zones.NoTeam
	}
	return team
}

func approvalAdvice(estate *zones.Estate, team, id string) string {
	if hasApproveLine(estate, team) {
		return fmt.Sprintf("replace the approve line in %s with approve: [%s]", approvalFile(estate, team), id)
	}
	return fmt.Sprintf("add approve: [%s] to %s", id, approvalFile(estate, team))
}

// hasApproveLine reports whether the file that approvalFile names has the key already, which cannot be given twice.
func hasApproveLine(estate *zones.Estate, team string) bool {
	if t := estate.Teams[team]; t != nil && len(t.Files) > 0 {
		return t.ApproveFile != ""
	}
	return estate.Policy != nil && estate.Policy.HasApprove
}

// approvalFile returns the file into which a team's plan id is best pasted.
func approvalFile(estate *zones.Estate, team string) string {
	if t := estate.Teams[team]; t != nil && len(t.Files) > 0 {
		return cmp.Or(t.ApproveFile, t.Files[0])
	}
	if estate.Policy == nil {
		return "the policy"
	}
	return estate.Policy.Path
}
