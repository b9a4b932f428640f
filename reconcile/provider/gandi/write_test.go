package gandi_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	oldSet, newSet       = set("www."+zone, record.A, "192.0.2.1"), set("www."+zone, record.A, "192.0.2.2")
	oldRecord, newRecord = stored("www", "A", "192.0.2.1"), stored("www", "A", "192.0.2.2")
	neighbour            = stored("www", "TXT", `"not ours"`)

	// edits holds one edit for each method, with the zone before and after it.
	edits = map[string]struct {
		before, after *record.Set
		from, to      []ganditest.Record
	}{
		http.MethodPost:   {nil, newSet, []ganditest.Record{neighbour}, []ganditest.Record{newRecord, neighbour}},
		http.MethodPut:    {oldSet, newSet, []ganditest.Record{oldRecord, neighbour}, []ganditest.Record{newRecord, neighbour}},
		http.MethodDelete: {oldSet, nil, []ganditest.Record{oldRecord, neighbour}, []ganditest.Record{neighbour}},
	}
	asJSON = http.Header{"Content-Type": {"application/json"}}
)

func TestWritesAddressTheStoredSpelling(t *testing.T) {
	p, server := start(t, ganditest.Quirks{}, stored("WWW", "A", "192.0.2.1"))
	wantError(t, write(t, p, &read(t, p)[0], newSet), nil, "")
	fixture.WantEqual(t, server.Records(zone), []ganditest.Record{stored("WWW", "A", "192.0.2.2")})
	wantError(t, write(t, p, &read(t, p)[0], nil), nil, "")
	fixture.WantEqual(t, server.Writes(), []ganditest.Request{{Method: "PUT", Path: records + "/WWW/A"}, {Method: "DELETE", Path: records + "/WWW/A"}})
}

func TestNamesAreEscaped(t *testing.T) {
	const reverse = "2.0.192.in-addr.arpa"
	for name, path := range map[record.Name]string{"0/25." + reverse: "0%2F25", "*.a." + reverse: "*.a", reverse: "@"} {
		p, server := start(t, ganditest.Quirks{})
		server.Put(reverse, stored("0", "TXT", `"not ours"`))
		a, b := set(name, record.TXT, "a"), set(name, record.TXT, "b")
		for _, edit := range []provider.Edit{{After: a}, {Before: a, After: b}, {Before: b}} {
			wantError(t, p.Write(t.Context(), reverse, []provider.Edit{edit}), nil, "")
		}
		fixture.WantEqual(t, server.Writes()[2].Path, "/v5/livedns/domains/"+reverse+"/records/"+path+"/TXT")
		fixture.WantEqual(t, server.Records(reverse), []ganditest.Record{stored("0", "TXT", `"not ours"`)})
	}
}

func TestUnsoundEditsAreNeverSent(t *testing.T) {
	p, server := start(t, ganditest.Quirks{}, oldRecord, neighbour)
	bad := [][]provider.Edit{
		{{}},
		{{Before: oldSet}, {After: set(zone, record.A, "192.0.2.1")}},
		{{Before: oldSet, After: set("www."+zone, record.TXT, "x")}},
		{{Before: oldSet, After: set("www."+zone, record.A)}},
	}
	for _, spoil := range []func(*record.Set){
		func(s *record.Set) { s.Name = "" },
		func(s *record.Set) { s.Name = "." + zone },
		func(s *record.Set) { s.Name = "www#x." + zone },
		func(s *record.Set) { s.Name = "www" },
		func(s *record.Set) { s.Type = "" },
		func(s *record.Set) { s.Name, s.Type = zone, record.NS },
		func(s *record.Set) { s.Opaque = true },
		func(s *record.Set) { s.Stored = &record.Stored{} },
		func(s *record.Set) { s.Stored = &record.Stored{Name: "mail"} },
	} {
		before := *oldSet
		spoil(&before)
		bad = append(bad, []provider.Edit{{Before: &before}})
	}
	for _, edits := range bad {
		wantError(t, p.Write(t.Context(), zone, edits), provider.ErrRefused, "")
	}
	fixture.WantEqual(t, server.Requests(), nil)
}

func TestAnotherWriterCameFirst(t *testing.T) {
	theirs := stored("www", "A", "192.0.2.9")
	for way, quirks := range bothWays {
		for method, e := range edits {
			t.Run(way+" "+method, func(t *testing.T) {
				p, server := start(t, quirks, theirs)
				wantError(t, write(t, p, e.before, e.after), provider.ErrStale, "")
				fixture.WantEqual(t, server.Records(zone), []ganditest.Record{theirs})

				p, server = start(t, quirks, e.to...)
				wantError(t, write(t, p, e.before, e.after), nil, "")
				fixture.WantEqual(t, server.Records(zone), e.to)
			})
		}
		p, server := start(t, quirks, stored("www", "CNAME", "example.net."))
		wantError(t, write(t, p, nil, newSet), provider.ErrRefused, "CNAME")
		wantError(t, write(t, p, oldSet, newSet), provider.ErrStale, "")

		server.Put(zone, oldRecord)
		server.Inject(ganditest.Fault{Method: http.MethodDelete, Before: func() { server.Delete(zone, "www", "A") }})
		wantError(t, write(t, p, oldSet, nil), nil, "")
	}
}

func TestPassingFaults(t *testing.T) {
	for name, fault := range map[string]ganditest.Fault{
		"empty 502":   {Status: 502},
		"HTML 503":    {Status: 503, Header: http.Header{"Content-Type": {"text/html"}}, Body: "<html>"},
		"bare 429":    {Status: 429},
		"broken JSON": {Status: 500, Header: asJSON, Body: "{"},
		"dropped":     {Drop: true},
	} {
		for method, e := range edits {
			for applied, writes := range map[bool]int{true: 1, false: 2} {
				t.Run(fmt.Sprint(name, " ", method, " applied=", applied), func(t *testing.T) {
					p, server := start(t, contrary, e.from...)
					fault.Method, fault.Times, fault.Applied = method, 1, applied
					server.Inject(fault)
					wantError(t, write(t, p, e.before, e.after), nil, "")
					fixture.WantEqual(t, server.Records(zone), e.to)
					fixture.WantEqual(t, len(server.Writes()), writes)
				})
			}
		}
	}
}

func TestLastingFaults(t *testing.T) {
	withCharset := http.Header{"Content-Type": {"application/json; charset=utf-8"}}
	for text, c := range map[string]struct {
		fault ganditest.Fault
		want  error
	}{
		"HTTP 502":     {ganditest.Fault{Status: 502}, provider.ErrUnavailable},
		"not followed": {ganditest.Fault{Status: 301, Header: http.Header{"Location": {records + "/www/TXT"}}}, provider.ErrUnavailable},
		"HTTP 429":     {ganditest.Fault{Status: 429, Header: withCharset}, provider.ErrUnavailable},
		"HTTP 400":     {ganditest.Fault{Status: 400, Header: withCharset, Body: "{}"}, provider.ErrRefused},
		"ttl: too low": {ganditest.Fault{Status: 400, Header: withCharset, Body: `{"errors":[{"name":"ttl","description":"too\nlow"}]}`}, provider.ErrRefused},
		"Bad, a: b":    {ganditest.Fault{Status: 400, Header: withCharset, Body: `{"message":"Bad","errors":[{"name":"a","description":"b"}]}`}, provider.ErrRefused},
		"expired":      {ganditest.Fault{Status: 403, Header: withCharset, Body: `{"code":403,"cause":"expired"}`}, provider.ErrAuth},
		"[redacted]":   {ganditest.Fault{Status: 403, Header: asJSON, Body: `{"message":"` + token + `"}`}, provider.ErrAuth},
	} {
		for method, e := range edits {
			t.Run(text+" "+method, func(t *testing.T) {
				p, server := start(t, ganditest.Quirks{}, e.from...)
				c.fault.Method = method
				server.Inject(c.fault)
				wantError(t, write(t, p, e.before, e.after), c.want, text)
				fixture.WantEqual(t, server.Records(zone), e.from)
			})
		}
	}
}

func TestAnswerWithoutAcknowledgementIsNoSuccess(t *testing.T) {
	p, server := start(t, ganditest.Quirks{})
	server.Inject(ganditest.Fault{Method: http.MethodPost, Status: http.StatusOK, Header: asJSON, Body: "{}"})
	wantError(t, write(t, p, nil, newSet), provider.ErrUnavailable, "not confirmed")
}

func TestWriteInDoubtIsNotCalledStale(t *testing.T) {
	p, server := start(t, ganditest.Quirks{}, oldRecord)
	server.Inject(ganditest.Fault{Method: http.MethodPut, Applied: true, Drop: true})
	server.Inject(ganditest.Fault{Method: http.MethodGet, Skip: 1, Before: func() { server.Put(zone, stored("www", "A", "192.0.2.9")) }})
	wantError(t, write(t, p, oldSet, newSet), provider.ErrUnavailable, "may have been made")
	fixture.WantEqual(t, len(server.Writes()), 1)
}

func TestCancelledWriteReturns(t *testing.T) {
	p, server := start(t, ganditest.Quirks{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server.Inject(ganditest.Fault{Hang: true, Before: cancel})
	for range 2 {
		err := p.Write(ctx, zone, []provider.Edit{{After: newSet}})
		wantError(t, err, provider.ErrUnavailable, "")
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v does not wrap its cause", err)
		}
	}
	fixture.WantEqual(t, len(server.Requests()), 1)
}
