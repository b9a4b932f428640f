package gandi_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/internal/fixture"
	"github.com/zonegate/zonegate/zones/record"
)

const www record.Name = "www." + zone

func TestNamesAreAsListed(t *testing.T) {
	for way, quirks := range map[string]ganditest.Quirks{
		"usual": {}, "contrary": contrary, "no counts": {NameCount: ganditest.CountNothing},
		"small pages": {MaxPerPage: 2, ListApex: true}, "small pages of the name's count": {MaxPerPage: 2, NameCount: ganditest.CountName},
	} {
		t.Run(way, func(t *testing.T) {
			p, _ := start(t, quirks,
				stored("@", "A", "192.0.2.1"), stored("@", "MX", "10 mail"), stored("@", "TXT", `"a" "b"`), stored("@", "ALIAS", "example.net."),
				stored("*", "A", "192.0.2.2"), stored("*.a", "A", "192.0.2.3"), stored("_sip+d2t._tcp", "SRV", "1 1 1 @"),
				stored("www", "A", "192.0.2.4"), stored("WWW", "A", "192.0.2.5"), stored("WWW", "TXT", `"x"`), stored("Www", "AAAA", "2001:db8::1"),
				stored("Only.Upper", "A", "192.0.2.6"), stored("www2", "KEY", "256 3 13 AAAA"), stored("a-*", "TXT", `"heritage=external-dns"`))
			fixture.WantNamesAsListed(t, p, read(t, p), zone, "*."+zone, "*.a."+zone, "a."+zone, "_sip+d2t._tcp."+zone, www,
				"only.upper."+zone, "www2."+zone, "a-*."+zone, "absent."+zone)
		})
	}
}

func TestNamesThatAreLeftToRead(t *testing.T) {
	p, server := start(t, ganditest.Quirks{}, stored("www", "A", "192.0.2.1"))
	if _, err := p.ReadNames(t.Context(), zone, []record.Name{www}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("before the spellings are known: %v", err)
	}
	const reverse = "2.0.192.in-addr.arpa"
	server.Put(reverse)
	if _, err := p.Read(t.Context(), reverse); err != nil {
		t.Fatal(err)
	}
	for _, name := range []record.Name{"0/25." + reverse, `a\032b.` + reverse, "@." + reverse, ".." + reverse, "", www} {
		if _, err := p.ReadNames(t.Context(), reverse, []record.Name{name}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%q: %v", name, err)
		}
	}
	fixture.WantEqual(t, len(server.Requests()), 1)
}

func TestNameIsNeverTakenForEmpty(t *testing.T) {
	answer := func(status int, body string, header http.Header) func(*ganditest.Server) {
		return func(s *ganditest.Server) { s.Inject(ganditest.Fault{Status: status, Body: body, Header: header}) }
	}
	for name, test := range map[string]struct {
		fault func(*ganditest.Server)
		want  error
		// leftToRead is true if a whole listing may still succeed.
		leftToRead bool
	}{
		"the zone is gone":    {fault: func(s *ganditest.Server) { s.RemoveZone(zone) }, want: provider.ErrUnavailable, leftToRead: true},
		"the token is void":   {fault: func(s *ganditest.Server) { s.SetToken("other") }, want: provider.ErrAuth},
		"a proxy's 404":       {fault: answer(404, "<html>", nil), want: provider.ErrUnavailable, leftToRead: true},
		"an outage":           {fault: answer(503, `{"object":"dns-record"}`, nil), want: provider.ErrUnavailable},
		"null":                {fault: answer(200, "null", nil), want: provider.ErrUnavailable},
		"a cut answer":        {fault: answer(200, "[", nil), want: provider.ErrUnavailable},
		"fewer than counted":  {fault: answer(200, "[]", http.Header{"Filtered-Count": {"1"}}), want: provider.ErrUnavailable, leftToRead: true},
		"the zone's count":    {fault: answer(200, "[]", http.Header{"Total-Count": {"9"}}), want: provider.ErrUnavailable, leftToRead: true},
		"pages with no count": {fault: answer(200, "[]", http.Header{"Link": {`<?page=2>; rel="next"`}}), want: provider.ErrUnavailable, leftToRead: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, server := start(t, contrary, stored("www", "A", "192.0.2.1"))
			read(t, p)
			test.fault(server)
			_, err := p.ReadNames(t.Context(), zone, []record.Name{www})
			wantError(t, err, test.want, "")
			fixture.WantEqual(t, errors.Is(err, errors.ErrUnsupported), test.leftToRead)
		})
	}
}

func TestCountOfTheZoneIsNotTakenForTheName(t *testing.T) {
	p, _ := start(t, ganditest.Quirks{NameCount: ganditest.CountZone}, stored("www", "A", "192.0.2.1"), stored("other", "A", "192.0.2.1"))
	read(t, p)
	if sets, err := p.ReadNames(t.Context(), zone, []record.Name{www}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, %v", sets, err)
	}
}

func TestNameThatIsMatchedLoosely(t *testing.T) {
	p, server := start(t, ganditest.Quirks{}, stored("www", "A", "192.0.2.1"), stored("www2", "A", "192.0.2.2"))
	listed := read(t, p)
	const item = `{"rrset_name":%q,"rrset_type":"A","rrset_ttl":300,"rrset_values":[%q]}`
	server.Inject(ganditest.Fault{Status: 200, Body: fmt.Sprintf("["+item+","+item+"]", "www", "192.0.2.1", "www2", "192.0.2.2")})
	fixture.WantNamesAsListed(t, p, listed, www, "w."+zone)
}

func TestOneUpdateCostsSixRequests(t *testing.T) {
	for way, quirks := range map[string]ganditest.Quirks{"usual": {}, "404 for an empty name": {EmptyNameIs404: true}} {
		p, server := start(t, quirks, stored("www", "A", "192.0.2.1"))
		for i := range 1200 {
			server.Put(zone, stored(fmt.Sprint("h", i), "A", "192.0.2.1"))
		}
		read(t, p)
		before := len(server.Requests())
		fixture.UpdateByName(t, p, set(www, record.A, "192.0.2.2"))
		if sent := server.Requests()[before:]; len(sent) > 6 {
			t.Errorf("%s: %v", way, sent)
		}
	}
}
