package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// rank says which entries survive when a page is cut: the lowest first.
type rank int

const (
	rankApproval rank = iota
	rankError
	rankDeletion
	rankNotice // policy changes, unreviewed commits, and what is missing from the plan
	rankChange
	rankWarning
	rankGraveBackground // deletions and errors that are there with or without the pull request
	rankBackground
	ranks
)

// isGrave is true for what is never folded to make a section short.
func (r rank) isGrave() bool { return r == rankError || r == rankDeletion }

const (
	unlimited = math.MaxInt
	// maxEntry and maxHeader bound single entries on a page that is cut.
	maxEntry, maxHeader = 1200, 400
	// lineWidth is where text is wrapped, because a fenced block does not wrap.
	lineWidth = 96
)

// page is a Markdown document that can be cut to size. Users' text appears only in entries, which are fenced, and in code
// spans. It is never at the start of a line, where it could pass for one of our hidden tags.
type page struct {
	// head and foot are Markdown, and are never cut.
	head, foot string
	sections   []section
}

// section is a titled block of entries. A page leaves it out if it has none.
type section struct {
	// title and intro are Markdown.
	title, intro string
	// sources is a line of Markdown below the entries.
	sources  string
	language string
	// noun names what an entry is.
	noun    string
	folded  bool
	entries []entry
}

// entry is some lines that are shown or dropped together, under a header shared with its neighbours.
type entry struct {
	header, text string
	rank         rank
	// at is where the files say it, if they do.
	at      record.Position
	counts  entryCounts
	dropped bool
}

// entryCounts says how many of its section's noun an entry stands for, and how many of those are of some kinds.
type entryCounts struct{ items, deletions, updates, held int }

func tallyOf(entries []entry) (sum entryCounts) {
	for _, e := range entries {
		sum.items += e.counts.items
		sum.deletions += e.counts.deletions
		sum.updates += e.counts.updates
		sum.held += e.counts.held
	}
	return sum
}

// including is a clause that names the deletions, or "".
func (c entryCounts) including() string {
	if c.deletions == 0 {
		return ""
	}
	return ", including " + spell.Count(c.deletions, "deletion")
}

func (p *page) add(sections ...section) {
	for _, s := range sections {
		if len(s.entries) > 0 {
			p.sections = append(p.sections, s)
		}
	}
}

// foldAfter parts a section into what stays in sight and a folded rest. Deletions and errors all stay, and so does
// as much else as fits in the given number of lines. Held changes get that room first. Updates come next,
// as they alter an answer that someone may rely on.
func (s section) foldAfter(lines int) (inSight, more section) {
	order := make([]int, len(s.entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &s.entries[i], &s.entries[j]
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.counts.held, a.counts.held), cmp.Compare(b.counts.updates, a.counts.updates))
	})
	stays, headers := make([]bool, len(s.entries)), map[string]bool{"": true}
	for _, i := range order {
		e := &s.entries[i]
		stays[i] = e.rank.isGrave() || lines > 0
		if e.rank.isGrave() {
			continue
		}
		lines -= strings.Count(e.text, "\n") + 1
		if !headers[e.header] {
			headers[e.header] = true
			lines -= 2
		}
	}

	inSight, more = s, section{language: s.language, noun: s.noun, folded: true}
	inSight.entries = nil
	for i, e := range s.entries {
		if stays[i] {
			inSight.entries = append(inSight.entries, e)
		} else {
			more.entries = append(more.entries, e)
		}
	}
	folded := tallyOf(more.entries)
	var kinds phrases
	kinds.add(folded.updates, spell.Count(folded.updates, "update"))
	kinds.add(folded.held, spell.Number(folded.held)+" held")
	more.title = "And " + spell.Count(folded.items, "more "+s.noun)
	if len(kinds) > 0 {
		more.title += " (" + strings.Join(kinds, ", ") + ")"
	}
	return inSight, more
}

// render returns the page in at most limit bytes, provided that its head, foot and titles fit.
func (p *page) render(limit int) string {
	if text := p.String(); len(text) <= limit {
		return text
	}
	p.cut(limit)
	return p.String()
}

// cut drops entries until the page fits, and puts the gravest first. It drops them all, and then takes them back
// in three rounds. In the first, each rank of each section gets a small share of the room, so that a flood of
// errors cannot hide every deletion. In the second, the ranks graver than rankNotice get up to a third each. The
// third gives out what is left, by rank.
func (p *page) cut(limit int) {
	const frame = 2*(maxBackticks+1) + 32 // a section's fences, language and blank lines
	for _, s := range p.sections {
		slices.SortStableFunc(s.entries, func(a, b entry) int { return int(a.rank - b.rank) })
		for i := range s.entries {
			e := &s.entries[i]
			e.header, e.text, e.dropped = clip(e.header, maxHeader), clip(e.text, maxEntry), true
		}
	}
	if len(p.String()) > limit/4 { // the links would crowd out what they are about
		for i := range p.sections {
			p.sections[i].sources = ""
		}
	}
	room := limit - len(p.String()) - frame*len(p.sections)
	for _, pass := range []struct {
		share int
		below rank
	}{{room / 32, ranks}, {room / 3, rankNotice}, {room, ranks}} {
		for r := range pass.below {
			for _, s := range p.sections {
				left := min(pass.share, room)
				for i := range s.entries {
					e := &s.entries[i]
					if e.rank != r || !e.dropped {
						continue
					}
					cost := len(tame(e.text)) + 1
					if i == 0 || s.entries[i-1].rank != r || s.entries[i-1].header != e.header {
						cost += len(tame(e.header)) + 2
					}
					if cost > left {
						break
					}
					e.dropped = false
					left, room = left-cost, room-cost
				}
			}
		}
	}
}

// losesGraveEntries reports whether a cut has dropped an error, a deletion or a plan id.
func (p *page) losesGraveEntries() bool {
	return slices.ContainsFunc(p.sections, func(s section) bool {
		return slices.ContainsFunc(s.entries, func(e entry) bool { return e.dropped && e.rank < rankNotice })
	})
}

func (p *page) String() string {
	var b strings.Builder
	b.WriteString(p.head + "\n")
	for _, s := range p.sections {
		s.write(&b)
	}
	if p.foot != "" {
		b.WriteString("\n" + p.foot + "\n")
	}
	return b.String()
}

func (s *section) write(b *strings.Builder) {
	if s.folded {
		b.WriteString("\n<details><summary>" + s.title + "</summary>\n")
	} else if s.title != "" {
		b.WriteString("\n#### " + s.title + "\n")
	}
	if s.intro != "" {
		b.WriteString("\n" + s.intro + "\n")
	}
	var body strings.Builder
	var header string
	var dropped []entry
	for _, e := range s.entries {
		if e.dropped {
			dropped = append(dropped, e)
			continue
		}
		if e.header != header {
			header = e.header
			if body.Len() > 0 {
				body.WriteByte('\n')
			}
			body.WriteString(tame(header) + "\n")
		}
		body.WriteString(tame(e.text) + "\n")
	}
	if body.Len() > 0 {
		fence := delimiter(body.String(), 3)
		b.WriteString("\n" + fence + s.language + "\n" + body.String() + fence + "\n")
	}
	if lost := tallyOf(dropped); lost.items > 0 {
		fmt.Fprintf(b, "\n**Not shown for lack of room: %s%s.**\n", spell.Count(lost.items, s.noun), lost.including())
	}
	if s.sources != "" {
		b.WriteString("\n" + s.sources + "\n")
	}
	if s.folded {
		b.WriteString("\n</details>\n")
	}
}

// maxBackticks is the longest run of backticks that is shown as it is. Longer runs would need
// fences that take up the page.
const maxBackticks = 15

var tooManyBackticks = strings.Repeat("`", maxBackticks+1)

func tame(text string) string {
	return strings.ReplaceAll(text, tooManyBackticks, tooManyBackticks[1:]+`\x60`)
}

// delimiter returns a run of backticks that the text does not contain.
func delimiter(text string, least int) string {
	run := strings.Repeat("`", least)
	for strings.Contains(text, run) {
		run += "`"
	}
	return run
}

// code shows a short text of a user's within a line of Markdown.
func code(text string) string { return codeSpan(clip(plain(text), 64)) }

// codeSpan is code for a text that is plain and short already.
func codeSpan(text string) string {
	text = tame(text)
	ticks := delimiter(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}
