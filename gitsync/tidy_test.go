package gitsync_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// ballast is the size of a file that never changes. Only a download of the whole history is larger.
const ballast = 100_000

// serveCounting adds the ballast to the branch, serves it with the real git, and counts the whole downloads.
func serveCounting(t *testing.T, origin *gittest.Repo) (gitsync.Options, *atomic.Int32) {
	must(origin.Commit("main", "", "Add ballast", files{"ballast": noise(1, ballast)}))
	whole := new(atomic.Int32)
	return servePacks(t, origin, func(_ context.Context, w io.Writer, _ string, answer []byte) {
		if len(answer) > ballast {
			whole.Add(1)
		}
		put(w, answer)
	}), whole
}

func fetchAndTidy(t *testing.T, repo *gitsync.Repo) gitsync.Hash {
	tip := must(repo.Fetch(t.Context()))
	repo.AwaitTidying()
	return tip
}

func bytesIn(cache string) (size int64) {
	for _, name := range cachedFiles(cache) {
		size += must(os.Stat(name)).Size()
	}
	return size
}

func gitIn(dir string, args ...string) []byte {
	cmd := exec.Command("git", append([]string{"-C", dir}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return must(cmd.Output())
}

// wantWholeHistory has the real git check that the cache has all that tip leads to.
func wantWholeHistory(t *testing.T, cache string, tip gitsync.Hash) {
	dir, _ := realGit(t)
	for _, name := range must(filepath.Glob(cache + "/*/clone/objects/pack/*")) {
		check(os.WriteFile(filepath.Join(dir, ".git/objects/pack", filepath.Base(name)), must(os.ReadFile(name)), 0o600))
	}
	gitIn(dir, "rev-list", "--objects", "--quiet", string(tip))
}

func TestCloneIsDownloadedOnceAndStaysBounded(t *testing.T) {
	origin, start := newOrigin(t)
	options, whole := serveCounting(t, origin)
	repo := open(t, options)
	repo.SetGrowth(50_000)
	kept := fetchAndTidy(t, repo)

	// The reader works on each commit while the next push is fetched and tidied.
	fetched := make(chan gitsync.Hash, 1)
	var reading sync.WaitGroup
	reading.Go(func() {
		for commit := range fetched {
			// A commit that was force-pushed away may be gone, but never half gone.
			if _, err := repo.Merge(start, commit); err != nil && !errors.Is(err, gitsync.ErrNotFetched) {
				t.Error(err)
			}
		}
	})

	// Each push sends the file whole, so that 300 of them are 3 MB unless they become deltas.
	text := noise(2, 10_000)
	var dropped []gitsync.Hash
	var tip gitsync.Hash
	for push := range 300 {
		if push%10 == 5 {
			dropped = append(dropped, tip)
			check(origin.SetRef("main", kept))
		} else if push > 0 {
			kept = tip
		}
		pushed := must(origin.Commit("main", "", "Edit", files{"zones/a.yaml": fmt.Sprint(text, push)}))
		tip = must(repo.Fetch(t.Context()))
		equal(t, tip, pushed)
		fetched <- tip
		// Most fetches overlap with the tidying.
		if push%20 == 19 {
			repo.AwaitTidying()
			fetchAndTidy(t, repo)
			if count, size := len(packs(options.CacheDir)), bytesIn(options.CacheDir); count > 16 || size > 700_000 {
				t.Errorf("after %d pushes the clone has %d packs and %d bytes", push+1, count, size)
			}
		}
	}
	close(fetched)
	reading.Wait()
	equal(t, whole.Load(), 1)
	_, err := repo.Snapshot(dropped[0])
	equal(t, errors.Is(err, gitsync.ErrNotFetched), true)

	check(repo.Close())
	wantWholeHistory(t, options.CacheDir, tip)
	repo = open(t, options)
	equal(t, fetchAndTidy(t, repo), tip)
	equal(t, contents(must(repo.Snapshot(start))), first)
	equal(t, whole.Load(), 1)
}

func TestForcePushIsSmallAfterTheServerHasPruned(t *testing.T) {
	origin, _ := newOrigin(t)
	options, whole := serveCounting(t, origin)
	var history []gitsync.Hash
	for i := range 20 {
		history = append(history, must(origin.Commit("main", "", "Edit", files{"zones/a.yaml": fmt.Sprint(i)})))
	}
	repo := open(t, options)
	must(repo.Fetch(t.Context()))
	check(origin.SetRef("main", history[13]))
	tip := must(origin.Commit("main", "", "Rewrite", files{"zones/a.yaml": "new"}))
	gitIn(origin.Path(), "prune", "--expire=now")
	equal(t, must(repo.Fetch(t.Context())), tip)
	equal(t, whole.Load(), 1)
}

func TestBranchGoesBackToACommitThatTidyingWouldDrop(t *testing.T) {
	origin, _ := newOrigin(t)
	options, whole := serveCounting(t, origin)
	base := must(origin.Resolve("main"))
	old := must(origin.Commit("main", "", "Edit", files{"zones/a.yaml": "old"}))
	repo := open(t, options)
	repo.SetGrowth(-2 * ballast)
	fetchAndTidy(t, repo)

	release := repo.HoldClone()
	check(origin.SetRef("main", base))
	must(origin.Commit("main", "", "Rewrite", files{"zones/a.yaml": "new"}))
	must(repo.Fetch(t.Context()))
	check(origin.SetRef("main", old))
	must(repo.Fetch(t.Context()))
	// This one is added while the next compaction waits.
	tip := must(origin.Commit("main", "", "Edit", files{"zones/c.yaml": "c"}))
	must(repo.Fetch(t.Context()))
	release()
	repo.AwaitTidying()

	wantWholeHistory(t, options.CacheDir, tip)
	equal(t, contents(must(repo.Snapshot(old)))["zones/a.yaml"], "old")
	equal(t, whole.Load(), 1)
}

func TestCompactionKeepsEveryKindOfEntry(t *testing.T) {
	dir, git := realGit(t)
	large := strings.Repeat("a line of a large file\n", 400_000)
	must(git(importCommit("main", 1, first), "fast-import"))
	options := serveHTTP(t, httpBackend(t, filepath.Join(dir, ".git")))
	options.CacheDir = t.TempDir()
	repo := open(t, options)
	repo.SetGrowth(0)
	fetchAndTidy(t, repo)
	must(git(importCommit("empty", 2, nil, "main")+
		importCommit("side", 3, files{"large": large, "zones/x": "file"}, "empty")+
		"M 160000 "+strings.Repeat("1", 40)+" module\nM 120000 inline link\ndata 5\nlarge\n"+
		importCommit("next", 4, files{"large": large + "end\n", "zones/x/a.yaml": "a", "copy/a.yaml": "a"}, "empty", "side"), "fast-import"))
	must(git("", "update-ref", "refs/heads/main", "refs/heads/next"))
	tip := fetchAndTidy(t, repo)
	equal(t, len(packs(options.CacheDir)), 1)
	wantWholeHistory(t, options.CacheDir, tip)
}

func TestTidyingFindsDamageAndTheNextFetchMendsIt(t *testing.T) {
	origin, _ := newOrigin(t)
	options, whole := serveCounting(t, origin)
	repo := open(t, options)
	fetchAndTidy(t, repo)
	clone := packs(options.CacheDir)[0]
	must(origin.Commit("main", "", "Add", files{"unread": noise(2, 5000)}))
	fetchAndTidy(t, repo)
	added := slices.DeleteFunc(packs(options.CacheDir), func(name string) bool { return name == clone })[0]
	data := must(os.ReadFile(added))
	data[len(data)/2] ^= 0x55
	check(os.WriteFile(added, data, 0o600))

	for i := range 20 {
		must(origin.Commit("main", "", "Edit", files{"zones/a.yaml": fmt.Sprint(i, noise(byte(i), 1000))}))
		fetchAndTidy(t, repo)
	}
	equal(t, whole.Load(), 2)
	equal(t, repo.Damaged(), false)
	wantWholeHistory(t, options.CacheDir, must(origin.Resolve("main")))
}

func TestCloneOpensAfterACrashAtAnyStep(t *testing.T) {
	origin, _ := newOrigin(t)
	options, whole := serveCounting(t, origin)
	repo := open(t, options)
	fetchAndTidy(t, repo)
	var tip gitsync.Hash
	push := func(i int) { tip = must(origin.Commit("main", "", "Edit", files{"zones/a.yaml": fmt.Sprint(i)})) }
	for i := range 15 {
		push(i)
		fetchAndTidy(t, repo)
	}
	root := must(filepath.Glob(options.CacheDir + "/*"))[0]
	unjoined := filepath.Join(t.TempDir(), "clone")
	check(os.CopyFS(unjoined, os.DirFS(root+"/clone")))
	push(15)
	fetchAndTidy(t, repo)
	check(repo.Close())
	equal(t, len(packs(options.CacheDir)) < 10, true)

	// restore puts back the files that the join has removed.
	restore := func(dir, pattern string) {
		for _, name := range must(filepath.Glob(unjoined + "/objects/pack/" + pattern)) {
			check(os.WriteFile(dir+"/clone/objects/pack/"+filepath.Base(name), must(os.ReadFile(name)), 0o600))
		}
	}
	for name, crash := range map[string]func(dir string){
		"a pack is half made":          func(dir string) { check(os.CopyFS(dir+"/scratch/incoming-1", os.DirFS(unjoined))) },
		"the joined packs are left":    func(dir string) { restore(dir, "*") },
		"indexes are without packs":    func(dir string) { restore(dir, "*.idx") },
		"the clone is moved aside":     func(dir string) { check(os.Rename(dir+"/clone", dir+"/old")) },
		"the old clone is not removed": func(dir string) { check(os.CopyFS(dir+"/old", os.DirFS(unjoined))) },
	} {
		t.Run(name, func(t *testing.T) {
			options := options
			options.CacheDir = t.TempDir()
			dir := filepath.Join(options.CacheDir, filepath.Base(root))
			check(os.CopyFS(dir, os.DirFS(root)))
			crash(dir)
			repo := open(t, options)
			equal(t, contents(must(repo.Snapshot(tip)))["zones/a.yaml"], "15")
			equal(t, fetchAndTidy(t, repo), tip)
			wantWholeHistory(t, options.CacheDir, tip)
			count := len(packs(options.CacheDir))
			equal(t, count <= 16, true)
			equal(t, len(cachedFiles(options.CacheDir)), 2*count+1) // with their indexes, and the tip
			equal(t, whole.Load(), 1)
		})
	}
}

// The release had go-git write its packs, and kept pull requests among them.
func TestCloneOfTheReleaseIsKeptAndTidied(t *testing.T) {
	origin, _ := newOrigin(t)
	options, whole := serveCounting(t, origin)
	repo := open(t, options)
	tip := fetchAndTidy(t, repo)
	check(repo.Close())
	clone := must(filepath.Glob(options.CacheDir + "/*/clone"))[0]
	check(os.RemoveAll(clone))
	writePack := func(revisions string) {
		cmd := exec.Command("git", "-C", origin.Path(), "pack-objects", "--quiet", "--revs", "--stdout")
		cmd.Stdin = strings.NewReader(revisions)
		writer := must(dotgit.New(osfs.New(clone)).NewObjectPack())
		must(io.Copy(writer, bytes.NewReader(must(cmd.Output()))))
		check(writer.Close())
	}
	writePack(fmt.Sprintf("%s\n", tip))
	for i := range 20 {
		head := must(origin.Commit(pullRef(i, "")[0].Name, "main", "Edit", files{"zones/a.yaml": fmt.Sprint(i)}))
		writePack(fmt.Sprintf("%s\n^%s\n", head, tip))
	}
	check(os.WriteFile(clone+"/objects/pack/tmp_pack_1", []byte("PACK"), 0o600))

	repo = open(t, options)
	equal(t, contents(must(repo.Snapshot(tip))), first)
	equal(t, fetchAndTidy(t, repo), tip)
	equal(t, len(cachedFiles(options.CacheDir)), 5) // two packs with their indexes, and the tip
	equal(t, whole.Load(), 1)
}

func TestUnusedPullIsDropped(t *testing.T) {
	origin, tip := newOrigin(t)
	head := must(origin.Commit("refs/pull/1/head", "main", "Edit", files{"zones/a.yaml": "new"}))
	options := gitsync.Options{URL: origin.Path(), CacheDir: t.TempDir()}
	repo := open(t, options)
	must(repo.Fetch(t.Context()))
	check(repo.FetchRefs(t.Context(), pullRef(1, head)))
	for _, step := range []struct {
		idle time.Duration
		left int
	}{{idle: 23 * time.Hour, left: 1}, {idle: 25 * time.Hour, left: 0}} {
		repo.SetClock(func() time.Time { return time.Now().Add(step.idle) })
		must(repo.Fetch(t.Context()))
		equal(t, len(must(filepath.Glob(options.CacheDir+"/*/scratch/*"))), step.left)
	}
	check(repo.FetchRefs(t.Context(), pullRef(1, head)))
	equal(t, must(repo.Merge(tip, head)).Touched, []string{"zones/a.yaml"})
}
