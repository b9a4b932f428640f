package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A name's IP addresses can come from several places: the sources in a record's "from", or the objects of one team that
// name the same host, in one cluster or several. They are pooled. While one member of a pool is not known, the set is
// partial: the known addresses are published, and no live address is removed, as any of them may be that member's.
//
// For example, shop has 192.0.2.1 from the home cluster and 192.0.2.2 from the cluster us, and us goes down. If the home
// address then moves to 192.0.2.3, shop has all three until us answers again.

// followAll returns the sets that several sources give to a record, and notes on the origin what they are made of.
func (r *renderer) followAll(origin *Record, rec *zones.Record, members []zones.Source) []record.Set {
	var pooled *zones.Address
	origin.Pooled = true
	for i := range members {
		member := *origin
		var address *zones.Address
		var err error
		member.Object, address, err = r.addressOf(rec.Team, &members[i], false)
		switch {
		case err != nil:
		case address.Host != "":
			err = fmt.Errorf("%s has only a host name, which cannot be joined with other addresses", members[i])
		case address.WAN:
			_, err = r.setsFor(rec.Key(), rec.TTL, address)
		}
		if err != nil {
			origin.Partial = true
			r.keepAddresses(member, rec.Key(), err)
			continue
		}
		pooled = pool(pooled, address)
		if origin.Object == nil {
			origin.Object = member.Object
		}
	}
	if pooled == nil {
		return nil
	}
	sets, err := r.setsFor(rec.Key(), rec.TTL, pooled)
	if err != nil {
		r.keepAndWarn(*origin, rec.Key(), err)
	}
	return sets
}

// keepAddresses keeps a pool's live addresses because one member is not known, and says so.
func (r *renderer) keepAddresses(member Record, key record.Key, cause error) {
	r.keepUnknown(member, key, "loses none of its live addresses for now", cause)
}

func (c *candidate) hasHost() bool { return c.err == nil && c.address.Host != "" }

// addsNothing reports whether the candidate is a Node that is cordoned or has no such address. That is known, and can last.
func (c *candidate) addsNothing() bool {
	return c.origin.Object.Ref.Kind == zones.Node && errors.Is(c.err, errNoAddress)
}

// joinPool merges a younger candidate for an address into an older one, and reports whether it did. A host name cannot be
// joined to anything.
func joinPool(older, younger *candidate) bool {
	object := younger.origin.Object
	switch {
	case older.origin.Object == object || slices.Contains(older.members, object):
		return true // for one object, the first rule counts
	case older.hasHost() || younger.hasHost():
		return false
	case younger.addsNothing():
		return true
	case older.addsNothing():
		*older = *younger
		return true
	}
	members := append(older.members, object)
	switch {
	case younger.err != nil:
		older.unknown = append(older.unknown, younger)
	case older.err != nil:
		unknown := *older
		members = append(members, unknown.origin.Object)
		*older = *younger
		older.unknown = append(unknown.unknown, &unknown)
	default:
		older.address = pool(older.address, younger.address)
		older.origin.Pooled = true
		if younger.proxied == record.On { // a proxy hides the addresses, which one of the owners has asked for
			older.proxied = record.On
		}
	}
	older.members = members
	return true
}

// settlePool gives a candidate for an address the sets of all its known members.
func (r *renderer) settlePool(c *candidate) {
	if c.origin.Pooled {
		c.sets, c.err = r.setsFor(c.key, c.ttl, c.address)
		c.origin.From += " and others"
	}
	for _, member := range c.unknown {
		r.keepAddresses(member.origin, c.key, member.err)
	}
	c.origin.Partial = len(c.unknown) > 0
}

// doubt is a rule that could not be run in one cluster, or only in part. The objects there may be members of any pool.
type doubt struct {
	rule    *zones.Rule
	cluster zones.ClusterName
	// names, if not nil, has the only names that they asked for when they were last known.
	names map[record.Name]bool
}

// noteUnknownHosts notes that an object may ask for more names than it is known to, and so be a member of their pools.
func (r *renderer) noteUnknownHosts(rule *zones.Rule, object *Object) {
	noteKind(r.incomplete, rule)
	cluster := object.Ref.Cluster
	if !slices.ContainsFunc(r.doubts, func(d doubt) bool { return d.rule == rule && d.cluster == cluster }) {
		r.doubts = append(r.doubts, doubt{rule: rule, cluster: cluster})
	}
}

// doubtOf runs a rule on the objects of a cluster as they were last known, to see which names they asked for.
func (r *renderer) doubtOf(rule *zones.Rule, cluster zones.ClusterName) doubt {
	d := doubt{rule: rule, cluster: cluster}
	past := Cluster{}
	for kind, listing := range r.sources.In(cluster) {
		if listing.Err != nil && listing.LastKnown != nil {
			listing = Listing{Namespaces: listing.LastKnown}
		}
		past[kind] = listing
	}
	if _, err := past.listing(rule.Kind); err != nil {
		return d
	}
	sources := r.sources
	if sources.Clusters().IsHome(cluster) {
		sources.Cluster = past
	} else {
		sources.Remote = maps.Clone(sources.Remote)
		sources.Remote[cluster] = past
	}
	then := newRenderer(r.Zone, r.Provider, sources)
	candidates := then.discoverIn(rule, cluster)
	r.unknownPods = append(r.unknownPods, then.unknownPods...)
	if len(then.incomplete) > 0 {
		return d
	}
	d.names = map[record.Name]bool{}
	for i := range candidates {
		d.names[candidates[i].key.Name] = true
	}
	return d
}

// inDoubt reports whether objects that are not known may ask for the candidate's name too. Of objects that have never been
// listed, those of another kind in the candidate's own cluster are left out: a rule for a kind that is not installed
// would otherwise keep every old address of its team for good.
func (r *renderer) inDoubt(c *candidate) bool {
	ref := c.origin.Object.Ref
	if c.isPod && slices.Contains(r.unknownPods, c.key.Name.Parent()) || r.mayHaveUnreadRule(c.origin.Team, ref.Cluster) {
		return true
	}
	return slices.ContainsFunc(r.doubts, func(d doubt) bool {
		switch {
		case d.rule.Team != c.origin.Team:
			return false
		case d.names != nil:
			return d.names[c.key.Name]
		}
		return !r.sources.isCluster(d.cluster, ref.Cluster) && d.rule.Kind.Publishes(record.Key{Name: c.key.Name, Type: c.typ()})
	})
}

// mayHaveUnreadRule reports whether an error in the team's files may hide a rule for another cluster than the given one.
func (r *renderer) mayHaveUnreadRule(team string, own zones.ClusterName) bool {
	if len(r.sources.Remote) == 0 || !r.Zone.Partial(team) {
		return false
	}
	member, clusters := r.Zone.Members[team], r.sources.Clusters()
	return slices.ContainsFunc(append([]zones.ClusterName{zones.Home}, clusters.Remote...), func(other zones.ClusterName) bool {
		return other != own && len(member.NamespacesIn(clusters, other)) > 0
	})
}

// WithLiveAddresses returns the zone with each partial set completed from what is live, so that it removes nothing. live
// returns nil for a set that is absent. A partial set that would take the place of another is left out, and the other is kept.
func (d *Desired) WithLiveAddresses(live func(record.Key) *record.Set) *Desired {
	if !slices.ContainsFunc(d.Records, func(rec Record) bool { return rec.Partial }) {
		return d
	}
	completed := *d
	completed.Records = make([]Record, 0, len(d.Records))
	completed.unknown = maps.Clone(d.unknown)
	for _, rec := range d.Records {
		replaces := func(typ record.Type) bool {
			return typ.Clashes(rec.Type) && live(record.Key{Name: rec.Name, Type: typ}) != nil
		}
		if rec.Partial && rec.Type.IsAddress() && slices.ContainsFunc([]record.Type{record.A, record.AAAA, record.CNAME, record.ALIAS}, replaces) {
			completed.unknown[rec.Name] = append(slices.Clone(d.unknown[rec.Name]), "")
			continue
		}
		if rec.Partial {
			rec.Set = rec.withLiveValues(live(rec.Key()))
		}
		completed.Records = append(completed.Records, rec)
	}
	return &completed
}

// withLiveValues returns a partial record's set with all that an unknown member may have given to the live one.
func (rec *Record) withLiveValues(live *record.Set) *record.Set {
	if live == nil || live.Opaque {
		return rec.Set
	}
	values := live.ExactValues()
	// Any other set has the values of a single object, which may be the unknown one.
	if isIP(rec.Type) || rec.Rule != nil && rec.Rule.Kind == zones.Challenge {
		values = slices.Concat(values, rec.ExactValues())
	}
	set := record.NewExactSet(rec.Name, rec.Type, rec.TTL, values...)
	set.Options = rec.Options
	if rec.Rule != nil && rec.Proxied == record.Off && live.Proxied == record.On {
		set.Proxied = record.On // the unknown object may be the one that asks to have its address hidden
	}
	return &set
}
