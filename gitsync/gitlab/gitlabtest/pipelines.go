package gitlabtest

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// PipelineKind says what a pipeline of the project's own CI runs for.
type PipelineKind string

// The kinds.
const (
	// BranchPipeline runs for the source branch. That of a fork is in the fork.
	BranchPipeline PipelineKind = "BranchPipeline"
	// RequestPipeline runs for the merge request's head.
	RequestPipeline PipelineKind = "RequestPipeline"
	// MergedResultPipeline runs for a trial merge, which is another commit than the head.
	MergedResultPipeline PipelineKind = "MergedResultPipeline"
)

// State is that of a job or a pipeline.
type State string

// The states.
const (
	Pending  State = "pending"
	Running  State = "running"
	Success  State = "success"
	Failed   State = "failed"
	Canceled State = "canceled"
	Skipped  State = "skipped"
)

// Pipeline describes a pipeline of the project's own CI.
type Pipeline struct {
	Kind  PipelineKind
	State State
	// NoJobs is for one that was skipped, or whose configuration is invalid. It has its State only until a status is added.
	NoJobs bool
	// NoRunner is for one whose job no runner has taken, so that it has no time of its start.
	NoRunner bool
}

// The sources of pipelines.
const (
	pushSource     = "push"
	requestSource  = "merge_request_event"
	externalSource = "external"
	// A scan by a security policy says nothing about its ref, and takes no status.
	scanSource = "security_orchestration_policy"
)

// ciJob names the one job of the project's own CI.
const ciJob = "test"

type pipeline struct {
	id        int64
	project   int
	source    string
	ref       string
	createdAt time.Time
	// branch is the source branch, if it runs for a merge request. A list that is filtered by that ref has it too.
	branch string
	// commit is what it runs on, and head the merge request's head that this stands for.
	commit, head gitsync.Hash
	// jobs holds the latest job of each name. withoutJobs is its state while there is none.
	jobs        []*job
	withoutJobs State
	noRunner    bool
}

// state is that of its worst job.
func (p *pipeline) state() State {
	for _, state := range []State{Running, Pending, Failed, Canceled, Success, Skipped} {
		if slices.ContainsFunc(p.jobs, func(j *job) bool { return j.state == state }) {
			return state
		}
	}
	return p.withoutJobs
}

// RunPipeline has the project's own CI run for an open merge request's head. In the background, GitLab then chooses the head
// pipeline anew.
func (s *Server) RunPipeline(number int, run Pipeline) error {
	return s.act(pipelineHook, func() error {
		r := s.request(number)
		if r == nil || r.state != opened || r.head() == "" {
			return fmt.Errorf("there is no open merge request !%d with a head", number)
		}
		p, err := s.newPipeline(r, run.Kind)
		if err != nil {
			return err
		}
		p.withoutJobs, p.noRunner = run.State, run.NoRunner
		if !run.NoJobs {
			p.jobs = []*job{{id: s.newID(), name: ciJob, state: run.State}}
		}
		s.pipelines = append(s.pipelines, p)
		return s.inBackground(func() error {
			candidates := s.pipelinesOf(r)
			if i := slices.IndexFunc(candidates, func(p *pipeline) bool { return p.head == r.head() }); i >= 0 {
				r.headPipeline = candidates[i]
			}
			return nil
		})
	})
}

// RetryJob runs the job of CI in a merge request's head pipeline again, and it passes. That starts no new pipeline.
func (s *Server) RetryJob(number int) error {
	return s.change(number, func(r *request) error {
		if r.headPipeline == nil || r.headPipeline.job(ciJob) == nil {
			return fmt.Errorf("!%d has no job to retry", number)
		}
		r.headPipeline.job(ciJob).state, r.headPipeline.noRunner = Success, false
		return nil
	})
}

// RunScan has a security policy scan a commit of the branch.
func (s *Server) RunScan(commit gitsync.Hash) {
	s.addPassed(&pipeline{source: scanSource, ref: s.opts.Branch, commit: commit})
}

// RunOutgoingPipeline runs CI for a commit of the branch as the head of a merge request from that branch to another.
func (s *Server) RunOutgoingPipeline(commit gitsync.Hash) {
	s.addPassed(&pipeline{source: requestSource, ref: "refs/merge-requests/9999/head", branch: s.opts.Branch, commit: commit})
}

func (s *Server) addPassed(p *pipeline) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.id, p.project, p.createdAt = s.newID(), projectID, s.tick()
	p.jobs = []*job{{id: s.newID(), name: ciJob, state: Success}}
	s.pipelines = append(s.pipelines, p)
}

func (s *Server) newPipeline(r *request, kind PipelineKind) (p *pipeline, err error) {
	p = &pipeline{id: s.newID(), project: projectID, source: requestSource, createdAt: s.tick(), commit: r.head(), head: r.head()}
	if !r.isFork() {
		p.branch = r.sourceBranch()
	}
	switch kind {
	case BranchPipeline:
		p.project, p.source, p.ref = r.sourceProject(), pushSource, r.sourceBranch()
	case RequestPipeline:
		p.ref = r.ref("head")
	case MergedResultPipeline:
		p.ref = r.ref("merge")
		p.commit, err = s.trialMerge(r)
	default:
		err = fmt.Errorf("unknown kind of pipeline %q", kind)
	}
	return p, err
}

func (s *Server) trialMerge(r *request) (gitsync.Hash, error) {
	onto, err := s.repo.Resolve(r.Base)
	if err != nil {
		return "", err
	}
	commit, err := s.mergeAside(onto, r.head(), gittest.MergeCommit, "Merge "+string(r.head())+" into "+string(onto))
	if err != nil {
		return "", err
	}
	return commit, s.repo.SetRef(r.ref("merge"), commit)
}

// pipelinesOf lists those that ran for the merge request itself, and then those of its source branch. Each part is newest first.
func (s *Server) pipelinesOf(r *request) []*pipeline {
	var ofRequest, ofBranch []*pipeline
	for _, p := range slices.Backward(s.pipelines) {
		switch {
		case p.source == requestSource && (p.ref == r.ref("head") || p.ref == r.ref("merge")):
			ofRequest = append(ofRequest, p)
		case p.project == r.sourceProject() && p.ref == r.sourceBranch() && slices.Contains(r.pushed, p.commit):
			ofBranch = append(ofBranch, p)
		}
	}
	return slices.Concat(ofRequest, ofBranch)
}

// PipelineState is what decides a merge where pipelines must succeed: the state of the head pipeline. It is "" if there is none for
// the head.
func (s *Server) PipelineState(number int) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.request(number)
	if r == nil || r.headPipeline == nil || r.headPipeline.head != r.head() {
		return ""
	}
	return r.headPipeline.state()
}

// PipelineRefs lists the refs of the project's pipelines, oldest first.
func (s *Server) PipelineRefs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var refs []string
	for _, p := range s.pipelines {
		if p.project == projectID {
			refs = append(refs, p.ref)
		}
	}
	return refs
}

func (p *pipeline) json() object {
	return object{
		"id": p.id, "project_id": p.project, "source": p.source, "ref": p.ref, "sha": p.commit,
		"status": p.state(), "created_at": timestamp(p.createdAt),
	}
}

func (p *pipeline) detailsJSON() object {
	answer := p.json()
	answer["started_at"], answer["yaml_errors"] = nil, nil
	if p.job(ciJob) != nil && !p.noRunner {
		answer["started_at"] = timestamp(p.createdAt)
	}
	return answer
}

func (s *Server) listPipelines(c call) (int, any) {
	if s.opts.NoCI {
		return refuse(http.StatusForbidden, "403 Forbidden")
	}
	var items []object
	for _, p := range s.pipelines {
		if p.project == projectID && c.passes("sha", string(p.commit)) && (c.passes("ref", p.ref) || c.passes("ref", p.branch)) {
			items = append(items, p.json())
		}
	}
	return http.StatusOK, s.page(c, c.sorted(items))
}

func (s *Server) listRequestPipelines(c call, r *request) (int, any) {
	var items []object
	for _, p := range s.pipelinesOf(r) {
		items = append(items, p.json())
	}
	return http.StatusOK, s.page(c, items)
}
