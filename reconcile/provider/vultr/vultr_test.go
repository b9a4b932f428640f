package vultr_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/reconcile/provider/vultr"
	"github.com/zonegate/zonegate/reconcile/provider/vultr/vultrtest"
	"github.com/zonegate/zonegate/zones/record"
)

func stored(name, typ, data string) vultrtest.Record {
	return vultrtest.Record{Name: name, Type: typ, Data: data, Priority: -1, TTL: 300}
}

// hosts lists www's A records by their last numbers.
func hosts(numbers ...int) (records []vultrtest.Record) {
	for _, n := range numbers {
		records = append(records, stored("www", "A", fmt.Sprint("192.0.2.", n)))
	}
	return records
}

func hostSet(numbers ...int) *record.Set {
	if len(numbers) == 0 {
		return nil
	}
	var values []string
	for _, host := range hosts(numbers...) {
		values = append(values, host.Data)
	}
	return set(www, record.A, values...)
}

func wantHosts(t *testing.T, server *vultrtest.Server, numbers ...int) {
	t.Helper()
	live := server.Records(zone)
	for i := range live {
		live[i].ID = ""
	}
	slices.SortFunc(live, func(a, b vultrtest.Record) int { return strings.Compare(a.Data, b.Data) })
	fixture.WantEqual(t, fmt.Sprint(live), fmt.Sprint(hosts(numbers...)))
}

func writes(server *vultrtest.Server) string {
	return strings.Join(slices.DeleteFunc(server.Methods(), func(method string) bool { return method == http.MethodGet }), " ")
}

func TestConformance(t *testing.T) {
	for way, options := range map[string]vultrtest.Options{"usual": {}, "contrary": {MaxPerPage: 7, Duplicates: true, OneTTL: true}} {
		t.Run(way, func(t *testing.T) {
			p, server := start(t, options, stored("odd", "TXT", `"say \"hi\""`))
			providertest.Run(t, providertest.Harness{
				Provider: p, Zone: zone, MissingZone: "example.org", SkipBulk: options.MaxPerPage != 0,
				WrongCredential: connect(t, server, fixed("wrong-s3cret"), 0), WrongSecret: "wrong-s3cret",
			})
		})
	}
}

func TestNew(t *testing.T) {
	key := fixed(token)
	for _, options := range []vultr.Options{{}, {Token: key, RequestsPerMinute: -1}, {Token: key, URL: "https://a.test/v2"}, {Token: key, URL: "https://u:s3cret@a.test"}} {
		if _, err := vultr.New(options); err == nil || secrets.MatchString(err.Error()) {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func TestLimits(t *testing.T) {
	p, server := start(t, vultrtest.Options{})
	for want, refused := range map[string]*record.Set{
		"double quotes":   set(www, record.TXT, `say "hi"`),
		"backslashes":     set(www, record.TXT, `a\b`),
		"printable ASCII": set(www, record.TXT, "café"),
		"null MX":         set(www, record.MX, "0 ."),
		"no empty CAA":    set(www, record.CAA, `0 issue ""`),
		"no space":        set(www, record.CAA, `0 issue "a.test; b=1"`),
		"no PTR":          set(www, record.PTR, "a.test."),
	} {
		if new(p.Limits()).Check(zone, refused) == nil {
			t.Errorf("the plan would take %v", refused)
		}
		wantError(t, write(t, p, nil, refused), provider.ErrRefused, want)
	}
	fixture.WantEqual(t, server.Methods(), nil)
}

func TestSpelling(t *testing.T) {
	p, server := start(t, vultrtest.Options{})
	long := strings.Repeat("x", 300)
	for _, s := range []*record.Set{set(zone, record.MX, "0 mail.test."), set("_a._tcp."+zone, record.SRV, "1 2 3 a.test."), set(www, record.TXT, long)} {
		wantError(t, write(t, p, nil, s), nil, "")
	}
	var got []string
	for _, r := range server.Records(zone) {
		got = append(got, fmt.Sprintf("%s|%d|%s", r.Name, r.Priority, r.Data))
	}
	fixture.WantEqual(t, got, []string{"|0|mail.test", "_a._tcp|1|2 3 a.test", `www|-1|"` + long + `"`})
}

func TestNoSuchService(t *testing.T) {
	p, server := start(t, vultrtest.Options{})
	want := set(www, record.SRV, "0 0 0 .")
	wantError(t, write(t, p, nil, want), nil, "")
	fixture.WantEqual(t, server.Records(zone)[0].Data, "0 0 .")
	live := &read(t, p)[0]
	fixture.WantEqual(t, live.Same(want), true)
	// The release left such a set alone, so an upgrade must not take it for its own.
	fixture.WantEqual(t, p.Limits().NeedsMark(zone, live), true)
	fixture.WantEqual(t, p.Limits().NeedsMark(zone, set(www, record.SRV, "0 0 0 a.test.")), false)
}

func TestTTLChangesWhereASetMayHaveOnlyOne(t *testing.T) {
	for _, numbers := range [][]int{{1, 2, 3}, {3, 4}, {4, 5}, {2}} {
		p, server := start(t, vultrtest.Options{OneTTL: true}, hosts(1, 2, 3)...)
		server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(w, r)
			if len(server.Records(zone)) == 0 {
				t.Error("the name was without an answer")
			}
		})
		want := hostSet(numbers...)
		want.TTL = 7200
		wantError(t, write(t, p, hostSet(1, 2, 3), want), nil, "")
		fixture.WantEqual(t, read(t, p)[0].Same(want), true)
	}
}

func TestOnlyChangedValuesAreTouched(t *testing.T) {
	for _, c := range []struct {
		from, to []int
		want     string
	}{
		{[]int{1}, []int{2}, "PATCH"},
		{[]int{1}, []int{1, 2}, "POST"},
		{[]int{1, 2}, []int{2}, "DELETE"},
		{[]int{1, 2, 3}, []int{4}, "PATCH DELETE DELETE"},
		{[]int{1, 2}, []int{2, 3, 4}, "PATCH POST"},
		{[]int{1, 1}, []int{1, 2}, "PATCH"},
		{[]int{1, 1}, nil, "DELETE DELETE"},
	} {
		p, server := start(t, vultrtest.Options{}, hosts(c.from...)...)
		wantError(t, write(t, p, hostSet(c.from...), hostSet(c.to...)), nil, "")
		fixture.WantEqual(t, writes(server), c.want)
		wantHosts(t, server, c.to...)
	}
}

func TestRefusalAtEachCallIsUndone(t *testing.T) {
	for _, c := range [][2][]int{{nil, {1, 2, 3}}, {{1}, {2, 3, 4}}, {{1, 2, 3}, {4}}, {{1, 2, 3}, nil}} {
		for n := int32(1); n <= 3; n++ {
			p, server := start(t, vultrtest.Options{}, hosts(c[0]...)...)
			server.Intercept(standin.On("^(P|DELETE)", n, n, standin.Answer(400, `{"error":"Not today."}`)))
			wantError(t, write(t, p, hostSet(c[0]...), hostSet(c[1]...)), provider.ErrRefused, "Not today.")
			wantHosts(t, server, c[0]...)
		}
	}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault  standin.Interceptor
		kind   error
		writes string
		live   []int
	}{
		"lost PATCH answer": {standin.On("^PATCH", 1, 1, standin.LoseAnswer), nil, "PATCH PATCH POST", []int{2, 3}},
		"lost POST answer":  {standin.On("^POST", 1, 1, standin.LoseAnswer), nil, "PATCH POST", []int{2, 3}},
		"POST in doubt":     {standin.On("^POST", 1, 1, standin.Answer(504, "")), provider.ErrUnavailable, "PATCH POST", []int{2}},
		"POST unconfirmed":  {standin.On("^POST", 1, 1, standin.Answer(200, "{}")), provider.ErrUnavailable, "PATCH POST", []int{2}},
		"POST throttled":    {standin.On("^POST", 1, 2, standin.Answer(429, "")), nil, "PATCH POST POST POST", []int{2, 3}},
		"undo refused":      {standin.On("^P", 2, 9, standin.Answer(400, "")), provider.ErrUnavailable, "PATCH POST PATCH", []int{2}},
		"record gone":       {standin.On("^PATCH", 1, 1, standin.Answer(404, "")), provider.ErrStale, "PATCH", []int{1}},
		"forbidden":         {standin.On("^PATCH", 1, 1, standin.Answer(403, `{"error":"`+token+`"}`)), provider.ErrAuth, "PATCH", []int{1}},
		"down":              {standin.On("", 1, 99, standin.Answer(503, "")), provider.ErrUnavailable, "", []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := start(t, vultrtest.Options{Duplicates: true}, hosts(1)...)
			server.Intercept(c.fault)
			wantError(t, write(t, p, hostSet(1), hostSet(2, 3)), c.kind, "")
			fixture.WantEqual(t, writes(server), c.writes)
			wantHosts(t, server, c.live...)
		})
	}
}

// The first write leaves a listing behind, which must not hide what someone else does next.
func TestStale(t *testing.T) {
	for _, replace := range []bool{false, true} {
		p, server := start(t, vultrtest.Options{})
		wantError(t, write(t, p, nil, hostSet(1)), nil, "")
		if replace {
			server.Delete(zone, server.Records(zone)[0].ID)
		}
		server.Put(zone, hosts(9)...)
		server.Methods()
		for _, edit := range [][2]*record.Set{{hostSet(1), nil}, {hostSet(1), hostSet(2)}, {nil, hostSet(2)}} {
			wantError(t, write(t, p, edit[0], edit[1]), provider.ErrStale, "")
		}
		fixture.WantEqual(t, writes(server), "")
	}
}

func TestMixedTTLs(t *testing.T) {
	live := hosts(1, 2)
	live[1].TTL = 900
	p, server := start(t, vultrtest.Options{}, live...)
	mixed := &read(t, p)[0]
	if new(p.Limits()).Check(zone, mixed) == nil {
		t.Errorf("a team could declare the TTL %d, and then the set would never be mended", mixed.TTL)
	}
	wantError(t, write(t, p, mixed, hostSet(1, 2)), nil, "")
	fixture.WantEqual(t, writes(server), "PATCH")
	wantHosts(t, server, 1, 2)

	p, server = start(t, vultrtest.Options{}, live...)
	wantError(t, write(t, p, mixed, nil), nil, "")
	wantError(t, write(t, p, nil, mixed), nil, "") // an undo
	wantHosts(t, server, 1, 2)
}

func TestBrokenListing(t *testing.T) {
	const one = `{"id":"x","type":"A","name":"a","data":"192.0.2.1","ttl":300}`
	for body, want := range map[string]string{
		`{"records":[],"meta":{"total":5}}`:                                   "3 records where its total says 5",
		`{"records":[],"meta":{"total":5,"links":{"next":"Mw=="}}}`:           "3 records where its total says 5",
		`{"records":[` + one + `],"meta":{"total":4}}`:                        "kept changing",
		`{"records":[` + one + `,` + one + `],"meta":{"total":5}}`:            "twice",
		`{"records":[` + one + `,{"type":"A","ttl":300}],"meta":{"total":5}}`: "without an id",
		`{}`:           "no usable total",
		`{"records":[`: "not the expected JSON",
	} {
		p, server := start(t, vultrtest.Options{MaxPerPage: 3}, hosts(1, 2, 3)...)
		server.Intercept(standin.On("cursor", 1, 99, standin.Answer(200, body)))
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrUnavailable, want)
	}
}

func TestShiftingListing(t *testing.T) {
	for shifts, kind := range map[int32]error{1: nil, 99: provider.ErrUnavailable} {
		p, server := start(t, vultrtest.Options{MaxPerPage: 3}, hosts(1, 2, 3)...)
		server.Intercept(standin.On("cursor", 1, shifts, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			oldest := server.Records(zone)[0]
			server.Delete(zone, oldest.ID)
			server.Put(zone, oldest)
			next.ServeHTTP(w, r)
		}))
		sets, err := p.Read(t.Context(), zone)
		if wantError(t, err, kind, "kept changing"); err == nil {
			fixture.WantEqual(t, sets, []record.Set{*hostSet(1, 2, 3)})
		}
	}
}

func TestRateLimit(t *testing.T) {
	p, server := start(t, vultrtest.Options{Requests: 1, Window: time.Hour})
	read(t, p)
	_, err := p.Read(t.Context(), zone)
	wantError(t, err, provider.ErrUnavailable, "Rate limit reached. (tried 5 times)")

	_, idle := start(t, vultrtest.Options{})
	paced := connect(t, idle, fixed(token), 1)
	read(t, paced)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	_, err = paced.Read(ctx, zone)
	wantError(t, err, provider.ErrUnavailable, "not sent")
	fixture.WantEqual(t, []int{len(server.Methods()), len(idle.Methods())}, []int{6, 1})
}
