package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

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
)

var jobStates = map[gitsync.Verdict]jobState{gitsync.Success: jobSuccess, gitsync.Failure: jobFailed, gitsync.Pending: jobPending}

// maxLockTries is how often a status is tried while someone else is posting one for the same commit. GitLab itself waits about
// two seconds for that each time, so we do not.
const maxLockTries = 3

// job is a status as GitLab lists it.
type job struct {
	ID          int64
	Pipeline    int64 `json:"pipeline_id"`
	Name        string
	State       jobState `json:"status"`
	Description string
}

func (j *job) id() int64 { return j.ID }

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
// A pipeline that was skipped, or that failed before it ran a job, gets no status, which would make it pass.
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
	want := jobPost{Name: "zonegate/" + f.owner, State: state, Description: forgetext.Description(status.Description)}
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
	}
	return nil
}

func (f *Forge) show(ctx context.Context, at place, want jobPost) error {
	shown, err := f.shownJob(ctx, at, want.Name)
	switch {
	case err != nil:
		return err
	case shown == nil:
		neverRan, err := f.neverRan(ctx, at.pipeline)
		if neverRan || err != nil {
			return err
		}
	case shown.State == want.State && shown.Description == want.Description:
		return nil
	case want.State == jobPending && (shown.State == jobPending || shown.State == jobRunning):
		// GitLab refuses to make an unfinished job pending, so the job is ended first. A canceled job never lets a merge through.
		ended := jobPost{Name: want.Name, State: jobCanceled, Description: shown.Description}
		if err := f.post(ctx, at, ended); err != nil {
			return err
		}
	}
	return f.post(ctx, at, want)
}

// shownJob returns the newest job of that name in the place's pipeline, or nil.
func (f *Forge) shownJob(ctx context.Context, at place, name string) (*job, error) {
	if at.pipeline == nil {
		return nil, nil
	}
	query := url.Values{"name": {name}, "ref": {at.ref}, "pipeline_id": {strconv.FormatInt(at.pipeline.ID, 10)}}
	jobs, err := list(ctx, f, f.commitPath(at.commit)+"/statuses", query, (*job).id)
	var newest *job
	for _, each := range jobs {
		// Older servers do not filter by pipeline.
		if each.Name == name && each.Pipeline == at.pipeline.ID && (newest == nil || each.ID > newest.ID) {
			newest = each
		}
	}
	return newest, err
}

// post always names the ref. With a pipeline's id alone, some versions of GitLab start a new pipeline.
func (f *Forge) post(ctx context.Context, at place, status jobPost) error {
	status.Ref = at.ref
	if at.pipeline != nil {
		status.Pipeline = at.pipeline.ID
	}
	_, err := f.api.Call(ctx, http.MethodPost, f.projectPath+"/statuses/"+string(at.commit), status, new(job))
	return err
}
