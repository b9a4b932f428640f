package cloudflare_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// converge applies a zone's block, and expects the next plan to be empty.
func converge(t *testing.T, p provider.Provider, block string) {
	t.Helper()
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte("{zones: {example.com: {providers: [p], ownership: exclusive}}, teams: {web: {names: [example.com]}}}")},
		{Path: "zones/web.yaml", Data: []byte("zones: {example.com: {" + block + "}}")},
	}, nil)
	if record.HasErrors(estate.Problems()) {
		t.Fatal(estate.Problems())
	}
	desired := render.Zone(estate.Zones[zone], "p", render.Sources{WAN: render.WAN{V4: netip.MustParseAddr("192.0.2.2")}})
	for pass := range 2 {
		live, err := p.Read(t.Context(), zone)
		if err != nil {
			t.Fatal(err)
		}
		plan := reconcile.NewPlan(reconcile.Input{Owner: "test", Desired: desired, Live: live, Limits: p.Limits()})
		if result := reconcile.Apply(t.Context(), p, plan, nil); record.HasErrors(result.Problems) || pass == 1 && len(plan.Changes) > 0 {
			t.Fatalf("%s: pass %d has the changes %v and the problems %v", block, pass, plan.Changes, result.Problems)
		}
	}
}

func TestProxyAndAutomaticTTL(t *testing.T) {
	p, server := start(t, stored{Name: www, Type: "A", Content: "192.0.2.1", TTL: 1, Proxied: true, Comment: "shop", Tags: []string{"team:web"}})
	for _, step := range [][2]string{
		{"records: [{name: www, type: A, value: 192.0.2.2, ttl: 30}]", "A 192.0.2.2 1 true shop[team:web];"},
		{"records: [{name: www, type: A, value: 192.0.2.2, proxied: false}]", "A 192.0.2.2 300 false shop[team:web];"},
		{"ttl: auto, records: [{name: www, type: A, value: 192.0.2.2}]", "A 192.0.2.2 1 false shop[team:web];"},
		{"ttl: auto, records: [{name: www, from: wan, proxied: true}]", "A 192.0.2.2 1 true shop[team:web];"},
		{"records: [{name: www, type: A, values: [192.0.2.2, 192.0.2.3]}]", "A 192.0.2.2 1 true shop[team:web];A 192.0.2.3 1 true [];"},
		{"records: [{name: www, type: CNAME, value: example.net}]", "CNAME example.net 1 true [];"},
		{"records: [{name: www, type: AAAA, value: '2001:db8::1'}, {name: www, type: TXT, value: a}]", `AAAA 2001:db8::1 1 true [];TXT "a" 300 false [];`},
		{"ttl: auto, records: [{name: '@', type: ALIAS, value: example.net, proxied: true}, {name: '@', type: MX, value: 0 ., ttl: 1h}, {name: '@', type: TXT, value: a}]",
			`CNAME example.net 1 true [];TXT "a" 1 false [];MX . 3600 false [];`},
	} {
		converge(t, p, step[0])
		var got strings.Builder
		for _, r := range server.Records(zone) {
			fmt.Fprintf(&got, "%s %s %d %t %s%v;", r.Type, r.Content, r.TTL, r.Proxied, r.Comment, r.Tags)
		}
		if got.String() != step[1] {
			t.Fatalf("%s:\n got %s\nwant %s", step[0], &got, step[1])
		}
	}
}

func TestOtherHorizonDropsTheOptions(t *testing.T) {
	lan := providertest.NewMemory(provider.Limits{}, zone)
	converge(t, lan, "ttl: 1h, records: [{name: a, type: A, value: 192.0.2.1, proxied: true}, {name: b, type: A, value: 192.0.2.1, ttl: auto}]")
	var got []string
	for _, set := range lan.Sets(zone) {
		got = append(got, set.Serving())
	}
	if !slices.Equal(got, []string{"TTL 3600", "TTL 300"}) {
		t.Errorf("got %q", got)
	}
}
