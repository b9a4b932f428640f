package zones

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// Kind is a kind of cluster object, spelled as Kubernetes does.
type Kind string

// The kinds that records can come from.
const (
	Ingress     Kind = "Ingress"
	Service     Kind = "Service"
	Gateway     Kind = "Gateway"
	HTTPRoute   Kind = "HTTPRoute"
	GRPCRoute   Kind = "GRPCRoute"
	TLSRoute    Kind = "TLSRoute"
	Node        Kind = "Node"
	DNSEndpoint Kind = "DNSEndpoint"
	Challenge   Kind = "Challenge"

	IngressRoute    Kind = "IngressRoute"
	IngressRouteTCP Kind = "IngressRouteTCP"
	TCPRoute        Kind = "TCPRoute"
	UDPRoute        Kind = "UDPRoute"
	IstioGateway    Kind = "IstioGateway" // Istio calls it Gateway, as the Gateway API does its own
	VirtualService  Kind = "VirtualService"
	Route           Kind = "Route" // OpenShift's
	HTTPProxy       Kind = "HTTPProxy"
)

// The kinds that are read only for the sake of others.
const (
	ListenerSet   Kind = "ListenerSet"
	EndpointSlice Kind = "EndpointSlice"
)

// KindInfo says where Kubernetes serves a kind, and what the files can do with it.
type KindInfo struct {
	Kind Kind
	// APIKind is what the objects call themselves, and Resource is its plural in the API's paths and in RBAC.
	APIKind, Resource string
	// Groups are the API groups that serve it. A cluster may have any of them; of two namesakes, the first group's counts.
	Groups []string
	// Versions are tried in order.
	Versions []string
	// Project is who publishes the kind's CRD; "" if it is built in.
	Project string
	// Aggregated is true if the project may serve it from an API server of its own, with no CRD.
	Aggregated bool

	use      use
	consults []Kind
	helpers  []Kind
}

// use is what a kind's objects give.
type use int

const (
	hostsAndAddress use = iota
	hostsOnly           // the address comes from a target
	routed              // hosts, at the addresses of its Gateways
	records             // records that it spells out
	helping             // nothing by itself, so the files cannot name it
)

// kindTable has one entry a kind. A new kind needs one here, and a reader in render/cluster. The tests then say
// which rights deploy/ lacks.
var kindTable = []KindInfo{
	{Kind: Ingress, Resource: "ingresses", Groups: []string{"networking.k8s.io"}, Versions: []string{"v1"}},
	{Kind: Service, Resource: "services", Groups: []string{""}, Versions: []string{"v1"}, helpers: []Kind{EndpointSlice, Node}},
	gatewayAPI.serves(KindInfo{Kind: Gateway, Resource: "gateways", Versions: []string{"v1", "v1beta1"}}),
	routeKind(HTTPRoute, "httproutes", "v1", "v1beta1"),
	routeKind(GRPCRoute, "grpcroutes", "v1", "v1alpha2"),
	routeKind(TLSRoute, "tlsroutes", "v1", "v1alpha3", "v1alpha2"),
	routeKind(TCPRoute, "tcproutes", "v1", "v1alpha2"),
	routeKind(UDPRoute, "udproutes", "v1", "v1alpha2"),
	traefik.serves(KindInfo{Kind: IngressRoute, Resource: "ingressroutes", Versions: []string{"v1alpha1"}, use: hostsOnly}),
	traefik.serves(KindInfo{Kind: IngressRouteTCP, Resource: "ingressroutetcps", Versions: []string{"v1alpha1"}, use: hostsOnly}),
	istio.serves(KindInfo{
		Kind: IstioGateway, APIKind: "Gateway", Resource: "gateways", Versions: []string{"v1", "v1beta1", "v1alpha3"},
		consults: []Kind{Service}, helpers: []Kind{Ingress},
	}),
	istio.serves(KindInfo{
		Kind: VirtualService, Resource: "virtualservices", Versions: []string{"v1", "v1beta1", "v1alpha3"},
		use: routed, consults: []Kind{IstioGateway, Service}, helpers: []Kind{Ingress},
	}),
	{Kind: Route, Resource: "routes", Groups: []string{"route.openshift.io"}, Versions: []string{"v1"}, Project: "OpenShift", Aggregated: true},
	{Kind: HTTPProxy, Resource: "httpproxies", Groups: []string{"projectcontour.io"}, Versions: []string{"v1"}, Project: "Contour"},
	{Kind: Node, Resource: "nodes", Groups: []string{""}, Versions: []string{"v1"}},
	{Kind: DNSEndpoint, Resource: "dnsendpoints", Groups: []string{"externaldns.k8s.io"}, Versions: []string{"v1alpha1"}, Project: "external-dns", use: records},
	{Kind: Challenge, Resource: "challenges", Groups: []string{"acme.cert-manager.io"}, Versions: []string{"v1"}, Project: "cert-manager", use: records},
	gatewayAPI.serves(KindInfo{Kind: ListenerSet, Resource: "listenersets", Versions: []string{"v1"}, use: helping}),
	{Kind: EndpointSlice, Resource: "endpointslices", Groups: []string{"discovery.k8s.io"}, Versions: []string{"v1"}, use: helping},
}

// project publishes the CRDs of several kinds.
type project struct {
	name   string
	groups []string
}

var (
	gatewayAPI = project{name: "the Gateway API", groups: []string{"gateway.networking.k8s.io"}}
	istio      = project{name: "Istio", groups: []string{"networking.istio.io"}}
	traefik    = project{name: "Traefik", groups: []string{"traefik.io", "traefik.containo.us"}}
)

func (p project) serves(info KindInfo) KindInfo {
	info.Project, info.Groups = p.name, p.groups
	return info
}

func routeKind(kind Kind, resource string, versions ...string) KindInfo {
	return gatewayAPI.serves(KindInfo{Kind: kind, Resource: resource, Versions: versions, use: routed, consults: []Kind{Gateway}, helpers: []Kind{ListenerSet}})
}

// Kinds lists every kind that is read.
func Kinds() []Kind { return kindsWhere(func(KindInfo) bool { return true }) }

func kindsWhere(wanted func(KindInfo) bool) []Kind {
	var kinds []Kind
	for _, info := range kindTable {
		if wanted(info) {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}

// Info returns the kind's entry in the table, which must not be modified. That of a kind that is not read is empty.
func (k Kind) Info() KindInfo {
	at := slices.IndexFunc(kindTable, func(info KindInfo) bool { return info.Kind == k })
	if at < 0 {
		return KindInfo{}
	}
	info := kindTable[at]
	info.APIKind = cmp.Or(info.APIKind, string(k))
	return info
}

// ChallengePrefix begins the name at which a DNS-01 challenge is answered.
const ChallengePrefix = "_acme-challenge."

// IsRoute reports whether objects of the kind take their addresses from Gateways.
func (k Kind) IsRoute() bool { return k.Info().use == routed }

// Consults lists the other kinds that the hosts and addresses of this kind's objects can depend on, in any namespace.
func (k Kind) Consults() []Kind { return k.Info().consults }

// Helpers lists the further kinds that only some of this kind's objects depend on. They are watched once there is such an object.
func (k Kind) Helpers() []Kind { return k.Info().helpers }

// IsHelper reports whether the kind is read only for the sake of others.
func (k Kind) IsHelper() bool { return k.Info().use == helping }

// NeedsTarget reports whether objects of the kind have hosts, but no address of their own.
func (k Kind) NeedsTarget() bool { return k.Info().use == hostsOnly }

// HoldsRecords reports whether objects of the kind spell out records, and have no address.
func (k Kind) HoldsRecords() bool { return k.Info().use == records }

// nodePortName begins the name of a NodePort Service's SRV record.
var nodePortName = regexp.MustCompile(`^_[^.]+\._(tcp|udp|sctp)\.`)

// Publishes reports whether a rule for the kind could publish such a set.
func (k Kind) Publishes(key record.Key) bool {
	switch k {
	case DNSEndpoint:
		return key.Type.Known()
	case Challenge:
		return key.Type == record.TXT && strings.HasPrefix(string(key.Name), ChallengePrefix)
	case Service:
		return key.Type.IsAddress() || key.Type == record.SRV && nodePortName.MatchString(string(key.Name))
	default:
		return key.Type.IsAddress()
	}
}

// ObjectRef names a cluster object. A Node has no namespace, and with no name it stands for all Nodes.
type ObjectRef struct {
	Kind      Kind
	Namespace string
	Name      string
	Cluster   ClusterName
}

// String spells the reference as "from:" does: service/team-a/api, node/worker-1, nodes or us:service/team-a/api.
func (r ObjectRef) String() string {
	if r.Cluster != Home {
		return string(r.Cluster) + ":" + ObjectRef{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}.String()
	}
	switch {
	case r.Kind != Node:
		return strings.ToLower(string(r.Kind)) + "/" + r.Namespace + "/" + r.Name
	case r.Name == "":
		return "nodes"
	}
	return "node/" + r.Name
}

var (
	// followedKinds are those that "from:" can name with a namespace.
	followedKinds = kindsWhere(func(info KindInfo) bool {
		return info.Kind != Node && (info.use == hostsAndAddress || info.use == routed)
	})
	// discoveredKinds are those that "discover:" can name.
	discoveredKinds = kindsWhere(func(info KindInfo) bool { return info.use != helping })
)
