package reconcile_test

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestTighteningALimitWritesNothing(t *testing.T) {
	ingress := func(name, host, ttl string) *render.Object {
		return &render.Object{
			Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: name}, Hosts: []string{host}, Hostnames: []string{"lb.example.net"},
			Annotations: map[string]string{"external-dns.alpha.kubernetes.io/ttl": ttl},
		}
	}
	endpoint := &render.Object{
		Ref:       zones.ObjectRef{Kind: zones.DNSEndpoint, Namespace: "a", Name: "mail"},
		Endpoints: []render.Endpoint{{Name: "mail.e.com", Type: "MX", TTL: 7200, Targets: []string{"10 mx.example.net"}}},
	}
	const text = `zones: {e.com: {discover: [{kind: Ingress}, {kind: DNSEndpoint}], records: [
  {name: followed, from: ingress/a/short}, {name: "*.file", type: TXT, value: x, ttl: 30}]}}`
	for limit, c := range map[string]struct{ refused, sentence string }{
		"types: [A, MX, TXT]": {"*.wild followed short", "a may publish only A, MX, TXT records"},
		"types: CNAME":        {"*.file mail", "a may publish only CNAME records"},
		"ttl: {min: 1m}":      {"*.file short", "the lowest TTL that a may use is 60 seconds"},
		"ttl: {max: 1h}":      {"mail", "the highest TTL that a may use is 3600 seconds"},
		"wildcards: false":    {"*.file *.wild", "a may not publish wildcards"},
	} {
		w := newWorld(t, "", provider.Limits{})
		w.sources.Cluster = render.Cluster{
			zones.Ingress:     {Namespaces: map[string][]*render.Object{"a": {ingress("short", "short.e.com", "10"), ingress("wild", "*.wild.e.com", "")}}},
			zones.DNSEndpoint: {Namespaces: map[string][]*render.Object{"a": {endpoint}}},
		}
		if made := w.sync(text); len(made.Changes) != 5 {
			t.Fatalf("got %v and %v", made.Changes, made.Problems)
		}
		before := w.estate()
		w.files["_policy"] = strings.Replace(policy(""), "namespaces: a", "namespaces: a, "+limit, 1)
		plan, refused := w.plan(), map[string]bool{}
		for _, problem := range append(w.estate().Problems(), plan.Problems...) {
			refused[problem.Name.Relative(zone)] = problem.Code == record.CodeNotGranted
		}
		for _, name := range []string{"*.file", "*.wild", "followed", "mail", "short"} {
			if refused[name] != strings.Contains(c.refused, name) {
				t.Errorf("%s: got %v, want %s", limit, refused, c.refused)
			}
		}
		if plan.Writes() {
			t.Errorf("%s: got %v", limit, plan.Changes)
		}
		if got := zones.DescribeChanges(before, w.estate()); len(got) != 1 || got[0] != c.sentence || len(zones.DescribeChanges(w.estate(), before)) != 1 {
			t.Errorf("%s: got %q", limit, got)
		}
	}
}
