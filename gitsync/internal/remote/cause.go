package remote

import (
	"errors"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// The causes that an error of Connect can wrap. Package gitsync exports them, and says what each means.
var (
	ErrAuth         = errors.New("credential refused")
	ErrNoRepository = errors.New("repository not found")
	ErrNoBranch     = errors.New("there is no branch")
)

// scrubbedError has the text of another error, without credentials. It wraps only a sentinel, so that unwrapping cannot
// reach a credential.
type scrubbedError struct {
	text  string
	cause error
}

func (e scrubbedError) Error() string { return e.text }
func (e scrubbedError) Unwrap() error { return e.cause }

func scrub(err error, secrets []string) error {
	return scrubbedError{text: redact(err.Error(), secrets), cause: causeOf(err)}
}

// causeOf returns nil if the cause is none of the sentinels.
func causeOf(err error) error {
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		return ErrAuth
	case errors.Is(err, transport.ErrRepositoryNotFound), errors.Is(err, git.ErrRepositoryNotExists):
		return ErrNoRepository
	case errors.Is(err, ErrNoBranch), errors.Is(err, transport.ErrEmptyRemoteRepository):
		return ErrNoBranch
	}
	return nil
}
