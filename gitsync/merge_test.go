package gitsync_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync"
)

var histories = flag.Int("histories", 120, "how many merges to compare with git")

func numbered(name string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "- {name: %s-%d, type: A}\n", name, i)
	}
	return text.String()
}

// realGit returns a new repository with a work tree, and a way to run git in it.
func realGit(t testing.TB) (string, func(stdin string, args ...string) (string, error)) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	git := func(stdin string, args ...string) (string, error) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader(stdin), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		return string(out), err
	}
	must(git("", "init", "-q"))
	return dir, git
}

// importCommit is input for git fast-import.
func importCommit(branch string, time int, content files, parents ...string) string {
	text := fmt.Sprintf("commit refs/heads/%s\ncommitter T <t@example.com> %d +0000\ndata %d\n%s\n", branch, time, len(branch), branch)
	for i, parent := range parents {
		text += []string{"from", "merge"}[i] + " refs/heads/" + parent + "\n"
	}
	text += "deleteall\n"
	for path, data := range content {
		text += fmt.Sprintf("M 100644 inline %s\ndata %d\n%s\n", path, len(data), data)
	}
	return text
}

func mutate(rng *rand.Rand, content files) files {
	content = maps.Clone(content)
	for range 1 + rng.IntN(2) {
		paths := slices.Sorted(maps.Keys(content))
		path := paths[rng.IntN(len(paths))]
		fresh := fmt.Sprintf("%s/n%d.yaml", []string{"zones", "zones/t", "attic"}[rng.IntN(3)], rng.IntN(4))
		data := content[path]
		switch rng.IntN(12) {
		case 0:
			content[fresh] = numbered(fmt.Sprint("new", rng.IntN(2)), 12)
		case 1:
			if len(paths) > 2 {
				delete(content, path)
			}
		case 2:
			content[fresh] = data
		case 3, 4, 5:
			if len(paths) > 2 {
				delete(content, path)
				content[fresh] = data + numbered(fmt.Sprint("more", rng.Int()), rng.IntN(3)*rng.IntN(6))
			}
		default:
			lines := strings.SplitAfter(data, "\n")
			lines[rng.IntN(len(lines))] = fmt.Sprintf("# %d\n", rng.IntN(99))
			content[path] = strings.Join(lines, "")
		}
	}
	return content
}

// TestMergeAgreesWithGit uses merge-tree, which is `git merge` without a work tree.
func TestMergeAgreesWithGit(t *testing.T) {
	dir, git := realGit(t)
	rng := rand.New(rand.NewPCG(5, 6))
	base := files{"zones/a.yaml": numbered("a", 20), "zones/b.yaml": numbered("b", 20), "zones/t/c.yaml": numbered("c", 20), "attic/d.yaml": numbered("d", 20)}
	var stream strings.Builder
	stream.WriteString(importCommit("main", 50, base))
	for i := range *histories {
		add := func(name string, content files, parents ...string) string {
			name = fmt.Sprint(name, i)
			stream.WriteString(importCommit(name, 1+rng.IntN(100), content, parents...))
			return name
		}
		ours, theirs := mutate(rng, base), mutate(rng, base)
		if i%3 > 0 {
			add("ours", ours, "main")
			add("theirs", theirs, "main")
			continue
		}
		left, right := add("left", ours, "main"), add("right", theirs, "main")
		for _, path := range slices.Sorted(maps.Keys(theirs)) {
			if theirs[path] != base[path] {
				ours[path] = theirs[path]
			}
		}
		add("ours", mutate(rng, ours), left, right)
		add("theirs", mutate(rng, ours), right, left)
	}
	must(git(stream.String(), "fast-import", "--quiet"))
	var refs []gitsync.Ref
	hashes := map[string]gitsync.Hash{}
	for line := range strings.Lines(must(git("", "show-ref"))) {
		fields := strings.Fields(line)
		refs = append(refs, gitsync.Ref{Name: fields[1], Commit: gitsync.Hash(fields[0])})
		hashes[strings.TrimPrefix(fields[1], "refs/heads/")] = gitsync.Hash(fields[0])
	}
	repo := open(t, gitsync.Options{URL: dir})
	check(repo.FetchRefs(t.Context(), refs))

	clean, cautious := 0, 0
	for i := range *histories {
		ours, theirs := fmt.Sprint("ours", i), fmt.Sprint("theirs", i)
		got := must(repo.Merge(hashes[ours], hashes[theirs]))
		out, err := git("", "merge-tree", "--write-tree", "--name-only", "--no-messages", ours, theirs)
		if out == "" {
			t.Fatalf("git merge-tree, of Git 2.38 or later: %v", err)
		}
		tree, conflicts, _ := strings.Cut(out, "\n")
		if len(got.Conflicts) > 0 {
			if err == nil {
				cautious++
			}
			continue
		}
		if strings.Contains(conflicts, "zones/") {
			t.Errorf("case %d is clean, but git has conflicts in %s", i, conflicts)
			continue
		}
		clean++
		var listing strings.Builder
		for _, f := range got.Files {
			fmt.Fprintf(&listing, "100644 blob %s\t%s\n", plumbing.ComputeHash(plumbing.BlobObject, f.Data), f.Path)
		}
		equal(t, listing.String(), must(git("", "ls-tree", "-r", tree, "zones/")))
		equal(t, strings.Join(got.Touched, " "), strings.Join(strings.Fields(must(git("", "diff", "--no-renames", "--name-only", ours, tree, "--", "zones/"))), " "))
	}
	t.Logf("%d clean, %d conflicts that git does not have", clean, cautious)
	if clean < *histories/2 || cautious > *histories/10 {
		t.Error("too many conflicts")
	}
}

func TestLinksAndStrangers(t *testing.T) {
	dir, git := realGit(t)
	link := func(path string) string { return "M 120000 inline " + path + "\ndata 1\nx\n" }
	must(git(importCommit("main", 1, first)+link("zones/l.yaml")+link("zones/team")+link("zones/README.md")+
		"M 160000 "+strings.Repeat("1", 40)+" zones/sub\n"+
		importCommit("stranger", 2, first)+importCommit("linked", 3, nil, "main")+link("zones"), "fast-import", "--quiet"))
	repo := open(t, gitsync.Options{URL: dir})
	tip := must(repo.Fetch(t.Context()))
	equal(t, contents(must(repo.Snapshot(tip))), files{
		"zones/a.yaml": "a\n", "zones/b/x.YML": "b\n", "zones/l.yaml": "refused", "zones/team": "refused", "zones/sub": "refused",
	})
	for branch, want := range map[string]string{"stranger": "no history in common", "linked": "must be a directory"} {
		head := gitsync.Hash(strings.TrimSpace(must(git("", "rev-parse", branch))))
		check(repo.FetchRefs(t.Context(), []gitsync.Ref{{Name: "refs/heads/" + branch, Commit: head}}))
		_, err := repo.Merge(tip, head)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, gitsync.ErrUnmergeable) != (branch == "stranger") {
			t.Errorf("%s: %v", branch, err)
		}
	}
}
