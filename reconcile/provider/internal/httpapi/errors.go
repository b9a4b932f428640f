package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/zonegate/zonegate/reconcile/provider"
)

const maxErrorText = 400

// Code is a provider's own name for the cause of an error answer, such as "81044" or "quotaExceeded".
type Code string

// Explanation is what the body of an error answer says.
type Explanation struct {
	// Message is for people. No decision may depend on it.
	Message string
	// Codes are for HasCode. They are never shown, so Message should repeat those that help a reader.
	Codes []Code
}

// StatusError is an answer outside 2xx, as a function given to Client.Call reports it.
type StatusError struct {
	Status     int
	Message    string
	Codes      []Code
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.Status/100 == 3 {
		text += " (redirects are not followed; check the URL)"
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Status returns the HTTP status behind a Client's error, or 0 if there was none.
func Status(err error) int {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed.status
	}
	return 0
}

// HasCode reports whether the answer behind a Client's error gave one of the codes.
func HasCode(err error, codes ...Code) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && slices.ContainsFunc(failed.codes, func(code Code) bool { return slices.Contains(codes, code) })
}

// WithKind returns a Client's error as one of another kind, which is one of package provider's sentinels.
// Client.Retry does not try again after it.
func WithKind(err, kind error) error {
	return &failure{kind: kind, text: textOf(err)}
}

// AsTransient returns a Client's error as an ErrUnavailable that Client.Retry tries again.
func AsTransient(err error) error { return Transient("%s", textOf(err)) }

// textOf returns what an error says after its kind.
func textOf(err error) string {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed.text
	}
	return err.Error()
}

// Transient returns an ErrUnavailable that Client.Retry tries again.
func Transient(format string, args ...any) error {
	return &failure{kind: provider.ErrUnavailable, text: fmt.Sprintf(format, args...), transient: true}
}

// Unconfirmed returns the error for a write that was sent but, because of err, could not be confirmed.
// Client.Retry tries again.
func Unconfirmed(err error) error {
	return &failure{kind: provider.ErrUnavailable, text: "the write is not confirmed: " + err.Error(), transient: true, maybeMade: true}
}

// failure is the error that a Client returns. It copies the text of the underlying error and does not wrap
// it, so that unwrapping cannot reach a credential.
type failure struct {
	kind       error // one of provider's sentinels
	cause      error // the context's error, if it ended
	text       string
	status     int
	codes      []Code
	retryAfter time.Duration
	transient  bool
	maybeMade  bool // a write was sent and not clearly turned down
}

func (f *failure) Error() string { return f.kind.Error() + ": " + oneLine(f.text) }

func (f *failure) Unwrap() []error {
	if f.cause == nil {
		return []error{f.kind}
	}
	return []error{f.kind, f.cause}
}

func classify(err error, write bool) *failure {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed
	}
	answer, ok := errors.AsType[*StatusError](err)
	if !ok {
		if transport, ok := errors.AsType[*url.Error](err); ok {
			err = transport.Err // without the URL, which would crowd out the cause
		}
		return &failure{kind: provider.ErrUnavailable, text: err.Error(), transient: true, maybeMade: write}
	}
	failed := &failure{kind: provider.ErrUnavailable, text: answer.Error(), status: answer.Status, codes: answer.Codes}
	switch answer.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		failed.kind = provider.ErrAuth
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		if write {
			failed.kind = provider.ErrRefused
		}
	case http.StatusPreconditionFailed:
		if write {
			failed.kind = provider.ErrStale
		}
	case http.StatusTooManyRequests:
		failed.transient, failed.retryAfter = true, answer.RetryAfter
	default:
		if answer.Status >= http.StatusInternalServerError || answer.Status == http.StatusRequestTimeout {
			failed.transient, failed.retryAfter, failed.maybeMade = true, answer.RetryAfter, write
		}
	}
	return failed
}

func scrub(text, secret string) string {
	if secret == "" {
		return text
	}
	const mask = "[redacted]"
	return strings.NewReplacer(secret, mask, url.QueryEscape(secret), mask, url.PathEscape(secret), mask).Replace(text)
}

// oneLine makes a server's text fit for a log line or a terminal.
func oneLine(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(text) > maxErrorText {
		text = text[:maxErrorText] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
