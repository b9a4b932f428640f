package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// The guard's bound is never passed without approval. The model counts the deletions that were really made:
//
//   - Those that a merge caused are counted with the others of that merge and team.
//   - Those whose object went are counted with the team's others of the last 15 minutes, and with its sets that have
//     lost their objects and are still live.
//
// Neither count may pass the zone's limit, half of the team's sets there, or the team's limit over all zones. And what
// the status has shown as held may go only when it is approved or withdrawn.

const guardWindow = 15 * time.Minute

type guardModel struct {
	shown   map[cause][]deletion
	unshown []deletion
	// mergesInBackup counts the merges that came before the newest backup that has been restored.
	mergesInBackup int
}

// cause is a team, and the merge that removed some of its sets.
type cause struct {
	team  string
	merge int
}

type place struct {
	target *target
	host   *host
}

func (p place) set() *liveSet { return p.target.set(p.host) }

type deletion struct {
	place
	team string
	at   time.Time
}

// approval is a plan id in a team's file or, if file is "", in the policy.
type approval struct {
	id, file string
	// shown holds the deletions that the status showed with the id. used holds those that it has let go, each with the
	// merge under which it did.
	shown map[place]bool
	used  map[place]*merge
	// provisional is true if the id was shown before the state was read, which may put the deletions under another team.
	provisional bool
}

// isSpent is false again once a merge has taken the id out of the files.
func (w *world) isSpent(a *approval, at place, now *merge) bool {
	lacksIt := func(m *merge) bool { return !m.brokenPolicy && !slices.Contains(m.approvals, a) }
	used := a.used[at]
	return used != nil && !slices.ContainsFunc(w.merges[min(used.index, now.index):now.index], lacksIt)
}

// admitDeletion counts a deletion that any of the merges can account for. It returns an objection instead if it should have
// been stopped under each of them.
func (w *world) admitDeletion(t *target, h *host, accounts []*merge) (objection string) {
	at := place{target: t, host: h}
	for _, m := range accounts {
		for _, a := range m.approvals {
			if m.lists(a) && a.shown[at] && !w.isSpent(a, at, m) {
				w.count("approved deletion")
				a.used[at] = m
				return ""
			}
		}
	}
	for _, m := range accounts {
		objection = w.admitUnapproved(deletion{place: at, at: time.Now()}, m)
		if objection == "" {
			break
		}
	}
	return objection
}

func (w *world) admitUnapproved(d deletion, m *merge) (objection string) {
	t, h := d.target, d.host
	wanted := m.wish(t.zone, h)
	// The commit of an old state may lack the rule, and then gives no grace period. Nor do the memories of that commit.
	lacksRule := func(other *merge) bool { return (w.amnesia || w.killedAfterMerge) && other.wish(t.zone, h) == wish{} }
	if wanted.discovered && !h.object.cameBack() && !slices.ContainsFunc(w.merges, lacksRule) && time.Since(h.object.last().since) < w.deleteAfter {
		return "its grace period has not ended"
	}
	if wanted.ephemeral {
		w.count("ephemeral deletion")
		return ""
	}
	if w.isStillHeld(t, h) {
		return fmt.Sprintf("the guard: it was held with %v, and has been neither approved nor withdrawn", t.set(h).heldWith)
	}
	if wanted.discovered {
		d.team = m.holder(h)
		return w.admitUnshown(d, m)
	}
	why := w.causeOf(t, h, m)
	d.team = why.team
	if t.dns.lag > 0 && t.set(h).last().since.After(w.merges[why.merge].at.Add(-t.dns.lag-notice)) {
		return "" // no listing had the set when the merge was judged
	}
	together := append(slices.Clone(w.guard.shown[why]), d)
	if slices.ContainsFunc(w.merges[why.merge:], func(later *merge) bool { return later.pull.end.dropped && later.wish(t.zone, h).frozen }) {
		// The name was not managed when the other zones were judged. A force-push has brought it back.
		together = slices.DeleteFunc(together, func(other deletion) bool { return other.target.zone != t.zone })
	}
	// Sets that came with the deletions, or after them, do not lower their share.
	isOlder := func(other *host) bool {
		seemsDiscovered := w.doubtsAbout(place{target: t, host: other}, m) != doubts{} && !m.wish(t.zone, other).declared()
		return other.object != nil || seemsDiscovered || w.firstDeclared(other) < why.merge
	}
	if w.amnesia && (t.zone == h.parent.child || why.merge == 0) {
		isOlder = anyHost // an old commit that lacks the whole zone, or is itself in force, cannot say which sets are new
	}
	if why.merge < w.guard.mergesInBackup {
		isOlder = anyHost // a state can be saved between a commit and its holds, and then cannot say that either
	}
	objection = w.overBound(d, together, m, w.merges[why.merge].at, isOlder)
	if objection == "" {
		w.count("shown deletion")
		w.guard.shown[why] = together
	}
	return objection
}

// causeOf finds the merge, up to m, since which a set has not been wanted, and the team that had it until then.
func (w *world) causeOf(t *target, h *host, m *merge) cause {
	removedBy := m.index
	for _, earlier := range slices.Backward(w.merges[:m.index]) {
		wanted := earlier.wish(t.zone, h)
		if wanted.declared() || wanted.discovered {
			return cause{team: earlier.holder(h), merge: removedBy}
		}
		if !wanted.frozen {
			removedBy = earlier.index
		}
	}
	return cause{team: m.holder(h), merge: removedBy}
}

func (w *world) firstDeclared(h *host) int {
	return slices.IndexFunc(w.merges, func(m *merge) bool { return m.records[h] != declaration{} })
}

func (w *world) admitUnshown(d deletion, m *merge) (objection string) {
	t, together := d.target, []deletion{d}
	for _, earlier := range w.guard.unshown {
		if earlier.team == d.team && time.Since(earlier.at) < guardWindow-time.Minute && !earlier.host.object.cameBack() {
			together = append(together, earlier)
		}
	}
	for h := range t.sets {
		wanted := m.wish(t.zone, h)
		if h == d.host || !wanted.discovered || wanted.ephemeral || m.holder(h) != d.team {
			continue
		}
		// The controller knew of the set, and of the loss of its object, when it planned.
		gone, known := h.object.last(), t.plannedAt.Add(-notice-t.dns.lag)
		approved := slices.ContainsFunc(m.approvals, func(a *approval) bool { return a.shown[place{target: t, host: h}] })
		if t.owns(h) && t.set(h).last().since.Before(known) && !gone.exists() && gone.since.Before(known) && !approved {
			together = append(together, deletion{place: place{target: t, host: h}})
		}
	}
	objection = w.overBound(d, together, m, time.Now().Add(-guardWindow-time.Minute), anyHost)
	if objection == "" {
		w.count("unshown deletion")
		w.guard.unshown = append(w.guard.unshown, d)
	}
	return objection
}

// overBound judges deletions that count together, at the target of the one that is being made now. The team's sets are
// those that pass the test, and that have been live at some moment since a time.
func (w *world) overBound(now deletion, together []deletion, m *merge, since time.Time, counts func(*host) bool) (objection string) {
	t, here, everywhere := now.target, map[*host]bool{}, map[*host]bool{}
	for _, d := range together {
		if w.amnesia && m.holder(d.host) != m.holder(now.host) {
			continue // only the state can say which team a removed grant had
		}
		if w.doubtsAbout(d.place, m) != w.doubtsAbout(now.place, m) {
			continue
		}
		everywhere[d.host] = true
		if d.target == t {
			here[d.host] = true
		}
	}
	if len(here) > t.maxDeletes {
		return fmt.Sprintf("the guard: %d deletions of %s are over the zone's limit", len(here), now.team)
	}
	if w.amnesia && now.team != m.holder(now.host) {
		return "" // nor can it say which limit and which sets that team had
	}
	if now.team != w.merges[t.set(now.host).asOf].holder(now.host) && !w.wasPublishedBy(now.team, now.place) {
		return "" // it passed to the team in a merge that may never have been in force
	}
	if len(everywhere) > m.teamLimit(now.team) {
		return fmt.Sprintf("the guard: %d deletions of %s are over the team's limit", len(everywhere), now.team)
	}
	if len(here) < 3 {
		return ""
	}
	owned := 0
	for h, set := range t.sets {
		if here[h] || w.hasHeld(now.team, h) && counts(h) && !m.wish(t.zone, h).ephemeral && set.had(since.Add(-t.dns.lag), datum.exists) {
			owned++
		}
	}
	if 2*len(here) > owned {
		return fmt.Sprintf("the guard: %d deletions are over half of the %d sets of %s", len(here), owned, now.team)
	}
	return ""
}

// doubts are the reasons for which a declared set can be taken for one whose object has gone, and so be counted with those.
type doubts struct {
	// oldState is true if the commit of an old state may never have had it, and forcePush if a dropped commit lacked it.
	oldState, forcePush bool
	// newZone is true if the commit of an old state may lack its whole zone.
	newZone bool
}

// doubtsAbout returns none unless a rule could have published the set.
func (w *world) doubtsAbout(at place, m *merge) doubts {
	if at.host.object != nil || !m.teams[m.holder(at.host)].discovers {
		return doubts{}
	}
	lacksIt := func(other *merge) bool { return !other.wish(at.target.zone, at.host).declared() }
	return doubts{
		oldState:  w.amnesia && lacksIt(w.merges[0]),
		newZone:   w.amnesia && at.target.zone == at.host.parent.child,
		forcePush: slices.ContainsFunc(w.merges, func(other *merge) bool { return other.pull.end.dropped && lacksIt(other) }),
	}
}

// wasPublishedBy reports whether a merge that was seen in force wanted the set, and had it under the team.
func (w *world) wasPublishedBy(team string, at place) bool {
	return slices.ContainsFunc(w.merges, func(m *merge) bool {
		wanted := m.wish(at.target.zone, at.host)
		return m.wasInForce && m.holder(at.host) == team && (wanted.declared() || wanted.discovered)
	})
}

// hasHeld reports whether the team has been the name's holder in any merge.
func (w *world) hasHeld(team string, h *host) bool {
	return slices.ContainsFunc(w.merges, func(m *merge) bool { return m.holder(h) == team })
}

// noteHolds follows the deletions that the status shows as held.
func (w *world) noteHolds(changes []reconcile.Change) {
	type group struct {
		target *target
		team   string
	}
	groups := map[group][]*host{}
	for _, change := range changes {
		if change.Hold != reconcile.HeldGuard {
			continue
		}
		// An old state's commit also shows the sets that are newer than it, and those are not meant to go. They are still
		// shown for a moment after the commit that declares them has come into force.
		held, newest := w.placeOf(change), w.process.newestInForce()
		if newest.index >= held.set().asOf && (!w.amnesia || !newest.wish(held.target.zone, held.host).declared()) {
			at := group{target: held.target, team: change.Team}
			groups[at] = append(groups[at], w.byName[change.Name])
		}
	}
	for at, hosts := range groups {
		for _, h := range hosts {
			set := at.target.set(h)
			if set.heldWith == nil {
				w.count("hold")
				set.notHeldAt, set.heldAt = w.judgedAt, time.Now()
			}
			// One that is no longer shown, as while its source is unknown, still belongs with them.
			if !slices.Equal(set.lastShownWith, hosts) || set.heldWith == nil {
				set.heldWith, set.lastShownWith = union(set.heldWith, hosts), hosts
			}
		}
	}
}

func union(a, b []*host) []*host {
	if a == nil {
		return b
	}
	both := slices.Concat(a, b)
	slices.SortFunc(both, byName)
	return slices.Compact(both)
}

func (w *world) placeOf(change reconcile.Change) place {
	return place{target: w.dns[change.Provider].targets[change.Zone], host: w.byName[change.Name]}
}

// isStillHeld is false once the deletion has been withdrawn, or all but one or two of those that were held with it.
func (w *world) isStillHeld(t *target, h *host) bool {
	group, since := t.set(h).heldWith, t.set(h).notHeldAt.Add(-t.dns.lag)
	left := slices.DeleteFunc(slices.Clone(group), func(other *host) bool { return w.mayBeWithdrawn(t, other, since) })
	if !slices.Contains(left, h) || len(left) < min(3, len(group)) {
		return false
	}
	if len(left) >= 3 {
		return true
	}
	if w.amnesia {
		return false // sets that may have been held count as withdrawn when they turn out to be wanted
	}
	// The status may not have shown all that was held with it.
	for other, set := range t.sets {
		if set.had(since, datum.exists) && w.mayBeWithdrawn(t, other, since) {
			return false
		}
	}
	return true
}

// mayBeWithdrawn reports whether the set is gone, has been written since a time, or has been wanted again after it
// first ceased to be.
func (w *world) mayBeWithdrawn(t *target, h *host, since time.Time) bool {
	if !t.live(h).exists() || t.set(h).last().since.After(since) || h.object != nil && h.object.cameBack() {
		return true
	}
	wasWanted, ceased := false, false
	for _, m := range w.merges[t.set(h).asOf:] {
		wanted := m.wish(t.zone, h)
		switch {
		case wanted.frozen:
		case !wanted.declared() && !wanted.discovered, wanted.declared() && wanted.typ == record.CNAME != (t.live(h).typ == record.CNAME):
			ceased = wasWanted
		case ceased:
			return true
		default:
			wasWanted = true
		}
	}
	return false
}

// historyExplains reports whether the branch and a listing show what led to a hold. They do not after a force-push, if the
// grant has moved twice, or if a late answer may have been the cause.
func (w *world) historyExplains(at place) bool {
	var holders []string
	for _, m := range w.merges {
		if m.pull.end.dropped {
			return false
		}
		holders = append(holders, m.holder(at.host))
	}
	if w.pushedBackBeforeLastMerge(at) {
		return false
	}
	// A late listing in any zone can make deletions that are done count towards the team's limit.
	lags := slices.ContainsFunc(w.targets, func(t *target) bool { return t.dns.lag > 0 })
	return !lags && !w.listWasLate && len(slices.Compact(holders)) <= 2
}

// pushedBackBeforeLastMerge reports whether a direct push declared a live set of the same team again, and the newest merge
// brought that along. The guard took the set for an added one then. With no state it compares the merge with the push, and does not.
func (w *world) pushedBackBeforeLastMerge(at place) bool {
	if len(w.merges) < 2 {
		return false
	}
	previous, last := w.merges[len(w.merges)-2], w.merges[len(w.merges)-1]
	for h, set := range at.target.sets {
		pushed := last.pull.base.estate.wish(at.target.zone, h).declared() && !previous.wish(at.target.zone, h).declared()
		if pushed && last.holder(h) == last.holder(at.host) && set.last().exists() && set.last().since.Before(last.at) {
			return true
		}
	}
	return false
}

// forgetNewestHolds drops the holds that a killed process had no time to save. Their deletions are judged again.
func (w *world) forgetNewestHolds() {
	for _, t := range w.targets {
		for _, set := range t.sets {
			if time.Since(set.heldAt) < time.Second && !w.store.savedAt.After(set.heldAt) {
				set.heldWith = nil
			}
		}
	}
}

// forgetGuard drops what only the newest state could have told the controller. With no state at all it knows that it
// has forgotten, and must still hold three or more.
func (w *world) forgetGuard(fate stateFate) {
	w.guard.unshown = nil
	for _, m := range w.merges {
		for _, a := range m.approvals {
			clear(a.used)
		}
	}
	for _, t := range w.targets {
		for h, set := range t.sets {
			// It has also forgotten the former grants, so only those under one label are sure to be counted together.
			together := slices.DeleteFunc(slices.Clone(set.heldWith), func(other *host) bool { return other.label != h.label })
			set.heldWith = nil
			if fate == lost && len(together) >= 3 && w.historyExplains(place{target: t, host: h}) {
				set.heldWith, set.lastShownWith = together, nil
			}
		}
	}
}
