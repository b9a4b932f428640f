package gandi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/zones/record"
)

func TestReadComparesByMeaning(t *testing.T) {
	p, _ := start(t, contrary,
		ganditest.Record{Name: "@", Type: "MX", TTL: 10800, Values: []string{"10 Mail", "20 mx.example.net.", "30 a.b"}},
		stored("apex", "CNAME", "@"),
		stored("blank", "TXT", `""`),
		stored("key", "KEY", "AAAA"),
		stored("none", "TXT"),
		stored("Twin", "A", "192.0.2.1"), stored("twin", "A", "192.0.2.1"), stored("TWIN", "A", "192.0.2.2"),
		stored("txt", "TXT", `"this is" " a test"`),
		stored("V6", "AAAA", "fd21:0:0:0:0:0:0:2"),
		stored("x#y", "A", "192.0.2.1"),
	)
	var got []string
	for _, set := range read(t, p) {
		got = append(got, fmt.Sprintf("%s %d %q opaque=%t", set.Key(), set.TTL, set.Values, set.Opaque))
	}
	fixture.WantEqual(t, got, []string{
		`apex.example.com CNAME 300 ["example.com."] opaque=false`,
		`blank.example.com TXT 300 [""] opaque=true`,
		`example.com MX 10800 ["10 mail.example.com." "20 mx.example.net." "30 a.b.example.com."] opaque=false`,
		`key.example.com KEY 300 ["AAAA"] opaque=true`,
		`none.example.com TXT 300 [] opaque=true`,
		`twin.example.com A 300 ["192.0.2.1" "192.0.2.2"] opaque=true`,
		`txt.example.com TXT 300 ["this is a test"] opaque=false`,
		`v6.example.com AAAA 300 ["fd21::2"] opaque=false`,
		`x#y.example.com A 300 ["192.0.2.1"] opaque=true`,
	})
}

func TestResplitTextIsUnchanged(t *testing.T) {
	p, server := start(t, ganditest.Quirks{})
	want := set(zone, record.TXT, strings.Repeat("x", 260), strings.Repeat(`é"\ `, 100))
	wantError(t, write(t, p, nil, want), nil, "")
	if value := server.Records(zone)[0].Values[0]; !strings.HasPrefix(value, `"`+strings.Repeat("x", 150)+`" "`) {
		t.Errorf("the stand-in did not split %s", value)
	}
	fixture.WantEqual(t, read(t, p)[0].Values, want.Values)
}

func hosts(count int) []ganditest.Record {
	var live []ganditest.Record
	for i := range count {
		live = append(live, stored(fmt.Sprintf("h%04d", i), "A", "192.0.2.1"))
	}
	return live
}

func TestPaging(t *testing.T) {
	for count, requests := range map[int]int{0: 1, 500: 1, 501: 4, 1000: 4, 1001: 6} {
		p, server := start(t, ganditest.Quirks{LastPageLinksBack: true}, hosts(count)...)
		fixture.WantEqual(t, len(read(t, p)), count)
		fixture.WantEqual(t, len(server.Requests()), requests)
	}
}

func TestRecordsThatShiftBetweenPages(t *testing.T) {
	for name, c := range map[string]struct{ remove, add string }{
		"deletion":           {remove: "h0000"},
		"creation":           {add: "a"},
		"both, hiding a set": {"h0000", "z"},
		"both, doubling one": {"h0008", "a"},
	} {
		for skip := 1; skip < 6; skip++ {
			t.Run(fmt.Sprint(name, skip), func(t *testing.T) {
				p, server := start(t, ganditest.Quirks{MaxPerPage: 3}, hosts(9)...)
				server.Inject(ganditest.Fault{Skip: skip, Times: 1, Before: func() {
					server.Delete(zone, c.remove, "A")
					if c.add != "" {
						server.Put(zone, stored(c.add, "A", "192.0.2.1"))
					}
				}})
				var got, want []string
				for _, set := range read(t, p) {
					got = append(got, set.Stored.Name)
				}
				for _, live := range server.Records(zone) {
					want = append(want, live.Name)
				}
				fixture.WantEqual(t, got, want)
			})
		}
	}
}

func TestZoneThatNeverSettles(t *testing.T) {
	p, server := start(t, ganditest.Quirks{MaxPerPage: 3}, hosts(9)...)
	server.Inject(ganditest.Fault{Before: func() {
		server.Delete(zone, server.Records(zone)[0].Name, "A")
		server.Put(zone, stored(fmt.Sprintf("z%03d", len(server.Requests())), "A", "192.0.2.1"))
	}})
	_, err := p.Read(t.Context(), zone)
	wantError(t, err, provider.ErrUnavailable, "kept changing")
}

func TestBadListingIsNeverAShortZone(t *testing.T) {
	page := func(total, body string) ganditest.Fault {
		return ganditest.Fault{Status: 200, Header: http.Header{"Total-Count": {total}}, Body: body}
	}
	const item = `{"rrset_name":"a","rrset_type":"A","rrset_values":["192.0.2.1"]}`
	for want, fault := range map[string]ganditest.Fault{
		"0 record sets where Total-Count says 9": page("9", "[]"),
		"1 record sets where Total-Count says 0": page("0", "["+item+"]"),
		"twice":                                  page("2", "["+item+"]"),
		"no usable Total-Count":                  page("", "[]"),
		"without a name":                         page("1", "[{}]"),
		"null":                                   page("0", "null"),
		"not the expected JSON":                  page("0", "<html>"),
		"HTTP 404":                               {Skip: 1, Status: 404},
		"HTTP 502":                               {Skip: 2, Status: 502},
		"EOF":                                    {Skip: 1, Drop: true},
		"ended early":                            {Status: 200, Header: http.Header{"Content-Length": {"99"}}, Body: "[]"},
		"redirects are not followed":             {Times: 1, Status: 301, Header: http.Header{"Location": {records}}},
		"bad [redacted]":                         {Status: 500, Body: `{"message":"bad ` + token + `"}`},
	} {
		t.Run(want, func(t *testing.T) {
			p, server := start(t, ganditest.Quirks{MaxPerPage: 3}, hosts(9)...)
			server.Inject(fault)
			sets, err := p.Read(t.Context(), zone)
			wantError(t, err, provider.ErrUnavailable, want)
			fixture.WantEqual(t, sets, nil)
		})
	}
}
