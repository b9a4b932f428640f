package report

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// problemSection lists problems. One that is the same in many zones is told once, with all the zones below it.
func problemSection(title, intro string, r rank, problems []record.Problem) section {
	s := section{title: title, intro: intro, language: "text", noun: "problem"}
	if r != rankNotice { // each zone that could not be read is named
		problems = foldAlike(problems)
	}
	text := func(p record.Problem, message string) string {
		message = fmt.Sprintf("%s [%s]", message, p.Code)
		if r == rankBackground { // errors and warnings share the section
			message = string(p.Severity) + ": " + message
		}
		if p.File != "" {
			message = p.Position.String() + ": " + message
		}
		return bullet(message)
	}
	patterns, zonesOf := make([]string, len(problems)), map[string][]string{}
	for i, p := range problems {
		if p.Zone != "" && (r == rankError || r == rankNotice) {
			patterns[i] = text(p, record.MaskName(p.Message, string(p.Zone), zoneWord))
			zonesOf[patterns[i]] = append(zonesOf[patterns[i]], string(p.Zone))
		}
	}

	var widespread []entry
	told := map[string]bool{}
	for i, p := range problems {
		pattern := patterns[i]
		switch zones := zonesOf[pattern]; {
		case len(zones) < minAlike:
			s.entries = append(s.entries, entry{text: text(p, p.Message), rank: problemRank(p, r), at: p.Position, counts: entryCounts{items: 1}})
		case !told[pattern]:
			told[pattern] = true
			lines := packed(pattern+"\n  In "+spell.Count(len(zones), "zone")+":", slices.Sorted(slices.Values(zones)), r)
			lines[0].at = p.Position
			widespread = append(widespread, lines...)
		}
	}
	s.entries = append(s.entries, widespread...)
	return s
}

func problemRank(p record.Problem, ofSection rank) rank {
	switch {
	case ofSection == rankWarning && (p.Code == record.CodeApprovalUnmatched || isWithheldByPin(p)):
		return rankNotice // the warnings of hundreds of held zones must not crowd it out
	case ofSection == rankBackground && p.Severity == record.Error:
		return rankError
	}
	return ofSection
}

// warningSections folds the end of a long list of warnings.
func warningSections(warnings []record.Problem) []section {
	inSight, more := problemSection("⚠️ Warnings", "", rankWarning, warnings).foldAfter(linesInSight)
	return []section{inSight, more}
}

// existingSection folds away the problems that are no pull request's doing. The title still names their errors.
func existingSection(problems []record.Problem) section {
	title := "Already there: " + spell.Count(len(problems), "problem")
	if errs, _ := bySeverity(problems); len(errs) > 0 && len(problems) > 1 {
		title += ", including " + spell.Count(len(errs), "error")
	}
	return background(problemSection(title+", with or without this pull request", "", rankBackground, problems))
}
