package reconcile_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// lateLister lists old until the time current, and the zone as it is from then on.
type lateLister struct {
	provider.Provider
	old     []record.Set
	current time.Time
	reads   int
}

func (l *lateLister) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	l.reads++
	if time.Now().Before(l.current) {
		return l.old, nil
	}
	return l.Provider.Read(ctx, zone)
}

func TestLateListingIsWaitedFor(t *testing.T) {
	const applied = "create x A; update y A; delete z A"
	for name, c := range map[string]struct {
		lag, most time.Duration
		reads     int
		want      string
	}{
		"no lag":      {reads: 1, want: applied},
		"ten seconds": {lag: 10 * time.Second, most: 15 * time.Second, reads: 8, want: applied},
		"never listed": {lag: time.Hour, most: 35 * time.Second, reads: 12,
			want: "create x A failed; update y A failed; delete z A failed; not-converging; not-converging; not-converging"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, "", provider.Limits{})
				w.sync(file("y A 192.0.2.1", "z A 192.0.2.1"))
				w.files["a"] = file(xA, "y A 192.0.2.2")
				start := time.Now()
				late := &lateLister{Provider: w.Memory, old: w.Sets(zone), current: start.Add(c.lag)}
				w.want(reconcile.Apply(t.Context(), late, w.plan(), nil).Plan, c.want)
				if took := time.Since(start); took > c.most || late.reads != c.reads {
					t.Errorf("it took %s and %d reads", took, late.reads)
				}
			})
		})
	}
}

func TestHalfListedSetIsWaitedForAndAlteredOneIsNot(t *testing.T) {
	const both = "zones: {e.com: {records: [{name: x, type: A, values: [192.0.2.2, 192.0.2.3]}]}}"
	for listed, want := range map[string]string{"192.0.2.2": "update x A", "192.0.2.9": "update x A failed; not-converging"} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, exclusive, provider.Limits{})
			w.sync(file(xA))
			w.files["a"] = both
			late := &lateLister{Provider: w.Memory, old: []record.Set{set("x", "A", listed)}, current: time.Now().Add(time.Second)}
			w.want(reconcile.Apply(t.Context(), late, w.plan(), nil).Plan, want)
		})
	}
}
