// Package github is the gitsync.Forge for github.com and GitHub Enterprise.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/comments"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

// Options says which repository to serve, and as whom. Give either Token, or AppID and AppKey.
type Options struct {
	// Repository is owner/name.
	Repository string
	// Branch is the reconciled branch.
	Branch string
	// Owner names the installation, in its comments' hidden tag and in its status context,
	// zonegate/<Owner>.
	Owner string
	// APIURL is used as given. The default is https://api.github.com.
	APIURL string
	// Token is called for every request.
	Token func(context.Context) (string, error)
	// AppID is the id of a GitHub App that is installed on the repository.
	AppID int64
	// AppKey returns the App's private key as PEM. It is called whenever the key is needed.
	AppKey func(context.Context) (string, error)
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
	// Unpaced lifts the pacing of writes, for a server that does not limit them.
	Unpaced bool
}

// Forge is one branch of a repository on GitHub, as one installation sees it.
type Forge struct {
	org, repo, branch, owner string

	api  *gh.Client
	auth credentials
	now  func() time.Time

	home forgehttp.Home

	writes *writeQueue
	// refusing has the pull requests that refused our latest write, as a locked one does.
	refusing *lru.Cache[int, bool]
	comments *comments.Keeper
	// statuses has our latest write to each commit, since reads may lag behind it.
	statuses *lru.Cache[gitsync.Hash, gitsync.Status]
}

var _ interface {
	gitsync.Forge
	gitsync.MergeLister
	gitsync.PullInspector
} = (*Forge)(nil)

const memos = 4096

// New checks the options. It makes no request.
func New(o Options) (*Forge, error) {
	org, repo, err := forgetext.CheckNames(o.Repository, o.Branch, o.Owner)
	if err != nil {
		return nil, fmt.Errorf("github: %w", err)
	}
	base, ok := forgehttp.BaseURL(cmp.Or(o.APIURL, "https://api.github.com"))
	switch {
	case !ok:
		return nil, errors.New("github: the API URL must be like https://HOST/api/v3, with no user or query")
	case o.Token != nil && (o.AppID != 0 || o.AppKey != nil):
		return nil, errors.New("github: give a token or an App, not both")
	case o.Token == nil && (o.AppID <= 0 || o.AppKey == nil):
		return nil, errors.New("github: give a token, or an App's id and private key")
	}
	f := &Forge{
		org: org, repo: repo, branch: o.Branch, owner: o.Owner,
		now:      time.Now,
		writes:   newWriteQueue(!o.Unpaced),
		refusing: lru.New[int, bool](memos),
		statuses: lru.New[gitsync.Hash, gitsync.Status](memos),
	}
	if o.Transport == nil {
		o.Transport = http.DefaultTransport
	}
	now := func() time.Time { return f.now() }
	// An App and its installation have separate limits, so each client has its own gate.
	client := func(token secretFunc) *gh.Client {
		c := gh.NewClient(forgehttp.Client(base, token, forgehttp.Conditional(&gate{next: o.Transport, now: now})))
		c.BaseURL, c.UserAgent = base, "zonegate"
		return c
	}
	f.api = client(f.Token)
	f.comments = comments.New(comments.Options{
		Owner:       o.Owner,
		API:         commentAPI{forge: f},
		Writing:     f.writes,
		BeforeWrite: f.writes.spend,
		Now:         now,
	})
	if o.Token != nil {
		f.auth = &tokenAuth{read: o.Token, api: f.api, mu: forgehttp.NewLock()}
	} else {
		app := &appAuth{id: o.AppID, key: o.AppKey, org: f.org, repo: f.repo, now: now, mu: forgehttp.NewLock()}
		app.api = client(app.jwt)
		f.auth = app
	}
	return f, nil
}

// Token returns the password for Git over https, whose user is x-access-token. For an App it is
// the installation's token.
func (f *Forge) Token(ctx context.Context) (string, error) { return f.auth.token(ctx) }

// failed says what went wrong and how to fix it, and drops a token that GitHub has refused.
func (f *Forge) failed(doing string, err error) error {
	var limit limitError
	hint := ""
	switch code := statusCode(err); {
	case errors.As(err, &limit):
		err = limit
	case code == http.StatusUnauthorized:
		f.auth.refused()
		hint = " (the credential is wrong or has expired)"
	case code == http.StatusForbidden:
		hint = " (the credential needs to read contents, and to write pull requests and commit statuses; a locked pull request takes no comment)"
	case code == http.StatusNotFound:
		hint = " (it does not exist, or the credential has no access to it)"
	}
	return fmt.Errorf("github %s/%s: %s: %w%s", f.org, f.repo, doing, err, hint)
}

// statusCode is the HTTP status behind an error, or 0.
func statusCode(err error) int {
	var answer *gh.ErrorResponse
	if errors.As(err, &answer) && answer.Response != nil {
		return answer.Response.StatusCode
	}
	return 0
}
