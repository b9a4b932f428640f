// Package delay has the two ways in which Zonegate waits: a sleep that a context can end, and
// exponential back-off. It is outside internal/ because the providers, the controller and the reports share it.
package delay

import (
	"context"
	"time"
)

// Sleep waits for d. It returns the context's error if the context has ended, and nil otherwise.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// BackOff is a pause that starts at First and doubles with each further failure, up to Max.
type BackOff struct {
	First, Max time.Duration
}

// After returns the pause that follows the given number of failures in a row.
func (b BackOff) After(failures int) time.Duration {
	pause := b.First
	for ; failures > 1 && pause < b.Max; failures-- {
		pause *= 2
	}
	return min(pause, b.Max)
}
