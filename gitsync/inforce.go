package gitsync

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/store"
)

const (
	maxLookBack = 250             // commits asked about
	eagerDepth  = 3               // so many of the newest are asked about on every call until they settle
	settleAfter = 3 * time.Minute // "no pull request" is believed once it has held this long
	tipInterval = 5 * time.Minute // but the tip is still asked about this often
)

// Commit names a commit for people.
type Commit struct {
	Hash    Hash
	Subject string
}

// Standing says how much of the branch has been through a pull request.
type Standing struct {
	// Commit is the one in force, or "" if there is none.
	Commit Hash
	// Merged lists the pull requests merged after the last commit in force, newest first. If there was
	// none, or it is no longer an ancestor, only the newest is listed.
	Merged []Pull
	// Unreviewed lists the first-parent commits after Commit, newest first.
	Unreviewed []Commit
}

// InForce finds the newest first-parent commit that a merged pull request produced. last was in force before,
// or is "". While it is an ancestor of tip, nothing older takes its place, even if a pushed merge has made it
// a second parent. Only the newest 250 commits are asked about, and answers are remembered.
func (r *Repo) InForce(ctx context.Context, tip, last Hash, mergedPull func(context.Context, Hash) (*Pull, error)) (Standing, error) {
	commits, continues, err := r.since(tip, last)
	if err != nil {
		return Standing{}, err
	}
	r.answers.keepOnly(commits)
	var standing Standing
	for depth, c := range commits {
		hash := Hash(c.Hash.String())
		known := r.answers.get(c.Hash)
		if now := r.now(); known.due(depth, now) {
			if known.pull, err = mergedPull(ctx, hash); err != nil {
				return Standing{}, fmt.Errorf("find the pull request of %s: %w", hash.Short(), err)
			}
			if known.lastAsked = now; known.firstAsked.IsZero() {
				known.firstAsked = now
			}
			r.answers.set(c.Hash, known)
		}
		if known.pull == nil {
			if standing.Commit == "" {
				standing.Unreviewed = append(standing.Unreviewed, Commit{hash, c.Subject})
			}
			continue
		}
		if standing.Commit == "" {
			standing.Commit = hash
		}
		if !slices.ContainsFunc(standing.Merged, func(p Pull) bool { return p.Number == known.pull.Number }) {
			standing.Merged = append(standing.Merged, *known.pull)
		}
		if !continues {
			break
		}
	}
	if standing.Commit == "" && continues {
		standing.Commit = last
	}
	return standing, nil
}

// since lists tip's first-parent commits, and reports whether last is an ancestor. If so, the list ends
// before last's own history.
func (r *Repo) since(tip, last Hash) (commits []*store.Commit, continues bool, err error) {
	defer r.keep(tip)()
	defer r.keep(last)()
	c, err := r.commit(tip)
	for ; err == nil; c, err = r.store.Commit(c.Parents[0]) {
		if c.Hash.String() == string(last) {
			return commits, true, nil
		}
		if commits = append(commits, c); len(c.Parents) == 0 || len(commits) == maxLookBack {
			break
		}
	}
	if err != nil || !r.has(last) {
		return commits, false, err
	}
	previous, err := r.commit(last)
	if err != nil {
		return nil, false, err
	}
	bases, err := r.mergeBases(commits[:1], previous)
	if err != nil || len(bases) != 1 || bases[0].Hash != previous.Hash {
		return commits, false, err
	}
	older, err := r.ancestors(bases)
	return slices.DeleteFunc(commits, func(c *store.Commit) bool { return older[c.Hash] }), true, err
}

// answer is what the forge said of a commit.
type answer struct {
	pull                  *Pull
	firstAsked, lastAsked time.Time
}

func (a answer) due(depth int, now time.Time) bool {
	switch {
	case a.pull != nil:
		return false
	case a.firstAsked.IsZero():
		return true
	case a.lastAsked.Sub(a.firstAsked) >= settleAfter:
		return depth == 0 && now.Sub(a.lastAsked) >= tipInterval
	}
	return depth < eagerDepth || now.Sub(a.firstAsked) >= settleAfter
}

type answers struct {
	mu       sync.Mutex
	byCommit map[plumbing.Hash]answer
}

func (a *answers) get(commit plumbing.Hash) answer {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byCommit[commit]
}

func (a *answers) set(commit plumbing.Hash, known answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byCommit == nil {
		a.byCommit = map[plumbing.Hash]answer{}
	}
	a.byCommit[commit] = known
}

func (a *answers) keepOnly(commits []*store.Commit) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.byCommit, func(hash plumbing.Hash, _ answer) bool {
		return !slices.ContainsFunc(commits, func(c *store.Commit) bool { return c.Hash == hash })
	})
}
