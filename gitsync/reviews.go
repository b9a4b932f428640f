package gitsync

import (
	"context"
	"errors"
	"time"
)

// ErrTeamHidden is wrapped by the error for a team whose members the forge does not show to the credential. A team that does
// not exist looks the same. Trying again helps only after a person has mended that.
var ErrTeamHidden = errors.New("the team does not exist, or its members are hidden")

// Approvals says who has approved a pull request as it is, or as it was merged.
type Approvals struct {
	// Head is the commit that they approved, with the ref that leads to it.
	Head Ref
	// Users holds their user names, sorted. It never has the author.
	Users []string
}

// ReviewReader is a Forge that can say who approved a pull request. An error always means that the answer is not known.
type ReviewReader interface {
	// Approvals returns the users whose last review approves the newest head. For a merged pull request, that is the
	// head that was merged, and only reviews from before the merge count.
	Approvals(ctx context.Context, number int) (Approvals, error)
	// IsMember reports whether a user is now in a team, which is given as "org/team".
	IsMember(ctx context.Context, team, user string) (bool, error)
	// PullUpdates says, by number, when each open pull request last changed. A new review is a change. The times may have
	// only whole seconds. It costs no request for each pull request.
	PullUpdates(ctx context.Context) (map[int]time.Time, error)
}
