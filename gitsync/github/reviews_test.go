package github

import (
	"errors"
	"net/http"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

func TestOnlyALastApprovalOfTheFinalHeadCounts(t *testing.T) {
	s, _, o := start(t, githubtest.Options{PageSize: 3})
	f := must(New(o))
	review := func(user string, states ...githubtest.ReviewState) {
		for _, state := range states {
			check(t, s.AddReview(1, githubtest.Review{User: user, State: state}))
		}
	}
	review("early", githubtest.Approved)
	must(s.Push(1, file("more")))
	review("chatty", githubtest.Approved, githubtest.Commented, githubtest.Unsubmitted)
	review("convinced", githubtest.ChangesRequested, githubtest.Approved)
	review("doubtful", githubtest.Approved, githubtest.ChangesRequested)
	review("dismissed", githubtest.Approved, githubtest.Approved)
	check(t, s.Dismiss(1, "dismissed"))
	review("", githubtest.Approved)
	check(t, s.AddReview(1, githubtest.Review{User: "lost", State: githubtest.Approved, CommitGone: true}))
	check(t, s.PushSameDiff(1))
	want := gitsync.Approvals{Head: gitsync.Ref{Name: "refs/pull/1/head", Commit: s.Head(1)}, Users: []string{"chatty", "convinced"}}
	equal(t, "while open", must(f.Approvals(t.Context(), 1)), want)

	must(s.Merge(1, gittest.Squash))
	review("late", githubtest.Approved)
	review("convinced", githubtest.ChangesRequested)
	equal(t, "after the merge", must(f.Approvals(t.Context(), 1)), want)
}

func TestAHiddenTeamIsNotAnEmptyOne(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	f := must(New(o))
	s.SetTeam("acme/a", githubtest.Team{Members: []string{"alice"}, Invited: []string{"ivan"}})
	for user, want := range map[string]bool{"alice": true, "ivan": false, "bob": false} {
		equal(t, user, must(f.IsMember(t.Context(), "acme/a", user)), want)
	}
	s.SetTeam("acme/secret", githubtest.Team{Members: []string{"alice"}, HiddenBy: http.StatusNotFound})
	s.SetTeam("acme/barred", githubtest.Team{Members: []string{"alice"}, HiddenBy: http.StatusForbidden})
	isHidden := func(team string) bool {
		_, err := f.IsMember(t.Context(), team, "alice")
		fails(t, err, "@"+team)
		return errors.Is(err, gitsync.ErrTeamHidden)
	}
	for _, team := range []string{"acme/secret", "acme/barred", "acme/misspelt"} {
		equal(t, team, isHidden(team), true)
	}
}
