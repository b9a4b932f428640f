package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// maxNameColumn keeps one long name from pushing every value out of sight.
	maxNameColumn = 40
	// maxArrow is the most bytes of two values that are shown on one line as "old → new".
	maxArrow = 60
)

// group is one team's changes at one target, deletions first, with the widths of its columns.
type group struct {
	stage                            Stage
	changes                          []*reconcile.Change
	labelWidth, nameWidth, typeWidth int
}

func groups(stage Stage, changes []reconcile.Change) iter.Seq[*group] {
	place := func(a, b *reconcile.Change) int {
		return cmp.Or(cmp.Compare(a.Team, b.Team), a.Target.Compare(b.Target))
	}
	sorted := make([]*reconcile.Change, len(changes))
	for i := range changes {
		sorted[i] = &changes[i]
	}
	slices.SortFunc(sorted, func(a, b *reconcile.Change) int {
		return cmp.Or(place(a, b), slices.Index(actions, a.Action)-slices.Index(actions, b.Action), a.Key.Compare(b.Key))
	})
	return func(yield func(*group) bool) {
		for start, end := 0, 0; start < len(sorted); start = end {
			g := &group{stage: stage}
			for ; end < len(sorted) && place(sorted[start], sorted[end]) == 0; end++ {
				c := sorted[end]
				g.labelWidth = max(g.labelWidth, len(label(stage, c)))
				g.nameWidth = max(g.nameWidth, min(len(c.Name), maxNameColumn))
				g.typeWidth = max(g.typeWidth, len(c.Type))
			}
			g.changes = sorted[start:end]
			if !yield(g) {
				return
			}
		}
	}
}

func (g *group) title() string {
	c := g.changes[0]
	title := c.Team + ": " + string(c.Zone)
	if c.Provider != "" {
		title += " at " + c.Provider
	}
	return plain(title)
}

// label is the action and whatever stops it. It stands at the left, where no long value can hide it.
func label(stage Stage, c *reconcile.Change) string {
	switch {
	case c.Hold == reconcile.HeldFrozen:
		return string(c.Action) + " (held: frozen)"
	case c.Hold != "":
		return string(c.Action) + " (held)"
	case c.Outcome == reconcile.Failed:
		return string(c.Action) + " (FAILED)"
	case c.Unconfirmed:
		return string(c.Action) + " (not confirmed)"
	case stage == Applied && c.Outcome != reconcile.Applied:
		return string(c.Action) + " (not applied)"
	case c.Approved:
		return string(c.Action) + " (approved)"
	}
	return string(c.Action)
}

// lines shows a change. Each line starts with a sign that a diff highlighter knows: - + ! or a space.
func (g *group) lines(c *reconcile.Change) []string {
	var first string
	var rest, notes []string
	more := func(sign string, values []string) {
		for _, value := range values {
			rest = append(rest, sign+strings.Repeat(" ", g.labelWidth+g.nameWidth+g.typeWidth+7)+value)
		}
	}
	sign := "!"
	if c.Action == reconcile.Update && c.Before != nil && c.After != nil {
		before, after := values(c.Before), values(c.After)
		gone, come := without(before, after), without(after, before)
		if len(gone) == 1 && len(come) == 1 && len(gone[0])+len(come[0]) <= maxArrow {
			first = gone[0] + " → " + come[0]
		} else {
			more("-", gone)
			more("+", come)
		}
		if was, now := c.Before.TTLText(), c.After.TTLText(); was != now {
			notes = append(notes, "TTL "+was+" → "+now)
		}
		if note := proxyNote(c.Before.Proxied, c.After.Proxied); note != "" {
			notes = append(notes, note)
		}
		if kept := len(before) - len(gone); kept > 0 && len(gone)+len(come) > 0 {
			notes = append(notes, spell.Count(kept, "value")+" kept")
		}
	} else if set := cmp.Or(c.After, c.Before); set != nil {
		switch c.Action {
		case reconcile.Delete:
			sign = "-"
		case reconcile.Create:
			sign = "+"
		case reconcile.Adopt:
			sign = " "
		}
		if all := values(set); len(all) > 0 {
			first = all[0]
			more(sign, all[1:])
		}
		notes = append(notes, set.Serving())
	}
	if c.From != "" {
		notes = append(notes, "from "+plain(c.From))
	}
	if c.Action == reconcile.Adopt {
		notes = append(notes, "already live")
	}
	if c.Drift {
		notes = append(notes, "undoes an outside change")
	}
	if len(notes) > 0 {
		first = strings.TrimLeft(first+"  ("+strings.Join(notes, ", ")+")", " ")
	}
	head := fmt.Sprintf("%s %-*s  %-*s  %-*s  %s", sign, g.labelWidth, label(g.stage, c),
		g.nameWidth, plain(string(c.Name)), g.typeWidth, plain(string(c.Type)), first)
	return append([]string{strings.TrimRight(head, " ")}, rest...)
}

// proxyNote says what an update does to the proxy, or "".
func proxyNote(before, after record.Switch) string {
	switch {
	case before == record.On && after == record.On:
		return "proxied"
	case before == after:
		return ""
	case after == record.On:
		return "now proxied"
	case after == record.Unset: // only between two files
		return "proxy left as it is live"
	case before == record.On:
		return "no longer proxied"
	}
	return "not proxied"
}

// values spells a set's values. Text is quoted, so that it cannot pass for a note beside it: string by string
// where its boundaries count, and else whole.
func values(set *record.Set) []string {
	var shown []string
	for _, value := range set.ExactValues() {
		switch {
		case value.Compared().Strings != "":
			shown = append(shown, strings.Trim(fmt.Sprintf("%q", value.Parts()), "[]"))
		case set.Type.IsText():
			shown = append(shown, fmt.Sprintf("%q", value.Text))
		default:
			shown = append(shown, plain(value.Text))
		}
	}
	return shown
}

func without(all, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(all), func(value string) bool {
		_, found := slices.BinarySearch(others, value)
		return found
	})
}

// approval tells a person how to approve one team's held changes. Its fields are already escaped by plain.
type approval struct{ why, where, line string }

// approvals explains the holds of those teams that have any. The changes give the reasons.
func approvals(teams []reconcile.TeamStatus, changes ...[]reconcile.Change) []approval {
	holds := map[string]reconcile.Hold{}
	for _, list := range changes {
		for i := range list {
			if list[i].Hold != "" {
				holds[list[i].Team] = list[i].Hold
			}
		}
	}
	var all []approval
	for _, t := range teams {
		if t.PlanID == "" {
			continue
		}
		why := spell.Count(t.Held, "deletion") + " held by the guard against mass deletion"
		if holds[t.Name] == reconcile.HeldFrozen {
			why = spell.Count(t.Held, "change") + " held, because DNS is frozen"
		} else if holds[t.Name] == reconcile.HeldDryRun || t.Strategy == zones.DryRun {
			why = spell.Count(t.Held, "change") + " held, because its strategy is DryRun"
		}
		file := plain(cmp.Or(t.ApproveIn, "the team's file"))
		how := "add this to " + file
		if t.ReplaceApprove {
			how = "replace the approve line in " + file + " with this"
		}
		all = append(all, approval{
			why:   plain(t.Name) + ": " + why + ".",
			where: "To go ahead, " + how + ":",
			line:  "approve: [" + plain(t.PlanID) + "]",
		})
	}
	return all
}
