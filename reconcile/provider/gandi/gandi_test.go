package gandi_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/gandi"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/errortest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone    = fixture.Zone
	token   = "s3cret-token"
	records = "/v5/livedns/domains/example.com/records"
)

var (
	// contrary turns every undocumented behaviour the other way.
	contrary = ganditest.Quirks{
		MaxPerPage: 7, TextChunk: 255, LastPageLinksBack: true, ListApex: true, OmitDefaultTTL: true, ClampTTL: true, AnyValue: true,
		RepeatedPostIs409: true, PutAbsentIs404: true, DeleteAbsentIs204: true, ClashIs409: true, BadTokenIs403: true,
		EmptyNameIs404: true, NameCount: ganditest.CountName,
	}
	bothWays = map[string]ganditest.Quirks{"usual": {}, "contrary": contrary}
)

func fixed(context.Context) (string, error) { return token, nil }

func connect(t *testing.T, server *ganditest.Server, credential provider.Credential) *gandi.Provider {
	t.Helper()
	p, err := gandi.New(gandi.Options{Token: credential, URL: server.URL + "/", RequestsPerMinute: 1_000_000})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func start(t *testing.T, quirks ganditest.Quirks, live ...ganditest.Record) (*gandi.Provider, *ganditest.Server) {
	t.Helper()
	server := ganditest.NewServer(ganditest.Options{Token: token, Quirks: quirks})
	t.Cleanup(server.Close)
	server.Put(zone, live...)
	return connect(t, server, fixed), server
}

func stored(name, typ string, values ...string) ganditest.Record {
	return ganditest.Record{Name: name, Type: typ, TTL: 300, Values: values}
}

var (
	set       = fixture.Set
	read      = fixture.Read
	write     = fixture.Write
	wantError = errortest.Want(regexp.MustCompile(regexp.QuoteMeta(token)))
)

func TestNew(t *testing.T) {
	if _, err := gandi.New(gandi.Options{Token: fixed}); err != nil {
		t.Error(err)
	}
	bad := []gandi.Options{{}, {Token: fixed, RequestsPerMinute: -1}}
	for _, url := range []string{"a.test", "/", "ftp://a.test", "https://a.test/v5", "https://u:" + token + "@a.test", "https://a.test?k=" + token, "https://a.test#"} {
		bad = append(bad, gandi.Options{Token: fixed, URL: url})
	}
	for _, options := range bad {
		if _, err := gandi.New(options); err == nil || strings.Contains(err.Error(), token) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

// Sets at a limit must pass at the stand-in, and sets beyond it must fail before any request.
func TestLimits(t *testing.T) {
	ttl := func(seconds uint32) *record.Set { return new(record.NewSet(zone, record.A, seconds, "192.0.2.1")) }
	const longest = 16384 - 64*3 + 1 // 64 quoted strings with spaces between
	for _, c := range []struct {
		set  *record.Set
		want string
	}{
		{ttl(300), ""},
		{ttl(2592000), ""},
		{ttl(60), "from 300 to 2592000, not 60"},
		{ttl(2592001), "from 300 to 2592000"},
		{set(zone, record.ALIAS, "lb.example.net."), ""},
		{set("www."+zone, record.ALIAS, "lb.example.net."), "only at the apex"},
		{set(zone, record.TXT, strings.Repeat("x", longest)), ""},
		{set(zone, record.TXT, strings.Repeat("x", longest+1)), "at most 16384"},
		{set(zone, record.TXT, strings.Repeat("é", 2100)), "at most 16384"},
	} {
		p, server := start(t, ganditest.Quirks{})
		limits := p.Limits()
		if err := limits.Check(zone, c.set); (err == nil) != (c.want == "") {
			t.Errorf("Check gave %v, want %q", err, c.want)
		}
		if err := write(t, p, nil, c.set); c.want == "" {
			wantError(t, err, nil, "")
		} else {
			wantError(t, err, provider.ErrRefused, c.want)
			fixture.WantEqual(t, server.Requests(), nil)
		}
	}
}

func TestTokenIsReadOnEachUse(t *testing.T) {
	for _, quirks := range bothWays {
		_, server := start(t, quirks)
		current := token
		p := connect(t, server, func(context.Context) (string, error) { return current, nil })
		server.SetToken("rotated")
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrAuth, "HTTP 40")
		wantError(t, write(t, p, nil, set(zone, record.A, "192.0.2.1")), provider.ErrAuth, "HTTP 40")
		current = "rotated"
		wantError(t, write(t, p, nil, set(zone, record.A, "192.0.2.1")), nil, "")
		fixture.WantEqual(t, len(read(t, p)), 1)
	}
}

func TestMissingZone(t *testing.T) {
	p, _ := start(t, contrary)
	_, err := p.Read(t.Context(), "example.org")
	wantError(t, err, provider.ErrUnavailable, "uses LiveDNS")
	a, b := set("example.org", record.A, "192.0.2.1"), set("example.org", record.A, "192.0.2.2")
	for _, edit := range []provider.Edit{{After: a}, {Before: a, After: b}, {Before: a}} {
		wantError(t, p.Write(t.Context(), "example.org", []provider.Edit{edit}), provider.ErrUnavailable, "uses LiveDNS")
	}
}
