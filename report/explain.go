package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// ExplainText writes an explanation for a terminal.
func ExplainText(w io.Writer, e reconcile.Explanation) error {
	_, err := io.WriteString(w, explanation(e))
	return err
}

// ExplainMarkdown writes an explanation in a fence that nothing in it can close.
func ExplainMarkdown(w io.Writer, e reconcile.Explanation) error {
	text, fence := explanation(e), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	_, err := fmt.Fprintf(w, "### Zonegate: %s\n\n%stext\n%s%[2]s\n", code(string(e.Name)), fence, text)
	return err
}

func explanation(e reconcile.Explanation) string {
	var b strings.Builder
	row := func(label, text string) { fmt.Fprintf(&b, "  %-8s %s\n", label, plain(text)) }
	b.WriteString(plain(string(e.Name)) + "\n")
	row("zone", cmp.Or(string(e.Zone), "none"))
	switch {
	case e.Ignored:
		row("team", "none: ignored")
	case e.Team == "":
		row("team", "none")
	default:
		row("team", fmt.Sprintf("%s, by the grant of %s (%s)", e.Team, e.Grant, e.Strategy))
	}
	for _, note := range e.Notes {
		row("note", note)
	}
	for _, v := range e.Views {
		b.WriteString("\nAt " + plain(v.Provider) + "\n")
		for _, want := range v.Desired {
			origin := want.At.String()
			if want.From != "" {
				origin = "from " + want.From + ", by " + origin
			}
			row("wanted", describeSet(want.Set, origin))
		}
		if len(v.Desired) == 0 {
			row("wanted", "no value")
		}
		for _, live := range v.Live {
			owner := ownership(live)
			if owner == "other" {
				owner = "owned by " + live.Owner
			}
			row("live", describeSet(live.Set, owner))
		}
		if v.Unread {
			row("live", "unknown: the provider could not be read")
		} else if len(v.Live) == 0 {
			row("live", "nothing")
		}
		for _, note := range v.Notes {
			row("note", note)
		}
	}
	if len(e.Summary.Problems) > 0 {
		b.WriteString("\n")
	}
	for _, p := range e.Summary.Problems {
		b.WriteString(plain(p.String()) + "\n")
	}
	for g := range groups(Planned, e.Summary.Changes) {
		b.WriteString("\n" + g.title() + "\n")
		for _, c := range g.changes {
			b.WriteString("  " + strings.Join(g.lines(c), "\n  ") + "\n")
		}
	}
	for _, a := range approvals(e.Summary.Teams, e.Summary.Changes) {
		fmt.Fprintf(&b, "\n%s\n%s\n  %s\n", a.why, a.where, a.line)
	}
	if len(e.Summary.Changes) == 0 && len(e.Views) > 0 && !slices.ContainsFunc(e.Views, func(v reconcile.NameView) bool { return v.Unread }) {
		b.WriteString("\nNothing would change at this name.\n")
	}
	return b.String()
}

func describeSet(set *record.Set, remark string) string {
	return fmt.Sprintf("%s %s  (%s, %s)", set.Type, strings.Join(values(set), ", "), set.Serving(), remark)
}

func ownership(live reconcile.LiveSet) string {
	switch {
	case live.Ours:
		return "ours"
	case live.Owner != "":
		return "other"
	}
	return "unmarked"
}

// ExplainJSON writes an explanation as one object, with changes, problems and teams as JSON has them.
func ExplainJSON(w io.Writer, e reconcile.Explanation) error {
	type set struct {
		Type record.Type `json:"type"`
		*Set
		Source    string `json:"source,omitempty"`
		From      string `json:"from,omitempty"`
		Ownership string `json:"ownership,omitempty"`
		Owner     string `json:"owner,omitempty"`
	}
	type view struct {
		Name   string   `json:"name"`
		Unread bool     `json:"unread"`
		Wanted []set    `json:"wanted"`
		Live   []set    `json:"live"`
		Notes  []string `json:"notes"`
	}
	views := []view{}
	for _, v := range e.Views {
		out := view{v.Provider, v.Unread, []set{}, []set{}, append([]string{}, v.Notes...)}
		for _, want := range v.Desired {
			out.Wanted = append(out.Wanted, set{Type: want.Type, Set: newJSONSet(want.Set), Source: want.At.String(), From: want.From})
		}
		for _, live := range v.Live {
			out.Live = append(out.Live, set{Type: live.Type, Set: newJSONSet(live.Set), Ownership: ownership(live), Owner: live.Owner})
		}
		views = append(views, out)
	}
	return writeJSON(w, struct {
		Name      record.Name    `json:"name"`
		Zone      record.Name    `json:"zone,omitempty"`
		Team      string         `json:"team,omitempty"`
		Grant     record.Name    `json:"grant,omitempty"`
		Strategy  zones.Strategy `json:"strategy,omitempty"`
		Ignored   bool           `json:"ignored"`
		Notes     []string       `json:"notes"`
		Providers []view         `json:"providers"`
		jsonSummary
	}{e.Name, e.Zone, e.Team, e.Grant, e.Strategy, e.Ignored, append([]string{}, e.Notes...), views, newJSONSummary(e.Summary)})
}
