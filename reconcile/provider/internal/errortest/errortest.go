// Package errortest checks the errors that providers return.
package errortest

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
)

// Want returns a check that an error is of one kind and no other, has the text, and shows none of the
// secrets. A nil kind wants no error.
func Want(secrets *regexp.Regexp) func(t *testing.T, err, kind error, text string) {
	return func(t *testing.T, err, kind error, text string) {
		t.Helper()
		if !errors.Is(err, kind) || err != nil && (!strings.Contains(err.Error(), text) || secrets.MatchString(err.Error())) {
			t.Errorf("got %v; want %v with %q and no secret", err, kind, text)
		}
		for _, other := range []error{provider.ErrAuth, provider.ErrRefused, provider.ErrStale, provider.ErrUnavailable} {
			if errors.Is(err, other) && !errors.Is(kind, other) {
				t.Errorf("%v is also %q", err, other)
			}
		}
	}
}
