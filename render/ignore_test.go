package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestWhatIsIgnoredIsNotPublished(t *testing.T) {
	const rule, follow = "discover: {kind: Ingress}", "records: {name: x, from: ingress/a/i}"
	dualStack := in("a", ingress("i", "x.e.com", "192.0.2.1", "2001:db8::1"))
	solving := sourcesOf(t, challenge("k", "DNS-01", "pending"))
	for _, c := range []struct {
		entry, block string
		sources      render.Sources
		// want lists the records, the problems' codes, and "keeps" if a live A at x would stay.
		want string
	}{
		{"x.e.com", rule, dualStack, "not-granted"},
		{"{label: x}", rule, dualStack, "not-granted"},
		{"{name: e.com}", rule, dualStack, "x A; x AAAA"},
		{"{name: x.e.com, types: AAAA}", rule, dualStack, "x A; not-granted"},
		{"{name: x.e.com, types: AAAA}", follow, dualStack, "x A; not-granted"},
		{"{label: x, types: CNAME}", rule, in("a", ingress("i", "x.e.com", "lb.net")), "not-granted; keeps"},
		{"{label: x, types: TXT}", "discover: {kind: DNSEndpoint}", sourcesOf(t, endpoints("d", "x.e.com TXT [t]", "x.e.com A [192.0.2.1]")), "x A; not-granted"},
		{"{label: _acme-challenge}", "discover: {kind: Challenge}", solving, "not-granted"},
		{"{label: _acme-challenge, types: TXT}", "discover: {kind: Challenge}", solving, "not-granted"},
		{"{label: _acme-challenge, types: CNAME}", "discover: {kind: Challenge}", solving, "_acme-challenge.x TXT"},
	} {
		estate := zones.Load("z", []zones.File{
			{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p, ignore: " + c.entry + "}}\nteams: {a: {names: e.com, namespaces: a}}")},
			{Path: "z/a.yaml", Data: []byte("zones: {e.com: {" + c.block + "}}")},
		}, nil)
		desired := render.Zone(estate.Zones["e.com"], "p", c.sources)
		var got []string
		for _, r := range desired.Records {
			got = append(got, fmt.Sprint(r.Name.Relative("e.com"), " ", r.Type))
		}
		for _, problem := range desired.Problems {
			got = append(got, string(problem.Code))
		}
		if desired.Keeps("a", record.Key{Name: "x.e.com", Type: record.A}) {
			got = append(got, "keeps")
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.entry, c.block, got, c.want)
		}
	}
}
