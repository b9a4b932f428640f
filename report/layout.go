package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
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
	rankBackground
	ranks
)

const (
	unlimited = math.MaxInt
	// maxEntry and maxHeader bound single entries on a page that is cut.
	maxEntry, maxHeader = 1200, 400
)

// page is a Markdown document that can be cut to size. Users' text appears only in entries, which
// are fenced, and never at the start of a line, where it could pass for one of our hidden tags.
type page struct {
	// head and foot are Markdown, and are never cut.
	head, foot string
	sections   []section
}

// section is a titled block of entries. Without entries it is left out.
type section struct {
	// title and intro are Markdown.
	title, intro string
	language     string
	// noun names what an entry is.
	noun    string
	folded  bool
	entries []entry
}

// entry is some lines that are shown or dropped together, under a header shared with its neighbours.
type entry struct {
	header, text string
	rank         rank
	dropped      bool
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

func (p *page) String() string {
	var b strings.Builder
	b.WriteString(p.head + "\n")
	for _, s := range p.sections {
		if len(s.entries) > 0 {
			s.write(&b)
		}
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
	var dropped, deletions int
	for _, e := range s.entries {
		if e.dropped {
			dropped++
			if e.rank == rankDeletion {
				deletions++
			}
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
	if dropped > 0 {
		among := ""
		if deletions > 0 {
			among = ", including " + count(deletions, "deletion")
		}
		fmt.Fprintf(b, "\n**Not shown for lack of room: %s%s.**\n", count(dropped, s.noun), among)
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
func code(text string) string {
	text = tame(clip(plain(text), 64))
	ticks := delimiter(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}
