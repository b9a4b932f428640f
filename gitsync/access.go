package gitsync

import (
	"context"
	"errors"

	"github.com/zonegate/zonegate/gitsync/internal/remote"
)

// The errors of Repo.Fetch and of CheckAccess wrap one of these where the cause is known.
var (
	// ErrAuth means that the server wants a credential, or does not take the one that it was given.
	ErrAuth = remote.ErrAuth
	// ErrNoRepository means that the repository does not exist. One that is hidden from the credential looks the same.
	ErrNoRepository = remote.ErrNoRepository
	// ErrNoBranch means that the repository lacks the branch.
	ErrNoBranch = remote.ErrNoBranch
)

// ErrForbidden means that the forge takes the credential, but does not let it read something that the controller reads.
var ErrForbidden = errors.New("not permitted")

// AccessChecker is a Forge that can say what its credential may do, without writing anything.
type AccessChecker interface {
	// CheckAccess fails unless the credential can read the repository's pull requests.
	CheckAccess(ctx context.Context) (Access, error)
	// Permissions says, in the forge's own words, what a credential needs. It is a phrase to follow "the credential needs".
	Permissions() string
}

// Access describes a credential that can read the repository's pull requests.
type Access struct {
	// Account is the user name under which the controller writes.
	Account string
	// Writes says whether it may write comments and commit statuses.
	Writes Permission
	// Reason is the evidence for Writes, as a clause such as "the repository is archived".
	Reason string
}

// Permission is what a forge tells about a right.
type Permission int

// A right is undisclosed if only using it would show whether the credential has it.
const (
	Undisclosed Permission = iota
	Granted
	Denied
	// Archived means that nobody has the right, because the repository is read-only.
	Archived
)
