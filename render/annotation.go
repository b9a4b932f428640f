package render

import (
	"cmp"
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
	source, _ := o.hostSource() // a bad value is reported for each name
	switch {
	case source == definedHosts:
		return o.Hosts
	case source == annotatedHosts:
		return o.hostsIn("hostname")
	case o.Ref.Kind == zones.Service:
		return slices.Concat(o.Hosts, o.hostsIn("hostname"), o.hostsIn("internal-hostname"))
	}
	return slices.Concat(o.Hosts, o.hostsIn("hostname"))
}

// hostsIn returns the names that one of the object's annotations lists.
func (o *Object) hostsIn(annotation string) []string {
	list, _ := o.annotation(annotation)
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// leadsToClusterIP reports whether a name stands for a Service's cluster IP, as only its internal-hostname lists it.
func (o *Object) leadsToClusterIP(name record.Name) bool {
	isName := func(host string) bool {
		parsed, err := record.ParseName(host)
		return err == nil && parsed == name
	}
	return o.Ref.Kind == zones.Service && len(o.InternalIPs) > 0 && !o.usesNodes() &&
		slices.ContainsFunc(o.hostsIn("internal-hostname"), isName) && !slices.ContainsFunc(o.hostsIn("hostname"), isName)
}

// ownPrefix starts the annotations that only Zonegate reads.
const ownPrefix = "zonegate.io/"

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
		if len(candidates) > 0 || len(object.hosts()) == 0 { // otherwise its names are another zone's
			r.warnOfSettings(origin)
		}
	}
	if object.Fault != "" {
		// What could not be read may be a host, or the label that selects it.
		r.noteUnknownHosts(rule, object)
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
	c.err = c.applySettings(object.settings())
	if c.err == nil && c.address == nil && rule.TargetFrom == nil {
		c.address, c.err = object.annotatedTarget()
	}
	c.malformed = c.err != nil
	if c.err == nil && rule.TargetFrom != nil {
		c.address, c.err = r.targetOf(rule, object)
	}
	c.err = cmp.Or(c.err, object.withheld(rule))
	seen := r.viewOf(rule.Team, object.Ref.Cluster)
	switch {
	case c.err != nil:
	case c.address == nil && rule.Kind.IsRoute():
		c.address, c.err = addressThrough(object, parents, seen.advertised)
	case c.address == nil && object.leadsToClusterIP(name):
		c.address = &zones.Address{IPs: object.InternalIPs[:1]} // external-dns publishes only that of the first family
	case c.address == nil:
		c.address, c.err = seen.addressOf(object, choice{internal: rule.Internal, router: rule.Class})
	case len(parents) > 0 && !slices.ContainsFunc(parents, func(a attachment) bool { return a.err == nil }):
		c.err = parents[0].err // even with a target, a Gateway must have accepted the route
	}
	if c.err == nil {
		c.sets, c.err = r.setsFor(c.key, c.ttl, c.address)
		if c.address.WAN {
			c.origin.From += " via wan"
		} else if rule.TargetFrom != nil {
			c.origin.From += " via " + rule.TargetIn(object.Ref.Cluster).String()
		}
	}
	return c
}

// applySettings gives the candidate its TTL and its proxy. It fails if the name must not be published as the object is.
func (c *candidate) applySettings(given settings) error {
	object, rule := c.origin.Object, c.origin.Rule
	if object.Fault != "" {
		return object.unreadable()
	}
	_, badHostSource := object.hostSource()
	proxied, badProxied := given.proxied()
	if err := cmp.Or(badHostSource, given.checkRouting(), badProxied); err != nil {
		return fmt.Errorf("%s is not published: %w", object.Ref, err)
	}
	text, _ := object.annotation("ttl")
	ttl, _ := parseAnnotatedTTL(text) // a bad one counts as none, and warnOfSettings tells of it
	c.ttl = cmp.Or(ttl, rule.TTL)
	if c.isAddress() {
		c.proxied = cmp.Or(proxied, rule.Proxied(c.key))
	}
	return nil
}

// cloudflareAutoTTL is the TTL with which an object asks for the automatic one, where the provider has that.
const cloudflareAutoTTL = 1

// setOptions says how the candidate's sets are served.
func (c *candidate) setOptions() {
	for i := range c.sets {
		c.sets[i].Options = record.Options{Proxied: c.proxied, AutoTTL: c.sets[i].TTL == cloudflareAutoTTL}
	}
}

// annotatedTarget returns nil if there is no such annotation, or it is empty.
func (o *Object) annotatedTarget() (target *zones.Address, err error) {
	if text, _ := o.annotation("target"); strings.TrimSpace(text) != "" {
		target, err = zones.ParseAddress(text)
		if err != nil {
			return nil, fmt.Errorf("%s has a bad target annotation: %w", o.Ref, err)
		}
	}
	return target, nil
}
