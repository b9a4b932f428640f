package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// The deletion guard holds a team's deletions at a target until someone approves them, if
//
//   - there are more than the zone's maxDeletes, or
//   - there are at least three, and they are over half of the team's sets there, or
//   - at least three of them were held before.
//
// The last rule is why the guard needs a memory. Say that a team replaces all 3 of its sets with 4 new
// ones. The deletions are held, as they are over half, and the 4 new sets are created. On the next pass
// the same deletions are only 3 of 7, and would go ahead if the hold were not remembered.
//
// A change of type at one name is no deletion. Nor is the removal of a finished ACME challenge.

// minGuarded is the fewest deletions that are held for their share of a team's sets, or for an earlier hold.
const minGuarded = 3

func (p *planner) guardDeletions() {
	p.next.Guarded = p.stillHeld()
	for team, deletions := range p.guardedDeletions() {
		n := len(deletions)
		tooMany := n > p.zone.MaxDeletes || n >= minGuarded && 2*n > p.owned[team] || p.heldBefore(deletions) >= minGuarded
		// A hold that is only for want of the saved memory is not remembered, so that it ends once that is read.
		mayHaveBeenHeld := p.in.Memory.Incomplete && n >= minGuarded
		for _, change := range deletions {
			if tooMany {
				p.next.Guarded[change.Key] = true
			}
			if tooMany || mayHaveBeenHeld {
				change.Hold = HeldGuard
			}
		}
	}
}

// stillHeld returns the remembered holds whose sets are still live and still unwanted. A deletion that is
// merely missing from this plan, as while the team's file is broken, has not been withdrawn.
func (p *planner) stillHeld() map[record.Key]bool {
	held := map[record.Key]bool{}
	if len(p.in.Memory.Guarded) == 0 {
		return held
	}
	for i := range p.in.Live {
		key := p.in.Live[i].Key()
		if p.in.Memory.Guarded[key] && !wants(p.desired, key) {
			held[key] = true
		}
	}
	return held
}

func (p *planner) heldBefore(deletions []*Change) int {
	count := 0
	for _, change := range deletions {
		if p.in.Memory.Guarded[change.Key] {
			count++
		}
	}
	return count
}

// guardedDeletions returns, by team, the deletions that count for the guard.
func (p *planner) guardedDeletions() map[string][]*Change {
	byTeam := map[string][]*Change{}
	for changes := range byName(p.plan.Changes) {
		for _, change := range withoutChangesOfType(changes) {
			if change.Hold == "" && !p.desired.Transient(change.Team, change.Key) {
				byTeam[change.Team] = append(byTeam[change.Team], change)
			}
		}
	}
	return byTeam
}

// withoutChangesOfType returns the deletions among the changes at one name, less those that a created set
// takes the place of. A created set replaces the sets that it cannot stand beside or, if there are none, any one set.
func withoutChangesOfType(changes []Change) []*Change {
	var deletions []*Change
	for i := range changes {
		if changes[i].Action == Delete {
			deletions = append(deletions, &changes[i])
		}
	}
	replacements := 0
	for _, created := range changes {
		clashes := func(c Change) bool { return c.Action == Delete && c.Type.Clashes(created.Type) }
		switch {
		case created.Action != Create:
		case slices.ContainsFunc(changes, clashes):
			deletions = slices.DeleteFunc(deletions, func(c *Change) bool { return clashes(*c) })
		default:
			replacements++
		}
	}
	return deletions[min(replacements, len(deletions)):]
}
