package cloudflare_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare/cloudflaretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
)

// readQuota reads the zone, and returns its quota and how much of that is unlisted.
func readQuota(t *testing.T, p *cloudflare.Provider) string {
	t.Helper()
	if _, err := p.Read(t.Context(), zone); err != nil {
		t.Error(err)
	}
	quota := p.Limits().Quota(zone)
	return fmt.Sprint(quota.Max, " less ", quota.Unlisted)
}

func TestQuotaIsAskedForSeldom(t *testing.T) {
	p, server := start(t, stored{Name: zone, Type: "NS", Content: "ns.example.net", TTL: 300}, address("a."+zone, "192.0.2.1"))
	var asked atomic.Int32
	server.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/usage") {
			asked.Add(1)
		}
		serve.ServeHTTP(w, r)
	}
	expect := func(when, want string, wantAsked int32) {
		t.Helper()
		if got := readQuota(t, p); got != want || asked.Load() != wantAsked {
			t.Errorf("%s: got %s after %d requests, want %s after %d", when, got, asked.Load(), want, wantAsked)
		}
	}
	unread := p.Limits()
	server.SetQuota(zone, 200)
	expect("at first", "200 less 1", 1)
	if quota := unread.Quota(zone); quota.Max != 0 {
		t.Errorf("limits that were handed out have changed to %d", quota.Max)
	}

	server.SetQuota(zone, 3)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { expect("at later reads", "200 less 1", 1) })
	}
	group.Wait()

	err := p.Write(t.Context(), zone, []provider.Edit{{After: addresses("192.0.2.1", "192.0.2.2")}})
	if !errors.Is(err, provider.ErrZoneFull) || len(server.Records(zone)) != 2 {
		t.Errorf("a write over the quota gave %v", err)
	}
	expect("after a refusal", "3 less 1", 2)
	if err := p.Write(t.Context(), zone, []provider.Edit{{After: addresses("192.0.2.1")}}); err != nil {
		t.Errorf("a write that fills the zone gave %v", err)
	}

	server.SetQuota(zone, 3500)
	server.SetPlan(zone, cloudflaretest.Pro)
	expect("on another plan", "3500 less 1", 3)
}

func TestAnswersAboutUsage(t *testing.T) {
	const unknown, earlier = "0 less 0", "200 less 0"
	result := func(fields string) string { return `{"success":true,"result":` + fields + `}` }
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{200, result(`{"record_quota":1000,"record_usage":4}`), "1000 less 3"},
		{200, result(`{"record_quota":1000}`), "1000 less 0"},
		{200, result(`{"record_quota":null,"record_usage":4}`), unknown},
		{200, result(`{"record_quota":-1,"record_usage":4}`), unknown},
		{200, result(`{"record_quota":1000,"record_usage":9223372036854775807}`), unknown},
		{200, result(`null`), unknown},
		{200, `{"success":false,"result":{"record_quota":5}}`, unknown},
		{403, `{"success":false,"errors":[{"code":10000,"message":"Authentication error"}]}`, unknown},
		{404, "404 page not found", unknown},
		{200, result(`{"record_quota":"many"}`), earlier},
		{200, result(`[]`), earlier},
		{200, "<html>", earlier},
		{429, "", earlier},
		{503, "", earlier},
	} {
		p, server := start(t, address(www, "192.0.2.1"))
		server.SetQuota(zone, 200)
		server.Intercept = standin.On("/usage", 2, 2, standin.Answer(test.status, test.body))
		readQuota(t, p)
		p.ExpireUsage(zone)
		for range 2 { // the second read does not ask
			if got := readQuota(t, p); got != test.want {
				t.Errorf("%d %s: got %s, want %s", test.status, test.body, got, test.want)
			}
		}
	}
}
