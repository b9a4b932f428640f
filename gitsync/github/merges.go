package github

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// maxClosed bounds how many closed pull requests are read.
const maxClosed = 500

// MergedPull returns the pull request whose merge into the branch ended in this commit, or nil.
func (f *Forge) MergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	merged, err := f.mergedPull(ctx, commit)
	if err != nil {
		return nil, f.failed("finding the pull request of "+commit.Short(), err)
	}
	return merged, nil
}

func (f *Forge) mergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	if err := forgetext.CheckHash(commit); err != nil {
		return nil, err
	}
	indexed, err := forgehttp.ListAll((*pull).number, pageSize, pages[pull](ctx, f, "commits/"+string(commit)+"/pulls?"))
	if err != nil {
		return nil, err
	}
	if merged, err := f.endedIn(ctx, commit, indexed); merged != nil || err != nil {
		return merged, err
	}
	// The index from commits to pull requests is often late. The list of closed pull requests is not.
	closed, err := f.closedPulls(ctx, func([]*pull) bool { return true })
	if err != nil {
		return nil, err
	}
	return f.endedIn(ctx, commit, closed)
}

// endedIn picks the pull request whose merge into the branch ended in the commit, or nil.
func (f *Forge) endedIn(ctx context.Context, commit gitsync.Hash, pulls []*pull) (*gitsync.Pull, error) {
	pulls = slices.DeleteFunc(pulls, func(p *pull) bool { return p.GetMergeCommitSHA() != string(commit) })
	merged, err := f.mergedIntoBranch(ctx, pulls)
	if err != nil || len(merged) == 0 {
		return nil, err
	}
	converted, err := merged[0].convert()
	if err != nil {
		return nil, err
	}
	return &converted, nil
}

// RecentMerges lists the pull requests that were merged into the branch, back to since or among the 500 closed ones that
// changed last. The members of a stack that were merged together have the same commit.
func (f *Forge) RecentMerges(ctx context.Context, since time.Time) ([]gitsync.Merged, error) {
	const doing = "listing merged pull requests"
	since = since.Truncate(time.Second) // as GitHub's times are
	closed, err := f.closedPulls(ctx, func(read []*pull) bool {
		return len(read) >= maxClosed || read[len(read)-1].GetUpdatedAt().Before(since)
	})
	if err != nil {
		return nil, f.failed(doing, err)
	}
	merged, err := f.mergedIntoBranch(ctx, closed)
	if err != nil {
		return nil, f.failed(doing, err)
	}
	var merges []gitsync.Merged
	for _, p := range merged {
		// One that cannot be read must not hide the others. MergedPull reports it, if its commit matters.
		converted, err := p.convert()
		if err == nil && forgetext.CheckHash(p.GetMergeCommitSHA()) == nil {
			merges = append(merges, gitsync.Merged{Pull: converted, Commit: gitsync.Hash(p.GetMergeCommitSHA())})
		}
	}
	return merges, nil
}

// closedPulls reads pages of closed pull requests, from the one that changed last, until it has enough. The URLs are
// always the same, so that a page that has not changed costs a 304.
func (f *Forge) closedPulls(ctx context.Context, enough func([]*pull) bool) ([]*pull, error) {
	return forgehttp.ListUntil((*pull).number, pageSize, pages[pull](ctx, f, "pulls?state=closed&sort=updated&direction=desc&"), enough)
}

// mergedIntoBranch keeps the pull requests that were merged into the branch of our repository, even after a rename.
// GitHub also lists those of forks, which have the same commits but other reviewers. And it gives a merge_commit_sha,
// that of a test merge, for a pull request that was never merged.
func (f *Forge) mergedIntoBranch(ctx context.Context, pulls []*pull) ([]*pull, error) {
	ourRepository := sync.OnceValues(func() (*gh.Repository, error) {
		repo, _, err := f.api.Repositories.Get(ctx, f.org, f.repo)
		return repo, err
	})
	var merged []*pull
	for _, p := range pulls {
		if p.MergedAt == nil || !p.targets(f.branch) {
			continue
		}
		if base := p.GetBase().GetRepo(); !strings.EqualFold(base.GetFullName(), f.org+"/"+f.repo) {
			ours, err := ourRepository()
			if err != nil {
				return nil, err
			}
			if ours.GetID() == 0 || ours.GetID() != base.GetID() {
				continue
			}
		}
		merged = append(merged, p)
	}
	return merged, nil
}
