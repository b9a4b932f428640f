package giteatest

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

type pull struct {
	Number      int
	MergeCommit gitsync.Hash `json:"merge_commit_sha"`
	Head        struct {
		Ref  string
		SHA  gitsync.Hash
		Repo struct {
			FullName string `json:"full_name"`
			Owner    struct{ Login string }
		}
	}
}

// OpenPull opens a pull request against main from a new branch, whose one commit writes the files.
// An empty text deletes its file.
func (s *Server) OpenPull(title string, files map[string]string) int {
	s.t.Helper()
	return s.OpenPullBetween(title, s.branchWith(owner, title, files), "main")
}

// OpenForkPull is OpenPull from the fork of someone who may only read.
func (s *Server) OpenForkPull(title string, files map[string]string) int {
	s.t.Helper()
	if !s.forked {
		s.call(reader, http.MethodPost, s.path("/forks"), object{}, nil)
		s.forked = true
	}
	return s.open(reader, title, reader+":"+s.branchWith(reader, title, files), "main")
}

// OpenPullBetween opens a pull request from one existing branch to another.
func (s *Server) OpenPullBetween(title, head, base string) int {
	s.t.Helper()
	return s.open(owner, title, head, base)
}

func (s *Server) open(user, title, head, base string) int {
	s.t.Helper()
	var opened pull
	s.call(user, http.MethodPost, s.path("/pulls"), object{"title": title, "head": head, "base": base}, &opened)
	return opened.Number
}

// Branch makes a branch at the tip of main.
func (s *Server) Branch(name string) {
	s.t.Helper()
	s.call(owner, http.MethodPost, s.path("/branches"), object{"new_branch_name": name, "old_ref_name": "main"}, nil)
}

func (s *Server) branchWith(user, message string, files map[string]string) string {
	s.t.Helper()
	s.branches++
	branch := fmt.Sprint("change-", s.branches)
	s.commit(user, "main", branch, message, files)
	return branch
}

// Push adds a commit to a pull request, and returns it.
func (s *Server) Push(number int, files map[string]string) gitsync.Hash {
	s.t.Helper()
	head := s.pull(number).Head
	commit := s.commit(head.Repo.Owner.Login, head.Ref, head.Ref, "Change more", files)
	// Gitea moves the pull request's own ref a moment later.
	s.await("the pull request's ref", func() bool {
		var refs []struct{ Object struct{ SHA gitsync.Hash } }
		s.call(owner, http.MethodGet, s.path("/git/refs/pull/%d/", number), nil, &refs)
		return len(refs) == 1 && refs[0].Object.SHA == commit
	})
	return commit
}

// Commit pushes straight to a branch, and returns the commit.
func (s *Server) Commit(branch, message string, files map[string]string) gitsync.Hash {
	s.t.Helper()
	return s.commit(owner, branch, branch, message, files)
}

func (s *Server) commit(user, from, to, message string, files map[string]string) gitsync.Hash {
	s.t.Helper()
	contents := "/repos/" + user + "/dns/contents"
	var changes []object
	for path, text := range files {
		var old struct{ SHA string }
		change := object{"path": path, "content": []byte(text), "operation": "update"}
		if status, err := s.try(user, http.MethodGet, contents+"/"+path+"?ref="+from, nil, &old); status == http.StatusNotFound {
			change["operation"] = "create"
		} else {
			s.check(err)
		}
		change["sha"] = old.SHA
		if text == "" {
			change["operation"] = "delete"
		}
		changes = append(changes, change)
	}
	var made struct{ Commit struct{ SHA gitsync.Hash } }
	s.call(user, http.MethodPost, contents, object{"branch": from, "new_branch": to, "message": message, "files": changes}, &made)
	return made.Commit.SHA
}

// Merge merges a pull request, and returns the new tip of its base.
func (s *Server) Merge(number int, style gittest.Style) gitsync.Hash {
	s.t.Helper()
	return s.MergeBy(number, map[gittest.Style]string{gittest.MergeCommit: "merge", gittest.Squash: "squash", gittest.Rebase: "rebase"}[style])
}

// FastForward is Merge in the style that makes no commit.
func (s *Server) FastForward(number int) gitsync.Hash {
	s.t.Helper()
	return s.MergeBy(number, "fast-forward-only")
}

// MergeBy is Merge in a style as Gitea names it, such as "rebase-merge".
func (s *Server) MergeBy(number int, style string) gitsync.Hash {
	s.t.Helper()
	// Gitea answers 405 while it checks for conflicts, and for good if it finds one.
	s.await("a pull request without conflicts", func() bool {
		status, err := s.try(owner, http.MethodPost, s.path("/pulls/%d/merge", number), object{"Do": style}, nil)
		if status == http.StatusMethodNotAllowed {
			s.pull(number) // a look starts a check that was put off
			return false
		}
		s.check(err)
		return true
	})
	return s.pull(number).MergeCommit
}

// ClosePull closes a pull request without merging it.
func (s *Server) ClosePull(number int) {
	s.t.Helper()
	s.call(owner, http.MethodPatch, s.path("/pulls/%d", number), object{"state": "closed"}, nil)
}

func (s *Server) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(timeout / 2); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("giteatest: gave up waiting for %s", what)
		}
	}
}

func (s *Server) pull(number int) (p pull) {
	s.t.Helper()
	s.call(owner, http.MethodGet, s.path("/pulls/%d", number), nil, &p)
	return p
}

// Head returns a pull request's latest commit.
func (s *Server) Head(number int) gitsync.Hash {
	s.t.Helper()
	return s.pull(number).Head.SHA
}

// AddComment comments as someone other than the bot.
func (s *Server) AddComment(number int, body string) {
	s.t.Helper()
	s.call(reader, http.MethodPost, s.path("/issues/%d/comments", number), object{"body": body}, nil)
}

// Comments returns the bodies of everyone's comments on a pull request, oldest first.
func (s *Server) Comments(number int) (bodies []string) {
	s.t.Helper()
	for _, c := range s.comments(number) {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

// DeleteComment deletes the comment at an index of Comments.
func (s *Server) DeleteComment(number, index int) {
	s.t.Helper()
	s.call(owner, http.MethodDelete, s.path("/issues/comments/%d", s.comments(number)[index].ID), nil, nil)
}

type comment struct {
	ID   int64
	Body string
}

func (s *Server) comments(number int) (comments []comment) {
	s.t.Helper()
	s.call(owner, http.MethodGet, s.path("/issues/%d/comments", number), nil, &comments)
	return comments
}

// Status returns the latest status of that name on a pull request's head, or the zero Status.
func (s *Server) Status(number int, name string) gitsync.Status {
	s.t.Helper()
	head := s.Head(number)
	for page := 1; ; page++ {
		var combined struct {
			Statuses []struct{ Context, Status, Description string }
		}
		s.call(owner, http.MethodGet, s.path("/commits/%s/status?page=%d", head, page), nil, &combined)
		if len(combined.Statuses) == 0 {
			return gitsync.Status{}
		}
		for _, status := range combined.Statuses {
			if status.Context == name {
				return gitsync.Status{Verdict: gitsync.Verdict(status.Status), Description: status.Description}
			}
		}
	}
}

// SetWebhook adds a webhook for pushes and pull requests. Gitea delivers only to loopback addresses.
func (s *Server) SetWebhook(url, secret string) {
	s.t.Helper()
	s.call(owner, http.MethodPost, s.path("/hooks"), object{
		"type": "gitea", "active": true, "events": []string{"push", "pull_request"},
		"config": object{"url": url, "content_type": "json", "secret": secret},
	}, nil)
}

// RequestedReviewers names the users who were asked to review a pull request, sorted. Besides the owner, who opens pull
// requests, there are "bot" and "reader".
func (s *Server) RequestedReviewers(number int) (users []string) {
	s.t.Helper()
	var asked struct {
		Reviewers []struct{ Login string } `json:"requested_reviewers"`
	}
	s.call(owner, http.MethodGet, s.path("/pulls/%d", number), nil, &asked)
	for _, user := range asked.Reviewers {
		users = append(users, user.Login)
	}
	slices.Sort(users)
	return users
}
