package github

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func fixed(s string) secretFunc { return func(context.Context) (string, error) { return s, nil } }

func file(name string) map[string]string { return map[string]string{name: name + "\n"} }

// start returns a stand-in with one open pull request, and the options that reach it.
func start(t *testing.T, o githubtest.Options) (*githubtest.Server, *gittest.Repo, Options) {
	repo := must(gittest.Init(t.TempDir(), "main"))
	must(repo.Commit("main", "", "Start", file("README")))
	s := githubtest.NewServer(repo, o)
	t.Cleanup(s.Close)
	must(s.OpenPull("First", file("first")))
	return s, repo, options(s.URL)
}

func options(url string) Options {
	return Options{Repository: "acme/dns", Branch: "main", Owner: "prod", APIURL: url,
		Token: fixed(githubtest.DefaultToken), Unpaced: true}
}

func serve(t *testing.T, h http.HandlerFunc) string {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s.URL
}

var appKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

func asApp(o Options) Options {
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}
	o.Token, o.AppID, o.AppKey = nil, 42, fixed(string(pem.EncodeToMemory(block)))
	return o
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"owner/name":  func(o *Options) { o.Repository = "acme/.." },
		"API URL":     func(o *Options) { o.APIURL = "https://me:hunter2@example.com" },
		"branch":      func(o *Options) { o.Branch = "" },
		"the owner":   func(o *Options) { o.Owner = "" },
		"not both":    func(o *Options) { o.AppID = 1 },
		"private key": func(o *Options) { o.Token, o.AppID = nil, 1 },
	} {
		o := options("http://127.0.0.1")
		spoil(&o)
		_, err := New(o)
		fails(t, err, want)
		equal(t, "password shown", strings.Contains(err.Error(), "hunter2"), false)
	}
}

func TestQueueAndIdlePoll(t *testing.T) {
	s, repo, o := start(t, githubtest.Options{PageSize: 2})
	must(s.Open(githubtest.PullOptions{Title: "Gone", Files: file("c"), ForkDeleted: true}))
	must(s.OpenPull("On the second page", file("d")))
	check(t, repo.SetRef("main-2", must(repo.Resolve("main"))))
	must(s.Enqueue(must(s.Open(githubtest.PullOptions{Title: "Other", Files: file("e"), Base: "main-2"}))))
	queued := must(s.Enqueue(1))

	f := must(New(o))
	equal(t, "a deleted fork is a fork", must(f.OpenPulls(t.Context()))[1].Fork, true)
	refs := must(f.Queued(t.Context()))
	equal(t, "queue length", len(refs), 1)
	equal(t, "queue", []gitsync.Hash{refs[0].Commit, must(repo.Resolve(refs[0].Name))}, []gitsync.Hash{queued, queued})

	s.ResetCounts()
	must(f.OpenPulls(t.Context()))
	must(f.Queued(t.Context()))
	n := s.Counts().Requests
	equal(t, "idle poll", s.Counts(), githubtest.Counts{Requests: n, NotModified: n})

	must(s.Merge(1, gittest.Squash))
	equal(t, "queue after the merge", len(must(f.Queued(t.Context()))), 0)
}

func TestMergeIntoAForkDoesNotCount(t *testing.T) {
	commit := strings.Repeat("a", 40)
	for id, counts := range map[int]bool{1: true, 2: false} { // 1 is ours under a new name
		f := must(New(options(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/repos/acme/dns" {
				fmt.Fprint(w, `{"id":1}`)
				return
			}
			fmt.Fprintf(w, `[{"number":1,"merged_at":"2024-01-01T00:00:00Z","merge_commit_sha":%q,"head":{"sha":%[1]q},
				"base":{"ref":"main","repo":{"id":%d,"full_name":"other/dns"}}}]`, commit, id)
		}))))
		equal(t, "counts", must(f.MergedPull(t.Context(), gitsync.Hash(commit))) != nil, counts)
		equal(t, "is listed", len(must(f.RecentMerges(t.Context(), time.Time{}))) == 1, counts)
	}
}

func TestBadAnswersAreErrors(t *testing.T) {
	for _, body := range []string{"", "null", "{}", "[null]", "[{}]", "[{", "<html>"} {
		f := must(New(options(serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))))
		_, err := f.OpenPulls(t.Context())
		fails(t, err, "listing pull requests")
		fails(t, f.SetComment(t.Context(), 1, "plan"), "commenting on #1")
		fails(t, f.SetStatus(t.Context(), gitsync.Hash(strings.Repeat("a", 40)), gitsync.Status{}), "setting the status")
	}
}

func TestCredentialStaysWithTheAPI(t *testing.T) {
	var strays atomic.Int32
	other := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	f := must(New(options(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/user":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"message":%q}`, r.Header.Get("Authorization"))
		case strings.HasSuffix(r.URL.Path, "/status"):
			fmt.Fprint(w, `{"statuses":[]}`)
		case r.Method == http.MethodPost:
			http.Redirect(w, r, "/moved/status", http.StatusMovedPermanently)
		case strings.HasSuffix(r.URL.Path, "/pulls"):
			http.Redirect(w, r, other, http.StatusMovedPermanently)
		case r.URL.Query().Get("page") == "1":
			w.Header().Set("Link", "<"+other+`/refs?page=2>; rel="next"`)
			fallthrough
		default:
			fmt.Fprint(w, "[]")
		}
	}))))
	_, err := f.OpenPulls(t.Context())
	fails(t, err, "not following a redirect")
	must(f.Queued(t.Context()))
	equal(t, "requests to the other server", strays.Load(), 0)
	fails(t, f.SetComment(t.Context(), 1, "plan"), "Bearer REDACTED")
	fails(t, f.SetStatus(t.Context(), gitsync.Hash(strings.Repeat("a", 40)), gitsync.Status{}), "write was redirected")
}

func TestTokenIsReadOnUse(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	token := githubtest.DefaultToken
	o.Token = func(context.Context) (string, error) { return token + "\n", nil }
	f := must(New(o))
	must(f.OpenPulls(t.Context()))
	s.SetToken("next")
	_, err := f.OpenPulls(t.Context())
	fails(t, err, "wrong or has expired")
	token = "next"
	equal(t, "pulls", len(must(f.OpenPulls(t.Context()))), 1)
	token = ""
	_, err = f.OpenPulls(t.Context())
	fails(t, err, "token is empty")
}

func TestAppTokenIsKeptAndRenewed(t *testing.T) {
	s, _, o := start(t, githubtest.Options{AppID: 42, AppKey: &appKey().PublicKey})
	o = asApp(o)
	f := must(New(o))
	first := must(f.Token(t.Context()))
	equal(t, "token", must(f.Token(t.Context())), first)
	f.auth.(*appAuth).expires = time.Now().Add(time.Minute)
	equal(t, "renewed", must(f.Token(t.Context())) != first, true)

	s.SetToken("revoked")
	_, err := f.OpenPulls(t.Context())
	fails(t, err, "401")
	equal(t, "pulls", len(must(f.OpenPulls(t.Context()))), 1)

	o.AppID++
	_, err = must(New(o)).Token(t.Context())
	fails(t, err, "401")
	o.AppKey = fixed("not a key")
	_, err = must(New(o)).Token(t.Context())
	fails(t, err, "not an RSA key")
}

func TestRateLimits(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		for limit, wait := range map[githubtest.Limit]time.Duration{
			{Status: code}:                                20 * time.Minute,
			{Status: code, Secondary: true}:               20 * time.Minute,
			{Status: code, Secondary: true, Silent: true}: time.Minute,
		} {
			s, _, o := start(t, githubtest.Options{})
			f, now := must(New(o)), time.Now().Add(-3*time.Hour) // our clock is wrong
			f.now = func() time.Time { return now }
			s.RateLimit(limit, 20*time.Minute)
			_, err := f.OpenPulls(t.Context())
			fails(t, err, "rate limit is reached: waiting until")
			s.RateLimit(limit, 0)
			now = now.Add(wait - 20*time.Second)
			fails(t, f.SetComment(t.Context(), 1, "plan"), "rate limit")
			equal(t, "requests", s.Counts().Requests, 1)
			now = now.Add(40 * time.Second)
			check(t, f.SetComment(t.Context(), 1, "plan"))
		}
	}
}
