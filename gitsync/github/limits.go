package github

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// limitError is a request that a rate limit stopped, so that it had no effect.
type limitError struct {
	what  string
	until time.Time
}

func (e limitError) Error() string {
	return fmt.Sprintf("%s: waiting until %s", e.what, e.until.UTC().Format(time.RFC3339))
}

// gate fails requests at once, without sending them, while GitHub has said to wait.
type gate struct {
	next http.RoundTripper
	now  func() time.Time

	mu     sync.Mutex
	closed limitError
	// strikes counts the refusals in a row that did not say how long to wait.
	strikes int
}

func (g *gate) RoundTrip(r *http.Request) (*http.Response, error) {
	g.mu.Lock()
	closed := g.closed
	g.mu.Unlock()
	if g.now().Before(closed.until) {
		return nil, closed
	}
	resp, err := g.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, err := forgehttp.Buffer(resp)
	if err != nil {
		return nil, err
	}
	if err := g.observe(resp, body); err != nil {
		return nil, err
	}
	// If go-github saw this header it would block requests too, by the local clock, which may be wrong.
	resp.Header.Del("X-RateLimit-Reset")
	return resp, nil
}

// observe closes the gate if the answer says to, and fails if the answer is itself a refusal.
func (g *gate) observe(resp *http.Response, body []byte) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	retryAfter, retryErr := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31)
	reset, resetErr := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	spent := resp.Header.Get("X-RateLimit-Remaining") == "0"
	refused := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden &&
		(spent || retryErr == nil || bytes.Contains(body, []byte("rate limit")) || bytes.Contains(body, []byte("abuse")))

	now, what := g.now(), "GitHub's secondary rate limit is reached"
	var wait time.Duration
	switch {
	case refused && retryErr == nil:
		wait = time.Duration(retryAfter) * time.Second
	case spent && resetErr == nil:
		theirNow, err := http.ParseTime(resp.Header.Get("Date"))
		if err != nil {
			theirNow = now
		}
		what, wait = "GitHub's hourly rate limit is reached", time.Unix(reset, 0).Sub(theirNow)
	case refused:
		wait = time.Minute << min(g.strikes, 4)
		g.strikes++
	default:
		// Reads may pass while writes are limited, so only a write ends the back-off.
		if resp.StatusCode == http.StatusCreated {
			g.strikes = 0
		}
		return nil
	}
	if until := now.Add(min(max(wait, time.Second), time.Hour)); until.After(g.closed.until) {
		g.closed = limitError{what: what, until: until}
	}
	if refused {
		return g.closed
	}
	return nil
}
