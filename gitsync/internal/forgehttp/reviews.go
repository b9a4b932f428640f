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

// Decision is a review that approves, asks for changes, or has been dismissed. A mere comment is none.
type Decision struct {
	User     Account
	Approves bool
	Commit   gitsync.Hash
	Time     time.Time
}

// Approvers returns, sorted, the users other than the author whose last decision approves the head. The decisions are
// oldest first. Those after mergedAt do not count, unless that is zero.
func Approvers(decisions []Decision, author Account, head gitsync.Hash, mergedAt time.Time) []string {
	approves := map[string]bool{}
	for _, decision := range decisions {
		// Times have whole seconds, and an automatic merge can follow its approval within one.
		inTime := mergedAt.IsZero() || !decision.Time.IsZero() && !decision.Time.After(mergedAt)
		if inTime && decision.User.ID > 0 && decision.User.ID != author.ID {
			approves[decision.User.Login] = decision.Approves && decision.Commit == head
		}
	}
	maps.DeleteFunc(approves, func(_ string, approved bool) bool { return !approved })
	return slices.Sorted(maps.Keys(approves))
}
