package cloudflare_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare/cloudflaretest"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone = "example.com"
	www  = "www." + zone
)

type stored = cloudflaretest.Record

func connect(t *testing.T, server *cloudflaretest.Server, token string) *cloudflare.Provider {
	t.Helper()
	p, err := cloudflare.New(cloudflare.Options{
		Token: func(context.Context) (string, error) { return token, nil }, URL: server.URL, RequestsPerMinute: 6_000_000,
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T, records ...stored) (*cloudflare.Provider, *cloudflaretest.Server) {
	server := cloudflaretest.NewServer(t, zone)
	server.Put(zone, records...)
	return connect(t, server, cloudflaretest.Token), server
}

func address(name, value string) stored {
	return stored{Name: name, Type: "A", Content: value, TTL: 300}
}

func addresses(values ...string) *record.Set {
	return new(record.NewSet(www, record.A, 300, values...))
}

func TestConformance(t *testing.T) {
	const wrong = "wrong-s3cret"
	for _, perPage := range []int{0, 7} {
		t.Run(fmt.Sprint("pages of ", perPage), func(t *testing.T) {
			p, server := start(t,
				stored{Name: "key." + zone, Type: "CERT", Content: "1 0 0 AAAA", TTL: 1},
				stored{Name: "worker." + zone, Type: "AAAA", Content: "100::", TTL: 1, Proxied: true, Meta: cloudflaretest.Meta{ReadOnly: true}})
			server.MaxPerPage = perPage
			providertest.Run(t, providertest.Harness{
				Provider: p, Zone: zone, MissingZone: "example.org", WrongCredential: connect(t, server, wrong), WrongSecret: wrong, SkipBulk: perPage != 0,
			})
		})
	}
}

func TestRead(t *testing.T) {
	p, _ := start(t,
		stored{Name: zone, Type: "CNAME", Content: "LB.example.net", TTL: 1, Proxied: true},
		stored{Name: zone, Type: "MX", Content: ".", Priority: new(0), TTL: 1},
		stored{Name: zone, Type: "NS", Content: "ns.example.net", TTL: 60},
		stored{Name: zone, Type: "TXT", Content: `say "hi" \`, TTL: 600},
		stored{Name: zone, Type: "TXT", Content: `"a" "b"`, TTL: 1},
		stored{Name: "bücher." + zone, Type: "A", Content: "192.0.2.1", TTL: 60},
		stored{Name: "no-data." + zone, Type: "SRV", Content: "5 443 example.net", TTL: 60},
		stored{Name: "no-priority." + zone, Type: "MX", Content: "mail.example.net", TTL: 60})
	sets, err := p.Read(t.Context(), zone)
	var got []string
	for _, set := range sets {
		got = append(got, fmt.Sprint(set.Key(), " ", set.Values, " ", set.Serving(), " ", set.Opaque))
	}
	want := []string{
		"example.com ALIAS [lb.example.net.] TTL auto, proxied false",
		"example.com MX [0 .] TTL auto false",
		`example.com TXT [ab say "hi" \] TTL 300 false`,
		"no-data.example.com SRV [5 443 example.net] TTL 60 true",
		"no-priority.example.com MX [mail.example.net] TTL 60 true",
		"xn--bcher-kva.example.com A [192.0.2.1] TTL 60 false",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestZonesOfOneName(t *testing.T) {
	p, server := start(t, address(www, "192.0.2.1"))
	server.AddZone(zone, "pending")
	if sets, err := p.Read(t.Context(), zone); err != nil || len(sets) != 1 {
		t.Errorf("beside a pending zone: %v, %v", sets, err)
	}
	server.AddZone(zone, "active")
	if _, err := p.Read(t.Context(), zone); !errors.Is(err, provider.ErrUnavailable) {
		t.Errorf("with two active zones: %v", err)
	}
}

func TestListingThatShifts(t *testing.T) {
	for _, shifts := range []int32{1, 100} {
		p, server := start(t)
		for i := range 5 {
			server.Put(zone, address(fmt.Sprintf("h%d.%s", i, zone), "192.0.2.1"))
		}
		server.MaxPerPage = 3
		var made atomic.Int32
		server.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if r.FormValue("page") == "2" && made.Add(1) <= shifts { // every count stays right
				server.Delete(zone, server.Records(zone)[0].Name)
				server.Put(zone, address(fmt.Sprintf("n%d.%s", made.Load(), zone), "192.0.2.1"))
			}
			serve.ServeHTTP(w, r)
		}
		sets, err := p.Read(t.Context(), zone)
		if shifts == 1 && (err != nil || len(sets) != 5 || sets[2].Name != "h3."+zone) || shifts > 1 && (sets != nil || !errors.Is(err, provider.ErrUnavailable)) {
			t.Errorf("%d shifts: got %v, %v", shifts, sets, err)
		}
	}
}

func TestListingThatEndsEarly(t *testing.T) {
	const one = `{"id":"1","name":"a.example.com","type":"A","content":"192.0.2.1","ttl":1}`
	for _, body := range []string{
		`{"success":true,"result":[],"result_info":{"total_count":2}}`,
		`{"success":true,"result":[` + one + `],"result_info":{"total_count":2}}`,
		`{"success":true,"result":[` + one + `],"result_info":{"total_count":0}}`,
		`{"success":true,"result":[{}],"result_info":{"total_count":1}}`,
		`{"success":false,"result":[],"result_info":{"total_count":0}}`,
		`{"success":true,"result":[]}`, `{"success":true,"result":[` + one, `{}`, `null`, `<html>`,
	} {
		p, server := start(t)
		server.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/zones") {
				serve.ServeHTTP(w, r)
			} else {
				_, _ = io.WriteString(w, body)
			}
		}
		if sets, err := p.Read(t.Context(), zone); sets != nil || !errors.Is(err, provider.ErrUnavailable) {
			t.Errorf("%s: got %v, %v", body, sets, err)
		}
	}
}

func TestAnswersToAWrite(t *testing.T) {
	for name, test := range map[string]struct {
		status, code int
		retryAfter   string
		// times is how many batches get the answer, and made whether they take effect all the same.
		times, wantSent int32
		made            bool
		want            error
	}{
		"rate limit":       {status: 429, code: 971, times: 2, wantSent: 3},
		"blocked":          {status: 429, code: 971, retryAfter: "300", times: 9, wantSent: 1, want: provider.ErrUnavailable},
		"brief outage":     {status: 503, times: 1, wantSent: 2},
		"outage":           {status: 503, times: 9, wantSent: 5, want: provider.ErrUnavailable},
		"lost answer":      {status: 504, times: 1, made: true, wantSent: 1},
		"200, no success":  {status: 200, times: 9, wantSent: 5, want: provider.ErrUnavailable},
		"read-only token":  {status: 403, code: 10000, times: 9, wantSent: 1, want: provider.ErrAuth},
		"malformed token":  {status: 400, code: 6003, times: 9, wantSent: 1, want: provider.ErrAuth},
		"quota":            {status: 400, code: 81045, times: 9, wantSent: 1, want: provider.ErrZoneFull},
		"barred domain":    {status: 403, code: 1038, times: 9, wantSent: 1, want: provider.ErrZoneRefused},
		"record is gone":   {status: 404, code: 81044, times: 9, wantSent: 1, want: provider.ErrStale},
		"record has come":  {status: 400, code: 81058, times: 9, wantSent: 1, want: provider.ErrStale},
		"the zone is gone": {status: 404, code: 7003, times: 9, wantSent: 1, want: provider.ErrUnavailable},
	} {
		p, server := start(t)
		var sent atomic.Int32
		server.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if r.Method != http.MethodPost || sent.Add(1) > test.times {
				serve.ServeHTTP(w, r)
				return
			}
			if test.made {
				serve.ServeHTTP(httptest.NewRecorder(), r)
			}
			w.Header().Set("Retry-After", test.retryAfter)
			w.WriteHeader(test.status)
			_, _ = fmt.Fprintf(w, `{"success":false,"errors":[{"code":%d,"message":"no to %s"}]}`, test.code, cloudflaretest.Token)
		}
		err := p.Write(t.Context(), zone, []provider.Edit{{After: addresses("192.0.2.1")}})
		if live := server.Records(zone); !errors.Is(err, test.want) || sent.Load() != test.wantSent || (len(live) == 1) != (err == nil) ||
			strings.Contains(fmt.Sprint(err), cloudflaretest.Token) {
			t.Errorf("%s: got %v after %d batches, and the zone %v", name, err, sent.Load(), live)
		}
	}
}

func TestUpdateTouchesOnlyWhatChanges(t *testing.T) {
	p, server := start(t, address(www, "192.0.2.1"), address(www, "192.0.2.2"), address(www, "192.0.2.3"))
	before := addresses("192.0.2.1", "192.0.2.2", "192.0.2.3")
	for _, step := range []struct {
		after *record.Set
		want  []string
	}{
		{addresses("192.0.2.2", "192.0.2.4"), []string{"delete A 192.0.2.3", "patch A 192.0.2.4"}},
		{addresses("192.0.2.2", "192.0.2.4", "192.0.2.5"), []string{"post A 192.0.2.5"}},
	} {
		err := p.Write(t.Context(), zone, []provider.Edit{{Before: before, After: step.after}})
		if got := server.Operations(); err != nil || !slices.Equal(got, step.want) {
			t.Fatalf("got %q, %v; want %q", got, err, step.want)
		}
		before = step.after
	}
}

func TestStaleEditChangesNothing(t *testing.T) {
	proxied := stored{Name: www, Type: "A", Content: "192.0.2.1", TTL: 1, Proxied: true}
	other := record.NewSet("other."+zone, record.A, 300, "192.0.2.1")
	for _, edit := range []provider.Edit{
		{After: addresses("192.0.2.2")}, {Before: addresses("192.0.2.1")}, {Before: addresses("192.0.2.1"), After: addresses("192.0.2.2")},
	} {
		p, server := start(t, proxied)
		err := p.Write(t.Context(), zone, []provider.Edit{{After: &other}, edit})
		if done := server.Operations(); !errors.Is(err, provider.ErrStale) || done != nil {
			t.Errorf("got %v after %q", err, done)
		}
	}
}

func TestLimits(t *testing.T) {
	p, _ := start(t)
	limits := p.Limits()
	proxiedText := record.NewSet(www, record.TXT, 300, "a")
	proxiedText.Proxied = record.On
	for want, set := range map[string]record.Set{
		"only at the apex": record.NewSet(www, record.ALIAS, 300, "example.net."),
		"has no SPF":       record.NewSet(www, record.SPF, 300, "v=spf1 -all"),
		"from 60 to 86400": record.NewSet(www, record.A, 1, "192.0.2.1"),
		"at most 8192":     record.NewSet(www, record.TXT, 300, strings.Repeat("a", 3000), strings.Repeat("b", 3000), strings.Repeat("c", 3000)),
		"not UTF-8":        record.NewSet(www, record.CAA, 300, `0 issue "\255"`),
		"proxies only":     proxiedText,
	} {
		if err := limits.Check(zone, &set); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
