package httpapi

import (
	"cmp"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
)

// Hosted describes the API of a hosted service, whose address and pace the operator may override.
type Hosted struct {
	// DefaultURL is the service's scheme and host.
	DefaultURL string
	// Path is what all of the API's paths begin with.
	Path                     string
	DefaultRequestsPerMinute int
	// BackoffRequests gives the wait before the first retry, as the time that so many requests may take. The waits
	// thus scale with the pace, and a test against a stand-in is quick.
	BackoffRequests int
	// Explain is as in Options.
	Explain func(body []byte) Explanation
}

// Connect checks the operator's settings and returns a client. An empty origin and a perMinute of 0 mean the
// defaults. It does no I/O.
func (h Hosted) Connect(origin string, credential provider.Credential, perMinute int) (*Client, error) {
	origin, err := Origin(cmp.Or(origin, h.DefaultURL), h.DefaultURL)
	if err != nil {
		return nil, err
	}
	perMinute = cmp.Or(perMinute, h.DefaultRequestsPerMinute)
	return New(Options{
		URL:               origin + h.Path,
		Credential:        credential,
		Explain:           h.Explain,
		RequestsPerMinute: perMinute,
		Backoff:           time.Duration(h.BackoffRequests) * time.Minute / time.Duration(perMinute),
	})
}

// Backoff returns the wait before the first retry.
func (c *Client) Backoff() time.Duration { return c.options.Backoff }
