package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// claim is one object's wish for one name: its sets, or why they are not known.
type claim struct {
	origin Record
	name   record.Name
	sets   []record.Set
	err    error
	// malformed is true if err is the object's own fault, and not just a wait.
	malformed bool
}

// discover adds the records that the zone's rules find.
func (r *renderer) discover() {
	var claims []claim
	for _, rule := range r.Zone.Rules {
		if !r.publishes(rule.Team, rule.Providers) {
			continue
		}
		r.discovering[rule.Team] = true
		namespaces, err := r.sources.Cluster.listing(rule.Kind)
		if err != nil {
			r.blind[rule.Team] = true
			r.report(Record{Team: rule.Team}, "", record.Warnf(record.CodeSourceUnknown, rule.At,
				"what this rule has published in %s is left as it is: %v", r.Zone.Name, err))
			continue
		}
		for _, namespace := range r.namespacesOf(rule, namespaces) {
			for _, object := range namespaces[namespace] {
				before := len(claims)
				if (rule.Class == "" || rule.Class == object.Class) && rule.Selects(object.Labels, object.Annotations) {
					claims = r.appendClaims(claims, rule, object)
				}
				if object.Fault == "" {
					continue
				}
				// What could not be read may be a host, or the label that selects it.
				if r.blind[rule.Team] = true; len(claims) == before {
					r.report(Record{Team: rule.Team, Object: object}, "", record.Warnf(record.CodeInvalid, rule.At,
						"what %s has published is left as it is, as it cannot be read: %s", object.Ref, object.Fault))
				}
			}
		}
	}
	// The oldest object keeps a name; for one object, the first rule does.
	slices.SortStableFunc(claims, func(a, b claim) int {
		if a.name != b.name {
			return cmp.Compare(a.name, b.name)
		}
		return cmp.Or(a.origin.Object.Created.Compare(b.origin.Object.Created), cmp.Compare(a.origin.Object.Ref.String(), b.origin.Object.Ref.String()))
	})
	for start, end := 0, 0; start < len(claims); start = end {
		for end < len(claims) && claims[end].name == claims[start].name {
			end++
		}
		r.settle(claims[start], claims[start+1:end])
	}
}

func (r *renderer) namespacesOf(rule *zones.Rule, all map[string][]*Object) []string {
	granted := r.Zone.Members[rule.Team].Namespaces
	switch {
	case rule.Namespace != "":
		return []string{rule.Namespace}
	case slices.Contains(granted, zones.AllNamespaces):
		return slices.Sorted(maps.Keys(all))
	}
	return granted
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

func (r *renderer) appendClaims(claims []claim, rule *zones.Rule, object *Object) []claim {
	origin := Record{Team: rule.Team, At: rule.At, Object: object}
	hosts := object.Hosts
	if annotated, ok := object.annotation("hostname"); ok {
		hosts = slices.Concat(hosts, strings.FieldsFunc(annotated, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' }))
	}
	for _, host := range hosts {
		name, err := record.ParseName(host)
		if err != nil {
			r.report(origin, "", record.Warnf(record.CodeInvalid, rule.At, "%s has a host that is not a name: %v", object.Ref, err))
		} else if r.admits(origin, name) {
			claims = append(claims, r.newClaim(origin, name, rule))
		}
	}
	return claims
}

// admits reports whether a discovered name is the team's to publish in this zone, and warns if it is
// the team's nowhere.
func (r *renderer) admits(origin Record, name record.Name) bool {
	child, inChild := r.Zone.Child(name)
	discovering := r.Zone.Members[origin.Team].Discovering
	var denial string
	switch {
	case inChild && slices.Contains(discovering, child), !name.Within(r.Zone.Name) && slices.ContainsFunc(discovering, name.Within):
		return false // the other zone's rules see to it
	case inChild || !name.Within(r.Zone.Name):
		denial = fmt.Sprintf("%s is in no zone for which %s has a discovery rule", name, origin.Team)
	default:
		if denial = r.Zone.Denial(origin.Team, name); denial == "" {
			return true
		}
	}
	r.report(origin, name, record.Warnf(record.CodeNotGranted, origin.At, "%s is not published: %s", origin.Object.Ref, denial))
	return false
}

func (r *renderer) newClaim(origin Record, name record.Name, rule *zones.Rule) claim {
	object := origin.Object
	origin.From = object.Ref.String()
	c := claim{origin: origin, name: name}
	ttl, address, err := object.overrides(rule)
	if c.malformed = err != nil; err == nil && address == nil {
		address, err = object.address(false)
	}
	if err == nil {
		c.sets, err = r.setsFor(record.Key{Name: name}, ttl, address)
		if address.WAN {
			c.origin.From += " via wan"
		}
	}
	c.err = err
	return c
}

// overrides returns the TTL and, if the rule or an annotation gives one, the target. The rule's target
// wins, as it was reviewed; it is also how one object gets another address in each horizon.
func (o *Object) overrides(rule *zones.Rule) (ttl uint32, target *zones.Address, err error) {
	if o.Fault != "" {
		return 0, nil, fmt.Errorf("%s cannot be read: %s", o.Ref, o.Fault)
	}
	ttl, target = rule.TTL, rule.Target
	if text, ok := o.annotation("ttl"); ok {
		if ttl, err = record.ParseTTL(text); err != nil {
			return 0, nil, fmt.Errorf("%s has a bad TTL annotation: %w", o.Ref, err)
		}
	}
	if text, ok := o.annotation("target"); ok && target == nil {
		if target, err = zones.ParseAddress(text); err != nil {
			return 0, nil, fmt.Errorf("%s has a bad target annotation: %w", o.Ref, err)
		}
	}
	return ttl, target, nil
}

// settle publishes the oldest claim on a name, unless a file has the name, and tells those who lose.
func (r *renderer) settle(oldest claim, younger []claim) {
	name := oldest.name
	if r.Zone.Faulty[name] || r.addressInFile(name) {
		return
	}
	switch {
	case oldest.malformed:
		r.leave(record.Key{Name: name})
		r.report(oldest.origin, name, record.Warnf(record.CodeInvalid, oldest.origin.At, "%s is left as it is: %v", name, oldest.err))
	case oldest.err != nil:
		r.hold(oldest.origin, record.Key{Name: name}, oldest.err)
	case r.clash(oldest.sets, nil) != nil:
		other := r.clash(oldest.sets, nil)
		r.leave(record.Key{Name: name})
		r.report(oldest.origin, name, record.Warnf(record.CodeConflict, oldest.origin.At,
			"%s is not published: it needs a %s, which cannot stand beside %s (%s)", oldest.origin.Object.Ref, oldest.sets[0].Type, other.Key(), other.At))
	default:
		r.add(oldest.origin, oldest.sets)
	}
	sameTarget := func(a, b record.Set) bool { return a.Type == b.Type && slices.Equal(a.Values, b.Values) }
	for _, c := range younger {
		if c.origin.Object != oldest.origin.Object && c.err == nil && !slices.EqualFunc(c.sets, oldest.sets, sameTarget) {
			r.report(c.origin, name, record.Warnf(record.CodeConflict, c.origin.At,
				"%s is not published: %s is older and claims %s too", c.origin.Object.Ref, oldest.origin.Object.Ref, name))
		}
	}
}
