package render

import (
	"fmt"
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
	case rule.Gateway.Name != "" && len(c.attachments(object, filterOf(rule))) == 0:
		return "wants the Gateway " + rule.Gateway.Namespace + "/" + rule.Gateway.Name
	case object.isLeftToAnother():
		return "passes over it for its controller annotation"
	case !rule.Selects(object.Labels, object.Annotations):
		return "wants other labels or annotations"
	}
	return ""
}

// hasClass takes a route to have the classes of its Gateways, and an OpenShift Route the names of its routers. Until
// one has answered, it may have any.
func (c Cluster) hasClass(object *Object, class string) bool {
	switch {
	case class == "" || class == object.Class:
		return true
	case object.Ref.Kind == zones.Route:
		return len(object.Routers) == 0 || len(object.routersNamed(class)) > 0
	}
	return len(c.attachments(object, gatewayFilter{class: class})) > 0
}

// Declares reports whether the object asks for the name, whether or not any rule selects it.
func (c Cluster) Declares(object *Object, name record.Name) bool {
	if object.Ref.Kind.IsHelper() {
		return false
	}
	names := parseNames(object.hosts())
	served, _ := c.routeHosts(object, names, gatewayFilter{}) // a name that depends on an unknown Gateway does not count
	return slices.Contains(names, name) || served[name] != nil
}

// parseNames leaves out the hosts that are not names.
func parseNames(hosts []string) []record.Name {
	var names []record.Name
	for _, host := range hosts {
		if name, err := record.ParseName(host); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// followsGateways reports whether a rule publishes the object through its Gateways. A VirtualService with a target
// annotation needs none, unless the rule names one.
func followsGateways(rule *zones.Rule, object *Object) bool {
	standsAlone := rule.Kind == zones.VirtualService && rule.Gateway.Name == "" && object.setting("target") != ""
	return rule.Kind.IsRoute() && !standsAlone
}

// withheld says why the object's names must not be published for now, whatever target they have. It is nil for most.
func (o *Object) withheld(rule *zones.Rule) error {
	switch {
	case o.Cordoned:
		return fmt.Errorf("%s %w: it is cordoned", o.Ref, errNoAddress)
	case o.Ref.Kind == zones.Route:
		_, err := o.admittingRouter(rule.Class)
		return err
	}
	return nil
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
	if rule.Kind == zones.Route {
		names = r.admittedNames(origin, names)
	}
	if followsGateways(rule, object) {
		r.reportRefusals(origin, names)
		var err error
		parents, err = r.clusterOf(object).routeHosts(object, names, filterOf(rule))
		if err != nil {
			r.noteUnknownHosts(rule, object)
			r.report(origin, "", record.Warnf(record.CodeSourceUnknown, rule.At,
				"what %s has published is left as it is, as its hosts depend on its Gateway: %v", object.Ref, err))
		}
		names = slices.Sorted(maps.Keys(parents))
	}
	for _, name := range names {
		if r.admits(origin, name) {
			c := r.addressCandidate(origin, name, rule, parents[name])
			candidates = append(candidates, c)
			candidates = append(candidates, r.companions(origin, c)...)
		}
	}
	return candidates
}
