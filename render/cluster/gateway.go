package cluster

import (
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

func readGateway(from field, into *render.Object) {
	spec := from.get("spec")
	into.Class = spec.get("gatewayClassName").text()
	readListeners(spec, into)
	switch spec.get("allowedListeners").get("namespaces").get("from").text() {
	case "All", "Selector":
		into.ListenersFrom = []string{zones.AllNamespaces}
	case "Same":
		into.ListenersFrom = []string{into.Ref.Namespace}
	}
	for _, address := range from.get("status").get("addresses").list() {
		switch address.get("type").text() {
		case "", "IPAddress":
			into.IPs = appendIP(into.IPs, address.get("value"))
		case "Hostname":
			addHostname(address.get("value"), into)
		}
	}
}

func readListeners(spec field, into *render.Object) {
	for _, l := range spec.get("listeners").list() {
		addHost(l.get("hostname"), into)
		allowed := l.get("allowedRoutes")
		listener := render.Listener{
			Name: l.get("name").text(), Host: l.get("hostname").text(), Protocol: l.get("protocol").text(), Port: l.get("port").number(),
			Shared: slices.Contains([]string{"All", "Selector"}, allowed.get("namespaces").get("from").text()),
		}
		for _, kind := range allowed.get("kinds").list() {
			listener.Kinds = append(listener.Kinds, zones.Kind(kind.get("kind").text()))
		}
		into.Listeners = append(into.Listeners, listener)
	}
}

func readListenerSet(from field, into *render.Object) {
	spec, status := from.get("spec"), from.get("status")
	generation := from.get("metadata").get("generation").number()
	readListeners(spec, into)
	into.Hosts = nil // only its routes ask for names
	verdicts := map[string]render.Verdict{}
	for _, answer := range status.get("listeners").list() {
		verdicts[answer.get("name").text()] = readVerdict(answer, "Accepted", generation)
	}
	for i := range into.Listeners {
		into.Listeners[i].Verdict = verdicts[into.Listeners[i].Name]
	}
	parent := readParent(spec.get("parentRef"), into.Ref.Namespace)
	parent.Verdict = readVerdict(status, "Accepted", generation)
	into.Parents = []render.Parent{parent}
}

func readRoute(from field, into *render.Object) {
	spec := from.get("spec")
	for _, host := range spec.get("hostnames").list() {
		addHost(host, into)
	}
	generation := from.get("metadata").get("generation").number()
	verdicts := map[render.Parent]render.Verdict{}
	for _, status := range from.get("status").get("parents").list() {
		parent := readParent(status.get("parentRef"), into.Ref.Namespace)
		if verdicts[parent] != render.Accepted { // several controllers may answer
			verdicts[parent] = readVerdict(status, "Accepted", generation)
		}
	}
	for _, ref := range spec.get("parentRefs").list() {
		parent := readParent(ref, into.Ref.Namespace)
		if ref.get("kind").text() != "Service" { // a Service is a parent in a mesh, and gives no public address
			parent.Verdict = verdicts[parent]
			into.Parents = append(into.Parents, parent)
		}
	}
}

func readParent(ref field, namespace string) render.Parent {
	kind := cmp.Or(ref.get("kind").text(), string(zones.Gateway))
	if group := ref.get("group").text(); group != "" && group != gatewayAPI {
		kind += "." + group
	}
	return render.Parent{
		Ref:     zones.ObjectRef{Kind: zones.Kind(kind), Namespace: cmp.Or(ref.get("namespace").text(), namespace), Name: ref.get("name").text()},
		Section: ref.get("sectionName").text(), Port: ref.get("port").number(),
	}
}

// readVerdict believes a refusal only if it is about the object's current generation.
func readVerdict(status field, conditionType string, generation int64) render.Verdict {
	for _, condition := range status.get("conditions").list() {
		observed := condition.get("observedGeneration").number()
		switch answer := condition.get("status").text(); {
		case condition.get("type").text() != conditionType:
		case answer == "True":
			return render.Accepted
		case answer == "False" && condition.get("reason").text() != "Pending" && (observed == 0 || observed >= generation):
			return render.Refused
		}
	}
	return render.Undecided
}
