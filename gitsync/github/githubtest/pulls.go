package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

const repoID, forkID = 1001, 2002

// PullOptions describes a pull request to open.
type PullOptions struct {
	Title string
	// Files are the contents by path. Empty content deletes a file.
	Files map[string]string
	// Base defaults to the server's branch.
	Base string
	// Fork puts the head in another repository, and ForkDeleted in one that is gone.
	Fork, ForkDeleted bool
	// StackedOn is the number of an open pull request to stack this one on, in the place of Base. Merging this one
	// then merges all below it too, as one group.
	StackedOn int
}

type pull struct {
	PullOptions // Base is the branch that a merge changes, also in a stack
	number      int
	commits     []gitsync.Hash // the last is the head
	stacked     bool
	locked      bool
	closed      bool
	queued      gitsync.Ref
	reviews     []review

	pushedAt, updatedAt, mergedAt time.Time
	// mergedOnto and mergeCommit are the tips of Base before and after the merge.
	mergedOnto, mergeCommit gitsync.Hash
}

func headBranch(number int) string { return fmt.Sprintf("change-%d", number) }

// baseRef is the base as GitHub names it.
func (p *pull) baseRef() string {
	if p.StackedOn != 0 {
		return headBranch(p.StackedOn)
	}
	return p.Base
}

func (p *pull) head() gitsync.Hash { return p.commits[len(p.commits)-1] }
func (p *pull) ref() string        { return fmt.Sprintf("refs/pull/%d/head", p.number) }
func (p *pull) message() string    { return fmt.Sprintf("%s (#%d)", p.Title, p.number) }
func (p *pull) state() string {
	if p.closed {
		return "closed"
	}
	return "open"
}

// OpenPull opens a pull request with one commit on the branch's tip, and returns its number.
func (s *Server) OpenPull(title string, files map[string]string) (int, error) {
	return s.Open(PullOptions{Title: title, Files: files})
}

// OpenForkPull is OpenPull from a fork.
func (s *Server) OpenForkPull(title string, files map[string]string) (int, error) {
	return s.Open(PullOptions{Title: title, Files: files, Fork: true})
}

// Open is OpenPull with every choice.
func (s *Server) Open(o PullOptions) (int, error) {
	p := &pull{PullOptions: o}
	err := s.act("pull_request", "opened", func() error {
		p.number, p.Base = len(s.pulls)+1, cmp.Or(o.Base, s.opts.Branch)
		from, below := p.Base, s.pull(o.StackedOn)
		if o.StackedOn != 0 {
			if below == nil || below.closed {
				return fmt.Errorf("there is no open pull request #%d", o.StackedOn)
			}
			from, p.Base = below.ref(), below.Base
			p.stacked, below.stacked = true, true
		}
		head, err := s.repo.Commit(p.ref(), from, o.Title, o.Files)
		if err != nil {
			return err
		}
		p.commits = []gitsync.Hash{head}
		p.pushedAt, p.updatedAt = time.Now(), time.Now()
		s.pulls = append(s.pulls, p)
		return nil
	})
	return p.number, err
}

// Push adds a commit to an open pull request, and returns the new head.
func (s *Server) Push(number int, files map[string]string) (head gitsync.Hash, err error) {
	err = s.change(number, "pull_request", "synchronize", func(p *pull) (err error) {
		head, err = s.repo.Commit(p.ref(), "", "Update "+p.Title, files)
		if err != nil {
			return err
		}
		p.commits = append(p.commits, head)
		p.pushedAt = time.Now()
		return s.dequeue(p)
	})
	return head, err
}

// PushDirect commits to the branch without a pull request.
func (s *Server) PushDirect(message string, files map[string]string) (tip gitsync.Hash, err error) {
	err = s.act("push", "", func() (err error) {
		tip, err = s.repo.Commit(s.opts.Branch, "", message, files)
		return err
	})
	return tip, err
}

// Merge merges an open pull request, and returns the new tip of its base.
func (s *Server) Merge(number int, style gittest.Style) (tip gitsync.Hash, err error) {
	err = s.change(number, "pull_request", "closed", func(p *pull) (err error) {
		onto, err := s.repo.Resolve(p.Base)
		if err != nil {
			return err
		}
		tip, err = s.repo.Merge(p.Base, p.ref(), style, p.message())
		if err != nil {
			return err
		}
		for ; p != nil && !p.closed; p = s.pull(p.StackedOn) {
			p.closed, p.mergedOnto, p.mergeCommit = true, onto, tip
			p.mergedAt, p.updatedAt = time.Now(), time.Now()
			if err := s.dequeue(p); err != nil {
				return err
			}
		}
		return nil
	})
	return tip, err
}

// ClosePull closes a pull request without merging it. Its ref stays.
func (s *Server) ClosePull(number int) error {
	return s.change(number, "pull_request", "closed", func(p *pull) error {
		p.closed = true
		return s.dequeue(p)
	})
}

// Enqueue puts a pull request in the merge queue, in a group of its own on its base's tip, and
// returns the queue's commit. Push, Merge and ClosePull take it out.
func (s *Server) Enqueue(number int) (commit gitsync.Hash, err error) {
	err = s.change(number, "merge_group", "checks_requested", func(p *pull) error {
		if err := s.dequeue(p); err != nil {
			return err
		}
		base, err := s.repo.Resolve(p.Base)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", p.Base, p.number, base)
		if err := s.repo.SetRef(name, base); err != nil {
			return err
		}
		commit, err = s.repo.Merge(name, p.ref(), gittest.MergeCommit, p.message())
		if err != nil {
			return cmp.Or(s.repo.DeleteRef(name), err)
		}
		p.queued = gitsync.Ref{Name: name, Commit: commit}
		return nil
	})
	return commit, err
}

// Head returns a pull request's head commit, or "" if there is no such pull request.
func (s *Server) Head(number int) gitsync.Hash {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.pull(number); p != nil {
		return p.head()
	}
	return ""
}

func (s *Server) dequeue(p *pull) error {
	name := p.queued.Name
	p.queued = gitsync.Ref{}
	if name == "" {
		return nil
	}
	return s.repo.DeleteRef(name)
}

func (s *Server) pull(number int) *pull {
	if number < 1 || number > len(s.pulls) {
		return nil
	}
	return s.pulls[number-1]
}

func (s *Server) change(number int, event, action string, do func(*pull) error) error {
	return s.act(event, action, func() error {
		p := s.pull(number)
		if p == nil || p.closed {
			return fmt.Errorf("there is no open pull request #%d", number)
		}
		p.updatedAt = time.Now()
		return do(p)
	})
}

func (s *Server) repoJSON() object { return object{"id": repoID, "full_name": s.opts.Repository} }

func (s *Server) pullJSON(p *pull) object {
	head := object{"sha": p.head(), "ref": headBranch(p.number), "repo": s.repoJSON()}
	if p.ForkDeleted {
		head["ref"], head["repo"] = p.Base, nil
	} else if p.Fork {
		head["ref"], head["repo"] = p.Base, object{"id": forkID, "full_name": "fork/dns"}
	}
	answer := object{
		"number": p.number, "title": p.Title, "state": p.state(), "locked": p.locked, "user": s.userJSON(Author),
		"merged_at": timestamp(p.mergedAt), "updated_at": timestamp(p.updatedAt),
		"html_url": fmt.Sprintf("%s/%s/pull/%d", strings.TrimSuffix(s.URL, "/api/v3"), s.opts.Repository, p.number),
		"head":     head, "base": object{"ref": p.baseRef(), "repo": s.repoJSON()},
		// GitHub fills this in before a merge too, so it is no proof of one.
		"merge_commit_sha": cmp.Or(p.mergeCommit, p.head()),
	}
	if p.stacked {
		answer["stack"] = object{"base": object{"ref": p.Base}}
	}
	return answer
}

// timestamp gives whole seconds, or null for the zero time.
func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func (s *Server) listPulls(c call) (int, any) {
	query := c.URL.Query()
	state := cmp.Or(query.Get("state"), "open")
	pulls := slices.Clone(s.pulls)
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(pulls, func(a, b *pull) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	var items []object
	for _, p := range pulls {
		if (state == "all" || state == p.state()) && p.baseRef() == cmp.Or(query.Get("base"), p.baseRef()) {
			items = append(items, s.pullJSON(p))
		}
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(items)
	}
	return http.StatusOK, s.page(c, items)
}

// commit returns the commit that the path names, or "".
func (s *Server) commit(c call) gitsync.Hash {
	hash, _ := s.repo.Resolve(c.PathValue("sha"))
	return hash
}

func noCommit() (int, any) { return refuse(http.StatusUnprocessableEntity, "No commit found for SHA") }

func (s *Server) listCommitPulls(c call) (int, any) {
	commit := s.commit(c)
	if commit == "" {
		return noCommit()
	}
	var items []object
	for _, p := range s.pulls {
		late := p.mergeCommit != "" && time.Since(p.mergedAt) < s.indexLag
		if !late && (p.mergeCommit == commit || slices.Contains(p.commits, commit)) {
			items = append(items, s.pullJSON(p))
		}
	}
	return http.StatusOK, s.page(c, items)
}

// listQueueRefs knows only the merge queue's refs. Like GitHub, it ignores the paging parameters.
func (s *Server) listQueueRefs(c call) (int, any) {
	items := []object{}
	for _, p := range s.pulls {
		if strings.HasPrefix(p.queued.Name, "refs/"+c.PathValue("ref")) {
			items = append(items, object{"ref": p.queued.Name, "object": object{"type": "commit", "sha": p.queued.Commit}})
		}
	}
	return http.StatusOK, items
}
