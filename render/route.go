package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// attachment is one parent of a route that has not refused it.
type attachment struct {
	gateway *Object
	// set is the ListenerSet between the two, if any.
	set *Object
	// hosts are those of the listeners that carry the route; "" stands for any.
	hosts []record.Name
	// err says why it is not known whether, or for which hosts, the parent carries the route.
	err error
}

// gatewayFilter picks among a route's Gateways. The zero value picks all.
type gatewayFilter struct {
	class   string
	gateway zones.ObjectRef
}

func filterOf(rule *zones.Rule) gatewayFilter {
	return gatewayFilter{class: rule.Class, gateway: rule.Gateway}
}

// rejects reports whether the filter names another Gateway than this one.
func (f gatewayFilter) rejects(ref zones.ObjectRef) bool {
	isGateway := ref.Kind == zones.Gateway || ref.Kind == zones.IstioGateway
	return isGateway && f.gateway.Name != "" && (f.gateway.Namespace != ref.Namespace || f.gateway.Name != ref.Name)
}

// attachments resolves those of a route's parents that the filter picks, or may pick for all that is known.
func (c Cluster) attachments(route *Object, filter gatewayFilter) []attachment {
	var all []attachment
	for _, parent := range route.Parents {
		var a attachment
		var picked bool
		switch {
		case parent.Verdict == Refused, filter.rejects(parent.Ref):
		case route.Ref.Kind == zones.VirtualService:
			a, picked = c.istioAttachment(route, parent)
		default:
			a, picked = c.attach(route, parent, filter)
		}
		if picked {
			all = append(all, a)
		}
	}
	return all
}

// attach resolves one parent, and reports whether the filter picks it. Nothing else is read of a Gateway until it has
// accepted the route, as the team may have no right to its namespace.
func (c Cluster) attach(route *Object, parent Parent, filter gatewayFilter) (attachment, bool) {
	var set *Object
	var err error
	gatewayRef := parent.Ref
	if parent.Ref.Kind == zones.ListenerSet {
		set, err = c.findWhole(parent.Ref)
		if err != nil {
			return attachment{err: err}, true
		}
		gatewayRef = set.Parents[0].Ref
	}
	if gatewayRef.Kind != zones.Gateway {
		return attachment{err: fmt.Errorf("%s has the parent %s, and only a Gateway or its ListenerSet can be followed", route.Ref, parent.Ref)}, true
	}
	gateway, err := c.findWhole(gatewayRef)
	a := attachment{gateway: gateway, set: set}
	switch {
	case filter.rejects(gatewayRef), err == nil && filter.class != "" && gateway.Class != filter.class:
		return a, false
	case err != nil && (set == nil || parent.Verdict == Accepted):
		a.err = err
	case parent.Verdict != Accepted:
		a.err = fmt.Errorf("%s %w: %s has not accepted it", route.Ref, errNoAddress, parent.Ref)
	case set != nil && (set.Parents[0].Verdict != Accepted || !listsNamespace(gateway.ListenersFrom, set.Ref.Namespace)):
		a.err = fmt.Errorf("%s %w: %s has not accepted %s", route.Ref, errNoAddress, gatewayRef, parent.Ref)
	default:
		a.hosts, a.err = listenerHosts(cmp.Or(set, gateway), route, parent)
	}
	return a, true
}

func listsNamespace(list []string, namespace string) bool {
	return slices.Contains(list, namespace) || slices.Contains(list, zones.AllNamespaces)
}

// reportRefusals warns of each parent that has refused a route whose hosts may be in this zone.
func (r *renderer) reportRefusals(origin Record, hosts []record.Name) {
	if len(hosts) > 0 && !slices.ContainsFunc(hosts, func(host record.Name) bool { return host.Within(r.Zone.Name) }) {
		return
	}
	for _, parent := range origin.Object.Parents {
		if parent.Verdict == Refused && !filterOf(origin.Rule).rejects(parent.Ref) {
			r.report(origin, "", record.Warnf(record.CodeConflict, origin.At,
				"%s is not published through %s, which has refused it (Accepted=False); see the route's status", origin.Object.Ref, parent.Ref))
		}
	}
}

// listenerProtocols lists the protocols of the listeners that each kind of route can be attached to.
var listenerProtocols = map[zones.Kind][]string{
	zones.HTTPRoute: {"HTTP", "HTTPS"},
	zones.GRPCRoute: {"HTTP", "HTTPS"},
	zones.TLSRoute:  {"TLS"},
	zones.TCPRoute:  {"TCP", "TLS"},
	zones.UDPRoute:  {"UDP"},
}

// listenerHosts returns the hosts, at least one, of the listeners that an accepted route is attached to. Their owner is a
// Gateway or a ListenerSet.
func listenerHosts(owner, route *Object, parent Parent) ([]record.Name, error) {
	var open, closed []record.Name
	for _, l := range owner.Listeners {
		host, err := record.ParseName(l.Host)
		switch {
		case err != nil && l.Host != "", !slices.Contains(listenerProtocols[route.Ref.Kind], l.Protocol), l.Verdict == Refused:
		case parent.Section != "" && parent.Section != l.Name, parent.Port != 0 && parent.Port != l.Port:
		case owner.Ref.Kind == zones.ListenerSet && l.Verdict == Undecided:
			return nil, fmt.Errorf("%s %w: a listener of %s has not been accepted", route.Ref, errNoAddress, parent.Ref)
		case !l.Shared && owner.Ref.Namespace != route.Ref.Namespace, len(l.Kinds) > 0 && !slices.Contains(l.Kinds, route.Ref.Kind):
			closed = append(closed, host)
		default:
			open = append(open, host)
		}
	}
	switch {
	case len(open) > 0:
		return open, nil
	case len(closed) > 0:
		return closed, nil // the Gateway's own verdict outranks our reading of allowedRoutes
	}
	return nil, fmt.Errorf("%s has accepted %s, but has no listener for it", parent.Ref, route.Ref)
}

// intersect returns the narrower of two hosts if one covers the other, and otherwise "". Either may be
// a wildcard, which covers any depth, or "", which covers all.
func intersect(a, b record.Name) record.Name {
	covers := func(wide, narrow record.Name) bool {
		return wide == "" || wide == narrow || wide.IsWildcard() && narrow.Below(wide.Parent())
	}
	switch {
	case covers(a, b):
		return b
	case covers(b, a):
		return a
	}
	return ""
}

// routeHosts returns the parents behind each name that a route serves, given the hosts that it declares.
// The error says why it may serve more names than these.
func (c Cluster) routeHosts(route *Object, declared []record.Name, filter gatewayFilter) (served map[record.Name][]attachment, err error) {
	narrows := route.Ref.Kind != zones.VirtualService // that gets only the hosts that it spells out
	if narrows && route.takesListenerHosts() {
		declared = append(slices.Clone(declared), "")
	}
	served = map[record.Name][]attachment{}
	for _, a := range c.attachments(route, filter) {
		listeners := a.hosts
		if a.err != nil {
			listeners = []record.Name{""}
		}
		for _, host := range declared {
			if a.err != nil && narrows && (host == "" || host.IsWildcard()) {
				err = a.err
			}
			for _, listener := range listeners {
				if name := intersect(host, listener); name != "" && (narrows || name == host) {
					served[name] = append(served[name], a)
				}
			}
		}
	}
	return served, err
}

// advertised returns the address that a parent gives to the discovered names of its routes.
func (v view) advertised(a attachment) (*zones.Address, error) {
	for _, object := range []*Object{a.set, a.gateway} {
		if object == nil {
			continue
		}
		if target, err := object.annotatedTarget(); target != nil || err != nil {
			return target, err
		}
	}
	return v.addressOf(a.gateway, choice{})
}

// addressThrough pools the addresses of a route's parents. It is unknown if any of them is.
func addressThrough(route *Object, parents []attachment, addressOf func(attachment) (*zones.Address, error)) (*zones.Address, error) {
	if len(parents) == 0 {
		return nil, fmt.Errorf("%s %w: no Gateway has accepted it", route.Ref, errNoAddress)
	}
	var pooled *zones.Address
	for _, a := range parents {
		if a.err != nil {
			return nil, a.err
		}
		address, err := addressOf(a)
		if err != nil {
			return nil, err
		}
		pooled = pool(pooled, address)
	}
	return pooled, nil
}
