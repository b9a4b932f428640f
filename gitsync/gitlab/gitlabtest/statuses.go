package gitlabtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/zonegate/zonegate/gitsync"
)

const maxDescription = 255

// job is a job of the project's own CI, or a status that was posted.
type job struct {
	id                int64
	name, description string
	state             State
}

func (j *job) isFinished() bool { return j.state != Pending && j.state != Running }

// status is zero for a nil job.
func (j *job) status() gitsync.Status {
	switch {
	case j == nil:
		return gitsync.Status{}
	case j.state == Failed:
		return gitsync.Status{Verdict: gitsync.Failure, Description: j.description}
	}
	return gitsync.Status{Verdict: gitsync.Verdict(j.state), Description: j.description}
}

func (p *pipeline) job(name string) *job {
	if i := slices.IndexFunc(p.jobs, func(j *job) bool { return j.name == name }); i >= 0 {
		return p.jobs[i]
	}
	return nil
}

// Status returns the status of that name which a merge request shows: the one in its head pipeline. If the project has no head
// pipeline for it, as is usual for a fork, it is CommitStatus of the head. It is zero if there is none.
func (s *Server) Status(number int, name string) gitsync.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.request(number)
	if r == nil {
		return gitsync.Status{}
	}
	if p := r.headPipeline; p != nil && p.project == projectID && p.head == r.head() {
		return p.job(name).status()
	}
	return s.commitStatus(r.head(), name)
}

// CommitStatus returns the status of that name in the newest of a commit's pipelines that has one.
func (s *Server) CommitStatus(commit gitsync.Hash, name string) gitsync.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commitStatus(commit, name)
}

func (s *Server) commitStatus(commit gitsync.Hash, name string) gitsync.Status {
	for _, p := range slices.Backward(s.pipelines) {
		if p.commit == commit && p.job(name) != nil {
			return p.job(name).status()
		}
	}
	return gitsync.Status{}
}

// SetBusy refuses the next posts of a status with 409, as if someone else held the commit's lock.
func (s *Server) SetBusy(posts int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busyLocks = posts
}

func (j *job) json(in *pipeline) object {
	return object{
		"id": j.id, "name": j.name, "status": j.state, "description": nullable(j.description),
		"pipeline_id": in.id, "sha": in.commit, "ref": in.ref,
	}
}

// listStatuses ignores pipeline_id, as older servers do.
func (s *Server) listStatuses(c call, commit gitsync.Hash) (int, any) {
	var items []object
	for _, p := range s.pipelines {
		for _, j := range p.jobs {
			if p.project == projectID && p.commit == commit && c.passes("ref", p.ref) && c.passes("name", j.name) {
				items = append(items, j.json(p))
			}
		}
	}
	return http.StatusOK, s.page(c, items)
}

type statusPost struct {
	Name, Ref, Description string
	State                  State
	Pipeline               int64 `json:"pipeline_id"`
}

func (s *Server) createStatus(c call, commit gitsync.Hash) (int, any) {
	var in statusPost
	err := json.NewDecoder(c.Body).Decode(&in)
	switch {
	case err != nil || !slices.Contains([]State{Pending, Running, Success, Failed, Canceled, Skipped}, in.State):
		return http.StatusBadRequest, object{"error": "state does not have a valid value"}
	case utf8.RuneCountInString(in.Description) > maxDescription:
		return http.StatusBadRequest, object{"message": object{"description": []string{"is too long (maximum is 255 characters)"}}}
	case s.busyLocks > 0:
		s.busyLocks--
		return refuse(http.StatusConflict, "Another update to this commit status is in progress")
	}
	in.Name, in.Ref = cmp.Or(in.Name, "default"), cmp.Or(in.Ref, s.branchWith(commit))
	p := s.matchingPipeline(commit, in)
	switch {
	case in.Ref == "":
		return notFound("References for commit")
	case p == nil && in.Pipeline != 0:
		return notFound("Pipeline for pipeline_id, sha and ref")
	case in.Ref == s.opts.Branch && s.opts.BotCannotMerge:
		return refuse(http.StatusForbidden, "403 Forbidden")
	case p == nil:
		p = &pipeline{id: s.newID(), project: projectID, source: externalSource, ref: in.Ref, createdAt: s.tick(), commit: commit, head: commit}
		s.pipelines = append(s.pipelines, p)
	}
	return s.addJob(p, in)
}

// branchWith names a branch that has the commit, or returns "". Like GitLab, it does not prefer the default branch.
func (s *Server) branchWith(commit gitsync.Hash) string {
	for _, r := range s.requests {
		if base, _ := s.mergeBase(string(commit), r.sourceRef()); base == commit && !r.isFork() {
			return r.sourceBranch()
		}
	}
	if base, _ := s.mergeBase(string(commit), s.opts.Branch); base == commit {
		return s.opts.Branch
	}
	return ""
}

func (s *Server) matchingPipeline(commit gitsync.Hash, in statusPost) *pipeline {
	for _, p := range slices.Backward(s.pipelines) {
		if p.project == projectID && p.commit == commit && p.ref == in.Ref && p.source != scanSource && cmp.Or(in.Pipeline, p.id) == p.id {
			return p
		}
	}
	return nil
}

// addJob changes an unfinished job, and replaces a finished one with a new job.
func (s *Server) addJob(p *pipeline, in statusPost) (int, any) {
	j := p.job(in.Name)
	switch {
	case j == nil || j.isFinished():
		j = &job{id: s.newID(), name: in.Name}
		p.jobs = append(slices.DeleteFunc(p.jobs, func(old *job) bool { return old.name == in.Name }), j)
	case in.State == Pending || in.State == j.state:
		return refuse(http.StatusBadRequest, fmt.Sprintf("Cannot transition status to :%s from :%s", in.State, j.state))
	}
	j.state, j.description = in.State, in.Description
	// On older servers a status makes its branch's pipeline the head pipeline, even in the place of one for the merge request.
	for _, r := range s.requests {
		if !r.isFork() && r.sourceBranch() == p.ref && r.head() == p.commit {
			r.headPipeline = p
		}
	}
	return http.StatusCreated, j.json(p)
}
