package cluster

import (
	"strings"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// readIstioGateway makes a listener of each host of each server.
func readIstioGateway(from field, into *render.Object) {
	spec := from.get("spec")
	into.Selector = spec.get("selector").textMap()
	for _, server := range spec.get("servers").list() {
		for _, entry := range server.get("hosts").list() {
			namespace, host := splitNamespace(entry.text(), zones.AllNamespaces, into)
			listener := render.Listener{}
			if namespace != zones.AllNamespaces {
				listener.Namespace = namespace
			}
			if host != "*" {
				listener.Host = host
			}
			if host != "" {
				addHostText(listener.Host, into)
				into.Listeners = append(into.Listeners, listener)
			}
		}
	}
}

// readVirtualService leaves out the hosts that only mean something inside the mesh: short names, and those of Services.
func readVirtualService(from field, into *render.Object) {
	spec := from.get("spec")
	for _, entry := range spec.get("hosts").list() {
		_, host := splitNamespace(entry.text(), "", into)
		if strings.Contains(host, ".") && !strings.HasSuffix(host, ".svc.cluster.local") {
			addHostText(host, into)
		}
	}
	for _, entry := range spec.get("gateways").list() {
		namespace, name := splitNamespace(entry.text(), into.Ref.Namespace, into)
		if entry.text() != "mesh" && name != "" {
			into.Parents = append(into.Parents, render.Parent{Ref: zones.ObjectRef{Kind: zones.IstioGateway, Namespace: namespace, Name: name}})
		}
	}
	for _, namespace := range spec.get("exportTo").list() {
		into.ExportTo = append(into.ExportTo, istioNamespace(namespace.text(), into))
	}
}

// splitNamespace reads NAMESPACE/NAME, or a NAME in the implied namespace.
func splitNamespace(text, implied string, object *render.Object) (namespace, name string) {
	namespace, name, found := strings.Cut(text, "/")
	if !found {
		return implied, text
	}
	return istioNamespace(namespace, object), name
}

// istioNamespace spells out ".", which stands for the object's own namespace.
func istioNamespace(text string, object *render.Object) string {
	if text == "." {
		return object.Ref.Namespace
	}
	return text
}
