package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A discovered name whose address is a host can be a CNAME or an ALIAS. It keeps the type that it has at the provider, so
// neither a take-over nor an upgrade changes its answer. A new name is a CNAME, unless its object asks for an alias.
//
// For example, external-dns has made shop an alias to a load balancer at Route 53. The Ingress gives the CNAME
// shop, which is planned as an ALIAS, and so the live one is adopted. It follows the Ingress to any other load balancer.
// Only for a host that an alias cannot have does it become a CNAME.

// withAliases returns a rendered zone with the types that its discovered names take at this provider.
func (p *planner) withAliases(desired *render.Desired) *render.Desired {
	return desired.WithAliases(func(cname *render.Record, alias *record.Set) bool {
		live := p.liveSet(alias.Key())
		switch {
		case live == nil:
			return cname.AsksForAlias() && p.liveSet(cname.Key()) == nil && p.takesAlias(alias)
		case cname.AsksForAlias() || live.SameValues(alias):
			return p.takesAlias(alias)
		}
		// An alias within the zone needs an A or an ALIAS at its target, where a CNAME needs nothing.
		isBound := p.in.Limits.AliasedName != nil && p.in.Limits.AliasedName(p.zone.Name, alias) != ""
		return !isBound && p.takesAlias(alias)
	})
}

func (p *planner) takesAlias(alias *record.Set) bool {
	return p.in.Limits.Check(p.zone.Name, p.in.Limits.AsStored(alias, nil)) == nil
}

// renderOther renders another version of the zone, to compare it with the one that is planned.
func (p *planner) renderOther(zone *zones.Zone) *render.Desired {
	served := servedPart(render.Vetted(zone, p.plan.Provider, p.in.Limits.Public, p.in.Sources), &p.in.Limits, p.in.Live)
	return p.withAliases(served).WithLiveAddresses(p.liveSet)
}

// warnOfUnmetAliases tells each object that asks for an alias why it has a CNAME.
func (p *planner) warnOfUnmetAliases() {
	for i := range p.desired.Records {
		want := &p.desired.Records[i]
		if want.Type != record.CNAME || !want.AsksForAlias() || slices.Contains(want.Rule.Silence, record.CodeAnnotation) {
			continue
		}
		alias := *want.Set
		alias.Type = record.ALIAS
		reason := "the provider takes no such ALIAS"
		if p.takesAlias(&alias) {
			reason = "a discovered name keeps its type; to change that, declare it in a file with type: ALIAS"
		}
		p.report(want, record.Warnf(record.CodeAnnotation, want.At, "%s asks for an alias, but %s is a CNAME at %s, as %s",
			want.Object.Ref, want.Name, p.plan.Provider, reason))
	}
}
