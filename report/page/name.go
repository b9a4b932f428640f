package page

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// namePage is all that the status has about one name.
type namePage struct {
	frame
	Name    record.Name
	Rows    []recordRow
	PinRows folded[pinRow]
	Groups  folded[*problemGroup]
	// Approvals are the teams that have a held change at the name.
	Approvals folded[report.Team]
	Journal   folded[journalRow]
	// JournalIsCut is true if changes of the name may be among those that the journal no longer lists.
	JournalIsCut bool
}

func newNamePage(s report.Status, name record.Name, now time.Time) *namePage {
	const shownEntries = 20
	v := &namePage{frame: newFrame(s, now), Name: name}
	v.Home = "./"
	for _, r := range v.allRecords() {
		if r.Name == name {
			v.Rows = append(v.Rows, newRecordRow(&v.frame, r))
		}
	}

	v.PinRows.First = pinRows(&v.frame, slices.DeleteFunc(slices.Clone(s.Pins), func(pin report.StatusPin) bool { return pin.Name != name }))

	problems := slices.DeleteFunc(slices.Clone(s.Problems), func(p record.Problem) bool {
		return p.Name != name && !slices.ContainsFunc(v.Rows, func(row recordRow) bool { return concerns(p, row) })
	})
	groups, _ := groupProblems(&s, problems)
	v.Groups = fold(groups, shownRows)

	for _, team := range s.Teams {
		isHeldHere := func(c report.Change) bool { return c.Held && c.Name == name && c.Team == team.Name }
		if team.PlanID != "" && slices.ContainsFunc(s.Changes, isHeldHere) {
			v.Approvals.First = append(v.Approvals.First, team)
		}
	}

	v.Journal = fold(journalRows(&v.frame, report.AppliesAt(s.Applies, name)), shownEntries)
	v.JournalIsCut = s.Omitted.Applies+s.DroppedApplies > 0 || slices.ContainsFunc(s.Applies, func(a report.Apply) bool {
		return a.OmittedChanges > 0 && name.Within(a.Zone)
	})
	return v
}

// concerns reports whether a problem that names no set bears on a row: it is one of the row's whole target, or an error
// of the team that may be why the set is kept.
func concerns(p record.Problem, row recordRow) bool {
	ofTarget := p.Zone == row.Zone && p.Provider == row.Provider && (p.Team == "" || p.Team == row.Team)
	keepsIt := row.State == reconcile.SetKept && p.Team == row.Team && p.Severity == record.Error
	return p.Name == "" && (ofTarget || keepsIt)
}
