package render_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

func TestSuffixFollowsThePrefix(t *testing.T) {
	const (
		nas    = `records: [{name: x, from: wan, suffix: "::10"}]`
		pooled = `records: [{name: x, from: [ingress/a/i, wan], suffix: "::10"}]`
		wan    = "2001:db8:1:2::1"
	)
	for name, c := range map[string]struct{ block, wan, want string }{
		"a /64":                 {nas, wan, "AAAA 2001:db8:1:2::10"},
		"a temporary address":   {nas, "2001:db8:1:2:8d3e:11ff:c0de:77", "AAAA 2001:db8:1:2::10"},
		"a new prefix":          {nas, "2001:db8:9:9::1", "AAAA 2001:db8:9:9::10"},
		"a /56":                 {`records: [{name: x, from: wan, suffix: "::5:0:0:0:10/56"}]`, wan, "AAAA 2001:db8:1:5::10"},
		"beside the IPv4":       {`records: [{name: x, from: wan}, {name: x, from: wan, suffix: "::10"}]`, wan, "A 203.0.113.1; AAAA 2001:db8:1:2::10"},
		"unknown":               {nas, "", "source-unknown; keeps"},
		"only IPv4 is known":    {`records: [{name: x, from: wan}, {name: x, from: wan, suffix: "::10"}]`, "", "A 203.0.113.1; source-unknown; keeps"},
		"in a list":             {pooled, wan, "AAAA 2001:db8:1:2::10,2001:db8:7::7"},
		"unknown within a list": {pooled, "", "AAAA 2001:db8:7::7; partial; source-unknown; keeps"},
	} {
		zone, sources := load(t, c.block), in("a", ingress("i", "", "192.0.2.1", "2001:db8:7::7"))
		sources.WAN.V6, _ = netip.ParseAddr(c.wan)
		desired := render.Zone(zone, "pub", sources)
		var got []string
		for _, r := range desired.Records {
			got = append(got, fmt.Sprintf("%s %s", r.Type, strings.Join(r.Values, ",")))
			if r.Partial {
				got = append(got, "partial")
			}
		}
		for _, problem := range desired.Problems {
			got = append(got, string(problem.Code))
			if !strings.Contains(problem.Message, "the WAN IPv6 address is not known") {
				t.Errorf("%s: the problem does not give its cause: %v", name, problem)
			}
		}
		if desired.Keeps("a", record.Key{Name: "x.e.com", Type: record.AAAA}) {
			got = append(got, "keeps")
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSuffixNeedsOnlyIPv6(t *testing.T) {
	var needs render.Needs
	needs.Add(load(t, `records: [{name: x, from: wan, suffix: "::10"}]`))
	if needs.WAN4 || !needs.WAN6 {
		t.Errorf("needs IPv4: %v, IPv6: %v", needs.WAN4, needs.WAN6)
	}
}
