package render_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// kindCase is a team's block, the cluster's objects, and what comes of them.
type kindCase struct {
	block, manifests string
	// down is a kind that cannot be listed.
	down zones.Kind
	// want lists the records, the problems' codes, and which of a few live sets would stay although nothing asks for them.
	want string
}

const (
	oneAddress = "x A 192.0.2.1"
	leftAsItIs = "source-unknown; keeps x"
)

func checkKinds(t *testing.T, cases map[string]kindCase) {
	t.Helper()
	for name, c := range cases {
		sources := sourcesOf(t, c.manifests)
		if c.down != "" {
			sources.Cluster[c.down] = render.Listing{Err: errors.New("forbidden")}
		}
		desired := render.Zone(load(t, c.block), "pub", sources)
		if got := summary(desired); got != c.want {
			t.Errorf("%s: got %q, want %q\n%v", name, got, c.want, desired.Problems)
		}
	}
}

func summary(desired *render.Desired) string {
	var got []string
	for _, r := range desired.Records {
		got = append(got, fmt.Sprintf("%s %s %s", r.Name.Relative("e.com"), r.Type, strings.Join(r.Values, ",")))
	}
	slices.Sort(got)
	for _, problem := range desired.Problems {
		got = append(got, string(problem.Code))
	}
	for _, live := range []string{"x A", "y A", "p-9.x A", "_s._tcp.x SRV"} {
		name, typ, _ := strings.Cut(live, " ")
		if desired.Keeps("a", record.Key{Name: record.Name(name + ".e.com"), Type: record.Type(typ)}) {
			got = append(got, "keeps "+name)
		}
	}
	return strings.Join(got, "; ")
}

// noted gives the first object an annotation of external-dns's.
func noted(manifest, annotation string) string {
	entry := "external-dns.alpha.kubernetes.io/" + annotation
	if strings.Contains(manifest, "annotations: {") {
		return strings.Replace(manifest, "annotations: {", "annotations: {"+entry+", ", 1)
	}
	return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {"+entry+"}, ", 1)
}

func balancer(namespace, selector, ip string) string {
	return object("v1", "Service", "name: lb, namespace: "+namespace,
		fmt.Sprintf("spec: {selector: {%s}}, status: {loadBalancer: {ingress: [{ip: '%s'}]}}", selector, ip))
}

func TestTraefik(t *testing.T) {
	const rule = "discover: {kind: IngressRoute, target: service/a/lb}"
	lb := balancer("a", "", "192.0.2.1")
	traefik := func(group, kind, match string) string {
		return object(group+"/v1alpha1", kind, "namespace: a, name: r", "spec: {routes: [{match: '"+match+"'}]}")
	}
	x, y := traefik("traefik.io", "IngressRoute", "Host(`x.e.com`)"), traefik("traefik.containo.us", "IngressRoute", "Host(`y.e.com`)")
	checkKinds(t, map[string]kindCase{
		"rule's target":   {block: rule, manifests: lb + x, want: oneAddress},
		"own target":      {block: "discover: {kind: IngressRoute}", manifests: noted(x, "target: 192.0.2.1"), want: oneAddress},
		"no target":       {block: "discover: {kind: IngressRoute}", manifests: x, want: leftAsItIs},
		"older group":     {block: rule, manifests: lb + y, want: "y A 192.0.2.1"},
		"namesakes":       {block: rule, manifests: lb + y + x, want: oneAddress},
		"TCP":             {block: "discover: {kind: IngressRouteTCP, target: 192.0.2.1}", manifests: traefik("traefik.io", "IngressRouteTCP", "HostSNI(`x.e.com`, `*`)"), want: oneAddress},
		"unreadable rule": {block: rule, manifests: lb + traefik("traefik.io", "IngressRoute", "Host(`x.e.com)"), want: "invalid; keeps x; keeps y; keeps p-9.x"},
	})
}

func TestIstio(t *testing.T) {
	const gateways, services = "discover: {kind: IstioGateway}", "discover: {kind: VirtualService}"
	istio := func(namespace, selector, hosts string) string {
		return object("networking.istio.io/v1", "Gateway", "name: g, namespace: "+namespace, "spec: {selector: {"+selector+"}, servers: [{hosts: ["+hosts+"]}]}")
	}
	virtual := func(spec string) string {
		return object("networking.istio.io/v1", "VirtualService", "name: v, namespace: a", "spec: {"+spec+"}")
	}
	front := func(namespace string) string {
		return object("networking.k8s.io/v1", "Ingress", "name: i, namespace: "+namespace, "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}")
	}
	lb, own := balancer("istio-system", "istio: edge, app: gw", "192.0.2.1"), istio("a", "istio: edge", "'./x.e.com', '*'")
	shared, v := istio("infra", "istio: edge", "'*.e.com'"), virtual("hosts: [x.e.com, reviews], gateways: [mesh, infra/g]")
	rival := balancer("b", "istio: edge", "192.0.2.66")
	checkKinds(t, map[string]kindCase{
		"by selector":          {block: gateways, manifests: own + lb, want: oneAddress},
		"not the Gateway API":  {block: "discover: {kind: Gateway}", manifests: own + lb},
		"other pods":           {block: gateways, manifests: own + balancer("a", "istio: inner", "192.0.2.1"), want: leftAsItIs},
		"no selector":          {block: gateways, manifests: istio("a", "", "x.e.com") + lb, want: leftAsItIs},
		"a stranger's Service": {block: gateways, manifests: istio("a", "app: db", "x.e.com") + balancer("b", "app: db", "192.0.2.1"), want: leftAsItIs},
		"its own Service":      {block: gateways, manifests: own + balancer("a", "istio: edge", "192.0.2.1") + rival, want: oneAddress},
		"its own, with no IP":  {block: gateways, manifests: own + balancer("a", "istio: edge", "") + rival, want: leftAsItIs},
		"a stranger joins":     {block: gateways, manifests: own + lb + rival, want: leftAsItIs},
		"Services unknown":     {block: gateways, manifests: own + lb, down: zones.Service, want: leftAsItIs},
		"target, no Services":  {block: gateways, manifests: noted(own, "target: 192.0.2.1"), down: zones.Service, want: oneAddress},
		"its Ingress":          {block: gateways, manifests: noted(own, "ingress: i") + front("a") + rival, want: oneAddress},
		"a stranger's Ingress": {block: gateways, manifests: noted(own, "ingress: b/i") + front("b"), want: leftAsItIs},
		"Ingresses unknown":    {block: gateways, manifests: noted(own, "ingress: a/i") + front("a"), down: zones.Ingress, want: leftAsItIs},
		"from a gateway":       {block: "records: {name: x, from: istiogateway/a/g}", manifests: own + lb, want: oneAddress},

		"virtual":          {block: services, manifests: v + shared + lb, want: oneAddress},
		"shared Ingress":   {block: services, manifests: v + noted(shared, "ingress: edge/i") + front("edge"), want: oneAddress},
		"gateway's target": {block: services, manifests: v + noted(shared, "target: 192.0.2.1"), want: oneAddress},
		"other host":       {block: services, manifests: v + istio("infra", "istio: edge", "y.e.com") + lb},
		"other namespace":  {block: services, manifests: v + istio("infra", "istio: edge", "'b/*', './*'") + lb},
		"not exported":     {block: services, manifests: virtual("hosts: [x.e.com], gateways: [infra/g], exportTo: [.]") + shared + lb},
		"no hosts":         {block: services, manifests: virtual("hosts: ['*'], gateways: [infra/g]") + shared + lb},
		"mesh":             {block: "discover: {kind: VirtualService, target: 192.0.2.1}", manifests: virtual("hosts: [x.e.com]")},
		"mesh, own target": {block: services, manifests: noted(virtual("hosts: [x.e.com]"), "target: 192.0.2.1"), want: oneAddress},
		"gateways unknown": {block: services, manifests: v + shared + lb, down: zones.IstioGateway, want: leftAsItIs},
		"picked":           {block: "discover: {kind: VirtualService, gateway: infra/g}", manifests: v + shared + lb, want: oneAddress},
		"not picked":       {block: "discover: {kind: VirtualService, gateway: infra/h}", manifests: noted(v, "target: 192.0.2.1") + shared + lb},
		"from a virtual":   {block: "records: {name: x, from: virtualservice/a/v}", manifests: v + shared + lb, want: oneAddress},
	})
}

func TestOpenShiftAndContour(t *testing.T) {
	const routes = "discover: {kind: Route}"
	answer := func(router, admitted string) string {
		return fmt.Sprintf("{host: x.e.com, routerName: %s, routerCanonicalHostname: %[1]s.net, conditions: [{type: Admitted, status: '%s'}]}", router, admitted)
	}
	openshift := func(answers ...string) string {
		return object("route.openshift.io/v1", "Route", "namespace: a, name: r", "spec: {host: x.e.com}, status: {ingress: ["+strings.Join(answers, ",")+"]}")
	}
	three := openshift(answer("no", "False"), answer("one", "True"), answer("two", "True"))
	proxy := object("projectcontour.io/v1", "HTTPProxy", "namespace: a, name: p",
		"spec: {ingressClassName: c, virtualhost: {fqdn: x.e.com}}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}")
	checkKinds(t, map[string]kindCase{
		"first router":   {block: routes, manifests: three, want: "x CNAME one.net."},
		"named router":   {block: "discover: {kind: Route, class: two}", manifests: three, want: "x CNAME two.net."},
		"other router":   {block: "discover: {kind: Route, class: four}", manifests: three},
		"router's host":  {block: routes, manifests: strings.Replace(three, "host: x", "host: y", 1), want: "x CNAME one.net."},
		"refused":        {block: routes, manifests: noted(openshift(answer("one", "False")), "target: 192.0.2.1"), want: "conflict"},
		"unanswered":     {block: "discover: {kind: Route, class: one, target: 192.0.2.1}", manifests: openshift(), want: leftAsItIs},
		"from a Route":   {block: "records: {name: x, from: route/a/r}", manifests: three, want: "x CNAME one.net."},
		"proxy":          {block: "discover: {kind: HTTPProxy, class: c}", manifests: proxy, want: oneAddress},
		"included proxy": {block: "discover: {kind: HTTPProxy}", manifests: strings.Replace(proxy, "fqdn: x.e.com", "", 1)},
		"from a proxy":   {block: "records: {name: x, from: httpproxy/a/p}", manifests: proxy, want: oneAddress},
	})
}

func TestListenerSetsAndPickedGateways(t *testing.T) {
	const (
		routes, yes = "discover: {kind: HTTPRoute}", "='True'"
		accepted    = "conditions: [{type: Accepted, status: 'True'}]"
	)
	closed, h := gateway("g", "192.0.2.1", listener("l", "y.e.com")), gateway("h", "192.0.2.2", listener("l", ""))
	g := strings.Replace(closed, "spec: {", "spec: {allowedListeners: {namespaces: {from: Same}}, ", 1)
	set := object("gateway.networking.k8s.io/v1", "ListenerSet", "namespace: infra, name: s",
		"spec: {parentRef: {name: g}, listeners: ["+listener("m", "x.e.com")+"]}, status: {"+accepted+", listeners: [{name: m, "+accepted+"}]}")
	onSet, onBoth := route("x.e.com", "s, kind: ListenerSet"+yes), route("x.e.com", "s, kind: ListenerSet"+yes, "h"+yes)
	plain := func(kind, protocol string) string {
		return noted(strings.Replace(route("", "h"+yes), "HTTPRoute", kind, 1), "hostname: x.e.com") + strings.Replace(h, "HTTP", protocol, 1)
	}
	checkKinds(t, map[string]kindCase{
		"the set's hosts":      {block: routes, manifests: g + set + route("", "s, kind: ListenerSet"+yes), want: oneAddress},
		"the set's target":     {block: routes, manifests: noted(g, "target: 192.0.2.8") + noted(set, "target: 192.0.2.9") + onSet, want: "x A 192.0.2.9"},
		"the Gateway's target": {block: routes, manifests: noted(g, "target: 192.0.2.8") + set + onSet, want: "x A 192.0.2.8"},
		"not allowed":          {block: routes, manifests: closed + set + onSet, want: leftAsItIs},
		"set undecided":        {block: routes, manifests: g + strings.Replace(set, accepted+", ", "", 1) + onSet, want: leftAsItIs},
		"listener undecided":   {block: routes, manifests: g + strings.Replace(set, "name: m, cond", "name: n, cond", 1) + onSet, want: leftAsItIs},
		"sets unknown":         {block: routes, manifests: g + set + onSet, down: zones.ListenerSet, want: leftAsItIs},
		"no set is needed":     {block: routes, manifests: h + route("x.e.com", "h"+yes), down: zones.ListenerSet, want: "x A 192.0.2.2"},
		"from, on a set":       {block: "records: {name: x, from: httproute/a/r}", manifests: g + set + onSet, want: oneAddress},
		"both":                 {block: routes, manifests: g + h + set + onBoth, want: "x A 192.0.2.1,192.0.2.2"},
		"picked by its set":    {block: "discover: {kind: HTTPRoute, gateway: infra/g}", manifests: g + h + set + onBoth, want: oneAddress},
		"picked directly":      {block: "discover: {kind: HTTPRoute, gateway: infra/h}", manifests: g + h + set + onBoth, want: "x A 192.0.2.2"},
		"none picked":          {block: "discover: {kind: HTTPRoute, gateway: other/h, target: 192.0.2.9}", manifests: g + h + set + onBoth},
		"another refuses":      {block: "discover: {kind: HTTPRoute, gateway: infra/h}", manifests: h + route("x.e.com", "g='False'", "i", "h"+yes), want: "x A 192.0.2.2"},
		"TCP":                  {block: "discover: {kind: TCPRoute}", manifests: plain("TCPRoute", "TCP"), want: "x A 192.0.2.2"},
		"UDP":                  {block: "discover: {kind: UDPRoute}", manifests: plain("UDPRoute", "UDP"), want: "x A 192.0.2.2"},
		"from UDP":             {block: "records: {name: x, from: udproute/a/r}", manifests: plain("UDPRoute", "UDP"), want: "x A 192.0.2.2"},
	})
}

// pods takes each pod as its number, which is its Node's too, and its conditions.
func pods(serviceName string, entries ...string) string {
	var list []string
	for _, entry := range entries {
		n, conditions, _ := strings.Cut(entry, " ")
		list = append(list, fmt.Sprintf("{addresses: [10.1.0.%s], hostname: p-%[1]s, nodeName: n%[1]s, targetRef: {kind: Pod}, conditions: {%s}}", n, conditions))
	}
	return object("discovery.k8s.io/v1", "EndpointSlice", fmt.Sprintf("namespace: a, name: %s-1, labels: {kubernetes.io/service-name: %[1]s}", serviceName),
		"addressType: IPv4, endpoints: ["+strings.Join(list, ",")+"]")
}

func TestServicesWithNoAddressOfTheirOwn(t *testing.T) {
	const (
		rule, follow       = "discover: {kind: Service}", "records: {name: x, from: service/a/s}"
		ports, srv         = "type: NodePort, clusterIP: 10.2.0.1, ports: [{nodePort: 30080}]", "_s._tcp.x SRV 0 50 30080 x.e.com.; "
		podsKept, portKept = leftAsItIs + "; keeps p-9.x", leftAsItIs + "; keeps _s._tcp.x"
	)
	headless, nodePort, local := service("clusterIP: None"), service(ports), service(ports+", externalTrafficPolicy: Local")
	first, second := node("1", "edge", "192.0.2.1"), node("2", "edge", "192.0.2.2")
	fleet, cordoned := first+second, first+strings.Replace(second, "status:", "spec: {unschedulable: true}, status:", 1)
	two := pods("s", "1", "2 ready: false") + pods("other", "3")
	checkKinds(t, map[string]kindCase{
		"headless":         {block: rule, manifests: headless + two, down: zones.Node, want: "p-1.x A 10.1.0.1; x A 10.1.0.1"},
		"unready too":      {block: rule, manifests: service("clusterIP: None, publishNotReadyAddresses: true") + two, want: "p-1.x A 10.1.0.1; p-2.x A 10.1.0.2; x A 10.1.0.1,10.1.0.2"},
		"Node's IP":        {block: rule, manifests: noted(headless, "endpoints-type: NodeExternalIP") + two + fleet, want: "p-1.x A 192.0.2.1; " + oneAddress},
		"host's IP":        {block: rule, manifests: noted(headless, "endpoints-type: HostIP") + two + fleet, want: "p-1.x A 10.0.0.1; x A 10.0.0.1"},
		"bad type":         {block: rule, manifests: noted(headless, "endpoints-type: Node") + two + fleet, want: podsKept},
		"none ready":       {block: rule, manifests: headless + pods("s", "1 ready: false"), want: podsKept},
		"slices unknown":   {block: rule, manifests: headless + two, down: zones.EndpointSlice, want: podsKept},
		"headless, target": {block: rule, manifests: noted(headless, "target: 192.0.2.1") + two, down: zones.EndpointSlice, want: oneAddress},
		"from headless":    {block: follow, manifests: headless + two, want: "x A 10.1.0.1"},
		"an ordinary one":  {block: rule, manifests: service("externalIPs: [192.0.2.1]"), down: zones.EndpointSlice, want: oneAddress},

		"NodePort":         {block: rule, manifests: nodePort + fleet, down: zones.EndpointSlice, want: srv + "x A 192.0.2.1,192.0.2.2"},
		"cordoned":         {block: rule, manifests: nodePort + cordoned, want: srv + oneAddress},
		"private":          {block: rule, manifests: noted(nodePort, "access: private") + first, want: srv + "x A 10.0.0.1"},
		"only internal":    {block: rule, manifests: nodePort + node("1", "edge", ""), want: srv + "x A 10.0.0.1"},
		"public, none":     {block: rule, manifests: noted(nodePort, "access: public") + node("1", "edge", ""), want: portKept},
		"bad access":       {block: rule, manifests: noted(nodePort, "access: lan") + fleet, want: portKept},
		"Nodes unknown":    {block: rule, manifests: nodePort + fleet, down: zones.Node, want: portKept},
		"local":            {block: rule, manifests: local + fleet + two, want: srv + oneAddress},
		"local, draining":  {block: rule, manifests: local + fleet + pods("s", "1 ready: false, serving: true", "2 ready: false"), want: srv + oneAddress},
		"local, unknown":   {block: rule, manifests: local + fleet + two, down: zones.EndpointSlice, want: portKept},
		"its cluster IP":   {block: "discover: {kind: Service, address: internal}", manifests: nodePort + fleet, want: "x A 10.2.0.1"},
		"its external IPs": {block: rule, manifests: service(ports+", externalIPs: [192.0.2.9]") + fleet, want: "x A 192.0.2.9"},
		"from a NodePort":  {block: follow, manifests: nodePort + first, want: oneAddress},

		"a cordoned Node leaves its pool": {block: "discover: {kind: Node}", manifests: cordoned, want: oneAddress},
		"and keeps a name of its own":     {block: "discover: {kind: Node}", manifests: strings.TrimPrefix(cordoned, first), want: leftAsItIs},
		"from still follows it":           {block: "records: {name: x, from: nodes}", manifests: cordoned, want: "x A 192.0.2.1,192.0.2.2"},
	})
}

func TestCompanionsObeyThePolicy(t *testing.T) {
	nodePort, headless := service("type: NodePort, ports: [{nodePort: 30080}]"), service("clusterIP: None")
	others := node("1", "edge", "192.0.2.1") + pods("s", "1")
	for _, c := range []struct{ teams, manifests, want string }{
		{"a: {names: e.com, namespaces: a}", nodePort, leftAsItIs + "; keeps _s._tcp.x"},
		{"a: {names: e.com, namespaces: a}", noted(headless, "endpoints-type: HostIP"), leftAsItIs + "; keeps p-9.x"},
		{"a: {names: e.com, namespaces: a}, b: {names: p-1.x.e.com}", headless, "x A 10.1.0.1; not-granted"},
	} {
		estate := zones.Load("z", []zones.File{
			{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: pub}}\nteams: {" + c.teams + "}")},
			{Path: "z/a.yaml", Data: []byte("zones: {e.com: {discover: {kind: Service}}}")},
		}, nil)
		if got := summary(render.Zone(estate.Zones["e.com"], "pub", sourcesOf(t, c.manifests+others))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.teams, got, c.want)
		}
	}
}

func TestNeedsSeeHelpersWithoutAskingForThem(t *testing.T) {
	var needs render.Needs
	needs.Add(load(t, "discover: {kind: Service}"))
	if !slices.Equal(needs.Kinds, []zones.Kind{zones.Service}) {
		t.Errorf("got the kinds %v", needs.Kinds)
	}
	before := sourcesOf(t, "{kind: List, items: []}")
	for change, want := range map[string]bool{
		pods("s", "1"): true, node("1", "edge", ""): true, strings.Replace(pods("s", "1"), "namespace: a", "namespace: b", 1): false,
	} {
		if got := needs.Differ(before, sourcesOf(t, change)); got != want {
			t.Errorf("Differ is %v for %s", got, change)
		}
	}
}
