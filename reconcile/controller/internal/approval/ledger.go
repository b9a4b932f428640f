// Package approval is the ledger of plan ids: which held changes each id stands for, and which ids are used up.
//
// A plan id is a hash of all of one team's held changes, over all its targets. When the files in force list
// that id, the ledger issues a permit for exactly those changes. Each pass then makes its part of them. The
// id is spent as soon as the first is made, so it cannot approve the same changes a second time. It is
// forgotten once no file lists it, so that they can be approved again on purpose.
package approval

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Ledger is safe for concurrent use. Recording a pass costs by the size of that pass. Only a team whose held
// changes or approvals have changed has its plan id worked out again.
type Ledger struct {
	log *slog.Logger

	mu     sync.Mutex
	estate *zones.Estate
	// restored is false until the saved ids are known. Until then nothing is approved, as any id may be spent.
	restored bool
	// begun holds the ids that have had a permit, with none of their changes made yet, and spent those that are used up.
	begun map[string]bool
	spent Spent
	// whole is true if every file in force could be read, so that an id that is not listed is really gone.
	whole bool
	// permits holds, by id, the approved changes that are still to be made. It is not saved: after a restart,
	// an id that is not yet spent is matched again.
	permits map[string]permit
	held    heldChanges
}

type permit struct {
	team    string
	changes byTarget
}

// byTarget is a set of changes, grouped by their targets.
type byTarget map[reconcile.Target]reconcile.Fingerprints

func (b byTarget) planID() string {
	all := reconcile.Fingerprints{}
	for _, changes := range b {
		maps.Copy(all, changes)
	}
	return all.PlanID()
}

// New returns an empty ledger.
func New(log *slog.Logger) *Ledger {
	return &Ledger{log: log, estate: &zones.Estate{}, begun: map[string]bool{}, spent: Spent{}, permits: map[string]permit{}, held: newHeldChanges()}
}

// Follow takes the files that are now in force, and the zone of each of their targets. It returns the
// targets at which an approval has released changes.
func (l *Ledger) Follow(estate *zones.Estate, targets map[reconcile.Target]*zones.Zone) (released []reconcile.Target) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.estate = estate
	l.held.follow(targets)
	l.forgetUnlisted()
	l.withdrawFrozen()
	return l.issuePermits()
}

// withdrawFrozen takes back the permits that a freeze has overtaken. An id of which no change was made can be matched again.
func (l *Ledger) withdrawFrozen() {
	now := time.Now()
	if l.estate.Policy == nil || !l.estate.Policy.Freeze.Active(now) {
		return
	}
	for id, permit := range l.permits {
		if !l.estate.ApprovesAt(now, permit.team, id) {
			delete(l.permits, id)
			delete(l.begun, id)
		}
	}
}

// Pass is what the ledger needs to know of a finished pass.
type Pass struct {
	// Zone is what was planned, and Approved is what the ledger had approved at that time.
	Zone     *zones.Zone
	Approved reconcile.Fingerprints
	// Plan has the outcomes of the changes that were tried.
	Plan *reconcile.Plan
	// Held is reconcile.HeldByTeam of its changes.
	Held map[string]reconcile.Fingerprints
}

// Record notes what a pass made and what it held. It returns the targets at which an approval has released changes.
func (l *Ledger) Record(pass Pass) (released []reconcile.Target) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !pass.Plan.Unread {
		l.spend(pass)
	}
	l.held.record(pass)
	return l.issuePermits()
}

// Approved returns the changes that may be made at a target although they would be held.
func (l *Ledger) Approved(target reconcile.Target) reconcile.Fingerprints {
	l.mu.Lock()
	defer l.mu.Unlock()
	approved := reconcile.Fingerprints{}
	for _, permit := range l.permits {
		maps.Copy(approved, permit.changes[target])
	}
	return approved
}

// HeldAt lists, sorted, the targets at which any of the teams has held changes. nil stands for all teams.
func (l *Ledger) HeldAt(teams map[string]bool) []reconcile.Target {
	l.mu.Lock()
	defer l.mu.Unlock()
	var targets []reconcile.Target
	for team, held := range l.held.byTeam {
		if teams == nil || teams[team] {
			targets = slices.AppendSeq(targets, maps.Keys(held))
		}
	}
	slices.SortFunc(targets, reconcile.Target.Compare)
	return slices.Compact(targets)
}

// spend cuts each permit that the pass used down to the changes that are still planned and not yet made.
func (l *Ledger) spend(pass Pass) {
	if len(pass.Approved) == 0 {
		return
	}
	made, planned := reconcile.Fingerprints{}, reconcile.Fingerprints{}
	for i := range pass.Plan.Changes {
		change := &pass.Plan.Changes[i]
		fingerprint := change.Fingerprint()
		planned[fingerprint], made[fingerprint] = true, change.Outcome == reconcile.Applied
	}
	for id, permit := range l.permits {
		changes := permit.changes[pass.Plan.Target]
		if len(changes) == 0 {
			continue
		}
		whole := isWhole(pass.Plan, permit.team)
		done := func(change string, _ bool) bool {
			return made[change] || whole && pass.Approved[change] && !planned[change]
		}
		left := maps.Clone(changes)
		maps.DeleteFunc(left, done)
		if len(left) == len(changes) {
			continue
		}
		l.useUp(id)
		permit.changes[pass.Plan.Target] = left
		if len(left) == 0 {
			delete(permit.changes, pass.Plan.Target)
		}
		if len(permit.changes) == 0 {
			delete(l.permits, id)
		}
	}
}

// isWhole is false if a change of the team's may be missing from the plan only for now.
func isWhole(plan *reconcile.Plan, team string) bool {
	return !slices.ContainsFunc(plan.Problems, func(p record.Problem) bool {
		return p.Team == team && (p.Code == record.CodeSourceUnknown || p.Code == record.CodeSuperseded || p.Cause == record.CauseWithheld)
	})
}

// issuePermits approves the held changes of each team whose plan id is listed and not spent.
func (l *Ledger) issuePermits() (released []reconcile.Target) {
	if !l.restored {
		return nil
	}
	for _, team := range l.held.takeChanged() {
		held := l.held.byTeam[team]
		if !listsAny(l.estate, team) {
			continue
		}
		id := held.planID()
		if _, issued := l.permits[id]; issued || !releases(l.estate, l.spent, team, id) {
			continue
		}
		l.begun[id], l.permits[id] = true, permit{team: team, changes: maps.Clone(held)}
		released = slices.AppendSeq(released, maps.Keys(held))
		l.log.Info("plan approved", "team", team, "plan", id)
	}
	if l.held.complete() && l.whole {
		// An id that was begun before a restart, and matches nothing now, has been used.
		for id := range l.begun {
			if _, issued := l.permits[id]; !issued {
				l.useUp(id)
			}
		}
	}
	return released
}

func (l *Ledger) useUp(id string) {
	delete(l.begun, id)
	l.spent[id] = true
}

func listsAny(estate *zones.Estate, team string) bool {
	files := estate.Teams[team]
	return len(estate.Policy.Approve) > 0 || files != nil && len(files.Approve) > 0
}

// forgetUnlisted withdraws the permits of the ids that no file lists. It forgets those ids too, unless a
// file that could not be read whole may still list them.
func (l *Ledger) forgetUnlisted() {
	if l.estate.Policy == nil {
		return
	}
	listed, whole := map[string]bool{}, true
	for _, id := range l.estate.Policy.Approve {
		listed[id] = true
	}
	for _, team := range l.estate.Teams {
		whole = whole && !team.Partial
		for _, id := range team.Approve {
			listed[id] = true
		}
	}
	maps.DeleteFunc(l.permits, func(id string, _ permit) bool { return !listed[id] })
	gone := func(id string, _ bool) bool { return !listed[id] && whole }
	maps.DeleteFunc(l.begun, gone)
	maps.DeleteFunc(l.spent, gone)
	l.whole = whole
}

// Capture implements state.Section.
func (l *Ledger) Capture(s *state.State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.Begun, s.Spent = slices.Sorted(maps.Keys(l.begun)), slices.Sorted(maps.Keys(l.spent))
}

// Restore implements state.Section. The permits follow with the next pass.
func (l *Ledger) Restore(s state.State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.restored = true
	for _, id := range s.Begun {
		l.begun[id] = true
	}
	for _, id := range s.Spent {
		l.spent[id] = true
	}
	l.forgetUnlisted()
}
