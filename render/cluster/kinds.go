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

// readers fill in what is not metadata. There is one for each of zones.Kinds.
var readers = map[zones.Kind]func(from field, into *render.Object){
	zones.Ingress:         readIngress,
	zones.Service:         readService,
	zones.Node:            readNode,
	zones.Gateway:         readGateway,
	zones.HTTPRoute:       readRoute,
	zones.GRPCRoute:       readRoute,
	zones.TLSRoute:        readRoute,
	zones.IngressRoute:    readTraefikRoute,
	zones.IngressRouteTCP: readTraefikRoute,
	zones.TCPRoute:        readRoute,
	zones.UDPRoute:        readRoute,
	zones.ListenerSet:     readListenerSet,
	zones.IstioGateway:    readIstioGateway,
	zones.VirtualService:  readVirtualService,
	zones.Route:           readOpenShiftRoute,
	zones.HTTPProxy:       readHTTPProxy,
	zones.EndpointSlice:   readEndpointSlice,
	zones.DNSEndpoint:     readDNSEndpoint,
	zones.Challenge:       readChallenge,
}

const gatewayAPI = "gateway.networking.k8s.io"

// kind is one kind of object, as one API group of one cluster serves it.
type kind struct {
	zones.KindInfo
	resource schema.GroupVersionResource
	cluster  zones.ClusterName
}

func kindIn(cluster zones.ClusterName, name zones.Kind, group string) kind {
	info := name.Info()
	resource := schema.GroupVersionResource{Group: group, Version: info.Versions[0], Resource: info.Resource}
	return kind{KindInfo: info, resource: resource, cluster: cluster}
}

// convert cuts a decoded object, which is a map or a typed, down to what DNS needs. What it cannot read sets Fault.
func (k kind) convert(decoded any) *render.Object {
	object := k.read(field{value: decoded})
	if object.Fault != "" {
		return k.read(field{value: decoded, traced: true})
	}
	return object
}

func (k kind) read(root field) *render.Object {
	object := &render.Object{}
	root.fault = &object.Fault
	meta := root.get("metadata")
	object.Ref = zones.ObjectRef{
		Cluster:   k.cluster,
		Kind:      k.Kind,
		Namespace: cmp.Or(meta.get("namespace").text(), "default"),
		Name:      meta.get("name").text(),
	}
	if k.Kind == zones.Node {
		object.Ref.Namespace = ""
	}
	object.UID = meta.get("uid").text()
	object.Created = meta.get("creationTimestamp").time().UTC().Truncate(time.Second)
	object.Labels = meta.get("labels").textMap()
	object.Annotations = trimAnnotations(meta.get("annotations").textMap())
	if k.Kind == zones.EndpointSlice {
		object.Annotations = nil // they have a time stamp that changes more often than the pods do
	}
	readers[k.Kind](root, object)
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
