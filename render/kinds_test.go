package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func object(apiVersion, kind, meta, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {%s}, %s}\n", apiVersion, kind, meta, rest)
}

func gateway(name, ip, listeners string) string {
	return object("gateway.networking.k8s.io/v1", "Gateway", "namespace: infra, name: "+name,
		fmt.Sprintf("spec: {gatewayClassName: %s, listeners: [%s]}, status: {addresses: [{value: '%s'}]}", name, listeners, ip))
}

func listener(name, host string) string {
	return fmt.Sprintf("{name: %s, hostname: '%s', protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}", name, host)
}

// route takes each parent as the rest of its reference, "=", and the status of its Accepted condition.
func route(hosts string, parents ...string) string {
	var refs, statuses []string
	for _, parent := range parents {
		name, answer, answered := strings.Cut(parent, "=")
		ref := "{namespace: infra, name: " + name + "}"
		if refs = append(refs, ref); answered {
			statuses = append(statuses, fmt.Sprintf("{parentRef: %s, conditions: [{type: Accepted, status: %s}]}", ref, answer))
		}
	}
	return object("gateway.networking.k8s.io/v1", "HTTPRoute", "namespace: a, name: r, generation: 2",
		fmt.Sprintf("spec: {hostnames: [%s], parentRefs: [%s]}, status: {parents: [%s]}", hosts, strings.Join(refs, ","), strings.Join(statuses, ",")))
}

func node(name, role, external string) string {
	return object("v1", "Node", fmt.Sprintf("name: n%s, labels: {role: %s}, annotations: {zonegate.io/hostname: x.e.com}", name, role),
		fmt.Sprintf("status: {addresses: [{type: InternalIP, address: 10.0.0.%s}, {type: ExternalIP, address: '%s'}]}", name, external))
}

func endpoints(name string, entries ...string) string {
	for i, entry := range entries {
		f := strings.SplitN(entry, " ", 3)
		entries[i] = fmt.Sprintf("{dnsName: %s, recordType: %s, targets: %s}", f[0], f[1], f[2])
	}
	return object("externaldns.k8s.io/v1alpha1", "DNSEndpoint", "namespace: a, name: "+name, "spec: {endpoints: ["+strings.Join(entries, ",")+"]}")
}

func challenge(key, typ, state string) string {
	return object("acme.cert-manager.io/v1", "Challenge", "namespace: a, name: "+key,
		fmt.Sprintf("spec: {type: %s, dnsName: x.e.com, key: %s}, status: {state: %s}", typ, key, state))
}

func service(spec string) string {
	return object("v1", "Service", "namespace: a, name: s, annotations: {zonegate.io/hostname: x.e.com}", "spec: {"+spec+"}")
}

func sourcesOf(t *testing.T, manifests string) render.Sources {
	t.Helper()
	if manifests == "" {
		return render.Sources{}
	}
	objects, err := cluster.ParseManifests("m", []byte(manifests))
	if err != nil {
		t.Fatal(err)
	}
	return render.Sources{Cluster: objects}
}

func TestKinds(t *testing.T) {
	const (
		routes, nodes, records, acme = "discover: {kind: HTTPRoute}", "discover: {kind: Node}", "discover: {kind: DNSEndpoint}", "discover: {kind: Challenge}"
		yes, no                      = "='True'", "='False'"
		xA, both                     = "x A 192.0.2.1", "x A 192.0.2.1,192.0.2.2"
		waits                        = "source-unknown; keeps x A"
		blind                        = waits + "; keeps y A"
	)
	g, h := gateway("g", "192.0.2.1", listener("l", "*.e.com")), gateway("h", "192.0.2.2", listener("l", ""))
	several := gateway("g", "192.0.2.1", listener("l", "x.e.com")+","+listener("m", "y.e.com")+
		",{name: own, hostname: z.e.com, protocol: HTTP, port: 80},{name: tls, hostname: t.e.com, protocol: TLS, port: 443, allowedRoutes: {namespaces: {from: All}}}")
	fleet := node("1", "edge", "192.0.2.1") + node("2", "edge", "192.0.2.2") + node("0", "core", "")
	for name, c := range map[string]struct{ block, manifests, want string }{
		"wildcard listener":    {routes, g + route("x.e.com, e.com, p.q.e.com", "g"+yes), "p.q A 192.0.2.1; " + xA},
		"wildcard route":       {routes, several + route("'*.e.com'", "g"+yes), xA + "; y A 192.0.2.1"},
		"two wildcards":        {routes, g + route("'*.w.e.com'", "g"+yes), "*.w A 192.0.2.1"},
		"section":              {routes, several + route("", "g, sectionName: l"+yes), xA},
		"no such port":         {routes, several + route("x.e.com", "g, port: 81"+yes), waits},
		"TLS":                  {"discover: {kind: TLSRoute}", several + strings.Replace(route("", "g"+yes), "HTTPRoute", "TLSRoute", 1), "t A 192.0.2.1"},
		"two parents":          {routes, g + h + route("x.e.com, e.com", "g"+yes, "h"+yes), "@ A 192.0.2.2; " + both},
		"one class":            {"discover: {kind: HTTPRoute, class: g}", g + h + route("x.e.com", "g"+yes, "h"), xA},
		"one refuses":          {routes, g + h + route("x.e.com", "g"+yes, "h"+no), xA + "; conflict"},
		"refused":              {routes, g + route("x.e.com", "g"+no), "conflict"},
		"refused before":       {routes, g + route("x.e.com", "g"+no+", observedGeneration: 1"), waits},
		"one undecided":        {routes, g + h + route("x.e.com", "g"+yes, "h"), waits},
		"target, undecided":    {"discover: {kind: HTTPRoute, target: 192.0.2.9}", g + route("x.e.com", "g"), waits},
		"parent missing":       {routes, route("x.e.com", "g"+yes), waits},
		"hosts unknowable":     {routes, route("", "g"+yes), blind},
		"parent of other kind": {routes, g + route("x.e.com", "g, kind: ListenerSet"+yes), waits},
		"no address":           {routes, gateway("g", "", listener("l", "x.e.com")) + route("", "g"+yes), waits},
		"gateway's target":     {routes, strings.Replace(h, "metadata: {", "metadata: {annotations: {zonegate.io/target: 192.0.2.1}, ", 1) + route("x.e.com", "h"+yes), xA},
		"from a route":         {"records: {name: x, from: httproute/a/r}", g + h + route("", "g"+yes, "h"+yes), both},
		"from a refused route": {"records: {name: x, from: httproute/a/r}", g + route("", "g"+no), waits},
		"gateways":             {"discover: {kind: Gateway}", strings.ReplaceAll(g, "infra", "a") + h, "* A 192.0.2.1"},

		"one node":       {"records: {name: x, from: node/n1}", fleet, xA},
		"all nodes":      {"records: {name: x, from: nodes}", fleet, both},
		"some nodes":     {"records: {name: x, from: nodes, labels: role=core, address: internal}", fleet, "x A 10.0.0.0"},
		"no node":        {"records: {name: x, from: nodes, labels: role=db}", fleet, waits},
		"bad node":       {"records: {name: x, from: nodes}", fleet + node("3", "edge", "what"), waits},
		"nodes pool":     {nodes, fleet, both},
		"bad node, rule": {nodes, fleet + node("3", "edge", "what"), "invalid; keeps x A; keeps y A"},

		"external IPs":  {"discover: {kind: Service}", service("clusterIP: 10.0.0.1, externalIPs: [192.0.2.1]"), xA},
		"external name": {"records: {name: x, from: service/a/s}", service("type: ExternalName, externalName: db.net."), "x CNAME db.net."},
		"cluster IP":    {"discover: {kind: Service, address: internal}", service("clusterIPs: [10.0.0.1, 'fd00::1']"), "x A 10.0.0.1; x AAAA fd00::1"},
		"not asked for": {"discover: {kind: Service}", service("clusterIP: 10.0.0.1"), waits},
		"headless":      {"records: {name: x, from: service/a/s, address: internal}", service("clusterIP: None"), waits},

		"types":             {records, endpoints("d", "x.e.com A [192.0.2.1]", "x.e.com MX [10 m.net]", "x.e.com A [192.0.2.2]"), both + "; x MX 10 m.net."},
		"out of bounds":     {records, endpoints("d", "b.e.com A [192.0.2.1]", "x._zonegate.e.com TXT [t]", "e.com DNAME [f.net]", "e.com NS [f.net]", "e.com CNAME [f.net]"), "not-granted; not-granted; not-granted; invalid; invalid"},
		"CNAME beside TXT":  {records, endpoints("d", "z.e.com TXT [t]") + endpoints("e", "z.e.com CNAME [f.net]"), "z TXT t; conflict"},
		"older endpoint":    {records, endpoints("d", "x.e.com TXT [t]") + endpoints("e", "x.e.com TXT [u]"), "x TXT t; conflict"},
		"file's type":       {records + ", records: {name: x, type: TXT, value: f}", endpoints("d", "x.e.com TXT [t]", "x.e.com A [192.0.2.1]"), xA + "; x TXT f; conflict"},
		"file's live CNAME": {records + ", records: {name: x, from: service/a/s}", service("type: ExternalName, externalName: db.net") + endpoints("d", "x.e.com TXT [t]"), "x CNAME db.net.; conflict"},
		"hides a file's":    {records + ", records: {name: w.x, type: TXT, value: f}", endpoints("d", "x.e.com NS [f.net]", "z.e.com NS [f.net]"), "w.x TXT f; z NS f.net.; conflict"},
		"set identifier":    {records, endpoints("d", "x.e.com TXT [t], setIdentifier: eu"), "invalid; keeps x TXT"},
		"own name":          {records, endpoints("d", "x.e.com CNAME [X.e.com]"), "invalid; keeps x A"},
		"other family":      {records + ", records: {name: x, type: AAAA, value: 'fd00::1'}", endpoints("d", "x.e.com A [192.0.2.1]"), xA + "; x AAAA fd00::1"},
		"bad other family":  {"discover: [{kind: DNSEndpoint}, {kind: Service}]", endpoints("d", "x.e.com AAAA [bad]") + service("externalIPs: [192.0.2.1]"), "conflict; invalid; keeps x A"},
		"bad TTL":           {records, endpoints("d", "x.e.com TXT [t], recordTTL: -1"), "invalid; keeps x TXT"},
		"no targets":        {records, endpoints("d", "x.e.com A []"), "invalid; keeps x A"},
		"bad type":          {records, endpoints("d", "x.e.com AA [t]"), "invalid; keeps x A; keeps x TXT"},
		"endpoints unknown": {records, "", blind + "; keeps x TXT; keeps _acme-challenge.x TXT"},

		"two challenges":     {acme, challenge("k", "DNS-01", "pending") + challenge("l", "DNS-01", "") + challenge("m", "DNS-01", "valid") + challenge("n", "HTTP-01", ""), "_acme-challenge.x TXT k,l"},
		"challenges unknown": {acme, "", "source-unknown; keeps _acme-challenge.x TXT"},
	} {
		desired := render.Zone(load(t, c.block), "pub", sourcesOf(t, c.manifests))
		var got []string
		for _, r := range desired.Records {
			got = append(got, fmt.Sprintf("%s %s %s", r.Name.Relative("e.com"), r.Type, strings.Join(r.Values, ",")))
		}
		for _, problem := range desired.Problems {
			got = append(got, string(problem.Code))
		}
		for _, live := range []string{"x A", "y A", "x TXT", "_acme-challenge.x TXT"} {
			if name, typ, _ := strings.Cut(live, " "); desired.Keeps("a", record.Key{Name: record.Name(name + ".e.com"), Type: record.Type(typ)}) {
				got = append(got, "keeps "+live)
			}
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q\n%v", name, got, c.want, desired.Problems)
		}
	}
}

func TestDiscoverableFollowsTheKind(t *testing.T) {
	for kind, want := range map[string]string{"Ingress": "true false false false", "DNSEndpoint": "true true true false", "Challenge": "false false true true"} {
		d := render.Zone(load(t, "discover: {kind: "+kind+"}"), "pub", render.Sources{})
		answer := record.Key{Name: "_acme-challenge.e.com", Type: record.TXT}
		got := fmt.Sprint(d.Discoverable("a", record.Key{Name: "e.com", Type: record.A}), d.Discoverable("a", record.Key{Name: "e.com", Type: record.TXT}),
			d.Discoverable("a", answer), d.Transient("a", answer))
		if got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

func TestNeedsSeeGatewaysAndNodes(t *testing.T) {
	for block, change := range map[string]string{
		"discover: {kind: HTTPRoute}": gateway("g", "", ""), "records: {name: x, from: tlsroute/a/r}": gateway("g", "", ""),
		"discover: {kind: Node}": node("1", "edge", ""), "records: {name: x, from: nodes}": node("1", "edge", ""),
	} {
		var needs render.Needs
		needs.Add(load(t, block))
		before := sourcesOf(t, "{kind: List, items: []}")
		if !needs.Differ(before, sourcesOf(t, change)) || needs.Differ(before, sourcesOf(t, service(""))) {
			t.Errorf("%s: wrong changes are seen, with the kinds %v", block, needs.Kinds)
		}
	}
}

func TestSourcesThatFilesMayNotName(t *testing.T) {
	for block, want := range map[string]string{
		"records: {name: x, type: CNAME, value: x}":               "its own name",
		"records: {name: '@', type: ALIAS, value: E.com}":         "its own name",
		"records: {name: x, from: nodes}":                         "may not read Nodes",
		"records: {name: x, from: node/n}":                        "may not read Nodes",
		"discover: {kind: Node}":                                  "may not read Nodes",
		"records: {name: x, from: gateway/infra/g}":               "may not read the namespace infra",
		"records: {name: x, from: dnsendpoint/a/d}":               "is not a source",
		"records: {name: x, from: wan, labels: a=b}":              "only with from: nodes",
		"records: {name: x, type: TXT, value: t, address: x}":     "goes with nothing else",
		"records: {name: x, from: service/a/s, address: private}": "private",
		"discover: {kind: Ingress, address: internal}":            "goes with nothing else",
		"discover: {kind: Challenge, target: wan}":                "means nothing",
	} {
		problems := zones.Load("z", []zones.File{
			{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p}}\nteams: {a: {names: e.com, namespaces: a}}")},
			{Path: "z/a.yaml", Data: []byte("zones: {e.com: {" + block + "}}")},
		}, nil).Problems()
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", block, problems, want)
		}
	}
}
