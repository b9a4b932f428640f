package gitsync

import "context"

// Hash is a commit's id, in lower-case hex.
type Hash string

// Short abbreviates the hash for people.
func (h Hash) Short() string { return string(h[:min(len(h), 7)]) }

// Pull is a pull request against the reconciled branch.
type Pull struct {
	Number int
	Title  string
	URL    string
	Head   Hash
	// Fork is true if the head is in another repository, or in one that was deleted.
	Fork bool
}

// Ref is a commit and the full name of a ref in the base repository that leads to it.
type Ref struct {
	Name   string
	Commit Hash
}

// Verdict is the state of a commit status.
type Verdict string

// The verdicts.
const (
	Success Verdict = "success"
	Failure Verdict = "failure"
	// Pending is neither green nor red: something is not known yet, or waits for approval.
	Pending Verdict = "pending"
)

// Status is the commit status of one installation.
type Status struct {
	Verdict     Verdict
	Description string
}

// Forge is the service that has the pull requests, such as GitHub, as one installation sees it for one branch. Its
// methods are safe for concurrent use, and their errors contain no credential.
type Forge interface {
	// OpenPulls lists every open pull request against the branch, or fails.
	OpenPulls(ctx context.Context) ([]Pull, error)
	// MergedPull returns the pull request whose merge into the branch ended in this commit, or nil.
	// Just after a merge the answer may be nil for a moment.
	MergedPull(ctx context.Context, commit Hash) (*Pull, error)
	// Queued lists the commits that the branch's merge queue is waiting on.
	Queued(ctx context.Context) ([]Ref, error)
	// Comment returns the text last given to SetComment for the pull request, or "" if there is none.
	Comment(ctx context.Context, number int) (string, error)
	// SetComment creates or edits the installation's one comment, and writes nothing if it is the
	// same. The text may have up to 65,100 bytes.
	SetComment(ctx context.Context, number int, text string) error
	// SetStatus posts the installation's status on a commit, and writes nothing if it is the same.
	SetStatus(ctx context.Context, commit Hash, status Status) error
}
