// Package gitlabtest is a local stand-in for the part of GitLab's API that Zonegate uses, backed by a real Git repository that it
// also serves. Where versions of GitLab differ, it behaves like the one that is harder on a client.
package gitlabtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// Options describes the project and the server. The zero value works.
type Options struct {
	// Repository defaults to acme/infra/dns, and Branch, the target of merge requests, to main.
	Repository, Branch string
	// Token is the token that is accepted. It defaults to DefaultToken, and is Bot's.
	Token string
	// PageSize is the most that a page contains. It defaults to 100.
	PageSize int
	// NoApprovalTimes leaves approved_at out of the approvals, as older servers do.
	NoApprovalTimes bool
	// BotCannotMerge protects Branch from Bot, which then cannot add a status to that branch's pipelines.
	BotCannotMerge bool
	// NoCI turns the project's feature CI/CD off. Statuses still work, but the project's pipelines cannot be listed.
	NoCI bool
}

const (
	// DefaultToken is accepted unless Options.Token is set.
	DefaultToken = "glpat-stand-in-token"
	// Bot is the token's user.
	Bot = "project_1001_bot"
	// Author opens every merge request.
	Author = "author"

	projectID, forkID = 1001, 2002
	maxPageSize       = 100
)

// Counts tallies requests to the API, whether or not they succeeded.
type Counts struct {
	Requests int
	// Writes are the requests that create, edit or delete notes and statuses.
	Writes int
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	// URL is the API's root, which ends in /api/v4.
	URL string
	// GitURL is the repository's address. It takes the token as the password, with any user name.
	GitURL string

	repo    *gittest.Repo
	opts    Options
	server  *httptest.Server
	homeURL string

	mu        sync.Mutex
	clock     time.Time
	lastID    int64
	requests  []*request
	notes     []*note
	actions   []QuickAction
	pipelines []*pipeline
	userIDs   map[string]int
	groups    map[string]Group
	access    Access
	// madeAt says when the server made each commit of a merge or a direct push. The repository's own clock runs ahead.
	madeAt map[gitsync.Hash]time.Time

	counts       Counts
	gitUser      string
	outage       int // the status of every answer, or 0
	limitedUntil time.Time
	busyLocks    int
	// background holds the jobs that wait while the server is late.
	late       bool
	background []func() error

	hookURL, hookSecret string
}

// NewServer serves repo on a loopback port until Close.
func NewServer(repo *gittest.Repo, o Options) *Server {
	o.Repository, o.Branch = cmp.Or(o.Repository, "acme/infra/dns"), cmp.Or(o.Branch, "main")
	o.Token, o.PageSize = cmp.Or(o.Token, DefaultToken), cmp.Or(o.PageSize, maxPageSize)
	s := &Server{
		repo: repo, opts: o,
		lastID:  1 << 32, // real ids need 64 bits
		userIDs: map[string]int{},
		groups:  map[string]Group{},
		madeAt:  map[gitsync.Hash]time.Time{},
	}
	s.server = httptest.NewUnstartedServer(s.routes())
	origin := "http://" + s.server.Listener.Addr().String()
	s.URL, s.homeURL = origin+"/api/v4", origin+"/"+o.Repository
	s.GitURL = s.homeURL + ".git"
	s.server.Start()
	return s
}

// Close stops the server.
func (s *Server) Close() { s.server.Close() }

// Counts returns the tallies since the start, or since ResetCounts.
func (s *Server) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// ResetCounts sets the tallies to zero.
func (s *Server) ResetCounts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts = Counts{}
}

// FailWith makes every request to the API fail with a status such as 502. Zero ends that.
func (s *Server) FailWith(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = status
}

// RateLimit refuses every request to the API for d, with 429 and Retry-After. Zero lifts the limit.
func (s *Server) RateLimit(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limitedUntil = time.Now().Add(d)
}

// FallBehind holds back GitLab's background jobs until CatchUp. Until then a new merge request has no head, a push does not
// show, a merge has moved the branch but is "locked", a new pipeline is not the head pipeline, and an approval has no system note.
func (s *Server) FallBehind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.late = true
}

// CatchUp runs the background jobs that were held back, and has later ones run at once.
func (s *Server) CatchUp() error {
	return s.act(requestHook, func() error {
		jobs := s.background
		s.late, s.background = false, nil
		for _, job := range jobs {
			if err := job(); err != nil {
				return err
			}
		}
		return nil
	})
}

// CatchUpInReverse is CatchUp with the newest job first. GitLab has many workers, and promises no order.
func (s *Server) CatchUpInReverse() error {
	s.mu.Lock()
	slices.Reverse(s.background)
	s.mu.Unlock()
	return s.CatchUp()
}

func (s *Server) inBackground(job func() error) error {
	if !s.late {
		return job()
	}
	s.background = append(s.background, job)
	return nil
}

// Advance moves the server's clock ahead.
func (s *Server) Advance(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = s.tick().Add(d)
}

// tick returns the time of something that happens now. GitLab gives milliseconds, and no two things here share one.
func (s *Server) tick() time.Time {
	s.clock = slices.MaxFunc([]time.Time{s.clock.Add(time.Millisecond), time.Now().Truncate(time.Millisecond)}, time.Time.Compare)
	return s.clock
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

type object = map[string]any

// timestamp gives null for the zero time.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func nullable[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// call is an authenticated request.
type call struct {
	*http.Request
	header http.Header // of the answer
}

type handler func(call) (status int, body any)

func refuse(status int, message string) (int, any) { return status, object{"message": message} }

func notFound(what string) (int, any) { return refuse(http.StatusNotFound, "404 "+what+" Not Found") }

func failure(err error) (int, any) { return refuse(http.StatusInternalServerError, err.Error()) }

// routes takes a project, a group or a file as one segment, so its slashes must be escaped.
func (s *Server) routes() http.Handler {
	const project = "/api/v4/projects/{project}"
	const requests = project + "/merge_requests"
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"/":                                  func(call) (int, any) { return http.StatusNotFound, object{"error": "404 Not Found"} },
		"GET /api/v4/user":                   func(call) (int, any) { return http.StatusOK, s.userJSON(Bot) },
		"GET /api/v4/groups/{group}/members": s.listMembers,
		"GET " + project:                     s.getProject,

		"GET /api/v4/personal_access_tokens/self":          s.getToken,
		"GET " + project + "/members/all/{id}":             s.getMembership,
		"GET " + project + "/repository/branches/{branch}": s.getBranch,

		"GET " + requests:                          s.listRequests,
		"GET " + requests + "/{iid}":               s.ofRequest(s.getRequest),
		"GET " + requests + "/{iid}/approvals":     s.ofRequest(s.getApprovals),
		"GET " + requests + "/{iid}/commits":       s.ofRequest(s.listRequestCommits),
		"GET " + requests + "/{iid}/pipelines":     s.ofRequest(s.listRequestPipelines),
		"GET " + requests + "/{iid}/versions":      s.ofRequest(s.listVersions),
		"GET " + requests + "/{iid}/versions/{id}": s.ofRequest(s.getVersion),
		"GET " + requests + "/{iid}/notes":         s.ofRequest(s.listNotes),
		"POST " + requests + "/{iid}/notes":        s.ofRequest(s.createNote),
		"PUT " + requests + "/{iid}/notes/{id}":    s.ofRequest(s.editNote),
		"DELETE " + requests + "/{iid}/notes/{id}": s.ofRequest(s.deleteNote),

		"GET " + project + "/repository/commits":                      s.listCommits,
		"GET " + project + "/repository/commits/{sha}":                s.ofCommit(s.getCommit),
		"GET " + project + "/repository/commits/{sha}/merge_requests": s.ofCommit(s.listRelatedRequests),
		"GET " + project + "/repository/commits/{sha}/statuses":       s.ofCommit(s.listStatuses),
		"GET " + project + "/repository/files/{path}":                 s.getFile,
		"GET " + project + "/repository/merge_base":                   s.getMergeBase,

		"GET " + project + "/pipelines":       s.listPipelines,
		"POST " + project + "/statuses/{sha}": s.ofCommit(s.createStatus),
	} {
		mux.Handle(pattern, s.serve(h))
	}
	mux.HandleFunc("/"+s.opts.Repository+".git/", s.serveGit)
	return mux
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	if user == "" || password != s.opts.Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitLab"`)
		http.Error(w, "HTTP Basic: Access denied.", http.StatusUnauthorized)
		return
	}
	s.mu.Lock()
	s.gitUser = user
	s.mu.Unlock()
	s.repo.Handler().ServeHTTP(w, r)
}

// GitUser returns the user name of the latest request to GitURL that was let in.
func (s *Server) GitUser() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gitUser
}

func (s *Server) serve(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counts.Requests++
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			s.counts.Writes++
		}
		if wait := time.Until(s.limitedUntil); wait > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())+1))
			http.Error(w, "Retry later", http.StatusTooManyRequests)
			return
		}
		code, answer := s.answer(call{Request: r, header: w.Header()}, h)
		body, err := json.Marshal(answer)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		if r.Method == http.MethodGet && code == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body)) // It does not cover the header that leads to the next page.
			w.Header().Set("ETag", etag)
			if r.Header.Get("If-None-Match") == etag {
				code = http.StatusNotModified
			}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = w.Write(body) // dropped for 204 and 304
	}
}

func (s *Server) answer(c call, h handler) (int, any) {
	project := c.PathValue("project")
	switch {
	case s.outage != 0:
		return refuse(s.outage, http.StatusText(s.outage))
	case c.Header.Get("Authorization") != "Bearer "+s.opts.Token:
		return refuse(http.StatusUnauthorized, "401 Unauthorized")
	case project != "" && project != strconv.Itoa(projectID) && !strings.EqualFold(project, s.opts.Repository):
		return notFound("Project")
	case s.access.forbids(c):
		return refuse(http.StatusForbidden, "403 Forbidden")
	}
	return h(c)
}

// page cuts out the page that was asked for. It gives no total, as GitLab gives none for a long list.
func (s *Server) page(c call, items []object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	size = min(cmp.Or(max(size, 0), 20), s.opts.PageSize)
	n, _ := strconv.Atoi(query.Get("page"))
	n = min(max(n, 1), len(items)+1)
	c.header.Set("X-Next-Page", "")
	if n*size < len(items) {
		c.header.Set("X-Next-Page", strconv.Itoa(n+1))
	}
	return append([]object{}, items[min((n-1)*size, len(items)):min(n*size, len(items))]...)
}

// passes reports whether a value passes the query's filter of that name. A filter that is not given passes all.
func (c call) passes(filter, value string) bool {
	return cmp.Or(c.URL.Query().Get(filter), value) == value
}

// sorted takes items that are oldest first. GitLab gives the newest first, unless it is asked otherwise.
func (c call) sorted(items []object) []object {
	if c.URL.Query().Get("sort") != "asc" {
		slices.Reverse(items)
	}
	return items
}

func (c call) id() int64 {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64)
	return id
}

func (s *Server) getProject(call) (int, any) {
	builds := "enabled"
	if s.opts.NoCI {
		builds = "disabled"
	}
	return http.StatusOK, object{
		"id": projectID, "path_with_namespace": s.opts.Repository, "web_url": s.homeURL, "default_branch": s.opts.Branch, "archived": s.access.Archived,
		"builds_access_level": builds,
	}
}

func (s *Server) userJSON(name string) object {
	if s.userIDs[name] == 0 {
		s.userIDs[name] = len(s.userIDs) + 1
	}
	return object{"id": s.userIDs[name], "username": name, "state": "active"}
}
