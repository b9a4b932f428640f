package render

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/zonegate/zonegate/zones"
)

// Sources is what is known of the world outside Git. The zero value knows nothing.
type Sources struct {
	// Cluster is the home cluster, and HomeName is what the configuration calls it, if not zones.Local.
	Cluster  Cluster
	HomeName zones.ClusterName
	// Remote has an entry for each other cluster of the configuration, also if nothing is known of it.
	Remote map[zones.ClusterName]Cluster
	WAN    WAN
}

// Clusters returns the names of the clusters.
func (s Sources) Clusters() zones.Clusters {
	return zones.Clusters{HomeName: s.HomeName, Remote: slices.Sorted(maps.Keys(s.Remote))}
}

// In returns the snapshot of one cluster. That of a cluster that is not configured knows nothing.
func (s Sources) In(name zones.ClusterName) Cluster {
	if name == zones.Home || name == s.HomeName {
		return s.Cluster
	}
	return s.Remote[name]
}

// WAN is the site's public addresses. An invalid address is unknown.
type WAN struct {
	V4, V6 netip.Addr
}

// Cluster is a snapshot of the cluster's objects. A kind that is not in it is unknown, not empty.
// A snapshot and all that it points to is never modified.
type Cluster map[zones.Kind]Listing

// Listing is every object of one kind, unless Err says why they are not known.
type Listing struct {
	Err error
	// Namespaces has the objects by namespace ("" for Nodes), sorted by name. While no object in a namespace
	// changes, later snapshots have the very same slice, so that a change is cheap to find. In a new slice, each object that
	// has not changed is the very same *Object, for as long as its kind is watched.
	Namespaces map[string][]*Object
	// LastKnown, beside Err, has the objects as they were before that. It is nil if they have never been listed.
	// Nothing is published from it. It only tells which names they have a say in.
	LastKnown map[string][]*Object
}

// Object is a cluster object, cut down to what DNS needs.
type Object struct {
	Ref     zones.ObjectRef
	UID     string
	Created time.Time
	Labels  map[string]string
	// Annotations may have long values blanked, other than those that discovery reads.
	Annotations map[string]string
	// Class is the Ingress's, the load balancer's or the Gateway's class.
	Class string
	// Hosts are the names that its spec declares, as written there.
	Hosts []string
	// IPs and Hostnames are where it can be reached. With neither, it has no address yet.
	IPs       []netip.Addr
	Hostnames []string
	// InternalIPs are a Node's internal addresses or a Service's cluster IPs. A Headless Service never has any.
	InternalIPs []netip.Addr
	Headless    bool
	// Selector chooses the pods of a Service or an IstioGateway.
	Selector map[string]string
	// NodePorts are those of a Service of that type. If LocalTraffic, only the Nodes that run its pods answer on them.
	NodePorts    []NodePort
	LocalTraffic bool
	// PublishesUnready is true for a Service whose pods count before they are ready.
	PublishesUnready bool
	// Pods are an EndpointSlice's.
	Pods []Pod
	// HostIP is the address that a Node's pods have as their host's. A Cordoned Node takes no new pods.
	HostIP   netip.Addr
	Cordoned bool
	// Routers are those that have answered an OpenShift Route.
	Routers []Router
	// ListenersFrom is where a Gateway takes ListenerSets from, and ExportTo where a VirtualService is seen. Both list
	// namespaces, with "*" for any.
	ListenersFrom, ExportTo []string
	// Listeners are a Gateway's or a ListenerSet's, Parents a route's or a ListenerSet's, and Endpoints a DNSEndpoint's or an open Challenge's.
	Listeners []Listener
	Parents   []Parent
	Endpoints []Endpoint
	// Fault says why the object could not be read whole. What depends on it is kept as it is.
	Fault string
}

// Listener is one of a Gateway's listeners. With no Host it takes any.
type Listener struct {
	Name, Host, Protocol string
	Port                 int64
	// Shared is true if it takes routes from other namespaces.
	Shared bool
	// Kinds, if not empty, are the only routes that it takes.
	Kinds []zones.Kind
	// Namespace, if not empty, is the only one whose VirtualServices an IstioGateway's listener takes.
	Namespace string
	// Verdict is the Gateway's answer to a ListenerSet's listener.
	Verdict Verdict
}

// NodePort is a port that a Service opens on Nodes. Its Protocol is in lower case.
type NodePort struct {
	Protocol string
	Port     int64
}

// Pod is one of the pods behind a Service. Serving is like Ready, but stays true while the pod shuts down.
type Pod struct {
	IP             netip.Addr
	Hostname, Node string
	Ready, Serving bool
}

// Router is an OpenShift router's answer to a Route. It serves Host, and is itself reached at Hostname.
type Router struct {
	Name, Host, Hostname string
	Verdict              Verdict
}

// Parent is what a route asks to be attached to. Section and Port, if set, choose among its listeners.
type Parent struct {
	Ref     zones.ObjectRef
	Section string
	Port    int64
	Verdict Verdict
}

// Verdict is a parent's answer to a route.
type Verdict int

// A parent is Undecided until the route's status says otherwise.
const (
	Undecided Verdict = iota
	Accepted
	Refused
)

// Endpoint is a record set as an object spells it, unchecked. A TTL of 0 means none.
type Endpoint struct {
	Name, Type    string
	TTL           int64
	Targets       []string
	SetIdentifier string
	// ProviderSpecific has external-dns's settings for one provider, in the order given.
	ProviderSpecific []Property
}

// Property is one setting of an Endpoint.
type Property struct {
	Name, Value string
}

// AnnotationPrefixes lists the prefixes under which discovery reads "hostname", "ttl" and "target",
// in order of precedence.
func AnnotationPrefixes() []string {
	return []string{"zonegate.io/", "external-dns.kubernetes.io/", "external-dns.alpha.kubernetes.io/"}
}
