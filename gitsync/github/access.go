package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

var _ gitsync.AccessChecker = (*Forge)(nil)

// Permissions implements gitsync.AccessChecker.
func (f *Forge) Permissions() string {
	const permissions = "read access to Contents, and write access to Pull requests and Commit statuses"
	if _, isApp := f.auth.(*appAuth); isApp {
		return permissions
	}
	return permissions + " (for a classic token, the scope repo), and an account that may write to the repository"
}

// CheckAccess implements gitsync.AccessChecker. GitHub discloses the permissions of an App and the scopes of a classic
// token, but not the permissions of a fine-grained token.
func (f *Forge) CheckAccess(ctx context.Context) (gitsync.Access, error) {
	app, isApp := f.auth.(*appAuth)
	if isApp {
		if _, err := app.jwt(ctx); err != nil {
			return gitsync.Access{}, fmt.Errorf("%w: %w", gitsync.ErrAuth, err)
		}
	}
	repository, answer, err := f.api.Repositories.Get(ctx, f.org, f.repo)
	if err != nil {
		return gitsync.Access{}, refusal("reading "+f.org+"/"+f.repo, err)
	}
	account, err := f.auth.login(ctx)
	if err != nil {
		return gitsync.Access{}, refusal("reading the credential's account", err)
	}
	if err := f.tryReads(ctx); err != nil {
		return gitsync.Access{}, err
	}

	access := gitsync.Access{Account: account}
	switch {
	case repository.GetArchived():
		access.Writes, access.Reason = gitsync.Archived, "the repository is archived"
	case isApp:
		installation, _, err := app.api.Apps.FindRepositoryInstallation(ctx, f.org, f.repo)
		if err != nil {
			return gitsync.Access{}, refusal("reading the App's permissions", err)
		}
		access.Writes, access.Reason = appWrites(installation.GetPermissions())
	default:
		access.Writes, access.Reason = tokenWrites(account, repository, answer.Header)
	}
	return access, nil
}

func refusal(doing string, err error) error {
	return forgehttp.AccessError(doing, statusCode(err), err)
}

// tryReads reads one thing under each permission that the controller reads with.
func (f *Forge) tryReads(ctx context.Context) error {
	if _, err := f.get(ctx, "pulls?per_page=1", new([]struct{})); err != nil {
		return refusal("listing pull requests", err)
	}
	for _, read := range []struct{ doing, path string }{
		{doing: "reading the contents", path: "git/matching-refs/heads/" + url.PathEscape(f.branch)},
		{doing: "reading commit statuses", path: "commits/" + url.PathEscape(f.branch) + "/status?per_page=1"},
	} {
		// These statuses mean that the branch is missing or the repository is empty, which a fetch reports better.
		noBranch := []int{http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}
		_, err := f.get(ctx, read.path, nil)
		if err != nil && !slices.Contains(noBranch, statusCode(err)) {
			return refusal(read.doing, err)
		}
	}
	return nil
}

func appWrites(granted *gh.InstallationPermissions) (_ gitsync.Permission, reason string) {
	var missing []string
	if granted.GetPullRequests() != "write" {
		missing = append(missing, "Pull requests")
	}
	if granted.GetStatuses() != "write" {
		missing = append(missing, "Commit statuses")
	}
	if len(missing) > 0 {
		return gitsync.Denied, "the App's installation has no write access to " + strings.Join(missing, " and ")
	}
	return gitsync.Granted, "the App's installation has write access to both"
}

// tokenWrites goes by the answer for the repository. The permissions in it are those of the token's user, not of the token,
// and they say nothing about a bot. Only a classic token gets the header with its scopes.
func tokenWrites(account string, repository *gh.Repository, header http.Header) (_ gitsync.Permission, reason string) {
	mayPush, disclosed := repository.GetPermissions()["push"]
	listed := header.Values("X-OAuth-Scopes")
	scopes := strings.Fields(strings.ReplaceAll(strings.Join(listed, ","), ",", " "))
	hasScope := slices.Contains(scopes, "repo") || slices.Contains(scopes, "public_repo") && !repository.GetPrivate()
	switch {
	case disclosed && !mayPush && !strings.HasSuffix(account, botSuffix):
		return gitsync.Denied, "the account has no write access to the repository"
	case len(listed) > 0 && !hasScope:
		return gitsync.Denied, "the token lacks the scope repo"
	case len(listed) > 0 && mayPush:
		return gitsync.Granted, "the token has the scope for it, and the account has write access"
	}
	return gitsync.Undisclosed, "GitHub does not disclose the permissions of this kind of token"
}
