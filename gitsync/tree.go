package gitsync

import (
	"fmt"
	"maps"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/store"
)

// These bound a walk, because a few small trees that name each other many times can stand for billions of paths.
const (
	maxPaths    = 250_000
	maxPathSize = 1024
)

// entry is a file, symlink or submodule, perhaps made by a merge. The zero entry is an absent one.
type entry struct {
	store.Entry
	merged []byte // the content, if it is in no commit
	// conflicted is true if a merge could not decide the content. Such an entry equals no other.
	conflicted bool
}

func (e entry) same(other entry) bool {
	return e.Entry == other.Entry && !e.conflicted && !other.conflicted
}

func (e entry) mayExist() bool { return e.Exists() || e.conflicted }

// view is a stored tree with some paths replaced.
type view struct {
	tree  plumbing.Hash
	edits map[string]entry
}

// treeWalk finds where two trees differ. go-git's own walkers are not used: they stop without an error at a
// subtree that they cannot read, so the files after it would seem deleted.
type treeWalk struct {
	store *store.Store
	enter func(dir string) bool
	visit func(name string, before, after store.Entry) // never with a tree
	paths int
}

func (w *treeWalk) compare(prefix string, before, after plumbing.Hash) error {
	if before == after {
		return nil
	}
	old, err := w.store.Tree(before)
	if err != nil {
		return err
	}
	current, err := w.store.Tree(after)
	if err != nil {
		return err
	}
	for name, e := range current {
		if e != old[name] {
			if err := w.differ(prefix+name, old[name], e); err != nil {
				return err
			}
		}
	}
	for name, e := range old {
		if !current[name].Exists() {
			if err := w.differ(prefix+name, e, store.Entry{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *treeWalk) differ(name string, before, after store.Entry) error {
	w.paths++
	if w.paths > maxPaths || len(name) > maxPathSize {
		return fmt.Errorf("the commit has more than %d paths to read, or one of more than %d bytes", maxPaths, maxPathSize)
	}
	var beforeTree, afterTree plumbing.Hash
	if before.IsDir() {
		beforeTree, before = before.Hash, store.Entry{}
	}
	if after.IsDir() {
		afterTree, after = after.Hash, store.Entry{}
	}
	if before != after {
		w.visit(name, before, after)
	}
	if beforeTree == afterTree || w.enter != nil && !w.enter(name) {
		return nil
	}
	return w.compare(name+"/", beforeTree, afterTree)
}

// lookup returns what a stored tree has at a path, which may be a tree.
func (r *Repo) lookup(root plumbing.Hash, name string) (store.Entry, error) {
	for {
		tree, err := r.store.Tree(root)
		first, rest, nested := strings.Cut(name, "/")
		if err != nil || !nested {
			return tree[first], err
		}
		if !tree[first].IsDir() {
			return store.Entry{}, nil
		}
		root, name = tree[first].Hash, rest
	}
}

// fileAt returns the entry at a path, or the zero entry if the path is a folder.
func (r *Repo) fileAt(v view, name string) (entry, error) {
	if e, edited := v.edits[name]; edited {
		return e, nil
	}
	e, err := r.lookup(v.tree, name)
	if err != nil || e.IsDir() {
		return entry{}, err
	}
	return entry{Entry: e}, nil
}

// change is what one side did to a path.
type change struct{ before, after entry }

func (c change) adds() bool { return (!c.before.Exists() || c.before.conflicted) && c.after.mayExist() }
func (c change) deletes() bool {
	return c.before.mayExist() && (!c.after.Exists() || c.after.conflicted)
}

// changes returns the paths that differ between two views. It looks at the whole repository, since a file can be
// moved into or out of the zones directory.
func (r *Repo) changes(from, to view) (map[string]change, error) {
	changes := map[string]change{}
	walk := treeWalk{store: r.store, visit: func(name string, before, after store.Entry) {
		changes[name] = change{entry{Entry: before}, entry{Entry: after}}
	}}
	if err := walk.compare("", from.tree, to.tree); err != nil {
		return nil, err
	}
	for _, edits := range []map[string]entry{from.edits, to.edits} {
		for name := range edits {
			before, err := r.fileAt(from, name)
			if err != nil {
				return nil, err
			}
			after, err := r.fileAt(to, name)
			if err != nil {
				return nil, err
			}
			changes[name] = change{before, after}
		}
	}
	maps.DeleteFunc(changes, func(_ string, c change) bool { return c.before.same(c.after) })
	return changes, nil
}
