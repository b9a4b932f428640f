package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

var errNoAddress = record.CauseNoAddress.Wrap(errors.New("has no address yet"))

// listing returns the objects of a kind, or why they are not known.
func (c Cluster) listing(kind zones.Kind) (map[string][]*Object, error) {
	listing, ok := c[kind]
	switch {
	case !ok:
		return nil, fmt.Errorf("no cluster is connected, so %s objects are not known", kind)
	case listing.Err != nil:
		return nil, fmt.Errorf("%s objects are not known: %w", kind, listing.Err)
	}
	return listing.Namespaces, nil
}

func (c Cluster) find(ref zones.ObjectRef) (*Object, error) {
	namespaces, err := c.listing(ref.Kind)
	if err != nil {
		return nil, err
	}
	object := objectNamed(namespaces[ref.Namespace], ref.Name)
	if object == nil {
		return nil, record.CauseObjectGone.Wrap(fmt.Errorf("%s is not in the cluster", ref))
	}
	return object, nil
}

// objectNamed returns nil if a namespace has no such object.
func objectNamed(objects []*Object, name string) *Object {
	i, found := slices.BinarySearchFunc(objects, name, func(o *Object, name string) int { return cmp.Compare(o.Ref.Name, name) })
	if !found {
		return nil
	}
	return objects[i]
}

// findWhole is find for an object that is of no use unless all of it could be read.
func (c Cluster) findWhole(ref zones.ObjectRef) (*Object, error) {
	object, err := c.find(ref)
	if err == nil && object.Fault != "" {
		return nil, object.unreadable()
	}
	return object, err
}

// view is one cluster as one team sees it.
type view struct {
	Cluster
	// mayRead reports whether the team may read a namespace's objects of a kind.
	mayRead func(kind zones.Kind, namespace string) bool
}

func (r *renderer) viewOf(team string, cluster zones.ClusterName) view {
	return view{Cluster: r.sources.In(cluster), mayRead: func(kind zones.Kind, namespace string) bool {
		_, denial := r.Zone.CheckRead(team, zones.ObjectRef{Cluster: cluster, Kind: kind, Namespace: namespace}, r.sources.Clusters())
		return denial == ""
	}}
}

// resolve returns the address that a source other than the WAN IP gives, and its object if there is just one.
func (v view) resolve(source *zones.Source, preferHost bool) (*Object, *zones.Address, error) {
	if source.IsNodes() {
		address, err := v.poolNodes(source)
		return nil, address, err
	}
	object, err := v.find(source.Object)
	if err != nil {
		return nil, nil, err
	}
	wanted := choice{internal: source.Internal, preferHost: preferHost}
	var address *zones.Address
	if object.Ref.Kind.IsRoute() && object.Fault == "" {
		address, err = addressThrough(object, v.attachments(object, gatewayFilter{}), func(a attachment) (*zones.Address, error) {
			return v.addressOf(a.gateway, wanted)
		})
	} else {
		address, err = v.addressOf(object, wanted)
	}
	return object, address, err
}

// choice picks among an object's addresses.
type choice struct {
	internal, preferHost bool
	// router, if not empty, is the only one that counts for an OpenShift Route.
	router string
}

// addressOf returns where an object that is not a route can be reached, which may take other objects to tell.
func (v view) addressOf(object *Object, wanted choice) (*zones.Address, error) {
	switch {
	case object.Fault != "":
		return nil, object.unreadable()
	case object.Ref.Kind == zones.IstioGateway:
		return v.istioAddress(object, wanted.preferHost)
	case object.Ref.Kind == zones.Route:
		return object.routerAddress(wanted.router)
	case object.usesNodes() && !wanted.internal:
		return v.nodePortAddress(object)
	case object.usesPods():
		addresses, err := v.podAddresses(object)
		if err != nil {
			return nil, err
		}
		return &zones.Address{IPs: addresses[""]}, nil
	}
	return object.address(wanted.internal, wanted.preferHost)
}

func (c Cluster) poolNodes(source *zones.Source) (*zones.Address, error) {
	nodes, err := c.listing(zones.Node)
	if err != nil {
		return nil, err
	}
	var pooled *zones.Address
	for _, node := range nodes[""] {
		if node.Fault != "" { // what could not be read may be the label that selects it
			return nil, node.unreadable()
		}
		if !source.Selects(node.Labels) {
			continue
		}
		if address, err := node.address(source.Internal, false); err == nil {
			pooled = pool(pooled, address)
		}
	}
	if pooled == nil {
		return nil, fmt.Errorf("no Node matches %s and has such an address", source)
	}
	return pooled, nil
}

// pool joins two addresses, of which the first may be nil. A host name cannot be joined to anything,
// so IP addresses win over it. Of two host names, the alphabetically first wins.
func pool(a, b *zones.Address) *zones.Address {
	switch {
	case a == nil, a.Host != "" && (b.Host == "" || b.Host < a.Host):
		return b
	case b.Host != "":
		return a
	}
	return &zones.Address{WAN: a.WAN || b.WAN, IPs: slices.Concat(a.IPs, b.IPs)}
}

func (o *Object) unreadable() error { return fmt.Errorf("%s cannot be read: %s", o.Ref, o.Fault) }

// address returns the address that the object itself tells. IP addresses beat a host name unless preferHost.
func (o *Object) address(internal, preferHost bool) (*zones.Address, error) {
	switch {
	case o.Fault != "":
		return nil, o.unreadable()
	case internal && o.Headless:
		return nil, fmt.Errorf("%s is headless, so it has no cluster IP", o.Ref)
	case internal && len(o.InternalIPs) == 0:
		return nil, fmt.Errorf("%s %w of the internal kind", o.Ref, errNoAddress)
	case internal:
		return &zones.Address{IPs: o.InternalIPs}, nil
	case len(o.Hostnames) > 0 && (preferHost || len(o.IPs) == 0):
		address, err := zones.ParseAddress(slices.Min(o.Hostnames))
		if err != nil || address.WAN {
			return nil, fmt.Errorf("the address of %s is not a full host name", o.Ref)
		}
		return address, nil
	case len(o.IPs) > 0:
		return &zones.Address{IPs: o.IPs}, nil
	case o.Ref.Kind.NeedsTarget():
		return nil, fmt.Errorf("%s has no address of its own; give the rule a target, such as service/kube-system/traefik", o.Ref)
	}
	return nil, fmt.Errorf("%s %w", o.Ref, errNoAddress)
}

// setsFor returns the sets, at least one, that lead a name to an address. A key with no type takes
// the types that the address calls for; the WAN IP then means its IPv4 address.
func (r *renderer) setsFor(key record.Key, ttl uint32, address *zones.Address) ([]record.Set, error) {
	ips := address.IPs
	if address.WAN {
		ip, family := r.sources.WAN.V4, "IPv4"
		if key.Type == record.AAAA {
			ip, family = r.sources.WAN.V6, "IPv6"
		}
		if !ip.IsValid() {
			return nil, fmt.Errorf("the WAN %s address is not known", family)
		}
		ips = append(slices.Clone(ips), ip)
	}
	if address.Host != "" && key.Type != record.A && key.Type != record.AAAA {
		if address.Host == key.Name {
			return nil, errors.New("its address is its own name")
		}
		typ := cmp.Or(key.Type, record.CNAME)
		if key.Name == r.Zone.Name {
			typ = record.ALIAS
		}
		return []record.Set{record.NewSet(key.Name, typ, ttl, address.Host.FQDN())}, nil
	}
	var sets []record.Set
	for _, typ := range []record.Type{record.A, record.AAAA} {
		var values []string
		for _, ip := range ips {
			if ip.Is4() == (typ == record.A) {
				values = append(values, ip.String())
			}
		}
		if len(values) > 0 && (key.Type == "" || key.Type == typ) {
			sets = append(sets, record.NewSet(key.Name, typ, ttl, values...))
		}
	}
	if len(sets) == 0 {
		return nil, fmt.Errorf("its source has no address of type %s", key.Type)
	}
	return sets, nil
}
