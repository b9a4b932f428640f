package gitea_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// changedPaths is sorted, and nil if they are not known.
func changedPaths(t *testing.T, f *gitea.Forge, pull gitsync.Pull) []string {
	t.Helper()
	paths, known, err := f.ChangedPaths(t.Context(), pull)
	equal(t, "error", err, nil)
	equal(t, "known", known, paths != nil)
	slices.Sort(paths)
	return paths
}

func commitSubjects(t *testing.T, f *gitea.Forge, pull gitsync.Pull) []string {
	t.Helper()
	subjects, known, err := f.CommitSubjects(t.Context(), pull)
	equal(t, "error", err, nil)
	equal(t, "known", known, subjects != nil)
	slices.Sort(subjects)
	return subjects
}

// checkContents covers the times at which Gitea's lists are for another head than the one that it reports.
func checkContents(t *testing.T, s *giteatest.Server) {
	f := must(gitea.New(options(s)))
	s.Commit("main", "Start", map[string]string{"zones/moved": "moved", "zones/gone": "gone", "link": "a file"})

	n := s.OpenPull("Move", map[string]string{"app": "app"})
	branch := s.HeadBranch(n)
	// Commit, unlike Push, does not wait for Gitea to catch up.
	second := gitsync.Pull{Number: n, Head: s.Commit(branch, "More\n\nBody", map[string]string{
		"zones/moved": "", "attic/moved": "moved", "zones/gone": "", "zones/é b": "new",
	})}
	want := []string{"app", "attic/moved", "zones/gone", "zones/moved", "zones/é b"}
	late := 0
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if paths := changedPaths(t, f, second); paths != nil {
			equal(t, "the first paths that are known after a push", paths, want)
			break
		}
		late++
	}
	t.Logf("Gitea was behind the push for %d answers", late)
	equal(t, "paths", changedPaths(t, f, second), want)

	s.Merge(n, gittest.Rebase)
	merged := gitsync.Pull{Number: n, Head: s.Commit(branch, "After the merge", file("later"))}
	equal(t, "paths as merged", changedPaths(t, f, merged), want)
	equal(t, "subjects as merged", commitSubjects(t, f, merged), []string{"More", "Move"})

	squashed := s.OpenPull("Squash", file("squashed"))
	s.Merge(squashed, gittest.Squash)
	equal(t, "paths after a squash", changedPaths(t, f, gitsync.Pull{Number: squashed, Head: s.Head(squashed)}), []string{"zones/squashed"})

	if paths := changedPaths(t, f, pushChangeOfType(t, s)); paths != nil {
		equal(t, "paths beside a change of type", paths, []string{"link", "zones/hidden"})
	}

	o := options(s)
	o.Transport = forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		r.URL.Path = strings.Replace(r.URL.Path, "/files", "/no-such-list", 1)
		return http.DefaultTransport.RoundTrip(r)
	})
	equal(t, "paths from a server without the list", changedPaths(t, must(gitea.New(o)), merged), nil)
}

// pushChangeOfType opens a pull request that turns a file into a symlink. Git's patch has that file twice, which can
// push the last file off Gitea's list.
func pushChangeOfType(t *testing.T, s *giteatest.Server) gitsync.Pull {
	dir := t.TempDir()
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git: %v\n%s", err, output)
		}
	}
	git("clone", strings.Replace(s.CloneURL, "://", "://any:"+s.Token+"@", 1), ".")
	equal(t, "error", os.Remove(filepath.Join(dir, "link")), nil)
	equal(t, "error", os.Symlink("app", filepath.Join(dir, "link")), nil)
	equal(t, "error", os.WriteFile(filepath.Join(dir, "zones/hidden"), []byte("hidden"), 0o644), nil)
	git("add", ".")
	git("-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "Link")
	git("push", "origin", "HEAD:refs/heads/link")
	n := s.OpenPullBetween("Link", "link", "main")
	return gitsync.Pull{Number: n, Head: s.Head(n)}
}
