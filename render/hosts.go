package render

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Miss says why a rule for the object's kind passes over it, in words that follow the rule's position,
// or "" if the rule selects it.
func (c Cluster) Miss(rule *zones.Rule, object *Object) string {
	switch {
	case rule.Namespace != "" && rule.Namespace != object.Ref.Namespace:
		return "reads only the namespace " + rule.Namespace
	case !c.hasClass(object, rule.Class):
		return "wants the class " + rule.Class
	case !rule.Selects(object.Labels, object.Annotations):
		return "wants other labels or annotations"
	}
	return ""
}

// hasClass takes a route to have the classes of its Gateways.
func (c Cluster) hasClass(object *Object, class string) bool {
	return class == "" || class == object.Class || len(c.attachments(object, class)) > 0
}

// Declares reports whether the object asks for the name, whether or not any rule selects it.
func (c Cluster) Declares(object *Object, name record.Name) bool {
	var names []record.Name
	for _, host := range object.hosts() {
		if parsed, err := record.ParseName(host); err == nil {
			names = append(names, parsed)
		}
	}
	served, _ := c.routeHosts(object, names, "") // a name that depends on an unknown Gateway does not count
	return slices.Contains(names, name) || served[name] != nil
}

func (r *renderer) addressCandidates(origin Record, rule *zones.Rule) (candidates []candidate) {
	object := origin.Object
	var names []record.Name
	for _, host := range object.hosts() {
		if name, ok := r.parseHost(origin, host); ok {
			names = append(names, name)
		}
	}
	var parents map[record.Name][]attachment
	if rule.Kind.IsRoute() {
		r.reportRefusals(origin, names)
		var err error
		parents, err = r.clusterOf(object).routeHosts(object, names, rule.Class)
		if err != nil {
			noteKind(r.incomplete, rule)
			r.report(origin, "", record.Warnf(record.CodeSourceUnknown, rule.At,
				"what %s has published is left as it is, as its hosts depend on its Gateway: %v", object.Ref, err))
		}
		names = slices.Sorted(maps.Keys(parents))
	}
	for _, name := range names {
		if r.admits(origin, name) {
			candidates = append(candidates, r.addressCandidate(origin, name, rule, parents[name]))
		}
	}
	return candidates
}
