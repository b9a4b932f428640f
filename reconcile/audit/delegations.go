package audit

import (
	"errors"
	"iter"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// A delegation is lame if its servers do not serve the zone. Only the resolver may be asked, and it says so with
// SERVFAIL, as it does for any trouble of its own. So a SERVFAIL for the delegated zone's SOA counts only if the same
// resolver has found the parent zone, and has had a clear answer about each of the servers' names. Resolver asks twice,
// and with DNSSEC validation off, which rules out a passing failure and a bad signature.
//
// For example, shop.example.com is delegated to ns1.host.example, where the zone has been deleted. The resolver finds
// example.com and ns1.host.example, and fails on shop.example.com: that is lame. A resolver that is cut off fails on all three.

// delegations yields each live NS set below a zone's apex.
func delegations(surveys []*reconcile.Survey) iter.Seq2[*reconcile.Survey, *record.Set] {
	return func(yield func(*reconcile.Survey, *record.Set) bool) {
		for _, at := range surveys {
			for _, set := range at.Live {
				if set.Type == record.NS && !set.Opaque && !yield(at, set) {
					return
				}
			}
		}
	}
}

func (r *Result) checkDelegations(surveys []*reconcile.Survey, answers Answers) {
	// unresolved has the delegations with a server's name that got no clear answer.
	unresolved := map[*record.Set]bool{}
	for _, p := range pointers(surveys) {
		// A server within the delegated zone fails with it, which says nothing against the resolver.
		if p.lookUp != "" && !p.lookUp.Within(p.set.Name) && answers.to(p.lookUp, record.A).Err != nil {
			unresolved[p.set] = true
		}
	}
	for at, set := range delegations(surveys) {
		zone := at.Target.Zone
		child, parent := answers.to(set.Name, typeSOA), answers.to(zone, typeSOA)
		switch {
		case child.Err == nil && child.Missing == "":
		case child.Err != nil && !errors.Is(child.Err, errServerFailure):
			r.cannotCheck(LameDelegation, at, set.Key(), "%v", child.Err)
		case parent.Err != nil || parent.Missing != "":
			r.cannotCheck(LameDelegation, at, set.Key(), "the resolver does not find %s either", zone)
		case child.DeniedBy == zone:
			r.cannotCheck(LameDelegation, at, set.Key(), "the resolver sees a copy of %s that lacks this delegation", zone)
		case child.Missing != "":
			r.found(LameDelegation, at, set.Key(), "its servers say that the zone does not exist; they are %s", describe(set))
		case unresolved[set]:
			r.cannotCheck(LameDelegation, at, set.Key(), "the resolver fails on the names of its servers too")
		default:
			r.found(LameDelegation, at, set.Key(), "none of its servers answers for the zone; they are %s", describe(set))
		}
	}
}
