package page

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

const (
	// maxRows bounds each list but the records, which are paged.
	maxRows  = 500
	pageSize = 100
	// shownRows is how much of a long list shows before its fold.
	shownRows = 5
)

// overview is the page at /.
type overview struct {
	frame
	Groups    folded[*problemGroup]
	PinRows   folded[pinRow]
	TeamRows  folded[teamRow]
	Approvals folded[report.Team]
	Waiting   folded[changeRow]
	Journal   folded[journalRow]

	Filter  filter
	Choices []choice
	// Rows are one page of the records that pass the filter.
	Rows []recordRow
	// Total records were searched, and of the Matches those from First to Last are shown.
	Total, Matches, First, Last int
	// Unsynced counts all the records that are not synced.
	Unsynced int
	// Previous and Next are the addresses of those pages, or "" if there is none.
	Previous, Next string
}

// teamRow is a team as it is shown. A reason that is a listed problem is given as a link to its entry.
type teamRow struct {
	report.Team
	ID, Tone string
	Reasons  []string
	Problems []*problemGroup
}

// choice is one of the exact filters, with the values that it offers.
type choice struct {
	Key, Chosen string
	Values      []string
}

func newOverview(s report.Status, f filter, page int, now time.Time) *overview {
	v := &overview{frame: newFrame(s, now), Filter: f}

	v.PinRows = fold(pinRows(&v.frame, s.Pins), shownRows)
	groups, entryOf := groupProblems(&s, s.Problems)
	groups, unlistedGroups := firstRows(groups)
	for _, group := range unlistedGroups {
		v.Unlisted.Problems += group.Size
	}
	v.Groups = fold(groups, shownRows)
	v.listTeams(groups, entryOf)

	changes, unlistedChanges := firstRows(s.Changes)
	v.Waiting, v.Unlisted.Changes = fold(changeRows(changes), shownRows), len(unlistedChanges)
	v.Journal = fold(journalRows(&v.frame, s.Applies), shownRows)
	v.listRecords(page)
	return v
}

func firstRows[Row any](rows []Row) (first, rest []Row) {
	n := min(len(rows), maxRows)
	return rows[:n], rows[n:]
}

// listTeams puts the teams that are worst off first.
func (v *overview) listTeams(groups []*problemGroup, entryOf map[string]string) {
	gravity := map[reconcile.Health]int{reconcile.Degraded: 2, reconcile.Pending: 1}
	teams, unlisted := firstRows(slices.SortedStableFunc(slices.Values(v.Teams), func(a, b report.Team) int {
		return cmp.Compare(gravity[b.Health], gravity[a.Health])
	}))
	byID := map[string]*problemGroup{}
	for _, group := range groups {
		byID[group.ID] = group
	}
	var rows []teamRow
	var approvals []report.Team
	for _, team := range teams {
		row := teamRow{Team: team, ID: elementID("team", team.Name), Tone: string(team.Health)}
		if team.Health == reconcile.Ready && v.HasStale() {
			row.Tone = "Stale"
		}
		for _, reason := range team.Reasons {
			switch group := byID[entryOf[reason]]; {
			case group == nil:
				row.Reasons = append(row.Reasons, reason)
			case !slices.Contains(row.Problems, group):
				row.Problems = append(row.Problems, group)
			}
		}
		rows = append(rows, row)
		if team.PlanID != "" {
			approvals = append(approvals, team)
		}
	}
	v.TeamRows, v.Approvals, v.Unlisted.Teams = fold(rows, shownRows), fold(approvals, shownRows), len(unlisted)
}

// listRecords puts the records that are not synced first.
func (v *overview) listRecords(page int) {
	var unsynced, synced []*report.Record
	for _, r := range v.allRecords() {
		if r.State == reconcile.SetSynced {
			synced = append(synced, r)
		} else {
			unsynced = append(unsynced, r)
		}
	}
	all := slices.Concat(unsynced, synced)
	v.Total, v.Unsynced = len(all), len(unsynced)
	v.Choices = []choice{
		newChoice("team", v.Filter.Team, all, func(r *report.Record) string { return r.Team }),
		newChoice("type", v.Filter.Type, all, func(r *report.Record) string { return string(r.Type) }),
		newChoice("zone", v.Filter.Zone, all, func(r *report.Record) string { return string(r.Zone) }),
		newChoice("state", v.Filter.State, all, func(r *report.Record) string { return string(stateOf(r)) }),
	}

	found := v.Filter.apply(all, v.Teams)
	pages := max(1, (len(found)+pageSize-1)/pageSize)
	page = min(max(page, 1), pages)
	v.Matches, v.First, v.Last = len(found), (page-1)*pageSize+1, min(page*pageSize, len(found))
	if page > 1 {
		v.Previous = v.Filter.address(page - 1)
	}
	if page < pages {
		v.Next = v.Filter.address(page + 1)
	}
	for _, r := range found[v.First-1 : v.Last] {
		v.Rows = append(v.Rows, newRecordRow(&v.frame, r))
	}
}

// newChoice offers each value that some record has, and the chosen one even if none has it.
func newChoice(key, chosen string, records []*report.Record, valueOf func(*report.Record) string) choice {
	values := map[string]bool{chosen: true}
	for _, r := range records {
		values[valueOf(r)] = true
	}
	delete(values, "")
	return choice{Key: key, Chosen: chosen, Values: slices.Sorted(maps.Keys(values))}
}
