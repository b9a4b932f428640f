package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// annotate gives the first object of a manifest annotations, in which ~ stands for the prefix.
func annotate(manifest, annotations string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

// published lists the records, the problems' codes, and "keeps" if a live A at x would stay.
func published(t *testing.T, desired *render.Desired) string {
	var got []string
	for _, r := range desired.Records {
		got = append(got, fmt.Sprintf("%s %s %s (%s)", r.Name.Relative("e.com"), r.Type, strings.Join(r.Values, ","), r.Serving()))
	}
	for _, problem := range desired.Problems {
		got = append(got, string(problem.Code))
		if problem.Object == "" || problem.Severity != record.Warning {
			t.Errorf("this is not a warning on an object: %v", problem)
		}
	}
	if desired.Keeps("a", record.Key{Name: "x.e.com", Type: record.A}) {
		got = append(got, "keeps")
	}
	return strings.Join(got, "; ")
}

func TestAnnotations(t *testing.T) {
	const (
		x, y     = "x A 192.0.2.1 (TTL 300)", "y A 192.0.2.1 (TTL 300)"
		proxied  = "x A 192.0.2.1 (TTL 300, proxied)"
		withheld = "invalid; keeps"
		balanced = "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}"
	)
	web := func(name, annotations string) string {
		return annotate(object("networking.k8s.io/v1", "Ingress", "namespace: a, name: "+name, "spec: {rules: [{host: x.e.com}]}, "+balanced), annotations)
	}
	svc := func(annotations string) string {
		return annotate(object("v1", "Service", "namespace: a, name: s", "spec: {type: LoadBalancer, clusterIPs: [10.0.0.1, 'fd00::1']}, "+balanced), annotations)
	}
	routed := func(hosts, annotations string) string {
		return annotate(route(hosts, "g='True'"), annotations) + gateway("g", "192.0.2.1", listener("l", "*.e.com"))
	}
	specific := func(name, endpoint, setting, value string) string {
		return endpoints(name, fmt.Sprintf("%s, providerSpecific: [{name: %s, value: %q}]", endpoint, setting, value))
	}
	cases := []struct{ manifests, want string }{
		{web("i", "~controller: none"), ""},
		{web("i", "~controller: ''"), ""},
		{web("i", "~controller: none, ~exclude: 'true'"), ""},
		{web("i", "~controller: dns-controller"), x},
		{web("i", "~controller: zonegate"), x},
		{web("i", "external-dns.alpha.kubernetes.io/controller: none, zonegate.io/controller: zonegate"), x},
		{annotate(challenge("k", "DNS-01", ""), "~controller: none, ~set-identifier: eu"), "_acme-challenge.x TXT k (TTL 300)"},

		{web("i", "~hostname: y.e.com, ~ingress-hostname-source: Annotation-Only"), y},
		{web("i", "~hostname: y.e.com, ~ingress-hostname-source: defined-hosts-only"), x},
		{web("i", "~ingress-hostname-source: annotation-only"), ""},
		{web("i", "~ingress-hostname-source: annotations"), withheld},
		{web("i", "~gateway-hostname-source: annotation-only"), x + "; annotation"},
		{routed("x.e.com", "~hostname: y.e.com, ~gateway-hostname-source: annotation-only"), y},
		{routed("x.e.com", "~hostname: y.e.com, ~gateway-hostname-source: defined-hosts-only"), x},
		{routed("", "~hostname: y.e.com, ~gateway-hostname-source: annotation-only"), y},
		{routed("", "~gateway-hostname-source: defined-hosts-only"), ""},
		{routed("x.e.com", "~gateway-hostname-source: ''"), withheld},

		{web("i", "~cloudflare-proxied: 'true'"), proxied},
		{web("i", "~cloudflare-proxied: '1'"), proxied},
		{web("i", "~cloudflare-proxied: 'false'"), x},
		{web("i", "~cloudflare-proxied: 'yes'"), withheld},
		{web("i", "~cloudflare-proxied: ''"), withheld},
		{web("i", "~cloudflare-proxied: 'false'") + web("j", "~cloudflare-proxied: 'true'"), proxied},
		{web("i", "~target: lb.net") + web("j", "~target: lb.net, ~cloudflare-proxied: 'true'"), "x CNAME lb.net. (TTL 300, proxied)"},
		{specific("d", "x.e.com A [192.0.2.1]", "~cloudflare-proxied", "true"), proxied},
		{specific("d", "x.e.com A [192.0.2.1]", "~cloudflare-proxied", "on"), withheld},
		{specific("d", "x.e.com TXT [t]", "~cloudflare-proxied", "true"), "x TXT t (TTL 300)"},
		{endpoints("c", "x.e.com A [192.0.2.1]") + specific("d", "x.e.com A [192.0.2.1]", "~cloudflare-proxied", "true"), proxied},

		{web("i", "~ttl: '0'"), x},
		{web("i", "~ttl: ''"), x},
		{web("i", "~ttl: 500ms"), x},
		{web("i", "~ttl: '1'"), "x A 192.0.2.1 (TTL auto)"},
		{web("i", "~ttl: 1.5m"), "x A 192.0.2.1 (TTL 90)"},
		{web("i", "~ttl: '+60'"), "x A 192.0.2.1 (TTL 60)"},
		{web("i", "~ttl: 1d"), "x A 192.0.2.1 (TTL 86400)"},
		{web("i", "~ttl: -5m"), x + "; invalid"},
		{web("i", "~ttl: '2147483648'"), x + "; invalid"},

		{web("i", "~target: ''"), x},
		{web("i", "~target: 'a.net,b.net'"), withheld},
		{routed("x.e.com", "zonegate.io/target: 192.0.2.9"), "x A 192.0.2.9 (TTL 300)"},
		{routed("x.e.com", "external-dns.kubernetes.io/target: 192.0.2.9"), "x A 192.0.2.9 (TTL 300); annotation"},

		{svc("~hostname: x.e.com, ~internal-hostname: y.e.com."), x + "; y A 10.0.0.1 (TTL 300)"},
		{svc("~internal-hostname: x.e.com, ~target: 192.0.2.1"), x},
		{web("i", "~internal-hostname: y.e.com"), x + "; annotation"},
		{svc("zalando.org/dnsname: x.e.com"), "annotation"},

		{web("i", "~set-identifier: ''"), x},
		{web("i", "~set-identifier: blue") + web("j", "~set-identifier: green"), "invalid; " + withheld},
		{web("i", "") + web("j", "~set-identifier: green"), x + "; source-unknown; keeps"},
		{web("i", "~target: lb.net") + web("j", "~set-identifier: green"), "x CNAME lb.net. (TTL 300); invalid"},
		{endpoints("c", "x.e.com A [192.0.2.1], setIdentifier: blue") + endpoints("d", "x.e.com A [192.0.2.2], setIdentifier: green"), "invalid; " + withheld},
		{specific("d", "x.e.com A [192.0.2.1]", "aws/weight", "0"), withheld},
		{specific("d", "x.e.com A [192.0.2.1]", "scw/priority", "1"), x + "; annotation"},
		{specific("d", "x.e.com A [lb.net]", "alias", "true"), "x ALIAS lb.net. (TTL 300)"},
		{specific("d", "x.e.com A [192.0.2.1]", "alias", "true"), x},
	}
	add := func(names, want string) {
		for name := range strings.FieldsSeq(names) {
			cases = append(cases, struct{ manifests, want string }{web("i", "~"+name+": '0'"), want})
		}
	}
	add(`set-identifier aws-weight aws-region aws-failover aws-multi-value-answer aws-health-check-id aws-geolocation-continent-code
		aws-geolocation-country-code aws-geolocation-subdivision-code aws-geoproximity-region aws-geoproximity-bias
		aws-geoproximity-coordinates aws-geoproximity-local-zone-group`, withheld)
	add(`aws-evaluate-target-health aws-target-hosted-zone azure-tags cloudflare-custom-hostname cloudflare-record-comment
		cloudflare-region-key cloudflare-tags coredns-group scw-priority webhook-anything record-type access exclude`, x+"; annotation")

	zone := load(t, "discover: [{kind: Ingress}, {kind: Service}, {kind: HTTPRoute}, {kind: DNSEndpoint}, {kind: Challenge}]")
	for _, c := range cases {
		for _, prefix := range render.AnnotationPrefixes() {
			manifests := strings.ReplaceAll(c.manifests, "~", prefix)
			desired := render.Zone(zone, "pub", sourcesOf(t, manifests))
			if got := published(t, desired); got != c.want {
				t.Errorf("%sgot %q, want %q\n%v", manifests, got, c.want, desired.Problems)
			}
		}
	}

	for _, c := range []struct{ block, manifests, want string }{
		{"discover: {kind: Ingress}, silence: annotation", web("i", "~exclude: 'true'"), x},
		{"discover: {kind: Ingress}, silence: annotation", web("i", "~aws-weight: '0'"), withheld},
		{"discover: {kind: Ingress}, proxied: true", web("i", "~cloudflare-proxied: 'false'"), x},
		{"discover: {kind: Ingress}, proxied: true", web("i", "~cloudflare-proxied: 'false'") + web("j", ""), proxied},
		{"records: {name: x, from: ingress/a/i}", web("i", "~controller: none, ~ttl: '60'"), x},
	} {
		manifests := strings.ReplaceAll(c.manifests, "~", "external-dns.alpha.kubernetes.io/")
		if got := published(t, render.Zone(load(t, c.block), "pub", sourcesOf(t, manifests))); got != c.want {
			t.Errorf("%s\n%sgot %q, want %q", c.block, manifests, got, c.want)
		}
	}
}

func TestAnEndpointAsksForAnAliasForItsOwnName(t *testing.T) {
	manifests := endpoints("d", "x.e.com CNAME [lb.net], providerSpecific: [{name: alias, value: 'true'}]", "y.e.com CNAME [lb.net]")
	desired := render.Zone(load(t, "discover: {kind: DNSEndpoint}"), "pub", sourcesOf(t, manifests))
	got := published(t, desired.WithAliases(func(cname *render.Record, _ *record.Set) bool { return cname.AsksForAlias() }))
	if want := "x ALIAS lb.net. (TTL 300); y CNAME lb.net. (TTL 300)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
