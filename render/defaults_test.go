package render_test

import (
	"maps"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

func TestBlockProxiedDefault(t *testing.T) {
	const rest = `, discover: {kind: Ingress}, records: [
		{name: a, type: A, value: 192.0.2.1}, {name: wan, from: wan}, {name: follows, from: ingress/a/i},
		{name: "on", type: A, value: 192.0.2.1, proxied: true}, {name: "off", type: A, value: 192.0.2.1, proxied: false},
		{name: text, type: TXT, value: t}, {name: s._domainkey, type: CNAME, value: example.net}]`
	const on, off, unset = record.On, record.Off, record.Unset
	for block, want := range map[string]map[string]record.Switch{
		"proxied: true":  {"a": on, "wan": on, "follows": on, "found": on, "on": on, "off": off, "text": unset, "s._domainkey": unset},
		"proxied: false": {"a": off, "wan": off, "follows": off, "found": off, "on": on, "off": off, "text": unset, "s._domainkey": off},
		"ttl: 60":        {"a": unset, "wan": unset, "follows": unset, "found": unset, "on": on, "off": off, "text": unset, "s._domainkey": unset},
	} {
		got := map[string]record.Switch{}
		for _, rec := range render.Zone(load(t, block+rest), "pub", in("a", ingress("i", "found.e.com", "192.0.2.2"))).Records {
			got[rec.Name.Relative("e.com")] = rec.Proxied
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", block, got, want)
		}
	}
}
