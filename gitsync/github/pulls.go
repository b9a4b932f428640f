package github

import (
	"context"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// OpenPulls lists every open pull request against the branch, oldest first.
func (f *Forge) OpenPulls(ctx context.Context) ([]gitsync.Pull, error) {
	const doing = "listing pull requests"
	listed, err := listAll((*gh.PullRequest).GetNumber, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return f.api.PullRequests.List(ctx, f.org, f.repo, &gh.PullRequestListOptions{
			State: "open", Base: f.branch, Sort: "created", Direction: "asc", ListOptions: page,
		})
	})
	if err != nil {
		return nil, f.failed(doing, err)
	}
	var pulls []gitsync.Pull
	for _, p := range listed {
		pull, err := toPull(p)
		if err != nil {
			return nil, f.failed(doing, err)
		}
		if p.GetBase().GetRef() == f.branch {
			pulls = append(pulls, pull)
		}
	}
	return pulls, nil
}

// MergedPull returns the pull request whose merge into the branch ended in this commit, or nil.
func (f *Forge) MergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	doing := "finding the pull request of " + commit.Short()
	if err := forgetext.CheckHash(commit); err != nil {
		return nil, f.failed(doing, err)
	}
	listed, err := listAll((*gh.PullRequest).GetNumber, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return f.api.PullRequests.ListPullRequestsWithCommit(ctx, f.org, f.repo, string(commit), &page)
	})
	if err != nil {
		return nil, f.failed(doing, err)
	}
	for _, p := range listed {
		if p.MergedAt == nil || p.GetBase().GetRef() != f.branch || p.GetMergeCommitSHA() != string(commit) {
			continue
		}
		ours, err := f.isOurs(ctx, p.GetBase().GetRepo())
		if err != nil {
			return nil, f.failed(doing, err)
		}
		if !ours {
			continue
		}
		pull, err := toPull(p)
		if err != nil {
			return nil, f.failed(doing, err)
		}
		return &pull, nil
	}
	return nil, nil
}

// isOurs reports whether the pull request is against our repository, even after a rename. GitHub also lists those
// of forks, which have the same commits but other reviewers.
func (f *Forge) isOurs(ctx context.Context, repo *gh.Repository) (bool, error) {
	if strings.EqualFold(repo.GetFullName(), f.org+"/"+f.repo) {
		return true, nil
	}
	ours, _, err := f.api.Repositories.Get(ctx, f.org, f.repo)
	return ours.GetID() != 0 && ours.GetID() == repo.GetID(), err
}

// Queued lists the commits that the branch's merge queue is waiting on.
func (f *Forge) Queued(ctx context.Context) ([]gitsync.Ref, error) {
	const doing = "listing the merge queue"
	queue := "refs/heads/gh-readonly-queue/" + f.branch
	listed, err := listAll((*gh.Reference).GetRef, func(page gh.ListOptions) ([]*gh.Reference, *gh.Response, error) {
		return f.api.Git.ListMatchingRefs(ctx, f.org, f.repo, &gh.ReferenceListOptions{Ref: queue, ListOptions: page})
	})
	if err != nil {
		return nil, f.failed(doing, err)
	}
	var refs []gitsync.Ref
	for _, ref := range listed {
		// The queues of main-2 and main/next match the prefix too.
		if entry, ok := strings.CutPrefix(ref.GetRef(), queue+"/"); !ok || strings.Contains(entry, "/") {
			continue
		}
		commit := gitsync.Hash(ref.GetObject().GetSHA())
		if err := forgetext.CheckHash(commit); err != nil {
			return nil, f.failed(doing, err)
		}
		refs = append(refs, gitsync.Ref{Name: ref.GetRef(), Commit: commit})
	}
	return refs, nil
}

func toPull(p *gh.PullRequest) (gitsync.Pull, error) {
	head := gitsync.Hash(p.GetHead().GetSHA())
	if p.GetNumber() <= 0 || forgetext.CheckHash(head) != nil || p.GetBase().GetRef() == "" {
		return gitsync.Pull{}, fmt.Errorf("pull request %d comes without a number, a head or a base", p.GetNumber())
	}
	from := p.GetHead().GetRepo().GetID()
	return gitsync.Pull{
		Number: p.GetNumber(), Title: p.GetTitle(), URL: p.GetHTMLURL(), Head: head,
		Fork: from == 0 || from != p.GetBase().GetRepo().GetID(),
	}, nil
}
