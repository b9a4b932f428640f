package gitsync

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/store"
)

// reach says from where a commit was reached.
type reach uint8

const (
	fromOurs reach = 1 << iota
	fromTheirs
	fromBase
)

// mergeBases returns the common ancestors that are not ancestors of another one, oldest first.
//
// It works as Git does. It walks back from both sides, newest commit first, and notes from where each commit was
// reached. A commit that both sides reach is a base, and its ancestors get fromBase. The walk ends when only such
// ancestors are left in the queue. Commit times decide the order of the walk, but not its result.
//
// go-git's MergeBase is not used, because it walks the whole history and drops errors.
func (r *Repo) mergeBases(ours []*store.Commit, theirs *store.Commit) ([]*store.Commit, error) {
	reached := map[plumbing.Hash]reach{}
	open := map[plumbing.Hash]bool{} // queued, and not behind a base
	var queue newestFirst
	paint := func(c *store.Commit, from reach) {
		if reached[c.Hash]&from == from {
			return
		}
		reached[c.Hash] |= from
		heap.Push(&queue, c)
		if reached[c.Hash]&fromBase == 0 {
			open[c.Hash] = true
		} else {
			delete(open, c.Hash)
		}
	}
	for _, c := range ours {
		paint(c, fromOurs)
	}
	paint(theirs, fromTheirs)

	var bases []*store.Commit
	for len(open) > 0 {
		c := heap.Pop(&queue).(*store.Commit)
		delete(open, c.Hash)
		from := reached[c.Hash]
		if from == fromOurs|fromTheirs {
			from |= fromBase
			if !slices.ContainsFunc(bases, func(b *store.Commit) bool { return b.Hash == c.Hash }) {
				bases = append(bases, c)
			}
		}
		for _, hash := range c.Parents {
			parent, err := r.store.Commit(hash)
			if err != nil {
				return nil, err
			}
			paint(parent, from)
		}
	}
	bases = slices.DeleteFunc(bases, func(c *store.Commit) bool { return reached[c.Hash]&fromBase != 0 })
	if len(bases) < 2 {
		return bases, nil
	}
	// With clocks out of step, the search can end before it learns that one base is behind another.
	behind, err := r.ancestors(bases)
	bases = slices.DeleteFunc(bases, func(c *store.Commit) bool { return behind[c.Hash] })
	slices.SortStableFunc(bases, func(a, b *store.Commit) int { return cmp.Compare(a.Time, b.Time) })
	return bases, err
}

// ancestors returns every ancestor of the commits. One of the commits is included only if it is an ancestor of
// another.
func (r *Repo) ancestors(commits []*store.Commit) (map[plumbing.Hash]bool, error) {
	seen := map[plumbing.Hash]bool{}
	for todo := slices.Clone(commits); len(todo) > 0; todo = todo[1:] {
		for _, hash := range todo[0].Parents {
			if seen[hash] {
				continue
			}
			seen[hash] = true
			parent, err := r.store.Commit(hash)
			if err != nil {
				return nil, err
			}
			todo = append(todo, parent)
		}
	}
	return seen, nil
}

type newestFirst []*store.Commit

func (q newestFirst) Len() int           { return len(q) }
func (q newestFirst) Less(i, j int) bool { return q[i].Time > q[j].Time }
func (q newestFirst) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *newestFirst) Push(c any)        { *q = append(*q, c.(*store.Commit)) }

func (q *newestFirst) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
