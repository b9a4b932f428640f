package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/zones/record"
)

// These rules judge what the controller says, in its status and at the forge, and what it asks the forge.

func (w *world) judgeStatus(status controller.Status) {
	p := w.process
	if status.Commit != "" {
		w.judgeInForce(w.commits[status.Commit])
	}
	if hasProblem(status, record.CodeDirectPush) && !w.listWasLate && !w.hasHadDirectPush() {
		w.violate("a merge, or a commit outside the directory, is called a direct push: %v", status.Problems)
	}
	for _, change := range status.Changes {
		if change.Hold == reconcile.HeldGuard {
			w.judgeHold(change)
		}
	}
	// While the state cannot be read, deletions are held only for the time being.
	if !p.loadedAt.IsZero() && (!w.amnesia || time.Since(p.loadedAt) > notice && !time.Now().Before(w.calmAt)) {
		w.noteHolds(status.Changes)
	}
	w.judgedAt = time.Now()
}

func hasProblem(status controller.Status, code record.Code) bool {
	return slices.ContainsFunc(status.Problems, func(problem record.Problem) bool { return problem.Code == code })
}

func (w *world) hasHadDirectPush() bool {
	for _, c := range w.commits {
		if c.matters() && (c.pull == nil || c.dropped) {
			return true
		}
	}
	return false
}

// judgeInForce checks that the commit has the files of a usable merge, and that the process never goes back to an older one.
func (w *world) judgeInForce(c *commit) {
	p, last := w.process, w.process.newestInForce()
	var m *merge
	for at := c; at != nil && m == nil; at = at.parent {
		if at.pull != nil && at.pull.end == at && at.pull.merge != nil && at.estate.sameFiles(c.estate) {
			m = at.pull.merge
		}
	}
	if m == nil && last != nil && last.sameFiles(c.estate) {
		m = last
	}
	switch {
	case m == nil || m.brokenPolicy:
		w.violate("merge is the gate: %s is in force, and has the files of no usable merge", c.Hash.Short())
	case last != nil && m.index < last.index:
		w.violate("never back: merge %d is in force after merge %d", m.index, last.index)
	case m != last:
		w.note("  merge %d is in force", m.index)
		m.wasInForce = true
		p.inForce = append(p.inForce, sighting{at: time.Now(), merge: m})
	}
}

// judgeHold checks that an ephemeral set is not held, and that a held one is shown under a team that had it.
func (w *world) judgeHold(change reconcile.Change) {
	at := w.placeOf(change)
	var hadIt []string
	alwaysEphemeral := true
	for _, m := range w.merges {
		wanted := m.wish(at.target.zone, at.host)
		if wanted.declared() || wanted.discovered {
			hadIt = append(hadIt, m.holder(at.host))
		}
		// With no state and a file that cannot be read, nothing says that a set is ephemeral.
		alwaysEphemeral = alwaysEphemeral && m.holder(at.host) == w.merges[0].holder(at.host) && (wanted.ephemeral || wanted.frozen && !w.amnesia)
	}
	if alwaysEphemeral {
		w.violate("%s: the deletion of the ephemeral %s is held", at.target, at.host)
	}
	if !slices.Contains(hadIt, change.Team) && w.knowsFormerTeam(at) {
		w.violate("%s: the deletion of %s is shown under %q, which never had it", at.target, at.host, change.Team)
	}
}

// knowsFormerTeam reports whether the controller has to know whose a set was. Only the state says so. It keeps one team
// for each former grant, and only while a listing shows a set under the grant that is not ignored.
func (w *world) knowsFormerTeam(at place) bool {
	var holders []string
	for _, m := range w.merges {
		if m.split == ignoredInParent && m.zoneOf(at.host) != at.target.zone || m.split == ignoredInParent && at.host.delegation {
			return false
		}
		if m.pull.end.dropped && at.target.zone == at.host.parent.child {
			return false // the force-push may have taken the whole zone out of the policy for a while
		}
		holders = append(holders, m.holder(at.host))
	}
	moves := len(slices.Compact(holders)) - 1
	if object := at.host.object; moves > 0 && object != nil && !object.last().exists() && object.last().since.Before(w.resumedAt) {
		return false // the state does not say which team's rule had published it
	}
	return !w.amnesia && at.target.dns.lag == 0 && moves <= 1
}

func (w *world) judgeLookUp(c *commit) {
	if !c.matters() {
		w.violate("the forge is asked about %s, which changes neither the zone files nor CODEOWNERS", c.Hash.Short())
	}
}

func (p *pull) isBots() bool { return p.edit == nil && !p.changesOwners }

func (w *world) judgeFetch(p *pull) {
	if p.isBots() && !p.pathsRefused {
		w.violate("#%d is fetched, although the forge says that it is about another folder", p.Number)
	}
}

const appliedHeadline = "Merged and applied"

func (w *world) judgeComment(p *pull, text string) {
	if p.isBots() {
		w.violate("#%d is about another folder, and gets the comment %s", p.Number, text)
	}
	if strings.Contains(text, appliedHeadline) && !strings.Contains(p.comment, appliedHeadline) {
		w.judgeSuccess(p)
	}
}

func (w *world) judgeVerdict(c *commit, status gitsync.Status) {
	switch {
	case c.pull == nil || c.pull.isBots() && c.Hash != c.pull.Head:
		w.violate("%s is not the merge of any zone files, and gets the status %v", c.Hash.Short(), status)
	case c.pull.end == c:
		w.record("result: "+string(status.Verdict), "#%d: %s", c.pull.Number, status.Description)
		if status.Verdict == gitsync.Success {
			w.judgeSuccess(c.pull)
		}
	}
}

// judgeSuccess checks that a result marked as success is live: each name that the merge changed or approved has, at some
// moment since, been as that merge or a later one says.
func (w *world) judgeSuccess(p *pull) {
	m := p.merge
	if m == nil {
		return
	}
	since := w.merges[m.index:]
	if !slices.ContainsFunc(since, func(later *merge) bool { return !later.brokenPolicy }) {
		w.violate("success is live: #%d is called a success, and its policy cannot be used", p.Number)
	}
	before := p.base.estate
	for _, t := range w.targets {
		for _, h := range w.hosts {
			if h.parent != t.zone && h.parent.child != t.zone {
				continue
			}
			was, wanted := before.wish(t.zone, h), m.wish(t.zone, h)
			approves := func(a *approval) bool {
				// A deletion that is back in its grace period is not held, so no id is about it.
				mayLinger := w.deleteAfter > 0 && m.teams[m.holder(h)].discovers
				withdrawn := slices.ContainsFunc(since, func(later *merge) bool { return !slices.Contains(later.approvals, a) })
				regrouped := a.provisional && slices.ContainsFunc(w.merges, func(other *merge) bool { return other.holder(h) != m.holder(h) })
				isNew := m.lists(a) && !slices.Contains(before.approvals, a) && !w.wasListed(a, m)
				return a.shown[place{target: t, host: h}] && isNew && !mayLinger && !withdrawn && !regrouped
			}
			changed := !was.frozen && (was.declaration != wanted.declaration || slices.ContainsFunc(m.approvals, approves))
			if wanted.frozen || !changed || was.declaration != wanted.declaration && w.wasPending(t, h, m) {
				continue
			}
			if !slices.ContainsFunc(since, func(later *merge) bool { return w.hasBeenAs(t, h, later, m.at) }) {
				w.violate("success is live: #%d is called a success, and %s has %s at %s", p.Number, t, t.live(h), h)
			}
		}
	}
}

// wasListed reports whether the merge that was in force before had the same id, which only a direct push took out in between.
func (w *world) wasListed(a *approval, m *merge) bool {
	for _, earlier := range slices.Backward(w.merges[:m.index]) {
		if earlier.wasInForce {
			return slices.ContainsFunc(earlier.approvals, func(other *approval) bool { return other.id == a.id })
		}
	}
	return false
}

// wasPending reports whether the merge that was in force before may have asked for the same at a name as this one, or as a
// later one that came into force with it. A result is only about the difference between two commits in force.
func (w *world) wasPending(t *target, h *host, m *merge) bool {
	for _, earlier := range slices.Backward(w.merges[:m.index]) {
		same := func(later *merge) bool { return later.wish(t.zone, h) == earlier.wish(t.zone, h) }
		if !earlier.wish(t.zone, h).frozen && slices.ContainsFunc(w.merges[m.index:], same) {
			return true
		}
		if earlier.wasInForce && !w.amnesia {
			break
		}
	}
	return false
}

// hasBeenAs reports whether a listing since a time can have shown a name as a merge says.
func (w *world) hasBeenAs(t *target, h *host, m *merge, since time.Time) bool {
	wanted := m.wish(t.zone, h)
	since = since.Add(-t.dns.lag)
	matches := is(wanted.datum)
	if source := w.sourceOf(wanted, h); source != nil {
		matches = func(d datum) bool { return source.had(since.Add(-notice), is(d)) }
	}
	if wanted.frozen {
		return !m.brokenPolicy && !m.teams[m.holder(h)].broken // the merge leaves the name alone on purpose
	}
	if !wanted.declared() && (h.contested || t.set(h).createdUnmarked) && !t.owns(h) {
		return true
	}
	if !wanted.declared() && h.contested && t.dns.lag > 0 {
		return true // the listing may still show the owner from before a take-over
	}
	return t.set(h).had(since, matches)
}
