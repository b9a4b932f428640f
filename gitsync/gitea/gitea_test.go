package gitea_test

import (
	"context"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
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
func TestWhatOnlyGiteaDoes(t *testing.T) {
	s := giteatest.StartPaged(t, 2)
	f := must(gitea.New(options(s)))

	s.Branch("staging")
	s.Branch("feature")
	tip := s.Commit("feature", "Add", file("staged"))
	s.FastForward(s.OpenPullBetween("To staging", "feature", "staging"))
	promoted := s.OpenPullBetween("To main", "staging", "main")
	equal(t, "the tip after two fast-forwards", s.FastForward(promoted), tip)
	equal(t, "the pull request of a commit that two have merged", must(f.MergedPull(t.Context(), tip)).Number, promoted)

	pushForReview(t, s)
	equal(t, "a pull request with no branch counts as a fork", must(f.OpenPulls(t.Context()))[0].Fork, true)

	checkHints(t, s, tip)
	checkContents(t, s)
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

func checkHints(t *testing.T, s *giteatest.Server, commit gitsync.Hash) {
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
