package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A set's neighbours are the sets of other types at its name. The files are checked against the rules that hold
// everywhere. The rules here depend on the provider or on what is live:
//
//   - A provider may refuse two types at one name, as Cloudflare does with A and NS.
//   - A proxied CNAME may stand beside MX or TXT. At a provider that has no proxy it is a plain CNAME, and may not.
//   - A DS needs the NS at its name. A server refuses it otherwise, or drops it without a word.
//
// Of two sets that exclude each other, one that is live stays and the other is refused. If neither is live, both are.
// For example, the files declare a proxied CNAME and an MX at shop, for Cloudflare and for BIND, which has the MX already.
// Cloudflare gets both. At BIND the CNAME is refused, the MX is kept up to date, and nothing at shop is deleted.

// excludes reports whether two sets, as this provider stores them, cannot share a name there.
func (p *planner) excludes(a, b *record.Set) bool {
	return a.Clashes(b) || p.in.Limits.RefusesTogether(a.Type, b.Type)
}

// checkNeighbours refuses a new set that the provider would not take beside another, and reports whether the set passed.
// A live set that no provider would take it beside is a conflict, which planSet finds.
func (p *planner) checkNeighbours(want *render.Record, wanted []render.Record, occupants []occupant) bool {
	if occupantOf(occupants, want.Type).Set != nil {
		return true
	}
	for i := range wanted {
		other := &wanted[i]
		if !p.excludes(want.Set, other.Set) || p.inFile(want) && !p.inFile(other) {
			continue // a file's record is not refused for the sake of a discovered one
		}
		if p.in.Limits.RefusesTogether(want.Type, other.Type) {
			p.refuse(want, record.CodeProviderLimit, "%s: the provider %s takes no %s beside the %s at %s; remove one of them",
				want.Key(), p.plan.Provider, want.Type, other.Type, other.At)
		} else {
			p.refuse(want, record.CodeProviderLimit, "%s: the provider %s has no proxy, so there the %s cannot stand beside the %s at %s; limit one of them with providers",
				want.Key(), p.plan.Provider, want.Type, other.Type, other.At)
		}
		return false
	}
	for _, o := range occupants {
		if !o.leaving && p.in.Limits.RefusesTogether(want.Type, o.Type) {
			p.refuse(want, record.CodeProviderLimit, "%s: the provider %s takes no %s beside the %s there, which %s",
				want.Key(), p.plan.Provider, want.Type, o.Type, p.whyItStays(o))
			return false
		}
	}
	return true
}

// inFile reports whether a file's record asks for a desired set, rather than a discovery rule.
func (p *planner) inFile(want *render.Record) bool {
	return slices.ContainsFunc(p.zone.RecordsAt(want.Name), func(rec *zones.Record) bool { return rec.At == want.At && (rec.Type == want.Type || rec.Type == "") })
}

// checkDelegated refuses a DS whose name will have no NS, and reports whether the set passed.
func (p *planner) checkDelegated(want *render.Record, wanted []render.Record, occupants []occupant) bool {
	if want.Type != record.DS || wantedOf(wanted, record.NS) != nil {
		return true
	}
	delegation := occupantOf(occupants, record.NS)
	switch {
	case delegation.leaving:
		p.refuse(want, record.CodeInvalid, "%s needs the NS at its name, which is no longer declared for %s and so would be deleted; remove the DS too, or declare the NS",
			want.Key(), p.plan.Provider)
		return false
	case delegation.Set != nil:
		return true
	}
	problem := record.Errorf(record.CodeInvalid, want.At, "%s has no NS at its name at %s, and a DS counts only at a delegation; declare the NS, or remove the DS",
		want.Key(), p.plan.Provider)
	alreadyLive := occupantOf(occupants, record.DS).Same(want.Set)
	if alreadyLive {
		problem.Severity = record.Warning // this provider has taken it, so there is nothing to hold back
	}
	p.report(want, problem)
	return alreadyLive
}

// checkSignerLeaves refuses to delete an NS while the DS at its name is to stay, and reports whether there is no such
// deletion. BIND would drop the DS with it, whoever owns that. checkDelegated reports a DS that is declared.
func (p *planner) checkSignerLeaves(team string, occupants []occupant) bool {
	delegation, signer := occupantOf(occupants, record.NS), occupantOf(occupants, record.DS)
	if !delegation.leaving || signer.Set == nil || signer.leaving || signer.desired != nil {
		return true
	}
	p.refuse(&render.Record{Set: delegation.Set, Team: team}, record.CodeConflict, "%s at %s is not deleted, because it is needed by the DS there, which %s",
		delegation.Key(), p.plan.Provider, p.whyItStays(signer))
	return false
}

// dropDependentCreations takes out the creations that counted on another change at their name: on a deletion that makes
// room, or on the NS for a DS. The changes at the name begin at first.
func (p *planner) dropDependentCreations(first int, occupants []occupant) {
	kept := slices.DeleteFunc(p.plan.Changes[first:], func(c Change) bool {
		return c.Action == Create && slices.ContainsFunc(occupants, func(o occupant) bool { return p.excludes(o.Set, c.After) })
	})
	delegated := occupantOf(occupants, record.NS).Set != nil || slices.ContainsFunc(kept, func(c Change) bool { return c.Type == record.NS })
	if !delegated {
		kept = slices.DeleteFunc(kept, func(c Change) bool { return c.Type == record.DS && c.Action != Adopt })
	}
	p.plan.Changes = p.plan.Changes[:first+len(kept)]
}

// occupantOf returns the zero occupant if no set of the type is live.
func occupantOf(occupants []occupant, typ record.Type) occupant {
	for _, o := range occupants {
		if o.Type == typ {
			return o
		}
	}
	return occupant{}
}

// wantedOf returns nil if no set of the type is desired.
func wantedOf(wanted []render.Record, typ record.Type) *record.Set {
	for i := range wanted {
		if wanted[i].Type == typ {
			return wanted[i].Set
		}
	}
	return nil
}
