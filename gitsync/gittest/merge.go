package gittest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/linemerge"
)

// Style is one of a forge's merge buttons.
type Style int

// The styles.
const (
	MergeCommit Style = iota
	Squash
	Rebase
)

// errConflict is wrapped by the error of a merge that needs a person.
var errConflict = errors.New("merge conflict")

// Merge merges head into the ref into, and returns its new tip. Rebase keeps the commits' own
// messages. Renames are not followed.
func (r *Repo) Merge(into, head string, style Style, message string) (gitsync.Hash, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tip, err := r.resolve(into)
	if err != nil {
		return "", err
	}
	theirs, err := r.resolve(head)
	if err != nil {
		return "", err
	}
	bases, err := tip.MergeBase(theirs)
	if err != nil {
		return "", err
	}
	if len(bases) == 0 {
		return "", fmt.Errorf("%w: %s and %s have no history in common", errConflict, into, head)
	}
	switch style {
	case MergeCommit:
		tip, err = r.apply(bases[0], theirs, message, tip, theirs)
	case Squash:
		tip, err = r.apply(bases[0], theirs, message, tip)
	case Rebase:
		tip, err = r.rebase(tip, theirs)
	default:
		err = fmt.Errorf("unknown merge style %d", style)
	}
	if err != nil {
		return "", err
	}
	return gitsync.Hash(tip.Hash.String()), r.setRef(into, tip.Hash)
}

// rebase replays head's own first-parent commits, without merges, on tip.
func (r *Repo) rebase(tip, head *object.Commit) (*object.Commit, error) {
	if merged, err := head.IsAncestor(tip); merged || err != nil {
		return tip, err
	}
	parent, err := head.Parent(0)
	if err != nil {
		return nil, err
	}
	tip, err = r.rebase(tip, parent)
	if err != nil || head.NumParents() > 1 {
		return tip, err
	}
	return r.apply(parent, head, head.Message, tip)
}

// apply commits the changes from base to head on top of the first of parents.
func (r *Repo) apply(base, head *object.Commit, message string, parents ...*object.Commit) (*object.Commit, error) {
	var sides [3]listing
	paths := listing{}
	for i, commit := range []*object.Commit{base, parents[0], head} {
		var err error
		sides[i], err = r.list(commit)
		if err != nil {
			return nil, err
		}
		maps.Copy(paths, sides[i])
	}
	merged := listing{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		hash, err := r.mergeFile(sides[0][path], sides[1][path], sides[2][path])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if !hash.IsZero() {
			merged[path] = hash
		}
	}
	return r.writeCommit(message, merged, parents...)
}

func (r *Repo) mergeFile(base, ours, theirs plumbing.Hash) (plumbing.Hash, error) {
	switch {
	case base == ours:
		return theirs, nil
	case base == theirs, ours == theirs:
		return ours, nil
	case base.IsZero(), ours.IsZero(), theirs.IsZero():
		return plumbing.ZeroHash, errConflict
	}
	var texts [3][]byte
	for i, hash := range []plumbing.Hash{base, ours, theirs} {
		blob, err := object.GetBlob(r.store, hash)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		reader, err := blob.Reader()
		if err != nil {
			return plumbing.ZeroHash, err
		}
		texts[i], err = io.ReadAll(reader)
		err = errors.Join(err, reader.Close())
		if err != nil {
			return plumbing.ZeroHash, err
		}
	}
	merged, clean := linemerge.Merge(texts[0], texts[1], texts[2])
	if !clean {
		return plumbing.ZeroHash, errConflict
	}
	return r.writeBlob(merged)
}
