package github

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// changedPaths is sorted, and nil if they are not known.
func changedPaths(t *testing.T, f *Forge, pull gitsync.Pull) []string {
	t.Helper()
	paths, known, err := f.ChangedPaths(t.Context(), pull)
	check(t, err)
	equal(t, "known", known, paths != nil)
	slices.Sort(paths)
	return paths
}

func commitSubjects(t *testing.T, f *Forge, pull gitsync.Pull) []string {
	t.Helper()
	subjects, known, err := f.CommitSubjects(t.Context(), pull)
	check(t, err)
	equal(t, "known", known, subjects != nil)
	return subjects
}

func TestContentsAreNotKnownWhileGitHubIsBehind(t *testing.T) {
	s, _, o := start(t, githubtest.Options{PageSize: 1})
	f := must(New(o))
	must(s.PushDirect("Add", map[string]string{"zones/a.yaml": "a", "old": "old"}))
	s.SetFilesLag(time.Hour)
	n := must(s.OpenPull("Move\n\nBody", map[string]string{"app": "app"}))
	first := gitsync.Pull{Number: n, Head: s.Head(n)}
	equal(t, "just opened", changedPaths(t, f, first), nil)

	second := gitsync.Pull{Number: n, Head: must(s.Push(n, map[string]string{"zones/a.yaml": "", "attic/a.yaml": "a", "old": ""}))}
	equal(t, "paths just after a push", changedPaths(t, f, second), nil)
	equal(t, "subjects just after a push", commitSubjects(t, f, second), nil)

	s.SetFilesLag(0)
	f = must(New(o)) // pages this short do not look full, so a cached one would end its list
	want := []string{"app", "attic/a.yaml", "old", "zones/a.yaml"}
	equal(t, "paths", changedPaths(t, f, second), want)
	must(s.Merge(n, gittest.Rebase))
	equal(t, "paths after a rebase", changedPaths(t, f, second), want)
	equal(t, "subjects", commitSubjects(t, f, second), []string{"Move", "Update Move"})
}

func TestDoubtfulFileListsAreNotKnown(t *testing.T) {
	head := strings.Repeat("a", 40)
	item := func(name, status, commit string) string {
		return fmt.Sprintf(`{"filename":%q,"status":%q,"contents_url":"https://example.test/x?ref=%s"}`, name, status, commit)
	}
	sound := item("app", "added", head)
	for name, c := range map[string]struct {
		base    string
		counted int
		files   string
		want    []string
	}{
		"sound":                 {"main", 1, sound, []string{"app"}},
		"cut short":             {"main", 2, sound, nil},
		"empty":                 {"main", 0, "", nil},
		"another base":          {"other", 1, sound, nil},
		"partly of an old head": {"main", 2, sound + "," + item("b", "added", "bbbb"), nil},
		"no sign of the head":   {"main", 1, item("b", "removed", "bbbb"), nil},
		"renamed from nowhere":  {"main", 1, item("b", "renamed", head), nil},
	} {
		f := must(New(options(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/files") {
				fmt.Fprintf(w, "[%s]", c.files)
				return
			}
			fmt.Fprintf(w, `{"number":1,"head":{"sha":%q},"base":{"ref":%q},"changed_files":%d}`, head, c.base, c.counted)
		}))))
		equal(t, name, changedPaths(t, f, gitsync.Pull{Number: 1, Head: gitsync.Hash(head)}), c.want)
	}
}

func TestAFileBeyondGitHubsCapIsNotMissed(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	files := map[string]string{"zones/a.yaml": "a"}
	for i := range maxFiles {
		files[fmt.Sprint("app/", i)] = "same"
	}
	n := must(s.OpenPull("Large", files))
	equal(t, "paths", changedPaths(t, must(New(o)), gitsync.Pull{Number: n, Head: s.Head(n)}), nil)
}

func TestPathsAreNotKnownOnceTheBranchMovesAFile(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	must(s.PushDirect("Add", map[string]string{"dns/a #1.yaml": "a"}))
	f, n := must(New(o)), must(s.OpenPull("Edit", map[string]string{"dns/a #1.yaml": "b"}))
	pull := gitsync.Pull{Number: n, Head: s.Head(n)}
	equal(t, "before", changedPaths(t, f, pull), []string{"dns/a #1.yaml"})
	must(s.PushDirect("Move", map[string]string{"dns/a #1.yaml": "", "zones/a.yaml": "a"}))
	equal(t, "after", changedPaths(t, f, pull), nil)
}

func TestSubjectsAreAsTheRepositoryGivesThem(t *testing.T) {
	s, origin, o := start(t, githubtest.Options{})
	n := must(s.OpenPull("\n "+strings.Repeat("é", 99)+" é\r\nBody", file("a")))
	pull := gitsync.Pull{Number: n, Head: s.Head(n)}
	merged := must(s.Merge(n, gittest.Rebase))
	repo := must(gitsync.Open(gitsync.Options{URL: origin.Path()}))
	defer repo.Close()
	must(repo.Fetch(t.Context()))
	equal(t, "subjects", commitSubjects(t, must(New(o)), pull), []string{must(repo.Link(merged)).Subject})
}
