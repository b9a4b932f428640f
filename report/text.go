package report

import (
	"bufio"
	"io"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// style is an ANSI escape sequence; "" leaves text as it is.
type style string

const (
	bold   style = "\x1b[1m"
	red    style = "\x1b[31m"
	green  style = "\x1b[32m"
	yellow style = "\x1b[33m"
	reset  style = "\x1b[0m"
)

var (
	signStyles = map[byte]style{'-': red, '+': green, '!': yellow}
	moodStyles = [...]style{calm: green, careful: yellow, alarmed: red}
)

// Text writes a summary for a terminal: problems, the diff, held changes, and last a one-line verdict.
func Text(w io.Writer, stage Stage, s reconcile.Summary, colour bool) error {
	out := bufio.NewWriter(w) // keeps its first error for Flush
	line := func(look style, text string) {
		if colour && look != "" {
			text = string(look) + text + string(reset)
		}
		_, _ = out.WriteString(text)
		_ = out.WriteByte('\n')
	}
	for _, p := range foldAlike(s.Problems) {
		look := yellow
		if p.Severity == record.Error {
			look = red
		}
		line(look, plain(p.String()))
	}
	if len(s.Problems) > 0 {
		line("", "")
	}
	for g := range groups(stage, s.Changes) {
		line(bold, g.title())
		for _, c := range g.changes {
			for _, text := range g.lines(c) {
				line(signStyles[text[0]], "  "+text)
			}
		}
		line("", "")
	}
	for _, a := range approvals(s.Teams, s.Changes) {
		line(yellow, a.why)
		line("", a.where)
		line(bold, "  "+a.line)
		line("", "")
	}
	v := summaryVerdict(stage, s)
	line(bold+moodStyles[v.mood], v.sentence()+".")
	return out.Flush()
}
