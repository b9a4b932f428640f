package reconcile

import (
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// CheckOwnership returns an error if a zone is shared at a provider that can hold no marks, and otherwise nil.
func CheckOwnership(zone *zones.Setting, name string, limits *provider.Limits) *record.Problem {
	if zone.OwnershipAt(name) == zones.Exclusive || !limits.LacksMarks() {
		return nil
	}
	problem := record.Errorf(record.CodeProviderLimit, record.Position{},
		"%s is shared at %s, which has no TXT records for ownership marks; give the zone \"ownership: {%[2]s: exclusive}\" in the policy, "+
			"after importing or ignoring the names that are there already", zone.Name, name)
	problem.Zone, problem.Provider = zone.Name, name
	return &problem
}

// refuseUnmarkable takes all desired sets out of the plan if CheckOwnership fails. No live set is ours then, so nothing
// is written. Each set gets the error, so that no merge which changes one is reported as live.
func (p *planner) refuseUnmarkable() {
	problem := CheckOwnership(p.zone.Setting, p.plan.Provider, &p.in.Limits)
	if problem == nil {
		return
	}
	if len(p.desired.Records) == 0 {
		p.plan.Problems = append(p.plan.Problems, *problem)
	}
	for i := range p.desired.Records {
		want := &p.desired.Records[i]
		p.refuse(want, problem.Code, "%s is not written: %s", want.Key(), problem.Message)
	}
	none := *p.desired
	none.Records = nil
	p.desired = &none
}
