package httpapi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
)

const (
	maxAttempts    = 5
	defaultBackoff = 500 * time.Millisecond
	// maxWait is the longest wait between attempts. Anything longer is left to the next pass.
	maxWait = time.Minute
)

// Retry runs attempt, which sends its requests with Once or Call, until it succeeds or fails for good.
//
// A write whose answer was lost may still have been made. So attempt must read before it writes, or be
// harmless to repeat. After such a write, Retry turns ErrRefused and ErrStale into ErrUnavailable, because
// those two promise that nothing changed.
func (c *Client) Retry(ctx context.Context, attempt func() error) error {
	return c.retry(ctx, true, attempt)
}

func (c *Client) retry(ctx context.Context, repeatable bool, attempt func() error) error {
	maybeMade := false
	for count := 1; ; count++ {
		err := attempt()
		if maybeMade && (errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrStale)) {
			return &failure{kind: provider.ErrUnavailable, text: "an earlier attempt may have been made; then " + err.Error()}
		}
		failed, ok := errors.AsType[*failure](err)
		if !ok || !failed.transient || failed.maybeMade && !repeatable || ctx.Err() != nil {
			return err
		}
		maybeMade = maybeMade || failed.maybeMade
		switch {
		case failed.retryAfter > maxWait:
			return fmt.Errorf("%w (asked to wait %s)", err, failed.retryAfter.Round(time.Second))
		case count == maxAttempts:
			return fmt.Errorf("%w (tried %d times)", err, count)
		}
		backoff := delay.BackOff{First: c.options.Backoff, Max: maxWait}.After(count)
		if stopped := delay.Sleep(ctx, backoff+rand.N(backoff/4+1)); stopped != nil {
			return fmt.Errorf("%w (%w)", err, stopped)
		}
	}
}

// pacer spaces out all of a client's requests.
type pacer struct {
	limiter *rate.Limiter

	mu        sync.Mutex
	notBefore time.Time
}

func newPacer(perMinute int) *pacer { return &pacer{limiter: NewLimiter(perMinute)} }

// NewLimiter lets a third of a minute's requests go at once and spreads the rest, so that a small
// change is quick and no minute contains more than perMinute. 0 means no bound.
func NewLimiter(perMinute int) *rate.Limiter {
	if perMinute == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	burst := max(perMinute/3, 1)
	return rate.NewLimiter(rate.Limit(max(perMinute-burst, 1))/60, burst)
}

func (p *pacer) wait(ctx context.Context) error {
	p.mu.Lock()
	notBefore := p.notBefore
	p.mu.Unlock()
	if err := delay.Sleep(ctx, time.Until(notBefore)); err != nil {
		return err
	}
	return p.limiter.Wait(ctx)
}

// pause delays every request for as long as the server asked.
func (p *pacer) pause(wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until := time.Now().Add(wait); until.After(p.notBefore) {
		p.notBefore = until
	}
}

// parseRetryAfter reads seconds or a date. Anything else is 0.
func parseRetryAfter(text string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
