package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// On GitLab a status is a job in a pipeline. A merge request shows one pipeline, its head pipeline, and only that one can block
// the merge. So our status has to be in it.
//
// A status that names no pipeline can make GitLab start an "external" one, which may become the head pipeline. If that is green,
// it hides a red pipeline of the project's own CI. So we join the pipeline that is there, and let GitLab start one only if the
// commit has none. When CI starts another later, that takes over, and DisplacedStatuses has the status posted again.

const (
	// maxPipelines bounds how many of a list of pipelines are read.
	maxPipelines = 100
	// rememberedPipelines bounds the pipelines that are known to have been given their status.
	rememberedPipelines = 1024
	// displacementOverlap is how far DisplacedStatuses reaches back before the time that it is given. It allows for clocks that
	// differ, and for a pipeline that becomes the head pipeline a while after it was created.
	displacementOverlap = 5 * time.Minute
)

type pipeline struct {
	ID        int64
	Project   int64 `json:"project_id"`
	Ref       string
	SHA       gitsync.Hash
	Status    jobState
	Source    string
	CreatedAt time.Time `json:"created_at"`
}

func (p *pipeline) id() int64 { return p.ID }

// externalSource is the source of a pipeline that GitLab has started for a status.
const externalSource = "external"

// sideSources start pipelines that do not count for their ref, such as a scan. GitLab lists them, but refuses a status in them.
var sideSources = []string{
	"container_registry_push", "duo_workflow", "ondemand_dast_scan", "ondemand_dast_validation",
	"pipeline_execution_policy_schedule", "security_orchestration_policy", "webide",
}

// place is where a status goes.
type place struct {
	commit gitsync.Hash
	ref    string
	// pipeline is nil if none is known. GitLab then takes the newest of the commit and ref, or starts one.
	pipeline *pipeline
}

func placeIn(p *pipeline) place { return place{commit: p.SHA, ref: p.Ref, pipeline: p} }

// placesOf returns a place for each open merge request whose head is the commit. For any other commit, it returns the one on
// the branch. The merge requests are listed anew only if the last list has none with that head.
func (f *Forge) placesOf(ctx context.Context, commit gitsync.Hash) ([]place, error) {
	if open := f.lastOpen.Load(); open != nil {
		if places, err := f.placesAmong(ctx, *open, commit); len(places) > 0 || err != nil {
			return places, err
		}
	}
	open, err := f.openRequests(ctx)
	if err != nil {
		return nil, err
	}
	if places, err := f.placesAmong(ctx, open, commit); len(places) > 0 || err != nil {
		return places, err
	}
	at, err := f.placeOnBranch(ctx, commit)
	return []place{at}, err
}

// placesAmong returns a place for each of the listed merge requests that is still open, with the commit as its head.
func (f *Forge) placesAmong(ctx context.Context, listed []*mergeRequest, commit gitsync.Hash) ([]place, error) {
	var places []place
	for _, each := range listed {
		if each.Head != commit {
			continue
		}
		request, err := f.mergeRequest(ctx, each.Number)
		if err != nil {
			return nil, err
		}
		if !f.isOpen(request) || request.Head != commit {
			continue
		}
		at, err := f.placeOfHead(ctx, request)
		if err != nil {
			return nil, err
		}
		places = append(places, at)
	}
	return places, nil
}

// placeOnBranch refuses a commit that is not on the branch, since a pipeline for it would pass for the branch's latest.
func (f *Forge) placeOnBranch(ctx context.Context, commit gitsync.Hash) (place, error) {
	onBranch, err := f.isOnBranch(ctx, commit)
	if err != nil {
		return place{}, err
	}
	if !onBranch {
		return place{}, errors.New("the commit is neither on the branch nor the head of an open merge request")
	}
	return f.placeAt(ctx, commit, f.branch)
}

// placeAt returns the place in the newest pipeline of a commit and ref.
func (f *Forge) placeAt(ctx context.Context, commit gitsync.Hash, ref string) (place, error) {
	newestFirst, err := f.pipelines(ctx, url.Values{"sha": {string(commit)}, "ref": {ref}}, func([]*pipeline) bool { return true })
	// The list for a branch also has the pipelines of the merge requests that come from it.
	takesStatus := func(p *pipeline) bool { return p.Ref == ref && !slices.Contains(sideSources, p.Source) }
	at := place{commit: commit, ref: ref}
	if i := slices.IndexFunc(newestFirst, takesStatus); i >= 0 {
		at.pipeline = newestFirst[i]
	}
	return at, err
}

// pipelines lists the project's pipelines that pass a filter, newest first, until it has enough. It lists none if the project has
// turned CI/CD off. GitLab then refuses the list, but still takes statuses, and keeps them in one pipeline for each commit and ref.
func (f *Forge) pipelines(ctx context.Context, filter url.Values, enough func([]*pipeline) bool) ([]*pipeline, error) {
	filter.Set("order_by", "id")
	filter.Set("sort", "desc")
	listed, err := listUntil(ctx, f, f.projectPath+"/pipelines", filter, (*pipeline).id, enough)
	if forgehttp.StatusCode(err) != http.StatusForbidden {
		return listed, err
	}
	var project struct {
		CI string `json:"builds_access_level"`
	}
	if f.api.Get(ctx, f.projectPath, &project) == nil && project.CI == "disabled" {
		return nil, nil
	}
	return nil, err
}

func (f *Forge) placeOfHead(ctx context.Context, request *mergeRequest) (place, error) {
	current, err := f.currentPipeline(ctx, request)
	switch {
	case err != nil:
		return place{}, err
	case current != nil:
		return placeIn(current), nil
	case request.isFork():
		// The source branch is the fork's, and may have the name of one of ours. A pipeline at this ref never becomes the head
		// pipeline, so it hides nothing, and blocks nothing either.
		return f.placeAt(ctx, request.Head, f.HeadRef(request.Number))
	}
	return f.placeAt(ctx, request.Head, request.SourceBranch)
}

// currentPipeline returns the head pipeline, or the one that is about to become it. It returns nil if our project has none for this
// head. GitLab goes on naming the pipeline of an earlier head until a moment after there is a new one.
func (f *Forge) currentPipeline(ctx context.Context, request *mergeRequest) (*pipeline, error) {
	if request.HeadPipeline != nil {
		isCurrent, err := f.testsHead(ctx, request, request.HeadPipeline)
		if isCurrent || err != nil {
			return request.HeadPipeline, err
		}
	}
	// This list is in the order in which GitLab chooses the head pipeline.
	listed, err := listUntil(ctx, f, f.requestPath(request.Number)+"/pipelines", nil, (*pipeline).id, func(read []*pipeline) bool {
		return len(read) >= maxPipelines
	})
	if err != nil {
		return nil, err
	}
	seenRefs := map[string]bool{}
	for _, candidate := range listed {
		if seenRefs[candidate.Ref] {
			continue // Only the newest pipeline of a ref can be for the newest head.
		}
		seenRefs[candidate.Ref] = true
		isCurrent, err := f.testsHead(ctx, request, candidate)
		if isCurrent || err != nil {
			return candidate, err
		}
	}
	return nil, nil
}

// testsHead reports whether a pipeline is in our project, and is for the request's head. That of a merged result or a merge train runs on
// a commit that GitLab has made from the head.
func (f *Forge) testsHead(ctx context.Context, request *mergeRequest, p *pipeline) (bool, error) {
	if p.ID <= 0 || p.Ref == "" || forgetext.CheckHash(p.SHA) != nil {
		return false, fmt.Errorf("pipeline %d comes without an id, a ref or a commit", p.ID)
	}
	switch {
	case p.Project != request.TargetProject:
		return false, nil
	case p.SHA == request.Head:
		return true, nil
	case p.Ref != refPrefix(request.Number)+"merge" && p.Ref != refPrefix(request.Number)+"train":
		return false, nil
	}
	var tested commit
	err := f.api.Get(ctx, f.commitPath(p.SHA), &tested)
	return slices.Contains(tested.Parents, request.Head), forgehttp.UnlessNotFound(err)
}

// DisplacedStatuses lists the open merge requests that have had a new pipeline since about the given time, which SetStatus has not
// dealt with. If the project has had too many pipelines to read, it lists them all.
func (f *Forge) DisplacedStatuses(ctx context.Context, since time.Time) ([]int, error) {
	numbers, err := f.withNewPipelines(ctx, since.Add(-displacementOverlap))
	return numbers, f.failed("looking for new pipelines", err)
}

func (f *Forge) withNewPipelines(ctx context.Context, since time.Time) ([]int, error) {
	isOld := func(p *pipeline) bool { return p.CreatedAt.Before(since) }
	listed, err := f.pipelines(ctx, url.Values{}, func(read []*pipeline) bool {
		return len(read) >= maxPipelines || isOld(read[len(read)-1])
	})
	recent := slices.DeleteFunc(listed, isOld)
	tooMany := len(recent) >= maxPipelines
	recent = slices.DeleteFunc(recent, func(p *pipeline) bool {
		_, joined := f.joined.Get(p.ID)
		return joined
	})
	if err != nil || len(recent) == 0 && !tooMany {
		return nil, err
	}
	open, err := f.openRequests(ctx)
	var numbers []int
	for _, request := range open {
		isOfRequest := func(p *pipeline) bool {
			return p.Ref == request.SourceBranch && !request.isFork() || strings.HasPrefix(p.Ref, refPrefix(request.Number))
		}
		if tooMany || slices.ContainsFunc(recent, isOfRequest) {
			numbers = append(numbers, request.Number)
		}
	}
	return numbers, err
}
