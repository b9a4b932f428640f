package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// StatusText shows a status, without its records, as plain text of at most limit bytes. If it must cut,
// it keeps Degraded teams and errors first, and says what is missing.
func StatusText(s Status, limit int) string {
	health, sentence := s.Verdict()
	head := fmt.Sprintf("%s: %s.\n\n%s\n", health, sentence, statusFacts(s))
	sections := statusSections(s)
	if text := joinStatus(head, sections); len(text) <= limit {
		return text
	}
	cutStatus(head, sections, limit)
	text := joinStatus(head, sections)
	if len(text) <= limit {
		return text
	}
	// The text is still too long, so not even the head and the list of what was cut fit.
	const notice = "\n(cut)\n"
	if limit < len(notice) {
		return ""
	}
	return strings.ToValidUTF8(text[:limit-len(notice)], "") + notice
}

// StatusMarkdown shows all that StatusText does, in the manner of the comment.
func StatusMarkdown(s Status) string {
	p := page{head: headline("Zonegate", s.verdict())}
	p.sections = append([]section{{entries: []entry{{text: statusFacts(s)}}}}, statusSections(s)...)
	for i := range p.sections {
		p.sections[i].language = "text"
	}
	return p.render(unlimited)
}

func statusFacts(s Status) string {
	const most = 300
	noCommit := "none in force"
	if s.Leader != "" && len(s.Problems)+s.Omitted.Problems == 0 {
		// Nothing else says why, and this is the first status that a new installation shows.
		noCommit += ", because no merged zone files have been seen yet"
	}
	text := fmt.Sprintf("Owner:   %s\nLeader:  %s\nCommit:  %s\nWAN IP:  %s",
		clip(plain(s.Owner), most),
		cmp.Or(clip(plain(s.Leader), most), "none, so nothing is being applied"),
		cmp.Or(clip(plain(string(s.Commit)), most), noCommit),
		clip(plain(s.WAN.String()), most))
	if !s.Freeze.Until.IsZero() {
		text += "\nFrozen:  " + clip(plain(zones.Freeze(s.Freeze).String()), most)
	}
	var stale []string
	for _, reading := range staleReadings(s.Readings) {
		stale = append(stale, reading.Title())
	}
	if len(stale) > 0 {
		text += "\nStale:   " + clip(plain(strings.Join(stale, ", ")), most)
	}
	s.Omitted.Records, s.Omitted.Unwanted = 0, 0 // none are shown anyway
	if cut := s.Omitted.String(); cut != "" {
		text += "\nThis copy of the status is shortened. It lacks " + cut + "."
	}
	return text
}

// The ranks of a status's entries, the gravest first.
const (
	statusDegraded rank = iota
	statusError
	statusHeld
	statusChange
	statusWarning
	statusBackground
	statusRanks
)

// statusSections gives all the entries of a section the same header.
func statusSections(s Status) []section {
	problems := section{title: "Problems", noun: "problem"}
	for _, p := range foldAlike(s.Problems) {
		e := entry{text: statusProblem(p), rank: statusWarning}
		if p.Severity == record.Error {
			e.rank = statusError
		}
		problems.entries = append(problems.entries, e)
	}

	held := section{title: "Held until approved", noun: "approval line"}
	for _, t := range s.Teams {
		for _, a := range approvals([]reconcile.TeamStatus{{Name: t.Name, Strategy: t.Strategy, PlanID: t.PlanID, ApproveIn: t.ApproveIn, ReplaceApprove: t.ReplaceApprove, Held: t.Held}}) {
			held.entries = append(held.entries, entry{text: a.why + "\n  " + a.where + "\n    " + a.line, rank: statusHeld})
		}
	}

	changes := section{title: "Changes not applied", noun: "change"}
	for i := range s.Changes {
		changes.entries = append(changes.entries, entry{text: statusChangeLine(&s.Changes[i]), rank: statusChange})
	}

	applies := section{title: "Recent applies", noun: "recent apply line"}
	for _, a := range s.Applies {
		text := fmt.Sprintf("%s  %s at %s: %s; commit %s", a.Time.UTC().Format(time.RFC3339), a.Zone, a.Provider, a.Counts(), a.Commit.Short())
		if a.Pull != 0 {
			text += ", pull request " + a.PullReference()
		}
		if len(a.Teams) > 0 {
			text += "; " + strings.Join(a.Teams, ", ")
		}
		applies.entries = append(applies.entries, entry{text: plain(text), rank: statusBackground})
	}
	return []section{teamTable(s.Teams), problems, held, changes, applies}
}

func teamTable(teams []Team) section {
	width := len("TEAM")
	for _, t := range teams {
		width = max(width, min(len(plain(t.Name)), maxNameColumn))
	}
	row := func(name, health, strategy, records, held, reason string) string {
		return strings.TrimRight(fmt.Sprintf("%-*s  %-8s  %-8s  %7s  %6s  %s", width, plain(name), plain(health), plain(strategy), records, held, plain(reason)), " ")
	}
	table := section{title: "Teams", noun: "team"}
	header := row("TEAM", "HEALTH", "STRATEGY", "RECORDS", "HELD", "REASON")
	for _, t := range teams {
		var reason string
		if len(t.Reasons) > 0 {
			reason = t.Reasons[0]
		}
		if len(t.Reasons) > 1 {
			reason += " (and more)"
		}
		e := entry{header: header, text: row(t.Name, string(t.Health), string(t.Strategy), spell.Number(t.Records), spell.Number(t.Held), reason), rank: statusHeld}
		switch t.Health {
		case reconcile.Degraded:
			e.rank = statusDegraded
		case reconcile.Ready:
			e.rank = statusBackground
		}
		table.entries = append(table.entries, e)
	}
	return table
}

func statusProblem(p record.Problem) string {
	text := p.String()
	var about []string
	for _, part := range [][2]string{{"team ", p.Team}, {"zone ", string(p.Zone)}, {"provider ", p.Provider}, {"", p.Object}} {
		if part[1] != "" {
			about = append(about, part[0]+part[1])
		}
	}
	if len(about) > 0 {
		text += " (" + strings.Join(about, ", ") + ")"
	}
	return plain(text)
}

func statusChangeLine(c *Change) string {
	state := "failed"
	if c.Held {
		state = "held"
	}
	var sets []string
	for _, set := range []*Set{c.Before, c.After} {
		if set != nil {
			whole := set.recordSet(c.Type)
			sets = append(sets, fmt.Sprintf("%s (%s)", strings.Join(values(whole), ", "), whole.Serving()))
		}
	}
	return plain(fmt.Sprintf("%s: %s (%s) %s %s at %s: %s", c.Team, c.Action, state, c.Name, c.Type, c.Provider, strings.Join(sets, " -> ")))
}

func joinStatus(head string, sections []section) string {
	var b strings.Builder
	var cut phrases
	b.WriteString(head)
	for _, s := range sections {
		shown := 0
		for _, e := range s.entries {
			if e.dropped {
				continue
			}
			shown++
			if shown == 1 {
				b.WriteString(statusHeading(s))
			}
			b.WriteString(e.text + "\n")
		}
		cut.add(len(s.entries)-shown, spell.Count(len(s.entries)-shown, s.noun))
	}
	if len(cut) > 0 {
		b.WriteString("\nNot shown for lack of room: " + strings.Join(cut, ", ") + ".\n")
	}
	return b.String()
}

// statusHeading returns the heading of a section, which must have entries. For a table it is the header row.
func statusHeading(s section) string {
	return "\n" + cmp.Or(s.entries[0].header, s.title+":") + "\n"
}

// cutStatus drops entries until the text fits, and puts the gravest first. It drops them all, and then takes them
// back in three rounds. In the first, Degraded teams and errors each get up to a third of the room. In the second,
// every rank gets a small share, so that a flood of errors cannot hide the approval lines. The third gives out
// what is left, by rank.
func cutStatus(head string, sections []section, limit int) {
	room := limit
	for _, s := range sections {
		slices.SortStableFunc(s.entries, func(a, b entry) int { return int(a.rank - b.rank) })
		for i := range s.entries {
			e := &s.entries[i]
			e.text, e.dropped = clip(e.text, max(limit/8, 200)), true
		}
		if len(s.entries) > 0 {
			room -= len(statusHeading(s))
		}
	}
	room -= len(joinStatus(head, sections)) // the list of cuts is at its longest now
	for _, pass := range []struct {
		share int
		below rank
	}{{room / 3, statusHeld}, {room / 32, statusRanks}, {room, statusRanks}} {
		for r := range pass.below {
			for _, s := range sections {
				left := min(pass.share, room)
				for i := range s.entries {
					e := &s.entries[i]
					if cost := len(e.text) + 1; e.rank == r && e.dropped && cost <= left {
						e.dropped, left, room = false, left-cost, room-cost
					}
				}
			}
		}
	}
}
