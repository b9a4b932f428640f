// Package gittest builds real Git repositories for tests and the demo, without a git binary.
//
// A ref is a full name or a bare branch name; where it is only read, a commit's hash will do too.
package gittest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage"

	"github.com/zonegate/zonegate/gitsync"
)

// Repo is a bare repository. It is safe for concurrent use, and other processes may read it.
type Repo struct {
	dir   string
	mu    sync.Mutex
	store storage.Storer
	clock time.Time
}

// Init makes an empty bare repository whose default branch is branch.
func Init(dir, branch string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	repo, err := git.PlainInitWithOptions(dir, &git.PlainInitOptions{
		Bare: true, InitOptions: git.InitOptions{DefaultBranch: fullName(branch)},
	})
	if err != nil {
		return nil, fmt.Errorf("create a repository in %s: %w", dir, err)
	}
	return &Repo{dir: dir, store: repo.Storer, clock: time.Now()}, nil
}

// Path is the repository's directory, which also serves as its URL.
func (r *Repo) Path() string { return r.dir }

// Commit adds a commit to ref. A new ref starts at from, or with no parent if from is "". Empty
// content deletes a file.
func (r *Repo) Commit(ref, from, message string, files map[string]string) (gitsync.Hash, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	parent, err := r.resolve(ref)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		err = nil
		if from != "" {
			parent, err = r.resolve(from)
		}
	}
	if err != nil {
		return "", err
	}
	content, err := r.list(parent)
	if err != nil {
		return "", err
	}
	for path, data := range files {
		if !fs.ValidPath(path) {
			return "", fmt.Errorf("%q is not a path inside the repository", path)
		}
		if data == "" {
			delete(content, path)
			continue
		}
		content[path], err = r.writeBlob([]byte(data))
		if err != nil {
			return "", err
		}
	}
	commit, err := r.writeCommit(message, content, parent)
	if err != nil {
		return "", err
	}
	return gitsync.Hash(commit.Hash.String()), r.setRef(ref, commit.Hash)
}

// Resolve returns the commit that ref points to.
func (r *Repo) Resolve(ref string) (gitsync.Hash, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	commit, err := r.resolve(ref)
	if err != nil {
		return "", err
	}
	return gitsync.Hash(commit.Hash.String()), nil
}

// SetRef points ref at a commit, as a force-push would.
func (r *Repo) SetRef(ref string, hash gitsync.Hash) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	commit, err := r.resolve(string(hash))
	if err != nil {
		return err
	}
	return r.setRef(ref, commit.Hash)
}

// DeleteRef removes ref, if it exists.
func (r *Repo) DeleteRef(ref string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := fullName(ref).Validate(); err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	return r.store.RemoveReference(fullName(ref))
}

func fullName(ref string) plumbing.ReferenceName {
	if strings.HasPrefix(ref, "refs/") {
		return plumbing.ReferenceName(ref)
	}
	return plumbing.NewBranchReferenceName(ref)
}

func (r *Repo) resolve(ref string) (*object.Commit, error) {
	hash := plumbing.NewHash(ref)
	if !plumbing.IsHash(ref) {
		found, err := r.store.Reference(fullName(ref))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ref, err)
		}
		hash = found.Hash()
	}
	commit, err := object.GetCommit(r.store, hash)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return commit, nil
}

// setRef renames the ref into place. go-git would truncate it first, in sight of other readers.
func (r *Repo) setRef(ref string, hash plumbing.Hash) error {
	name := fullName(ref)
	if err := name.Validate(); err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	path, draft := filepath.Join(r.dir, name.String()), filepath.Join(r.dir, "ref.draft")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(draft, []byte(hash.String()+"\n"), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
