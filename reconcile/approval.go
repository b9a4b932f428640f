package reconcile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
)

// Fingerprints is a set of changes, each given by its Fingerprint.
type Fingerprints map[string]bool

// Has reports whether the change is in the set.
func (f Fingerprints) Has(change *Change) bool { return len(f) > 0 && f[change.Fingerprint()] }

// PlanID returns the id that approves exactly these changes.
func (f Fingerprints) PlanID() string {
	sum := sha256.Sum256(fmt.Append(nil, slices.Sorted(maps.Keys(f))))
	return hex.EncodeToString(sum[:6])
}

// HeldByTeam returns the held changes of each team that has any.
func HeldByTeam(changes []Change) map[string]Fingerprints {
	held := map[string]Fingerprints{}
	for i := range changes {
		change := &changes[i]
		if change.Hold == "" {
			continue
		}
		if held[change.Team] == nil {
			held[change.Team] = Fingerprints{}
		}
		held[change.Team][change.Fingerprint()] = true
	}
	return held
}

// PlanIDs returns, for each team that has held changes, a hash of exactly those changes.
func PlanIDs(changes []Change) map[string]string {
	ids := map[string]string{}
	for team, held := range HeldByTeam(changes) {
		ids[team] = held.PlanID()
	}
	return ids
}

// Held collects the plans' held changes.
func Held(plans []*Plan) []Change {
	var held []Change
	for _, plan := range plans {
		for i := range plan.Changes {
			if plan.Changes[i].Hold != "" {
				held = append(held, plan.Changes[i])
			}
		}
	}
	return held
}

// holdDryRuns holds every change of a team whose strategy is DryRun.
func (p *planner) holdDryRuns() {
	for i := range p.plan.Changes {
		change := &p.plan.Changes[i]
		// The two teams differ for a deletion under a former grant.
		holderWaits := change.share == nil && p.zone.Members[p.zone.Holder(change.Name)].Strategy == zones.DryRun
		if p.zone.Members[change.Team].Strategy == zones.DryRun || holderWaits {
			change.Hold = HeldDryRun
		}
	}
}

// Release returns the plan with the approved held changes let go. The held changes at one name go
// together or not at all, as one may make room for another.
func (p *Plan) Release(approved func(*Change) bool) *Plan {
	released := p.clone()
	released.release(approved)
	return released
}

func (p *Plan) release(approved func(*Change) bool) {
	for changes := range byName(p.Changes) {
		// A team's share of a TXT set depends on no other change, and so goes by itself.
		othersWait := slices.ContainsFunc(changes, func(c Change) bool { return c.Hold != "" && c.share == nil && !approved(&c) })
		for i := range changes {
			if changes[i].Hold != "" && (changes[i].share == nil && !othersWait || changes[i].share != nil && approved(&changes[i])) {
				changes[i].Hold, changes[i].Approved = "", true
			}
		}
	}
}

// ReleaseApproved lets go the held changes of each team whose plan id is approved. The plans must
// cover every target where those teams have held changes.
func ReleaseApproved(plans []*Plan, approved func(team, id string) bool) []*Plan {
	changes := Fingerprints{}
	for team, held := range HeldByTeam(Held(plans)) {
		if approved(team, held.PlanID()) {
			maps.Copy(changes, held)
		}
	}
	if len(changes) == 0 {
		return plans
	}
	released := make([]*Plan, len(plans))
	for i, plan := range plans {
		released[i] = plan.Release(changes.Has)
	}
	return released
}
