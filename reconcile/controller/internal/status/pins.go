package status

import (
	"time"

	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/report"
)

// Pins returns the pins that the last plans found, sorted by target and name.
func (r *Reporter) Pins() (pins []report.StatusPin) {
	hasPins := func(view syncer.View) bool { return len(view.Plan.Pins) > 0 }
	for _, view := range r.plannedViews(hasPins) {
		for _, pin := range view.Plan.Pins {
			pins = append(pins, report.StatusPin{
				Name: pin.Name, Zone: view.Target.Zone, Provider: view.Provider, Team: view.Planned.Holder(pin.Name),
				Until: pin.Until, Reason: pin.Reason,
			})
		}
	}
	return pins
}

// Freeze returns the freeze of the policy in force, while it holds.
func (r *Reporter) Freeze() report.StatusFreeze {
	policy := r.options.Overview().InForce.Estate.Policy
	if policy == nil || !policy.Freeze.Active(time.Now()) {
		return report.StatusFreeze{}
	}
	return report.StatusFreeze{Until: policy.Freeze.Until, Reason: policy.Freeze.Reason}
}
