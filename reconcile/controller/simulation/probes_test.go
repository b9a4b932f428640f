package simulation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// The rules say what must never happen. A probe checks that something does: it ends the outages, does one thing in
// whatever state the schedule has reached, and looks at the answer.

func (w *world) probe() {
	w.calmDown()
	pick(w, w.probeBots, w.probeSavedFiles, w.probeHotfix, w.probeUnmatched, w.probePushIsShown, w.probeOneChange, w.probeResync)()
}

// calmDown ends the outages, and waits until the forge knows every merge. The newest usable one must then be in force.
func (w *world) calmDown() {
	w.note("calm")
	for _, service := range slices.Sorted(maps.Keys(w.outages)) {
		w.setCondition(service, up)
	}
	w.linkLag, w.listLag = 0, 0
	for _, p := range w.pulls {
		w.calmAt = latest(w.calmAt, p.listedAt)
	}
	w.wait(max(0, time.Until(w.calmAt)) + w.moment())
	w.notify()
	for _, m := range slices.Backward(w.merges) {
		if m.brokenPolicy {
			continue
		}
		inForce := w.process.newestInForce()
		pushedBack := w.amnesia && inForce != nil && inForce.sameFiles(w.tip.estate) // an old state then sees nothing new
		if !m.pull.end.dropped && !pushedBack && (inForce == nil || !inForce.sameFiles(m.estate)) {
			w.violate("merge %d is the newest usable one, and is not in force: %v", m.index, w.process.status.Problems)
		}
		break
	}
}

// settle waits until the controller has stopped writing.
func (w *world) settle() {
	for writes := -1; writes != w.dnsWrites+w.forgeWrites && w.violation == ""; {
		writes = w.dnsWrites + w.forgeWrites
		w.wait(35 * time.Second)
	}
}

// tipIsInForce reports whether the branch has nothing that waits for a merge.
func (w *world) tipIsInForce() bool {
	m := w.process.newestInForce()
	return m != nil && !m.pull.end.dropped && m == w.merges[len(w.merges)-1] && m.estate == w.tip.estate
}

// probeBots checks that commits outside the directory cause no warning and no write to the forge.
func (w *world) probeBots() {
	p := w.propose(w.addRecords(), false)
	w.afterwards(func() { w.accept(p, w.anyStyle()) })
	w.notify()
	w.settle()
	w.notify()
	status, dnsWrites, planWrites := w.process.status, w.dnsWrites, w.planWrites
	w.botCommits()
	w.notify()
	w.wait(12 * time.Second)
	after := w.process.status
	if w.dnsWrites != dnsWrites || !reflect.DeepEqual(status.Changes, after.Changes) || w.isLingering() {
		return // a timer has run out meanwhile
	}
	w.count("probe: bot commits")
	if w.planWrites != planWrites {
		w.violate("commits outside the directory cause a write to the forge; #%d has %s", p.Number, p.comment)
	}
}

// isLingering reports whether a grace period may be running.
func (w *world) isLingering() bool {
	return slices.ContainsFunc(w.hosts, func(h *host) bool {
		return h.object != nil && !h.object.last().exists() && time.Since(h.object.last().since) < w.deleteAfter+time.Minute
	})
}

// findLive returns a place that is live as the merge in force says, and whose wish passes the test.
func (w *world) findLive(test func(wish) bool) (at place, found bool) {
	m := w.process.newestInForce()
	for _, t := range w.targets {
		for _, h := range w.hosts {
			if t.sets[h] == nil || !t.owns(h) || !isPlain(h) {
				continue
			}
			if wanted := m.wish(t.zone, h); !wanted.frozen && test(wanted) && t.live(h) == w.goal(wanted, h) {
				return place{target: t, host: h}, true
			}
		}
	}
	return place{}, false
}

// goal returns what a name should have now.
func (w *world) goal(wanted wish, h *host) datum {
	if wanted.from == fromWAN {
		return w.wan
	}
	if source := w.sourceOf(wanted, h); source != nil {
		return source.last().datum
	}
	return wanted.datum
}

// probeSavedFiles checks that a new pod follows a source while Git is down.
func (w *world) probeSavedFiles() {
	w.settle()
	if w.process.newestInForce() == nil {
		return
	}
	at, found := w.findLive(func(wanted wish) bool { return wanted.discovered || wanted.from == fromEdge })
	if !found {
		return
	}
	w.count("probe: saved files")
	source := w.sourceOf(w.process.newestInForce().wish(at.target.zone, at.host), at.host)
	w.setCondition(gitHost, down)
	w.restart(w.oneIn(2), true, kept)
	w.wait(notice)
	source.set(w.newAddress())
	w.note("the source of %s moves", at.host)
	w.cluster.publish()
	w.settle()
	if at.target.live(at.host) != source.last().datum {
		w.violate("%s: a new pod does not follow the source of %s while Git is down: %v", at.target, at.host, w.process.status.Problems)
	}
	w.afterwards(func() { w.setCondition(gitHost, up) })
}

// probeHotfix changes a set at the provider and by a direct push alike. It must be left so, with a warning.
func (w *world) probeHotfix() {
	w.settle()
	if !w.tipIsInForce() {
		return
	}
	at, found := w.findLive(func(wanted wish) bool { return wanted.typ == record.A })
	if !found {
		return
	}
	w.count("probe: hotfix")
	fixed := pick(w, absent, w.newAddress())
	if fixed.exists() {
		w.push(declare(map[*host]declaration{at.host: {datum: fixed}}))
	} else {
		w.push(remove([]*host{at.host}))
	}
	w.notify()
	at.target.meddle(at.host, fixed, nobody)
	w.wait(at.target.dns.lag + w.moment())
	w.restart(false, false, kept)
	w.wait(15 * time.Second)
	if live := at.target.live(at.host); live != fixed {
		w.violate("never back: %s: %s was as the tip says, and is now %s", at.target, at.host, live)
	}
	if status := w.process.status; !hasProblem(status, record.CodeSuperseded) || !hasProblem(status, record.CodeDirectPush) {
		w.violate("%s is left as a direct push says, with no warning of both: %v", at.host, status.Problems)
	}
}

// probeUnmatched opens a pull request with an id that releases nothing. Its plan must say so, and give the current id.
func (w *world) probeUnmatched() {
	w.settle()
	if !w.tipIsInForce() {
		return
	}
	held := w.heldNow()
	stale := &approval{id: fmt.Sprintf("abc%09x", len(w.pulls))}
	current := ""
	// One or two deletions may be judged afresh by the plan.
	if len(held) > 0 && w.holdsThreeSomewhere(held[0]) {
		stale.file, current = held[0].file, held[0].id
	}
	if w.tip.estate.teams[stale.file].broken {
		return
	}
	p := w.propose(addApprovals(stale), false)
	w.record("probe: unmatched approval", "#%d", p.Number)
	w.afterwards(func() { w.accept(p, w.anyStyle()) })
	before := w.process.status.Changes
	w.notify()
	w.wait(15 * time.Second)
	if !reflect.DeepEqual(before, w.process.status.Changes) || w.isLingering() {
		current = ""
	}
	warns := func(line string) bool {
		return strings.Contains(line, string(record.CodeApprovalUnmatched)) && strings.Contains(line, current)
	}
	if !slices.ContainsFunc(strings.Split(p.comment, "\n"), warns) {
		w.violate("#%d adds an id that releases nothing, and has no warning with the id %q: %s", p.Number, current, p.comment)
	}
}

func (w *world) holdsThreeSomewhere(a *approval) bool {
	byTarget := map[*target]int{}
	for at := range a.shown {
		byTarget[at.target]++
	}
	return slices.Max(slices.Collect(maps.Values(byTarget))) >= 3
}

// probePushIsShown checks that the plan of a pull request shows the direct push that its merge would bring along.
func (w *world) probePushIsShown() {
	if !w.tipIsInForce() || w.tip.estate.holders[w.labels[0]] == "" || w.tip.estate.teams["team-"+w.labels[0]].broken {
		return
	}
	add := func() (*host, edit) {
		h := w.newHost("r", w.labels[0], w.zones[0])
		return h, declare(map[*host]declaration{h: {datum: w.newAddress()}})
	}
	pushed, change := add()
	w.push(change)
	_, change = add()
	p := w.propose(change, false)
	w.record("probe: push is shown", "#%d", p.Number)
	w.notify()
	w.settle()
	if !strings.Contains(p.comment, pushed.name.Relative(w.tip.estate.zoneOf(pushed).name)) {
		w.violate("the plan of #%d does not show that it brings %s along: %s", p.Number, pushed, p.comment)
	}
	w.accept(p, w.anyStyle())
}

// converge mends the files and approves what is held. Every zone must then become exactly as the last merge says.
func (w *world) converge() {
	w.calmDown()
	last := w.newHost("r", w.tip.estate.labelsOf(w.tip.estate.teamNames()[0])[0], w.zones[0])
	if last.label == apex {
		last = w.newHost("r", "top", w.zones[0])
	}
	w.land(both(mend, func(e *estate) {
		e.takesOver, e.approvals = true, nil
		e.records[last] = declaration{datum: datum{typ: record.A, value: "192.0.2.1"}}
	}))
	w.process.DetectWAN()
	w.calmDown()
	pause := notice
	for deadline := time.Now().Add(2 * time.Hour); w.violation == ""; pause = min(3*pause, 5*time.Minute) {
		shortfall := w.shortfall()
		if shortfall == "" {
			return
		}
		if time.Now().After(deadline) {
			w.violate("it does not converge: %s: %v", shortfall, w.process.status.Problems)
		}
		if held := w.heldNow(); len(held) > 0 {
			if len(w.tip.estate.approvals) > 0 {
				w.land(w.dropApprovals())
				w.notify()
				held = w.heldNow()
			}
			w.land(addApprovals(held...))
			w.process.Wake()
		}
		w.wait(pause + w.moment())
	}
}

// shortfall says how DNS differs from the last merge, or returns "".
func (w *world) shortfall() string {
	m := w.merges[len(w.merges)-1]
	for _, h := range w.hosts {
		for _, z := range []*zone{h.parent, h.parent.child} {
			if z == nil {
				continue
			}
			wanted := m.wish(z, h)
			for _, name := range z.providers {
				t := w.dns[name].targets[z.name]
				leftToOthers := (h.contested || t.set(h).createdUnmarked) && !wanted.declared() && !t.owns(h)
				if goal := w.goal(wanted, h); !wanted.frozen && !leftToOthers && (t.live(h) != goal || goal.exists() && !t.owns(h)) {
					return fmt.Sprintf("%s has %s at %s, and should own %s", t, t.live(h), h, goal)
				}
			}
		}
	}
	if len(w.process.status.Changes) > 0 {
		return "the status still shows changes"
	}
	return ""
}
