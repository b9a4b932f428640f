package report

import (
	"io"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func TestLikeWarningsBuryNoOther(t *testing.T) {
	var problems []record.Problem
	for line := range 612 {
		problems = append(problems, record.Warnf(record.CodeDanglingTarget, record.Position{File: "zones/a.yaml", Line: line + 1}, "a usual one"))
	}
	for line := range 20 {
		problems = append(problems, record.Errorf(record.CodeInvalid, record.Position{File: "zones/a.yaml", Line: line + 1}, "a faulty record"))
	}
	removed := record.Warnf(record.CodeDanglingTarget, record.Position{File: "zones/a.yaml", Line: 700}, "another cause")
	removed.Cause = record.CauseRemovedTarget
	problems = record.SortProblems(append(problems, removed,
		record.Warnf(record.CodeDanglingTarget, record.Position{File: "zones/z.yaml", Line: 1}, "another file"),
		record.Warnf(record.CodeCAATag, record.Position{File: "zones/z.yaml", Line: 2}, "another code")))
	s := reconcile.Summary{Problems: problems}

	for format, text := range map[string]string{
		"text":     written(t, func(w io.Writer) error { return Text(w, Validated, s, false) }),
		"markdown": written(t, func(w io.Writer) error { return Markdown(w, Validated, s) }),
		"comment":  Comment(Review{Problems: problems}),
	} {
		contains(t, text, "another cause", "another file", "another code", "and 609 more of this kind, in zones/a.yaml", "615 warnings")
		if strings.Count(text, "a usual one") != 3 || strings.Count(text, "a faulty record") != 20 || strings.Index(text, "another code") > strings.Index(text, "a usual one") {
			t.Errorf("%s:\n%s", format, text)
		}
	}
	if got := strings.Count(written(t, func(w io.Writer) error { return JSON(w, s) }), "a usual one"); got != 612 {
		t.Errorf("JSON lists %d of 612", got)
	}
}
