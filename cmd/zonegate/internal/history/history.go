// Package history finds the commits of a working tree's repository that changed a name's declaration.
//
// It follows first parents, so a pull request counts where it reached the branch. It compares parsed records and not
// lines, so a renamed file or a moved record is no change, and a changed template is one. A commit at which an error
// hides the declaration is passed over: a change made meanwhile belongs to the commit that mends the error, which is
// when the controller would apply it. An error in a contributor's file hides only the TXT values of that contributor.
package history

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// ErrNoRepository is wrapped by the error for a directory that is in no Git repository.
var ErrNoRepository = errors.New("it is in no Git repository")

// Branch is the line of first parents from HEAD.
type Branch struct {
	// commits are newest first.
	commits []*object.Commit
	// shallow is true if the clone lacks the parents of the last.
	shallow bool
	// dir is the zones directory at HEAD, from the repository's root.
	dir string
}

// Open reads the commits of the repository that has the zones directory dir.
func Open(ctx context.Context, dir string) (*Branch, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return nil, err
	}
	repo, err := git.PlainOpenWithOptions(absolute, &git.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true})
	if errors.Is(err, git.ErrRepositoryNotExists) {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	tree, err := repo.Worktree()
	if err != nil {
		return nil, err
	}
	relative, err := filepath.Rel(tree.Filesystem.Root(), absolute)
	if err != nil {
		return nil, err
	}
	branch := &Branch{dir: filepath.ToSlash(relative)}
	return branch, branch.walk(ctx, repo)
}

func (b *Branch) walk(ctx context.Context, repo *git.Repository) error {
	head, err := repo.Head()
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return nil // there is no commit yet
	}
	if err != nil {
		return err
	}
	boundary, err := repo.Storer.Shallow()
	if err != nil {
		return err
	}
	for hash := head.Hash(); ctx.Err() == nil; {
		commit, err := repo.CommitObject(hash)
		if err != nil {
			return fmt.Errorf("commit %s: %w", hash, err)
		}
		b.commits = append(b.commits, commit)
		if commit.NumParents() == 0 {
			break
		}
		if slices.Contains(boundary, hash) {
			b.shallow = true
			break
		}
		hash = commit.ParentHashes[0]
	}
	return ctx.Err()
}

// Of returns the history of a name, without the pull requests.
func (b *Branch) Of(ctx context.Context, name record.Name) (report.History, error) {
	history := report.History{Name: name, Shallow: b.shallow}
	versions, err := b.versionsOf(ctx, name)
	if err != nil {
		return history, err
	}
	if len(b.commits) > 0 && (len(versions) == 0 || versions[0].commit != b.commits[0] || len(versions[0].hidden) > 0) {
		history.Notes = append(history.Notes, `an error in the files hides its declaration at HEAD; run "zonegate validate"`)
	}
	if b.shallow {
		oldest := hashOf(b.commits[len(b.commits)-1]).Short()
		history.Notes = append(history.Notes, fmt.Sprintf(`this clone is shallow, so what %s and older commits changed is not known; run "git fetch --unshallow"`, oldest))
	}

	var before []report.Declaration
	for i, version := range slices.Backward(versions) {
		after := version.following(before)
		beforeIsKnown := !b.shallow || i < len(versions)-1
		if beforeIsKnown && !same(before, after) {
			history.Commits = append(history.Commits, entry(version.commit, before, after))
		}
		before = after
	}
	slices.Reverse(history.Commits)
	return history, nil
}

// versionsOf returns the versions of a name, newest first. A commit at which an error hides the holder's records has none.
func (b *Branch) versionsOf(ctx context.Context, name record.Name) ([]version, error) {
	var versions []version
	estates := &estates{dir: b.dir}
	for _, commit := range b.commits {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		estate, err := estates.at(commit)
		if err != nil {
			return nil, fmt.Errorf("commit %s: %w", commit.Hash, err)
		}
		if found, known := versionIn(estate, name); known {
			found.commit = commit
			versions = append(versions, found)
		}
	}
	return versions, nil
}

func hashOf(commit *object.Commit) gitsync.Hash { return gitsync.Hash(commit.Hash.String()) }

func entry(commit *object.Commit, before, after []report.Declaration) report.HistoryEntry {
	return report.HistoryEntry{
		Commit:  hashOf(commit),
		Time:    commit.Committer.When.UTC(),
		Author:  commit.Author.Name,
		Email:   commit.Author.Email,
		Subject: subjectOf(commit),
		Before:  append([]report.Declaration{}, before...),
		After:   append([]report.Declaration{}, after...),
	}
}
