package route53

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/time/rate"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
)

// An account has a bucket of changes beside that of requests. Each CREATE and each DELETE takes one from it.
const (
	changeBurst              = 1500
	changesPerSecond         = 100
	accountRequestsPerMinute = 600
)

// With these, the waits for the largest batch add up to less than two and a half minutes, and the controller allows a call three.
const (
	maxThrottledAttempts = 8
	maxThrottledWait     = 18 * time.Second
)

// pace keeps writes within the account's rate of changes.
type pace struct {
	changes *rate.Limiter
	// backoff is the shortest wait after a throttled request.
	backoff time.Duration
}

// newPace takes a rate of requests above an account's default to mean that its rate of changes is raised as much.
func newPace(requestsPerMinute int, backoff time.Duration) *pace {
	raised := max(float64(requestsPerMinute)/accountRequestsPerMinute, 1)
	return &pace{changes: rate.NewLimiter(rate.Limit(changesPerSecond*raised), changeBurst), backoff: backoff}
}

// wait returns when our own use of the bucket leaves room for the changes.
func (p *pace) wait(ctx context.Context, changes int) error {
	ticket := p.changes.ReserveN(time.Now(), min(changes, changeBurst))
	if err := delay.Sleep(ctx, ticket.Delay()); err != nil {
		ticket.Cancel()
		return fmt.Errorf("%w: not sent: %w", provider.ErrUnavailable, err)
	}
	return nil
}

// outlastThrottling repeats a request that has the given number of changes for as long as it is throttled. Other
// clients draw on the same buckets unseen, so the first wait is the time that an empty bucket needs to hold the changes.
func (p *pace) outlastThrottling(ctx context.Context, changes int, attempt func() error) error {
	refill := time.Duration(changes) * time.Second / changesPerSecond
	backOff := delay.BackOff{First: max(refill, p.backoff), Max: maxThrottledWait}
	for count := 1; ; count++ {
		err := attempt()
		if !httpapi.HasCode(err, throttled) {
			return err
		}
		err = httpapi.WithKind(err, provider.ErrUnavailable)
		if count == maxThrottledAttempts {
			return fmt.Errorf("%w (tried %d times)", err, count)
		}
		wait := backOff.After(count)
		if stopped := delay.Sleep(ctx, wait+rand.N(wait/4+1)); stopped != nil {
			return fmt.Errorf("%w (%w)", err, stopped)
		}
	}
}
