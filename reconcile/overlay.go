package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// An overlay is a resolver, such as Pi-hole, that answers from its own sets first and from public DNS otherwise. One
// file serves it and a public provider, so a set that it cannot serve is skipped there: public DNS answers for it. A
// record that names the overlay under providers is not skipped, and gets the usual checks.
//
// For example, a file has nas A, files CNAME nas, blog CNAME blogs.example.net, a wildcard and an MX. Pi-hole gets
// nas and files. It has no MX and no wildcards, and would answer for blog with a CNAME that it does not follow.

// overlay chooses among the desired sets of one zone.
type overlay struct {
	desired *render.Desired
	limits  *provider.Limits
	// listed has the names that have an address in the listing.
	listed map[record.Name]bool
}

// servedPart returns what a provider is to hold of a rendered zone: all of it, unless the provider is an overlay. live is
// its listing, or nil if that is not known.
func servedPart(desired *render.Desired, limits *provider.Limits, live []record.Set) *render.Desired {
	if !limits.Overlay {
		return desired
	}
	o := overlay{desired: desired, limits: limits, listed: map[record.Name]bool{}}
	for i := range live {
		o.listed[live[i].Name] = true
	}
	served := *desired
	served.Records = slices.DeleteFunc(slices.Clone(desired.Records), func(want render.Record) bool { return !o.serves(&want, 0) })
	// At an overlay a name that has only other types does not hide a wildcard.
	served.Problems = slices.DeleteFunc(slices.Clone(desired.Problems), func(p record.Problem) bool { return p.Code == record.CodeWildcardHidden })
	return &served
}

// serves decides on one desired set, to which hops CNAMEs have led.
func (o overlay) serves(want *render.Record, hops int) bool {
	const maxHops = 10 // dnsmasq follows no more, and a loop ends here too
	zone := o.desired.Zone
	switch {
	case namesProvider(o.desired, want):
		return true
	case inOtherZone(zone, o.desired.Provider, want.Name) || o.limits.Check(zone.Name, o.limits.AsStored(want.Set, nil)) != nil:
		return false
	case want.Type == record.CNAME && o.limits.NeedsLocalTarget:
		target, _ := record.Target(want.Type, want.Values[0])
		return hops < maxHops && o.holds(target, hops+1)
	}
	return true
}

// holds reports whether the overlay will answer for a name of the zone by itself.
func (o overlay) holds(name record.Name, hops int) bool {
	for _, typ := range []record.Type{record.A, record.AAAA, record.CNAME} {
		if want := findRecord(o.desired, record.Key{Name: name, Type: typ}); want != nil && o.serves(want, hops) {
			return true
		}
	}
	// A live address counts if it may stay, so that a source which is unknown or has just gone removes no CNAME.
	zone, key := o.desired.Zone, record.Key{Name: name, Type: record.A}
	team := zone.Holder(name)
	notOurs := team == zones.NoTeam || zone.IgnoresSet(key) || zone.Members[team].Strategy == zones.Disabled || inOtherZone(zone, o.desired.Provider, name)
	mayLinger := o.desired.Discoverable(team, key) && !wantsName(o.desired, name) && len(zone.RecordsAt(name)) == 0
	inDoubt := o.desired.Keeps(team, key) || zone.Disputed[name] && !wantsName(o.desired, name) || mayBeDelegated(zone, name)
	return o.listed[name] && (notOurs || mayLinger || inDoubt)
}

// namesProvider reports whether the record or rule behind a desired set lists the provider.
func namesProvider(desired *render.Desired, want *render.Record) bool {
	if want.Rule != nil {
		return slices.Contains(want.Rule.Providers, desired.Provider)
	}
	return slices.ContainsFunc(desired.Zone.RecordsAt(want.Name), func(rec *zones.Record) bool {
		isOrigin := rec.At == want.At && (rec.Type == want.Type || rec.From != nil && want.From != "")
		return isOrigin && slices.Contains(rec.Providers, desired.Provider)
	})
}

// inOtherZone reports whether a name is within a child zone of the policy, or one that the files delegate.
func inOtherZone(zone *zones.Zone, provider string, name record.Name) bool {
	if _, within := zone.Child(name); within {
		return true
	}
	for ; name.Below(zone.Name); name = name.Parent() {
		if slices.ContainsFunc(zone.RecordsAt(name), func(rec *zones.Record) bool { return rec.Type == record.NS && rec.Providers.Has(provider) }) {
			return true
		}
	}
	return false
}

// belongsElsewhere reports whether the planned provider is an overlay that lists the name only because it has no zones.
func (p *planner) belongsElsewhere(name record.Name) bool {
	return p.in.Limits.Overlay && inOtherZone(p.zone, p.plan.Provider, name)
}

// mayBelongElsewhere reports whether belongsElsewhere may be false only because of an error in the files.
func (p *planner) mayBelongElsewhere(name record.Name) bool {
	return p.in.Limits.Overlay && mayBeDelegated(p.zone, name)
}

// mayBeDelegated reports whether a name is at or below a record that is not applied and may be a delegation. That record has an
// error, or is in a file with no right to it, as after the file was renamed.
func mayBeDelegated(zone *zones.Zone, name record.Name) bool {
	for ; name.Below(zone.Name); name = name.Parent() {
		if zone.Faulty[name] || zone.Disputes(record.Key{Name: name, Type: record.NS}) {
			return true
		}
	}
	return false
}

// leaveToOtherZone plans such a name: what is live stays, and a record that names the overlay is refused.
func (p *planner) leaveToOtherZone(wanted []render.Record) {
	for i := range wanted {
		p.refuse(&wanted[i], record.CodeProviderLimit, "%s: the provider %s has no delegations, so it takes this name only from the zone that it is in",
			wanted[i].Key(), p.plan.Provider)
		p.refused[wanted[i].Name] = true
	}
}

// warnOfCoveredNames warns of each wildcard at an overlay that answers for a name whose own address is only in public DNS.
func (p *planner) warnOfCoveredNames() {
	if !p.in.Limits.Overlay {
		return
	}
	for i := range p.desired.Records {
		want := &p.desired.Records[i]
		if !want.Name.IsWildcard() || p.refused[want.Name] {
			continue
		}
		covered := slices.IndexFunc(p.zone.Records, func(rec *zones.Record) bool {
			isAddress := rec.Type == "" || rec.Type.IsAddress()
			return isAddress && rec.Name.Below(want.Name.Parent()) && !mayWantAddress(p.desired, rec.Name) && !slices.Contains(rec.Silence, record.CodeShadowed)
		})
		if covered >= 0 {
			rec := p.zone.Records[covered]
			p.report(want, record.Warnf(record.CodeShadowed, want.At,
				"at %s, %s also answers for %s (%s), which has no record there; give that name one, or keep the wildcard from that provider",
				p.plan.Provider, want.Key(), rec.Name, rec.At))
		}
	}
}

func mayWantAddress(desired *render.Desired, name record.Name) bool {
	return wantsName(desired, name) || mayWant(desired, record.Key{Name: name, Type: record.A})
}
