package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// discover adds the records that the zone's rules find.
func (r *renderer) discover() {
	var candidates []candidate
	for _, rule := range r.Zone.Rules {
		if !r.publishes(rule.Team, rule.Providers) {
			continue
		}
		noteKind(r.discovering, rule)
		all, err := r.sources.Cluster.listing(rule.Kind)
		if err != nil {
			noteKind(r.incomplete, rule)
			r.report(Record{Team: rule.Team}, "", record.Warnf(record.CodeSourceUnknown, rule.At,
				"what this rule has published in %s is left as it is: %v", r.Zone.Name, err))
			continue
		}
		namespaces := namespacesOf(rule, r.Zone.Members[rule.Team])
		if slices.Contains(namespaces, zones.AllNamespaces) {
			namespaces = slices.Sorted(maps.Keys(all))
		}
		for _, namespace := range namespaces {
			for _, object := range all[namespace] {
				candidates = append(candidates, r.candidatesOf(rule, object)...)
			}
		}
	}
	r.settleAll(candidates)
}

// ruleOf returns the rule that discovered a record. Rules that are written on one line share a block,
// and so its defaults; the first of them is returned.
func (d *Desired) ruleOf(discovered Record) *zones.Rule {
	i := slices.IndexFunc(d.Zone.Rules, func(rule *zones.Rule) bool { return rule.At == discovered.At })
	return d.Zone.Rules[i]
}

// namespacesOf returns where a rule looks, which may include zones.AllNamespaces.
func namespacesOf(rule *zones.Rule, member zones.Member) []string {
	if rule.Namespace != "" || rule.Kind == zones.Node {
		return []string{rule.Namespace}
	}
	return member.Namespaces
}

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

// hosts returns the names that the object declares, as it spells them.
func (o *Object) hosts() []string {
	if o.Ref.Kind.HoldsRecords() {
		hosts := make([]string, len(o.Endpoints))
		for i, endpoint := range o.Endpoints {
			hosts[i] = endpoint.Name
		}
		return hosts
	}
	annotated, _ := o.annotation("hostname")
	return slices.Concat(o.Hosts, strings.FieldsFunc(annotated, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
}

func (o *Object) annotation(name string) (string, bool) {
	if len(o.Annotations) > 0 {
		for _, prefix := range AnnotationPrefixes() {
			if value, ok := o.Annotations[prefix+name]; ok {
				return value, true
			}
		}
	}
	return "", false
}

func (r *renderer) candidatesOf(rule *zones.Rule, object *Object) (candidates []candidate) {
	origin := Record{Team: rule.Team, At: rule.At, Object: object}
	if r.sources.Cluster.Miss(rule, object) == "" {
		origin.From = object.Ref.String()
		if rule.Kind.HoldsRecords() {
			candidates = r.endpointCandidates(origin, rule)
		} else {
			candidates = r.addressCandidates(origin, rule)
		}
	}
	if object.Fault != "" {
		// What could not be read may be a host, or the label that selects it.
		noteKind(r.incomplete, rule)
		if len(candidates) == 0 {
			r.report(origin, "", record.Warnf(record.CodeInvalid, rule.At,
				"what %s has published is left as it is, as it cannot be read: %s", object.Ref, object.Fault))
		}
	}
	return candidates
}

func (r *renderer) parseHost(origin Record, host string) (record.Name, bool) {
	name, err := record.ParseName(host)
	if err != nil {
		r.report(origin, "", record.Warnf(record.CodeInvalid, origin.At, "%s has a host that is not a name: %v", origin.Object.Ref, err))
	}
	return name, err == nil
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
		parents, err = r.sources.Cluster.routeHosts(object, names, rule.Class)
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

// admits reports whether a discovered name is the team's to publish in this zone, and warns if it is
// the team's nowhere.
func (r *renderer) admits(origin Record, name record.Name) bool {
	child, inChild := r.Zone.Child(name)
	selects := func(rule *zones.Rule) bool {
		return rule.Team == origin.Team && rule.Kind == origin.Object.Ref.Kind && r.sources.Cluster.Miss(rule, origin.Object) == ""
	}
	var denial string
	switch outside := !name.Within(r.Zone.Name); {
	case inChild && slices.ContainsFunc(r.Zone.ChildRules(child), selects),
		outside && slices.ContainsFunc(r.Zone.Members[origin.Team].Discovering, name.Within):
		return false // it is published when the other zone is rendered
	case outside:
		denial = fmt.Sprintf("%s is in no zone for which %s has a discovery rule", name, origin.Team)
	case inChild:
		denial = fmt.Sprintf("%s belongs to the zone %s, where no discovery rule of %s selects it", name, child, origin.Team)
		if r.Zone.Holder(name) == origin.Team {
			// It may have been published here before the child zone was added, and nothing takes its place.
			r.keep(record.Key{Name: name})
			if origin.Object.Ref.Kind.HoldsRecords() {
				r.unknown[name] = append(r.unknown[name], record.Types()...)
			}
			denial += fmt.Sprintf("; add one, and until then what %s has at that name is left as it is", r.Zone.Name)
		}
	default:
		denial = r.Zone.Denial(origin.Team, name)
		if denial == "" {
			return true
		}
	}
	r.report(origin, name, record.Warnf(record.CodeNotGranted, origin.At, "%s is not published: %s", origin.Object.Ref, denial))
	return false
}

// addressCandidate finds the address for one of an object's names. For a route, parents are the Gateways
// that serve the name. The rule's target wins over an annotation's, because the rule was reviewed, and
// because that lets one object have a different address at each provider.
func (r *renderer) addressCandidate(origin Record, name record.Name, rule *zones.Rule, parents []attachment) candidate {
	object := origin.Object
	c := candidate{origin: origin, rule: rule, key: record.Key{Name: name}, address: rule.Target}
	c.ttl, c.err = object.ttl(rule)
	if c.err == nil && c.address == nil {
		c.address, c.err = object.annotatedTarget()
	}
	switch {
	case c.err != nil:
		c.malformed = true
	case c.address == nil && rule.Kind.IsRoute():
		c.address, c.err = addressThrough(object, parents, (*Object).advertised)
	case c.address == nil:
		c.address, c.err = object.address(rule.Internal, false)
	case len(parents) > 0 && !slices.ContainsFunc(parents, func(a attachment) bool { return a.err == nil }):
		c.err = parents[0].err // even with a target, a Gateway must have accepted the route
	}
	if c.err == nil {
		c.sets, c.err = r.setsFor(c.key, c.ttl, c.address)
		if c.address.WAN {
			c.origin.From += " via wan"
		}
	}
	return c
}

// ttl returns the annotation's TTL, or else the rule's. It fails for an object that cannot be read.
func (o *Object) ttl(rule *zones.Rule) (uint32, error) {
	if o.Fault != "" {
		return 0, o.unreadable()
	}
	text, ok := o.annotation("ttl")
	if !ok {
		return rule.TTL, nil
	}
	ttl, err := record.ParseTTL(text)
	if err != nil {
		return 0, record.CauseBadTTL.Wrap(fmt.Errorf("%s has a bad TTL annotation: %w", o.Ref, err))
	}
	return ttl, nil
}

// advertised returns the address that a Gateway gives to the discovered names of its routes.
func (o *Object) advertised() (*zones.Address, error) {
	if target, err := o.annotatedTarget(); target != nil || err != nil {
		return target, err
	}
	return o.address(false, false)
}

// annotatedTarget returns nil if there is no such annotation.
func (o *Object) annotatedTarget() (target *zones.Address, err error) {
	if text, ok := o.annotation("target"); ok {
		target, err = zones.ParseAddress(text)
		if err != nil {
			return nil, fmt.Errorf("%s has a bad target annotation: %w", o.Ref, err)
		}
	}
	return target, nil
}
