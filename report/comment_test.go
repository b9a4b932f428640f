package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

func TestCommentAndStatus(t *testing.T) {
	guarded := bulk(0, 3)
	for i := range guarded {
		guarded[i].Hold = reconcile.HeldGuard
	}
	fork := change("team-a", "home.a", record.A, nil, set(300))
	fork.From, fork.Provider = "wan", ""
	unread := []record.Problem{record.Errorf(record.CodeProviderUnavailable, record.Position{}, "reading example.com at gandi: 503")}
	for _, tt := range []struct {
		name        string
		review      Review
		verdict     gitsync.Verdict
		description string
	}{
		{"everyday", Review{Changes: everyday()}, gitsync.Success, "1 to update, 2 to create"},
		{"empty", Review{Existing: unread}, gitsync.Success, "No DNS changes"},
		{"unread", Review{Unread: unread}, gitsync.Pending, "Incomplete plan: some zones could not be read"},
		{"conflict", Review{Conflicts: []string{"zones/team-a.yaml"}}, gitsync.Failure, "Not planned: merge conflicts in 1 file"},
		{"fork", Review{Offline: true, Changes: []reconcile.Change{fork}}, gitsync.Success, "1 to create; not checked against live DNS"},
		{"guarded", Review{Changes: guarded, Held: []reconcile.TeamStatus{{Name: "team-z", Held: 3, PlanID: "07d2b43f9a1c", ApproveIn: "zones/team-z.yaml"}}},
			gitsync.Success, "3 deletions held"},
		{"eventful", eventfulReview(), gitsync.Failure,
			"1 error to fix; 1 to delete, 3 to update, 2 to create, 1 to adopt; 1 change held; 1 deletion from direct pushes; 1 policy change; 1 warning"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.review.Owner, tt.review.Head = "prod", head
			golden(t, "comment-"+tt.name+".md", Comment(tt.review))
			if got, want := CommitStatus(tt.review), (gitsync.Status{Verdict: tt.verdict, Description: tt.description}); got != want {
				t.Errorf("status %q, want %q", got, want)
			}
		})
	}
}

func TestHugePlanKeepsTotalsErrorsAndDeletions(t *testing.T) {
	r := Review{Changes: bulk(19_700, 300), Problems: eventful().Problems, Pending: bulk(2000, 2000)}
	for i := range 3000 {
		r.Unreviewed = append(r.Unreviewed, gitsync.Commit{Hash: head, Subject: fmt.Sprint("Push number ", i)})
	}
	comment := Comment(r)
	if len(comment) > maxComment || len(comment) < maxComment*9/10 {
		t.Errorf("%d bytes", len(comment))
	}
	contains(t, comment, "300 to delete, 19,700 to create", "zones/team-a.yaml:9")
	shown, _, _ := strings.Cut(comment, "<details>")
	_, pending, _ := strings.Cut(comment, "Already pending: 4,000 changes, including 2,000 deletions")
	pendingShown := strings.Count(pending, "\n+ create  new")
	if n := strings.Count(shown, "\n- delete"); n != 300 {
		t.Errorf("%d of 300 deletions shown", n)
	}
	if strings.LastIndex(shown, "\n- delete") > strings.Index(shown, "\n+ create") {
		t.Error("the deletions do not come first")
	}
	contains(t, comment, "Not shown for lack of room: "+spell.Count(19_700-strings.Count(comment, "\n+ create  new")+pendingShown, "change")+".")
}

func TestFloodOfErrorsHidesNeitherDeletionsNorApproval(t *testing.T) {
	r := Review{Changes: bulk(0, 5000), Held: eventful().Teams, Policy: []string{"team-a gains example.com"}}
	for i := range 5000 {
		r.Problems = append(r.Problems, record.Errorf(record.CodeInvalid, record.Position{File: "zones/a.yaml", Line: i + 1}, "not an address"))
	}
	comment := Comment(r)
	hidden := 5000 - strings.Count(comment, "\n- delete")
	contains(t, comment, "zones/a.yaml:1:", "gone0.", "approve: [3f9a1c07d2b4]", "team-a gains", "including "+spell.Count(hidden, "deletion"))
}

var fenceLine = regexp.MustCompile("^ {0,3}(`{3,})(.*)$")

// prose returns what a Markdown parser finds outside fenced blocks.
func prose(t *testing.T, markdown string) string {
	t.Helper()
	var outside []string
	var open string
	for line := range strings.SplitSeq(markdown, "\n") {
		match := fenceLine.FindStringSubmatch(line)
		switch {
		case open == "" && match != nil:
			open = match[1]
		case open == "":
			outside = append(outside, line)
		case match != nil && len(match[1]) >= len(open) && strings.TrimSpace(match[2]) == "":
			open = ""
		}
	}
	if open != "" {
		t.Error("a fence is left open")
	}
	return strings.Join(outside, "\n")
}

func TestUsersTextStaysTextAndFits(t *testing.T) {
	pieces := []string{"@someone", "</details>", "<script>", "\n```\n", "```", " ", "\r", "\x1b[2J", "\u202e", "\u2028", "\xff", "é", "😀",
		strings.Repeat("`", 300), strings.Repeat("x", 99), "\n" + resultStart, "\n<!-- /zonegate-result -->\n", "\n### ", "\n" + digest{sum: noPlan}.String() + "\n"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		s := "USER"
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))] + []string{"", "USER"}[random.IntN(2)]
		}
		return s
	}
	for round := range 16 {
		var r Review
		for range []int{1, 5, 30, 120}[round%4] {
			c := change(text(), text(), []record.Type{record.TXT, record.CAA}[random.IntN(2)], set(1, text()), set(2, text(), text()))
			c.From, c.Provider = text(), text()
			r.Changes = append(r.Changes, c)
			r.Problems = append(r.Problems, record.Errorf(record.CodeInvalid, record.Position{File: text()}, "%s", text()))
			r.Policy = append(r.Policy, text())
			r.Unreviewed = append(r.Unreviewed, gitsync.Commit{Hash: head, Subject: text()})
			r.Held = append(r.Held, reconcile.TeamStatus{Name: text(), PlanID: "1", ApproveIn: text()})
		}
		r.Along, r.Pending, r.Unread, r.Existing = r.Changes, r.Changes, r.Problems, r.Problems
		l := MergeResult{Commit: head, Changes: r.Changes[1:], Problems: r.Problems, Held: r.Held}
		comment := Comment(r)
		result := WithResult(comment, l)
		if len(comment) > maxComment || len(result) > maxResultComment {
			t.Fatalf("round %d: %d and %d bytes", round, len(comment), len(result))
		}
		if comment != Comment(r) || !strings.HasSuffix(inSight(result), inSight(comment)) || WithResult(result, l) != result {
			t.Fatalf("round %d: the comment is not stable", round)
		}
		if outside := prose(t, result); strings.Contains(outside, "USER") || strings.Contains(outside, "@") {
			t.Fatalf("round %d: users' text outside a fence:\n%s", round, outside)
		}
		var terminal strings.Builder
		if err := Text(&terminal, Planned, reconcile.Summary{Changes: r.Changes, Problems: r.Problems, Teams: r.Held}, false); err != nil {
			t.Fatal(err)
		}
		if all := result + terminal.String(); !utf8.ValidString(all) || strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Fatalf("round %d: unprintable characters", round)
		}
	}
}

func TestOwnerStaysText(t *testing.T) {
	contains(t, Comment(Review{Owner: "`@a\n"}), "Zonegate `` `@a\\n ``: no DNS changes")
}

func TestStatusIsCutAfterItsWarning(t *testing.T) {
	r := eventfulReview()
	r.Unread = r.Existing
	got := CommitStatus(r).Description
	if len(got) != 140 {
		t.Errorf("%d characters: %s", len(got), got)
	}
	contains(t, got, "could not be read")
}

func TestResult(t *testing.T) {
	comment := Comment(Review{Owner: "prod", Head: head, Changes: everyday()})
	asPlanned := MergeResult{Commit: head, Changes: applied(everyday())}
	golden(t, "result-applied.md", WithResult(comment, asPlanned))

	other := MergeResult{Commit: head, With: []int{12}, Changes: applied(everyday()[:2], bulk(1, 0)),
		Problems: []record.Problem{record.Errorf(record.CodeProviderUnavailable, record.Position{}, "writing a.example.com A at gandi: 503")}}
	other.Changes[0].Outcome, other.Changes[1].After = reconcile.Failed, set(300, "203.0.113.8")
	failed := WithResult(comment, other)
	golden(t, "result-differs.md", failed)

	for name, earlier := range map[string]string{
		"whole":     failed,
		"CRLF":      strings.ReplaceAll(failed, "\n", "\r\n"),
		"tag taken": strings.Replace(failed, "<!-- /zonegate-result -->\n", "", 1),
	} {
		if got := WithResult(earlier, asPlanned); got != WithResult(comment, asPlanned) {
			t.Errorf("%s: the earlier result is not replaced:\n%s", name, got)
		}
	}
}

func TestResultKeepsItsOutcome(t *testing.T) {
	refused, held := applied(everyday()), bulk(0, 1)
	refused[0].Outcome, held[0].Hold = reconcile.Failed, reconcile.HeldGuard
	for name, tt := range map[string]struct {
		result MergeResult
		failed bool
	}{
		"nothing":         {MergeResult{}, false},
		"applied":         {MergeResult{Changes: applied(everyday())}, false},
		"not tried":       {MergeResult{Changes: everyday()}, false},
		"held":            {MergeResult{Changes: held}, false},
		"a quoted tag":    {MergeResult{Problems: []record.Problem{record.Warnf(record.CodeInvalid, record.Position{}, "\n%s", failedTag)}}, false},
		"an error":        {MergeResult{Problems: []record.Problem{record.Errorf(record.CodeInvalid, record.Position{}, "\n%s", succeededTag)}}, true},
		"a failed change": {MergeResult{Changes: refused}, true},
	} {
		if got := tt.result.Failed(); got != tt.failed {
			t.Errorf("%s: Failed is %v", name, got)
		}
		for _, plan := range []string{"", Comment(eventfulReview()), failedTag} {
			comment := WithResult(plan, tt.result)
			for form, text := range map[string]string{
				"as written":            comment,
				"with other icons":      strings.NewReplacer("❌", "✅", "✅", "❌", "⚠️", "❌").Replace(comment),
				"without a closing tag": strings.Replace(comment, resultEnd, "", 1),
				// This is what earlier versions wrote, and all that they look at.
				"without an outcome tag": strings.Replace(comment, outcomeTag(tt.result)+resultEnd, resultEnd, 1),
			} {
				if got := HasFailed(text); got != tt.failed {
					t.Errorf("%s, %s: HasFailed is %v for\n%s", name, form, got, text)
				}
			}
			if HasFailed(plan) {
				t.Errorf("a comment with no result has failed:\n%s", plan)
			}
		}
	}
}

func TestResultComparison(t *testing.T) {
	held := bulk(0, 1)
	held[0].Hold = reconcile.HeldGuard
	small, big := Comment(Review{Changes: everyday()}), Comment(Review{Changes: bulk(2000, 0)})
	const same = "Nothing differed"
	for _, tt := range []struct {
		name, comment string
		result        MergeResult
		want          string
	}{
		{"along", Comment(Review{Changes: everyday(), Along: held}), MergeResult{Changes: applied(held, everyday())}, same},
		{"empty plan", Comment(Review{}), MergeResult{}, same},
		{"surprise", Comment(Review{}), MergeResult{Changes: applied(bulk(0, 1))}, "#### Not in this plan"},
		{"hold lifted", Comment(Review{Changes: held}), MergeResult{Changes: applied(bulk(0, 1))}, "#### Not as planned"},
		{"missing", small, MergeResult{}, "Planned but not made: 3 changes"},
		{"with others", small, MergeResult{With: []int{3, 4}, Changes: applied(everyday(), bulk(1, 0))}, "may be the doing of #3, #4"},
		{"big", big, MergeResult{Changes: applied(bulk(2000, 0))}, same},
		{"big differs", big, MergeResult{Changes: applied(bulk(1999, 1))}, "differs from the plan"},
		{"big with others", big, MergeResult{With: []int{3}, Changes: applied(bulk(2001, 0))}, "may differ from the plan"},
		{"no comment", "", MergeResult{Changes: applied(everyday())}, "no plan against live DNS"},
		{"fork", Comment(Review{Offline: true}), MergeResult{}, "no plan against live DNS"},
		{"edited digest", strings.Replace(small, " "+digestChanges(everyday()).each[0], "", 1), MergeResult{}, "cannot be compared one by one"},
		{"padded", strings.Repeat("é\n", 40_000) + small, MergeResult{Changes: applied(everyday())}, same},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := WithResult(tt.comment, tt.result)
			contains(t, got, tt.want)
			if tt.want != same && strings.Contains(got, same) {
				t.Error("it claims to match the plan")
			}
			if len(got) > maxResultComment || WithResult(got, tt.result) != got {
				t.Errorf("%d bytes, or not stable", len(got))
			}
		})
	}
}

func TestInputIsNotReordered(t *testing.T) {
	r := eventfulReview()
	WithResult(Comment(r), MergeResult{Changes: r.Changes})
	if !slices.EqualFunc(r.Changes, eventful().Changes, func(a, b reconcile.Change) bool { return a.Fingerprint() == b.Fingerprint() }) {
		t.Error("the caller's changes were modified")
	}
}

// An edit to a file that stays broken changes nothing, and a green mark would hide that from its author.
func TestAnEditToABrokenFileIsNotGreen(t *testing.T) {
	broken := []record.Problem{record.Errorf(record.CodeSyntax, record.Position{File: "zones/team-a.yaml", Line: 3}, "a tab is used to indent")}
	for touched, want := range map[string]string{
		"zones/team-a.yaml": "⚠️ Zonegate `prod`: no DNS changes; 1 older error still in the changed files\n",
		"zones/team-b.yaml": "✅ Zonegate `prod`: no DNS changes\n",
	} {
		review := Review{Owner: "prod", Head: head, Touched: []string{touched}, Existing: broken}
		if got := Comment(review); !strings.Contains(got, want) {
			t.Errorf("an edit to %s: want %q in\n%s", touched, want, got)
		}
		if got := CommitStatus(review).Verdict; got != gitsync.Success {
			t.Errorf("an edit to %s: the status is %v, though it brings no error", touched, got)
		}
	}
}
