// Package githubtest is a local stand-in for the part of GitHub's API that Zonegate uses, backed by
// a real Git repository. It is as strict as GitHub is known to be.
package githubtest

import (
	"cmp"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// Options describes the repository and its accounts. The zero value works.
type Options struct {
	// Repository defaults to acme/dns, and Branch, the base of pull requests, to main.
	Repository, Branch string
	// Token is the token that is accepted. It defaults to DefaultToken, and is the user zonegate's.
	Token string
	// Actions makes Token a workflow's: it posts as github-actions[bot] and cannot call GET /user.
	Actions bool
	// AppID and AppKey install an App, which posts as zonegate[bot].
	AppID  int64
	AppKey *rsa.PublicKey
	// PageSize is the most that a page contains. It defaults to 100.
	PageSize int
}

// DefaultToken is accepted unless Options.Token is set.
const DefaultToken = "stand-in-token"

// Counts tallies requests, whether or not they succeeded.
type Counts struct {
	Requests int
	// Writes are the requests that create, edit or delete comments and statuses.
	Writes int
	// Unconditional are the GETs without If-None-Match.
	Unconditional int
	NotModified   int
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	// URL is the API's root. As on GitHub Enterprise Server, it ends in /api/v3.
	URL string

	repo   *gittest.Repo
	opts   Options
	server *httptest.Server

	mu            sync.Mutex
	pulls         []*pull
	comments      []Comment
	lastComment   int64
	statuses      map[gitsync.Hash][]status
	installTokens map[string]time.Time
	counts        Counts
	outage        int // the status of every answer, or 0
	indexLag      time.Duration
	filesLag      time.Duration
	limit         Limit
	limitedUntil  time.Time
	access        Access
	teams         map[string]Team
	userIDs       map[string]int
	hookURL       string
	hookSecret    string
}

// NewServer serves repo on a loopback port until Close.
func NewServer(repo *gittest.Repo, o Options) *Server {
	o.Repository, o.Branch = cmp.Or(o.Repository, "acme/dns"), cmp.Or(o.Branch, "main")
	o.Token, o.PageSize = cmp.Or(o.Token, DefaultToken), cmp.Or(o.PageSize, 100)
	s := &Server{
		repo: repo, opts: o,
		lastComment:   1 << 32, // real ids need 64 bits
		statuses:      map[gitsync.Hash][]status{},
		installTokens: map[string]time.Time{},
		teams:         map[string]Team{},
		userIDs:       map[string]int{},
	}
	s.server = httptest.NewUnstartedServer(s.routes())
	s.URL = "http://" + s.server.Listener.Addr().String() + "/api/v3"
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

// SetDown makes every request fail with 503, or ends that.
func (s *Server) SetDown(down bool) {
	if down {
		s.FailWith(http.StatusServiceUnavailable)
	} else {
		s.FailWith(0)
	}
}

// FailWith makes every request fail with a status such as 502. Zero ends that.
func (s *Server) FailWith(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outage = status
}

// SetIndexLag makes the list of a commit's pull requests leave out each one until d after its merge. The list of closed
// pull requests is never late.
func (s *Server) SetIndexLag(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.indexLag = d
}

// SetFilesLag makes a pull request's files and commits, and their counts, stay those of its previous head until d after
// a push. For as long after it is opened, they are not found.
func (s *Server) SetFilesLag(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filesLag = d
}

// Limit is one of the ways in which GitHub says to slow down.
type Limit struct {
	// Status is 403, the default, or 429.
	Status int
	// Secondary sends Retry-After, in place of an exhausted hourly allowance.
	Secondary bool
	// Silent leaves Retry-After out of a secondary limit.
	Silent bool
}

// RateLimit refuses every request for d. Zero lifts the limit.
func (s *Server) RateLimit(limit Limit, d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit, s.limitedUntil = limit, time.Now().Add(d)
}

type object = map[string]any

// call is an authenticated request.
type call struct {
	*http.Request
	login  string
	header http.Header // of the answer
}

type handler func(call) (status int, body any)

func refuse(status int, message string) (int, any) { return status, object{"message": message} }

func notFound() (int, any) { return refuse(http.StatusNotFound, "Not Found") }

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	repo := "/api/v3/repos/" + s.opts.Repository
	for pattern, h := range map[string]handler{
		"GET /api/v3/app":               s.getApp,
		"GET " + repo + "/installation": s.getInstallation,
		"POST /api/v3/app/installations/" + strconv.Itoa(installationID) + "/access_tokens": s.createToken,
	} {
		mux.Handle(pattern, s.serve(s.checkJWT, h))
	}
	for pattern, h := range map[string]handler{
		"/":                 func(call) (int, any) { return notFound() },
		"GET /api/v3/user":  s.getUser,
		"POST /api/graphql": s.graphQL,

		"GET /api/v3/orgs/{org}/teams/{slug}":                    s.getTeam,
		"GET /api/v3/orgs/{org}/teams/{slug}/memberships/{user}": s.getMembership,

		"GET " + repo:                                 s.getRepo,
		"GET " + repo + "/pulls":                      s.listPulls,
		"GET " + repo + "/pulls/{number}":             s.getPull,
		"GET " + repo + "/pulls/{number}/files":       s.listPullFiles,
		"GET " + repo + "/pulls/{number}/commits":     s.listPullCommits,
		"GET " + repo + "/pulls/{number}/reviews":     s.listReviews,
		"GET " + repo + "/contents/{path...}":         s.getFile,
		"GET " + repo + "/commits/{sha}/pulls":        s.listCommitPulls,
		"GET " + repo + "/git/matching-refs/{ref...}": s.listQueueRefs,
		"GET " + repo + "/commits/{sha}/status":       s.getCombinedStatus,
		"POST " + repo + "/statuses/{sha}":            s.createStatus,
		"GET " + repo + "/issues/{number}/{id}":       s.getComments,
		"POST " + repo + "/issues/{number}/comments":  s.createComment,
		"PATCH " + repo + "/issues/comments/{id}":     s.editComment,
		"DELETE " + repo + "/issues/comments/{id}":    s.deleteComment,
	} {
		mux.Handle(pattern, s.serve(s.checkToken, h))
	}
	return mux
}

func (s *Server) serve(authenticate func(token string) (login string, ok bool), h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counts.Requests++
		if r.Method == http.MethodGet && r.Header.Get("If-None-Match") == "" {
			s.counts.Unconditional++
		}
		if r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, "/api/v3/repos/") {
			s.counts.Writes++
		}
		token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		login, known := authenticate(token)
		var code int
		var answer any
		switch {
		case s.outage != 0:
			code, answer = refuse(s.outage, http.StatusText(s.outage))
		case !bearer || !known:
			code, answer = refuse(http.StatusUnauthorized, "Bad credentials")
		case time.Now().Before(s.limitedUntil):
			code, answer = s.limited(w.Header())
		case s.forbids(r):
			code, answer = refuse(http.StatusForbidden, "Resource not accessible by personal access token")
		default:
			code, answer = h(call{r, login, w.Header()})
		}
		body, err := json.Marshal(answer)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		if r.Method == http.MethodGet && code == http.StatusOK {
			// An ETag covers the token and the body, but not the Link header.
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(token), body...)))
			w.Header().Set("ETag", etag)
			if r.Header.Get("If-None-Match") == etag {
				s.counts.NotModified++
				w.Header().Del("Link")
				code = http.StatusNotModified
			}
		}
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(code)
		_, _ = w.Write(body) // dropped for 204 and 304
	}
}

func (s *Server) limited(h http.Header) (int, any) {
	code := cmp.Or(s.limit.Status, http.StatusForbidden)
	h.Set("X-RateLimit-Limit", "5000")
	if !s.limit.Secondary {
		h.Set("X-RateLimit-Remaining", "0")
		h.Set("X-RateLimit-Reset", strconv.FormatInt(s.limitedUntil.Unix()+1, 10))
		return refuse(code, "API rate limit exceeded")
	}
	h.Set("X-RateLimit-Remaining", "4000")
	h.Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	if !s.limit.Silent {
		h.Set("Retry-After", strconv.Itoa(int(time.Until(s.limitedUntil).Seconds())+1))
	}
	return refuse(code, "You have exceeded a secondary rate limit")
}

// page cuts out the page that was asked for, and links to the next as GitHub does: by id.
func (s *Server) page(c call, items []object) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	size = min(cmp.Or(max(size, 0), 30), s.opts.PageSize)
	n, _ := strconv.Atoi(query.Get("page"))
	n = min(max(n, 1), len(items)+1)
	if n*size < len(items) {
		query.Set("page", strconv.Itoa(n+1))
		path := strings.TrimPrefix(c.URL.Path, "/api/v3/repos/"+s.opts.Repository)
		c.header.Set("Link", fmt.Sprintf(`<%s/repositories/%d%s?%s>; rel="next"`, s.URL, repoID, path, query.Encode()))
	}
	return append([]object{}, items[min((n-1)*size, len(items)):min(n*size, len(items))]...)
}
