package gitlab

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// requestState is where a merge request is in its life. It can also be "closed", or "locked" while GitLab is merging it.
type requestState string

const (
	stateOpened requestState = "opened"
	stateMerged requestState = "merged"
)

// user is an account. It is zero where GitLab gives null.
type user struct {
	ID       int64
	Username string
}

type mergeRequest struct {
	// Number is unique within the project. GitLab's "id" is another number, which no route here takes.
	Number int `json:"iid"`
	Title  string
	URL    string `json:"web_url"`
	State  requestState
	Author user
	// Head is "" until GitLab has prepared a new merge request, and moves a moment after each push.
	Head         gitsync.Hash `json:"sha"`
	SourceBranch string       `json:"source_branch"`
	TargetBranch string       `json:"target_branch"`
	// SourceProject is 0 if the fork has been deleted.
	SourceProject int64        `json:"source_project_id"`
	TargetProject int64        `json:"target_project_id"`
	MergeCommit   gitsync.Hash `json:"merge_commit_sha"`
	SquashCommit  gitsync.Hash `json:"squash_commit_sha"`
	CreatedAt     time.Time    `json:"created_at"`
	MergedAt      time.Time    `json:"merged_at"`
	UpdatedAt     time.Time    `json:"updated_at"`
	// HeadPipeline is given only for a single merge request, and not in a list.
	HeadPipeline *pipeline `json:"head_pipeline"`
}

func (r *mergeRequest) number() int { return r.Number }

func (r *mergeRequest) isFork() bool {
	return r.SourceProject <= 0 || r.SourceProject != r.TargetProject
}

func (r *mergeRequest) pull() gitsync.Pull {
	return gitsync.Pull{Number: r.Number, Title: r.Title, URL: r.URL, Head: r.Head, Fork: r.isFork()}
}

// check refuses an answer that is no merge request, so that it cannot pass for one of another branch or state.
func (r *mergeRequest) check() error {
	if r.Number <= 0 || r.State == "" || r.TargetBranch == "" || r.Head != "" && forgetext.CheckHash(r.Head) != nil {
		return fmt.Errorf("merge request %d comes without a number, a state, a target branch or a sound head", r.Number)
	}
	return nil
}

// refPrefix begins the names of the refs that GitLab keeps for a merge request.
func refPrefix(number int) string { return fmt.Sprintf("refs/merge-requests/%d/", number) }

// HeadRef names the ref of a merge request's head. GitLab deletes it 14 days after the merge request is merged or closed.
func (*Forge) HeadRef(number int) string { return refPrefix(number) + "head" }

func (f *Forge) requestPath(number int) string {
	return fmt.Sprintf("%s/merge_requests/%d", f.projectPath, number)
}

func (f *Forge) mergeRequest(ctx context.Context, number int) (*mergeRequest, error) {
	var request mergeRequest
	if err := f.api.Get(ctx, f.requestPath(number), &request); err != nil {
		return nil, err
	}
	return &request, request.check()
}

// OpenPulls lists every open merge request against the branch, oldest first. It leaves out one that has no head yet, and one
// that GitLab is merging.
func (f *Forge) OpenPulls(ctx context.Context) ([]gitsync.Pull, error) {
	open, err := f.openRequests(ctx)
	if err != nil {
		return nil, f.failed("listing merge requests", err)
	}
	f.learnHome(ctx)
	var pulls []gitsync.Pull
	for _, request := range open {
		pulls = append(pulls, request.pull())
	}
	return pulls, nil
}

func (f *Forge) openRequests(ctx context.Context) ([]*mergeRequest, error) {
	query := url.Values{"state": {string(stateOpened)}, "target_branch": {f.branch}, "order_by": {"created_at"}, "sort": {"asc"}}
	listed, err := list(ctx, f, f.projectPath+"/merge_requests", query, (*mergeRequest).number)
	if err != nil {
		return nil, err
	}
	for _, request := range listed {
		if err := request.check(); err != nil {
			return nil, err
		}
	}
	open := slices.DeleteFunc(listed, func(r *mergeRequest) bool { return !f.isOpen(r) })
	f.lastOpen.Store(&open)
	return open, nil
}

func (f *Forge) isOpen(request *mergeRequest) bool {
	return request.State == stateOpened && request.TargetBranch == f.branch && request.Head != ""
}

// Queued lists nothing. A merge train waits only for its own pipelines, and not for a status.
func (*Forge) Queued(context.Context) ([]gitsync.Ref, error) { return nil, nil }
