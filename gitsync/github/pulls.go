package github

import (
	"context"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// pull is a pull request as GitHub gives it.
type pull struct {
	gh.PullRequest
	// Stack is set for a member of a stack. The base of an upper member is the branch of the one below it, and the
	// stack's base is the branch into which they are all merged.
	Stack *struct{ Base struct{ Ref string } }
}

func (p *pull) number() int { return p.GetNumber() }

// targets reports whether merging the pull request changes the branch.
func (p *pull) targets(branch string) bool {
	return p.GetBase().GetRef() == branch || p.Stack != nil && p.Stack.Base.Ref == branch
}

// OpenPulls lists every open pull request against the branch, or in a stack on it, oldest first.
func (f *Forge) OpenPulls(ctx context.Context) ([]gitsync.Pull, error) {
	const doing = "listing pull requests"
	listed, err := f.openPulls(ctx)
	if err != nil {
		return nil, f.failed(doing, err)
	}
	var pulls []gitsync.Pull
	for _, p := range listed {
		if p.GetBase().GetRef() != "" && !p.targets(f.branch) {
			continue
		}
		converted, err := p.convert()
		if err != nil {
			return nil, f.failed(doing, err)
		}
		f.learnHome(converted)
		pulls = append(pulls, converted)
	}
	return pulls, nil
}

// openPulls lists those of every branch. GitHub's filter by base would leave out the upper members of a stack.
func (f *Forge) openPulls(ctx context.Context) ([]*pull, error) {
	return forgehttp.ListAll((*pull).number, pageSize, pages[pull](ctx, f, "pulls?state=open&sort=created&direction=asc&"))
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

func (p *pull) convert() (gitsync.Pull, error) {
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
