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
}

func findKind(name zones.Kind) (kind, bool) {
	for _, k := range supportedKinds {
		if k.name == name {
			return k, true
		}
	}
	return kind{}, false
}

func readIngress(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = cmp.Or(spec.get("ingressClassName").text(), into.Annotations["kubernetes.io/ingress.class"])
	seen := map[string]bool{"": true}
	add := func(f field) {
		if host := f.text(); !seen[host] {
			seen[host] = true
			into.Hosts = append(into.Hosts, host)
		}
	}
	for _, rule := range spec.get("rules").list() {
		add(rule.get("host"))
	}
	for _, tls := range spec.get("tls").list() {
		for _, host := range tls.get("hosts").list() {
			add(host)
		}
	}
	readLoadBalancer(from, into)
}

func readService(from field, into *render.Object) {
	into.Class = from.get("spec").get("loadBalancerClass").text()
	readLoadBalancer(from, into)
}

// readLoadBalancer sorts the addresses, so that a controller that shuffles them changes nothing.
func readLoadBalancer(from field, into *render.Object) {
	for _, point := range from.get("status").get("loadBalancer").get("ingress").list() {
		if ip := point.get("ip"); ip.text() != "" {
			if addr, err := netip.ParseAddr(ip.text()); err != nil || addr.Zone() != "" {
				ip.reject("an IP address")
			} else {
				into.IPs = append(into.IPs, addr.Unmap())
			}
		}
		if hostname := point.get("hostname").text(); hostname != "" {
			into.Hostnames = append(into.Hostnames, hostname)
		}
	}
	slices.SortFunc(into.IPs, netip.Addr.Compare)
	into.IPs = slices.Compact(into.IPs)
	slices.Sort(into.Hostnames)
	into.Hostnames = slices.Compact(into.Hostnames)
}

// convert cuts a decoded object down to what DNS needs. What it cannot read sets Fault.
func (k kind) convert(decoded map[string]any) *render.Object {
	object := &render.Object{}
	root := field{value: decoded, fault: &object.Fault}
	meta := root.get("metadata")
	object.Ref = zones.ObjectRef{
		Kind:      k.name,
		Namespace: cmp.Or(meta.get("namespace").text(), "default"),
		Name:      meta.get("name").text(),
	}
	object.UID = meta.get("uid").text()
	object.Created = meta.get("creationTimestamp").time().UTC().Truncate(time.Second)
	object.Labels = meta.get("labels").textMap()
	object.Annotations = trimAnnotations(meta.get("annotations").textMap())
	k.read(root, object)
	return object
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
