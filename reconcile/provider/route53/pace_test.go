package route53_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/zones/record"
)

// direct hands each request to a handler, since a test on a fake clock cannot wait for the network.
type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Body == nil {
		r.Body = http.NoBody
	}
	answer := httptest.NewRecorder()
	d.ServeHTTP(answer, r)
	return answer.Result(), nil
}

// onFakeClock runs a test with a provider that has the default pace.
func (f *fixture) onFakeClock(t *testing.T, test func(*testing.T)) {
	transport := http.DefaultTransport
	http.DefaultTransport = direct{f.Server}
	defer func() { http.DefaultTransport = transport }()
	synctest.Test(t, func(t *testing.T) {
		var err error
		f.p, err = route53.New(route53.Options{URL: f.URL, AccessKeyID: fixed(route53test.AccessKeyID), SecretAccessKey: fixed(route53test.SecretAccessKey)})
		must(t, err)
		test(t)
	})
}

func TestManyUpdatesKeepToTheAccountsRate(t *testing.T) {
	for name, c := range map[string]struct{ left, othersPerSecond int }{
		"alone":               {left: 1500},
		"after another":       {left: 0},
		"beside a busy one":   {left: 0, othersPerSecond: 50},
		"beside a greedy one": {left: 0, othersPerSecond: 90},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			var records []string
			for i := range 2500 {
				f.Put(f.id, route53test.NewSet(fmt.Sprintf("n%d.%s", i, zone), "A", 300, "192.0.2.1"))
				records = append(records, fmt.Sprintf("n%d A 192.0.2.2", i))
			}
			f.onFakeClock(t, func(t *testing.T) {
				f.ThrottleChanges(c.left, c.othersPerSecond)
				f.sync(t, "exclusive", records...)
			})
			if name == "alone" && f.Writes() != 5 {
				t.Errorf("5,000 changes took %d writes, so some were throttled", f.Writes())
			}
		})
	}
}

func TestThrottledWriteGivesUpWithinTheControllersTimeout(t *testing.T) {
	f := start(t)
	var edits []provider.Edit
	for i := range 1000 {
		edits = append(edits, provider.Edit{After: new(record.NewSet(record.Name(fmt.Sprintf("n%d.%s", i, zone)), record.A, 300, "192.0.2.1"))})
	}
	f.onFakeClock(t, func(t *testing.T) {
		f.ThrottleChanges(0, 100)
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		expectError(t, f.p.Write(ctx, zone, edits), provider.ErrUnavailable, "Rate exceeded (tried 8 times)")
	})
}
