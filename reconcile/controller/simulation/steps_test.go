package simulation

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
)

// step does one thing at random.
func (w *world) step() {
	if len(w.later) > 0 && w.oneIn(3) {
		next := w.later[0]
		w.later = w.later[1:]
		next()
		return
	}
	choices := []struct {
		weight int
		do     func()
	}{
		{20, func() { w.land(w.anyEdit()) }},
		{3, w.openPull},
		{4, w.pushDirectly},
		{3, w.botCommits},
		{3, w.mergeOtherFiles},
		{2, w.breakPolicy},
		{3, w.rewriteHistory},
		{2, w.dropCommits},
		{4, w.delayForge},
		{6, w.approve},
		{2, w.repeatApproved},
		{5, w.changeObjects},
		{6, w.deleteObjects},
		{2, w.changeWAN},
		{2, w.drift},
		{2, w.contest},
		{7, w.outage},
		{7, w.anyRestart},
		{2, w.restoreOldState},
		{3, w.restartOverHolds},
		{2, w.downtime},
		{8, w.smallChanges},
		{10, w.probe},
	}
	total := 0
	for _, choice := range choices {
		total += choice.weight
	}
	n := w.random.IntN(total)
	for _, choice := range choices {
		n -= choice.weight
		if n < 0 {
			choice.do()
			return
		}
	}
}

// afterwards leaves something for a later step.
func (w *world) afterwards(do func()) { w.later = append(w.later, do) }

func (w *world) anyStyle() mergeStyle {
	return pick(w, squash, squash, mergeCommit, rebase, rebaseDraft)
}

// land merges a pull request that the controller has had no time to plan.
func (w *world) land(change edit) { w.accept(w.propose(change, false), w.anyStyle()) }

func (w *world) openPull() {
	p := w.propose(w.anyEdit(), false)
	w.record("open pull request", "#%d", p.Number)
	w.afterwards(func() { w.accept(p, w.anyStyle()) })
}

func (w *world) push(change edit) {
	before := w.tip
	w.tip = w.newCommit(before, before.estate.with(change), before.owners, nil)
	w.record("direct push", "%s", w.tip.Hash.Short())
	w.noteFiles(before.estate, w.tip.estate)
}

func (w *world) pushDirectly() {
	w.push(w.anyEdit())
	if w.oneIn(2) {
		w.mergeOtherFiles()
	}
}

func (w *world) botCommits() {
	n := pick(w, 1, 1, 1, 2, 3, 5, 8, 300)
	for range n {
		w.tip = w.newCommit(w.tip, w.tip.estate, w.tip.owners, nil)
	}
	w.record("bot commits", "%d", n)
}

// mergeOtherFiles merges a bot's pull request, or one that changes only CODEOWNERS.
func (w *world) mergeOtherFiles() {
	p := w.propose(nil, w.oneIn(3))
	if w.oneIn(3) {
		w.notify()
	}
	w.accept(p, w.anyStyle())
}

// breakPolicy buries a sound merge under an unusable one.
func (w *world) breakPolicy() {
	w.count("unusable policy")
	w.land(w.changeValues())
	w.land(both(w.anyEdit(), func(e *estate) { e.brokenPolicy = true }))
	w.afterwards(func() { w.land(mend) })
}

// afterForcePush keeps the next merge out of the second of the dropped ones. A new pod can order them only by their times.
const afterForcePush = time.Second

// unwind takes up to n commits off the branch, and returns them oldest first. The first merge may go only if withFirst is true.
func (w *world) unwind(n int, withFirst bool) (commits []*commit) {
	for w.tip.parent != nil && (withFirst || w.tip.parent.parent != nil) && (n > 0 || w.tip.pull != nil && w.tip.pull.end != w.tip) {
		if w.tip.matters() {
			n--
		}
		w.tip.dropped = true
		commits = append(commits, w.tip)
		w.tip = w.tip.parent
	}
	slices.Reverse(commits)
	return commits
}

// rewriteHistory purges a file from the last commits. They keep their zone files, and the forge does not know the new ones.
func (w *world) rewriteHistory() {
	keepTimes := w.oneIn(2)
	commits := w.unwind(pick(w, 1, 2, 3, 100), true)
	for _, old := range commits {
		w.tip = w.newCommit(w.tip, old.estate, old.owners, nil)
		w.tip.Subject = old.Subject
		if keepTimes {
			w.tip.Time = old.Time
		}
		// Only its time says that a rewritten commit is newer than the one of an old state.
		if old.parent != nil && w.tip.Time.Equal(old.parent.Time) {
			w.forget(old)
		}
	}
	w.record("rewrite", "%d commits, up to %s; same times: %v", len(commits), w.tip.Hash.Short(), keepTimes)
	w.wait(afterForcePush)
}

// dropCommits force-pushes an older commit.
func (w *world) dropCommits() {
	for _, old := range w.unwind(pick(w, 1, 2), false) {
		w.forget(old)
	}
	w.record("force-push", "back to %s", w.tip.Hash.Short())
	w.wait(afterForcePush)
}

func (w *world) forget(old *commit) {
	for _, m := range w.merges {
		m.forgotten = m.forgotten || old.ChangesZones && m.estate == old.estate
	}
}

// delayForge makes the forge late with the next merges. Now and then even its list is.
func (w *world) delayForge() {
	w.linkLag = pick(w, 3*time.Second, 200*time.Second, 200*time.Second, 20*time.Minute)
	w.listLag = pick(w, 0, promptList, promptList, min(w.linkLag, 200*time.Second))
	w.record("late forge", "links after %s, lists after %s", w.linkLag, w.listLag)
	w.land(w.anyEdit())
}

// heldNow returns an approval for each team that the status shows with held changes.
func (w *world) heldNow() (approvals []*approval) {
	for _, status := range w.process.status.Teams {
		if status.PlanID == "" {
			continue
		}
		a := &approval{id: status.PlanID, shown: map[place]bool{}, used: map[place]*merge{}}
		a.provisional = w.process.loadedAt.IsZero()
		if _, exists := w.tip.estate.teams[status.Name]; exists && w.oneIn(2) {
			a.file = status.Name
		}
		for _, change := range w.process.status.Changes {
			if change.Team == status.Name && change.Hold == reconcile.HeldGuard {
				a.shown[w.placeOf(change)] = true
			}
		}
		approvals = append(approvals, a)
	}
	return approvals
}

func addApprovals(approvals ...*approval) edit {
	return func(e *estate) {
		for _, a := range approvals {
			_, hasFile := e.teams[a.file]
			listed := slices.ContainsFunc(e.approvals, func(other *approval) bool { return other.id == a.id })
			if !listed && (hasFile || a.file == "") {
				e.approvals = append(e.approvals, a)
			}
		}
	}
}

// approve pastes a plan id, which may go stale before it is merged.
func (w *world) approve() {
	approvals := w.heldNow()
	if len(approvals) == 0 {
		w.land(w.removeMany())
		return
	}
	p := w.propose(addApprovals(pick(w, approvals...)), false)
	if w.oneIn(3) {
		w.count("approval that may be stale")
		w.land(pick(w, w.removeMany, w.removeEverywhere, w.revert)())
		w.notify()
	}
	w.accept(p, w.anyStyle())
}

// repeatApproved makes the very same deletions a second time, with their spent id still in the file.
func (w *world) repeatApproved() {
	before := w.tip.estate
	hosts := before.hosts(under(w.labels[0], w.zones[0]))
	records := maps.Clone(before.records)
	w.land(remove(hosts))
	w.notify()
	w.land(addApprovals(w.heldNow()...))
	w.notify()
	w.land(declare(records))
	w.notify()
	if w.oneIn(2) {
		w.restart(true, true, kept)
	}
	w.count("spent approval")
	w.land(remove(hosts))
}

func (w *world) changeObjects() {
	label, z := w.someLabel(), pick(w, w.zones...)
	switch w.random.IntN(4) {
	case 0:
		w.cluster.edge.set(w.newAddress())
		for _, h := range w.some(2, w.objects(anyHost)) {
			h.object.set(w.newAddress())
		}
		w.note("some objects move")
	case 1:
		for _, h := range w.hosts {
			if h.object != nil && !h.object.last().exists() && !w.oneIn(4) {
				h.object.set(w.newAddress())
				w.note("the object of %s is back", h)
			}
		}
	default:
		preview := w.oneIn(2)
		for range pick(w, 1, 4, 6) {
			w.note("an object declares %s", w.newObject(label, z, preview))
		}
	}
	w.cluster.publish()
}

// deleteObjects deletes a few objects or all of a namespace's, at once or one by one.
func (w *world) deleteObjects() {
	hosts := w.some(pick(w, 1, 2, 100, 100), w.objects(under(w.someLabel(), pick(w, nil, pick(w, w.zones...)))))
	pause := pick(w, 0, 300*time.Millisecond, 5*time.Second, 50*time.Second)
	for _, h := range hosts {
		w.record("object deleted", "%s", h)
		h.object.set(absent)
		if pause > 0 {
			w.cluster.publish()
			w.wait(pause + w.moment())
		}
		if pause > 0 && w.oneIn(4*len(hosts)) {
			w.restart(true, true, kept)
		}
	}
	w.cluster.publish()
}

func (w *world) changeWAN() {
	w.wan = w.newAddress()
	w.record("WAN change", "%s", w.wan)
	w.process.DetectWAN()
}

// drift changes or deletes one of our sets at the provider, or adds a set of nobody's.
func (w *world) drift() {
	t := pick(w, w.targets[:len(w.targets)-1]...)
	ours := w.some(1, slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool { return t.sets[h] == nil || !t.owns(h) || !isPlain(h) }))
	w.count("foreign write")
	switch {
	case len(ours) > 0 && t.live(ours[0]).typ == w.wan.typ && !w.oneIn(3):
		t.meddle(ours[0], pick(w, absent, w.newAddress()), nobody)
	case !t.exclusive:
		h := w.newHost("f", w.someLabel(), t.zone)
		h.contested = true
		t.meddle(h, w.newAddress(), nobody)
	}
}

// contest declares a name that another owner has, and lets it be taken over only later.
func (w *world) contest() {
	z := pick(w, w.zones...)
	if z.exclusive {
		return
	}
	h, live := w.newHost("t", w.labels[1], z), w.newAddress()
	h.contested = true
	owner := pick(w, rival, externalDNS)
	for _, name := range z.providers {
		w.dns[name].targets[z.name].meddle(h, live, owner)
	}
	w.wait(10*time.Second + w.moment()) // until every listing shows it, also one that a pass takes from the pass before
	w.land(declare(map[*host]declaration{h: {datum: pick(w, live, w.newAddress())}}))
	w.afterwards(func() { w.land(func(e *estate) { e.takesOver = true }) })
}

func (w *world) outage() {
	service := pick(w, gitHost, forgeAPI, forgeAPI, stateStore, clusterAPI, detectors, pick(w, w.targets...).dns.name, w.targets[0].dns.name)
	w.setCondition(service, pick(w, down, down, down, flaky, flaky, hung))
	w.afterwards(func() { w.setCondition(service, up) })
}

// anyRestart may come just when Git, the forge or the store fails.
func (w *world) anyRestart() {
	if w.oneIn(3) {
		service := pick(w, gitHost, forgeAPI, forgeAPI, stateStore)
		w.setCondition(service, down)
		w.afterwards(func() { w.setCondition(service, up) })
	}
	w.restart(w.oneIn(2), w.oneIn(2), pick(w, kept, kept, restored, lost))
}

// restoreOldState goes back to the state from before a merge, when the controller cannot learn of that merge.
func (w *world) restoreOldState() {
	w.store.backups = []backup{w.store.backUp()}
	w.land(w.anyEdit())
	w.notify()
	service := pick(w, gitHost, forgeAPI)
	w.setCondition(service, down)
	w.afterwards(func() { w.setCondition(service, up) })
	w.restart(true, w.oneIn(2), restored)
}

// restartOverHolds makes deletions that only the state knows to be held, and restarts with that state lost or out of reach.
func (w *world) restartOverHolds() {
	w.land(pick(w, w.replaceAll, w.removeEverywhere)())
	w.notify()
	w.land(w.addRecords())
	w.notify()
	fate := pick(w, kept, lost)
	if fate == kept {
		w.setCondition(stateStore, down)
		w.afterwards(func() { w.setCondition(stateStore, up) })
	}
	w.restart(true, true, fate)
}

// downtime lets the repository move on while no controller runs.
func (w *world) downtime() {
	w.stop(w.oneIn(2))
	for range pick(w, 1, 2, 3) {
		w.land(w.anyEdit())
		w.unlocked(func() { time.Sleep(time.Minute) })
	}
	w.botCommits()
	w.resume(w.oneIn(2), pick(w, kept, kept, lost))
}

// moment is a short time that no latency is likely to equal, so that a step never ties with a request.
func (w *world) moment() time.Duration {
	return time.Duration(1 + w.random.Int64N(int64(100*time.Millisecond)))
}
