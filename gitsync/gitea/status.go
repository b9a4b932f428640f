package gitea

import (
	"context"
	"net/http"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

const maxStatusPages = 20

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
	if shown, err := f.latestStatus(ctx, commit, want.Context); err != nil || shown == want {
		return err
	}
	body := map[string]string{"context": want.Context, "state": string(want.Status), "description": want.Description}
	_, err := f.api.Call(ctx, http.MethodPost, f.repoPath+"/statuses/"+string(commit), body, new(commitStatus))
	return err
}

// latestStatus returns the installation's newest status on a commit. If it finds none it returns the zero status,
// which at worst causes a needless write. Gitea never links this list to its next page, so only an empty page ends
// it.
func (f *Forge) latestStatus(ctx context.Context, commit gitsync.Hash, name string) (commitStatus, error) {
	for page := 1; page <= maxStatusPages; page++ {
		var combined struct{ Statuses []commitStatus }
		err := f.api.Get(ctx, f.repoPath+"/commits/"+string(commit)+"/status?"+pageQuery(page), &combined)
		if err != nil || len(combined.Statuses) == 0 {
			return commitStatus{}, err
		}
		if i := slices.IndexFunc(combined.Statuses, func(s commitStatus) bool { return s.Context == name }); i >= 0 {
			return combined.Statuses[i], nil
		}
	}
	return commitStatus{}, nil
}
