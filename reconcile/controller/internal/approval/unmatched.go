package approval

import (
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Added is a plan id that a pull request adds to a file.
type Added struct {
	ID, File string
	// Team is "" for the policy, which can approve any team's changes.
	Team string
}

// AddedIDs lists the plan ids that after has and before lacks.
func AddedIDs(before, after *zones.Estate) []Added {
	if after.Policy == nil {
		return nil
	}
	var added []Added
	for _, id := range after.Policy.Approve {
		if before.Policy == nil || !slices.Contains(before.Policy.Approve, id) {
			added = append(added, Added{ID: id, File: after.Policy.Path})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after.Teams)) {
		for _, id := range after.Teams[name].Approve {
			if !before.Approves(name, id) {
				added = append(added, Added{ID: id, File: after.Teams[name].ApproveFile, Team: name})
			}
		}
	}
	return added
}

// MayMean reports whether the id could have been meant for a team's held changes.
func (a Added) MayMean(team reconcile.TeamStatus) bool {
	return team.PlanID != "" && (a.Team == "" || a.Team == team.Name)
}

// Unmatched is the warning for an id that releases nothing. It gives the current ids of the teams that it may have been meant for.
func (a Added) Unmatched(teams []reconcile.TeamStatus) record.Problem {
	const maxListed = 5
	var current []string
	for _, team := range teams {
		if a.MayMean(team) && len(current) < maxListed {
			current = append(current, team.PlanID+" for "+team.Name)
		}
	}
	advice := "nothing is held, so remove it"
	if len(current) > 0 {
		advice = "the held changes now have the id " + strings.Join(current, ", ") + "; put that in its place"
	}
	if slices.ContainsFunc(teams, func(team reconcile.TeamStatus) bool { return a.MayMean(team) && team.Frozen && a.Team != "" }) {
		advice = "during a freeze, only the policy's approve releases the held changes, which have the id " + strings.Join(current, ", ")
	}
	problem := record.Warnf(record.CodeApprovalUnmatched, record.Position{File: a.File}, "the plan id %s releases nothing: %s", a.ID, advice)
	problem.Team = a.Team
	return problem
}

// Matches says which plan ids have released changes so far.
type Matches struct {
	IDs map[string]bool
	// undecided holds the teams with a target that has not been read and planned with the files in force, or with
	// deletions that are neither held nor tried yet.
	undecided map[string]bool
}

// Undecided reports whether some of the changes that an id could be for are not known yet.
func (m Matches) Undecided(added Added) bool {
	return m.undecided[added.Team] || added.Team == "" && len(m.undecided) > 0
}

// Matched returns the ids that have released changes.
func (l *Ledger) Matched() Matches {
	l.mu.Lock()
	defer l.mu.Unlock()
	matches := Matches{IDs: maps.Clone(l.begun), undecided: map[string]bool{}}
	maps.Copy(matches.IDs, l.spent)
	for target := range l.held.unknown {
		t := l.held.targets[target]
		if t.planned == t.zone && !t.unread {
			continue
		}
		for team := range t.zone.Members {
			matches.undecided[team] = true
		}
	}
	for _, teams := range l.held.deleting {
		for _, team := range teams {
			matches.undecided[team] = true
		}
	}
	return matches
}
