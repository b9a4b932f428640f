package zones

import "strings"

// Kind is a kind of cluster object, spelled as Kubernetes does.
type Kind string

// The kinds that records can follow.
const (
	Ingress Kind = "Ingress"
	Service Kind = "Service"
)

// ObjectRef names a cluster object.
type ObjectRef struct {
	Kind      Kind
	Namespace string
	Name      string
}

// String spells the reference as "from:" does: service/team-a/api.
func (r ObjectRef) String() string {
	return strings.ToLower(string(r.Kind)) + "/" + r.Namespace + "/" + r.Name
}

var (
	// followedKinds are those that "from:" can name.
	followedKinds = []Kind{Ingress, Service}
	// discoveredKinds are those that "discover:" can name.
	discoveredKinds = []Kind{Ingress, Service}
)
