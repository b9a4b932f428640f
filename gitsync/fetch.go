package gitsync

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/remote"
)

const (
	fetchTimeout = 15 * time.Minute // for a caller that sets no deadline
	maxHeads     = 16               // told to the server, so that it need not send their commits again

	// Every fetch that brings something adds a pack. Past these bounds the clone is made anew.
	maxPacks     = 128
	maxGrowth    = 256 << 20 // bytes, beyond twice the size of a fresh clone
	recloneAfter = 10 * time.Minute
)

// Fetch brings the branch, also after a force-push, and returns its tip. It replaces a damaged or
// overgrown cache, which drops every commit that is not on the branch until FetchRefs brings it again.
func (r *Repo) Fetch(ctx context.Context) (Hash, error) {
	ctx, done, err := r.beginFetch(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if !r.store.Damaged() {
		if r.overgrown() {
			r.cloned = r.now()
			if tip, err := r.fetchBranch(ctx, true); err == nil {
				return tip, nil
			}
			// The new clone failed. The old one is still usable, and a small fetch into it may succeed.
		}
		if tip, err := r.fetchBranch(ctx, false); !r.store.Damaged() {
			return tip, err
		}
	}
	return r.fetchBranch(ctx, true)
}

func (r *Repo) overgrown() bool {
	packs, first, later := r.store.Usage()
	return (packs > maxPacks || later > first+maxGrowth) && r.now().Sub(r.cloned) >= recloneAfter
}

func (r *Repo) fetchBranch(ctx context.Context, anew bool) (Hash, error) {
	var tip plumbing.Hash
	err := r.remote.Connect(ctx, func(conn *remote.Conn) error {
		var ok bool
		tip, ok = conn.Ref(plumbing.NewBranchReferenceName(r.branch).String())
		switch {
		case !ok:
			return fmt.Errorf("there is no branch %q", r.branch)
		case anew:
			return conn.Download(ctx, []plumbing.Hash{tip}, nil, r.store.Replace)
		case r.store.Has(tip), r.store.Damaged():
			return nil
		}
		return conn.Download(ctx, []plumbing.Hash{tip}, r.haves(), r.store.Add)
	})
	if err != nil {
		return "", err
	}
	if _, err := r.store.Commit(tip); err != nil {
		return "", err
	}
	// Reading the files now finds a damaged cache while Fetch can still replace it. Any other error is left for
	// the caller's own call of Snapshot.
	if _, err := r.Snapshot(Hash(tip.String())); err != nil && r.store.Damaged() {
		return "", err
	}
	if tip != r.tip {
		r.tip = tip
		_ = os.WriteFile(r.tipFile(), []byte(tip.String()), 0o600) // only makes the fetch after a restart smaller
	}
	return Hash(tip.String()), nil
}

// FetchRefs brings the commits of pull requests and the merge queue in one request, or in none if they are
// all here. A ref that is missing or behind is no error: Merge reports ErrNotFetched for its commit.
func (r *Repo) FetchRefs(ctx context.Context, refs []Ref) error {
	missing := slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return r.has(ref.Commit) })
	if len(missing) == 0 {
		return nil
	}
	ctx, done, err := r.beginFetch(ctx)
	if err != nil {
		return err
	}
	defer done()
	var wants []plumbing.Hash
	fetch := func(conn *remote.Conn) error {
		wants = nil
		for _, ref := range missing {
			if hash, ok := conn.Ref(ref.Name); ok && !slices.Contains(wants, hash) && !r.store.Has(hash) {
				wants = append(wants, hash)
			}
		}
		if len(wants) == 0 {
			return nil
		}
		return conn.Download(ctx, wants, r.haves(), r.store.Add)
	}
	err = r.remote.Connect(ctx, fetch)
	if err != nil && len(wants) > 0 && ctx.Err() == nil {
		// One ref that moves between the listing and the download makes the server refuse them all.
		err = r.remote.Connect(ctx, fetch)
	}
	if err == nil {
		r.heads = append(r.heads, wants...)
		r.heads = r.heads[max(0, len(r.heads)-maxHeads):]
	}
	return err
}

// beginFetch waits until no other fetch is running. The context that it returns also ends when the Repo is closed.
func (r *Repo) beginFetch(ctx context.Context) (_ context.Context, done func(), _ error) {
	select {
	case r.fetching <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, fmt.Errorf("fetch %s: %w", r.remote, ctx.Err())
	}
	if r.open.Err() != nil {
		<-r.fetching
		return nil, nil, fmt.Errorf("fetch %s: %w", r.remote, os.ErrClosed)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	stop := context.AfterFunc(r.open, cancel)
	return ctx, func() {
		stop()
		cancel()
		<-r.fetching
	}, nil
}

func (r *Repo) haves() []plumbing.Hash {
	return slices.DeleteFunc(append([]plumbing.Hash{r.tip}, r.heads...), func(h plumbing.Hash) bool { return !r.store.Has(h) })
}

func (r *Repo) tipFile() string { return filepath.Join(r.cacheDir, "tip") }

// savedTip returns the tip that an earlier process noted. It only makes a fetch smaller, and may be stale or
// wrong.
func (r *Repo) savedTip() plumbing.Hash {
	text, _ := os.ReadFile(r.tipFile())
	return plumbing.NewHash(string(text))
}
