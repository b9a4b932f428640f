package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// PullOptions describes a merge request to open.
type PullOptions struct {
	Title string
	// Files are the contents by path. Empty content deletes a file.
	Files map[string]string
	// Base is the target branch. It defaults to the server's.
	Base string
	// Fork puts the head in another project, and ForkDeleted in one that is gone. Its branch there has the name of Base.
	Fork, ForkDeleted bool
}

type requestState string

const (
	opened requestState = "opened"
	locked requestState = "locked"
	merged requestState = "merged"
	closed requestState = "closed"
)

type request struct {
	PullOptions
	number int
	state  requestState
	// pushed are the commits of the source branch, and versions what GitLab has seen of them. Both are oldest first.
	pushed       []gitsync.Hash
	versions     []version
	approvals    []approval
	headPipeline *pipeline
	refusesNotes bool

	createdAt, updatedAt, mergedAt time.Time
	mergeResult
}

func (r *request) isFork() bool { return r.Fork || r.ForkDeleted }

func (r *request) sourceBranch() string {
	if r.isFork() {
		return r.Base
	}
	return fmt.Sprintf("change-%d", r.number)
}

// sourceRef is where the source branch is kept. A fork's is in the same repository, but is no branch there.
func (r *request) sourceRef() string {
	if r.isFork() {
		return fmt.Sprintf("refs/forks/%d", r.number)
	}
	return "refs/heads/" + r.sourceBranch()
}

func (r *request) sourceProject() int {
	switch {
	case r.ForkDeleted:
		return 0
	case r.Fork:
		return forkID
	}
	return projectID
}

// ref names one of the refs that GitLab keeps for the merge request, such as "head".
func (r *request) ref(name string) string {
	return fmt.Sprintf("refs/merge-requests/%d/%s", r.number, name)
}

// commits are those of the newest version, oldest first.
func (r *request) commits() []gitsync.Hash {
	if len(r.versions) == 0 {
		return nil
	}
	return r.versions[len(r.versions)-1].commits
}

// head is that of the newest version, or "".
func (r *request) head() gitsync.Hash {
	if len(r.versions) == 0 {
		return ""
	}
	return r.versions[len(r.versions)-1].head()
}

// OpenPull opens a merge request with one commit on the branch's tip, and returns its number.
func (s *Server) OpenPull(title string, files map[string]string) (int, error) {
	return s.Open(PullOptions{Title: title, Files: files})
}

// OpenForkPull is OpenPull from a fork.
func (s *Server) OpenForkPull(title string, files map[string]string) (int, error) {
	return s.Open(PullOptions{Title: title, Files: files, Fork: true})
}

// Open is OpenPull with every choice.
func (s *Server) Open(o PullOptions) (int, error) {
	r := &request{PullOptions: o, state: opened}
	err := s.act(requestHook, func() error {
		r.number, r.Base = len(s.requests)+1, cmp.Or(o.Base, s.opts.Branch)
		r.createdAt = s.tick()
		r.updatedAt = r.createdAt
		if _, err := s.push(r, o.Title, o.Files); err != nil {
			return err
		}
		s.requests = append(s.requests, r)
		return nil
	})
	return r.number, err
}

// Push adds a commit to an open merge request, and returns the new head. As on the free plan, the approvals stay.
func (s *Server) Push(number int, files map[string]string) (head gitsync.Hash, err error) {
	err = s.change(number, func(r *request) (err error) {
		head, err = s.push(r, "Update "+r.Title, files)
		return err
	})
	return head, err
}

func (s *Server) push(r *request, message string, files map[string]string) (gitsync.Hash, error) {
	head, err := s.repo.Commit(r.sourceRef(), r.Base, message, files)
	if err != nil {
		return "", err
	}
	r.pushed = append(r.pushed, head)
	commits := slices.Clone(r.pushed)
	return head, s.inBackground(func() error {
		s.addSystemNote(r, Author, "added 1 commit")
		return s.addVersion(r, commits)
	})
}

// PushDirect commits to the branch without a merge request.
func (s *Server) PushDirect(message string, files map[string]string) (tip gitsync.Hash, err error) {
	err = s.act(pushHook, func() (err error) {
		tip, err = s.repo.Commit(s.opts.Branch, "", message, files)
		s.madeAt[tip] = s.tick()
		return err
	})
	return tip, err
}

// ClosePull closes a merge request without merging it. Its ref stays.
func (s *Server) ClosePull(number int) error {
	return s.change(number, func(r *request) error {
		r.state, r.updatedAt = closed, s.tick()
		return nil
	})
}

// ReopenPull reopens a closed merge request. GitLab then stores its diff again, as a new version.
func (s *Server) ReopenPull(number int) error {
	return s.act(requestHook, func() error {
		r := s.request(number)
		if r == nil || r.state != closed {
			return fmt.Errorf("there is no closed merge request !%d", number)
		}
		r.state = opened
		return s.addVersion(r, slices.Clone(r.pushed))
	})
}

// Retarget gives an open merge request another target branch, and so a new version with the same head.
func (s *Server) Retarget(number int, base string) error {
	return s.change(number, func(r *request) error {
		r.Base = base
		return s.addVersion(r, slices.Clone(r.pushed))
	})
}

// Head returns the commit that was last pushed to a merge request, or "" if there is no such merge request.
func (s *Server) Head(number int) gitsync.Hash {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.request(number); r != nil {
		return r.pushed[len(r.pushed)-1]
	}
	return ""
}

func (s *Server) request(number int) *request {
	if number < 1 || number > len(s.requests) {
		return nil
	}
	return s.requests[number-1]
}

func (s *Server) change(number int, do func(*request) error) error {
	return s.act(requestHook, func() error {
		r := s.request(number)
		if r == nil || r.state != opened {
			return fmt.Errorf("there is no open merge request !%d", number)
		}
		return do(r)
	})
}

// touch is what a note does to its merge request. It moves updated_at at most once a minute.
func (s *Server) touch(r *request) {
	if now := s.tick(); now.Sub(r.updatedAt) > time.Minute {
		r.updatedAt = now
	}
}

// ofRequest serves a route that names a merge request by its iid.
func (s *Server) ofRequest(h func(call, *request) (int, any)) handler {
	return func(c call) (int, any) {
		number, _ := strconv.Atoi(c.PathValue("iid"))
		r := s.request(number)
		if r == nil {
			return notFound("Merge Request")
		}
		return h(c, r)
	}
}

// requestJSON is a merge request as lists give it.
func (s *Server) requestJSON(r *request) object {
	return object{
		"id": 1<<32 + r.number, "iid": r.number, "title": r.Title, "state": r.state, "author": s.userJSON(Author),
		"web_url":       fmt.Sprintf("%s/-/merge_requests/%d", s.homeURL, r.number),
		"source_branch": r.sourceBranch(), "source_project_id": nullable(r.sourceProject()),
		"target_branch": r.Base, "target_project_id": projectID, "project_id": projectID,
		"sha": nullable(r.head()), "merge_commit_sha": nullable(r.mergeCommit), "squash_commit_sha": nullable(r.squashCommit),
		"created_at": timestamp(r.createdAt), "updated_at": timestamp(r.updatedAt), "merged_at": timestamp(r.mergedAt),
	}
}

func (s *Server) getRequest(_ call, r *request) (int, any) {
	answer := s.requestJSON(r)
	answer["head_pipeline"] = nil
	if r.headPipeline != nil {
		answer["head_pipeline"] = r.headPipeline.detailsJSON()
	}
	return http.StatusOK, answer
}

func (s *Server) listRequests(c call) (int, any) {
	requests := slices.Clone(s.requests)
	if c.URL.Query().Get("order_by") == "updated_at" {
		slices.SortStableFunc(requests, func(a, b *request) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	var items []object
	for _, r := range requests {
		if c.passes("state", string(r.state)) && c.passes("target_branch", r.Base) {
			items = append(items, s.requestJSON(r))
		}
	}
	return http.StatusOK, s.page(c, c.sorted(items))
}

// listRelatedRequests lists the merge requests, in any state, that have the commit anywhere.
func (s *Server) listRelatedRequests(c call, commit gitsync.Hash) (int, any) {
	var items []object
	for _, r := range s.requests {
		if slices.Contains(r.commits(), commit) || slices.Contains(r.related, commit) {
			items = append(items, s.requestJSON(r))
		}
	}
	return http.StatusOK, s.page(c, items)
}
