package zones

import (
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
)

// ChallengePrefix begins the name at which a DNS-01 challenge is answered.
const ChallengePrefix = "_acme-challenge."

// IsRoute reports whether objects of the kind take their addresses from Gateways.
func (k Kind) IsRoute() bool { return k == HTTPRoute || k == GRPCRoute || k == TLSRoute }

// Consults lists the other kinds that the hosts and addresses of this kind's objects can depend on, in any namespace.
func (k Kind) Consults() []Kind {
	if k.IsRoute() {
		return []Kind{Gateway}
	}
	return nil
}

// HoldsRecords reports whether objects of the kind spell out records, and have no address.
func (k Kind) HoldsRecords() bool { return k == DNSEndpoint || k == Challenge }

// Publishes reports whether a rule for the kind could publish such a set.
func (k Kind) Publishes(key record.Key) bool {
	switch k {
	case DNSEndpoint:
		return key.Type.Known()
	case Challenge:
		return key.Type == record.TXT && strings.HasPrefix(string(key.Name), ChallengePrefix)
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
	followedKinds = []Kind{Ingress, Service, Gateway, HTTPRoute, GRPCRoute, TLSRoute}
	// discoveredKinds are those that "discover:" can name.
	discoveredKinds = []Kind{Ingress, Service, Gateway, HTTPRoute, GRPCRoute, TLSRoute, Node, DNSEndpoint, Challenge}
)
