package cluster

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// kind says where one kind of object is served and how it is read.
type kind struct {
	name     zones.Kind
	resource schema.GroupVersionResource
	// formerGroup served the same fields in older clusters. Only manifests are matched against it.
	formerGroup string
	// project is who publishes the kind's CRD; "" if it is built in.
	project string
	// olderVersions are tried in order where the resource's own is not served.
	olderVersions []string
	// cluster is where the objects are. It is zones.Home in the table.
	cluster zones.ClusterName
	// read fills in what is not metadata.
	read func(from field, into *render.Object)
}

var supportedKinds = []kind{
	{
		name:        zones.Ingress,
		resource:    schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"},
		formerGroup: "extensions",
		read:        readIngress,
	},
	{
		name:     zones.Service,
		resource: schema.GroupVersionResource{Version: "v1", Resource: "services"},
		read:     readService,
	},
	{
		name:     zones.Node,
		resource: schema.GroupVersionResource{Version: "v1", Resource: "nodes"},
		read:     readNode,
	},
	gatewayKind(zones.Gateway, readGateway, "v1beta1"),
	gatewayKind(zones.HTTPRoute, readRoute, "v1beta1"),
	gatewayKind(zones.GRPCRoute, readRoute, "v1alpha2"),
	gatewayKind(zones.TLSRoute, readRoute, "v1alpha3", "v1alpha2"),
	{
		name:     zones.DNSEndpoint,
		resource: schema.GroupVersionResource{Group: "externaldns.k8s.io", Version: "v1alpha1", Resource: "dnsendpoints"},
		project:  "external-dns",
		read:     readDNSEndpoint,
	},
	{
		name:     zones.Challenge,
		resource: schema.GroupVersionResource{Group: "acme.cert-manager.io", Version: "v1", Resource: "challenges"},
		project:  "cert-manager",
		read:     readChallenge,
	},
}

const gatewayAPI = "gateway.networking.k8s.io"

func gatewayKind(name zones.Kind, read func(field, *render.Object), olderVersions ...string) kind {
	resource := schema.GroupVersionResource{Group: gatewayAPI, Version: "v1", Resource: strings.ToLower(string(name)) + "s"}
	return kind{name: name, resource: resource, project: "the Gateway API", olderVersions: olderVersions, read: read}
}

func findKind(name zones.Kind) (kind, bool) {
	for _, k := range supportedKinds {
		if k.name == name {
			return k, true
		}
	}
	return kind{}, false
}

// convert cuts a decoded object down to what DNS needs. What it cannot read sets Fault.
func (k kind) convert(decoded map[string]any) *render.Object {
	object := &render.Object{}
	root := field{value: decoded, fault: &object.Fault}
	meta := root.get("metadata")
	object.Ref = zones.ObjectRef{
		Cluster:   k.cluster,
		Kind:      k.name,
		Namespace: cmp.Or(meta.get("namespace").text(), "default"),
		Name:      meta.get("name").text(),
	}
	if k.name == zones.Node {
		object.Ref.Namespace = ""
	}
	object.UID = meta.get("uid").text()
	object.Created = meta.get("creationTimestamp").time().UTC().Truncate(time.Second)
	object.Labels = meta.get("labels").textMap()
	object.Annotations = trimAnnotations(meta.get("annotations").textMap())
	k.read(root, object)
	// Sorted, so that a controller that shuffles the addresses changes nothing.
	object.IPs, object.InternalIPs = distinct(object.IPs, netip.Addr.Compare), distinct(object.InternalIPs, netip.Addr.Compare)
	object.Hostnames = distinct(object.Hostnames, strings.Compare)
	return object
}

func distinct[T comparable](values []T, compare func(a, b T) int) []T {
	slices.SortFunc(values, compare)
	return slices.Compact(values)
}

// maxAnnotation is longer than any value that a selector or a class can name.
const maxAnnotation = 256

func trimAnnotations(annotations map[string]string) map[string]string {
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	for key, value := range annotations {
		if len(value) > maxAnnotation && !discoveryReads(key) {
			annotations[key] = ""
		}
	}
	if len(annotations) == 0 {
		return nil
	}
	return annotations
}

func discoveryReads(annotation string) bool {
	return slices.ContainsFunc(render.AnnotationPrefixes(), func(prefix string) bool {
		return strings.HasPrefix(annotation, prefix)
	})
}
