package github

import (
	"context"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// SetStatus posts the installation's status on a commit, and writes nothing if it is the same. The
// description is cut to what GitHub accepts.
func (f *Forge) SetStatus(ctx context.Context, commit gitsync.Hash, status gitsync.Status) error {
	status.Description = forgetext.Description(status.Description)
	if err := f.setStatus(ctx, commit, status); err != nil {
		return f.failed("setting the status of "+commit.Short(), err)
	}
	return nil
}

func (f *Forge) setStatus(ctx context.Context, commit gitsync.Hash, status gitsync.Status) error {
	if err := forgetext.CheckHash(commit); err != nil {
		return err
	}
	if err := f.writes.Acquire(ctx); err != nil {
		return err
	}
	defer f.writes.Release()
	latest, err := listAll((*gh.RepoStatus).GetContext, func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, resp, err := f.api.Repositories.GetCombinedStatus(ctx, f.org, f.repo, string(commit), &page)
		if err != nil || combined == nil {
			return nil, resp, err
		}
		return combined.Statuses, resp, nil
	})
	if err != nil {
		return err
	}
	name := "zonegate/" + f.owner
	shown := slices.ContainsFunc(latest, func(s *gh.RepoStatus) bool {
		return strings.EqualFold(s.GetContext(), name) &&
			s.GetState() == string(status.Verdict) && s.GetDescription() == status.Description
	})
	if sent, ok := f.statuses.Get(commit); shown && (!ok || sent == status) {
		return nil
	}
	if err := f.writes.spend(ctx); err != nil {
		return err
	}
	f.statuses.Put(commit, status, 1)
	_, _, err = f.api.Repositories.CreateStatus(ctx, f.org, f.repo, string(commit), &gh.RepoStatus{
		Context: &name, State: gh.String(string(status.Verdict)), Description: &status.Description,
	})
	return err
}
