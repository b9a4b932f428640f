package page

import (
	"strconv"

	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// maxApart is how many problems of one kind are listed one by one. More become one entry.
const maxApart = 3

// problemRow is one problem, with the place that it is about.
type problemRow struct {
	record.Problem
	File link
}

// problemGroup is one entry of the list of problems. It shows First, and has Others in a fold.
type problemGroup struct {
	ID     string
	First  problemRow
	Others []problemRow
	// Size counts First, Others, and those that were too many to list.
	Size int
	// Zones and Teams count those that the problems concern.
	Zones, Teams int
}

// problemKind is what like problems share.
type problemKind struct {
	severity record.Severity
	code     record.Code
	provider string
}

func kindOf(p record.Problem) problemKind {
	return problemKind{severity: p.Severity, code: p.Code, provider: p.Provider}
}

// isOutage is true of the kinds whose problems have one cause, however few they are.
func (k problemKind) isOutage() bool {
	return k.code == record.CodeProviderUnavailable || k.code == record.CodeProviderAuth
}

// groupProblems joins like problems, and keeps the order of their first ones. It lists up to maxRows problems in folds,
// beside the first of each entry. It also returns the ID of the entry that has each message.
func groupProblems(s *report.Status, problems []record.Problem) (groups []*problemGroup, entryOf map[string]string) {
	sizes := map[problemKind]int{}
	for _, p := range problems {
		sizes[kindOf(p)]++
	}
	byID, entryOf := map[string]*problemGroup{}, map[string]string{}
	seen := map[[3]string]bool{}
	isNew := func(id, what, name string) bool {
		key := [3]string{id, what, name}
		wasSeen := seen[key]
		seen[key] = true
		return name != "" && !wasSeen
	}
	folded := 0
	for _, p := range problems {
		kind := kindOf(p)
		id := elementID("problem", string(p.Severity), string(p.Code), p.Provider)
		if !kind.isOutage() && sizes[kind] <= maxApart {
			id = elementID("problem", id, p.Message, p.Team, p.File, strconv.Itoa(p.Line))
		}
		group := byID[id]
		switch {
		case group == nil:
			group = &problemGroup{ID: id, First: problemRow{Problem: p, File: fileLink(s, p.Position)}}
			byID[id] = group
			groups = append(groups, group)
		case folded < maxRows:
			group.Others = append(group.Others, problemRow{Problem: p, File: fileLink(s, p.Position)})
			folded++
		}
		group.Size++
		entryOf[p.Message] = id
		if isNew(id, "zone", string(p.Zone)) {
			group.Zones++
		}
		if isNew(id, "team", p.Team) {
			group.Teams++
		}
	}
	// An error that names no team shows in the reasons of those that it degrades.
	for _, team := range s.Teams {
		for _, reason := range team.Reasons {
			if group := byID[entryOf[reason]]; group != nil && isNew(group.ID, "team", team.Name) {
				group.Teams++
			}
		}
	}
	return groups, entryOf
}

// Unlisted counts the problems of the entry that the page leaves to /raw.
func (g *problemGroup) Unlisted() int { return g.Size - 1 - len(g.Others) }

// More counts the problems beside the first.
func (g *problemGroup) More() int { return g.Size - 1 }
