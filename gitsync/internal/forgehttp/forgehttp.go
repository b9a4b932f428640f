// Package forgehttp has the HTTP behaviour that the clients of all forges share.
package forgehttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

const (
	maxAnswer    = 32 << 20
	cacheBytes   = 64 << 20
	entryBytes   = 4 << 10 // roughly what a cached answer costs beside its body
	maxRedirects = 5
	timeout      = 30 * time.Second
)

// TransportFunc is a function that serves as an http.RoundTripper.
type TransportFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f TransportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// Client returns a client that sends a bearer token, read anew for each request, and talks to
// nothing but the scheme and host of origin. The token is blanked in error answers.
func Client(origin *url.URL, token func(context.Context) (string, error), next http.RoundTripper) *http.Client {
	send := func(r *http.Request) (*http.Response, error) {
		if r.URL.Scheme != origin.Scheme || !strings.EqualFold(r.URL.Host, origin.Host) {
			return nil, fmt.Errorf("not following a redirect away from %s://%s", origin.Scheme, origin.Host)
		}
		secret, err := token(r.Context())
		if err != nil {
			return nil, err
		}
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+secret)
		resp, err := next.RoundTrip(r)
		if err != nil || resp.StatusCode < http.StatusBadRequest {
			return resp, err
		}
		body, err := Buffer(resp)
		if err != nil {
			return nil, err
		}
		setBody(resp, bytes.ReplaceAll(body, []byte(secret), []byte("REDACTED")))
		return resp, nil
	}
	return &http.Client{Transport: TransportFunc(send), Timeout: timeout, CheckRedirect: checkRedirect}
}

func checkRedirect(r *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	// net/http follows a 301 with a GET, whose 200 would pass for a finished write.
	if r.Method != via[0].Method {
		return errors.New("the write was redirected: check the repository's name and the API's URL")
	}
	return nil
}

// Buffer reads the answer's body, within a bound, and leaves it there to be read again.
func Buffer(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if err != nil {
		return nil, fmt.Errorf("reading the answer: %w", err)
	}
	if len(body) > maxAnswer {
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxAnswer>>20)
	}
	setBody(resp, body)
	return body, nil
}

func setBody(resp *http.Response, body []byte) {
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}

// Conditional sends each GET with the ETag of its last answer, and turns a 304 into that answer.
// It never answers without asking, so it is never stale. An ETag covers only the body, so the headers of
// the 304, which may now lead to a next page, replace those of the last answer.
func Conditional(next http.RoundTripper) http.RoundTripper {
	type answer struct {
		header http.Header
		body   []byte
	}
	cache := lru.NewFading[string, answer](cacheBytes)
	return TransportFunc(func(r *http.Request) (*http.Response, error) {
		key := r.Method + " " + r.URL.String()
		last, cached := cache.Get(key)
		if cached {
			r = r.Clone(r.Context())
			r.Header.Set("If-None-Match", last.header.Get("ETag"))
		}
		resp, err := next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		body, err := Buffer(resp)
		switch {
		case err != nil:
			return nil, err
		case cached && resp.StatusCode == http.StatusNotModified:
			header := last.header.Clone()
			maps.Copy(header, resp.Header)
			resp.StatusCode, resp.Status, resp.Header = http.StatusOK, "200 OK", header
			setBody(resp, last.body)
		case r.Method == http.MethodGet && resp.StatusCode == http.StatusOK && resp.Header.Get("ETag") != "":
			cache.Put(key, answer{resp.Header.Clone(), body}, cap(body)+entryBytes)
		}
		return resp, nil
	})
}
