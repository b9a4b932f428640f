// Package gitea is the gitsync.Forge for Gitea. It uses only what Forgejo's API has too, but has been
// tested only against Gitea.
package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

const (
	// pageSize is the most that Gitea gives by default. A server that gives fewer links to the next page.
	pageSize = 50
	memos    = 4096
)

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

	apiURL    string
	repoPath  string
	client    *http.Client
	readToken func(context.Context) (string, error)

	// home is the address of the repository's home page, once the forge has given it.
	home atomic.Pointer[string]

	// writing is locked from the read that finds a write necessary until that write has ended.
	writing forgehttp.Lock
	// accounts remembers the account id of the latest token.
	accounts *lru.Cache[string, int64]
	// unanswered says, by pull request, when a comment was posted that may or may not have arrived.
	unanswered *lru.Cache[int, time.Time]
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
	if o.Transport == nil {
		o.Transport = http.DefaultTransport
	}
	f := &Forge{
		repository: o.Repository, branch: o.Branch, owner: o.Owner,
		apiURL: base.String(), repoPath: "repos/" + o.Repository, readToken: o.Token,
		writing:    forgehttp.NewLock(),
		accounts:   lru.New[string, int64](1),
		unanswered: lru.New[int, time.Time](memos),
	}
	f.client = forgehttp.Client(base, f.token, o.Transport)
	return f, nil
}

func (f *Forge) token(ctx context.Context) (string, error) {
	return forgehttp.ReadToken(ctx, "Gitea", f.readToken)
}

// statusError is an answer outside 2xx.
type statusError struct {
	code    int
	message string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.code, e.message), ": ")
}

// statusCode is the HTTP status behind an error, or 0.
func statusCode(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.code
	}
	return 0
}

// call makes one request. It sends body as JSON unless that is nil, and decodes the answer unless into is nil. It
// returns the answer's header.
func (f *Forge) call(ctx context.Context, method, path string, body, into any) (header http.Header, err error) {
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		if err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, f.apiURL+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "zonegate")
	resp, err := f.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := forgehttp.Buffer(resp)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 != 2 {
		var refusal struct{ Message string }
		_ = json.Unmarshal(answer, &refusal) // a proxy's page has no message
		return nil, &statusError{resp.StatusCode, forgetext.Description(refusal.Message)}
	}
	if into != nil {
		if err := json.Unmarshal(answer, into); err != nil {
			return nil, fmt.Errorf("the answer is not the expected JSON (does the API URL end in /api/v1?): %w", err)
		}
	}
	return resp.Header, nil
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
		header, err := f.call(ctx, http.MethodGet, path+pageQuery(n), nil, &items)
		return items, linksToNextPage(header), err
	}
}

// failed says what went wrong and how to fix it. It passes nil on.
func (f *Forge) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	hint := ""
	switch statusCode(err) {
	case http.StatusUnauthorized:
		hint = " (the token is wrong or was deleted)"
	case http.StatusForbidden:
		hint = " (the token needs write:repository, write:issue and read:user, and its account write access)"
	case http.StatusNotFound:
		hint = " (it does not exist, the token has no access to it, or the API URL does not end in /api/v1)"
	}
	return fmt.Errorf("gitea %s: %s: %w%s", f.repository, doing, err, hint)
}
