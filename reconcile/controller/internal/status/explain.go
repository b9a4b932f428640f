package status

import (
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Evidence is controller.Evidence, which describes the fields.
type Evidence struct {
	Commit   gitsync.Hash
	Estate   *zones.Estate
	Sources  render.Sources
	Zone     *zones.Zone
	Readings []reconcile.Reading
	Plans    []*reconcile.Plan
	Faults   []record.Problem
	ReadAt   time.Time
}

// Evidence returns what bears on a name, from the last passes.
func (r *Reporter) Evidence(owner string, name record.Name) Evidence {
	overview := r.options.Overview()
	e := Evidence{Commit: overview.InForce.Commit, Estate: overview.InForce.Estate, Sources: overview.Sources}
	if e.Estate.Policy != nil {
		zoneName, _ := e.Estate.Policy.ZoneOf(name)
		e.Zone = e.Estate.Zones[zoneName]
	}
	atProvider := map[string]syncer.View{}
	var others []*reconcile.Plan
	for _, view := range overview.Views {
		if view.Zone == e.Zone {
			atProvider[view.Provider] = view
		} else {
			others = append(others, currentPlan(view))
		}
	}
	if e.Zone != nil {
		for _, provider := range e.Zone.Providers {
			limits, _ := r.options.Limits(provider)
			view := atProvider[provider] // it is empty for a target that gets no passes
			view.Target, view.Zone = reconcile.Target{Zone: e.Zone.Name, Provider: provider}, e.Zone
			e.add(view, reconcile.Input{Owner: owner, Desired: render.Vetted(e.Zone, provider, limits.Public, e.Sources), Limits: limits})
		}
	}
	e.Plans = append(e.Plans, others...)
	e.Faults = append(r.options.Faults.All(), r.options.Spent().Problems(e.Estate, e.Plans)...)
	return e
}

func (e *Evidence) add(view syncer.View, input reconcile.Input) {
	// Until the commit in force has had its pass, the listing and the plan do not belong together.
	reading := reconcile.Reading{Input: input, Unread: view.Listing == nil || view.Planned != view.Zone}
	if !reading.Unread {
		reading.Live = view.Listing.Sets()
		if e.ReadAt.IsZero() || view.ReadAt.Before(e.ReadAt) {
			e.ReadAt = view.ReadAt
		}
	}
	e.Readings, e.Plans = append(e.Readings, reading), append(e.Plans, currentPlan(view))
}
