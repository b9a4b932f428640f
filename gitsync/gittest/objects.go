package gittest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// listing maps the paths of a commit to their blobs.
type listing map[string]plumbing.Hash

// list takes nil for a commit with no files.
func (r *Repo) list(commit *object.Commit) (listing, error) {
	content := listing{}
	if commit == nil {
		return content, nil
	}
	files, err := commit.Files()
	if err != nil {
		return nil, err
	}
	return content, files.ForEach(func(f *object.File) error {
		content[f.Name] = f.Hash
		return nil
	})
}

func (r *Repo) writeBlob(data []byte) (plumbing.Hash, error) {
	blob := &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	if _, err := blob.Write(data); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.store.SetEncodedObject(blob)
}

func (r *Repo) write(o object.Object) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := o.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.store.SetEncodedObject(encoded)
}

func (r *Repo) writeTree(content listing) (plumbing.Hash, error) {
	// Git sorts a folder as if its name ended in a slash.
	entries, folders := map[string]object.TreeEntry{}, map[string]listing{}
	for path, hash := range content {
		name, rest, nested := strings.Cut(path, "/")
		if !nested {
			entries[name] = object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: hash}
			continue
		}
		if _, clash := content[name]; clash {
			return plumbing.ZeroHash, fmt.Errorf("%w: %s is a file and a folder", errConflict, name)
		}
		if folders[name] == nil {
			folders[name] = listing{}
		}
		folders[name][rest] = hash
	}
	for name, inside := range folders {
		hash, err := r.writeTree(inside)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries[name+"/"] = object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash}
	}
	tree := &object.Tree{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		tree.Entries = append(tree.Entries, entries[key])
	}
	return r.write(tree)
}

// writeCommit skips nil parents. The clock ticks for each commit, so no two are the same.
func (r *Repo) writeCommit(message string, content listing, parents ...*object.Commit) (*object.Commit, error) {
	tree, err := r.writeTree(content)
	if err != nil {
		return nil, err
	}
	r.clock = r.clock.Add(time.Second)
	author := object.Signature{Name: "Zonegate", Email: "zonegate@example.com", When: r.clock}
	commit := &object.Commit{Author: author, Committer: author, Message: message, TreeHash: tree}
	for _, parent := range parents {
		if parent != nil {
			commit.ParentHashes = append(commit.ParentHashes, parent.Hash)
		}
	}
	hash, err := r.write(commit)
	if err != nil {
		return nil, err
	}
	return object.GetCommit(r.store, hash)
}
