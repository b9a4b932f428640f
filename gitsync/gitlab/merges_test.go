package gitlab_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// wantMerges asks in both ways, and about every commit that is given. It wants exactly these to be the ends of merges.
func (r *rig) wantMerges(want map[gitsync.Hash]int, others ...gitsync.Hash) {
	r.Helper()
	for commit := range want {
		others = append(others, commit)
	}
	found := map[gitsync.Hash]int{}
	for _, commit := range others {
		if pull := must(r.forge.MergedPull(r.Context(), commit)); pull != nil {
			found[commit] = pull.Number
		}
	}
	equal(r, "the commits that have a merge request", found, want)

	listed := map[gitsync.Hash]int{}
	for _, merge := range must(r.forge.RecentMerges(r.Context(), time.Time{})) {
		listed[merge.Commit] = merge.Number
	}
	equal(r, "recent merges", listed, want)
}

// The history of each method has a direct push, a merge of two commits, and another direct push with the same subject.
func TestOnlyTheEndOfAMergeCounts(t *testing.T) {
	for _, method := range gitlabtest.Methods() {
		t.Run(string(method), func(t *testing.T) {
			r := newRig(t, gitlabtest.Options{})
			r.pushDirect()
			number := r.open()
			r.push(number)
			tip := r.merge(number, method)
			r.pushDirect()
			r.wantMerges(map[gitsync.Hash]int{tip: number}, r.allCommits()...)
		})
	}
}

func TestMergesOntoABranchThatHasMoved(t *testing.T) {
	r := newRig(t, gitlabtest.Options{PageSize: 3})
	methods := []gitlabtest.Method{gitlabtest.AutoRebase, gitlabtest.RebaseTrain, gitlabtest.MergeCommit, gitlabtest.SquashMerge, gitlabtest.AutoRebase}
	for range methods {
		r.push(r.open())
	}
	want := map[gitsync.Hash]int{}
	for i, method := range methods {
		r.pushDirect()
		want[r.merge(i+1, method)] = i + 1
	}
	r.wantMerges(want, r.allCommits()...)
}

func TestAMergeIsNoneWhileItIsLocked(t *testing.T) {
	for _, method := range gitlabtest.Methods() {
		t.Run(string(method), func(t *testing.T) {
			r := newRig(t, gitlabtest.Options{})
			number := r.open()
			r.server.FallBehind()
			tip := r.merge(number, method)
			r.wantMerges(nil, tip)
			r.ok(r.server.CatchUp())
			r.wantMerges(map[gitsync.Hash]int{tip: number})
		})
	}
}

// GitLab relates the pushed commit to the merge request, before its merge and after it.
func TestADirectPushOfPartOfAMergeRequestIsNoMerge(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	first := r.server.Head(number)
	r.push(number)
	r.ok(r.repo.SetRef("main", first))
	r.wantMerges(nil, first)

	r.pushDirect()
	tip := r.merge(number, gitlabtest.AutoRebase)
	r.wantMerges(map[gitsync.Hash]int{tip: number}, first)

	// A force-push drops the end of the merge. That does not make the earlier commit its end.
	r.ok(r.repo.SetRef("main", first))
	r.restart()
	r.wantMerges(nil, first)
}

func TestTheEndOfAFastForwardIsFoundOnce(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	r.merge(r.open(), gitlabtest.FastForward)
	r.merge(r.open(), gitlabtest.AutoRebase)
	first := must(r.forge.RecentMerges(r.Context(), time.Time{}))
	r.server.ResetCounts()
	equal(t, "merges", len(first), 2)
	equal(t, "the same merges", must(r.forge.RecentMerges(r.Context(), time.Time{})), first)
	equal(t, "requests", r.server.Counts().Requests, 1)
	equal(t, "merges since a later time", must(r.forge.RecentMerges(r.Context(), time.Now().Add(time.Minute))), nil)
}

// A project that was imported can have hundreds of merged requests whose end is not on the branch.
func TestAMergeIsNotSoughtAmongOlderCommits(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	var before gitsync.Hash
	for range 20 {
		before = r.pushDirect()
	}
	r.server.Advance(time.Hour)
	r.merge(r.open(), gitlabtest.AutoRebase)
	r.ok(r.repo.SetRef("main", before))
	r.server.ResetCounts()
	r.wantMerges(nil)
	if requests := r.server.Counts().Requests; requests > 4 {
		t.Errorf("the search made %d requests", requests)
	}
}

// GitLab answers for a commit that it has failed to look up as for one that does not exist.
func TestAFailedLookUpDoesNotHideAFastForward(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound} {
		r := newRig(t, gitlabtest.Options{})
		number := r.open()
		tip := r.merge(number, gitlabtest.FastForward)
		var failed atomic.Bool
		r.connectThrough(forgehttp.TransportFunc(func(request *http.Request) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/merge_base") && !failed.Swap(true) {
				r.server.FailWith(status)
				defer r.server.FailWith(0)
			}
			return http.DefaultTransport.RoundTrip(request)
		}))
		r.forge.SetClockAhead(time.Hour)
		r.wantMerges(map[gitsync.Hash]int{tip: number})
	}
}

func TestAMissingProjectIsNoMissingCommit(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	const missing = "0123456789abcdef0123456789abcdef01234567"
	r.wantMerges(nil, missing)

	o := r.options()
	o.Repository = "acme/dns"
	_, err := must(gitlab.New(o)).MergedPull(t.Context(), missing)
	wantError(t, err, "the token has no access to it")
}

// allCommits lists every commit of the repository, on any ref or none.
func (r *rig) allCommits() (commits []gitsync.Hash) {
	r.ok(must(must(git.PlainOpen(r.repo.Path())).CommitObjects()).ForEach(func(commit *object.Commit) error {
		commits = append(commits, gitsync.Hash(commit.Hash.String()))
		return nil
	}))
	return commits
}
