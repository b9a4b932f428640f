package report

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	closed, w := io.Pipe()
	closed.Close()
	if err := write(w); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("writing to a closed pipe: %v", err)
	}
	return b.String()
}

func TestSummaryFormats(t *testing.T) {
	s := eventful()
	text := written(t, func(w io.Writer) error { return Text(w, Planned, s, false) })
	golden(t, "plan.txt", text)
	coloured := written(t, func(w io.Writer) error { return Text(w, Planned, s, true) })
	contains(t, coloured, "\x1b[31m  - delete", "\x1b[32m  + create")
	if regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, "") != text {
		t.Error("colour changes the text")
	}
	golden(t, "plan.md", written(t, func(w io.Writer) error { return Markdown(w, Planned, s) }))

	s.Changes = applied(s.Changes)
	s.Changes[0].Outcome, s.Changes[2].Outcome, s.Changes[5].Approved = reconcile.Failed, "", true
	golden(t, "apply.txt", written(t, func(w io.Writer) error { return Text(w, Applied, s, false) }))
	golden(t, "apply.json", written(t, func(w io.Writer) error { return JSON(w, s) }))
}

func TestEmptySummaries(t *testing.T) {
	contains(t, written(t, func(w io.Writer) error { return JSON(w, reconcile.Summary{}) }), `"changes": []`, `"problems": []`, `"teams": []`)
	for _, tt := range []struct {
		stage   Stage
		summary reconcile.Summary
		want    string
	}{
		{Validated, reconcile.Summary{Teams: make([]reconcile.TeamStatus, 2)}, "The files are valid (2 teams).\n"},
		{Planned, reconcile.Summary{}, "No changes.\n"},
		{Planned, reconcile.Summary{Problems: []record.Problem{record.Errorf(record.CodeProviderAuth, record.Position{}, "401")}}, "error: 401 [provider-auth]\n\n1 error.\n"},
	} {
		if got := written(t, func(w io.Writer) error { return Text(w, tt.stage, tt.summary, false) }); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}

func TestMarkdownIsNeverCut(t *testing.T) {
	got := written(t, func(w io.Writer) error { return Markdown(w, Planned, reconcile.Summary{Changes: bulk(3000, 0)}) })
	if n := strings.Count(got, "\n+ create"); n != 3000 {
		t.Errorf("%d of 3000 changes shown", n)
	}
}

func TestProgress(t *testing.T) {
	const first, second = "Applying: 5 of 30 (example.com at a)", "Applying: 7 of 30 (example.com at a)"
	for _, tt := range []struct {
		terminal bool
		pause    time.Duration
		want     string
	}{
		{true, time.Millisecond, ""},
		{false, time.Millisecond, ""},
		{true, 3 * time.Second, eraseLine + first + eraseLine + second + eraseLine},
		{false, 3 * time.Second, first + "\n"},
		{false, time.Minute, first + "\n" + second + "\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := NewProgress(&out, tt.terminal)
			var wg sync.WaitGroup
			for _, provider := range []string{"a", "b", "c"} {
				wg.Go(func() { p.Update(reconcile.Target{Zone: "example.com", Provider: provider}, 1, 10) })
			}
			wg.Wait()
			for _, done := range []int{3, 5, 10} {
				if time.Sleep(tt.pause); done == 10 {
					p.Done()
				}
				p.Update(reconcile.Target{Zone: "example.com", Provider: "a"}, done, 10)
			}
			if out.String() != tt.want {
				t.Errorf("got %q, want %q", out.String(), tt.want)
			}
		})
	}
}

func BenchmarkText(b *testing.B) {
	s := reconcile.Summary{Changes: bulk(90_000, 10_000)}
	for b.Loop() {
		if err := Text(io.Discard, Planned, s, true); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkComment(b *testing.B) {
	r := Review{Changes: bulk(19_000, 1000)}
	for b.Loop() {
		Comment(r)
	}
}
