// Package reconcile compares desired and live record sets, and applies the difference. Start reading at
// Step, the pure function that makes every plan, and at Send and Confirm, which write a plan and judge
// the read-back. Apply does both.
package reconcile

import (
	"errors"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Plan is what it takes to make one target as desired. It is never modified once returned.
type Plan struct {
	Target
	// Changes are sorted by name and type.
	Changes []Change
	// Problems are those of rendering, planning and applying; the zone's files have their own.
	Problems []record.Problem
	// Records counts each team's desired sets.
	Records map[string]int
	// Waiting lists the objects that have no address yet.
	Waiting []zones.ObjectRef
	// Lingering lists the sets that outlive their objects for now.
	Lingering []record.Key
	// Pins lists the pins that hold, sorted by name. Changes has none at their names.
	Pins []Pin
	// Freeze is the freeze that holds, or the zero Freeze.
	Freeze zones.Freeze
	// Tally is what the guard has counted here, for the Steps of the other targets.
	Tally Tally
	// Unread is true if the live zone is not known, so that having no changes says nothing.
	Unread bool
	// Outdated is true if the files have changed since it was made.
	Outdated bool

	// heldOutOfScope holds the held changes that Narrow has left out.
	heldOutOfScope []Change
	// unusedMarks are ownership marks to remove. They are never shown as changes.
	unusedMarks []*record.Set
	// markerRemovals remove external-dns's markers and expired pins, last of all.
	markerRemovals []markerRemoval
	// inventory holds the sets that were compared.
	inventory inventory
}

// UnreadPlan is the plan of a zone that could not be read: no changes, the provider's error, and
// whatever its limits would refuse.
func UnreadPlan(desired *render.Desired, limits provider.Limits, err error) *Plan {
	return newPlanner(StepInput{Limits: limits, ReadErr: err}, desired).planUnread()
}

func (p *planner) planUnread() *Plan {
	p.checkUnread()
	p.plan.Tally = p.tallyUnread()
	p.plan.Unread = true
	p.plan.inventory = p.takeInventory()
	p.plan.Problems = append(p.plan.Problems, p.plan.ReadFailure(p.in.ReadErr))
	return p.plan
}

// ReadFailure is the problem that a plan has when its zone could not be read.
func (t Target) ReadFailure(err error) record.Problem { return t.failure("read", err) }

// failure describes a provider's error that concerns the whole zone.
func (t Target) failure(verb string, err error) record.Problem {
	problem := record.Errorf(codeOf(err), record.Position{}, "cannot %s %s: %v", verb, t, err)
	problem.Zone, problem.Provider = t.Zone, t.Provider
	return problem
}

func codeOf(err error) record.Code {
	switch {
	case errors.Is(err, provider.ErrAuth):
		return record.CodeProviderAuth
	case errors.Is(err, provider.ErrRefused):
		return record.CodeProviderLimit
	case errors.Is(err, provider.ErrStale):
		return record.CodeConflict
	}
	return record.CodeProviderUnavailable
}

// Postpone returns the plan with the changes for which wait gives a problem marked as Failed, so
// that Apply leaves them, and with them any deletion or creation that they are bound to.
func (p *Plan) Postpone(wait func(*Change) *record.Problem) *Plan {
	postponed := p.clone()
	for _, u := range postponed.units() {
		for _, change := range u.changes {
			if problem := wait(change); problem != nil {
				postponed.Problems = append(postponed.Problems, *problem)
				u.settle(Failed)
			}
		}
	}
	return postponed
}

func (p *Plan) clone() *Plan {
	clone := *p
	clone.Changes, clone.Problems = slices.Clone(p.Changes), slices.Clone(p.Problems)
	return &clone
}
