package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render"
)

func readService(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = spec.get("loadBalancerClass").text()
	if spec.get("type").text() == "ExternalName" {
		addHostname(spec.get("externalName"), into)
		return
	}
	into.Selector = spec.get("selector").textMap()
	into.PublishesUnready = spec.get("publishNotReadyAddresses").flag(false)
	if spec.get("type").text() == "NodePort" {
		into.LocalTraffic = spec.get("externalTrafficPolicy").text() == "Local"
		for _, port := range spec.get("ports").list() {
			protocol := strings.ToLower(cmp.Or(port.get("protocol").text(), "TCP"))
			into.NodePorts = append(into.NodePorts, render.NodePort{Protocol: protocol, Port: port.get("nodePort").number()})
		}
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

// readEndpointSlice takes only the endpoints that are pods.
func readEndpointSlice(from field, into *render.Object) {
	if from.get("addressType").text() == "FQDN" {
		return
	}
	for _, endpoint := range from.get("endpoints").list() {
		addresses := endpoint.get("addresses").list()
		if endpoint.get("targetRef").get("kind").text() != "Pod" || len(addresses) == 0 {
			continue
		}
		conditions := endpoint.get("conditions")
		ready := conditions.get("ready").flag(true)
		for _, ip := range appendIP(nil, addresses[0]) { // Kubernetes gives no meaning to any further address
			into.Pods = append(into.Pods, render.Pod{
				IP:       ip,
				Hostname: endpoint.get("hostname").text(),
				Node:     endpoint.get("nodeName").text(),
				Ready:    ready,
				Serving:  conditions.get("serving").flag(ready),
			})
		}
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
	if ips := slices.Concat(into.InternalIPs, into.IPs); len(ips) > 0 {
		into.HostIP = ips[0]
	}
	into.Cordoned = from.get("spec").get("unschedulable").flag(false)
}
