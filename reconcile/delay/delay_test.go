package delay_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
)

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		if err := delay.Sleep(ctx, time.Second); err != nil || time.Since(start) != time.Second {
			t.Errorf("a whole sleep: %v after %v", err, time.Since(start))
		}
		if err := delay.Sleep(ctx, time.Hour); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Minute {
			t.Errorf("a sleep that is cut short: %v after %v", err, time.Since(start))
		}
	})
}

func TestBackOff(t *testing.T) {
	backOff := delay.BackOff{First: time.Second, Max: 5 * time.Second}
	for failures, want := range map[int]time.Duration{0: time.Second, 1: time.Second, 2: 2 * time.Second, 3: 4 * time.Second, 4: 5 * time.Second, 1000: 5 * time.Second} {
		if got := backOff.After(failures); got != want {
			t.Errorf("after %d failures: got %v, want %v", failures, got, want)
		}
	}
}
