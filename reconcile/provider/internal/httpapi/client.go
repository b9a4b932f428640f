// Package httpapi is the JSON-over-HTTP client that providers share. It reads the credential on each
// use, follows no redirect, bounds time and size, paces and retries requests, and returns errors that
// wrap one of package provider's sentinels and contain no credential.
package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
)

const (
	defaultTimeout = 30 * time.Second
	defaultMaxBody = 64 << 20
	maxErrorBody   = 64 << 10
)

// Options configures a Client. URL is required, and so is Credential unless Anonymous is set.
type Options struct {
	// URL is what every Request.Path is appended to.
	URL        string
	Credential provider.Credential
	// Anonymous is true for an API that has no authentication. Credential and Authorize are then not used.
	Anonymous bool
	// MediaType is sent as Accept and as Content-Type. The default is application/json.
	MediaType string
	// Authorize puts the secret into a request's header. The default sends it as a bearer token.
	Authorize func(header http.Header, secret string)
	// Explain finds the cause in an error answer. If it is nil or gives no message, the status alone is reported.
	Explain func(body []byte) Explanation
	// RequestsPerMinute is never exceeded in any minute; 0 means no bound.
	RequestsPerMinute int
	// Backoff is the wait before the first retry, and doubles from there. The default is half a second.
	Backoff time.Duration
	// Timeout bounds one request, its answer included. The default is 30 seconds.
	Timeout time.Duration
	// MaxBody bounds an answer's bytes. The default is 64 MiB.
	MaxBody int64
}

// Client talks to one API. It is safe for concurrent use.
type Client struct {
	options Options
	http    *http.Client
	pacer   *pacer
}

// New checks the options. It does no I/O.
func New(options Options) (*Client, error) {
	// The URL is never quoted, since it may contain a password.
	base, err := url.Parse(options.URL)
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("the URL must be https:// or http:// and then a host")
	case base.User != nil || strings.ContainsAny(options.URL, "?#"):
		return nil, errors.New("the URL takes no user, password, query or fragment")
	case options.Credential == nil && !options.Anonymous:
		return nil, errors.New("a credential is required")
	case options.RequestsPerMinute < 0:
		return nil, errors.New("the requests a minute cannot be negative")
	}
	options.URL = strings.TrimRight(options.URL, "/")
	options.MediaType = cmp.Or(options.MediaType, "application/json")
	options.Backoff = cmp.Or(options.Backoff, defaultBackoff)
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	options.MaxBody = cmp.Or(options.MaxBody, defaultMaxBody)
	if options.Authorize == nil {
		options.Authorize = func(header http.Header, secret string) { header.Set("Authorization", "Bearer "+secret) }
	}
	return &Client{
		options: options,
		http:    &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		pacer:   newPacer(options.RequestsPerMinute),
	}, nil
}

// Origin checks that a configured URL has no path, and drops its last slash. example is for the error.
func Origin(text, example string) (string, error) {
	text = strings.TrimRight(text, "/")
	if parsed, err := url.Parse(text); err != nil || parsed.Host == "" || parsed.Path != "" {
		return "", fmt.Errorf("the URL takes a scheme and a host only, like %s", example)
	}
	return text, nil
}

// Request is one call to the API. Every method but GET counts as a write.
type Request struct {
	Method string
	// Path starts with a slash and is already escaped.
	Path  string
	Query url.Values
	// Header holds further fields, such as a precondition.
	Header http.Header
	// Body, unless nil, is sent as JSON.
	Body any
	// Into, unless nil, receives the answer's JSON.
	Into any
	// Nullable is true if the answer may be null.
	Nullable bool
	// Repeatable is true for a write that does no harm when it is made twice.
	Repeatable bool
}

// Do sends the request and returns the answer's header. It retries after a transient failure. A write that may
// have been made is sent again only if it is Repeatable.
func (c *Client) Do(ctx context.Context, request Request) (http.Header, error) {
	var header http.Header
	err := c.retry(ctx, request.Repeatable, func() (err error) {
		header, err = c.Once(ctx, request)
		return err
	})
	return header, err
}

// Once is Do without retries, for use within Retry.
func (c *Client) Once(ctx context.Context, request Request) (http.Header, error) {
	var header http.Header
	err := c.Call(ctx, request.Method, func(ctx context.Context, secret string) error {
		outgoing, err := c.build(ctx, request, secret)
		if err != nil {
			return &failure{kind: provider.ErrUnavailable, text: "cannot build the request: " + err.Error()}
		}
		answer, err := c.http.Do(outgoing)
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		header = answer.Header
		return c.decode(answer, request)
	})
	return header, err
}

// Call runs one request that send makes, such as through a vendor's library, with the client's pacing,
// timeout and credential. send returns a *StatusError for an error answer; any other error counts as no
// usable answer.
func (c *Client) Call(ctx context.Context, method string, send func(ctx context.Context, secret string) error) error {
	if err := c.pacer.wait(ctx); err != nil {
		return &failure{kind: provider.ErrUnavailable, text: "not sent: " + err.Error(), cause: ctx.Err()}
	}
	timed, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	secret, err := c.secret(timed)
	if err != nil {
		return err
	}
	err = send(timed, secret)
	if err == nil {
		return nil
	}
	failed := classify(err, method != http.MethodGet)
	failed.text, failed.cause = scrub(failed.text, secret), ctx.Err()
	c.pacer.pause(min(failed.retryAfter, maxWait))
	return failed
}

func (c *Client) secret(ctx context.Context) (string, error) {
	if c.options.Anonymous {
		return "", nil
	}
	secret, err := c.options.Credential(ctx)
	secret = strings.TrimSpace(secret)
	switch {
	case ctx.Err() != nil:
		return "", &failure{kind: provider.ErrUnavailable, text: "not sent: " + ctx.Err().Error(), cause: ctx.Err()}
	case err != nil:
		return "", &failure{kind: provider.ErrAuth, text: scrub("cannot read it: "+err.Error(), secret)}
	case secret == "":
		return "", &failure{kind: provider.ErrAuth, text: "it is empty"}
	case strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", &failure{kind: provider.ErrAuth, text: "it holds a line break or another character that a header cannot carry"}
	}
	return secret, nil
}

func (c *Client) build(ctx context.Context, request Request, secret string) (*http.Request, error) {
	var body io.Reader
	if request.Body != nil {
		encoded, err := json.Marshal(request.Body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, c.options.URL+request.Path, body)
	if err != nil {
		return nil, err
	}
	outgoing.URL.RawQuery = request.Query.Encode()
	maps.Copy(outgoing.Header, request.Header)
	outgoing.Header.Set("Accept", c.options.MediaType)
	outgoing.Header.Set("User-Agent", "zonegate")
	if body != nil {
		outgoing.Header.Set("Content-Type", c.options.MediaType)
	}
	if !c.options.Anonymous {
		c.options.Authorize(outgoing.Header, secret)
	}
	return outgoing, nil
}

func (c *Client) decode(answer *http.Response, request Request) error {
	if answer.StatusCode/100 != 2 {
		refusal := &StatusError{Status: answer.StatusCode, RetryAfter: parseRetryAfter(answer.Header.Get("Retry-After"), time.Now())}
		if body, err := io.ReadAll(io.LimitReader(answer.Body, maxErrorBody)); err == nil && c.options.Explain != nil {
			explanation := c.options.Explain(body)
			refusal.Message, refusal.Codes = explanation.Message, explanation.Codes
		}
		return refusal
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, c.options.MaxBody+1))
	switch {
	case err != nil:
		return fmt.Errorf("the answer ended early: %w", err)
	case int64(len(body)) > c.options.MaxBody:
		return fmt.Errorf("the answer is over %d bytes", c.options.MaxBody)
	case request.Into == nil:
		return nil
	case string(bytes.TrimSpace(body)) == "null" && !request.Nullable: // would decode as an empty list
		return errors.New("the answer is null")
	}
	if err := json.Unmarshal(body, request.Into); err != nil {
		return fmt.Errorf("the answer is not the expected JSON: %w", err)
	}
	return nil
}
