package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// site is the folder that init writes to, and the Git repository around it. Outside any repository, the folder is
// taken to be the root of a future one.
type site struct {
	// given is the folder as the user spelled it. It need not exist.
	given string
	// root is the repository's root, as an absolute path without symlinks.
	root string
	// folder leads from root to the given folder, with slashes.
	folder string
	// dedicated is true if the repository holds nothing of anyone else's, so that all of it may go to the DNS admins.
	dedicated bool
	// origin is nil if the repository has no such remote.
	origin *remote
}

func findSite(folder string) (site, error) {
	full, err := resolveFuturePath(folder)
	if err != nil {
		return site{}, fmt.Errorf("cannot use %s: %w", folder, err)
	}
	if info, err := os.Stat(full); err == nil && !info.IsDir() {
		return site{}, fmt.Errorf("cannot use %s: not a directory", folder)
	}
	alone := site{given: folder, root: full, folder: ".", dedicated: true}
	root, found := repositoryRoot(full)
	if !found {
		return alone, nil
	}
	relative, err := filepath.Rel(root, full)
	if err != nil {
		return site{}, err
	}
	// A folder that a repository ignores is no part of it. A home directory that is kept in Git often ignores all but a few files.
	if relative != "." && ignoresFolder(root, strings.Split(filepath.ToSlash(relative), "/")) {
		return alone, nil
	}
	s := site{given: folder, root: root, folder: filepath.ToSlash(relative)}
	// A repository that go-git cannot open still gets its files, with a sample address in the configuration.
	repo, err := git.PlainOpenWithOptions(root, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err == nil {
		s.origin = originOf(repo)
		s.dedicated = root == full && isUnused(repo, root)
	}
	return s, nil
}

// resolveFuturePath returns the absolute path, without symlinks, that name has or will have once it is made.
func resolveFuturePath(name string) (string, error) {
	name = filepath.Clean(name)
	if !filepath.IsAbs(name) {
		// A leading ".." starts from the real working directory, which may not be where $PWD seems to be.
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		working, err = filepath.EvalSymlinks(working)
		if err != nil {
			return "", err
		}
		name = filepath.Join(working, name)
	}
	resolved, err := filepath.EvalSymlinks(name)
	parent := filepath.Dir(name)
	if !errors.Is(err, fs.ErrNotExist) || parent == name {
		return resolved, err
	}
	resolved, err = resolveFuturePath(parent)
	return filepath.Join(resolved, filepath.Base(name)), err
}

// repositoryRoot returns the nearest folder at or above an absolute path that has a .git. In a worktree or a submodule,
// that is a file.
func repositoryRoot(full string) (root string, found bool) {
	for above, last := full, ""; above != last; above, last = filepath.Dir(above), above {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above, true
		}
	}
	return "", false
}

// ignoresFolder reports whether the .gitignore files on the way from root exclude a folder, or one above it. go-git's own
// reader of these files is not used, because it walks the whole working tree.
func ignoresFolder(root string, folder []string) bool {
	var patterns []gitignore.Pattern
	for depth := range folder {
		parent := folder[:depth]
		data, _ := os.ReadFile(filepath.Join(root, filepath.Join(parent...), ".gitignore")) // most folders have none
		for _, line := range significantLines(string(data)) {
			patterns = append(patterns, gitignore.ParsePattern(line, parent))
		}
		if gitignore.NewMatcher(patterns).Match(folder[:depth+1], true) {
			return true
		}
	}
	return false
}

// isUnused reports whether a repository has neither a commit nor a file.
func isUnused(repo *git.Repository, root string) bool {
	_, noHead := repo.Head()
	entries, err := os.ReadDir(root)
	return errors.Is(noHead, plumbing.ErrReferenceNotFound) && err == nil && len(entries) == 1
}

// local turns a path from the repository's root into one that the user can open from the working directory.
func (s site) local(name string) string {
	full := filepath.Join(s.root, name)
	relative, err := filepath.Rel(filepath.Join(s.root, s.folder), full)
	if err != nil {
		return full
	}
	short := filepath.Join(s.given, relative)
	if filepath.IsLocal(relative) {
		return short
	}
	// The short spelling leads elsewhere if it climbs out of a symlink.
	parent, err := resolveFuturePath(filepath.Dir(short))
	if err != nil || parent != filepath.Dir(full) {
		return full
	}
	return short
}
