package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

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
	origin := Record{Team: rule.Team, At: rule.At, Rule: rule, Object: object}
	if r.clusterOf(object).Miss(rule, object) == "" {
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

// addressCandidate finds the address for one of an object's names. For a route, parents are the Gateways
// that serve the name. The rule's target wins over an annotation's, because the rule was reviewed, and
// because that lets one object have a different address at each provider.
func (r *renderer) addressCandidate(origin Record, name record.Name, rule *zones.Rule, parents []attachment) candidate {
	object := origin.Object
	c := candidate{origin: origin, rule: rule, key: record.Key{Name: name}, address: rule.Target}
	c.ttl, c.err = object.ttl(rule)
	if c.err == nil && c.address == nil && rule.TargetFrom == nil {
		c.address, c.err = object.annotatedTarget()
	}
	c.malformed = c.err != nil
	if c.err == nil && rule.TargetFrom != nil {
		c.address, c.err = r.targetOf(rule, object)
	}
	switch {
	case c.err != nil:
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
