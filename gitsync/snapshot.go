package gitsync

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/zonegate/zonegate/gitsync/internal/store"
)

// maxSnapshotSize bounds the memory for one snapshot. Files that compress well can make a small commit very large.
const maxSnapshotSize = 512 << 20

// codeOwnersPaths has every place where some forge looks. It includes the Locations of each codeowners.Dialect.
var codeOwnersPaths = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".gitlab/CODEOWNERS"}

// File is a file of a commit.
type File struct {
	// Path is from the repository's root, with slashes.
	Path string
	// Data must not be changed: equal content comes back as the same slice for as long as it is cached.
	Data []byte
	// Err is set if the file is there but refused: a symlink, a submodule, or too large.
	Err error
}

// Snapshot is what a commit declares.
type Snapshot struct {
	Commit Hash
	// Files contains the YAML files at any depth under the directory, and the symlinks and submodules that
	// could hide some, sorted by path. Files and folders whose names begin with a dot are left out.
	Files []File
	// CodeOwners is the first file of Options.CodeOwnersPaths that exists, or zero.
	CodeOwners File
}

// Snapshot reads a fetched commit from the cache. It returns all the files or an error. A missing
// directory gives no files; one that is a file, a symlink or a submodule is an error.
func (r *Repo) Snapshot(commit Hash) (Snapshot, error) {
	defer r.keep(commit)()
	c, err := r.commit(commit)
	if err != nil {
		return Snapshot{}, err
	}
	return r.snapshot(commit, view{tree: c.Tree})
}

func (r *Repo) snapshot(commit Hash, v view) (Snapshot, error) {
	entries, err := r.list(v)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot, size := Snapshot{Commit: commit}, 0
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if r.leadsToDir(name) {
			return Snapshot{}, fmt.Errorf("%s must be a directory, not a file, a symlink or a submodule", name)
		}
		if !r.isZoneFile(name, entries[name]) {
			continue
		}
		file, err := r.file(name, entries[name])
		if err != nil {
			return Snapshot{}, err
		}
		size += len(file.Data)
		if size > maxSnapshotSize {
			return Snapshot{}, fmt.Errorf("the files in %s have more than %d MiB together", r.dir, maxSnapshotSize>>20)
		}
		snapshot.Files = append(snapshot.Files, file)
	}
	for _, name := range r.codeOwnersPaths {
		if entry := entries[name]; entry.Exists() {
			snapshot.CodeOwners, err = r.file(name, entry)
			if err != nil {
				return Snapshot{}, err
			}
			break
		}
	}
	return snapshot, nil
}

// list returns the files, symlinks and submodules that matter to a snapshot, and perhaps some others.
func (r *Repo) list(v view) (map[string]entry, error) {
	entries := map[string]entry{}
	walk := treeWalk{store: r.store, enter: r.mayHoldFiles, visit: func(name string, _, e store.Entry) {
		entries[name] = entry{Entry: e}
	}}
	if err := walk.compare("", plumbing.ZeroHash, v.tree); err != nil {
		return nil, err
	}
	maps.Copy(entries, v.edits)
	maps.DeleteFunc(entries, func(_ string, e entry) bool { return !e.Exists() })
	return entries, nil
}

func (r *Repo) mayHoldFiles(dir string) bool {
	return r.inDir(dir) || r.leadsToDir(dir) || slices.Contains(codeOwnersPaths, dir+"/CODEOWNERS")
}

// inDir reports whether a path is in the directory and not hidden. As in package zones, a path is hidden if one of
// its parts below the directory begins with a dot.
func (r *Repo) inDir(name string) bool {
	if r.dir == "." {
		return !strings.Contains("/"+name, "/.")
	}
	return isUnder(name, r.dir) && !strings.Contains(name[len(r.dir):], "/.")
}

func (r *Repo) leadsToDir(name string) bool { return name == r.dir || isUnder(r.dir, name) }

func isUnder(name, dir string) bool {
	return len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}

func (r *Repo) isZoneFile(name string, e entry) bool {
	if !e.Exists() || !r.inDir(name) {
		return false
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		return true
	case ".md", ".txt": // a linked README is no team
		return e.Mode == filemode.Submodule
	}
	return !e.IsRegular()
}

func (r *Repo) file(name string, e entry) (File, error) {
	switch {
	case e.Mode == filemode.Submodule:
		return File{Path: name, Err: errors.New("it is a submodule, and those are not read")}, nil
	case !e.IsRegular():
		return File{Path: name, Err: errors.New("it is a symlink, and those are not followed")}, nil
	}
	data, err := r.content(e)
	if tooLarge(err) {
		return File{Path: name, Err: err}, nil
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return File{Path: name, Data: data}, nil
}

func (r *Repo) content(e entry) ([]byte, error) {
	switch size := int64(len(e.merged)); {
	case e.merged == nil:
		return r.store.Blob(e.Hash, r.maxFileSize)
	case size > r.maxFileSize:
		return nil, store.TooLargeError{Size: size, Limit: r.maxFileSize}
	}
	return e.merged, nil
}

func tooLarge(err error) bool { return errors.As(err, new(store.TooLargeError)) }
