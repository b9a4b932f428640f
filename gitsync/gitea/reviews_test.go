package gitea

import (
	"errors"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

func TestReviewsAndTeams(t *testing.T) {
	s := giteatest.StartPaged(t, 2)
	f, err := New(Options{Repository: s.Repository, Branch: "main", Owner: "prod", APIURL: s.APIURL, Token: s.Credential})
	if err != nil {
		t.Fatal(err)
	}
	s.AddWriters("alice", "bob", "carol")
	number := s.OpenPull("Change", map[string]string{"a": "1\n"})
	wantApprovers := func(head gitsync.Hash, want ...string) {
		t.Helper()
		got, err := f.Approvals(t.Context(), number)
		if err != nil || got.Head.Commit != head || !slices.Equal(got.Users, want) {
			t.Fatalf("got %v, %v; want %v at %s", got, err, want, head)
		}
	}
	head := s.Head(number)
	s.RequestReview(number, "carol")
	wantApprovers(head)
	s.Approve(number, "bob")
	s.RequestChanges(number, "bob")
	s.DismissReview(number, s.Approve(number, "carol"))
	s.RequestChanges(number, "alice")

	approval := s.Approve(number, "alice")
	wantApprovers(head, "alice")

	branch := s.HeadBranch(number)
	s.Merge(number, gittest.Squash)
	if later := s.Commit(branch, "After the merge", map[string]string{"a": "3\n"}); s.Head(number) != later {
		t.Error("the head of a merged pull request no longer follows its branch")
	}
	wantApprovers(head, "alice")
	s.DeleteReview(number, approval)
	wantApprovers(head)

	wantHidden := func(team string) {
		t.Helper()
		if _, err := f.IsMember(t.Context(), team, "alice"); !errors.Is(err, gitsync.ErrTeamHidden) {
			t.Errorf("%s: got %v, want it hidden", team, err)
		}
	}
	wantHidden("corp/dns") // the token lacks the scope
	team := s.AddTeam("dns", "alice")
	wantHidden("corp/dns") // the bot is not in the organisation
	s.AddTeam("dns-1", "bot", "bob")
	s.AddTeam("a-dns", "bot", "bob")
	s.AddTeam("b-dns", "bot", "bob")
	wantHidden("corp/dns") // it is only in other teams
	s.Join(team, "bot")
	for user, want := range map[string]bool{"alice": true, "bob": false, "gone": false} {
		if got, err := f.IsMember(t.Context(), "corp/DNS", user); got != want || err != nil {
			t.Errorf("%s: got %v, %v", user, got, err)
		}
	}
}
