package google_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/google"
	"github.com/zonegate/zonegate/reconcile/provider/google/googletest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

var weighted = googletest.Set{Name: "wrr.example.com.", Type: "A", TTL: 300, RoutingPolicy: []byte(`{"wrr":{"items":[{"weight":1,"rrdatas":["192.0.2.1"]}]}}`)}

func stored(label, typ string, values ...string) googletest.Set {
	return googletest.Set{Name: label + ".example.com.", Type: typ, TTL: 300, Values: values}
}

func refuse(status int, reason string) standin.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		googletest.Fail(w, status, reason, "No, "+r.Header.Get("Authorization"))
	}
}

func TestConformance(t *testing.T) {
	for way, private := range map[string]bool{"public": false, "private, paged and pending": true} {
		t.Run(way, func(t *testing.T) {
			options, used, other := googletest.Options{}, managed, "inside"
			if private {
				options, used, other = googletest.Options{MaxPerPage: 7, PendingLooks: 1}, other, used
			}
			_, server := start(t, options)
			server.AddZone("inside", zone, true)
			server.Put(used, weighted)
			p, wrong := connect(t, server, google.Options{Private: private}), server.Key("gone@example.test")
			providertest.Run(t, providertest.Harness{
				Provider: p, Zone: zone, MissingZone: "example.org", SkipBulk: private,
				WrongCredential: connect(t, server, google.Options{Credentials: fixed(wrong)}), WrongSecret: "PRIVATE KEY",
				Check: func(t *testing.T) { fixture.WantEqual(t, len(server.Sets(other)), 0) },
			})
			fixture.WantEqual(t, server.Sets(used), []googletest.Set{weighted})
			fixture.WantEqual(t, p.Limits().Public, !private)
		})
	}
}

func TestNew(t *testing.T) {
	if _, err := google.New(google.Options{Project: project}); err != nil {
		t.Error(err)
	}
	for _, options := range []google.Options{
		{}, {Project: "a/b"}, {Project: project, RequestsPerMinute: -1}, {Project: project, URL: "https://a.test/dns/v1"},
		{Project: project, URL: "https://u:s3cret@a.test"}, {Project: project, ZoneNames: map[record.Name]string{zone: zone}},
	} {
		if _, err := google.New(options); err == nil || secrets.MatchString(err.Error()) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func TestLimits(t *testing.T) {
	p, server := start(t, googletest.Options{})
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprint("192.0.2.", i))
	}
	for want, refused := range map[string]*record.Set{
		"only at the apex": set(www, record.ALIAS, "a.test."),
		"no DNAME":         set(www, record.DNAME, "a.test."),
		"no DS":            set(zone, record.DS, "1 13 2 AB"),
		"wildcard":         set("*."+zone, record.NS, "a.test."),
		"100 values":       set(www, record.A, many...),
		"50000 characters": set(www, record.TXT, strings.Repeat("x", 50_000)),
	} {
		wantError(t, write(t, p, nil, refused), provider.ErrRefused, want)
	}
	fixture.WantEqual(t, server.Methods(), nil)
}

func TestAmbiguousZone(t *testing.T) {
	p, server := start(t, googletest.Options{MaxPerPage: 1})
	server.AddZone("second", zone, false)
	server.AddZone("unrelated", "example.org", false)
	add := set(www, record.A, "192.0.2.1")
	named := func(name string) *google.Provider {
		return connect(t, server, google.Options{ZoneNames: map[record.Name]string{zone: name}})
	}
	wantError(t, write(t, p, nil, add), provider.ErrUnavailable, "(example-com, second); choose one in the provider's configuration, like zoneNames")
	wantError(t, write(t, named("unrelated"), nil, add), provider.ErrUnavailable, "no public zone named unrelated")
	wantError(t, write(t, named("second"), nil, add), nil, "")
	fixture.WantEqual(t, []int{len(server.Sets(managed)), len(server.Sets("second"))}, []int{0, 1})
}

func TestStaleChangeIsRefusedWhole(t *testing.T) {
	p, server := start(t, googletest.Options{}, stored("changed", "A", "192.0.2.1"), stored("gone", "A", "192.0.2.1"), weighted)
	live := read(t, p)
	server.Put(managed, stored("changed", "A", "192.0.2.9"))
	server.Delete(managed, stored("gone", "A"))
	want := server.Sets(managed)
	old := set(live[0].Name, record.A, "192.0.2.1")
	for _, edit := range []provider.Edit{{Before: &live[0]}, {Before: &live[1]}, {Before: old}, {After: old}} {
		wantError(t, p.Write(t.Context(), zone, []provider.Edit{{After: set(www, record.A, "192.0.2.1")}, edit}), provider.ErrStale, "")
	}
	wantError(t, write(t, p, &live[2], nil), provider.ErrRefused, "cannot represent")
	fixture.WantEqual(t, server.Sets(managed), want)
}

func TestDeletionWithoutStoredSpelling(t *testing.T) {
	p, server := start(t, googletest.Options{}, stored("www", "TXT", `"b" "c"`, "a"))
	wantError(t, write(t, p, set(www, record.TXT, "a", "bc"), nil), provider.ErrStale, "")
	before := set(www, record.TXT, "a", "bc")
	before.Boundaries = map[string][]string{"bc": {`"b" "c"`}}
	wantError(t, write(t, p, before, nil), nil, "")
	fixture.WantEqual(t, len(server.Sets(managed)), 0)
}

func TestFaults(t *testing.T) {
	const post, look = "POST .*/changes", "/changes/"
	for name, c := range map[string]struct {
		fault standin.Interceptor
		kind  error
		text  string
		sets  int
	}{
		"throttled":         {standin.On(post, 1, 4, refuse(429, "rateLimitExceeded")), nil, "", 1},
		"throttled by 403":  {standin.On(post, 1, 4, refuse(403, "userRateLimitExceeded")), nil, "", 1},
		"always throttled":  {standin.On(post, 1, 99, refuse(403, "rateLimitExceeded")), provider.ErrUnavailable, "tried 5 times", 0},
		"bad gateway":       {standin.On(post, 1, 2, standin.Answer(502, "<html>")), nil, "", 1},
		"quota":             {standin.On(post, 1, 1, refuse(403, "quotaExceeded")), provider.ErrRefused, "quotaExceeded", 0},
		"forbidden":         {standin.On(post, 1, 1, refuse(403, "forbidden")), provider.ErrAuth, "HTTP 403", 0},
		"unauthorized":      {standin.On(post, 1, 99, refuse(401, "authError")), provider.ErrAuth, "HTTP 401", 0},
		"invalid":           {standin.On(post, 1, 1, refuse(400, "invalid")), provider.ErrRefused, "HTTP 400", 0},
		"zone gone":         {standin.On(post, 1, 1, refuse(404, "notFound")), provider.ErrUnavailable, "HTTP 404", 0},
		"lost answer":       {standin.On(post, 1, 1, standin.LoseAnswer), provider.ErrUnavailable, "may have been made", 1},
		"unconfirmed":       {standin.On(post, 1, 1, standin.Answer(200, "{}")), provider.ErrUnavailable, "does not confirm", 0},
		"404 after change":  {standin.On(look, 1, 1, refuse(404, "notFound")), nil, "", 1},
		"cannot look":       {standin.On(look, 2, 99, refuse(400, "invalid")), provider.ErrUnavailable, "was accepted", 1},
		"pending for ever":  {standin.On(look, 1, 999, standin.Answer(200, `{"id":"0","status":"pending"}`)), provider.ErrUnavailable, "still pending", 1},
		"token hiccup":      {standin.On("/token", 1, 2, standin.Answer(503, "")), nil, "", 1},
		"token outage":      {standin.On("/token", 1, 99, standin.Answer(503, "s3cret")), provider.ErrUnavailable, "HTTP 503", 0},
		"token refused":     {standin.On("/token", 1, 1, standin.Answer(400, `{"error":"invalid_grant","error_description":"s3cret"}`)), provider.ErrAuth, "invalid_grant", 0},
		"token not granted": {standin.On("/token", 1, 99, standin.Answer(200, "{}")), provider.ErrUnavailable, "no access token", 0},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := start(t, googletest.Options{PendingLooks: 2})
			server.Intercept(c.fault)
			wantError(t, write(t, p, nil, set(www, record.A, "192.0.2.1")), c.kind, c.text)
			fixture.WantEqual(t, len(server.Sets(managed)), c.sets)
		})
	}
}

func TestBrokenListing(t *testing.T) {
	for _, c := range []struct{ pattern, body, want string }{
		{"rrsets", `{"rrsets":[]}`, "lacks the zone's SOA"},
		{"pageToken", `{}`, "ended early"},
		{"pageToken", `{"rrsets":[`, "not the expected JSON"},
		{"pageToken", `{"rrsets":[],"nextPageToken":"2"}`, "does not end"},
		{"pageToken", `{"rrsets":[{}]}`, "without a type"},
		{"pageToken", `{"rrsets":[{"name":"example.com.","type":"A"},{"name":"example.com.","type":"A"}]}`, "twice"},
	} {
		p, server := start(t, googletest.Options{MaxPerPage: 2}, stored("www", "A", "192.0.2.1"))
		server.Intercept(standin.On(c.pattern, 1, 99, standin.Answer(200, c.body)))
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrUnavailable, c.want)
	}
}

// A deletion between two pages hides the set that follows it.
func TestShiftingListing(t *testing.T) {
	for shifts, kind := range map[int32]error{1: nil, 99: provider.ErrUnavailable} {
		p, server := start(t, googletest.Options{MaxPerPage: 7})
		for i := range 10 {
			server.Put(managed, stored(fmt.Sprint("h", i), "A", "192.0.2.1"))
		}
		server.Intercept(standin.On("pageToken", 1, shifts, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			server.Delete(managed, server.Sets(managed)[0])
			next.ServeHTTP(w, r)
		}))
		sets, err := p.Read(t.Context(), zone)
		if wantError(t, err, kind, "kept changing"); err == nil {
			fixture.WantEqual(t, len(sets), 9)
			fixture.WantEqual(t, sets[0].Name, "h1.example.com")
		}
	}
}

func TestKeyIsReadOnEachUse(t *testing.T) {
	_, server := start(t, googletest.Options{})
	good := server.Key(googletest.Account)
	key := good
	p := connect(t, server, google.Options{Credentials: func(context.Context) (string, error) { return key, nil }})
	read(t, p)
	read(t, p)
	fixture.WantEqual(t, server.Methods(), []string{"POST", "GET", "GET", "GET", "GET"})
	server.RevokeTokens()
	read(t, p)
	for bad, want := range map[string]string{
		"":                                     "not a service account key",
		good[:len(good)/2]:                     "not a service account key",
		`{"type":"s3cret"}`:                    "not a service account key",
		server.Key("gone@example.test"):        "invalid_grant",
		strings.Replace(good, "MII", "AAA", 1): "damaged",
	} {
		key = bad
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrAuth, want)
	}
}

// With this variable set, the library looks nowhere else, and so for no metadata server.
func TestDefaultCredentials(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.json")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	_, server := start(t, googletest.Options{}, stored("www", "A", "192.0.2.1"))
	p, err := google.New(google.Options{Project: project, URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	_, err = p.Read(t.Context(), zone)
	wantError(t, err, provider.ErrAuth, "Application Default Credentials")
	if err := os.WriteFile(path, []byte(server.Key(googletest.Account)), 0o600); err != nil {
		t.Fatal(err)
	}
	fixture.WantEqual(t, len(read(t, p)), 1)
}
