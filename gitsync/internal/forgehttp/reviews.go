package forgehttp

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// Account is a user, as GitHub and Gitea give one. A deleted user has no positive id.
type Account struct {
	ID    int64
	Login string
}

// Review is an item of a pull request's list of reviews, which GitHub and Gitea give alike. Its user and its commit can
// be null. Gitea also lists each request for a review as one.
type Review struct {
	ID    int64
	User  Account
	State string
	// Dismissed is Gitea's flag. GitHub changes the state instead.
	Dismissed bool
	Commit    gitsync.Hash `json:"commit_id"`
	Submitted time.Time    `json:"submitted_at"`
}

// Key is the review's key in a list.
func (r *Review) Key() int64 { return r.ID }

// decides reports whether the review approves, asks for changes, or has been dismissed. A mere comment does not decide.
func (r *Review) decides() bool {
	return slices.Contains([]string{"APPROVED", "CHANGES_REQUESTED", "REQUEST_CHANGES", "DISMISSED"}, r.State)
}

func (r *Review) approves(head gitsync.Hash) bool {
	return r.State == "APPROVED" && !r.Dismissed && r.Commit == head
}

// Approvers returns, sorted, the users other than the author whose last decision approves the head. The reviews are
// oldest first. Those after mergedAt do not count, unless that is zero.
func Approvers(reviews []*Review, author Account, head gitsync.Hash, mergedAt time.Time) []string {
	approves := map[string]bool{}
	for _, review := range reviews {
		// Times have whole seconds, and an automatic merge can follow its approval within one.
		inTime := mergedAt.IsZero() || !review.Submitted.IsZero() && !review.Submitted.After(mergedAt)
		if review.decides() && inTime && review.User.ID > 0 && review.User.ID != author.ID {
			approves[review.User.Login] = review.approves(head)
		}
	}
	maps.DeleteFunc(approves, func(_ string, approved bool) bool { return !approved })
	return slices.Sorted(maps.Keys(approves))
}
