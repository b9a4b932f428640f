package gitlabtest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
)

// MaxDiffFiles is how many files a version holds. A larger diff is cut short, and has the state "overflow". GitLab's own limit is
// higher, but it also cuts a diff of few files that has too many lines.
const MaxDiffFiles = 30

// version is a merge request's diff after one push.
type version struct {
	id        int64
	createdAt time.Time
	base      gitsync.Hash
	// commits are oldest first.
	commits []gitsync.Hash
	diffs   []object
}

func (v version) head() gitsync.Hash { return v.commits[len(v.commits)-1] }

func (s *Server) addVersion(r *request, commits []gitsync.Hash) (err error) {
	v := version{id: s.newID(), createdAt: s.tick(), commits: commits}
	v.base, err = s.mergeBase(r.Base, string(v.head()))
	if err != nil {
		return err
	}
	v.diffs, err = s.diff(v.base, v.head())
	if err != nil {
		return err
	}
	r.versions, r.updatedAt = append(r.versions, v), v.createdAt
	return s.repo.SetRef(r.ref("head"), v.head())
}

func (s *Server) diff(from, to gitsync.Hash) ([]object, error) {
	var trees [2]*gitobject.Tree
	for i, hash := range []gitsync.Hash{from, to} {
		commit, err := s.readCommit(string(hash))
		if err != nil {
			return nil, err
		}
		trees[i], err = commit.Tree()
		if err != nil {
			return nil, err
		}
	}
	options := &gitobject.DiffTreeOptions{DetectRenames: true, OnlyExactRenames: true}
	changes, err := gitobject.DiffTreeWithOptions(context.Background(), trees[0], trees[1], options)
	diffs := []object{}
	for _, change := range changes {
		oldPath, newPath := cmp.Or(change.From.Name, change.To.Name), cmp.Or(change.To.Name, change.From.Name)
		diffs = append(diffs, object{
			"old_path": oldPath, "new_path": newPath,
			"new_file": change.From.Name == "", "deleted_file": change.To.Name == "", "renamed_file": oldPath != newPath,
		})
	}
	return diffs, err
}

func (v version) json() object {
	state, size := "collected", strconv.Itoa(len(v.diffs))
	switch {
	case len(v.diffs) == 0:
		state = "empty"
	case len(v.diffs) > MaxDiffFiles:
		state, size = "overflow", strconv.Itoa(MaxDiffFiles)+"+"
	}
	return object{
		"id": v.id, "created_at": timestamp(v.createdAt), "state": state, "real_size": size,
		"head_commit_sha": v.head(), "base_commit_sha": v.base,
	}
}

func (s *Server) listVersions(c call, r *request) (int, any) {
	var items []object
	for _, v := range slices.Backward(r.versions) {
		items = append(items, v.json())
	}
	return http.StatusOK, s.page(c, items)
}

func (s *Server) getVersion(c call, r *request) (int, any) {
	for _, v := range r.versions {
		if v.id == c.id() {
			answer := v.json()
			answer["diffs"] = v.diffs[:min(len(v.diffs), MaxDiffFiles)]
			return http.StatusOK, answer
		}
	}
	return notFound("Version")
}

// listRequestCommits gives the newest first, and no parents, which GitLab does not store with a diff.
func (s *Server) listRequestCommits(c call, r *request) (int, any) {
	var items []object
	for _, hash := range slices.Backward(r.commits()) {
		commit, err := s.readCommit(string(hash))
		if err != nil {
			return failure(err)
		}
		item := commitJSON(commit)
		item["parent_ids"] = []string{}
		items = append(items, item)
	}
	return http.StatusOK, s.page(c, items)
}
