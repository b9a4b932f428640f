// Package gitlab is the gitsync.Forge for GitLab.com and self-managed GitLab. It has been tested only against the stand-in in
// gitlabtest.
//
// GitLab calls a repository a project, a pull request a merge request, a comment a note, and a team a group.
package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/comments"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

// DefaultAPIURL is the API of GitLab.com.
const DefaultAPIURL = "https://gitlab.com/api/v4"

// Options says which project to serve, and as whom. APIURL and Transport are optional.
type Options struct {
	// Repository is the project's path with all its groups, such as acme/infra/dns.
	Repository string
	// Branch is the reconciled branch.
	Branch string
	// Owner names the installation, in its notes' hidden tag and in the name of its status, zonegate/<Owner>.
	Owner string
	// APIURL is used as given. The default is DefaultAPIURL.
	APIURL string
	// Token is called for every request. It needs the scope api and at least the role Developer. If the branch is protected,
	// only an account that may merge into it can post the status of a merge commit.
	Token func(context.Context) (string, error)
	// Transport defaults to http.DefaultTransport.
	Transport http.RoundTripper
}

// Forge is one branch of a project on GitLab, as one installation sees it.
type Forge struct {
	repository, branch, owner string

	api *forgehttp.REST
	// projectPath is the project's path below the API's URL.
	projectPath string
	now         func() time.Time

	home forgehttp.Home

	// writing is locked from the read that finds a write necessary until that write has ended.
	writing  forgehttp.Lock
	comments *comments.Keeper
	// fastForwards remembers, by number, the commits in which fast-forward merges ended.
	fastForwards *lru.Cache[int, gitsync.Hash]
	// lastOpen is the latest list of the open merge requests. It is never changed.
	lastOpen atomic.Pointer[[]*mergeRequest]
	// joined holds the ids of the pipelines that have been given the status, or that must not have it.
	joined *lru.Cache[int64, struct{}]
}

var _ interface {
	gitsync.Forge
	gitsync.HeadNamer
	gitsync.Linker
	gitsync.MergeLister
	gitsync.PullInspector
	gitsync.ReviewReader
	gitsync.StatusWatcher
} = (*Forge)(nil)

// New checks the options. It makes no request.
func New(o Options) (*Forge, error) {
	if err := checkNames(o); err != nil {
		return nil, fmt.Errorf("gitlab: %w", err)
	}
	base, ok := forgehttp.BaseURL(cmp.Or(o.APIURL, DefaultAPIURL))
	switch {
	case !ok:
		return nil, errors.New("gitlab: the API URL must be like https://HOST/api/v4, with no user or query")
	case o.Token == nil:
		return nil, errors.New("gitlab: the token is missing")
	}
	if o.Transport == nil {
		o.Transport = http.DefaultTransport
	}
	f := &Forge{
		repository: o.Repository, branch: o.Branch, owner: o.Owner,
		projectPath:  "projects/" + escapeName(o.Repository),
		now:          time.Now,
		writing:      forgehttp.NewLock(),
		fastForwards: lru.New[int, gitsync.Hash](rememberedMerges),
		joined:       lru.New[int64, struct{}](rememberedPipelines),
	}
	limited := &rateLimit{next: o.Transport, now: func() time.Time { return f.now() }}
	f.api = forgehttp.NewREST(forgehttp.RESTOptions{
		Forge: "GitLab", UsualPath: "/api/v4", Base: base, Token: o.Token, Transport: forgehttp.Conditional(limited),
	})
	f.comments = comments.New(comments.Options{Owner: o.Owner, API: noteAPI{forge: f}, Writing: f.writing})
	return f, nil
}

// checkNames is forgetext.CheckNames for a project that may be in nested groups. The project's path is never quoted, because a
// wrong one may contain a password.
func checkNames(o Options) error {
	if !projectPattern.MatchString(o.Repository) || strings.HasSuffix(o.Repository, ".git") {
		return errors.New("the repository must be the project's path with all its groups, such as acme/infra/dns")
	}
	parts := strings.Split(o.Repository, "/")
	_, _, err := forgetext.CheckNames(strings.Join(parts[len(parts)-2:], "/"), o.Branch, o.Owner)
	return err
}

// projectPattern matches two or more names between slashes, none of which consists of dots alone.
var projectPattern = regexp.MustCompile(`^\w[\w.-]*(/\.*\w[\w.-]*)+$`)

// escapeName makes the path of a project, a group or a file into one segment of a URL. GitLab would take what follows an
// unescaped dot for the format of the answer.
func escapeName(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

// failed says what went wrong and how to fix it. It passes nil on.
func (f *Forge) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	hint := ""
	switch forgehttp.StatusCode(err) {
	case http.StatusUnauthorized:
		hint = " (the token is wrong, has expired or was revoked)"
	case http.StatusForbidden:
		hint = " (the token needs the scope api and the role Developer, and the right to merge into a protected branch for a status there)"
	case http.StatusNotFound:
		hint = " (it does not exist, the token has no access to it, or the API URL does not end in /api/v4)"
	}
	return fmt.Errorf("gitlab %s: %s: %w%s", f.repository, doing, err, hint)
}
