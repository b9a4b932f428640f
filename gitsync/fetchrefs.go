package gitsync

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
	"github.com/zonegate/zonegate/gitsync/internal/remote"
)

// pullTimeout ends the download of a pull request even if it makes progress, so that it gives up its lane.
const pullTimeout = 10 * time.Minute

// pullLimits bound what a pull request adds to the branch. Options.MaxFileSize may raise the limit for one object.
var pullLimits = pack.Limits{Download: 64 << 20, Object: 32 << 20, Inflated: 256 << 20, Count: 100_000}

// FetchRefs brings the commits of pull requests and the merge queue, each in a download of its own, unless it is
// already here. A ref that is missing or behind is no error: Merge reports ErrNotFetched for its commit. If one is
// over a limit, the others are still fetched, and the error wraps ErrTooLarge.
//
// Calls may run at the same time, and none makes Fetch wait. The commits that were used least recently are dropped
// when there are too many, and so is any that goes unused for a day; another call brings them again.
func (r *Repo) FetchRefs(ctx context.Context, refs []Ref) error {
	var refusals []error
	for _, ref := range refs {
		if r.has(ref.Commit) {
			continue
		}
		err := r.fetchRef(ctx, ref)
		if errors.Is(err, ErrTooLarge) {
			refusals = append(refusals, err)
		} else if err != nil {
			return err
		}
	}
	return errors.Join(refusals...)
}

func (r *Repo) fetchRef(ctx context.Context, ref Ref) error {
	ctx, done, err := r.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	leave, err := r.lanes.enter(ctx)
	if err != nil {
		return fmt.Errorf("fetch %s: %w", r.remote, err)
	}
	defer leave()

	bounded, cancel := context.WithTimeout(ctx, r.pullTimeout)
	defer cancel()
	err = r.download(bounded, ref)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("%s was not downloaded within %s: %w", ref.Name, r.pullTimeout, err)
	}
	return err
}

// download fetches what the ref points to now, which may be another commit than the caller expects.
func (r *Repo) download(ctx context.Context, ref Ref) error {
	var head, base, serverTip plumbing.Hash
	fetch := func(conn *remote.Conn) error {
		head, _ = conn.Ref(ref.Name)
		serverTip, _ = conn.Ref(r.branchRef())
		if head.IsZero() || r.store.Has(head) {
			return nil
		}
		base = r.cachedTip()
		return conn.Download(remote.Request{Want: head, Have: []plumbing.Hash{base}, Limits: r.pullLimits}, func(stream pack.Stream) error {
			return r.store.AddPull(stream, head, base)
		})
	}
	err := r.remote.Connect(ctx, fetch)
	if err != nil && !head.IsZero() && !overLimit(err) && !errors.Is(err, remote.ErrStalled) && ctx.Err() == nil {
		// The server refuses a ref that moves between the listing and the download.
		err = r.remote.Connect(ctx, fetch)
	}
	if !overLimit(err) {
		return err
	}
	if head.String() != string(ref.Commit) {
		return nil // The refusal says nothing about the commit that was asked for.
	}
	if base != serverTip && !serverTip.IsZero() {
		// The download may have included commits of the branch that Fetch has yet to bring. They are not held against
		// the pull request, which is measured again without them.
		err = r.remote.Connect(ctx, func(conn *remote.Conn) error {
			return conn.Download(remote.Request{Want: head, Have: []plumbing.Hash{serverTip}, Limits: r.pullLimits}, r.store.Check)
		})
		if err == nil {
			return fmt.Errorf("%s builds on large commits of %s, which have to be fetched first", ref.Name, r.branch)
		}
	}
	if limit, ok := errors.AsType[pack.LimitError](err); ok {
		return fmt.Errorf("%s is %w: %w", ref.Name, ErrTooLarge, limit)
	}
	return err
}

func overLimit(err error) bool { return errors.As(err, new(pack.LimitError)) }
