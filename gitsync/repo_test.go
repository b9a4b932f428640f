package gitsync_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

type files = map[string]string

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func open(t testing.TB, options gitsync.Options) *gitsync.Repo {
	repo := must(gitsync.Open(options))
	t.Cleanup(func() { check(repo.Close()) })
	return repo
}

var first = files{"zones/a.yaml": "a\n", "zones/b/x.YML": "b\n"}

func newOrigin(t testing.TB) (*gittest.Repo, gitsync.Hash) {
	origin := must(gittest.Init(t.TempDir(), "main"))
	return origin, must(origin.Commit("main", "", "Start", first))
}

func contents(s gitsync.Snapshot) files {
	all := files{}
	for _, f := range s.Files {
		if all[f.Path] = string(f.Data); f.Err != nil {
			all[f.Path] = "refused"
		}
	}
	return all
}

func packs(cache string) []string { return must(filepath.Glob(cache + "/*/*/objects/pack/*.pack")) }

func TestSnapshot(t *testing.T) {
	origin, old := newOrigin(t)
	tip := must(origin.Commit("main", "", "More", files{
		"zones/big.yaml": "too large", "zones/README.md": "r", "zones2/c.yaml": "c", "CODEOWNERS": "root", "docs/CODEOWNERS": "docs",
	}))
	for dir, want := range map[string]files{
		"zones":      {"zones/a.yaml": "a\n", "zones/b/x.YML": "b\n", "zones/big.yaml": "refused"},
		"./zones/b/": {"zones/b/x.YML": "b\n"},
		".":          {"zones/a.yaml": "a\n", "zones/b/x.YML": "b\n", "zones/big.yaml": "refused", "zones2/c.yaml": "c"},
		"absent":     {},
	} {
		repo := open(t, gitsync.Options{URL: "file://" + origin.Path(), Dir: dir, MaxFileSize: 5})
		got := must(repo.Snapshot(must(repo.Fetch(t.Context()))))
		equal(t, contents(got), want)
		equal(t, string(got.CodeOwners.Data), "root")
		if dir == "zones" && &got.Files[0].Data[0] != &must(repo.Snapshot(old)).Files[0].Data[0] {
			t.Error("an unchanged file came back as another slice")
		}
	}
	repo := open(t, gitsync.Options{URL: origin.Path(), Dir: "CODEOWNERS/zones"})
	must(repo.Fetch(t.Context()))
	if _, err := repo.Snapshot(tip); err == nil {
		t.Error("a file in place of the directory was read as empty")
	}
}

func TestDamagedCache(t *testing.T) {
	origin, tip := newOrigin(t)
	for _, ext := range []string{".pack", ".idx"} {
		for tenth := range 10 {
			options := gitsync.Options{URL: origin.Path(), CacheDir: t.TempDir()}
			must(open(t, options).Fetch(t.Context()))
			path := strings.TrimSuffix(packs(options.CacheDir)[0], ".pack") + ext
			data := must(os.ReadFile(path))
			data[len(data)*tenth/10] ^= 0x55
			check(os.Remove(path))
			if tenth > 0 {
				check(os.WriteFile(path, data, 0o600))
			}
			repo := open(t, options)
			if got, err := repo.Snapshot(tip); err == nil {
				equal(t, contents(got), first)
			}
			equal(t, contents(must(repo.Snapshot(must(repo.Fetch(t.Context()))))), first)
		}
	}
}

func TestCloneOutlivesTheRemote(t *testing.T) {
	origin, tip := newOrigin(t)
	options := gitsync.Options{URL: origin.Path(), CacheDir: t.TempDir()}
	must(open(t, options).Fetch(t.Context()))
	check(os.Rename(origin.Path(), origin.Path()+"-away"))
	if _, err := open(t, options).Fetch(t.Context()); err == nil {
		t.Fatal("fetched from nowhere")
	}
	repo := open(t, options)
	equal(t, contents(must(repo.Snapshot(tip))), first)
	check(os.Rename(origin.Path()+"-away", origin.Path()))
	equal(t, must(repo.Fetch(t.Context())), tip)
	equal(t, len(packs(options.CacheDir)), 1)
}

func TestInForce(t *testing.T) {
	origin, start := newOrigin(t)
	repo := open(t, gitsync.Options{URL: origin.Path()})
	now, asked, pulls := time.Now(), 0, map[gitsync.Hash]*gitsync.Pull{}
	repo.SetClock(func() time.Time { return now })
	standing := func(last gitsync.Hash) gitsync.Standing {
		asked = 0
		return must(repo.InForce(t.Context(), must(repo.Fetch(t.Context())), last, func(_ context.Context, h gitsync.Hash) (*gitsync.Pull, error) {
			asked++
			return pulls[h], nil
		}))
	}
	merge := func(number int, style gittest.Style) gitsync.Hash {
		branch := fmt.Sprint("pr", number)
		must(origin.Commit(branch, "main", "Edit", files{branch: "x"}))
		hash := must(origin.Merge("main", branch, style, "Merge"))
		pulls[hash] = &gitsync.Pull{Number: number}
		return hash
	}
	equal(t, standing(""), gitsync.Standing{Unreviewed: []gitsync.Commit{{Hash: start, Subject: "Start"}}})
	one, two, three := merge(1, gittest.MergeCommit), merge(2, gittest.Squash), merge(3, gittest.Rebase)
	push := must(origin.Commit("main", "", "Push\n\nbody", nil))
	want := gitsync.Standing{Commit: three, Merged: []gitsync.Pull{{Number: 3}}, Unreviewed: []gitsync.Commit{{Hash: push, Subject: "Push"}}}
	equal(t, standing(""), want)
	want.Merged = []gitsync.Pull{{Number: 3}, {Number: 2}}
	equal(t, standing(one), want)

	for range 9 {
		push = must(origin.Commit("main", "", "Push", nil))
	}
	for _, step := range []struct {
		wait  time.Duration
		asked int
	}{{0, 9}, {time.Minute, 3}, {3 * time.Minute, 10}, {time.Minute, 0}, {5 * time.Minute, 1}} {
		now = now.Add(step.wait)
		equal(t, standing(three).Commit, three)
		equal(t, asked, step.asked)
	}
	pulls[push], now = &gitsync.Pull{Number: 4}, now.Add(time.Hour)
	equal(t, standing(three).Commit, push)

	// A pushed `git pull` makes the commit in force a second parent. That must not roll DNS back.
	must(origin.Commit("laptop", string(one), "Local work", nil))
	check(origin.SetRef("main", must(origin.Merge("laptop", "main", gittest.MergeCommit, "Pull"))))
	got := standing(push)
	equal(t, got.Commit, push)
	equal(t, len(got.Unreviewed), 2)

	check(origin.SetRef("main", two))
	equal(t, standing(push), gitsync.Standing{Commit: two, Merged: []gitsync.Pull{{Number: 2}}})

	down := errors.New("down")
	_, err := repo.InForce(t.Context(), three, two, func(context.Context, gitsync.Hash) (*gitsync.Pull, error) { return nil, down })
	equal(t, errors.Is(err, down), true)
}

func BenchmarkMerge(b *testing.B) {
	origin, _ := newOrigin(b)
	many := files{}
	for i := range 200 {
		many[fmt.Sprintf("zones/t%d.yaml", i)] = numbered(fmt.Sprint("team", i), 1000)
	}
	must(origin.Commit("main", "", "Grow", many))
	head := must(origin.Commit("pr", "main", "Edit", files{"zones/t0.yaml": "top\n" + many["zones/t0.yaml"]}))
	must(origin.Commit("main", "", "Edit", files{"zones/t0.yaml": many["zones/t0.yaml"] + "end\n"}))
	repo := open(b, gitsync.Options{URL: origin.Path()})
	tip := must(repo.Fetch(b.Context()))
	check(repo.FetchRefs(b.Context(), []gitsync.Ref{{Name: "refs/heads/pr", Commit: head}}))
	for b.Loop() {
		must(repo.Merge(tip, head))
	}
}
