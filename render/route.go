package render

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// attachment is one parent of a route that has not refused it.
type attachment struct {
	gateway *Object
	// hosts are those of the listeners that carry the route; "" stands for any.
	hosts []record.Name
	// err says why it is not known whether, or for which hosts, the parent carries the route.
	err error
}

// attachments resolves a route's parents, but only those of the class, if one is given. Nothing else is
// read of a Gateway until it has accepted the route, as the team may have no right to its namespace.
func (c Cluster) attachments(route *Object, class string) []attachment {
	var all []attachment
	for _, parent := range route.Parents {
		if parent.Verdict == Refused {
			continue
		}
		gateway, err := c.find(parent.Ref)
		a := attachment{gateway: gateway}
		switch {
		case parent.Ref.Kind != zones.Gateway:
			a.err = fmt.Errorf("%s has the parent %s, and only a Gateway can be followed", route.Ref, parent.Ref)
		case err != nil:
			a.err = err
		case gateway.Fault != "":
			a.err = gateway.unreadable()
		case class != "" && gateway.Class != class:
			continue
		case parent.Verdict != Accepted:
			a.err = fmt.Errorf("%s %w: %s has not accepted it", route.Ref, errNoAddress, parent.Ref)
		default:
			a.hosts = listenerHosts(gateway, route, parent)
			if len(a.hosts) == 0 {
				a.err = fmt.Errorf("%s has accepted %s, but has no listener for it", parent.Ref, route.Ref)
			}
		}
		all = append(all, a)
	}
	return all
}

// reportRefusals warns of each parent that has refused a route whose hosts may be in this zone.
func (r *renderer) reportRefusals(origin Record, hosts []record.Name) {
	if len(hosts) > 0 && !slices.ContainsFunc(hosts, func(host record.Name) bool { return host.Within(r.Zone.Name) }) {
		return
	}
	for _, parent := range origin.Object.Parents {
		if parent.Verdict == Refused {
			r.report(origin, "", record.Warnf(record.CodeConflict, origin.At,
				"%s is not published through %s, which has refused it (Accepted=False); see the route's status", origin.Object.Ref, parent.Ref))
		}
	}
}

// listenerHosts returns the hosts of the listeners that an accepted route is attached to.
func listenerHosts(gateway, route *Object, parent Parent) []record.Name {
	protocols := []string{"HTTP", "HTTPS"}
	if route.Ref.Kind == zones.TLSRoute {
		protocols = []string{"TLS"}
	}
	var open, closed []record.Name
	for _, l := range gateway.Listeners {
		host, err := record.ParseName(l.Host)
		switch {
		case err != nil && l.Host != "", !slices.Contains(protocols, l.Protocol):
		case parent.Section != "" && parent.Section != l.Name, parent.Port != 0 && parent.Port != l.Port:
		case !l.Shared && gateway.Ref.Namespace != route.Ref.Namespace, len(l.Kinds) > 0 && !slices.Contains(l.Kinds, route.Ref.Kind):
			closed = append(closed, host)
		default:
			open = append(open, host)
		}
	}
	if len(open) == 0 {
		return closed // the Gateway's own verdict outranks our reading of allowedRoutes
	}
	return open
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
func (c Cluster) routeHosts(route *Object, declared []record.Name, class string) (served map[record.Name][]attachment, err error) {
	if len(route.Hosts) == 0 {
		declared = append(slices.Clone(declared), "")
	}
	served = map[record.Name][]attachment{}
	for _, a := range c.attachments(route, class) {
		listeners := a.hosts
		if a.err != nil {
			listeners = []record.Name{""}
		}
		for _, host := range declared {
			if a.err != nil && (host == "" || host.IsWildcard()) {
				err = a.err
			}
			for _, listener := range listeners {
				if name := intersect(host, listener); name != "" {
					served[name] = append(served[name], a)
				}
			}
		}
	}
	return served, err
}

// addressThrough pools the addresses of a route's parents. It is unknown if any of them is.
func addressThrough(route *Object, parents []attachment, addressOf func(gateway *Object) (*zones.Address, error)) (*zones.Address, error) {
	if len(parents) == 0 {
		return nil, fmt.Errorf("%s %w: no Gateway has accepted it", route.Ref, errNoAddress)
	}
	var pooled *zones.Address
	for _, a := range parents {
		if a.err != nil {
			return nil, a.err
		}
		address, err := addressOf(a.gateway)
		if err != nil {
			return nil, err
		}
		pooled = pool(pooled, address)
	}
	return pooled, nil
}
