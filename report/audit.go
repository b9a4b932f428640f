package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/zonegate/zonegate/reconcile/audit"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// maxUncheckedShown bounds the checks that text and Markdown list as not made. A silent resolver can leave thousands.
const maxUncheckedShown = 10

// AuditJSON writes an audit as one object, in which no list is null.
func AuditJSON(w io.Writer, result audit.Result) error {
	return writeJSON(w, struct {
		Findings  []audit.Finding  `json:"findings"`
		Unchecked []audit.Finding  `json:"unchecked"`
		Problems  []record.Problem `json:"problems"`
		Resolved  bool             `json:"resolved"`
	}{
		Findings:  append([]audit.Finding{}, result.Findings...),
		Unchecked: append([]audit.Finding{}, result.Unchecked...),
		Problems:  append([]record.Problem{}, result.Problems...),
		Resolved:  result.Resolved,
	})
}

// AuditText writes an audit for a terminal. Its last line is the verdict.
func AuditText(w io.Writer, result audit.Result) error {
	var b strings.Builder
	for _, part := range auditParts(result) {
		fmt.Fprintf(&b, "%s\n  %s\n\n", part.title, strings.Join(part.lines, "\n  "))
	}
	_, err := io.WriteString(w, b.String()+auditVerdict(result)+"\n")
	return err
}

// AuditMarkdown writes an audit with the verdict first. All that comes from a zone is within a code block.
func AuditMarkdown(w io.Writer, result audit.Result) error {
	var b strings.Builder
	fmt.Fprintf(&b, "### Zonegate audit\n\n%s\n", auditVerdict(result))
	for _, part := range auditParts(result) {
		text := tame(strings.Join(part.lines, "\n"))
		fence := delimiter(text, 3)
		fmt.Fprintf(&b, "\n#### %s\n\n%stext\n%s\n%s\n", part.title, fence, text, fence)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// auditPart is a titled list, whose lines are plain.
type auditPart struct {
	title string
	lines []string
}

func auditParts(result audit.Result) []auditPart {
	var parts []auditPart
	add := func(title, line string) {
		if len(parts) == 0 || parts[len(parts)-1].title != title {
			parts = append(parts, auditPart{title: title})
		}
		last := &parts[len(parts)-1]
		last.lines = append(last.lines, plain(line))
	}
	for _, problem := range result.Problems {
		add("Problems", problem.String())
	}
	for _, finding := range result.Findings {
		add(string(finding.Code), findingLine(finding))
	}
	const unchecked = "Could not be checked"
	for _, check := range result.Unchecked[:min(len(result.Unchecked), maxUncheckedShown)] {
		add(unchecked, findingLine(check)+" ["+string(check.Code)+"]")
	}
	if more := len(result.Unchecked) - maxUncheckedShown; more > 0 {
		add(unchecked, "and "+spell.Number(more)+" more, which --output json lists")
	}
	return parts
}

func findingLine(f audit.Finding) string {
	set := strings.TrimSpace(record.Key{Name: f.Name, Type: f.Type}.String())
	return fmt.Sprintf("%s at %s, %s: %s", set, f.Provider, f.Team, f.Message)
}

func auditVerdict(result audit.Result) string {
	verdict := spell.Count(len(result.Findings), "finding")
	switch {
	case record.HasErrors(result.Problems):
		verdict = "The audit is incomplete because of errors: " + verdict + " so far"
	case len(result.Findings) == 0:
		verdict = "No findings"
	}
	if len(result.Unchecked) > 0 {
		verdict += "; " + spell.Number(len(result.Unchecked)) + " could not be checked"
	}
	if !result.Resolved {
		verdict += ". Targets and delegations are checked only with --resolver"
	}
	return verdict + "."
}
