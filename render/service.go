package render

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Two sorts of Service have no address of their own. A headless one is reached at its pods, and each pod with a host
// name also gets a name below the Service's: db-0.db.example.com. A NodePort one is reached at Nodes, and an SRV record
// tells the port: _game._udp.game.example.com. With externalIPs, either is an ordinary Service.

func (o *Object) usesPods() bool  { return o.Headless && len(o.IPs) == 0 }
func (o *Object) usesNodes() bool { return len(o.NodePorts) > 0 && len(o.IPs) == 0 }

// setting returns an annotation that counts as absent when it is empty.
func (o *Object) setting(name string) string {
	value, _ := o.annotation(name)
	return strings.TrimSpace(value)
}

// podsOf returns a Service's pods, ready or not, once for each IP family.
func (c Cluster) podsOf(service *Object) ([]Pod, error) {
	all, err := c.listing(zones.EndpointSlice)
	if err != nil {
		return nil, err
	}
	var pods []Pod
	for _, slice := range all[service.Ref.Namespace] {
		if slice.Labels["kubernetes.io/service-name"] != service.Ref.Name {
			continue
		}
		if slice.Fault != "" {
			return nil, slice.unreadable()
		}
		pods = append(pods, slice.Pods...)
	}
	return pods, nil
}

// podAddresses returns the addresses of a headless Service's ready pods by their host names, with those of all under "".
func (v view) podAddresses(service *Object) (map[string][]netip.Addr, error) {
	pods, err := v.podsOf(service)
	if err != nil {
		return nil, err
	}
	addresses := map[string][]netip.Addr{}
	for _, pod := range pods {
		if !pod.Ready && !service.PublishesUnready {
			continue
		}
		ips, err := v.podIPs(service, pod)
		if err != nil {
			return nil, err
		}
		for _, ip := range ips {
			addresses[""] = append(addresses[""], ip)
			if pod.Hostname != "" {
				addresses[pod.Hostname] = append(addresses[pod.Hostname], ip)
			}
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("%s %w: it is headless, and no pod of it is ready with an address", service.Ref, errNoAddress)
	}
	return addresses, nil
}

// podIPs returns the pod's own address, or its Node's if the Service's endpoints-type annotation says so.
func (v view) podIPs(service *Object, pod Pod) ([]netip.Addr, error) {
	choice := service.setting("endpoints-type")
	if choice == "" {
		return []netip.Addr{pod.IP}, nil
	}
	if choice != "NodeExternalIP" && choice != "HostIP" {
		return nil, fmt.Errorf("%s has the endpoints-type annotation %.40q; write NodeExternalIP or HostIP", service.Ref, choice)
	}
	if _, err := v.nodesFor(service); err != nil {
		return nil, err
	}
	node, err := v.find(zones.ObjectRef{Kind: zones.Node, Name: pod.Node})
	switch {
	case err != nil:
		return nil, err
	case choice == "NodeExternalIP":
		return node.IPs, nil
	case node.HostIP.IsValid():
		return []netip.Addr{node.HostIP}, nil
	}
	return nil, nil
}

// nodesFor returns all Nodes, for a Service that is reached at some of them.
func (v view) nodesFor(service *Object) ([]*Object, error) {
	if !v.mayRead(zones.Node, "") {
		return nil, fmt.Errorf("%s is reached at the addresses of Nodes; ask the admins to give the team nodes: true in the policy", service.Ref)
	}
	all, err := v.listing(zones.Node)
	if err != nil {
		return nil, err
	}
	for _, node := range all[""] {
		if node.Fault != "" {
			return nil, node.unreadable()
		}
	}
	return all[""], nil
}

// nodePortAddress returns the external addresses of the Nodes that answer for a Service, or else their internal ones.
// Its access annotation can insist on either.
func (v view) nodePortAddress(service *Object) (*zones.Address, error) {
	nodes, err := v.nodesFor(service)
	if err == nil && service.LocalTraffic {
		nodes, err = v.runningPodsOf(service, nodes)
	}
	if err != nil {
		return nil, err
	}
	var external, internal []netip.Addr
	for _, node := range nodes {
		if !node.Cordoned {
			external, internal = append(external, node.IPs...), append(internal, node.InternalIPs...)
		}
	}
	ips := external
	switch access := service.setting("access"); {
	case access == "private", access == "" && len(external) == 0:
		ips = internal
	case access != "" && access != "public":
		return nil, fmt.Errorf("%s has the access annotation %.40q; write public or private", service.Ref, access)
	}
	if len(ips) == 0 {
		return nil, fmt.Errorf("%s %w: no Node that serves it has one", service.Ref, errNoAddress)
	}
	return &zones.Address{IPs: ips}, nil
}

// runningPodsOf returns the Nodes that run a ready pod of the Service, or else one that is shutting down, or else any.
func (c Cluster) runningPodsOf(service *Object, nodes []*Object) ([]*Object, error) {
	pods, err := c.podsOf(service)
	if err != nil {
		return nil, err
	}
	ready, serving, all := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, pod := range pods {
		ready[pod.Node] = ready[pod.Node] || pod.Ready
		serving[pod.Node] = serving[pod.Node] || pod.Serving
		all[pod.Node] = true
	}
	for _, runs := range []map[string]bool{ready, serving, all} {
		chosen := slices.DeleteFunc(slices.Clone(nodes), func(node *Object) bool { return !runs[node.Ref.Name] })
		if len(chosen) > 0 {
			return chosen, nil
		}
	}
	return nil, nil
}

// companions returns the candidates that go with the host of a headless or NodePort Service. With a target there are none.
func (r *renderer) companions(origin Record, host candidate) []candidate {
	service, rule := origin.Object, origin.Rule
	targeted := rule.Target != nil || rule.TargetFrom != nil || service.setting("target") != ""
	switch {
	case targeted || host.key.Name.IsWildcard():
		return nil
	case service.usesPods():
		return r.podCandidates(origin, host)
	case service.usesNodes() && !rule.Internal:
		return r.portCandidates(origin, host)
	}
	return nil
}

func (r *renderer) podCandidates(origin Record, host candidate) (candidates []candidate) {
	addresses, err := r.viewOf(origin.Team, origin.Object.Ref.Cluster).podAddresses(origin.Object)
	if host.err != nil || err != nil { // the host has the warning
		r.unknownPods = append(r.unknownPods, host.key.Name)
		return nil
	}
	delete(addresses, "")
	for _, hostname := range slices.Sorted(maps.Keys(addresses)) {
		name, ok := r.parseHost(origin, hostname+"."+string(host.key.Name))
		if !ok || !r.admits(origin, name) {
			continue
		}
		c := host
		c.isPod = true
		c.key, c.address = record.Key{Name: name}, &zones.Address{IPs: addresses[hostname]}
		c.sets, c.err = r.setsFor(c.key, c.ttl, c.address)
		candidates = append(candidates, c)
	}
	return candidates
}

func (r *renderer) portCandidates(origin Record, host candidate) (candidates []candidate) {
	service := origin.Object
	values := map[string][]string{}
	for _, port := range service.NodePorts {
		if port.Port > 0 && port.Port <= math.MaxUint16 {
			values[port.Protocol] = append(values[port.Protocol], fmt.Sprintf("0 50 %d %s", port.Port, host.key.Name.FQDN()))
		}
	}
	for _, protocol := range slices.Sorted(maps.Keys(values)) {
		name, ok := r.parseHost(origin, fmt.Sprintf("_%s._%s.%s", service.Ref.Name, protocol, host.key.Name))
		if !ok || !r.admits(origin, name) {
			continue
		}
		key := record.Key{Name: name, Type: record.SRV}
		code, refusal := r.Zone.Refusal(origin.Team, key)
		switch {
		case host.err != nil: // the host has the warning
			r.keep(key)
		case refusal != "":
			r.report(origin, name, record.Warnf(code, origin.At, "the ports of %s are not published: %s", service.Ref, refusal))
		default:
			set := record.NewSet(name, record.SRV, host.ttl, values[protocol]...)
			candidates = append(candidates, candidate{origin: origin, key: key, ttl: host.ttl, sets: []record.Set{set}})
		}
	}
	return candidates
}
