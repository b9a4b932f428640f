// Package wake lets one goroutine tell a loop that there is something to look at.
package wake

import (
	"context"
	"time"
)

// Signal wakes one loop. Any number of sends before the loop wakes count as one.
type Signal chan struct{}

// New returns a signal that has not been sent.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns true when the signal is sent or the timeout has passed, and false once ctx has ended.
func (s Signal) Wait(ctx context.Context, timeout time.Duration) bool {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-s:
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
