package gitea

import (
	"context"
	"fmt"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

type pull struct {
	Number      int
	Title       string
	URL         string `json:"html_url"`
	User        forgehttp.Account
	Merged      bool
	MergedAt    time.Time    `json:"merged_at"`
	MergeCommit gitsync.Hash `json:"merge_commit_sha"`
	Updated     time.Time    `json:"updated_at"`
	Head, Base  struct {
		Label, Ref string
		SHA        gitsync.Hash
		RepoID     int64 `json:"repo_id"`
	}
}

func (p *pull) number() int { return p.Number }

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
	listed, err := f.openPulls(ctx)
	if err != nil {
		return nil, f.failed(doing, err)
	}
	f.learnHome(ctx)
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

func (f *Forge) openPulls(ctx context.Context) ([]*pull, error) {
	return list(ctx, f, f.repoPath+"/pulls?state=open&sort=oldest&", (*pull).number)
}

// Queued lists nothing: Gitea has no merge queue.
func (*Forge) Queued(context.Context) ([]gitsync.Ref, error) { return nil, nil }
