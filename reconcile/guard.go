package reconcile

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The deletion guard holds a team's deletions until someone approves them, if they are too many:
//
//   - more than the zone's maxDeletes at one target, or
//   - at least three, and over half of the team's sets at that target, or
//   - more than the team's maxDeletes over all its zones (see tally.go).
//
// A deletion is unshown if no pull request showed it, because its object has gone. Objects may go one by one, so
// unshown deletions are counted together with the sets that are still in their grace period, and with the unshown
// deletions of the last 15 minutes. If 60 Ingresses are deleted over a minute, the first set to come due is one of 60.
//
// What is held stays held, which is why the guard needs a memory. Say that a team replaces all 3 of its sets with 4
// new ones. The deletions are held, as they are over half, and the 4 new sets are created. On the next pass the same
// deletions are only 3 of 7, and would go ahead if the hold were not remembered. For the same reason, sets that are over
// half while they are in their grace period are taken for held from then on, before their deletions are due.
//
// Three kinds of deletion do not count, unless they are held already: a change of type at one name, a finished ACME challenge, and a discovered set
// under a name that its team lists as ephemeral.

const (
	// minGuarded is the fewest deletions that are held for their share of a team's sets.
	minGuarded = 3
	// guardWindow is how long an unshown deletion counts after it was made.
	guardWindow = 15 * time.Minute
)

// GuardRule says why the guard holds a deletion. Its values are saved in the state.
type GuardRule string

// The guard's rules.
const (
	OverZoneLimit GuardRule = "zone"
	OverHalf      GuardRule = "half"
	OverInWindow  GuardRule = "window"
	OverTeamLimit GuardRule = "team"
	// MaybeHeld is for a deletion that may have been held before, where the state cannot say.
	MaybeHeld GuardRule = "unknown"
)

func (p *planner) guardDeletions() {
	p.next.Guarded = p.stillGuarded()
	p.makeUpForLoss()
	p.guardPutOff()
	p.next.Added = p.addedWhilePartial()
	p.classifyDeletions()
	p.next.Deleted = p.recentDeletions()
	p.plan.Tally = p.tally()

	for team, deletions := range p.plan.countedDeletions() {
		p.guardAtTarget(team, deletions)
	}
	p.plan.guardAcrossZones(p.in.Elsewhere, p.in.Now)
	for i := range p.plan.Changes {
		if change := &p.plan.Changes[i]; change.Hold == HeldGuard {
			p.next.Guarded[change.Key] = change.rule
		}
	}
	p.guardLingering()
	if p.in.Memory.Incomplete {
		p.holdUntilMemoryIsRead()
	}
}

// guardAtTarget applies the rules that look at one team's deletions at this target alone.
func (p *planner) guardAtTarget(team string, deletions []*Change) {
	var heldBefore []*Change
	for _, change := range deletions {
		if rule, held := p.next.Guarded[change.Key]; held {
			change.holdFor(rule)
			heldBefore = append(heldBefore, change)
		}
	}
	if rule := p.ruleAgainst(team, len(deletions), 0); rule != "" {
		holdAll(deletions, rule)
	} else if len(heldBefore) >= minGuarded {
		holdAll(deletions, heldBefore[0].rule)
	}

	if n, gone := p.countInWindow(team); p.ruleAgainst(team, n, gone) != "" {
		holdAll(onlyUnshown(deletions), OverInWindow)
	}
}

// countInWindow counts a team's unshown deletions at this target, and those of them that have been made already.
func (p *planner) countInWindow(team string) (n, gone int) {
	inWindow := p.plan.Tally.teams[team].unshown(p.in.Now)
	for key := range inWindow {
		if p.liveSet(key) == nil {
			gone++
		}
	}
	return len(inWindow), gone
}

// guardLingering takes for held the sets in their grace period that are over half. By the time that they are due, the
// sets that have been created meanwhile would lower their share. The other limits can wait, as no new set affects them.
func (p *planner) guardLingering() {
	lingering := map[string][]record.Key{}
	for _, key := range p.plan.Lingering {
		if team := p.teamOfUnwanted(key.Name); !p.isRoutine(team, key) && p.zone.Members[team].Strategy != zones.DryRun {
			lingering[team] = append(lingering[team], key)
		}
	}
	for team, keys := range lingering {
		if n, gone := p.countInWindow(team); p.isOverHalf(team, n, gone) {
			p.rememberHolds(keys, OverInWindow)
		}
	}
}

// ruleAgainst returns the rule, if any, that n deletions of a team's sets break. gone of them have been made already.
func (p *planner) ruleAgainst(team string, n, gone int) GuardRule {
	switch {
	case n > p.zone.MaxDeletes:
		return OverZoneLimit
	case p.isOverHalf(team, n, gone):
		return OverHalf
	}
	return ""
}

func (p *planner) isOverHalf(team string, n, gone int) bool {
	return n >= minGuarded && 2*n > p.ownedBefore(team)+gone
}

// ownedBefore counts the team's live sets, less the ephemeral ones and those that the newest commits have added. The
// added ones are live already if the state is older than DNS, and must not lower the share of the deletions. With the
// memory lost, any discovered set may be such a one.
func (p *planner) ownedBefore(team string) int {
	count := 0
	for _, set := range p.owned[team] {
		key := set.Key()
		wanted := wants(p.desired, key)
		added := wanted && p.isAdded(key)
		mayBeAdded := wanted && p.in.Memory.Loss != NoLoss && len(p.zone.RecordsAt(key.Name)) == 0
		if !added && !mayBeAdded && !p.isEphemeral(team, key) {
			count++
		}
	}
	return count
}

// isAdded reports whether the files lacked a set when the guard last judged its team's deletions.
func (p *planner) isAdded(key record.Key) bool {
	before := p.renderBefore()
	return hasSet(p.in.Memory.Added, key) || before != nil && !mayWant(before, key)
}

// addedWhilePartial returns the sets that have come to each team since its files could last be read whole. What the team has
// removed in that time is judged only when they can be again.
func (p *planner) addedWhilePartial() map[record.Key]bool {
	added := map[record.Key]bool{}
	for team, sets := range p.owned {
		if !p.zone.Partial(team) {
			continue
		}
		for _, set := range sets {
			if p.isAdded(set.Key()) {
				added[set.Key()] = true
			}
		}
	}
	for i := range p.plan.Changes {
		change := &p.plan.Changes[i]
		if (change.Action == Create || change.Action == Adopt) && p.zone.Partial(change.Team) && len(p.zone.RecordsAt(change.Name)) > 0 {
			added[change.Key] = true
		}
	}
	return added
}

// holdFor keeps the rule for which a change was first held.
func (c *Change) holdFor(rule GuardRule) {
	if c.Hold == "" {
		c.Hold, c.rule = HeldGuard, rule
	}
}

func holdAll(changes []*Change, rule GuardRule) {
	for _, change := range changes {
		change.holdFor(rule)
	}
}

func onlyUnshown(changes []*Change) []*Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change *Change) bool { return !change.unshown })
}

// stillGuarded returns the remembered holds whose sets are still live and still unwanted. A deletion that is merely
// missing from this plan, as while the team's file is broken, has not been withdrawn. Once a team has withdrawn
// all but one or two, those are judged afresh.
func (p *planner) stillGuarded() map[record.Key]GuardRule {
	guarded := map[record.Key]GuardRule{}
	if len(p.in.Memory.Guarded) == 0 {
		return guarded
	}
	for i := range p.in.Live {
		key := p.in.Live[i].Key()
		if rule, held := p.in.Memory.Guarded[key]; held && !wants(p.desired, key) {
			guarded[key] = rule
		}
	}
	left, withdrew := map[string][]record.Key{}, map[string]bool{}
	for key := range p.in.Memory.Guarded {
		team := p.teamOfUnwanted(key.Name)
		if _, held := guarded[key]; held {
			left[team] = append(left[team], key)
		} else {
			withdrew[team] = true
		}
	}
	for team, keys := range left {
		if withdrew[team] && len(keys) < minGuarded {
			for _, key := range keys {
				delete(guarded, key)
			}
		}
	}
	return guarded
}

// makeUpForLoss takes for held whatever may have been, when the saved memory is gone. If the newest commit has removed all
// of a team's unwanted sets, there is no need: the guard can judge as it would have then.
func (p *planner) makeUpForLoss() {
	if p.in.Memory.Loss == NoLoss {
		return
	}
	for team, unwanted := range p.unwanted {
		counted := slices.DeleteFunc(slices.Clone(unwanted), func(key record.Key) bool { return p.isRoutine(team, key) })
		isOlder := func(key record.Key) bool { return !p.removedByCommit(key) }
		if len(counted) < minGuarded && p.in.Memory.Loss == AllLost || !slices.ContainsFunc(counted, isOlder) {
			continue
		}
		p.rememberHolds(counted, MaybeHeld)
	}
}

// guardPutOff judges the sets that a commit removes, when some of them cannot be deleted yet, as while the cluster cannot be
// read. By the time that they can, the sets that the commit adds would lower their share.
func (p *planner) guardPutOff() {
	if p.in.Memory.Zone == p.zone {
		return
	}
	for team, unwanted := range p.unwanted {
		if p.zone.Partial(team) || p.zone.Members[team].Strategy == zones.DryRun {
			continue
		}
		removed := slices.DeleteFunc(slices.Clone(unwanted), func(key record.Key) bool {
			// After an old state or a file that could not be read, a removed set looks like one whose object has just gone.
			mayBeRemoved := p.removedByCommit(key) || p.next.Vanished[key].Equal(p.in.Now) && !p.in.Now.IsZero()
			return !mayBeRemoved || p.isRoutine(team, key) || len(p.zone.RecordsAt(key.Name)) > 0 || p.zone.Faulty[key.Name]
		})
		if rule := p.ruleAgainst(team, len(removed), 0); rule != "" && !p.plansAll(removed) {
			p.rememberHolds(removed, rule)
		}
	}
}

// plansAll reports whether the plan has a change for each of the sets.
func (p *planner) plansAll(keys []record.Key) bool {
	planned := make(map[record.Key]bool, len(p.plan.Changes))
	for i := range p.plan.Changes {
		planned[p.plan.Changes[i].Key] = true
	}
	return !slices.ContainsFunc(keys, func(key record.Key) bool { return !planned[key] })
}

// rememberHolds keeps the rule for which a set was first held.
func (p *planner) rememberHolds(keys []record.Key, rule GuardRule) {
	for _, key := range keys {
		if _, known := p.next.Guarded[key]; !known {
			p.next.Guarded[key] = rule
		}
	}
}

// holdUntilMemoryIsRead holds every counted deletion, because any of them may have been held before. That is so even for a
// single one: it may have been counted with the sets of a removed grant, and only the memory says which team had that grant.
// The hold is not remembered, so it ends when the memory is read.
func (p *planner) holdUntilMemoryIsRead() {
	for _, deletions := range p.plan.countedDeletions() {
		holdAll(deletions, MaybeHeld)
	}
}

// recentDeletions returns the remembered unshown deletions that still count. One whose set is wanted again does not.
func (p *planner) recentDeletions() map[record.Key]time.Time {
	recent := map[record.Key]time.Time{}
	for key, at := range p.in.Memory.Deleted {
		if p.in.Now.Before(at.Add(guardWindow)) && !wants(p.desired, key) {
			recent[key] = at
		}
	}
	return recent
}

// rememberDeletions notes the unshown deletions that are about to be made. Approved ones count no further.
func (p *planner) rememberDeletions() {
	for i := range p.plan.Changes {
		if change := &p.plan.Changes[i]; change.unshown && change.Due() && !change.Approved {
			p.next.Deleted[change.Key] = p.in.Now
		}
	}
}

// classifyDeletions notes on each deletion whether it counts for the guard, and whether it is unshown.
func (p *planner) classifyDeletions() {
	for changes := range byName(p.plan.Changes) {
		for _, change := range p.withoutChangesOfType(changes) {
			_, heldBefore := p.next.Guarded[change.Key]
			_, vanished := p.next.Vanished[change.Key]
			change.counted = change.Hold == "" && (heldBefore || !p.isRoutine(change.Team, change.Key))
			change.unshown = change.counted && vanished
		}
	}
}

// countedDeletions returns, by team, the deletions that count for the guard.
func (p *Plan) countedDeletions() map[string][]*Change {
	byTeam := map[string][]*Change{}
	for i := range p.Changes {
		if change := &p.Changes[i]; change.counted {
			byTeam[change.Team] = append(byTeam[change.Team], change)
		}
	}
	return byTeam
}

// isRoutine reports whether the loss of such a set is no reason for concern.
func (p *planner) isRoutine(team string, key record.Key) bool {
	return p.desired.Transient(team, key) || p.isEphemeral(team, key)
}

// isEphemeral reports whether a set is, or was, a discovered one under a name that its team lists as ephemeral.
func (p *planner) isEphemeral(team string, key record.Key) bool {
	if !p.zone.Ephemeral(team, key.Name) || !p.desired.Discoverable(team, key) {
		return false
	}
	return len(p.zone.RecordsAt(key.Name)) == 0 && !p.next.Removed[key]
}

// withoutChangesOfType returns the deletions among the changes at one name, less those that a created set
// takes the place of. A created set replaces the sets that it cannot stand beside or, if there are none, any one set.
// A DS is treated as its NS is, so that the guard never holds one and lets the other go.
func (p *planner) withoutChangesOfType(changes []Change) []*Change {
	deletesNS := slices.ContainsFunc(changes, func(c Change) bool { return c.Action == Delete && c.Type == record.NS })
	var deletions []*Change
	var signer *Change
	for i := range changes {
		switch change := &changes[i]; {
		case change.Action != Delete:
		case change.Type == record.DS && deletesNS:
			signer = change
		default:
			deletions = append(deletions, change)
		}
	}
	replacements := 0
	for _, created := range changes {
		clashes := func(c Change) bool { return c.Action == Delete && p.excludes(c.Before, created.After) }
		switch {
		case created.Action != Create || created.share != nil:
		case slices.ContainsFunc(changes, clashes):
			deletions = slices.DeleteFunc(deletions, func(c *Change) bool { return clashes(*c) })
		default:
			replacements++
		}
	}
	deletions = deletions[min(replacements, len(deletions)):]
	if signer != nil && slices.ContainsFunc(deletions, func(c *Change) bool { return c.Type == record.NS }) {
		return append(deletions, signer)
	}
	return deletions
}
