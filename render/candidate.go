package render

import (
	"cmp"
	"errors"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Several objects may ask for one name. Each request is a candidate, and each name is settled by itself:
//
//  1. A record in a team's file beats every candidate of its type.
//  2. Of candidates that exclude each other, that of the oldest object wins. IP addresses and the values of
//     Challenges are pooled instead; see pool.go.
//  3. A winner whose address is not known publishes nothing, and what is live at the name is kept.
//
// For example, a file declares the A record of shop.example.com, and two Ingresses name that host. The
// older has an IPv4 and an IPv6 address, and the younger only a host name. The file's A record and the older
// Ingress's AAAA record are published, and the younger Ingress gets a warning.

// candidate is what one object asks for at one name: its sets, or why they are not known.
type candidate struct {
	origin Record
	rule   *zones.Rule
	// key has no type if the candidate is for an address, which may turn out to be A, AAAA, CNAME or ALIAS.
	key     record.Key
	ttl     uint32
	address *zones.Address
	sets    []record.Set
	err     error
	// malformed is true if err is a mistake in the object, rather than an address that has yet to come.
	malformed bool
	// proxied is what the object asks for. Like its TTL, it overrides the rule.
	proxied record.Switch
	// isPod is true for the name of one pod of a headless Service.
	isPod bool
	// members lists the other objects of its pool, and unknown has the candidates of those whose address is not known.
	members []*Object
	unknown []*candidate
}

func (c *candidate) isAddress() bool { return c.key.Type == "" || c.key.Type.IsAddress() }

// typ returns the type of the first set, or "" for an address that is not known.
func (c *candidate) typ() record.Type {
	if len(c.sets) > 0 {
		return c.sets[0].Type
	}
	return c.key.Type
}

// mayComplement reports whether the candidate may have addresses of the IP family that a file's record leaves open.
func (c *candidate) mayComplement(rec *zones.Record) bool {
	return c.key.Type == "" && isIP(rec.Type) && (c.err != nil || isIP(c.typ()))
}

// excludes reports whether two candidates for one name cannot both be published as they are.
func (c *candidate) excludes(other *candidate) bool {
	if c.isAddress() && other.isAddress() && (c.key.Type == "" || other.key.Type == "") {
		return true
	}
	return c.typ() != "" && other.typ() != "" && (c.typ() == other.typ() || c.typ().Clashes(other.typ()))
}

// Pools reports whether objects of the kind that ask for one name share it, whatever their values are. Other
// objects share only IP addresses.
func Pools(kind zones.Kind) bool { return kind == zones.Node || kind == zones.Challenge }

// absorb merges a younger candidate into an older one if the two may share a name, and reports whether it did.
func (r *renderer) absorb(older, younger *candidate) bool {
	kind := older.origin.Object.Ref.Kind
	sameObject := older.origin.Object == younger.origin.Object
	switch {
	case older.key.Type == "" && younger.key.Type == "" && (kind != zones.Node || older.rule != younger.rule):
		return joinPool(older, younger)
	case older.key != younger.key || kind != younger.origin.Object.Ref.Kind || older.key.Type.IsSingle():
		return false
	case !Pools(kind) && (kind != zones.DNSEndpoint || !sameObject && !isIP(older.key.Type)):
		return false
	case errors.Is(younger.err, errNoAddress): // a Node with no such address adds none
	case older.malformed && younger.malformed && !sameObject:
		r.reportMalformed(younger)
	case errors.Is(older.err, errNoAddress), older.err == nil && younger.err != nil:
		// One unknown member makes the pool unknown. Publishing the rest would drop that member's values.
		*older = *younger
	case older.err != nil:
	case kind == zones.Node:
		older.address = pool(older.address, younger.address)
	default:
		set := older.sets[0]
		older.sets = []record.Set{record.NewExactSet(set.Name, set.Type, set.TTL, slices.Concat(set.ExactValues(), younger.sets[0].ExactValues())...)}
	}
	if younger.proxied == record.On {
		older.proxied = record.On
	}
	return true
}

// settleAll decides each name. The oldest object comes first; for one object, the first rule does.
func (r *renderer) settleAll(candidates []candidate) {
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		if a.key.Name != b.key.Name {
			return cmp.Compare(a.key.Name, b.key.Name)
		}
		return cmp.Or(a.origin.Object.Created.Compare(b.origin.Object.Created), cmp.Compare(a.origin.Object.Ref.String(), b.origin.Object.Ref.String()))
	})
	r.Records = slices.Grow(r.Records, len(candidates))
	r.noteRequests(candidates)
	for start, end := 0, 0; start < len(candidates); start = end {
		for end < len(candidates) && candidates[end].key.Name == candidates[start].key.Name {
			end++
		}
		r.settle(candidates[start:end])
	}
}

// settle publishes the candidates for one name that neither a file nor an older candidate excludes.
func (r *renderer) settle(candidates []candidate) {
	if r.Zone.Faulty[candidates[0].key.Name] {
		return
	}
	var standing []*candidate
	for i := range candidates {
		c := &candidates[i]
		if rec := r.inFile(c.key); rec != nil && !c.mayComplement(rec) {
			if c.key.Type != "" && (c.err != nil || !rec.SameValues(&c.sets[0])) {
				r.refuse(c, "the record at %s comes first", rec.At)
			}
		} else if at := slices.IndexFunc(standing, c.excludes); at < 0 {
			standing = append(standing, c)
		} else if !r.absorb(standing[at], c) {
			r.lose(c, standing[at])
		}
	}
	for _, c := range standing {
		r.publish(c)
	}
}

// lose deals with a candidate that an older one excludes. It warns unless both ask for the same.
func (r *renderer) lose(c, older *candidate) {
	rivals := c.key.Type == older.key.Type || c.isAddress() && older.isAddress()
	if !rivals {
		r.keep(c.key) // nothing takes the place of what it had published
	}
	sameTarget := func(a, b record.Set) bool { return a.Type == b.Type && a.SameValues(&b) }
	switch {
	case c.malformed:
		r.reportMalformed(c)
	case c.err != nil:
	case slices.EqualFunc(c.sets, older.sets, sameTarget):
		if c.proxied == record.On {
			older.proxied = record.On
		}
	case c.origin.Object != older.origin.Object:
		r.refuse(c, "%s is older and asks for %s too", older.origin.Object.Ref, c.key.Name)
	case c.key.Type != "":
		r.refuse(c, "its %s cannot stand beside its own %s", c.key, older.key)
	}
}

func (r *renderer) refuse(c *candidate, format string, args ...any) {
	r.report(c.origin, c.key.Name, record.Warnf(record.CodeConflict, c.origin.At, "%s is not published: "+format, append([]any{c.origin.Object.Ref}, args...)...))
}

func (r *renderer) reportMalformed(c *candidate) {
	r.report(c.origin, c.key.Name, record.Warnf(record.CodeInvalid, c.origin.At, "%s is left as it is: %v", c.key.Name, c.err))
}

func (r *renderer) publish(c *candidate) {
	name := c.key.Name
	if c.err == nil && c.origin.Object.Ref.Kind == zones.Node {
		c.sets, c.err = r.setsFor(c.key, c.ttl, c.address) // other Nodes may have added their addresses
	}
	if c.err == nil && c.key.Type == "" {
		r.settlePool(c)
	} else {
		for _, member := range c.unknown {
			if member.malformed {
				r.reportMalformed(member)
			}
		}
	}
	if c.err == nil && r.inDoubt(c) {
		c.origin.Partial = true
	}
	if c.key.Type == "" && r.inFile(c.key) != nil && !r.yieldToFile(c) {
		return
	}
	switch {
	case c.malformed:
		r.keep(c.key)
		r.reportMalformed(c)
		return
	case c.err != nil:
		r.keepAndWarn(c.origin, c.key, c.err)
		return
	}
	c.setOptions()
	if other := cmp.Or(r.clash(c.sets, nil), r.aliasClash(&c.sets[0])); other != nil {
		if c.isAddress() {
			r.keep(c.key)
		}
		r.refuse(c, "it needs a %s, which cannot stand beside %s (%s)", c.typ(), record.Key{Name: name, Type: cmp.Or(other.Type, record.CNAME)}, other.At)
	} else if hidden := r.hiddenBy(&c.sets[0]); hidden != nil {
		r.refuse(c, "%s would hide %s (%s)", c.key, hidden.Name, hidden.At)
	} else {
		r.add(c.origin, c.sets)
	}
}

// yieldToFile narrows an address candidate to the IP family that the files leave open, and reports whether
// anything is left to publish.
func (r *renderer) yieldToFile(c *candidate) bool {
	if c.err != nil {
		for _, typ := range []record.Type{record.A, record.AAAA} {
			if key := (record.Key{Name: c.key.Name, Type: typ}); r.inFile(key) == nil {
				r.keep(key)
			}
		}
		return false
	}
	c.sets = slices.DeleteFunc(slices.Clone(c.sets), func(set record.Set) bool { return r.inFile(set.Key()) != nil })
	return len(c.sets) > 0
}
