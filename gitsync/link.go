package gitsync

import (
	"errors"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/store"
)

var _ History = (*Repo)(nil)

// Link describes a fetched commit. A commit whose tree is malformed or too large to compare counts as changing both
// the zone files and CODEOWNERS, so that it does not hide the history behind it. Parents must not be changed.
func (r *Repo) Link(commit Hash) (Link, error) {
	defer r.keep(commit)()
	c, err := r.commit(commit)
	if err != nil {
		return Link{}, err
	}
	return r.links.Load(c.Hash, func() (Link, int, error) {
		link, err := r.link(c)
		return link, 150 + len(link.Subject) + 64*len(link.Parents), err
	})
}

func (r *Repo) link(c *store.Commit) (Link, error) {
	link := Link{Commit: Commit{Hash: Hash(c.Hash.String()), Subject: c.Subject}, Time: time.Unix(c.Time, 0)}
	for _, parent := range c.Parents {
		link.Parents = append(link.Parents, Hash(parent.String()))
	}
	var before plumbing.Hash
	if len(c.Parents) > 0 {
		parent, err := r.store.Commit(c.Parents[0])
		if err != nil {
			return Link{}, err
		}
		before = parent.Tree
	}
	// The walk reads only the folders that differ and that lead to zone files or to CODEOWNERS.
	walk := treeWalk{store: r.store, enter: r.mayHoldFiles, visit: func(name string, before, after store.Entry) {
		if readsAlike(before, after) {
			return
		}
		if r.leadsToDir(name) || r.isZoneFile(name, entry{Entry: before}) || r.isZoneFile(name, entry{Entry: after}) {
			link.ChangesZones = true
		}
		if IsCodeOwners(name) {
			link.ChangesCodeOwners = true
		}
	}}
	err := walk.compare("", before, c.Tree)
	if errors.Is(err, store.ErrDamaged) {
		return Link{}, err
	}
	if err != nil {
		link.ChangesZones, link.ChangesCodeOwners = true, true
	}
	return link, nil
}

// readsAlike reports whether two entries give the same File. The executable bit makes no difference.
func readsAlike(a, b store.Entry) bool { return a.Hash == b.Hash && a.IsRegular() == b.IsRegular() }

// IsAncestor reports whether older is newer, or one of its ancestors by any parent. It is false, with no error, if
// either has not been fetched.
func (r *Repo) IsAncestor(older, newer Hash) (bool, error) {
	defer r.keep(older)()
	defer r.keep(newer)()
	ancestor, err := r.commit(older)
	var descendant *store.Commit
	if err == nil {
		descendant, err = r.commit(newer)
	}
	if errors.Is(err, ErrNotFetched) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return r.ancestry.Load([2]plumbing.Hash{ancestor.Hash, descendant.Hash}, func() (bool, int, error) {
		bases, err := r.mergeBases([]*store.Commit{descendant}, ancestor)
		return len(bases) == 1 && bases[0].Hash == ancestor.Hash, 0, err
	})
}
