package gitlab

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// maxWait bounds how long one answer can stop all requests.
const maxWait = time.Hour

// rateLimit fails requests at once, without sending them, for as long as GitLab has said to wait. A 429 without Retry-After is
// the limit of one kind of request, such as new notes, and stops no others.
type rateLimit struct {
	next  http.RoundTripper
	now   func() time.Time
	until atomic.Pointer[time.Time]
}

func (l *rateLimit) RoundTrip(r *http.Request) (*http.Response, error) {
	if until := l.until.Load(); until != nil && l.now().Before(*until) {
		message := fmt.Sprintf("the rate limit is reached: waiting until %s", until.UTC().Format(time.RFC3339))
		return nil, &forgehttp.StatusError{Code: http.StatusTooManyRequests, Message: message}
	}
	resp, err := l.next.RoundTrip(r)
	if err != nil || resp.StatusCode != http.StatusTooManyRequests {
		return resp, err
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		until := l.now().Add(min(time.Duration(seconds)*time.Second, maxWait))
		l.until.Store(&until)
	}
	return resp, nil
}
