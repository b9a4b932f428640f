// Package gitea is the gitsync.Forge for Gitea. It uses only what Forgejo's API has too, but has been
// tested only against Gitea.
package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/comments"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// pageSize is the most that Gitea gives by default. A server that gives fewer links to the next page.
const pageSize = 50

// Options says which repository to serve, and as whom. All but Transport are required.
type Options struct {
	// Repository is owner/name.
	Repository string
	// Branch is the reconciled branch.
	Branch string
	// Owner names the installation, in its comments' hidden tag and in its status context,
	// zonegate/<Owner>.
	Owner string
	// APIURL is used as given, like https://git.example.com/api/v1.
	APIURL string
	// Token is called for every request. It needs the scopes write:repository, write:issue and
	// read:user, and an account that may write to the repository.
	Token func(context.Context) (string, error)
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
}

// Forge is one branch of a repository on Gitea, as one installation sees it.
type Forge struct {
	repository, branch, owner string

	api      *forgehttp.REST
	repoPath string

	home forgehttp.Home

	// writing is locked from the read that finds a write necessary until that write has ended.
	writing  forgehttp.Lock
	comments *comments.Keeper
}

var _ interface {
	gitsync.Forge
	gitsync.MergeLister
	gitsync.PullInspector
} = (*Forge)(nil)

// New checks the options. It makes no request.
func New(o Options) (*Forge, error) {
	if _, _, err := forgetext.CheckNames(o.Repository, o.Branch, o.Owner); err != nil {
		return nil, fmt.Errorf("gitea: %w", err)
	}
	base, ok := forgehttp.BaseURL(o.APIURL)
	switch {
	case !ok:
		return nil, errors.New("gitea: the API URL must be like https://HOST/api/v1, with no user or query")
	case o.Token == nil:
		return nil, errors.New("gitea: the token is missing")
	}
	f := &Forge{
		repository: o.Repository, branch: o.Branch, owner: o.Owner,
		api:      forgehttp.NewREST(forgehttp.RESTOptions{Forge: "Gitea", UsualPath: "/api/v1", Base: base, Token: o.Token, Transport: o.Transport}),
		repoPath: "repos/" + o.Repository,
		writing:  forgehttp.NewLock(),
	}
	f.comments = comments.New(comments.Options{Owner: o.Owner, API: commentAPI{forge: f}, Writing: f.writing})
	return f, nil
}

func linksToNextPage(header http.Header) bool {
	return strings.Contains(strings.Join(header.Values("Link"), ","), `rel="next"`)
}

func pageQuery(n int) string { return fmt.Sprintf("limit=%d&page=%d", pageSize, n) }

// list reads a whole list. The path ends in "?" or "&".
func list[T any, K comparable](ctx context.Context, f *Forge, path string, key func(*T) K) ([]*T, error) {
	return forgehttp.ListAll(key, pageSize, pages[T](ctx, f, path))
}

// pages reads the pages of a list. The path ends in "?" or "&".
func pages[T any](ctx context.Context, f *Forge, path string) forgehttp.PageFunc[T] {
	return func(n int) (items []*T, linked bool, err error) {
		header, err := f.api.Call(ctx, http.MethodGet, path+pageQuery(n), nil, &items)
		return items, linksToNextPage(header), err
	}
}

// failed says what went wrong and how to fix it. It passes nil on.
func (f *Forge) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	hint := ""
	switch forgehttp.StatusCode(err) {
	case http.StatusUnauthorized:
		hint = " (the token is wrong or was deleted)"
	case http.StatusForbidden:
		hint = " (the token needs write:repository, write:issue and read:user, and its account write access)"
	case http.StatusNotFound:
		hint = " (it does not exist, the token has no access to it, or the API URL does not end in /api/v1)"
	}
	return fmt.Errorf("gitea %s: %s: %w%s", f.repository, doing, err, hint)
}
