package gitlab

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// The commit in which a merge ended depends on the project's merge method:
//
//	a merge commit, squashed or not       merge_commit_sha
//	a fast-forward with squash            squash_commit_sha
//	a fast-forward                        sha, the head
//	a fast-forward after GitLab's rebase  a new commit that no field names
//
// GitLab relates a commit to each merge request that has it anywhere, so that alone proves nothing. The commit may be in the
// middle of the merge request, and to put it in force would apply half of a change. Only the last case needs that relation:
// there, the merge ended in the newest commit of the branch that GitLab relates to it.

const (
	// maxMerged bounds how many merged requests are read.
	maxMerged        = 300
	rememberedMerges = 4096

	// rebaseSlack allows for a Git server whose clock differs from GitLab's, and maxRebaseSearch bounds the commits that are asked about.
	rebaseSlack     = time.Minute
	maxRebaseSearch = 50
	// settleTime is how long after a merge GitLab may still be recording the facts about it.
	settleTime = 10 * time.Minute
)

type commit struct {
	ID      gitsync.Hash
	Message string
	Parents []gitsync.Hash `json:"parent_ids"`
	Time    time.Time      `json:"committed_date"`
}

func (c *commit) id() gitsync.Hash { return c.ID }

func (f *Forge) commitPath(id gitsync.Hash) string {
	return f.projectPath + "/repository/commits/" + string(id)
}

// isMerged is false while the state is "locked", although the branch may have moved already.
func (f *Forge) isMerged(request *mergeRequest) bool {
	return request.State == stateMerged && request.TargetBranch == f.branch
}

// MergedPull returns the merge request whose merge into the branch ended in this commit, or nil.
func (f *Forge) MergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	merged, err := f.mergedPull(ctx, commit)
	return merged, f.failed("finding the merge request of "+commit.Short(), err)
}

func (f *Forge) mergedPull(ctx context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	related, err := f.relatedRequests(ctx, commit)
	if forgehttp.IsNotFound(err) {
		// A missing commit and a missing project are both 404. A second request tells them apart.
		return nil, f.api.Get(ctx, f.projectPath, new(struct{}))
	}
	if err != nil {
		return nil, err
	}
	for _, request := range related {
		if err := request.check(); err != nil {
			return nil, err
		}
		if !f.isMerged(request) {
			continue
		}
		end, err := f.endOfMerge(ctx, request)
		if err != nil {
			return nil, err
		}
		if end == commit {
			pull := request.pull()
			return &pull, nil
		}
	}
	return nil, nil
}

func (f *Forge) relatedRequests(ctx context.Context, commit gitsync.Hash) ([]*mergeRequest, error) {
	if err := forgetext.CheckHash(commit); err != nil {
		return nil, err
	}
	return list(ctx, f, f.commitPath(commit)+"/merge_requests", nil, (*mergeRequest).number)
}

// RecentMerges lists the merge requests that were merged into the branch, back to since or among the 300 that changed last.
func (f *Forge) RecentMerges(ctx context.Context, since time.Time) ([]gitsync.Merged, error) {
	merges, err := f.recentMerges(ctx, since.Truncate(time.Second))
	return merges, f.failed("listing merged merge requests", err)
}

func (f *Forge) recentMerges(ctx context.Context, since time.Time) ([]gitsync.Merged, error) {
	query := url.Values{"state": {string(stateMerged)}, "target_branch": {f.branch}, "order_by": {"updated_at"}, "sort": {"desc"}}
	listed, err := listUntil(ctx, f, f.projectPath+"/merge_requests", query, (*mergeRequest).number, func(read []*mergeRequest) bool {
		return len(read) >= maxMerged || read[len(read)-1].UpdatedAt.Before(since)
	})
	if err != nil {
		return nil, err
	}
	var merges []gitsync.Merged
	for _, request := range listed {
		// One that cannot be read must not hide the others. MergedPull reports it, if its commit matters.
		if request.check() != nil || !f.isMerged(request) || request.mergeTime().Before(since) {
			continue
		}
		end, err := f.endOfMerge(ctx, request)
		if err != nil {
			return nil, err
		}
		if forgetext.CheckHash(end) == nil {
			merges = append(merges, gitsync.Merged{Pull: request.pull(), Commit: end})
		}
	}
	return merges, nil
}

// mergeTime is when a merged request was merged, or a little later. GitLab records merged_at after it has changed the state.
func (r *mergeRequest) mergeTime() time.Time {
	if r.MergedAt.IsZero() {
		return r.UpdatedAt
	}
	return r.MergedAt
}

// isSettled reports whether a request was merged so long ago that GitLab has nothing more to record about it.
func (f *Forge) isSettled(request *mergeRequest) bool {
	return request.State == stateMerged && f.now().Sub(request.mergeTime()) > settleTime
}

// endOfMerge returns the commit in which a merged request's merge ended. It returns "" if none is found, as after a force-push.
func (f *Forge) endOfMerge(ctx context.Context, request *mergeRequest) (gitsync.Hash, error) {
	if named := cmp.Or(request.MergeCommit, request.SquashCommit); named != "" || request.Head == "" {
		return named, nil
	}
	if end, ok := f.fastForwards.Get(request.Number); ok {
		return end, nil
	}
	end, err := f.endOfFastForward(ctx, request)
	if err == nil && (end != "" || f.isSettled(request)) {
		f.fastForwards.Put(request.Number, end, 1)
	}
	return end, err
}

func (f *Forge) endOfFastForward(ctx context.Context, request *mergeRequest) (gitsync.Hash, error) {
	keptHead, err := f.isOnBranch(ctx, request.Head)
	switch {
	case err != nil:
		return "", err
	case keptHead:
		return request.Head, nil
	}
	return f.endOfRebase(ctx, request)
}

// endOfRebase walks the branch back from the time of the merge. The first commit is nearly always the one.
func (f *Forge) endOfRebase(ctx context.Context, request *mergeRequest) (gitsync.Hash, error) {
	until := request.mergeTime().Add(rebaseSlack).UTC().Format(time.RFC3339)
	query := url.Values{"ref_name": {f.branchRef()}, "first_parent": {"true"}, "until": {until}}
	commits, err := listUntil(ctx, f, f.projectPath+"/repository/commits", query, (*commit).id, func(read []*commit) bool {
		return len(read) >= maxRebaseSearch
	})
	if err != nil {
		return "", err
	}
	for _, candidate := range commits[:min(len(commits), maxRebaseSearch)] {
		if candidate.ID == request.Head {
			return request.Head, nil // There was no rebase, and isOnBranch was misled by a look-up that GitLab failed.
		}
		if candidate.Time.Before(request.CreatedAt.Add(-rebaseSlack)) {
			continue // GitLab cannot have made it from the request.
		}
		related, err := f.relatedRequests(ctx, candidate.ID)
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(related, func(other *mergeRequest) bool { return other.Number == request.Number }) {
			continue
		}
		// If a force-push has dropped the end of the merge, this may be one of the request's own commits from before it.
		isOwn, err := f.isAncestor(ctx, candidate.ID, string(request.Head))
		if err != nil || isOwn {
			return "", err
		}
		return candidate.ID, nil
	}
	return "", nil
}

// branchRef is the branch's full name, which a tag of the same short name cannot be taken for.
func (f *Forge) branchRef() string { return "refs/heads/" + f.branch }

func (f *Forge) isOnBranch(ctx context.Context, commit gitsync.Hash) (bool, error) {
	return f.isAncestor(ctx, commit, f.branchRef())
}

// isAncestor reports whether older is the commit that newer names, or one of its ancestors. It is false if either is missing.
func (f *Forge) isAncestor(ctx context.Context, older gitsync.Hash, newer string) (bool, error) {
	var base commit
	err := f.api.Get(ctx, f.projectPath+"/repository/merge_base?"+url.Values{"refs[]": {string(older), newer}}.Encode(), &base)
	switch code := forgehttp.StatusCode(err); {
	case code == http.StatusBadRequest, code == http.StatusNotFound: // A commit is missing, or they have no history in common.
		return false, nil
	case err != nil:
		return false, err
	case base.ID == "":
		return false, errors.New("the merge base comes without an id")
	}
	return base.ID == older, nil
}
