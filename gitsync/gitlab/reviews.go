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
)

// GitLab's approvals name no commit, and on the free plan they outlive a push. So an approval counts only if it is newer than the
// version that brought the final head. Whoever approved before a push has to revoke that approval and approve again.

// The system notes that record an approval and its revocation. GitLab does not translate them.
const (
	approvedNote   = "approved this merge request"
	unapprovedNote = "unapproved this merge request"
)

// noteDelay is how much older than its system note an approval is taken to be. GitLab writes the note in the background, so that of
// an approval can come after the version of a push that closely followed it.
const noteDelay = 10 * time.Second

// touchInterval is how long after a change an approval may leave a merge request's updated_at as it is. GitLab's own interval is
// one minute. The second allows for clocks that differ.
const touchInterval = 2 * time.Minute

type approval struct {
	User user
	// Time is zero on older servers.
	Time time.Time `json:"approved_at"`
}

// Approvals returns who approved a merge request after its final head was pushed, and before it was merged.
func (f *Forge) Approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	approvals, err := f.approvals(ctx, number)
	return approvals, f.failed(fmt.Sprintf("reading the approvals of !%d", number), err)
}

func (f *Forge) approvals(ctx context.Context, number int) (gitsync.Approvals, error) {
	request, err := f.mergeRequest(ctx, number)
	if err != nil {
		return gitsync.Approvals{}, err
	}
	given, err := f.approvalsByOthers(ctx, request)
	if err != nil {
		return gitsync.Approvals{}, err
	}
	// The versions are read last. If someone pushes in between, the newest one then shows that the head is out of date.
	pushedAt, err := f.pushTime(ctx, request)
	if err != nil {
		return gitsync.Approvals{}, err
	}
	if request.State == stateMerged && request.MergedAt.IsZero() && !f.isSettled(request) {
		return gitsync.Approvals{}, errors.New("GitLab has not recorded the time of the merge yet")
	}
	approvals := gitsync.Approvals{Head: gitsync.Ref{Name: f.HeadRef(number), Commit: request.Head}}
	for _, each := range given {
		afterMerge := request.State == stateMerged && each.Time.After(request.MergedAt)
		if each.Time.After(pushedAt) && !afterMerge {
			approvals.Users = append(approvals.Users, each.User.Username)
		}
	}
	slices.Sort(approvals.Users)
	return approvals, nil
}

// approvalsByOthers lists the approvals that stand, with their times. It leaves out the author's, which GitLab may allow.
func (f *Forge) approvalsByOthers(ctx context.Context, request *mergeRequest) ([]approval, error) {
	var answer struct {
		ApprovedBy []approval `json:"approved_by"`
	}
	if err := f.api.Get(ctx, f.requestPath(request.Number)+"/approvals", &answer); err != nil {
		return nil, err
	}
	if answer.ApprovedBy == nil || request.Author.ID <= 0 {
		return nil, errors.New("the answer does not say who approved, or who the author is")
	}
	given := slices.DeleteFunc(answer.ApprovedBy, func(a approval) bool {
		return a.User.ID <= 0 || a.User.Username == "" || a.User.ID == request.Author.ID
	})
	if !slices.ContainsFunc(given, func(a approval) bool { return a.Time.IsZero() }) {
		return given, nil
	}
	return f.timeByNotes(ctx, request, given)
}

// timeByNotes dates each approval by its system note. A missing note means "not known yet". Long after the merge it will never
// come, and to wait for it would hold back every later merge. The approval then has no time, and does not count.
func (f *Forge) timeByNotes(ctx context.Context, request *mergeRequest, given []approval) ([]approval, error) {
	notes, err := f.notes(ctx, request.Number)
	if err != nil {
		return nil, err
	}
	approvedAt := map[int64]time.Time{}
	for _, n := range notes {
		switch {
		case n.System && n.Body == approvedNote:
			approvedAt[n.Author.ID] = n.CreatedAt.Add(-noteDelay)
		case n.System && n.Body == unapprovedNote:
			delete(approvedAt, n.Author.ID)
		}
	}
	for i, each := range given {
		given[i].Time = approvedAt[each.User.ID]
		if given[i].Time.IsZero() && !f.isSettled(request) {
			return nil, fmt.Errorf("GitLab has not recorded the time of @%s's approval yet", each.User.Username)
		}
	}
	return given, nil
}

// pushTime returns since when a merge request has had its present diff.
func (f *Forge) pushTime(ctx context.Context, request *mergeRequest) (time.Time, error) {
	versions, err := f.latestVersions(ctx, request.Number)
	if err != nil {
		return time.Time{}, err
	}
	if len(versions) == 0 || request.Head == "" || versions[0].Head != request.Head {
		return time.Time{}, errors.New("GitLab has not caught up with the latest push")
	}
	first := versions[len(versions)-1]
	if first.CreatedAt.IsZero() {
		return time.Time{}, fmt.Errorf("version %d comes without its time", first.ID)
	}
	return first.CreatedAt, nil
}

type member struct {
	ID       int64
	Username string
	// State is the account's. Membership is "awaiting" until an admin has accepted the member, and is not always given.
	State      string
	Membership string `json:"membership_state"`
}

func (m *member) id() int64 { return m.ID }

// IsMember reports whether a user is an active, direct member of a group, which is given by its whole path. As in GitLab's
// CODEOWNERS, the members of the groups above it do not count.
func (f *Forge) IsMember(ctx context.Context, group, username string) (bool, error) {
	// The query also matches parts of names.
	found, err := list(ctx, f, "groups/"+escapeName(group)+"/members", url.Values{"query": {username}}, (*member).id)
	if forgehttp.IsNotFound(err) || forgehttp.StatusCode(err) == http.StatusForbidden {
		return false, fmt.Errorf("@%s: %w (the token's account must be able to see the group and its members)", group, gitsync.ErrTeamHidden)
	}
	if err != nil {
		return false, f.failed("reading the members of @"+group, err)
	}
	return slices.ContainsFunc(found, func(m *member) bool {
		return strings.EqualFold(m.Username, username) && m.State == "active" && m.Membership != "awaiting"
	}), nil
}

// PullUpdates says when each open merge request last changed, or may have. An approval that closely follows another change does
// not move updated_at. So for two minutes after each change, a merge request counts as changing all the time.
func (f *Forge) PullUpdates(ctx context.Context) (map[int]time.Time, error) {
	open, err := f.openRequests(ctx)
	if err != nil {
		return nil, f.failed("listing merge requests", err)
	}
	now := f.now()
	updates := make(map[int]time.Time, len(open))
	for _, request := range open {
		quietFrom := request.UpdatedAt.Add(touchInterval)
		updates[request.Number] = slices.MinFunc([]time.Time{now, quietFrom}, time.Time.Compare)
	}
	return updates, nil
}
