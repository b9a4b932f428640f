package cloudflare_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/cloudflare/cloudflaretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/zones/record"
)

func TestNamesAreAsListed(t *testing.T) {
	for way, arrange := range map[string]func(*cloudflaretest.Server){
		"usual":       func(*cloudflaretest.Server) {},
		"small pages": func(s *cloudflaretest.Server) { s.MaxPerPage = 2 },
		"the filter is ignored": func(s *cloudflaretest.Server) {
			s.Intercept = standin.On(`dns_records\?`, 1, 1000, func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
				query := r.URL.Query()
				query.Del("name")
				r.URL.RawQuery = query.Encode()
				serve.ServeHTTP(w, r)
			})
		},
	} {
		t.Run(way, func(t *testing.T) {
			p, server := start(t,
				stored{Name: zone, Type: "CNAME", Content: "LB.example.net", TTL: 1, Proxied: true},
				stored{Name: zone, Type: "NS", Content: "ns.example.net", TTL: 60},
				stored{Name: zone, Type: "TXT", Content: `"a" "b"`, TTL: 1},
				address(www, "192.0.2.1"), address("WWW."+zone, "192.0.2.2"), address(www, "192.0.2.3"), address(www, "192.0.2.4"),
				stored{Name: www, Type: "A", Content: "192.0.2.5", TTL: 1, Proxied: true},
				address("*."+zone, "192.0.2.6"), address("*.a."+zone, "192.0.2.7"), address("bücher."+zone, "192.0.2.8"),
				stored{Name: "_sip+d2t._tcp." + zone, Type: "SRV", Content: "5 443 example.net", TTL: 60},
				stored{Name: "worker." + zone, Type: "AAAA", Content: "100::", TTL: 1, Proxied: true, Meta: cloudflaretest.Meta{ReadOnly: true}})
			arrange(server)
			fixture.WantNamesAsListed(t, p, fixture.Read(t, p), zone, www, "*."+zone, "*.a."+zone, "a."+zone, "xn--bcher-kva."+zone,
				"_sip+d2t._tcp."+zone, "worker."+zone, "absent."+zone)
		})
	}
}

func TestNamesThatAreLeftToRead(t *testing.T) {
	p, _ := start(t, address(www, "192.0.2.1"))
	if _, err := p.ReadNames(t.Context(), zone, []record.Name{www}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("before the zone is read: %v", err)
	}
	fixture.Read(t, p)
	for _, name := range []record.Name{"a,b." + zone, "contains:w." + zone, `a\032b.` + zone, ""} {
		if _, err := p.ReadNames(t.Context(), zone, []record.Name{name}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestNameIsNeverTakenForEmpty(t *testing.T) {
	answer := func(status int, body string) func(*cloudflaretest.Server) {
		return func(s *cloudflaretest.Server) { s.Intercept = standin.On("", 1, 1000, standin.Answer(status, body)) }
	}
	for name, test := range map[string]struct {
		fault func(*cloudflaretest.Server)
		want  error
		// leftToRead is true if only a look-up of the zone can tell what is wrong.
		leftToRead bool
	}{
		"the zone is gone":        {fault: func(s *cloudflaretest.Server) { s.RemoveZone(zone) }, want: provider.ErrUnavailable, leftToRead: true},
		"the token lost the zone": {fault: func(s *cloudflaretest.Server) { s.RevokeZone(zone) }, want: provider.ErrAuth, leftToRead: true},
		"a malformed token":       {fault: answer(400, `{"errors":[{"code":6003}]}`), want: provider.ErrAuth, leftToRead: true},
		"a rate limit":            {fault: answer(429, ""), want: provider.ErrUnavailable},
		"no success":              {fault: answer(200, `{"success":false,"result":[],"result_info":{"total_count":0}}`), want: provider.ErrUnavailable},
		"no count":                {fault: answer(200, `{"success":true,"result":[]}`), want: provider.ErrUnavailable},
		"fewer than counted":      {fault: answer(200, `{"success":true,"result":[],"result_info":{"total_count":1}}`), want: provider.ErrUnavailable},
	} {
		p, server := start(t, address(www, "192.0.2.1"))
		fixture.Read(t, p)
		test.fault(server)
		_, err := p.ReadNames(t.Context(), zone, []record.Name{www})
		if !errors.Is(err, test.want) || errors.Is(err, errors.ErrUnsupported) != test.leftToRead {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestZoneThatIsMadeAgain(t *testing.T) {
	p, server := start(t, address(www, "192.0.2.1"))
	remake := func() {
		server.RemoveZone(zone)
		server.AddZone(zone, "active")
	}
	fixture.Read(t, p)
	remake()
	for range 2 {
		if sets, err := p.ReadNames(t.Context(), zone, []record.Name{www}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("the new zone was taken for the one that was listed: %v, %v", sets, err)
		}
	}
	fixture.WantNamesAsListed(t, p, fixture.Read(t, p), www)

	remake()
	if err := fixture.Write(t, p, nil, addresses("192.0.2.2")); !errors.Is(err, provider.ErrUnavailable) {
		t.Errorf("a write to the old zone gave %v", err)
	}
	if err := fixture.Write(t, p, nil, addresses("192.0.2.2")); err != nil || len(server.Records(zone)) != 1 {
		t.Errorf("the next write gave %v", err)
	}
}

func TestOneUpdateCostsSixRequests(t *testing.T) {
	p, server := start(t, address(www, "192.0.2.1"))
	for i := range 300 {
		server.Put(zone, address(fmt.Sprintf("h%d.%s", i, zone), "192.0.2.1"))
	}
	server.MaxPerPage = 100
	fixture.Read(t, p)
	var sent atomic.Int32
	server.Intercept = func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		sent.Add(1)
		serve.ServeHTTP(w, r)
	}
	fixture.UpdateByName(t, p, addresses("192.0.2.2"))
	if sent.Load() > 6 {
		t.Errorf("it took %d requests", sent.Load())
	}
}
