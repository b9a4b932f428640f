package cluster

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

func addHost(from field, into *render.Object) { addHostText(from.text(), into) }

func addHostText(host string, into *render.Object) {
	if host != "" && !slices.Contains(into.Hosts, host) {
		into.Hosts = append(into.Hosts, host)
	}
}

func ingressClass(spec field, object *render.Object) string {
	return cmp.Or(spec.get("ingressClassName").text(), object.Annotations["kubernetes.io/ingress.class"])
}

func appendIP(ips []netip.Addr, from field) []netip.Addr {
	if from.text() == "" {
		return ips
	}
	addr, err := netip.ParseAddr(from.text())
	if err != nil || addr.Zone() != "" {
		from.reject("an IP address")
		return ips
	}
	return append(ips, addr.Unmap())
}

func addHostname(from field, into *render.Object) {
	if hostname := from.text(); hostname != "" {
		into.Hostnames = append(into.Hostnames, hostname)
	}
}

func readIngress(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = ingressClass(spec, into)
	for _, rule := range spec.get("rules").list() {
		addHost(rule.get("host"), into)
	}
	for _, tls := range spec.get("tls").list() {
		for _, host := range tls.get("hosts").list() {
			addHost(host, into)
		}
	}
	readLoadBalancer(from, into)
}

func readService(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = spec.get("loadBalancerClass").text()
	if spec.get("type").text() == "ExternalName" {
		addHostname(spec.get("externalName"), into)
		return
	}
	for _, ip := range append(spec.get("clusterIPs").list(), spec.get("clusterIP")) {
		if ip.text() == "None" {
			into.Headless = true
		} else {
			into.InternalIPs = appendIP(into.InternalIPs, ip)
		}
	}
	for _, ip := range spec.get("externalIPs").list() {
		into.IPs = appendIP(into.IPs, ip)
	}
	if len(into.IPs) == 0 {
		readLoadBalancer(from, into)
	}
}

func readLoadBalancer(from field, into *render.Object) {
	for _, point := range from.get("status").get("loadBalancer").get("ingress").list() {
		into.IPs = appendIP(into.IPs, point.get("ip"))
		addHostname(point.get("hostname"), into)
	}
}

// readNode leaves out the conditions, so that a heartbeat changes nothing.
func readNode(from field, into *render.Object) {
	for _, address := range from.get("status").get("addresses").list() {
		switch address.get("type").text() {
		case "ExternalIP":
			into.IPs = appendIP(into.IPs, address.get("address"))
		case "InternalIP":
			into.InternalIPs = appendIP(into.InternalIPs, address.get("address"))
		}
	}
}

func readGateway(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = spec.get("gatewayClassName").text()
	for _, l := range spec.get("listeners").list() {
		addHost(l.get("hostname"), into)
		allowed := l.get("allowedRoutes")
		listener := render.Listener{
			Name: l.get("name").text(), Host: l.get("hostname").text(), Protocol: l.get("protocol").text(), Port: l.get("port").number(),
			Shared: slices.Contains([]string{"All", "Selector"}, allowed.get("namespaces").get("from").text()),
		}
		for _, kind := range allowed.get("kinds").list() {
			listener.Kinds = append(listener.Kinds, zones.Kind(kind.get("kind").text()))
		}
		into.Listeners = append(into.Listeners, listener)
	}
	for _, address := range from.get("status").get("addresses").list() {
		switch address.get("type").text() {
		case "", "IPAddress":
			into.IPs = appendIP(into.IPs, address.get("value"))
		case "Hostname":
			addHostname(address.get("value"), into)
		}
	}
}

func readRoute(from field, into *render.Object) {
	spec := from.get("spec")
	for _, host := range spec.get("hostnames").list() {
		addHost(host, into)
	}
	generation := from.get("metadata").get("generation").number()
	verdicts := map[render.Parent]render.Verdict{}
	for _, status := range from.get("status").get("parents").list() {
		parent := readParent(status.get("parentRef"), into.Ref.Namespace)
		if verdicts[parent] != render.Accepted { // several controllers may answer
			verdicts[parent] = readVerdict(status, generation)
		}
	}
	for _, ref := range spec.get("parentRefs").list() {
		parent := readParent(ref, into.Ref.Namespace)
		if ref.get("kind").text() != "Service" { // a Service is a parent in a mesh, and gives no public address
			parent.Verdict = verdicts[parent]
			into.Parents = append(into.Parents, parent)
		}
	}
}

func readParent(ref field, namespace string) render.Parent {
	kind := cmp.Or(ref.get("kind").text(), string(zones.Gateway))
	if group := ref.get("group").text(); group != "" && group != gatewayAPI {
		kind += "." + group
	}
	return render.Parent{
		Ref:     zones.ObjectRef{Kind: zones.Kind(kind), Namespace: cmp.Or(ref.get("namespace").text(), namespace), Name: ref.get("name").text()},
		Section: ref.get("sectionName").text(), Port: ref.get("port").number(),
	}
}

// readVerdict believes a refusal only if it is about the route's current generation.
func readVerdict(status field, generation int64) render.Verdict {
	for _, condition := range status.get("conditions").list() {
		observed := condition.get("observedGeneration").number()
		switch answer := condition.get("status").text(); {
		case condition.get("type").text() != "Accepted":
		case answer == "True":
			return render.Accepted
		case answer == "False" && condition.get("reason").text() != "Pending" && (observed == 0 || observed >= generation):
			return render.Refused
		}
	}
	return render.Undecided
}

func readDNSEndpoint(from field, into *render.Object) {
	for _, e := range from.get("spec").get("endpoints").list() {
		endpoint := render.Endpoint{
			Name: e.get("dnsName").text(), Type: e.get("recordType").text(), TTL: e.get("recordTTL").number(), SetIdentifier: e.get("setIdentifier").text(),
		}
		for _, target := range e.get("targets").list() {
			endpoint.Targets = append(endpoint.Targets, target.text())
		}
		for _, property := range e.get("providerSpecific").list() {
			endpoint.ProviderSpecific = append(endpoint.ProviderSpecific, render.Property{Name: property.get("name").text(), Value: property.get("value").text()})
		}
		into.Endpoints = append(into.Endpoints, endpoint)
	}
}

func readChallenge(from field, into *render.Object) {
	spec := from.get("spec")
	finished := slices.Contains([]string{"valid", "invalid", "errored", "expired"}, from.get("status").get("state").text())
	if strings.EqualFold(spec.get("type").text(), "DNS-01") && !finished {
		name := zones.ChallengePrefix + strings.TrimPrefix(spec.get("dnsName").text(), "*.")
		into.Endpoints = []render.Endpoint{{Name: name, Type: "TXT", Targets: []string{spec.get("key").text()}}}
	}
}
