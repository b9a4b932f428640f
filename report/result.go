package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
)

const (
	maxResultComment = 65_000
	resultStart      = "<!-- zonegate-result -->\n"
	resultEnd        = "\n---\n\n**The plan before the merge:**\n\n<!-- /zonegate-result -->\n"
)

// An edit may have taken the closing marker. The result then ends where the plan's headline starts.
var earlierResult = regexp.MustCompile(`(?ms)^<!-- zonegate-result -->\n(?:### [^\n]*)?.*?(?:^<!-- /zonegate-result -->$|(^### )|\z)`)

// WithResult puts what came of the merge above the plan in a comment, in place of any earlier result,
// and says what differed from the plan. The comment may be empty or edited. The answer has at most
// 65,000 bytes.
func WithResult(comment string, l Landing) string {
	plan := strings.ToValidUTF8(strings.ReplaceAll(comment, "\r\n", "\n"), "?")
	plan = strings.TrimLeft(earlierResult.ReplaceAllString(plan, "$1"), "\n")
	planned := findDigest(plan)
	if len(plan) > maxComment {
		// The notice and the digest go first, since the cut may leave a fence open.
		plan = planned.String() + "\n\n**This text was too long, and its end is cut.**\n\n" + plan
		plan = plan[:strings.LastIndexByte(plan[:maxComment], '\n')+1]
	}
	end := resultEnd
	if plan == "" {
		end = "\n<!-- /zonegate-result -->\n"
	}
	room := maxResultComment - len(resultStart) - len(end) - len(plan)
	return resultStart + resultPage(planned, l).render(room) + end + plan
}

func resultPage(planned digest, l Landing) *page {
	var v verdict
	errs, warnings := bySeverity(l.Problems)
	v.say(len(errs), alarmed, count(len(errs), "error"))
	v.sayChanges(Applied, l.Changes)
	if l.Resumed {
		v.otherwise("nothing was left to do")
	} else {
		v.otherwise("no DNS changes")
	}

	var notes []string
	if l.Commit != "" {
		notes = append(notes, "Commit "+code(l.Commit.Short())+" is in force.")
	}
	if len(l.With) > 0 {
		notes = append(notes, "It was applied together with "+pulls(l.With)+".")
	}
	unfinished := withOutcome(l.Changes, false)

	var altered, unplanned []reconcile.Change
	var missing int
	var same bool
	switch {
	case planned.sum == noPlan:
		notes = append(notes, "There is no plan against live DNS to compare this with.")
	case planned.sum == digestChanges(l.Changes).sum:
		if same = true; v.mood != alarmed {
			notes = append(notes, "Nothing differed from the plan.")
		}
	case l.Resumed:
		notes = append(notes, "Zonegate restarted while applying this. What it had changed by then is not counted here.")
	case planned.itemized():
		altered, unplanned, missing = planned.compare(l.Changes)
		if len(l.With) == 0 || len(altered)+missing > 0 {
			v.say(1, careful, "differs from the plan")
		}
		if missing > 0 {
			notes = append(notes, "**Planned but not made: "+count(missing, "change")+".**")
		}
	case len(l.With) > 0:
		v.say(1, careful, "may differ from the plan")
		notes = append(notes, "The changes are not exactly those of this plan, which may be the other pull requests' doing. They cannot be compared one by one.")
	default:
		v.say(1, careful, "differs from the plan")
		notes = append(notes, "**The changes are not exactly those of the plan.** They cannot be compared one by one.")
	}

	alteredSection := changeSection("Not as planned", Applied, altered)
	alteredSection.intro = "The plan showed these record sets with another change or hold."
	unplannedSection := changeSection("Not in this plan", Applied, unplanned)
	if len(l.With) > 0 {
		unplannedSection.intro = "These may be the doing of " + pulls(l.With) + "."
		alteredSection.intro += " That may be the doing of " + pulls(l.With) + "."
	}
	name := "Merged"
	if len(errs)+len(unfinished) == 0 {
		name = "Merged and applied"
	}
	p := &page{head: headline(name, v) + "\n\n" + strings.Join(notes, " "), sections: []section{
		problemSection("❌ Errors", "", rankError, errs),
		problemSection("⚠️ Warnings", "", rankWarning, warnings),
		changeSection("Not applied", Applied, unfinished),
		heldSection(l.Held, l.Changes),
		alteredSection,
		unplannedSection,
	}}
	if !same { // otherwise the plan below lists them
		applied := withOutcome(l.Changes, true)
		p.sections = append(p.sections, background(changeSection("Applied: "+count(len(applied), "change"), Applied, applied)))
	}
	return p
}

// withOutcome picks the changes that were applied, or the others. It copies none if it picks all.
func withOutcome(changes []reconcile.Change, applied bool) (picked []reconcile.Change) {
	if !slices.ContainsFunc(changes, func(c reconcile.Change) bool { return (c.Outcome == reconcile.Applied) != applied }) {
		return changes
	}
	for _, c := range changes {
		if (c.Outcome == reconcile.Applied) == applied {
			picked = append(picked, c)
		}
	}
	return picked
}

// pulls links to the first few pull requests.
func pulls(numbers []int) string {
	const most = 10
	var links []string
	for _, n := range numbers[:min(len(numbers), most)] {
		links = append(links, "#"+strconv.Itoa(n))
	}
	if len(numbers) > most {
		return strings.Join(links, ", ") + " and " + number(len(numbers)-most) + " more"
	}
	return strings.Join(links, ", ")
}

// HasResult reports whether WithResult has added a result to the comment.
func HasResult(comment string) bool { return strings.HasPrefix(comment, resultStart) }

// HasFailed reports whether the comment has a result, and that result is a failure.
func HasFailed(comment string) bool {
	return strings.HasPrefix(comment, resultStart+"### "+alarmed.icon())
}
