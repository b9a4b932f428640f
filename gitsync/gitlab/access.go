package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

var _ gitsync.AccessChecker = (*Forge)(nil)

// developerLevel is the access level of the role Developer, the lowest that may post a status.
const developerLevel = 30

// Permissions implements gitsync.AccessChecker.
func (f *Forge) Permissions() string {
	return "the scope api, at least the role Developer, and the right to merge into the branch if that is protected"
}

// rights is what GitLab discloses about the token's right to write.
type rights struct {
	archived bool
	// scopes is nil if GitLab does not list them.
	scopes      []string
	isDeveloper bool
	// mayMerge is false if the branch is protected, and nothing shows that the account may merge into it.
	mayMerge bool
}

// CheckAccess implements gitsync.AccessChecker.
func (f *Forge) CheckAccess(ctx context.Context) (gitsync.Access, error) {
	var project struct{ Archived bool }
	if err := f.api.Get(ctx, f.projectPath, &project); err != nil {
		return gitsync.Access{}, refusal("reading "+f.repository, err)
	}
	var self struct {
		ID       int64
		Username string
		IsAdmin  bool `json:"is_admin"`
	}
	if err := f.api.Get(ctx, "user", &self); err != nil {
		return gitsync.Access{}, refusal("reading the token's account", err)
	}
	if self.ID == 0 || self.Username == "" {
		return gitsync.Access{}, errors.New("the answer does not say whose the token is")
	}
	if err := f.api.Get(ctx, f.projectPath+"/merge_requests?per_page=1", new([]struct{})); err != nil {
		return gitsync.Access{}, refusal("listing merge requests", err)
	}

	scopes, err := f.tokenScopes(ctx)
	if err != nil {
		return gitsync.Access{}, refusal("reading the token's scopes", err)
	}
	level, err := f.accessLevel(ctx, self.ID)
	if err != nil {
		return gitsync.Access{}, refusal("reading the account's role", err)
	}
	mayMerge, err := f.mayMerge(ctx)
	if err != nil {
		return gitsync.Access{}, refusal("reading the branch", err)
	}
	// An administrator of the server needs no role.
	known := rights{archived: project.Archived, scopes: scopes, isDeveloper: level >= developerLevel || self.IsAdmin, mayMerge: mayMerge}
	writes, reason := known.writes()
	return gitsync.Access{Account: self.Username, Writes: writes, Reason: reason}, nil
}

func refusal(doing string, err error) error {
	return forgehttp.AccessError(doing, forgehttp.StatusCode(err), err)
}

// tokenScopes returns nil for an OAuth token, which GitLab answers with 400, and on a server that is too old for the question.
func (f *Forge) tokenScopes(ctx context.Context) ([]string, error) {
	var token struct{ Scopes []string }
	err := f.api.Get(ctx, "personal_access_tokens/self", &token)
	if forgehttp.StatusCode(err) == http.StatusBadRequest {
		return nil, nil
	}
	return token.Scopes, forgehttp.UnlessNotFound(err)
}

// accessLevel returns 0 for an account that is no member. It does not go by the project's own "permissions", which leave out
// the members of a group that the project is shared with.
func (f *Forge) accessLevel(ctx context.Context, account int64) (int, error) {
	var membership struct {
		Level int `json:"access_level"`
	}
	err := f.api.Get(ctx, fmt.Sprintf("%s/members/all/%d", f.projectPath, account), &membership)
	return membership.Level, forgehttp.UnlessNotFound(err)
}

// mayMerge is true only if that is certain. GitLab says whether this account may push to a branch, but of merging only whether
// every Developer may. Either right is enough for a status. A missing branch is left for a fetch to report.
func (f *Forge) mayMerge(ctx context.Context) (bool, error) {
	var branch struct {
		Protected          bool
		CanPush            bool `json:"can_push"`
		DevelopersCanMerge bool `json:"developers_can_merge"`
	}
	if err := f.api.Get(ctx, f.projectPath+"/repository/branches/"+escapeName(f.branch), &branch); err != nil {
		return false, forgehttp.UnlessNotFound(err)
	}
	return !branch.Protected || branch.CanPush || branch.DevelopersCanMerge, nil
}

func (r rights) writes() (_ gitsync.Permission, reason string) {
	switch {
	case r.archived:
		return gitsync.Archived, "the project is archived"
	case r.scopes != nil && !slices.Contains(r.scopes, "api"):
		return gitsync.Denied, "the token lacks the scope api"
	case !r.isDeveloper:
		return gitsync.Denied, "the account does not have the role Developer or a higher one"
	case !r.mayMerge:
		return gitsync.Undisclosed, "GitLab does not say that the account may merge into the branch, which the status of a merge commit needs"
	case r.scopes == nil:
		return gitsync.Undisclosed, "the account has the role for it, but GitLab does not disclose the scopes of this token"
	}
	return gitsync.Granted, "the token has the scope api, and the account has the role for it"
}
