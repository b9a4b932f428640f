package powerdns_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns"
	"github.com/zonegate/zonegate/reconcile/provider/powerdns/pdnstest"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone     = record.Name("example.test")
	zonePath = "/zones/example.test."
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(url, token string) *powerdns.Provider {
	return must(powerdns.New(powerdns.Options{URL: url, Token: func(context.Context) (string, error) { return token, nil }}))
}

func set(label string, typ record.Type, text string) *record.Set {
	return new(record.NewSet(record.Name(label)+"."+zone, typ, 300, must(record.ParseValue(typ, text, zone))))
}

func write(t *testing.T, p provider.Provider, want error, edits ...provider.Edit) {
	t.Helper()
	if err := p.Write(t.Context(), zone, edits); !errors.Is(err, want) {
		t.Errorf("Write gave %v, want %v", err, want)
	}
}

func TestConformance(t *testing.T) {
	s := pdnstest.Start(t, zone)
	must(s.Call(http.MethodPatch, zonePath, `{"rrsets": [
		{"name": "odd.example.test.", "type": "HINFO", "ttl": 60, "changetype": "REPLACE", "records": [{"content": "\"a\" \"b\"", "disabled": false}]},
		{"name": "off.example.test.", "type": "A", "ttl": 60, "changetype": "REPLACE", "records": [{"content": "192.0.2.1", "disabled": true}]}]}`))
	providertest.Run(t, providertest.Harness{
		Provider: open(s.URL, s.Token), Zone: zone, MissingZone: "missing.test",
		WrongCredential: open(s.URL, "not-the-key"), WrongSecret: "not-the-key",
	})
}

func TestValuesAreServedAsDeclared(t *testing.T) {
	s := pdnstest.Start(t, zone)
	p := open(s.URL, s.Token)
	for i, text := range []string{
		"LOC 0 0 0 N 0 0 0 E 0m", "LOC 51 30 12.748 N 0 7 39.611 W -24.35m 0.5m 0m 90000m", "LOC 1 1 1.001 S 179 59 59.999 W 0.29m",
		"LOC 52 0 0 N 4 30 0 E 1m", "LOC 52 22 0 N 4 53 0 E 1m",
		"HTTPS 0 example.net", "HTTPS 1 . port=8443 no-default-alpn alpn=h2 mandatory=port,alpn ech=AAEC key65400=x",
		"HTTPS 1 . alpn=h2 ohttp mandatory=ohttp", "SVCB 1 . alpn=h2 dohpath=/q{?dns} ipv6hint=::1:0", "LOC 34 23 0 N 19 27 0 E 1m",
		`NAPTR 100 10 "U" "E2U+sip" "!^\\+44(.*)$!sip:\\1@example.net!" .`,
		"SVCB 1 . ipv4hint=192.0.2.2,192.0.2.1", "MX 0 .", "SRV 0 0 0 .", `CAA 0 issue ";"`, "CNAME _a._b.example.net",
		`TXT café "q" \ <&>`, "TXT " + strings.Repeat("x", 60000),
	} {
		typ, value, _ := strings.Cut(text, " ")
		want := set(fmt.Sprint("v", i), record.Type(typ), value)
		write(t, p, nil, provider.Edit{After: want})
		if !slices.ContainsFunc(must(p.Read(t.Context(), zone)), func(live record.Set) bool { return live.Key() == want.Key() && live.Same(want) }) {
			t.Errorf("%.90s does not read back", text)
		}
		if got, err := s.Query(want.Name, want.Type); err != nil || !slices.Equal(got, want.Values) {
			t.Errorf("%.90s is served as %.90q, %v", text, got, err)
		}
	}
}

func TestLimitsForetellRefusals(t *testing.T) {
	s := pdnstest.Start(t, zone)
	limits := open(s.URL, s.Token).Limits()
	for _, bad := range []*record.Set{
		set("a", record.MX, "10 _mx.example.net"), set("a", record.SRV, "0 0 1 a_b.example.net"), set("_sip+d2t", record.A, "192.0.2.1"),
		set("a", record.HTTPS, `1 . key667=";"`), set("a", record.LOC, "0 N 0 E 0m 90000000m"),
	} {
		_, err := s.Call(http.MethodPatch, zonePath, fmt.Sprintf(
			`{"rrsets": [{"name": %q, "type": %q, "ttl": 60, "changetype": "REPLACE", "records": [{"content": %q, "disabled": false}]}]}`, bad.Name.FQDN(), bad.Type, bad.Values[0]))
		if foretold := limits.Check(zone, bad); err == nil || foretold == nil {
			t.Errorf("%s: the server says %v and the limits say %v", bad.Values, err, foretold)
		}
	}
}

// A set that is readable only once it is respelt was Opaque to the first release, which left it alone.
func TestRespeltSetsNeedAMark(t *testing.T) {
	s := pdnstest.Start(t, zone)
	p := open(s.URL, s.Token)
	needsMark := p.Limits().NeedsMark
	respelt := map[record.Name]bool{}
	for i, text := range []string{
		`HTTPS 1 . alpn=h2 key8=""`, `SVCB 1 . key7="/q{?dns}"`, `HTTPS 1 . alpn=h2 key9="x"`,
		"LOC 34 22 60.000 N 4 0 0.000 E 1.00m 1.00m 1.00m 1.00m", "LOC 34 30 0.000 N 4 0 0.000 E 60.00m 1.00m 1.00m 1.00m",
	} {
		typ, content, _ := strings.Cut(text, " ")
		name := record.Name(fmt.Sprint("v", i, ".", zone))
		must(s.Call(http.MethodPatch, zonePath, fmt.Sprintf(
			`{"rrsets": [{"name": %q, "type": %q, "ttl": 60, "changetype": "REPLACE", "records": [{"content": %q, "disabled": false}]}]}`, name.FQDN(), typ, content)))
		respelt[name] = record.LiveSet(string(name), record.Type(typ), 60, []string{content}, zone).Opaque
	}
	marked := 0
	for _, live := range must(p.Read(t.Context(), zone)) {
		if live.Opaque || needsMark(zone, &live) != respelt[live.Name] {
			t.Errorf("%s: opaque is %t, and it needs a mark: %t", live.Values, live.Opaque, needsMark(zone, &live))
		}
		if respelt[live.Name] {
			marked++
		}
	}
	if marked != 3 {
		t.Errorf("%d sets are respelt, want 3", marked)
	}
}

func TestOthersWorkSurvives(t *testing.T) {
	s := pdnstest.Start(t, zone)
	p := open(s.URL, s.Token)
	must(s.Call(http.MethodPatch, zonePath, `{"rrsets": [
		{"name": "half.example.test.", "type": "A", "ttl": 300, "changetype": "REPLACE",
		 "records": [{"content": "192.0.2.1", "disabled": false}, {"content": "192.0.2.77", "disabled": true}]},
		{"name": "noted.example.test.", "type": "A", "changetype": "REPLACE", "comments": [{"content": "keep me", "account": ""}]}]}`))
	if sets := must(p.Read(t.Context(), zone)); len(sets) != 1 || !sets[0].Opaque {
		t.Errorf("Read gave %+v, want one opaque set", sets)
	}
	one, two := set("noted", record.A, "192.0.2.1"), set("noted", record.A, "192.0.2.2")
	write(t, p, provider.ErrStale, provider.Edit{After: one}, provider.Edit{Before: set("half", record.A, "192.0.2.1")})
	write(t, p, provider.ErrRefused, provider.Edit{After: one}, provider.Edit{After: set("ns", record.NS, "ns.example.net")}, provider.Edit{After: set("ns", record.DNAME, "example.net")})
	if got := must(s.Query(one.Name, record.A)); got != nil {
		t.Errorf("a failed write left %v", got)
	}
	write(t, p, nil, provider.Edit{After: one})
	write(t, p, provider.ErrStale, provider.Edit{After: two})
	write(t, p, nil, provider.Edit{Before: one, After: two})
	if listing := must(s.Call(http.MethodGet, zonePath, "")); !strings.Contains(listing, "keep me") || !strings.Contains(listing, "192.0.2.77") {
		t.Errorf("the comment or the disabled record is gone: %s", listing)
	}
	must(s.Call(http.MethodPut, zonePath, `{"kind": "Slave"}`))
	write(t, p, provider.ErrUnavailable, provider.Edit{Before: two})
}

func TestSerialFollowsTheZonesSetting(t *testing.T) {
	s := pdnstest.Start(t, zone)
	serial := func() string {
		_, rest, _ := strings.Cut(must(s.Call(http.MethodGet, zonePath, "")), `"serial":`)
		number, _, _ := strings.Cut(rest, ",")
		return number
	}
	for setting, rises := range map[string]bool{"INCREASE": true, "": false} {
		must(s.Call(http.MethodPut, zonePath, fmt.Sprintf(`{"soa_edit_api": %q}`, setting)))
		before := serial()
		write(t, open(s.URL, s.Token), nil, provider.Edit{After: set(fmt.Sprint(rises), record.A, "192.0.2.1")})
		if after := serial(); (after != before) != rises {
			t.Errorf("with SOA-EDIT-API %q the serial went from %s to %s", setting, before, after)
		}
	}
}

func TestRetries(t *testing.T) {
	s := pdnstest.Start(t, zone)
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))
	for label, c := range map[string]struct {
		method  string
		status  int
		arrives bool
		patches int32
	}{
		"look-limited": {http.MethodGet, http.StatusTooManyRequests, false, 1},
		"write-lost":   {http.MethodPatch, http.StatusServiceUnavailable, false, 2},
		"answer-lost":  {http.MethodPatch, http.StatusBadGateway, true, 1},
	} {
		var failed atomic.Bool
		var patches atomic.Int32
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPatch {
				patches.Add(1)
			}
			if r.Method != c.method || failed.Swap(true) {
				forward.ServeHTTP(w, r)
				return
			}
			if c.arrives {
				forward.ServeHTTP(httptest.NewRecorder(), r)
			}
			w.WriteHeader(c.status)
		}))
		want := set(label, record.A, "192.0.2.1")
		write(t, open(proxy.URL, s.Token), nil, provider.Edit{After: want})
		proxy.Close()
		if got := must(s.Query(want.Name, record.A)); !slices.Equal(got, want.Values) || patches.Load() != c.patches {
			t.Errorf("%s: %v after %d writes, want %v after %d", label, got, patches.Load(), want.Values, c.patches)
		}
	}
}

func TestAListingWithoutItsSOAIsNoZone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"name": "example.test.", "rrsets": []}`)
	}))
	defer server.Close()
	if _, err := open(server.URL, "key").Read(t.Context(), zone); !errors.Is(err, provider.ErrUnavailable) {
		t.Errorf("Read gave %v", err)
	}
}

func TestAFullBatchIsTaken(t *testing.T) {
	s := pdnstest.Start(t, zone)
	p := open(s.URL, s.Token)
	batch := p.Limits().Batch
	var edits []provider.Edit
	for room := batch.Budget; ; {
		edit := provider.Edit{After: set(fmt.Sprint("t", len(edits)), record.TXT, strings.Repeat("<", 500))}
		if room -= batch.Cost(edit); room < 0 {
			break
		}
		edits = append(edits, edit)
	}
	write(t, p, nil, edits...)
	if got := len(must(p.Read(t.Context(), zone))); got != len(edits) {
		t.Errorf("the zone has %d sets, want %d", got, len(edits))
	}
}
