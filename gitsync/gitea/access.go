package gitea

import (
	"context"
	"errors"
	"fmt"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

var _ gitsync.AccessChecker = (*Forge)(nil)

// Permissions implements gitsync.AccessChecker.
func (f *Forge) Permissions() string {
	return "the scopes write:repository, write:issue and read:user, and an account that may write to the repository"
}

// CheckAccess implements gitsync.AccessChecker. A token cannot ask for its own scopes, so writes are never known to be granted.
func (f *Forge) CheckAccess(ctx context.Context) (gitsync.Access, error) {
	var repository struct {
		Archived, Empty bool
		Permissions     struct{ Push bool }
	}
	if err := f.api.Get(ctx, f.repoPath, &repository); err != nil {
		return gitsync.Access{}, refusal("reading "+f.repository, err)
	}
	var self forgehttp.Account
	if err := f.api.Get(ctx, "user", &self); err != nil {
		return gitsync.Access{}, refusal("reading the token's account", err)
	}
	if repository.Empty {
		// Gitea would answer the next request as if the repository did not exist.
		return gitsync.Access{}, fmt.Errorf("%s is empty: %w %q", f.repository, gitsync.ErrNoBranch, f.branch)
	}
	if err := f.api.Get(ctx, f.repoPath+"/pulls?limit=1", nil); err != nil {
		return gitsync.Access{}, refusal("listing pull requests", err)
	}
	if err := f.api.Get(ctx, f.repoPath+"/issues/comments?limit=1", nil); err != nil {
		return gitsync.Access{}, refusal("listing comments", err)
	}

	access := gitsync.Access{Account: self.Login}
	switch {
	case self.Login == "":
		return gitsync.Access{}, errors.New("the answer does not say whose the token is")
	case repository.Archived:
		access.Writes, access.Reason = gitsync.Archived, "the repository is archived"
	case !repository.Permissions.Push:
		access.Writes, access.Reason = gitsync.Denied, "the account has no write access to the repository"
	default:
		access.Writes, access.Reason = gitsync.Undisclosed, "the account has write access, but Gitea does not disclose a token's scopes"
	}
	return access, nil
}

func refusal(doing string, err error) error {
	return forgehttp.AccessError(doing, forgehttp.StatusCode(err), err)
}
