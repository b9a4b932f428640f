package route53_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/zones/record"
)

func (f *fixture) quota(t *testing.T) provider.Quota {
	f.read(t)
	limits := f.p.Limits()
	return limits.QuotaOf(zone)
}

func TestQuotaCountsAsRoute53Does(t *testing.T) {
	f := start(t, weighted("a"), weighted("b"), weighted("c"), route53test.NewSet("two."+zone, "A", 60, "192.0.2.1", "192.0.2.2"),
		alias("four", "A", alb, albZone, false), alias("both", "A", alb, albZone, false), alias("both", "AAAA", alb, albZone, false))
	f.SetQuota(f.id, 11)
	early := f.p.Limits()
	quota := f.quota(t)
	used := quota.Unlisted
	for _, set := range f.read(t) {
		used += quota.SizeOf(&set)
	}
	if quota.Max != 11 || used != 9 || early.QuotaOf(zone).Max != 0 {
		t.Errorf("got %d of %d, and %d in the limits from before the read", used, quota.Max, early.QuotaOf(zone).Max)
	}
	if quota.SizeOf(www(record.ALIAS, alb)) != 2 || quota.SizeOf(www(record.ALIAS, bucket)) != 1 {
		t.Error("a new ALIAS must count once for each type")
	}
}

func TestQuotaIsAskedForSeldomAndMayBeRefused(t *testing.T) {
	f := start(t)
	asked, fault := 0, &route53test.Fault{Status: http.StatusForbidden, Code: "AccessDenied"}
	f.Inject(func(r *http.Request) *route53test.Fault {
		if !strings.Contains(r.URL.Path, "hostedzonelimit") {
			return nil
		}
		asked++
		return fault
	})
	f.onFakeClock(t, func(t *testing.T) {
		expect := func(wantMax, wantAsked int) {
			t.Helper()
			if got := f.quota(t).Max; got != wantMax || asked != wantAsked {
				t.Errorf("got %d after %d questions, want %d after %d", got, asked, wantMax, wantAsked)
			}
		}
		expect(0, 1)
		expect(0, 1)
		fault = nil
		time.Sleep(time.Hour)
		expect(10_000, 2)

		f.SetQuota(f.id, 2)
		expect(10_000, 2)
		expectError(t, f.write(t, nil, www(record.A, "192.0.2.1")), provider.ErrZoneFull, "limit of 2")
		expect(2, 3)
	})
}

func TestOtherLimitsAreNotAFullZone(t *testing.T) {
	for _, message := range []string{
		"[Number of records limit of 1000 exceeded.]",
		"[Invalid Resource Record: 'FATAL problem encountered with 'the limit of record sets'']",
		"[RRSet with DNS name limit.rrsets.example.com. is not permitted]",
	} {
		f := start(t)
		f.failWrites(route53test.Fault{Status: http.StatusBadRequest, Code: "InvalidChangeBatch", Message: message})
		if err := f.write(t, nil, www(record.A, "192.0.2.1")); !errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrZoneFull) {
			t.Errorf("got %v", err)
		}
	}
}
