package doctor

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zonegate/zonegate/zones"
)

// This file lists what the controller asks of a cluster. It follows render/cluster, reconcile/controller/kube and report/kubestatus.

// right is some verbs on a resource.
type right struct {
	verbs       []string
	resource    schema.GroupResource
	subresource string
	// namespace is "" for all namespaces, and name is "" for every object.
	namespace, name string
}

// requirement is the rights for one purpose. It gets one line.
type requirement struct {
	subject string
	// purpose follows "may", as in "may elect a leader".
	purpose string
	rights  []right
	// served lists resources of which the cluster must serve at least one, and install says how to get it. Both are empty for
	// what every cluster has.
	served  []schema.GroupVersionResource
	install string
	// kind is the kind of object that the rights are for, if the zone files name it.
	kind zones.Kind
	// loss, unless "", says what is lost without it, and makes its lack only a warning.
	loss string
}

func listAndWatch(kind zones.Kind) []right {
	// The controller lists every group that could serve the kind, and a refusal comes before the news that there is no such group.
	var rights []right
	for _, group := range kind.Info().Groups {
		rights = append(rights, right{verbs: []string{"list", "watch"}, resource: schema.GroupResource{Group: group, Resource: kind.Info().Resource}})
	}
	return rights
}

// kindRequirements returns what it takes to follow the kinds that the files read. The controller watches a kind in all namespaces,
// whichever of them the files name.
func kindRequirements(kinds []zones.Kind) []requirement {
	var requirements []requirement
	var helpers []zones.Kind
	definitions := requirement{
		subject: "CRD", purpose: "get the CRDs of those kinds",
		loss: "when a CRD is deleted, its objects may be taken for deleted ones",
	}
	for _, kind := range kinds {
		helpers = append(helpers, kind.Helpers()...)
		if kind.IsHelper() {
			continue
		}
		info := kind.Info()
		r := requirement{subject: string(kind), purpose: "list and watch " + info.Resource + " cluster-wide", rights: listAndWatch(kind), kind: kind}
		if info.Project != "" {
			r.install = "Install the CRDs of " + info.Project + ", or take what reads " + string(kind) + " out of the zone files."
			for _, group := range info.Groups {
				for _, version := range info.Versions {
					r.served = append(r.served, schema.GroupVersionResource{Group: group, Version: version, Resource: info.Resource})
				}
				definitions.rights = append(definitions.rights, right{
					verbs:    []string{"get"},
					resource: schema.GroupResource{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"},
					name:     info.Resource + "." + group,
				})
			}
		}
		requirements = append(requirements, r)
	}

	slices.Sort(helpers)
	for _, helper := range slices.Compact(helpers) {
		if helper.IsHelper() || !slices.Contains(kinds, helper) {
			requirements = append(requirements, requirement{
				subject: string(helper), purpose: "list and watch " + helper.Info().Resource + " cluster-wide", rights: listAndWatch(helper),
				loss: "an object whose address depends on " + helper.Info().Resource + " gets none",
			})
		}
	}
	if len(definitions.rights) > 0 {
		requirements = append(requirements, definitions)
	}
	return requirements
}

// leaderRequirements returns what a controller with leader election keeps in its namespace. If it reads objects, it also
// records Events on them, in theirs.
func leaderRequirements(namespace string, detectsWAN, readsObjects bool) []requirement {
	leases := schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	configMaps := schema.GroupResource{Resource: "configmaps"}
	dnsSyncs := schema.GroupResource{Group: "zonegate.io", Resource: "dnssyncs"}
	own := func(resource schema.GroupResource, name string, verbs ...string) right {
		return right{verbs: verbs, resource: resource, namespace: namespace, name: name}
	}

	state := []right{
		own(configMaps, "", "create"),
		own(configMaps, "zonegate-state", "get", "update"),
		own(configMaps, "zonegate-status", "get", "update"),
		own(configMaps, "zonegate-wake", "watch", "patch"),
	}
	if detectsWAN {
		state = append(state, own(configMaps, "zonegate-wan-ip", "get", "patch"))
	}
	status := own(dnsSyncs, "", "update")
	status.subresource = "status"
	events, eventsIn := own(schema.GroupResource{Resource: "events"}, "", "create", "patch"), namespace
	if readsObjects {
		events.namespace, eventsIn = "", "all namespaces"
	}

	requirements := []requirement{
		{subject: "Lease", purpose: "elect a leader in " + namespace, rights: []right{own(leases, "", "create"), own(leases, "zonegate", "get", "update")}},
		{subject: "ConfigMap", purpose: "keep its state and status in " + namespace, rights: state},
		{
			subject: "DNSSync", purpose: "publish each team's status in " + namespace,
			rights:  []right{own(dnsSyncs, "", "list", "create", "delete"), status},
			served:  []schema.GroupVersionResource{dnsSyncs.WithVersion("v1alpha1")},
			install: "Install the DNSSync CRD, which is deploy/chart/crds/dnssync-crd.yaml.",
			loss:    `"kubectl get dnssyncs" shows no current status`,
		},
		{subject: "Event", purpose: "record Events in " + eventsIn, rights: []right{events}, loss: "no Events tell the teams what was applied or refused"},
	}
	if detectsWAN {
		requirements = append(requirements, requirement{
			subject: "WAN", purpose: "watch nodes for a change of the WAN IP", rights: listAndWatch(zones.Node),
			loss: "a new WAN IP is noticed only at the next wan.interval",
		})
	}
	return requirements
}

// String spells the right to follow "may", in the words of RBAC.
func (r right) String() string {
	text := some(r.verbs) + " " + r.resource.String()
	if r.subresource != "" {
		text += "/" + r.subresource
	}
	if r.name != "" {
		text += " named " + r.name
	}
	if r.namespace == "" && r.name == "" {
		text += " cluster-wide"
	}
	return text
}
