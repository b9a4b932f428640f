package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
)

// linesInSight is how many lines of a long section are shown before the rest is folded.
const linesInSight = 20

// changeSections lays out changes for a quick reading: the diff, the part of it that is folded, and the lists of the
// zones that share a change. Deletions and failures are never folded, nor are the zones in which they happen.
func changeSections(title string, stage Stage, changes []reconcile.Change) []section {
	diff, graveZones, otherZones := changeDiff(stage, changes)
	diff.title = title
	diff, more := diff.foldAfter(linesInSight)
	return []section{diff, graveZones, more, otherZones}
}

// appliedSections is changeSections with nothing but deletions in sight.
func appliedSections(changes []reconcile.Change) []section {
	diff, graveZones, otherZones := changeDiff(Applied, changes)
	diff, more := diff.foldAfter(0)
	diff.title, more.title = "Deleted", "Applied: "+spell.Count(tallyOf(more.entries).items, "change")
	if len(diff.entries) > 0 {
		more.title = "Also applied: " + spell.Count(tallyOf(more.entries).items, "change")
	}
	return []section{diff, graveZones, background(more), background(otherZones)}
}

// foldedSections folds all the changes away. Its title counts them between a prefix and a suffix, and names the deletions.
func foldedSections(prefix, suffix string, stage Stage, changes []reconcile.Change) []section {
	diff, graveZones, zones := changeDiff(stage, changes)
	total := tallyOf(diff.entries)
	diff.title = prefix + spell.Count(total.items, "change") + total.including() + suffix
	if total.deletions == total.items {
		diff.title = prefix + spell.Count(total.items, "deletion") + suffix
	}
	zones.title = "The zones of those changes"
	zones.entries = slices.Concat(graveZones.entries, zones.entries)
	return []section{background(diff), background(zones)}
}

// changeDiff shows each change once. Where one stands for many zones, they are listed in graveZones if it is a
// deletion or has failed, and else in otherZones.
func changeDiff(stage Stage, changes []reconcile.Change) (diff, graveZones, otherZones section) {
	diff = section{language: "diff", noun: "change"}
	graveZones = section{language: "text", noun: "zone"}
	otherZones = section{language: "text", noun: "zone", folded: true}
	spreads, rest := joinZones(joinProviders(changes))
	for i, s := range spreads {
		zones, header := spell.Count(len(s.zones), "zone"), zoneWord+" is each of:"
		otherZones.title = "The " + zones
		if len(spreads) > 1 {
			list := "list " + strconv.Itoa(i+1)
			zones, header = zones+" ("+list+")", "In "+list+", "+header
			otherZones.title = "The lists of zones"
		}
		title := s.teams + ": " + zones
		if providers := s.patterns[0].Provider; providers != "" {
			title += " at " + providers
		}
		gravest := rankChange
		for g := range groups(stage, s.patterns) {
			for _, c := range g.changes {
				diff.entries = append(diff.entries, changeEntry(g, c, plain(title), len(s.zones)))
				gravest = min(gravest, changeRank(c))
			}
		}
		if gravest < rankChange {
			graveZones.entries = append(graveZones.entries, packed(header, s.zones, gravest)...)
		} else {
			otherZones.entries = append(otherZones.entries, packed(header, s.zones, gravest)...)
		}
	}
	for g := range groups(stage, rest) {
		title := g.title()
		for _, c := range g.changes {
			diff.entries = append(diff.entries, changeEntry(g, c, title, 1))
		}
	}
	return diff, graveZones, otherZones
}

func changeEntry(g *group, c *reconcile.Change, title string, zones int) entry {
	e := entry{
		header: "@@ " + title + " @@",
		text:   strings.Join(g.lines(c), "\n"),
		rank:   changeRank(c),
		at:     c.At,
		counts: entryCounts{items: zones},
	}
	if c.Action == reconcile.Delete {
		e.counts.deletions = zones
	}
	if c.Action == reconcile.Update {
		e.counts.updates = zones
	}
	if c.Hold != "" {
		e.counts.held = zones
	}
	return e
}

func changeRank(c *reconcile.Change) rank {
	switch {
	case c.Action == reconcile.Delete:
		return rankDeletion
	case c.Outcome == reconcile.Failed:
		return rankError
	}
	return rankChange
}

// packed lists names under a header, as many to a line as fit.
func packed(header string, names []string, r rank) []entry {
	var entries []entry
	for _, name := range names {
		name = plain(name)
		last := len(entries) - 1
		if last >= 0 && len(entries[last].text)+len(name)+2 <= lineWidth {
			entries[last].text += "  " + name
			entries[last].counts.items++
		} else {
			entries = append(entries, entry{header: header, text: "  " + name, rank: r, counts: entryCounts{items: 1}})
		}
	}
	return entries
}

// heldOnce counts each team's held changes as the headline does, once for all providers. A team keeps its own count if
// some of its held changes are not among those given.
func heldOnce(teams []reconcile.TeamStatus, changes []reconcile.Change) []reconcile.TeamStatus {
	byTeam := func(changes []reconcile.Change) map[string]int {
		held := map[string]int{}
		for i := range changes {
			if changes[i].Hold != "" {
				held[changes[i].Team]++
			}
		}
		return held
	}
	each, once := byTeam(changes), byTeam(joinProviders(changes))
	teams = slices.Clone(teams)
	for i, team := range teams {
		if team.Held == each[team.Name] {
			teams[i].Held = once[team.Name]
		}
	}
	return teams
}
