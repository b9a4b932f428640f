package render_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// outcome lists the addresses at x.e.com, the problems' codes, and "keeps" if a live A that is not wanted would stay there.
func outcome(d *render.Desired) string {
	var parts []string
	for _, rec := range d.Records {
		if rec.Name == "x.e.com" {
			parts = append(parts, rec.Values...)
		}
	}
	for _, problem := range d.Problems {
		parts = append(parts, string(problem.Code))
	}
	if d.Keeps("a", record.Key{Name: "x.e.com", Type: record.A}) {
		parts = append(parts, "keeps")
	}
	return strings.Join(parts, " ")
}

func TestVettedAddresses(t *testing.T) {
	const rule, follow = "discover: {kind: Ingress}", "records: [{name: x, from: ingress/a/i}]"
	for _, block := range []string{rule, follow} {
		for addresses, want := range map[string]string{
			"192.0.2.1":                 "192.0.2.1",
			"10.0.0.1":                  "10.0.0.1 private-address",
			"fd00::1":                   "fd00::1 private-address",
			"127.0.0.1":                 "source-unknown keeps",
			"0.0.0.0":                   "source-unknown keeps",
			"169.254.0.1":               "source-unknown keeps",
			"224.0.0.1":                 "source-unknown keeps",
			"255.255.255.255":           "source-unknown keeps",
			"::1":                       "source-unknown keeps",
			"fe80::1":                   "source-unknown keeps",
			"127.0.0.1 192.0.2.1":       "192.0.2.1 unusable-address",
			"127.0.0.1 2001:db8::1":     "2001:db8::1 unusable-address keeps",
			"192.0.2.1 fe80::1 ff02::1": "192.0.2.1 unusable-address",
		} {
			zone, sources := load(t, block), in("a", ingress("i", "x.e.com", strings.Fields(addresses)...))
			d := render.Vetted(zone, "pub", true, sources)
			if got := outcome(d); got != want {
				t.Errorf("%s with %s: got %q, want %q", block, addresses, got, want)
			}
			for _, p := range d.Problems {
				if p.Object != "ingress/a/i" || p.Team != "a" || p.Line != 1 || !strings.Contains(p.Message, "ingress/a/i") {
					t.Errorf("%+v does not say where it comes from", p)
				}
			}
			if got := outcome(render.Vetted(zone, "lan", false, sources)); got != addresses {
				t.Errorf("%s at an internal provider: got %q, want %q", block, got, addresses)
			}
		}
	}

	for _, c := range []struct{ block, address, want string }{
		{"silence: private-address, " + rule, "10.0.0.1", "10.0.0.1"},
		{"silence: private-address, " + follow, "10.0.0.1", "10.0.0.1"},
		{"silence: unusable-address, " + rule, "127.0.0.1", "source-unknown keeps"},
		{rule, "zonegate.io/target=127.0.0.1", "source-unknown keeps"},
		{"discover: {kind: Ingress, target: 127.0.0.1}", "192.0.2.1", "127.0.0.1"},
		{"records: [{name: x, type: A, value: 127.0.0.1}]", "192.0.2.1", "127.0.0.1"},
	} {
		if got := outcome(render.Vetted(load(t, c.block), "pub", true, in("a", ingress("i", "x.e.com", c.address)))); got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.block, c.address, got, c.want)
		}
	}

	for wan, want := range map[string]string{"192.168.1.2": "192.168.1.2 private-address", "127.0.0.1": "source-unknown keeps"} {
		sources := render.Sources{WAN: render.WAN{V4: netip.MustParseAddr(wan)}}
		if got := outcome(render.Vetted(load(t, "records: [{name: x, from: wan}]"), "pub", true, sources)); got != want {
			t.Errorf("the WAN IP %s: got %q, want %q", wan, got, want)
		}
	}
}

func TestDiscoveredMistakes(t *testing.T) {
	endpoint := func(name, typ, target string) render.Endpoint {
		return render.Endpoint{Name: name, Type: typ, Targets: []string{target}}
	}
	const wildcard, challenge = "{name: '*', type: A, value: 192.0.2.1, silence: shadowed}", "{name: _acme-challenge.app, type: TXT, value: t}"
	for _, c := range []struct {
		records  string
		endpoint render.Endpoint
		want     string
	}{
		{"", endpoint("www.e.com.e.com", "A", "192.0.2.1"), "doubled-zone"},
		{"", endpoint("w.e.com", "CAA", `0 isue "ca.example"`), "caa-tag"},
		{"", endpoint("s._domainkey.e.com", "TXT", "v=DKIM1; p=MIGfMA0G"), "dkim-key"},
		{"", endpoint("w.e.com", "TXT", "v=DMARC1; p=none"), "dmarc-name"},
		{"", endpoint("w.e.com", "TXT", "v=spf1 - all"), "spf-syntax"},
		{"{name: a.lab, from: wan}", endpoint("w.e.com", "CNAME", "a.lab"), "relative-target"},
		{"{name: w, type: CNAME, value: a.lab}", endpoint("a.lab.e.com", "A", "192.0.2.1"), "relative-target"},
		{"{name: lb, type: CNAME, value: w}", endpoint("w.e.com", "CNAME", "lb.e.com"), "cname-loop"},
		{wildcard, endpoint("_acme-challenge.app.e.com", "TXT", "t"), "wildcard-hidden"},
		{challenge, endpoint("*.e.com", "A", "192.0.2.1"), "wildcard-hidden"},
		{wildcard + ", " + challenge, endpoint("other.e.com", "A", "192.0.2.1"), "wildcard-hidden"},
		{wildcard + ", " + challenge, endpoint("app.e.com", "A", "192.0.2.1"), ""},
		{wildcard, endpoint("v1.app.e.com", "A", "192.0.2.1"), ""},
	} {
		object := &render.Object{Ref: zones.ObjectRef{Kind: zones.DNSEndpoint, Namespace: "a", Name: "d"}, Endpoints: []render.Endpoint{c.endpoint}}
		sources := in("a")
		sources.Cluster[zones.DNSEndpoint] = render.Listing{Namespaces: map[string][]*render.Object{"a": {object}}}
		block := "discover: {kind: DNSEndpoint}, records: [" + c.records + "]"
		if got := outcome(render.Vetted(load(t, block), "lan", false, sources)); got != c.want {
			t.Errorf("%s and %v: got %q, want %q", c.records, c.endpoint, got, c.want)
		}
		if got := outcome(render.Vetted(load(t, "silence: ["+c.want+"], "+block), "lan", false, sources)); got != "" {
			t.Errorf("%s is silenced, but got %q", c.want, got)
		}
	}

	d := render.Vetted(load(t, "discover: {kind: Ingress}, records: ["+wildcard+", "+challenge+"]"), "lan", false, render.Sources{})
	if got := outcome(d); got != "source-unknown keeps" {
		t.Errorf("while the cluster is unknown, app may have an address; got %q", got)
	}
}

func BenchmarkVetted10000(b *testing.B) {
	objects := make([]*render.Object, 10_000)
	for i := range objects {
		objects[i] = ingress(fmt.Sprintf("i%05d", i), fmt.Sprintf("h%d.e.com", i), "192.0.2.1")
	}
	zone, sources := load(b, "discover: {kind: Ingress}, records: [{name: '*', from: wan, silence: shadowed}]"), in("a", objects...)
	b.Run("unvetted", func(b *testing.B) {
		for b.Loop() {
			render.Zone(zone, "pub", sources)
		}
	})
	b.Run("vetted", func(b *testing.B) {
		for b.Loop() {
			render.Vetted(zone, "pub", true, sources)
		}
	})
}
