package forgehttp

import (
	"fmt"
	"net/http"

	"github.com/zonegate/zonegate/gitsync"
)

// AccessError is the error of a gitsync.AccessChecker for a failed read of something that every repository has. status is that
// of the answer, or 0 if there was none.
func AccessError(doing string, status int, err error) error {
	switch status {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s: %w: %w", doing, gitsync.ErrAuth, err)
	case http.StatusForbidden:
		return fmt.Errorf("%s: %w: %w", doing, gitsync.ErrForbidden, err)
	case http.StatusNotFound:
		return fmt.Errorf("%s: %w: %w", doing, gitsync.ErrNoRepository, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
