// Package github is the gitsync.Forge for github.com and GitHub Enterprise.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

// Options says which repository to serve, and as whom. Give either Token, or AppID and AppKey.
type Options struct {
	// Repository is owner/name.
	Repository string
	// Branch is the reconciled branch.
	Branch string
	// Owner names the installation, in its comments' hidden marker and in its status context,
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
	pace *pacer
	now  func() time.Time

	// writing is held from the read that finds a write necessary to the end of that write.
	writing lock
	// Reads may lag behind writes, so the latest writes are remembered.
	comments *lru.Cache[int, commentMemo]
	statuses *lru.Cache[gitsync.Hash, gitsync.Status]
}

var _ gitsync.Forge = (*Forge)(nil)

const (
	maxOwner = 100
	memos    = 4096
)

var (
	repositoryPattern = regexp.MustCompile(`^([\w-][\w.-]*)/(\.*[\w-][\w.-]*)$`)
	hashPattern       = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// New checks the options. It makes no request.
func New(o Options) (*Forge, error) {
	name := repositoryPattern.FindStringSubmatch(o.Repository)
	base, err := url.Parse(strings.TrimRight(cmp.Or(o.APIURL, "https://api.github.com"), "/") + "/")
	// Neither the repository nor the URL is quoted: a wrong one may hold a password.
	switch {
	case name == nil:
		return nil, errors.New("github: the repository must be owner/name, such as acme/dns")
	case err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") ||
		base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("github: the API URL must be like https://HOST/api/v3, with no user or query")
	case o.Branch == "":
		return nil, errors.New("github: the branch is missing")
	case o.Owner == "" || len(o.Owner) > maxOwner:
		return nil, fmt.Errorf("github: the owner must have 1 to %d bytes", maxOwner)
	case o.Token != nil && (o.AppID != 0 || o.AppKey != nil):
		return nil, errors.New("github: give a token or an App, not both")
	case o.Token == nil && (o.AppID <= 0 || o.AppKey == nil):
		return nil, errors.New("github: give a token, or an App's id and private key")
	}
	f := &Forge{
		org: name[1], repo: name[2], branch: o.Branch, owner: o.Owner,
		now:      time.Now,
		writing:  newLock(),
		comments: lru.New[int, commentMemo](memos),
		statuses: lru.New[gitsync.Hash, gitsync.Status](memos),
	}
	if !o.Unpaced {
		f.pace = newPacer()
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
	if o.Token != nil {
		f.auth = &tokenAuth{read: o.Token, api: f.api, mu: newLock()}
	} else {
		app := &appAuth{id: o.AppID, key: o.AppKey, org: f.org, repo: f.repo, now: now, mu: newLock()}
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
		hint = " (the credential needs to read contents, and to write pull requests and commit statuses)"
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

// lock is a mutex that a caller can stop waiting for.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }
