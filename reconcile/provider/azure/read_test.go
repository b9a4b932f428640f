package azure_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/azure"
	"github.com/zonegate/zonegate/reconcile/provider/azure/azuretest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/reconcile/provider/internal/standin"
	"github.com/zonegate/zonegate/zones/record"
)

func TestReadTakesOthersSpellings(t *testing.T) {
	p, _ := start(t, azuretest.Options{},
		azuretest.Set{Name: "@", Type: "MX", Properties: `{"TTL":300,"MXRecords":[{"preference":10,"exchange":"Mail.example.net"},{"preference":20,"exchange":"b.example.net."}]}`},
		azuretest.Set{Name: "WWW", Type: "AAAA", Properties: `{"TTL":300,"AAAARecords":[{"ipv6Address":"2001:DB8:0:0:0:0:0:1"}]}`},
		azuretest.Set{Name: "www", Type: "TXT", Properties: `{"TTL":300,"TXTRecords":[{"value":["\"a\\;b\""]}]}`},
	)
	fixture.WantEqual(t, read(t, p), []record.Set{
		*set(zone, record.MX, "10 mail.example.net.", "20 b.example.net."), *set(www, record.AAAA, "2001:db8::1"), *set(www, record.TXT, `"a\;b"`),
	})
	wantError(t, write(t, p, set(www, record.AAAA, "2001:db8::1"), nil), nil, "")
}

func TestWhatAzureKeepsIsOpaque(t *testing.T) {
	const values = `"TTL":300,"ARecords":[{"ipv4Address":"192.0.2.1"}]`
	for name, live := range map[string]azuretest.Set{
		"alias":           {Type: "A", Properties: `{` + values + `,"targetResource":{"id":"/x"}}`},
		"traffic manager": {Type: "A", Properties: `{` + values + `,"trafficManagementProfile":{"id":"/x"}}`},
		"auto-registered": {Type: "A", Properties: `{` + values + `,"isAutoRegistered":true}`},
		"empty":           {Type: "A", Properties: `{"TTL":300,"ARecords":[]}`},
		"empty CNAME":     {Type: "CNAME", Properties: `{"TTL":300}`},
		"newer type":      {Type: "DS", Properties: `{"TTL":300,"DSRecords":[{"keyTag":1}]}`},
		"not ASCII":       {Type: "TXT", Properties: `{"TTL":300,"TXTRecords":[{"value":["é"]}]}`},
	} {
		live.Name = "www"
		p, server := start(t, azuretest.Options{}, live)
		if sets := read(t, p); len(sets) != 1 || !sets[0].Opaque {
			t.Errorf("%s: got %v", name, sets)
		}
		if live.Type == "A" { // it was an ordinary set when the plan was made
			wantError(t, write(t, p, set(www, record.A, "192.0.2.1"), nil), provider.ErrStale, "")
			fixture.WantEqual(t, server.Properties(zone, "www", "A") != "", true)
		}
	}
}

func hosts(count int) (sets []azuretest.Set) {
	for i := range count {
		sets = append(sets, address(fmt.Sprint("host", i), "192.0.2.1"))
	}
	return sets
}

func TestNextLinkCannotLeadToAnotherHost(t *testing.T) {
	other := standin.Start(http.NotFoundHandler())
	defer other.Close()
	p, server := start(t, azuretest.Options{MaxPage: 3}, hosts(7)...)
	server.Intercept(standin.On(`/all`, 1, 99, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		_, _ = w.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte(server.URL), []byte(other.URL)))
	}))
	fixture.WantEqual(t, len(read(t, p)), 7)
	fixture.WantEqual(t, other.Methods(), nil)
}

func TestDeletionBetweenPagesHidesNoSet(t *testing.T) {
	p, server := start(t, azuretest.Options{MaxPage: 3}, hosts(7)...)
	other := connect(t, server, azure.Options{})
	server.Intercept(standin.On(`skipToken`, 1, 1, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		wantError(t, write(t, other, set("host0."+zone, record.A, "192.0.2.1"), nil), nil, "")
		next.ServeHTTP(w, r)
	}))
	sets := read(t, p)
	fixture.WantEqual(t, []record.Name{sets[0].Name, sets[5].Name}, []record.Name{"host1." + zone, "host6." + zone})
}

func TestFlawedListingIsAnError(t *testing.T) {
	const soa = `{"name":"@","type":"Microsoft.Network/dnszones/SOA","properties":{}}`
	for body, want := range map[string]string{
		`{}`:                                     "holds no list",
		`<html>`:                                 "not the expected JSON",
		`{"value":[]}`:                           "lacks the zone's SOA",
		`{"value":[` + soa + `,null]}`:           "without a name",
		`{"value":[` + soa + `,` + soa + `]}`:    "twice",
		`{"value":[],"nextLink":"?$skipToken="}`: "does not end",
		`{"value":[],"nextLink":"%"}`:            "no URL",
	} {
		p, server := start(t, azuretest.Options{}, hosts(2)...)
		server.Intercept(standin.On(`/all`, 1, 99, standin.Answer(http.StatusOK, body)))
		_, err := p.Read(t.Context(), zone)
		wantError(t, err, provider.ErrUnavailable, want)
	}

	p, server := start(t, azuretest.Options{}, hosts(2)...)
	server.Intercept(standin.On(`/all`, 1, 1, standin.Answer(http.StatusOK, `{"value":[`+soa+`]}`)))
	fixture.WantEqual(t, len(read(t, p)), 2) // the zone's count shows that the first listing is short
}

func TestLargestZoneIsListedWithinAMinutesLimit(t *testing.T) {
	p, server := start(t, azuretest.Options{Throttle: true}, hosts(9998)...)
	fixture.WantEqual(t, len(read(t, p)), 9998)
	fixture.WantEqual(t, len(server.Methods()), 22) // the token, the zone, and ten pages twice
}
