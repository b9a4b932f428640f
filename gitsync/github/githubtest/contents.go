package githubtest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	gitobject "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
)

// GitHub lists no more than these, and does not say that it has left some out.
const maxFiles, maxCommits = 3000, 250

// contents is what a pull request consists of, as far as the server has caught up with it.
type contents struct{ files, commits []object }

// serveContents answers a request about the contents of the pull request that the path names.
func (s *Server) serveContents(c call, answer func(*pull, contents) any) (int, any) {
	number, _ := strconv.Atoi(c.PathValue("number"))
	p := s.pull(number)
	if p == nil {
		return notFound()
	}
	commits := p.commits
	if time.Since(p.pushedAt) < s.filesLag {
		commits = commits[:len(commits)-1]
	}
	if len(commits) == 0 {
		return notFound()
	}
	found, err := s.readContents(c.Context(), p, commits)
	if err != nil {
		return refuse(http.StatusInternalServerError, err.Error())
	}
	return http.StatusOK, answer(p, found)
}

func (s *Server) getPull(c call) (int, any) {
	return s.serveContents(c, func(p *pull, found contents) any {
		answer := s.pullJSON(p)
		answer["changed_files"], answer["commits"] = len(found.files), len(found.commits)
		return answer
	})
}

func (s *Server) listPullFiles(c call) (int, any) {
	return s.serveContents(c, func(_ *pull, found contents) any {
		return s.page(c, found.files[:min(len(found.files), maxFiles)])
	})
}

func (s *Server) listPullCommits(c call) (int, any) {
	return s.serveContents(c, func(_ *pull, found contents) any {
		return s.page(c, found.commits[:min(len(found.commits), maxCommits)])
	})
}

func (s *Server) readContents(ctx context.Context, p *pull, commits []gitsync.Hash) (found contents, err error) {
	repo, err := git.PlainOpen(s.repo.Path())
	if err != nil {
		return contents{}, err
	}
	var head *gitobject.Commit
	for _, hash := range commits {
		head, err = repo.CommitObject(plumbing.NewHash(string(hash)))
		if err != nil {
			return contents{}, err
		}
		parents := []object{}
		for _, parent := range head.ParentHashes {
			parents = append(parents, object{"sha": parent.String()})
		}
		found.commits = append(found.commits, object{"sha": hash, "commit": object{"message": head.Message}, "parents": parents})
	}
	baseName := cmp.Or(string(p.mergedOnto), p.Base)
	if below := s.pull(p.StackedOn); below != nil {
		baseName = below.ref()
	}
	baseHash, err := s.repo.Resolve(baseName)
	if err != nil {
		return contents{}, err
	}
	base, err := repo.CommitObject(plumbing.NewHash(string(baseHash)))
	if err != nil {
		return contents{}, err
	}
	forkPoints, err := base.MergeBase(head)
	if err != nil || len(forkPoints) == 0 {
		return found, err
	}
	found.files, err = s.changedFiles(ctx, forkPoints[0], head)
	return found, err
}

func (s *Server) changedFiles(ctx context.Context, from, to *gitobject.Commit) ([]object, error) {
	before, err := from.Tree()
	if err != nil {
		return nil, err
	}
	after, err := to.Tree()
	if err != nil {
		return nil, err
	}
	changes, err := gitobject.DiffTreeWithOptions(ctx, before, after, &gitobject.DiffTreeOptions{DetectRenames: true, OnlyExactRenames: true})
	if err != nil {
		return nil, err
	}
	var files []object
	for _, change := range changes {
		name, in := cmp.Or(change.To.Name, change.From.Name), to
		file := object{"filename": name, "status": "modified"}
		switch {
		case change.From.Name == "":
			file["status"] = "added"
		case change.To.Name == "":
			file["status"], in = "removed", from
		case change.From.Name != name:
			file["status"], file["previous_filename"] = "renamed", change.From.Name
		}
		file["contents_url"] = fmt.Sprintf("%s/repos/%s/contents/%s?ref=%s", s.URL, s.opts.Repository, url.PathEscape(name), in.Hash)
		files = append(files, file)
	}
	return files, nil
}

// getFile describes a file of a branch, without its content. It does not list folders.
func (s *Server) getFile(c call) (int, any) {
	tip, err := s.repo.Resolve(cmp.Or(c.URL.Query().Get("ref"), s.opts.Branch))
	if err != nil {
		return notFound()
	}
	repo, err := git.PlainOpen(s.repo.Path())
	if err != nil {
		return refuse(http.StatusInternalServerError, err.Error())
	}
	commit, err := repo.CommitObject(plumbing.NewHash(string(tip)))
	if err != nil {
		return refuse(http.StatusInternalServerError, err.Error())
	}
	file, err := commit.File(c.PathValue("path"))
	if err != nil {
		return notFound()
	}
	return http.StatusOK, object{"type": "file", "path": file.Name, "sha": file.Hash.String()}
}
