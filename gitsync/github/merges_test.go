package github

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

func mergeCommits(t *testing.T, f *Forge, since time.Time) map[int]gitsync.Hash {
	commits := map[int]gitsync.Hash{}
	for _, merge := range must(f.RecentMerges(t.Context(), since)) {
		commits[merge.Number] = merge.Commit
	}
	return commits
}

func TestMergesAreFoundWhileTheIndexIsLate(t *testing.T) {
	s, repo, o := start(t, githubtest.Options{PageSize: 2})
	s.SetIndexLag(time.Hour)
	f, began := must(New(o)), time.Now()
	want := map[int]gitsync.Hash{}
	for _, style := range []gittest.Style{gittest.MergeCommit, gittest.Squash, gittest.Rebase} {
		n := must(s.OpenPull("Change", file(fmt.Sprint("a", style))))
		want[n] = must(s.Merge(n, style))
		equal(t, "merged", must(f.MergedPull(t.Context(), want[n])).Number, n)
	}
	check(t, s.ClosePull(1))
	equal(t, "closed with a merge_commit_sha", must(f.MergedPull(t.Context(), s.Head(1))), nil)
	check(t, repo.SetRef("other", must(repo.Resolve("main"))))
	must(s.Merge(must(s.Open(githubtest.PullOptions{Title: "Other", Files: file("e"), Base: "other"})), gittest.Squash))
	equal(t, "merges", mergeCommits(t, f, began), want)

	s.ResetCounts()
	mergeCommits(t, f, time.Now().Add(time.Minute))
	equal(t, "with nothing new", s.Counts(), githubtest.Counts{Requests: 1, NotModified: 1})

	s.FailWith(http.StatusBadGateway)
	_, err := f.RecentMerges(t.Context(), began)
	fails(t, err, "502")
}

func TestRecentMergesIsBounded(t *testing.T) {
	requests := 0
	f := must(New(options(serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests++
		fmt.Fprint(w, "[")
		for i := range pageSize - 1 {
			fmt.Fprintf(w, `{"number":%s%03d},`, r.URL.Query().Get("page"), i)
		}
		fmt.Fprintf(w, `{"number":%s,"updated_at":"2024-01-01T00:00:00Z"}]`, r.URL.Query().Get("page"))
	}))))
	mergeCommits(t, f, time.Time{})
	equal(t, "requests for two readings", requests, 2*maxClosed/pageSize)
}

func TestStacks(t *testing.T) {
	s, repo, o := start(t, githubtest.Options{})
	f := must(New(o))
	upper := must(s.Open(githubtest.PullOptions{Title: "Upper", Files: file("upper"), StackedOn: 1}))
	check(t, repo.SetRef("other", must(repo.Resolve("main"))))
	elsewhere := must(s.Open(githubtest.PullOptions{Title: "Elsewhere", Files: file("e"), Base: "other"}))
	must(s.Open(githubtest.PullOptions{Title: "On another branch's stack", Files: file("f"), StackedOn: elsewhere}))

	pulls := must(f.OpenPulls(t.Context()))
	equal(t, "open", len(pulls), 2)
	equal(t, "upper", pulls[1].Number, upper)
	equal(t, "paths, which would lack those of the one below", changedPaths(t, f, pulls[1]), nil)

	commit := must(s.Merge(upper, gittest.MergeCommit))
	equal(t, "merges", mergeCommits(t, f, time.Time{}), map[int]gitsync.Hash{1: commit, upper: commit})
	equal(t, "recognised", must(f.MergedPull(t.Context(), commit)) != nil, true)
}
