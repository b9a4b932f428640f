package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
)

const (
	maxResultComment = 65_000
	planHeading      = "---\n\n**The plan before the merge:**\n\n"
)

// Hidden tags enclose a result and give its outcome. The outcome comes last, because earlier versions
// expect the headline right after the opening tag, and replace everything up to the closing one.
const (
	resultStart  = "<!-- zonegate-result -->\n"
	failedTag    = "<!-- zonegate-outcome:1 failed -->\n"
	succeededTag = "<!-- zonegate-outcome:1 ok -->\n"
	resultEnd    = "<!-- /zonegate-result -->\n"
)

// untaggedFailure is how a failed result starts that was written before there were outcome tags. It is a
// stored format, so it must not follow a change of the headline's icons.
const untaggedFailure = resultStart + "### ❌"

// earlierResult matches a result in a comment. Someone may have edited the closing tag away. The result
// then ends where the plan's headline starts, and the one group captures the start of that headline.
var earlierResult = regexp.MustCompile(`(?ms)^<!-- zonegate-result -->\n(?:### [^\n]*)?.*?(?:^<!-- /zonegate-result -->$|(^### )|\z)`)

// foldedBlock matches a folded section that has entries. The one group captures its first line.
var foldedBlock = regexp.MustCompile("(?ms)^(<details><summary>[^\n]*</summary>)\n\n```.*?^</details>$")

// WithResult puts what came of the merge above the plan in a comment, in place of any earlier result,
// and says what differed from the plan. The comment may be empty or edited. The answer has at most
// 65,000 bytes.
func WithResult(comment string, result MergeResult) string {
	plan := strings.ToValidUTF8(strings.ReplaceAll(comment, "\r\n", "\n"), "?")
	plan = strings.TrimLeft(earlierResult.ReplaceAllString(plan, "$1"), "\n")
	planned := findDigest(plan)
	if len(plan) > maxComment {
		// The notice and the digest go first, because the cut may leave a code block open, which would swallow them.
		plan = planned.String() + "\n\n**This text was too long, and its end is cut.**\n\n" + plan
		plan = plan[:strings.LastIndexByte(plan[:maxComment], '\n')+1]
	}
	end := "\n"
	if plan != "" {
		end += planHeading
	}
	end += outcomeTag(result) + resultEnd
	room := maxResultComment - len(resultStart) - len(end)
	p := resultPage(planned, result)
	text := p.render(room - len(plan))
	if p.losesGraveEntries() {
		// What the plan had folded matters less than what was deleted or went wrong.
		plan = foldedBlock.ReplaceAllString(plan, "$1\n\nLeft out.\n\n</details>")
		text = resultPage(planned, result).render(room - len(plan))
	}
	return resultStart + text + end + plan
}

func outcomeTag(result MergeResult) string {
	if result.Failed() {
		return failedTag
	}
	return succeededTag
}

func resultPage(planned digest, result MergeResult) *page {
	v := resultVerdict(result)
	errs, warnings := bySeverity(result.Problems)
	var notes []string
	if result.Commit != "" {
		notes = append(notes, "Commit "+code(result.Commit.Short())+" is in force.")
	}
	if len(result.With) > 0 {
		notes = append(notes, "It was applied together with "+result.others()+".")
	}
	unfinished := withOutcome(result.Changes, false)

	var altered, unplanned []reconcile.Change
	var missing int
	var same, compared bool
	switch {
	case planned.sum == noPlan:
		notes = append(notes, "There is no plan against live DNS to compare this with.")
	case planned.sum == digestChanges(result.Changes).sum:
		same = true
		if !result.Failed() {
			notes = append(notes, "Nothing differed from the plan.")
		}
	case result.Resumed:
		notes = append(notes, "Zonegate restarted while applying this. What it had changed by then is not counted here.")
	case planned.itemized():
		compared = true
		altered, unplanned, missing = planned.compare(result.Changes)
		if len(result.With) == 0 || len(altered)+missing > 0 {
			v.say(1, careful, "differs from the plan")
		}
		if missing > 0 {
			notes = append(notes, "**Planned but not made: "+spell.Count(missing, "change")+perProvider(result.Changes)+".**")
		}
	case len(result.With) > 0:
		v.say(1, careful, "may differ from the plan")
		notes = append(notes, "The changes are not exactly those of this plan, which may be the other pull requests' doing. They cannot be compared one by one.")
	default:
		v.say(1, careful, "differs from the plan")
		notes = append(notes, "**The changes are not exactly those of the plan.** They cannot be compared one by one.")
	}

	alteredSections := changeSections("Not as planned", Applied, altered)
	alteredSections[0].intro = "The plan showed these record sets with another change or hold."
	unplannedSections := changeSections("Not in this plan", Applied, unplanned)
	if len(result.With) > 0 {
		unplannedSections[0].intro = "These may be the doing of " + result.others() + "."
		alteredSections[0].intro += " That may be the doing of " + result.others() + "."
	}
	p := &page{head: headline(resultName(result), v) + "\n\n" + strings.Join(notes, " ")}
	p.add(problemSection("❌ Errors", "", rankError, errs))
	p.add(warningSections(warnings)...)
	p.add(changeSections("Not applied", Applied, unfinished)...)
	p.add(heldSections(result.Held, result.Changes)...)
	p.add(alteredSections...)
	p.add(unplannedSections...)
	switch applied := withOutcome(result.Changes, true); {
	case same: // the plan below lists them
	case compared: // each deletion is in sight already, above or in the plan
		p.add(foldedSections("Applied: ", "", Applied, applied)...)
	default:
		p.add(appliedSections(applied)...)
	}
	p.linkSources(result.Locate)
	return p
}

// perProvider qualifies a count that comes from the digest, which cannot tell one change at two providers from two.
func perProvider(changes []reconcile.Change) string {
	if len(joinProviders(changes)) < len(changes) {
		return ", counted at each provider"
	}
	return ""
}

// withOutcome returns the changes that were applied, or those that were not. If that is all of them, it
// returns the caller's slice, to spare a large copy.
func withOutcome(changes []reconcile.Change, applied bool) (picked []reconcile.Change) {
	if !slices.ContainsFunc(changes, func(c reconcile.Change) bool { return isLive(c) != applied }) {
		return changes
	}
	for _, c := range changes {
		if isLive(c) == applied {
			picked = append(picked, c)
		}
	}
	return picked
}

func isLive(c reconcile.Change) bool { return c.Outcome == reconcile.Applied && !c.Unconfirmed }

// others names the first few of the other pull requests, in the form that the forge turns into links.
func (r MergeResult) others() string {
	const most = 10
	var links []string
	for _, n := range r.With[:min(len(r.With), most)] {
		links = append(links, r.Links.PullReference(n))
	}
	if len(r.With) > most {
		return strings.Join(links, ", ") + " and " + spell.Number(len(r.With)-most) + " more"
	}
	return strings.Join(links, ", ")
}

// HasResult reports whether WithResult has added a result to the comment.
func HasResult(comment string) bool { return strings.HasPrefix(comment, resultStart) }

// HasFailed reports whether the comment has a result, and that result is a failure.
func HasFailed(comment string) bool {
	if !HasResult(comment) {
		return false
	}
	for line := range strings.Lines(earlierResult.FindString(comment)) {
		if line == failedTag || line == succeededTag {
			return line == failedTag
		}
	}
	return strings.HasPrefix(comment, untaggedFailure)
}
