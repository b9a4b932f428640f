package gitlab_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// onEachServer runs a test against a server that gives the times of approvals, and against one that has only its system notes.
func onEachServer(t *testing.T, test func(r *rig, number int)) {
	for name, o := range map[string]gitlabtest.Options{"new server": {PageSize: 2}, "old server": {PageSize: 2, NoApprovalTimes: true}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, o)
			test(r, r.open())
		})
	}
}

// approve lets a minute pass first, in which the users read the change.
func (r *rig) approve(number int, users ...string) {
	r.Helper()
	r.server.Advance(time.Minute)
	for _, user := range users {
		r.ok(r.server.Approve(number, user))
	}
}

func (r *rig) wantApprovers(when string, number int, users ...string) {
	r.Helper()
	got, err := r.forge.Approvals(r.Context(), number)
	r.ok(err)
	equal(r, "approvers "+when, got.Users, users)
	equal(r, "the commit at "+got.Head.Name, must(r.repo.Resolve(got.Head.Name)), r.server.Head(number))
	equal(r, "the head "+when, got.Head.Commit, r.server.Head(number))
}

func TestAnApprovalOfAnOlderHeadDoesNotCount(t *testing.T) {
	onEachServer(t, func(r *rig, number int) {
		r.approve(number, "alice", "bob")
		r.wantApprovers("of the first head", number, "alice", "bob")
		r.push(number)
		r.wantApprovers("after a push", number)

		// Anyone can write the words of a system note.
		r.server.AddComment(number, "bob", "approved this merge request")
		r.ok(r.server.Unapprove(number, "alice"))
		r.approve(number, "alice")
		r.wantApprovers("after one has approved again", number, "alice")
		r.merge(number, gitlabtest.FastForwardSquash)
		r.wantApprovers("after the merge", number, "alice")
	})
}

func TestAnApprovalBeforeGitLabShowsAPushDoesNotCount(t *testing.T) {
	onEachServer(t, func(r *rig, number int) {
		r.server.FallBehind()
		r.push(number)
		r.approve(number, "alice")
		r.ok(r.server.CatchUp())
		r.wantApprovers("of a head that nobody has seen", number)
	})
}

func TestALateSystemNoteChangesNothing(t *testing.T) {
	onEachServer(t, func(r *rig, number int) {
		r.server.FallBehind()
		r.approve(number, "alice")
		r.merge(number, gitlabtest.MergeCommit)
		r.ok(r.server.CatchUpInReverse())
		r.wantApprovers("of a merge that was recorded before the note", number, "alice")

		number = r.open()
		r.server.FallBehind()
		r.approve(number, "alice")
		r.push(number)
		r.ok(r.server.CatchUpInReverse())
		r.wantApprovers("of a push that was recorded before the note", number)
	})
}

func TestTheAuthorAndLateApprovalsDoNotCount(t *testing.T) {
	onEachServer(t, func(r *rig, number int) {
		r.approve(number, gitlabtest.Author, "alice")
		r.merge(number, gitlabtest.MergeCommit)
		r.approve(number, "bob")
		r.wantApprovers("before the merge", number, "alice")
	})
}

func TestAnApprovalLastsAsLongAsTheDiff(t *testing.T) {
	onEachServer(t, func(r *rig, number int) {
		r.approve(number, "alice")
		for range 2 {
			r.ok(r.server.ClosePull(number))
			r.ok(r.server.ReopenPull(number))
		}
		r.wantApprovers("after a reopening", number, "alice")

		// Against main, the same head also brings what the other branch has.
		must(r.repo.Commit("other", "main", "Unreviewed", r.adding()))
		number = must(r.server.Open(gitlabtest.PullOptions{Title: "Change", Files: r.adding(), Base: "other"}))
		r.approve(number, "alice")
		r.ok(r.server.Retarget(number, "main"))
		r.wantApprovers("after a change of the target", number)
	})
}

func TestAPushWhileApprovalsAreReadIsNoAnswer(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.connectThrough(forgehttp.TransportFunc(func(request *http.Request) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/approvals") {
			r.push(number)
			r.approve(number, "alice")
		}
		return http.DefaultTransport.RoundTrip(request)
	}))
	_, err := r.forge.Approvals(t.Context(), number)
	wantError(t, err, "has not caught up with the latest push")
}

func TestAnApprovalWithNoTimeIsNotKnownYet(t *testing.T) {
	r := newRig(t, gitlabtest.Options{NoApprovalTimes: true})
	number := r.open()
	r.server.FallBehind()
	r.approve(number, "alice")
	_, err := r.forge.Approvals(t.Context(), number)
	wantError(t, err, "the time of @alice's approval")
	r.ok(r.server.CatchUp())
	r.wantApprovers("once the note is there", number, "alice")

	// A note that never comes must not hold back the later merges for good.
	r.merge(number, gitlabtest.MergeCommit)
	r.server.FallBehind()
	r.approve(number, "bob")
	r.forge.SetClockAhead(time.Hour)
	r.wantApprovers("long after the merge", number, "alice")
}

func TestAMergeRequestStopsChangingSoonAfterItsLastUpdate(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.forge.SetClockAhead(3 * time.Minute)
	first := must(r.forge.PullUpdates(t.Context()))
	r.forge.SetClockAhead(time.Hour)
	if later := must(r.forge.PullUpdates(t.Context())); first[number].IsZero() || !later[number].Equal(first[number]) {
		t.Errorf("with no change, the time went from %s to %s", first[number], later[number])
	}
}

func TestOnlyActiveDirectMembersCount(t *testing.T) {
	r := newRig(t, gitlabtest.Options{PageSize: 2})
	r.server.SetGroup("acme", gitlabtest.Group{Members: []string{"parent"}})
	r.server.SetGroup("acme/infra/team.a", gitlabtest.Group{
		Members: []string{"alice-1", "alice-2", "Alice", "bobby"}, Blocked: []string{"blocked"}, Awaiting: []string{"awaiting"},
	})
	for user, want := range map[string]bool{"alice": true, "bob": false, "blocked": false, "awaiting": false, "parent": false} {
		equal(t, "whether "+user+" is a member", must(r.forge.IsMember(t.Context(), "acme/infra/team.a", user)), want)
	}
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		r.server.SetGroup("acme/private", gitlabtest.Group{Members: []string{"alice"}, HiddenBy: status})
		if _, err := r.forge.IsMember(t.Context(), "acme/private", "alice"); !errors.Is(err, gitsync.ErrTeamHidden) {
			t.Errorf("hidden by %d: got %v", status, err)
		}
	}
}
