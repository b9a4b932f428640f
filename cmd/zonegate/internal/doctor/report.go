package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Report is all the lines of a run.
type Report []Line

// Failed reports whether any check failed.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r, func(line Line) bool { return line.Status == Failed })
}

// Text is the line for a terminal, with its fix below it. The columns have fixed widths, so that a line can be printed before
// the later ones are known.
func (l Line) Text() string {
	text := fmt.Sprintf("%-8s %-24s %s\n", l.Status, l.Topic, l.Detail)
	if l.Fix == "" {
		return text
	}
	label := "fix"
	if l.Status == Unknown {
		label = "check" // Nothing may be wrong.
	}
	return text + fmt.Sprintf("%-8s %s: %s\n", "", label, l.Fix)
}

// Verdict sums the report up in one sentence.
func (r Report) Verdict() string {
	counts := map[Status]int{}
	for _, line := range r {
		counts[line.Status]++
	}
	parts := []string{fmt.Sprintf("%d ok", counts[OK])}
	if counts[Warning] > 0 {
		parts = append(parts, count(counts[Warning], "warning"))
	}
	for _, status := range []Status{Unknown, Skipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	headline := "No check failed"
	if counts[Failed] > 0 {
		headline = count(counts[Failed], "check") + " failed"
	}
	return fmt.Sprintf("%s (%s).", headline, strings.Join(parts, ", "))
}

// Markdown gives the verdict first. The lines may quote servers and files, so they are in a code block. None can end the
// block, as each begins with its status or its label.
func (r Report) Markdown() string {
	var lines strings.Builder
	for _, line := range r {
		lines.WriteString(line.Text())
	}
	return fmt.Sprintf("### Zonegate doctor\n\n%s\n\n```text\n%s```\n", r.Verdict(), &lines)
}

// WriteJSON writes the report as one object.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Failed bool   `json:"failed"`
		Checks Report `json:"checks"`
	}{Failed: r.Failed(), Checks: r})
}
