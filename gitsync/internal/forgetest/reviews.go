package forgetest

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

func checkApprovals(s *suite) {
	forge, number := s.start(), s.open()
	wantApprovals := func(when string, head gitsync.Hash, users ...string) {
		s.Helper()
		got, err := forge.Approvals(s.Context(), number)
		s.ok(err)
		equal(s, "approvers "+when, got.Users, users)
		equal(s, "the head "+when, got.Head.Commit, head)
		if !strings.HasPrefix(got.Head.Name, "refs/") || !strings.Contains(got.Head.Name, "/"+strconv.Itoa(number)+"/") {
			s.Errorf("%q is no ref of #%d", got.Head.Name, number)
		}
	}
	updated := func() time.Time {
		s.Helper()
		updates, err := forge.PullUpdates(s.Context())
		s.ok(err)
		return updates[number]
	}

	head := s.Head(number)
	wantApprovals("before any review", head)
	s.Approve(number, "carol")
	wantApprovals("after one approval", head, "carol")
	head = s.Push(number, s.adding())
	wantApprovals("after a push", head)

	before := updated()
	time.Sleep(time.Until(before.Add(time.Second))) // the times may have only whole seconds
	s.Approve(number, "bob")
	if after := updated(); before.IsZero() || !after.After(before) {
		s.Errorf("an approval moved the pull request's time from %s to %s", before, after)
	}
	s.Approve(number, "alice")
	wantApprovals("of the new head", head, "alice", "bob")
	s.Withdraw(number, "alice")
	s.Withdraw(number, "bob")
	s.Approve(number, "alice")
	wantApprovals("after changes of mind", head, "alice")

	s.merge(number)
	wantApprovals("after the merge", head, "alice")
	equal(s, "the time of a pull request that is no longer open", updated(), time.Time{})

	_, err := forge.Approvals(s.Context(), number+1000)
	s.fails("a pull request that does not exist", err)
}

func checkTeams(s *suite) {
	team := s.AddTeam("alice", "carol")
	forge := s.start()
	for user, want := range map[string]bool{"alice": true, "bob": false, "carol": true, "nobody": false} {
		got, err := forge.IsMember(s.Context(), team, user)
		s.ok(err)
		equal(s, "whether "+user+" is a member", got, want)
	}
	// A team that cannot be seen must not pass for one that the user is not in.
	for _, missing := range []string{team + "-misspelt", team + "/members", "no-such-organisation/team"} {
		if _, err := forge.IsMember(s.Context(), missing, "alice"); !errors.Is(err, gitsync.ErrTeamHidden) {
			s.Errorf("@%s: got %v, want ErrTeamHidden", missing, err)
		}
	}
}
