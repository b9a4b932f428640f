package simulation

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// commit is never modified, but for dropped.
type commit struct {
	gitsync.Link
	parent *commit
	estate *estate
	// owners is the version of CODEOWNERS.
	owners int
	// pull is the pull request that it is a commit of, or the merge of. It is nil for a direct push.
	pull *pull
	// dropped is true once a force-push has taken it off the branch.
	dropped bool
}

// merge is a merged pull request that changed the zone files. Only these may be published.
type merge struct {
	*estate
	index int
	pull  *pull
	at    time.Time
	// forgotten is true once the branch no longer shows that its files are newer than those before it.
	forgotten bool
	// wasInForce is true once a status has shown it so.
	wasInForce bool
}

func (c *commit) matters() bool { return c.ChangesZones || c.ChangesCodeOwners }

func (w *world) newCommit(parent *commit, e *estate, owners int, p *pull) *commit {
	number := len(w.commits) + 1
	c := &commit{parent: parent, estate: e, owners: owners, pull: p}
	c.Hash, c.Subject = gitsync.Hash(fmt.Sprintf("c%06x%033x", number, 0)), fmt.Sprintf("Change %d", number)
	c.Time = time.Now().Truncate(time.Second) // Git keeps no finer time
	if parent != nil {
		c.Parents = []gitsync.Hash{parent.Hash}
		c.ChangesZones, c.ChangesCodeOwners = !e.sameFiles(parent.estate), owners != parent.owners
	}
	w.commits[c.Hash] = c
	return c
}

// clone is one pod's copy of the repository. It has only what has been fetched.
type clone struct {
	world *world
	has   map[gitsync.Hash]*commit
}

var _ gitsync.History = (*clone)(nil)

func (r *clone) receive(hash gitsync.Hash) {
	if r.has[hash] != nil {
		return
	}
	r.has[hash] = r.world.commits[hash]
	for _, parent := range r.has[hash].Parents {
		r.receive(parent)
	}
}

func (r *clone) Fetch(ctx context.Context) (gitsync.Hash, error) {
	w := r.world
	return call(ctx, w, gitHost, "fetch", func() (gitsync.Hash, error) {
		r.receive(w.tip.Hash)
		w.process.fetched = w.tip
		if w.process.fetchedAt.IsZero() {
			w.process.fetchedAt = time.Now()
		}
		return w.tip.Hash, nil
	})
}

func (r *clone) FetchRefs(ctx context.Context, refs []gitsync.Ref) error {
	_, err := call(ctx, r.world, gitHost, fmt.Sprint(refs), func() (struct{}, error) {
		for _, ref := range refs {
			r.world.judgeFetch(r.world.commits[ref.Commit].pull)
			r.receive(ref.Commit)
		}
		return struct{}{}, nil
	})
	return err
}

func (r *clone) find(hash gitsync.Hash) (*commit, error) {
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	if c := r.has[hash]; c != nil {
		return c, nil
	}
	return nil, gitsync.ErrNotFetched
}

func snapshotOf(hash gitsync.Hash, e *estate, owners int) gitsync.Snapshot {
	codeOwners := gitsync.File{Path: "CODEOWNERS", Data: fmt.Appendf(nil, "* @acme/admins\n/apps%d/ @acme/apps\n", owners)}
	return gitsync.Snapshot{Commit: hash, Files: e.files, CodeOwners: codeOwners}
}

func (r *clone) Snapshot(hash gitsync.Hash) (gitsync.Snapshot, error) {
	c, err := r.find(hash)
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	return snapshotOf(hash, c.estate, c.owners), nil
}

func (r *clone) Merge(tip, head gitsync.Hash) (gitsync.Merge, error) {
	ours, tipErr := r.find(tip)
	theirs, headErr := r.find(head)
	if err := errors.Join(tipErr, headErr); err != nil {
		return gitsync.Merge{}, err
	}
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	merged, owners := theirs.pull.onto(ours)
	return gitsync.Merge{Snapshot: snapshotOf(head, merged, owners), Touched: merged.changedFiles(ours.estate)}, nil
}

func (r *clone) Link(hash gitsync.Hash) (gitsync.Link, error) {
	c, err := r.find(hash)
	if err != nil {
		return gitsync.Link{}, err
	}
	return c.Link, nil
}

func (r *clone) IsAncestor(older, newer gitsync.Hash) (bool, error) {
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	seen := map[gitsync.Hash]bool{}
	for queue := []gitsync.Hash{newer}; len(queue) > 0; queue = queue[1:] {
		c := r.has[queue[0]]
		if c == nil || seen[c.Hash] {
			continue
		}
		if c.Hash == older {
			return true, nil
		}
		seen[c.Hash] = true
		queue = append(queue, c.Parents...)
	}
	return false, nil
}

func (r *clone) InForce(context.Context, gitsync.Hash, gitsync.Hash, func(context.Context, gitsync.Hash) (*gitsync.Pull, error)) (gitsync.Standing, error) {
	return gitsync.Standing{}, errors.New("the controller is to walk the history itself")
}
