package gitea

import (
	"context"
	"net/url"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// maxClosed bounds how many closed pull requests are read.
const maxClosed = 300

func (p *pull) isMergedInto(branch string) bool { return p.Merged && p.Base.Ref == branch }

// MergedPull returns the pull request whose merge into the branch ended in this commit, or nil.
func (f *Forge) MergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	merged, err := f.mergedPull(ctx, commit)
	return merged, f.failed("finding the pull request of "+commit.Short(), err)
}

func (f *Forge) mergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	if err := forgetext.CheckHash(commit); err != nil {
		return nil, err
	}
	produced := func(p *pull) bool { return p.isMergedInto(f.branch) && p.MergeCommit == commit }
	var first pull
	err := f.api.Get(ctx, f.repoPath+"/commits/"+string(commit)+"/pull", &first)
	switch {
	case forgehttp.IsNotFound(err):
		// Gitea gives the same 404 for a commit with no pull request and for a missing repository. A second
		// request tells them apart.
		err := f.api.Get(ctx, f.repoPath+"/pulls?state=open&limit=1", new([]pull))
		return nil, err
	case err != nil:
		return nil, err
	case produced(&first):
		return first.convert()
	}
	// Fast-forwards can make one commit the result of several pull requests, and Gitea names only one.
	recent, err := f.closedPulls(ctx, func([]*pull) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, p := range recent {
		if produced(p) {
			return p.convert()
		}
	}
	return nil, nil
}

// RecentMerges lists the pull requests that were merged into the branch, back to since or among the 300 closed ones that
// changed last.
func (f *Forge) RecentMerges(ctx context.Context, since time.Time) ([]gitsync.Merged, error) {
	since = since.Truncate(time.Second) // as Gitea's times are
	closed, err := f.closedPulls(ctx, func(read []*pull) bool {
		return len(read) >= maxClosed || read[len(read)-1].Updated.Before(since)
	})
	if err != nil {
		return nil, f.failed("listing merged pull requests", err)
	}
	var merges []gitsync.Merged
	for _, p := range closed {
		// One that cannot be read must not hide the others. MergedPull reports it, if its commit matters.
		converted, err := p.convert()
		if err == nil && p.isMergedInto(f.branch) && forgetext.CheckHash(p.MergeCommit) == nil {
			merges = append(merges, gitsync.Merged{Pull: *converted, Commit: p.MergeCommit})
		}
	}
	return merges, nil
}

// closedPulls reads pages of closed pull requests, from the one that changed last, until it has enough.
func (f *Forge) closedPulls(ctx context.Context, enough func([]*pull) bool) ([]*pull, error) {
	path := f.repoPath + "/pulls?state=closed&sort=recentupdate&base_branch=" + url.QueryEscape(f.branch) + "&"
	return forgehttp.ListUntil((*pull).number, pageSize, pages[pull](ctx, f, path), enough)
}
