package gitsync_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

func TestLinkAgreesWithSnapshotAndMerge(t *testing.T) {
	for _, c := range []struct {
		dir, mode, path string
		zones, owners   bool
	}{
		{dir: "zones", mode: "100644", path: "zones/new/b.yml", zones: true},
		{dir: "zones", mode: "100644", path: "zones/README.md"},
		{dir: "zones", mode: "100644", path: "zones2/b.yaml"},
		{dir: "zones", mode: "100644", path: "zones/.lint.yaml"},
		{dir: "zones", mode: "100644", path: "zones/team/.old/b.yaml"},
		{dir: "zones", mode: "100755", path: "zones/a.yaml"},
		{dir: "zones", mode: "120000", path: "zones/a.yaml", zones: true},
		{dir: "zones", mode: "120000", path: "zones/team", zones: true},
		{dir: "zones", mode: "100644", path: ".github/CODEOWNERS", owners: true},
		{dir: "zones", mode: "100644", path: "zones/CODEOWNERS"},
		{dir: ".", mode: "100644", path: ".github/workflows/ci.yml"},
		{dir: ".", mode: "100644", path: ".github/CODEOWNERS", owners: true},
		{dir: ".", mode: "100644", path: "b.yaml", zones: true},
		{dir: ".dns/zones", mode: "100644", path: ".dns/zones/b.yaml", zones: true},
	} {
		t.Run(fmt.Sprint(c.dir, " ", c.mode, " ", c.path), func(t *testing.T) {
			dir, git := realGit(t)
			base := files{"zones/a.yaml": "a"}
			must(git(importCommit("base", 1, base)+importCommit("main", 2, base, "base")+
				fmt.Sprintf("M %s inline %s\ndata 1\na\n", c.mode, c.path)+importCommit("undo", 3, base, "main"), "fast-import"))
			repo := open(t, gitsync.Options{URL: dir, Dir: c.dir, Branch: "undo"})
			undo := must(repo.Link(must(repo.Fetch(t.Context()))))
			link := must(repo.Link(undo.Parents[0]))
			equal(t, [2]bool{link.ChangesZones, link.ChangesCodeOwners}, [2]bool{c.zones, c.owners})
			equal(t, [2]bool{undo.ChangesZones, undo.ChangesCodeOwners}, [2]bool{c.zones, c.owners})
			equal(t, link.Subject, "main")
			equal(t, link.Time, time.Unix(2, 0))
			equal(t, len(must(repo.Merge(link.Parents[0], link.Hash)).Touched) > 0, c.zones)
			before, after := must(repo.Snapshot(link.Parents[0])), must(repo.Snapshot(link.Hash))
			equal(t, fmt.Sprint(contents(before)) != fmt.Sprint(contents(after)), c.zones)
		})
	}
}

func TestHistory(t *testing.T) {
	origin, root := newOrigin(t)
	side := must(origin.Commit("side", "main", "Side", files{"zones/c.yaml": "c"}))
	push := must(origin.Commit("main", "", "Push", files{"app": "x"}))
	merge := must(origin.Merge("main", "side", gittest.MergeCommit, "Merge"))
	repo := open(t, gitsync.Options{URL: origin.Path()})
	must(repo.Fetch(t.Context()))
	equal(t, must(repo.Link(root)).ChangesZones, true)
	equal(t, must(repo.Link(merge)).ChangesZones, true)
	equal(t, must(repo.Link(merge)).Parents, []gitsync.Hash{push, side})

	ghost := gitsync.Hash(strings.Repeat("1", 40))
	_, err := repo.Link(ghost)
	equal(t, errors.Is(err, gitsync.ErrNotFetched), true)
	for pair, want := range map[[2]gitsync.Hash]bool{
		{root, merge}: true, {side, merge}: true, {push, push}: true,
		{merge, root}: false, {side, push}: false, {ghost, merge}: false, {root, ghost}: false, {"", merge}: false,
	} {
		equal(t, must(repo.IsAncestor(pair[0], pair[1])), want)
	}
}

// BenchmarkLink walks a history of 30,000 commits, of which one in a hundred changes a zone file.
func BenchmarkLink(b *testing.B) {
	dir, git := realGit(b)
	var script strings.Builder
	for i := range 30_000 {
		name := fmt.Sprintf("apps/app%d/image", i%50)
		if i%100 == 0 {
			name = "zones/a.yaml"
		}
		fmt.Fprintf(&script, "commit refs/heads/main\ncommitter T <t@example.com> %d +0000\ndata 0\nM 100644 inline %s\ndata 5\n%05d\n", i, name, i)
	}
	must(git(script.String(), "fast-import"))
	repo := open(b, serveHTTP(b, httpBackend(b, dir+"/.git")))
	start := time.Now()
	tip := must(repo.Fetch(b.Context()))
	b.Log("fetch:", time.Since(start))
	walk := func() {
		changes := 0
		for next := []gitsync.Hash{tip}; len(next) > 0; {
			link := must(repo.Link(next[0]))
			if link.ChangesZones {
				changes++
			}
			next = link.Parents
		}
		equal(b, changes, 300)
	}
	start = time.Now()
	walk()
	b.Log("first walk:", time.Since(start))
	for b.Loop() {
		walk()
	}
}
