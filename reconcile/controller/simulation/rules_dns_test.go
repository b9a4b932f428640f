package simulation

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// Each write to DNS needs a merge that accounts for it. The world cannot see which merge the controller works from, so
// it tries each in turn. The merge must ask for the write, must not be older than the one that accounted for the last
// write at that name, and must not be older than one that the status has shown in force.

// judgeWrite is called before the model follows the write.
func (w *world) judgeWrite(t *target, h *host, after datum) {
	set, before := t.set(h), t.live(h)
	key := record.Key{Name: h.name, Type: after.typ}
	if after == absent {
		key.Type = before.typ
	}
	// A late listing can show a mark that is gone. The set that is then created without one is adopted by the next pass.
	if !t.exclusive && t.marks[key] != us && (before.exists() || t.dns.lag == 0) {
		w.violate("only what it owns: %s: %s is not marked as ours", t, key)
	}

	if !before.exists() {
		set.createdUnmarked = !t.exclusive && t.marks[key] != us
	}

	objection := "merge is the gate: no merge asks for it"
	var accounts []*merge
	for _, m := range w.merges {
		wanted := m.wish(t.zone, h)
		switch {
		case !w.asksFor(wanted, h, before, after):
		case m.index < set.asOf && !w.cannotKnowBetter(t, h, wanted):
			objection = "never back: only a superseded declaration asks for it"
		case m.index < w.process.oldestPlannable():
			objection = "the apply goes on with a merge that is no longer in force"
		default:
			accounts = append(accounts, m)
		}
	}
	changesType := slices.ContainsFunc(accounts, func(m *merge) bool { return m.wish(t.zone, h).declared() })
	switch {
	case len(accounts) == 0:
	case after.exists() || changesType:
		w.countDNSWrite(t)
		objection = ""
	case t.missesForeignWrite():
		objection = "the guard: it has not seen the whole zone since someone else wrote to it"
	default:
		objection = w.admitDeletion(t, h, accounts)
	}
	if objection != "" {
		w.violate("%s: %s: %s goes from %s to %s", objection, t, h, before, after)
		return
	}
	set.asOf = accounts[0].index
}

func (w *world) countDNSWrite(t *target) {
	w.count("write")
	w.count("write after a " + string(t.lastRead))
	if t.missesForeignWrite() {
		w.count("write beside an unlisted foreign write")
	}
}

// missesForeignWrite reports whether the writes that are under way were planned without a foreign write that a read of the
// whole zone would have shown.
func (t *target) missesForeignWrite() bool {
	const reused = 5 * time.Second // for how long a pass may go on from the listing of the pass before
	return len(t.unlisted) > 0 && t.unlisted[0].Before(t.plannedAt.Add(-t.dns.lag-reused-notice))
}

// asksFor reports whether a wish explains a write. A change of type begins with a deletion.
func (w *world) asksFor(wanted wish, h *host, before, after datum) bool {
	recently := time.Now().Add(-notice)
	source := w.sourceOf(wanted, h)
	switch {
	case wanted.frozen:
		return false
	case after.exists() && source != nil:
		return source.had(recently, is(after))
	case after.exists():
		return after == wanted.datum
	case wanted.discovered:
		known := w.outages[clusterAPI] == up || w.cluster.unknownSince.After(recently)
		return known && source.had(recently, is(absent))
	case source != nil:
		return before.typ != record.A
	}
	return before.typ != wanted.typ
}

// cannotKnowBetter reports whether nothing that the controller can read tells it that a set is newer than its files.
func (w *world) cannotKnowBetter(t *target, h *host, wanted wish) bool {
	// Neither the state nor the branch has the merge that was published.
	if w.amnesia && w.merges[t.set(h).asOf].forgotten {
		return true
	}
	// A direct push has taken the tip back to what the old files say, so that the two agree.
	p := w.process
	if w.amnesia && p.fetched != nil && p.fetched.estate.wish(t.zone, h) == wanted {
		return true
	}
	// A new process follows its sources while Git is down. It cannot tell that its saved files are old.
	blind := p.fetchedAt.IsZero() || time.Since(p.fetchedAt) < notice
	return p.outdated && blind && (wanted.discovered || wanted.from != "")
}

// oldestPlannable returns the index of the oldest merge that the process may still be writing from.
func (p *process) oldestPlannable() int {
	for _, seen := range slices.Backward(p.inForce) {
		if time.Since(seen.at) > notice {
			return seen.merge.index
		}
	}
	return 0
}

// judgeMark judges the writing or the removal of our mark.
func (w *world) judgeMark(t *target, key record.Key, claims bool) {
	h, owner := w.byName[key.Name], t.marks[key]
	exists := t.live(h).typ == key.Type
	if !claims {
		// The mark that goes with a refused create is taken back, also if the set in the way is one that never had ours.
		if owner != us || exists && !t.set(h).createdUnmarked {
			w.violate("only what it owns: %s: the mark of %s is removed, which is live or is not ours", t, key)
		}
		return
	}
	foreign := owner != us && owner != nobody
	mayClaim := func(m *merge) bool {
		wanted := m.wish(t.zone, h)
		return (wanted.declared() || wanted.discovered) && (m.takesOver || !foreign)
	}
	if !slices.ContainsFunc(w.merges[w.process.oldestPlannable():], mayClaim) {
		w.violate("only what it owns: %s: no merge lets it claim %s from %q", t, key, owner)
	}
	if foreign {
		w.record("take-over", "%s: %s from %s", t, key, owner)
	}
}

func (w *world) judgeMarkerRemoval(t *target, h *host) {
	if t.live(h).exists() && !t.owns(h) {
		w.violate("only what it owns: %s: external-dns's marker of %s is removed before the set is ours", t, h)
	}
}
