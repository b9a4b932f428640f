package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// jobState is the state of a status, or of a whole pipeline.
type jobState string

const (
	jobPending  jobState = "pending"
	jobRunning  jobState = "running"
	jobSuccess  jobState = "success"
	jobFailed   jobState = "failed"
	jobCanceled jobState = "canceled"
	jobSkipped  jobState = "skipped"
	jobManual   jobState = "manual"
)

// statusPrefix begins the name of every installation's status.
const statusPrefix = "zonegate/"

var jobStates = map[gitsync.Verdict]jobState{gitsync.Success: jobSuccess, gitsync.Failure: jobFailed, gitsync.Pending: jobPending}

// maxLockTries is how often a status is tried while someone else is posting one for the same commit. GitLab itself waits some
// seconds for that each time, so we do not.
const maxLockTries = 3

// job is a status as GitLab lists it, or a job of CI.
type job struct {
	ID          int64
	Pipeline    int64 `json:"pipeline_id"`
	Name        string
	State       jobState `json:"status"`
	Description string
}

func (j *job) id() int64 { return j.ID }

// is reports whether the job shows a status. It is false for nil.
func (j *job) is(status jobPost) bool {
	return j != nil && j.State == status.State && j.Description == status.Description
}

// isRunByCI reports whether the job is not Zonegate's, and has run or is going to.
func (j *job) isRunByCI() bool {
	return !strings.HasPrefix(j.Name, statusPrefix) && j.State != jobSkipped && j.State != jobManual
}

// jobPost is a status as it is posted.
type jobPost struct {
	Name        string   `json:"name"`
	State       jobState `json:"state"`
	Description string   `json:"description"`
	Ref         string   `json:"ref"`
	Pipeline    int64    `json:"pipeline_id,omitzero"`
}

// SetStatus posts the installation's status in the commit's pipeline, and writes nothing if it is the same there. The commit must
// be the head of an open merge request, or be on the branch. The description is cut to one short line.
//
// A pipeline in which CI has run no job gets no green status, which would make it pass.
func (f *Forge) SetStatus(ctx context.Context, commit gitsync.Hash, status gitsync.Status) error {
	return f.failed("setting the status of "+commit.Short(), f.setStatus(ctx, commit, status))
}

func (f *Forge) setStatus(ctx context.Context, commit gitsync.Hash, status gitsync.Status) error {
	if err := forgetext.CheckHash(commit); err != nil {
		return err
	}
	state, ok := jobStates[status.Verdict]
	if !ok {
		return fmt.Errorf("%q is not a verdict", status.Verdict)
	}
	want := jobPost{Name: statusPrefix + f.owner, State: state, Description: forgetext.Description(status.Description)}
	if err := f.writing.Acquire(ctx); err != nil {
		return err
	}
	defer f.writing.Release()
	var err error
	for range maxLockTries {
		// The places are found anew, because whoever had the lock may have started a pipeline.
		err = f.showEverywhere(ctx, commit, want)
		if forgehttp.StatusCode(err) != http.StatusConflict {
			break
		}
	}
	return err
}

func (f *Forge) showEverywhere(ctx context.Context, commit gitsync.Hash, want jobPost) error {
	places, err := f.placesOf(ctx, commit)
	if err != nil {
		return err
	}
	for _, at := range places {
		if err := f.show(ctx, at, want); err != nil {
			return err
		}
		if at.pipeline != nil {
			f.joined.Put(at.pipeline.ID, struct{}{}, 1)
		}
	}
	return nil
}

func (f *Forge) show(ctx context.Context, at place, want jobPost) error {
	shown, err := f.shownJob(ctx, at, want.Name)
	if err != nil || shown.is(want) {
		return err
	}
	want.State, err = f.harmlessState(ctx, at, shown, want.State)
	if err != nil || want.State == "" || shown.is(want) {
		return err
	}
	if shown != nil && want.State == jobPending && (shown.State == jobPending || shown.State == jobRunning) {
		// GitLab refuses to make an unfinished job pending, so the job is ended first. A canceled job never lets a merge through.
		ended := jobPost{Name: want.Name, State: jobCanceled, Description: shown.Description}
		if err := f.post(ctx, at, ended); err != nil {
			return err
		}
	}
	return f.post(ctx, at, want)
}

// harmlessState returns the state to post in the place of the wanted one, or "" if nothing is to be posted. GitLab works out a
// pipeline's state from its jobs. Where CI has run none, as after "[skip ci]" or an error in .gitlab-ci.yml, a green status alone
// would make the pipeline pass.
func (f *Forge) harmlessState(ctx context.Context, at place, shown *job, want jobState) (jobState, error) {
	p := at.pipeline
	if p == nil || p.Source == externalSource || shown == nil && p.Status != jobFailed && p.Status != jobSkipped {
		return want, nil
	}
	jobs, err := f.jobs(ctx, at, url.Values{})
	switch {
	case err != nil:
		return "", err
	case slices.ContainsFunc(jobs, (*job).isRunByCI):
		return want, nil
	case len(jobs) == 0 && p.Status == jobFailed:
		return "", nil // It blocks the merge for good, since it has no job to retry.
	case want != jobSuccess:
		return want, nil // A project can choose to let a skipped pipeline through.
	case shown == nil:
		return "", nil
	}
	return jobSkipped, nil
}

// shownJob returns the newest job of that name in the place, or nil.
func (f *Forge) shownJob(ctx context.Context, at place, name string) (*job, error) {
	jobs, err := f.jobs(ctx, at, url.Values{"name": {name}})
	var newest *job
	for _, each := range jobs {
		if each.Name == name && (newest == nil || each.ID > newest.ID) {
			newest = each
		}
	}
	return newest, err
}

// jobs lists the jobs in a place that pass a filter, without those that have been replaced.
func (f *Forge) jobs(ctx context.Context, at place, filter url.Values) ([]*job, error) {
	filter.Set("ref", at.ref)
	path := f.commitPath(at.commit) + "/statuses"
	if at.pipeline == nil {
		return list(ctx, f, path, filter, (*job).id)
	}
	filter.Set("pipeline_id", strconv.FormatInt(at.pipeline.ID, 10))
	jobs, err := list(ctx, f, path, filter, (*job).id)
	// Older servers do not filter by pipeline.
	return slices.DeleteFunc(jobs, func(j *job) bool { return j.Pipeline != at.pipeline.ID }), err
}

// post always names the ref. With a pipeline's id alone, some versions of GitLab start a new pipeline.
func (f *Forge) post(ctx context.Context, at place, status jobPost) error {
	status.Ref = at.ref
	if at.pipeline != nil {
		status.Pipeline = at.pipeline.ID
	}
	var posted job
	if _, err := f.api.Call(ctx, http.MethodPost, f.projectPath+"/statuses/"+string(at.commit), status, &posted); err != nil {
		return err
	}
	f.joined.Put(posted.Pipeline, struct{}{}, 1) // GitLab may have just started it.
	return nil
}
