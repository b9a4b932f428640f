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

func readLoadBalancer(from field, into *render.Object) {
	for _, point := range from.get("status").get("loadBalancer").get("ingress").list() {
		into.IPs = appendIP(into.IPs, point.get("ip"))
		addHostname(point.get("hostname"), into)
	}
}

// readOpenShiftRoute takes the hosts from the status too, as a Route may leave its host for the router to choose.
func readOpenShiftRoute(from field, into *render.Object) {
	addHost(from.get("spec").get("host"), into)
	for _, answer := range from.get("status").get("ingress").list() {
		addHost(answer.get("host"), into)
		into.Routers = append(into.Routers, render.Router{
			Name:     answer.get("routerName").text(),
			Host:     answer.get("host").text(),
			Hostname: answer.get("routerCanonicalHostname").text(),
			Verdict:  readVerdict(answer, "Admitted", 0),
		})
	}
}

// readHTTPProxy does not read currentStatus: a proxy that is invalid for a while keeps its name.
func readHTTPProxy(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = cmp.Or(into.Annotations["projectcontour.io/ingress.class"], ingressClass(spec, into))
	addHost(spec.get("virtualhost").get("fqdn"), into)
	readLoadBalancer(from, into)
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
