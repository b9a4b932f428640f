package gitea_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func fixed(secret string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return secret, nil }
}

func file(name string) map[string]string { return map[string]string{"zones/" + name: name} }

func options(s *giteatest.Server) gitea.Options {
	return gitea.Options{Repository: s.Repository, Branch: "main", Owner: "prod", APIURL: s.APIURL, Token: s.Credential}
}

// The steps share one server, which takes seconds to start.
func TestAgainstGitea(t *testing.T) {
	s := giteatest.StartPaged(t, 2)
	var woken atomic.Int32
	hook := httptest.NewServer(gitea.Webhook(fixed("hook secret"), func() { woken.Add(1) }))
	defer hook.Close()
	s.SetWebhook(hook.URL, "hook secret")
	f, ctx := must(gitea.New(options(s))), t.Context()
	mergedBy := func(commit gitsync.Hash) int {
		if pull := must(f.MergedPull(ctx, commit)); pull != nil {
			return pull.Number
		}
		return 0
	}

	s.Branch("staging")
	s.Branch("feature")
	tip := s.Commit("feature", "Add", file("staged"))
	staged := s.OpenPullBetween("To staging", "feature", "staging")
	equal(t, "pulls against another base", len(must(f.OpenPulls(ctx))), 0)
	equal(t, "fast-forwarded tip", s.FastForward(staged), tip)
	equal(t, "merged elsewhere", mergedBy(tip), 0)
	promoted := s.OpenPullBetween("To main", "staging", "main")
	equal(t, "fast-forwarded again", mergedBy(s.FastForward(promoted)), promoted)

	numbers := []int{s.OpenPull("Merge", file("a")), s.OpenForkPull("Squash", file("b")), s.OpenPull("Rebase", file("c"))}
	head := s.Push(numbers[2], map[string]string{"zones/c": "more", "README.md": ""})
	pushForReview(t, s)
	forks := map[string]bool{}
	for _, pull := range must(f.OpenPulls(ctx)) {
		forks[pull.Title] = pull.Fork
		equal(t, "head", pull.Head, s.Head(pull.Number))
	}
	equal(t, "open pulls, and which are forks", forks, map[string]bool{"Merge": false, "Squash": true, "Rebase": false, "No branch": true})

	checkComments(t, s, numbers[0])
	checkStatuses(t, s, numbers[0])
	checkFailures(t, s, head)

	equal(t, "an open pull's head", mergedBy(head), 0)
	for i, style := range []gittest.Style{gittest.MergeCommit, gittest.Squash, gittest.Rebase} {
		equal(t, fmt.Sprint("merged in style ", style), mergedBy(s.Merge(numbers[i], style)), numbers[i])
	}
	equal(t, "a direct push", mergedBy(s.Commit("main", "Direct (#3)", file("d"))), 0)
	for deadline := time.Now().Add(time.Minute); woken.Load() == 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no delivery was accepted")
		}
	}
}

// pushForReview opens a pull request that has no branch.
func pushForReview(t *testing.T, s *giteatest.Server) {
	dir := t.TempDir()
	for _, args := range [][]string{
		{"clone", strings.Replace(s.CloneURL, "://", "://any:"+s.Token+"@", 1), "."},
		{"-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--allow-empty", "-m", "No branch"},
		{"push", "origin", "HEAD:refs/for/main/topic"},
	} {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git: %v\n%s", err, output)
		}
	}
}

func counting(s *giteatest.Server, owner string, writes *int) *gitea.Forge {
	o := options(s)
	o.Owner, o.Transport = owner, forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method != http.MethodGet {
			*writes++
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	return must(gitea.New(o))
}

func checkComments(t *testing.T, s *giteatest.Server, number int) {
	ctx, writes := t.Context(), 0
	copied := forgetext.Wrap("prod", "a copy")
	s.AddComment(number, copied)
	s.AddComment(number, "Looks good")
	equal(t, "another's comment", must(counting(s, "prod", &writes).Comment(ctx, number)), "")
	equal(t, "error", counting(s, "lab", new(int)).SetComment(ctx, number, "lab's"), nil)
	long := strings.Repeat("é", 32000) + "\r\n☕ \n"
	for _, text := range []string{"one", "one", long, long, "two"} {
		equal(t, "error", counting(s, "prod", &writes).SetComment(ctx, number, text), nil)
		equal(t, "text is kept", must(counting(s, "prod", &writes).Comment(ctx, number)) == text, true)
	}
	equal(t, "comment writes", writes, 3)
	equal(t, "comments", s.Comments(number), []string{copied, "Looks good", forgetext.Wrap("lab", "lab's"), forgetext.Wrap("prod", "two")})

	o, posts := options(s), 0
	o.Owner, o.Transport = "lossy", forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost {
			posts++
			return nil, errors.New("no answer")
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	lossy := must(gitea.New(o))
	for range 2 {
		equal(t, "an unanswered comment fails", lossy.SetComment(ctx, number, "x") != nil, true)
	}
	equal(t, "posts while one is in doubt", posts, 1)
}

func checkStatuses(t *testing.T, s *giteatest.Server, number int) {
	head, writes := s.Head(number), 0
	good, bad := gitsync.Status{Verdict: gitsync.Success, Description: "fine"}, gitsync.Status{Verdict: gitsync.Failure, Description: "1 error"}
	pending := gitsync.Status{Verdict: gitsync.Pending, Description: "fine"}
	for _, status := range []gitsync.Status{good, good, bad, pending, pending, good} {
		for _, owner := range []string{"a", "b", "c"} { // more than a page
			equal(t, "error", counting(s, owner, &writes).SetStatus(t.Context(), head, status), nil)
		}
		equal(t, "status", s.Status(number, "zonegate/a"), status)
	}
	equal(t, "status writes", writes, 12)
}

func checkFailures(t *testing.T, s *giteatest.Server, commit gitsync.Hash) {
	const wrong = "0123456789abcdef0123456789abcdef01234567"
	for hint, change := range map[string]func(*gitea.Options){
		"token is wrong": func(o *gitea.Options) { o.Token = fixed(wrong) },
		"does not exist": func(o *gitea.Options) { o.Repository = "acme/missing" },
		"/api/v1":        func(o *gitea.Options) { o.APIURL = strings.TrimSuffix(o.APIURL, "/v1") },
	} {
		o := options(s)
		change(&o)
		f := must(gitea.New(o))
		_, listErr := f.OpenPulls(t.Context())
		_, mergedErr := f.MergedPull(t.Context(), commit)
		_, recentErr := f.RecentMerges(t.Context(), time.Time{})
		for _, err := range []error{listErr, mergedErr, recentErr, f.SetComment(t.Context(), 1, "x"), f.SetStatus(t.Context(), commit, gitsync.Status{})} {
			if err == nil || !strings.Contains(err.Error(), hint) || strings.Contains(err.Error(), wrong) {
				t.Errorf("got %v, want %q and no token", err, hint)
			}
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for want, change := range map[string]func(*gitea.Options){
		"owner/name": func(o *gitea.Options) { o.Repository = "acme/.." },
		"API URL":    func(o *gitea.Options) { o.APIURL = "https://bot:hunter2@git.example.com/api/v1" },
		"branch":     func(o *gitea.Options) { o.Branch = "" },
		"token":      func(o *gitea.Options) { o.Token = nil },
	} {
		o := options(&giteatest.Server{Repository: "acme/dns", APIURL: "https://git.example.com/api/v1"})
		change(&o)
		if _, err := gitea.New(o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
}
