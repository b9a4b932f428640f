package gitsync

import (
	"context"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/remote"
)

// maxKnownDepth is how far behind the last tip the commits go that a fetch names to the server.
const maxKnownDepth = 256

var _ StallWatcher = (*Repo)(nil)

// StallTimeout is how long a fetch may go without progress. Anything that the server sends is progress, and so is the
// work of indexing it.
func (r *Repo) StallTimeout() time.Duration { return r.remote.StallTimeout }

// Fetch brings the branch, also after a force-push, and returns its tip. It takes as long as it needs while it makes
// progress. It replaces a damaged cache, and has an overgrown one tidied in the background. Either may drop commits
// that are not on the branch until FetchRefs brings them again.
func (r *Repo) Fetch(ctx context.Context) (Hash, error) {
	ctx, done, err := r.begin(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if err := acquire(ctx, r.fetching); err != nil {
		return "", fmt.Errorf("fetch %s: %w", r.remote, err)
	}
	defer func() { <-r.fetching }()
	defer r.store.Hold()()
	if !r.store.Damaged() {
		if tip, err := r.fetchBranch(ctx, false); !r.store.Damaged() {
			return tip, err
		}
	}
	r.stopTidying()
	return r.fetchBranch(ctx, true)
}

func (r *Repo) fetchBranch(ctx context.Context, anew bool) (Hash, error) {
	var tip plumbing.Hash
	err := r.remote.Connect(ctx, func(conn *remote.Conn) error {
		var ok bool
		tip, ok = conn.Ref(r.branchRef())
		switch {
		case !ok:
			return fmt.Errorf("%w %q", ErrNoBranch, r.branch)
		case anew:
			return conn.Download(remote.Request{Want: tip}, r.store.Replace)
		case r.store.OnBranch(tip), r.store.Damaged():
			if tip != *r.tip.Load() {
				r.stopTidying() // The branch is back at a commit that tidying may be about to drop.
			}
			return nil
		}
		return conn.Download(remote.Request{Want: tip, Have: r.knownCommits()}, r.store.Add)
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
	if previous := r.tip.Swap(&tip); *previous != tip {
		r.saveTip(tip)
	}
	r.startTidying(tip)
	return Hash(tip.String()), nil
}

func (r *Repo) branchRef() string { return plumbing.NewBranchReferenceName(r.branch).String() }

// begin makes Close wait until done is called. The context that it returns also ends when the Repo is closed.
func (r *Repo) begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	r.busy.RLock()
	if r.open.Err() != nil {
		r.busy.RUnlock()
		return nil, nil, fmt.Errorf("fetch %s: %w", r.remote, os.ErrClosed)
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(r.open, cancel)
	return ctx, func() {
		stop()
		cancel()
		r.busy.RUnlock()
	}, nil
}

// cachedTip returns the tip that was fetched last, or zero if the clone does not have it.
func (r *Repo) cachedTip() plumbing.Hash {
	tip := *r.tip.Load()
	if !r.store.OnBranch(tip) {
		return plumbing.ZeroHash
	}
	return tip
}

// knownCommits returns the tip that was fetched last, and ancestors of it that are ever further apart. After a
// force-push the server may no longer have that tip, and if it knows none of them it sends the whole history.
func (r *Repo) knownCommits() []plumbing.Hash {
	var known []plumbing.Hash
	hash := r.cachedTip()
	for depth := 0; depth <= maxKnownDepth && !hash.IsZero(); depth++ {
		if bits.OnesCount(uint(depth)) <= 1 {
			known = append(known, hash)
		}
		commit, err := r.store.Commit(hash)
		if err != nil || len(commit.Parents) == 0 {
			break // The store has noted any damage, and Fetch looks for that.
		}
		hash = commit.Parents[0]
	}
	return known
}

func (r *Repo) tipFile() string { return filepath.Join(r.cacheDir, "tip") }

// saveTip notes the tip for the next process. The file is renamed into place, so that a crash leaves the earlier one.
func (r *Repo) saveTip(tip plumbing.Hash) {
	draft := r.tipFile() + ".draft"
	if err := os.WriteFile(draft, []byte(tip.String()), 0o600); err == nil {
		_ = os.Rename(draft, r.tipFile()) // It only makes the fetch after a restart smaller.
	}
}

// savedTip returns the tip that an earlier process noted. It only makes a fetch smaller, and may be stale or
// wrong.
func (r *Repo) savedTip() plumbing.Hash {
	text, _ := os.ReadFile(r.tipFile())
	return plumbing.NewHash(string(text))
}
