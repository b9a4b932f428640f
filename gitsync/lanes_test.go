package gitsync_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/gitsync/internal/remote"
)

// servePacks puts the real git behind HTTP, and lets send decide how the answer to each download reaches the client.
func servePacks(t *testing.T, origin *gittest.Repo, send func(ctx context.Context, w io.Writer, request string, answer []byte)) gitsync.Options {
	backend := httpBackend(t, origin.Path())
	options := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, err := io.ReadAll(r.Body)
		if err != nil || r.Method == http.MethodGet {
			backend.ServeHTTP(w, r)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(request))
		answer := httptest.NewRecorder()
		backend.ServeHTTP(answer, r)
		send(r.Context(), flushing{w}, string(request), answer.Body.Bytes())
	}))
	options.CacheDir = t.TempDir()
	return options
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.ResponseWriter.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}

// writerFunc takes every write as successful. The tests look at what the client makes of it.
type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func put(w io.Writer, data []byte) { _, _ = w.Write(data) }

func TestSlowPullsDelayNothingElse(t *testing.T) {
	origin, _ := newOrigin(t)
	var heads []gitsync.Hash
	for i := range gitsync.MaxRunning {
		heads = append(heads, must(origin.Commit(pullRef(i, "")[0].Name, "main", "Edit", files{"zones/a.yaml": noise(byte(i), 100_000)})))
	}
	slow, quick := heads[1:], heads[0]
	hanging := make(chan struct{}, len(slow))
	options := servePacks(t, origin, func(ctx context.Context, w io.Writer, request string, answer []byte) {
		if !slices.ContainsFunc(slow, func(h gitsync.Hash) bool { return strings.Contains(request, string(h)) }) {
			put(w, answer)
			return
		}
		put(w, answer[:len(answer)*9/10])
		hanging <- struct{}{}
		<-ctx.Done()
	})
	repo := open(t, options)
	must(repo.Fetch(t.Context()))
	ctx, cancel := context.WithCancel(t.Context())
	var fetching sync.WaitGroup
	for i, head := range slow {
		fetching.Go(func() { equal(t, errors.Is(repo.FetchRefs(ctx, pullRef(i+1, head)), context.Canceled), true) })
	}
	for range slow {
		<-hanging
	}

	tip := must(origin.Commit("main", "", "Edit", files{"zones/c.yaml": "c"}))
	equal(t, must(repo.Fetch(t.Context())), tip)
	check(repo.FetchRefs(t.Context(), pullRef(0, quick)))
	equal(t, must(repo.Merge(tip, quick)).Touched, []string{"zones/a.yaml"})

	cancel()
	fetching.Wait()
	equal(t, repo.Damaged(), false)
	equal(t, len(cachedFiles(options.CacheDir)), 6) // two packs with their indexes, the tip, and the quick pull request
}

func TestPullsLeaveTheCloneAlone(t *testing.T) {
	origin, tip := newOrigin(t)
	options := serveHTTP(t, origin.Handler())
	options.CacheDir = t.TempDir()
	repo := open(t, options)
	must(repo.Fetch(t.Context()))
	clone := packs(options.CacheDir)
	heads := make([]gitsync.Hash, 20)
	for push := range 2 {
		var fetching sync.WaitGroup
		for i := range heads {
			heads[i] = must(origin.Commit(pullRef(i, "")[0].Name, "main", "Edit", files{"zones/a.yaml": fmt.Sprint(i, push)}))
			fetching.Go(func() {
				check(repo.FetchRefs(t.Context(), pullRef(i, heads[i])))
				equal(t, contents(must(repo.Merge(tip, heads[i])).Snapshot)["zones/a.yaml"], fmt.Sprint(i, push))
			})
		}
		fetching.Wait()
	}
	pushed := must(origin.Commit("main", "", "Push", nil))
	equal(t, must(repo.Fetch(t.Context())), pushed)
	equal(t, slices.Contains(packs(options.CacheDir), clone[0]), true)

	// The branch gets its own copy of a head that is merged by fast-forward, and does not need the pull request's.
	check(origin.SetRef("main", heads[0]))
	must(repo.Fetch(t.Context()))
	check(repo.Close())
	equal(t, contents(must(open(t, options).Snapshot(heads[0])))["zones/a.yaml"], "0 1")
}

func TestDamagedPullIsFetchedAgain(t *testing.T) {
	origin, tip := newOrigin(t)
	head := must(origin.Commit("refs/pull/1/head", "main", "Edit", files{"zones/a.yaml": "new"}))
	options := gitsync.Options{URL: origin.Path(), CacheDir: t.TempDir()}
	repo := open(t, options)
	must(repo.Fetch(t.Context()))
	check(repo.FetchRefs(t.Context(), pullRef(1, head)))
	check(os.Truncate(must(filepath.Glob(options.CacheDir + "/*/scratch/*.pack"))[0], 20))
	if _, err := repo.Merge(tip, head); err == nil {
		t.Error("merged from a damaged pack")
	}
	equal(t, repo.Damaged(), false)
	check(repo.FetchRefs(t.Context(), pullRef(1, head)))
	equal(t, must(repo.Merge(tip, head)).Touched, []string{"zones/a.yaml"})
}

const (
	stallTimeout = time.Second
	// A slow line takes so many pauses, which add up to more than stallTimeout.
	pauses = 60
	pause  = 25 * time.Millisecond
)

func trickle(w io.Writer, data []byte, piece int) {
	for part := range slices.Chunk(data, piece) {
		time.Sleep(pause)
		put(w, part)
	}
}

func TestDownloadsEndOnlyWithoutProgress(t *testing.T) {
	const size = 100_000
	overHTTP := func(send func(context.Context, io.Writer, []byte)) func(*testing.T, *gittest.Repo) gitsync.Options {
		return func(t *testing.T, origin *gittest.Repo) gitsync.Options {
			return servePacks(t, origin, func(ctx context.Context, w io.Writer, _ string, answer []byte) { send(ctx, w, answer) })
		}
	}
	overSSH := func(line func(io.Writer) io.Writer) func(*testing.T, *gittest.Repo) gitsync.Options {
		return func(t *testing.T, origin *gittest.Repo) gitsync.Options {
			realGit(t)
			return sshOptions(t, serveSSHThrough(t, origin.Path(), line), 1)
		}
	}
	preparing := func(packet string) func(*testing.T, *gittest.Repo) gitsync.Options {
		return overHTTP(func(_ context.Context, w io.Writer, answer []byte) {
			acknowledgement := bytes.IndexByte(answer, '\n') + 1
			put(w, answer[:acknowledgement])
			trickle(w, bytes.Repeat([]byte(packet), pauses), len(packet))
			put(w, answer[acknowledgement:])
		})
	}
	for name, c := range map[string]struct {
		serve  func(*testing.T, *gittest.Repo) gitsync.Options
		stalls bool
	}{
		"slow http":  {serve: overHTTP(func(_ context.Context, w io.Writer, answer []byte) { trickle(w, answer, size/pauses) })},
		"keep-alive": {serve: preparing("0005\x01")},
		"messages":   {serve: preparing("000d\x02Counting")},
		"slow ssh": {serve: overSSH(func(w io.Writer) io.Writer {
			return writerFunc(func(p []byte) { trickle(w, p, size/pauses) })
		})},
		"silent http": {stalls: true, serve: overHTTP(func(ctx context.Context, _ io.Writer, _ []byte) { <-ctx.Done() })},
		"http stops halfway": {stalls: true, serve: overHTTP(func(ctx context.Context, w io.Writer, answer []byte) {
			put(w, answer[:len(answer)/2])
			<-ctx.Done()
		})},
		"ssh stops halfway": {stalls: true, serve: func(t *testing.T, origin *gittest.Repo) gitsync.Options {
			return overSSH(func(w io.Writer) io.Writer {
				room := size / 2
				return writerFunc(func(p []byte) {
					put(w, p[:min(len(p), room)])
					room = max(0, room-len(p))
					if room == 0 {
						<-t.Context().Done()
					}
				})
			})(t, origin)
		}},
		"no ssh handshake": {stalls: true, serve: func(t *testing.T, _ *gittest.Repo) gitsync.Options {
			return sshOptions(t, listen(t).Addr(), 1)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, _ := newOrigin(t)
			head := must(origin.Commit("refs/pull/1/head", "main", "Edit", files{"b": noise(2, size)}))
			must(origin.Commit("main", "", "Grow", files{"a": noise(1, size)}))
			options := c.serve(t, origin)
			options.CacheDir = t.TempDir()
			repo := open(t, options)
			repo.SetStallTimeout(stallTimeout)
			results := make(chan error)
			go func() { results <- repo.FetchRefs(t.Context(), pullRef(1, head)) }()
			_, err := repo.Fetch(t.Context())
			for _, err := range []error{err, <-results} {
				if c.stalls && !errors.Is(err, remote.ErrStalled) || !c.stalls && err != nil {
					t.Errorf("got %v", err)
				}
			}
			equal(t, repo.Damaged(), false)
			equal(t, len(cachedFiles(options.CacheDir)) == 0, c.stalls)
		})
	}
}

func TestEndlessPullGivesUpItsLane(t *testing.T) {
	origin, _ := newOrigin(t)
	head := must(origin.Commit("refs/pull/1/head", "main", "Edit", nil))
	repo := open(t, servePacks(t, origin, func(ctx context.Context, w io.Writer, _ string, _ []byte) {
		put(w, []byte("0008NAK\n"))
		for ctx.Err() == nil {
			trickle(w, []byte("0005\x01"), 5)
		}
	}))
	repo.SetPullTimeout(200 * time.Millisecond)
	var fetching sync.WaitGroup
	for range gitsync.MaxRunning + 1 {
		fetching.Go(func() {
			if err := repo.FetchRefs(t.Context(), pullRef(1, head)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
	}
	fetching.Wait()
}
