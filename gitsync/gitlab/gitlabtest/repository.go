package gitlabtest

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
)

var errNoMergeBase = errors.New("they have no history in common")

func hashOf(commit *gitobject.Commit) gitsync.Hash { return gitsync.Hash(commit.Hash.String()) }

// readCommit takes a ref or a hash.
func (s *Server) readCommit(name string) (*gitobject.Commit, error) {
	hash, err := s.repo.Resolve(name)
	if err != nil {
		return nil, err
	}
	repo, err := git.PlainOpen(s.repo.Path())
	if err != nil {
		return nil, err
	}
	return repo.CommitObject(plumbing.NewHash(string(hash)))
}

func (s *Server) mergeBase(one, other string) (gitsync.Hash, error) {
	first, err := s.readCommit(one)
	if err != nil {
		return "", err
	}
	second, err := s.readCommit(other)
	if err != nil {
		return "", err
	}
	bases, err := first.MergeBase(second)
	if err != nil {
		return "", err
	}
	if len(bases) == 0 {
		return "", errNoMergeBase
	}
	return hashOf(bases[0]), nil
}

// firstParents lists a commit and its first parents, newest first. It ends before end, or at the root.
func (s *Server) firstParents(tip, end gitsync.Hash) ([]*gitobject.Commit, error) {
	var line []*gitobject.Commit
	commit, err := s.readCommit(string(tip))
	for err == nil && hashOf(commit) != end {
		line = append(line, commit)
		if commit.NumParents() == 0 {
			break
		}
		commit, err = commit.Parent(0)
	}
	return line, err
}

// ofCommit serves a route that names a commit.
func (s *Server) ofCommit(h func(call, gitsync.Hash) (int, any)) handler {
	return func(c call) (int, any) {
		commit, err := s.repo.Resolve(c.PathValue("sha"))
		if err != nil {
			return notFound("Commit")
		}
		return h(c, commit)
	}
}

func commitJSON(commit *gitobject.Commit) object {
	parents := []string{}
	for _, parent := range commit.ParentHashes {
		parents = append(parents, parent.String())
	}
	title, _, _ := strings.Cut(commit.Message, "\n")
	return object{"id": hashOf(commit), "title": title, "message": commit.Message, "parent_ids": parents}
}

func (s *Server) getCommit(_ call, hash gitsync.Hash) (int, any) {
	commit, err := s.readCommit(string(hash))
	if err != nil {
		return failure(err)
	}
	return http.StatusOK, commitJSON(commit)
}

// listCommits follows only first parents. A ref that does not exist has no commits.
func (s *Server) listCommits(c call) (int, any) {
	query := c.URL.Query()
	until, err := time.Parse(time.RFC3339, query.Get("until"))
	if err != nil || query.Get("first_parent") != "true" {
		return refuse(http.StatusBadRequest, "the stand-in needs until and first_parent")
	}
	tip, err := s.repo.Resolve(query.Get("ref_name"))
	if err != nil {
		return http.StatusOK, []object{}
	}
	line, err := s.firstParents(tip, "")
	if err != nil {
		return failure(err)
	}
	var items []object
	for _, commit := range line {
		if !s.madeAt[hashOf(commit)].After(until) {
			item := commitJSON(commit)
			item["committed_date"] = timestamp(s.madeAt[hashOf(commit)])
			items = append(items, item)
		}
	}
	return http.StatusOK, s.page(c, items)
}

func (s *Server) getMergeBase(c call) (int, any) {
	refs := c.URL.Query()["refs[]"]
	if len(refs) != 2 {
		return refuse(http.StatusBadRequest, "Provide at least 2 refs")
	}
	base, err := s.mergeBase(refs[0], refs[1])
	switch {
	case errors.Is(err, errNoMergeBase):
		return notFound("Merge Base")
	case err != nil:
		return refuse(http.StatusBadRequest, "Could not find ref")
	}
	return s.getCommit(c, base)
}

// getFile describes a file, without its content. A folder is not found.
func (s *Server) getFile(c call) (int, any) {
	commit, err := s.readCommit(c.URL.Query().Get("ref"))
	if err != nil {
		return notFound("Commit")
	}
	file, err := commit.File(c.PathValue("path"))
	if err != nil {
		return notFound("File")
	}
	return http.StatusOK, object{"file_path": file.Name, "blob_id": file.Hash.String()}
}
