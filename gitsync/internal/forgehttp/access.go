package forgehttp

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

// BaseURL parses an API's URL, and ends its path in a slash. It returns a bool and not an error, because the
// parser's error might quote a password.
func BaseURL(text string) (base *url.URL, ok bool) {
	base, err := url.Parse(strings.TrimRight(text, "/") + "/")
	return base, err == nil && base.Host != "" && (base.Scheme == "https" || base.Scheme == "http") &&
		base.User == nil && base.RawQuery == "" && base.Fragment == ""
}

// ReadToken reads the named forge's token, and makes sure that a header can carry it.
func ReadToken(ctx context.Context, forge string, read func(context.Context) (string, error)) (string, error) {
	token, err := read(ctx)
	if err != nil {
		return "", fmt.Errorf("reading the %s token: %w", forge, err)
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%w: the %s token is empty, or holds characters that no token has", gitsync.ErrAuth, forge)
	}
	return token, nil
}
