package store

import (
	"context"
	"fmt"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

const (
	// maxChain is the most deltas that lead to one object, as in Git.
	maxChain = 50
	// maxCompared is the size of the largest file for which a delta is made, which needs it in memory. A larger one
	// stays as it is stored.
	maxCompared = 8 << 20
)

// historyWriter copies all that a commit leads to. It goes from the newest commit to the oldest, and writes each file and
// folder as a delta against the version that it last wrote at the same path. So the newest are whole, and quick to read.
type historyWriter struct {
	store *Store
	step  func() error
	// The readers and their cache are its own, so that it neither waits for the store's reads nor slows them.
	readers []*pack.Reader
	out     *pack.Builder
	written map[plumbing.Hash]struct{}
	latest  map[string]version
}

// version is an object that has been written.
type version struct {
	hash     plumbing.Hash
	position int64
	chain    int32
}

// writeHistory writes to an empty file all that tip leads to.
func (s *Store) writeHistory(ctx context.Context, packs []*branchPack, tip plumbing.Hash, file *os.File) (pack.Entries, error) {
	w := &historyWriter{
		store: s, step: ctx.Err, out: pack.NewBuilder(file),
		written: map[plumbing.Hash]struct{}{}, latest: map[string]version{},
	}
	bases := pack.NewBases(2 * basesSize)
	for _, p := range packs {
		w.readers = append(w.readers, p.newReader(bases))
	}
	for todo := []plumbing.Hash{tip}; len(todo) > 0; todo = todo[1:] {
		parents, err := w.writeCommit(todo[0])
		if err != nil {
			return pack.Entries{}, err
		}
		todo = append(todo, parents...)
	}
	return w.out.Entries()
}

// claim reports whether the object has yet to be written, which the caller then does.
func (w *historyWriter) claim(hash plumbing.Hash) bool {
	_, done := w.written[hash]
	w.written[hash] = struct{}{}
	return !done
}

// writeCommit returns the commit's parents, unless it was written before.
func (w *historyWriter) writeCommit(hash plumbing.Hash) ([]plumbing.Hash, error) {
	if !w.claim(hash) {
		return nil, nil
	}
	var commit object.Commit
	content, err := w.decode(plumbing.CommitObject, hash, &commit)
	if err != nil {
		return nil, err
	}
	if _, err := w.out.Add(content); err != nil {
		return nil, err
	}
	return commit.ParentHashes, w.writeTree("/", commit.TreeHash)
}

// writeTree takes a path that ends in a slash.
func (w *historyWriter) writeTree(path string, hash plumbing.Hash) error {
	if hash == emptyTree || !w.claim(hash) {
		return nil
	}
	var tree object.Tree
	content, err := w.decode(plumbing.TreeObject, hash, &tree)
	if err != nil {
		return err
	}
	if err := w.writeVersion(path, hash, content); err != nil {
		return err
	}
	for _, entry := range tree.Entries {
		if _, done := w.written[entry.Hash]; done || entry.Mode == filemode.Submodule {
			continue
		}
		if entry.Mode == filemode.Dir {
			err = w.writeTree(path+entry.Name+"/", entry.Hash)
		} else {
			err = w.writeBlob(path+entry.Name, entry.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *historyWriter) writeBlob(path string, hash plumbing.Hash) error {
	w.claim(hash)
	content, from, err := w.read(hash, maxCompared)
	if err != nil {
		return err
	}
	if content.Size > maxCompared {
		_, err := w.out.Copy(from, hash, w.step)
		return err
	}
	return w.writeVersion(path, hash, content)
}

// writeVersion writes a delta if that is less than half of the object, and otherwise the whole.
func (w *historyWriter) writeVersion(path string, hash plumbing.Hash, content pack.Object) error {
	newer, found := w.latest[path]
	if found && newer.chain < maxChain {
		base, _, err := w.read(newer.hash, maxMetadataSize)
		if err != nil {
			return err
		}
		delta := packfile.DiffDelta(base.Data, content.Data)
		if base.Kind == content.Kind && len(delta) < len(content.Data)/2 {
			position, err := w.out.AddDelta(delta, newer.position)
			w.latest[path] = version{hash: hash, position: position, chain: newer.chain + 1}
			return err
		}
	}
	position, err := w.out.Add(content)
	w.latest[path] = version{hash: hash, position: position}
	return err
}

func (w *historyWriter) decode(kind plumbing.ObjectType, hash plumbing.Hash, into object.Object) (pack.Object, error) {
	content, _, err := w.read(hash, maxMetadataSize)
	if err != nil {
		return pack.Object{}, err
	}
	if err := checkObject(content, kind, hash, maxMetadataSize); err != nil {
		return pack.Object{}, fmt.Errorf("read a %s: %w", kind, err)
	}
	return content, parse(kind, hash, content.Data, into)
}

// read also returns the pack that has the object.
func (w *historyWriter) read(hash plumbing.Hash, limit int64) (pack.Object, *pack.Reader, error) {
	if err := w.step(); err != nil {
		return pack.Object{}, nil, err
	}
	content, from, err := readFrom(w.readers, hash, limit)
	if err != nil {
		return pack.Object{}, nil, w.store.noteDamage("object "+hash.String(), err)
	}
	return content, from, nil
}
