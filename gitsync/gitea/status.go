package gitea

import (
	"context"
	"net/http"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// commitStatus is a status as Gitea lists it. It is posted with "state" in the place of "status".
type commitStatus struct {
	Context, Description string
	Status               gitsync.Verdict
}

// SetStatus posts the installation's status on a commit, and writes nothing if it is the same. The
// description is cut to one short line.
func (f *Forge) SetStatus(ctx context.Context, commit gitsync.Hash, status gitsync.Status) error {
	want := commitStatus{Context: "zonegate/" + f.owner, Description: forgetext.Description(status.Description), Status: status.Verdict}
	return f.failed("setting the status of "+commit.Short(), f.setStatus(ctx, commit, want))
}

func (f *Forge) setStatus(ctx context.Context, commit gitsync.Hash, want commitStatus) error {
	if err := forgetext.CheckHash(commit); err != nil {
		return err
	}
	if err := f.writing.Acquire(ctx); err != nil {
		return err
	}
	defer f.writing.Release()
	latest, err := forgehttp.ListAll(func(s *commitStatus) string { return s.Context }, pageSize, func(n int) ([]*commitStatus, bool, error) {
		var combined struct{ Statuses []*commitStatus }
		linked, err := f.call(ctx, http.MethodGet, f.repoPath+"/commits/"+string(commit)+"/status?"+pageQuery(n), nil, &combined)
		return append([]*commitStatus{}, combined.Statuses...), linked, err // Gitea spells none as null
	})
	if err != nil || slices.ContainsFunc(latest, func(s *commitStatus) bool { return *s == want }) {
		return err
	}
	body := map[string]string{"context": want.Context, "state": string(want.Status), "description": want.Description}
	_, err = f.call(ctx, http.MethodPost, f.repoPath+"/statuses/"+string(commit), body, new(commitStatus))
	return err
}
