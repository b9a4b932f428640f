package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

type pull struct {
	Number      int
	Title       string
	URL         string `json:"html_url"`
	Merged      bool
	MergeCommit gitsync.Hash `json:"merge_commit_sha"`
	Head, Base  struct {
		Label, Ref string
		SHA        gitsync.Hash
		RepoID     int64 `json:"repo_id"`
	}
}

func (p *pull) convert() (*gitsync.Pull, error) {
	if p.Number <= 0 || forgetext.CheckHash(p.Head.SHA) != nil || p.Base.Ref == "" {
		return nil, fmt.Errorf("pull request %d comes without a number, a head or a base", p.Number)
	}
	// Whoever may read can open a pull request by pushing to refs/for/BRANCH. Its head is in our
	// repository but on no branch, and earns no more trust than a fork's.
	fork := p.Head.RepoID <= 0 || p.Head.RepoID != p.Base.RepoID || p.Head.Label == ""
	return &gitsync.Pull{Number: p.Number, Title: p.Title, URL: p.URL, Head: p.Head.SHA, Fork: fork}, nil
}

// OpenPulls lists every open pull request against the branch, oldest first.
func (f *Forge) OpenPulls(ctx context.Context) ([]gitsync.Pull, error) {
	const doing = "listing pull requests"
	listed, err := list(ctx, f, f.repoPath+"/pulls?state=open&sort=oldest&", func(p *pull) int { return p.Number })
	if err != nil {
		return nil, f.failed(doing, err)
	}
	var pulls []gitsync.Pull
	for _, p := range listed {
		if p.Base.Ref != "" && p.Base.Ref != f.branch {
			continue
		}
		converted, err := p.convert()
		if err != nil {
			return nil, f.failed(doing, err)
		}
		pulls = append(pulls, *converted)
	}
	return pulls, nil
}

// MergedPull returns the pull request whose merge into the branch ended in this commit, or nil.
func (f *Forge) MergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	merged, err := f.mergedPull(ctx, commit)
	return merged, f.failed("finding the pull request of "+commit.Short(), err)
}

func (f *Forge) mergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	if err := forgetext.CheckHash(commit); err != nil {
		return nil, err
	}
	produced := func(p *pull) bool { return p != nil && p.Merged && p.MergeCommit == commit && p.Base.Ref == f.branch }
	var first pull
	_, err := f.call(ctx, http.MethodGet, f.repoPath+"/commits/"+string(commit)+"/pull", nil, &first)
	switch {
	case statusCode(err) == http.StatusNotFound:
		// Gitea gives the same 404 for a commit with no pull request and for a missing repository. A second
		// request tells them apart.
		_, err := f.call(ctx, http.MethodGet, f.repoPath+"/pulls?state=open&limit=1", nil, new([]pull))
		return nil, err
	case err != nil:
		return nil, err
	case produced(&first):
		return first.convert()
	}
	// Fast-forwards can make one commit the result of several pull requests, and Gitea names only one.
	var recent []*pull
	path := f.repoPath + "/pulls?state=closed&sort=recentupdate&base_branch=" + url.QueryEscape(f.branch) + "&" + pageQuery(1)
	if _, err := f.call(ctx, http.MethodGet, path, nil, &recent); err != nil {
		return nil, err
	}
	for _, p := range recent {
		if produced(p) {
			return p.convert()
		}
	}
	return nil, nil
}

// Queued lists nothing: Gitea has no merge queue.
func (*Forge) Queued(context.Context) ([]gitsync.Ref, error) { return nil, nil }
