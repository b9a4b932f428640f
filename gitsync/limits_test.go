package gitsync_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

var hugeMiB = flag.Int64("huge", 64, "the size of the huge file, in MiB")

func pullRef(number int, head gitsync.Hash) []gitsync.Ref {
	return []gitsync.Ref{{Name: fmt.Sprintf("refs/pull/%d/head", number), Commit: head}}
}

// noise does not compress.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return string(data)
}

func cachedFiles(cache string) (names []string) {
	check(filepath.WalkDir(cache, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func allocatedMiB(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}

func wantTooLarge(t *testing.T, err error, limit string) {
	t.Helper()
	if !errors.Is(err, gitsync.ErrTooLarge) || !strings.Contains(err.Error(), limit) {
		t.Errorf("got %v, want ErrTooLarge with %q", err, limit)
	}
}

func TestHugeFileIsNotHeldInMemory(t *testing.T) {
	dir, git := realGit(t)
	must(git(importCommit("main", 1, first), "fast-import"))
	check(os.WriteFile(filepath.Join(dir, "huge"), nil, 0o600))
	check(os.Truncate(filepath.Join(dir, "huge"), *hugeMiB<<20))
	blob := strings.TrimSpace(must(git("", "hash-object", "-w", "huge")))
	withHuge := "M 100644 " + blob + " huge\n"
	must(git(importCommit("huge", 2, first, "main")+withHuge+
		importCommit("later", 3, files{"zones/c.yaml": "c"}, "huge")+withHuge, "fast-import"))
	ref := func(name string) []gitsync.Ref {
		return []gitsync.Ref{{Name: "refs/heads/" + name, Commit: gitsync.Hash(strings.TrimSpace(must(git("", "rev-parse", "refs/heads/"+name))))}}
	}
	start, huge, later := ref("main")[0].Commit, ref("huge"), ref("later")

	for name, options := range map[string]gitsync.Options{
		"local": {URL: dir},
		"http":  serveHTTP(t, httpBackend(t, filepath.Join(dir, ".git"))),
		"ssh":   sshOptions(t, serveSSH(t, dir), 1),
	} {
		t.Run(name, func(t *testing.T) {
			must(git("", "update-ref", "refs/heads/main", string(start)))
			options.CacheDir = t.TempDir()
			repo := open(t, options)
			must(repo.Fetch(t.Context()))
			before := cachedFiles(options.CacheDir)
			refusing := allocatedMiB(func() { wantTooLarge(t, repo.FetchRefs(t.Context(), huge), "the limit is 32 MiB") })
			equal(t, cachedFiles(options.CacheDir), before)
			equal(t, repo.Damaged(), false)

			// Once the file is on the branch, it is no fault of a pull request that builds on it.
			must(git("", "update-ref", "refs/heads/main", string(huge[0].Commit)))
			if err := repo.FetchRefs(t.Context(), later); err == nil || errors.Is(err, gitsync.ErrTooLarge) {
				t.Errorf("before the branch was fetched: got %v, want an error that a retry mends", err)
			}
			fetching := allocatedMiB(func() { equal(t, contents(must(repo.Snapshot(must(repo.Fetch(t.Context()))))), first) })
			check(repo.FetchRefs(t.Context(), later))
			equal(t, contents(must(repo.Merge(huge[0].Commit, later[0].Commit)).Snapshot), files{"zones/c.yaml": "c"})

			t.Logf("allocated %d MiB to refuse the file, and %d MiB to fetch it on the branch", refusing, fetching)
			if limit := uint64(*hugeMiB / 4); refusing > limit || fetching > limit {
				t.Errorf("want at most %d MiB", limit)
			}
		})
	}
}

func TestPullLimits(t *testing.T) {
	origin, tip := newOrigin(t)
	heavy := must(origin.Commit("refs/pull/1/head", "main", "Add", files{"a": noise(1, 5000), "b": noise(2, 5000), "c": noise(3, 5000)}))
	light := must(origin.Commit("refs/pull/2/head", "main", "Edit", files{"zones/a.yaml": "light"}))
	for _, options := range []gitsync.Options{{URL: origin.Path()}, serveHTTP(t, httpBackend(t, origin.Path()))} {
		for want, limits := range map[string]pack.Limits{
			"has 5000 bytes, and the limit is 4999 bytes": {Object: 4999},
			"download is over the limit of 14000 bytes":   {Download: 14000},
			"together over the limit of 15000 bytes":      {Inflated: 15000},
			"and the limit is 4":                          {Count: 4},
		} {
			repo := open(t, options)
			repo.SetPullLimits(limits)
			must(repo.Fetch(t.Context()))
			wantTooLarge(t, repo.FetchRefs(t.Context(), append(pullRef(1, heavy), pullRef(2, light)...)), want)
			equal(t, must(repo.Merge(tip, light)).Touched, []string{"zones/a.yaml"})
			_, err := repo.Merge(tip, heavy)
			equal(t, errors.Is(err, gitsync.ErrNotFetched), true)
			// The author has mended the pull request, but its ref is still behind.
			check(repo.FetchRefs(t.Context(), pullRef(1, gitsync.Hash(strings.Repeat("1", 40)))))
		}
		repo := open(t, options)
		repo.SetPullLimits(pack.Limits{Object: 5000, Count: 5})
		must(repo.Fetch(t.Context()))
		check(repo.FetchRefs(t.Context(), pullRef(1, heavy)))
	}
}
