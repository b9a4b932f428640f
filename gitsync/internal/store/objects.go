package store

import (
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const (
	maxMetadataSize = 32 << 20 // of a commit or a tree
	maxSubject      = 200
)

// TooLargeError says that an object was not read, because it is over the size limit.
type TooLargeError struct{ Size, Limit int64 }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("it has %d bytes, and the limit is %d", e.Size, e.Limit)
}

// Commit is what we need of a commit.
type Commit struct {
	Hash, Tree plumbing.Hash
	Parents    []plumbing.Hash
	Time       int64
	Subject    string
}

// Entry is a name's target in a tree. The zero Entry is an absent one.
type Entry struct {
	Mode filemode.FileMode
	Hash plumbing.Hash
}

// Exists is false for the zero Entry.
func (e Entry) Exists() bool { return e != Entry{} }

// IsDir reports whether the entry is a tree.
func (e Entry) IsDir() bool { return e.Mode == filemode.Dir }

// IsRegular is false for trees, symlinks and submodules.
func (e Entry) IsRegular() bool { return e.Mode.IsRegular() || e.Mode == filemode.Executable }

// Tree is one folder. It is shared, and must not be changed.
type Tree map[string]Entry

func (s *Store) decode(kind plumbing.ObjectType, hash plumbing.Hash, into object.Object) error {
	data, err := s.read(kind, hash, maxMetadataSize)
	if err != nil {
		return fmt.Errorf("read a %s: %w", kind, err)
	}
	return parse(kind, hash, data, into)
}

func parse(kind plumbing.ObjectType, hash plumbing.Hash, data []byte, into object.Object) error {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(kind)
	if _, err := encoded.Write(data); err != nil {
		return err
	}
	if err := into.Decode(encoded); err != nil {
		return fmt.Errorf("%s %s is malformed: %w", kind, hash, err)
	}
	return nil
}

// Commit reads a commit. As with Tree and Blob, a missing object counts as damage to the cache.
func (s *Store) Commit(hash plumbing.Hash) (*Commit, error) {
	return s.commits.Load(hash, func() (*Commit, int, error) {
		var c object.Commit
		if err := s.decode(plumbing.CommitObject, hash, &c); err != nil {
			return nil, 0, err
		}
		subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
		subject = strings.Clone(strings.ToValidUTF8(strings.TrimSpace(subject[:min(len(subject), maxSubject)]), ""))
		return &Commit{hash, c.TreeHash, c.ParentHashes, c.Committer.When.Unix(), subject},
			100 + len(subject) + len(hash)*len(c.ParentHashes), nil
	})
}

// Tree reads a folder. The zero hash gives an empty one.
func (s *Store) Tree(hash plumbing.Hash) (Tree, error) {
	if hash.IsZero() || hash == emptyTree {
		return nil, nil
	}
	return s.trees.Load(hash, func() (Tree, int, error) {
		var t object.Tree
		if err := s.decode(plumbing.TreeObject, hash, &t); err != nil {
			return nil, 0, err
		}
		tree, size := make(Tree, len(t.Entries)), 0
		for _, e := range t.Entries {
			if tree[e.Name].Exists() || e.Hash.IsZero() || e.Name == "" || e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
				return nil, 0, fmt.Errorf("tree %s has an unsafe or repeated entry %.100q", hash, e.Name)
			}
			tree[e.Name] = Entry{e.Mode, e.Hash}
			size += 80 + len(e.Name)
		}
		return tree, size, nil
	})
}

// emptyTree is built into Git, so a repository may refer to it without storing it.
var emptyTree = plumbing.ComputeHash(plumbing.TreeObject, nil)

// Blob reads a file of up to limit bytes. While it is cached, every call returns the same slice.
func (s *Store) Blob(hash plumbing.Hash, limit int64) ([]byte, error) {
	return s.blobs.Load(hash, func() ([]byte, int, error) {
		data, err := s.read(plumbing.BlobObject, hash, limit)
		return data, len(data), err
	})
}
