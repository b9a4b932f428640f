package simulation

import (
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// Between two resyncs, the controller may plan and read only the names that a change touches. These steps and probes
// give it many such changes, while other writers make the rest of its listing wrong.

// smallChanges makes a run of changes that each touch a name or two. Some come while the one before is being written.
func (w *world) smallChanges() {
	w.count("small changes")
	for range pick(w, 3, 6, 10) {
		pick(w,
			w.moveObject, w.moveObject, w.moveObject, w.addObject, w.deleteObject, w.moveEdge, w.changeWAN,
			w.mergeOneRecord, w.mergeOneRecord, w.drift, w.drift, w.driftAndMove, w.contest,
		)()
		w.cluster.publish()
		w.wait(pick(w, 0, 0, 300*time.Millisecond, notice, notice, 20*time.Second) + w.moment())
	}
}

func (w *world) move(h *host) {
	h.object.set(w.newAddress())
	w.note("the object of %s moves to %s", h, h.object.last().datum)
}

func (w *world) moveObject() {
	for _, h := range w.some(1, w.objects(anyHost)) {
		w.move(h)
	}
}

func (w *world) addObject() {
	w.note("an object declares %s", w.newObject(w.someLabel(), pick(w, w.zones...), w.oneIn(4)))
}

func (w *world) deleteObject() {
	for _, h := range w.some(1, w.objects(anyHost)) {
		w.record("object deleted", "%s", h)
		h.object.set(absent)
	}
}

func (w *world) moveEdge() {
	w.cluster.edge.set(w.newAddress())
	w.note("the edge moves to %s", w.cluster.edge.last().datum)
}

// mergeOneRecord changes, adds or removes one record.
func (w *world) mergeOneRecord() {
	hosts := w.some(1, w.tip.estate.hosts(isPlain))
	switch {
	case len(hosts) == 0 || w.oneIn(4):
		w.land(declare(map[*host]declaration{w.newHost("r", w.someLabel(), pick(w, w.zones...)): w.newDeclaration()}))
	case w.oneIn(4):
		w.land(remove(hosts))
	default:
		w.land(declare(map[*host]declaration{hosts[0]: w.newDeclaration()}))
	}
	w.process.Wake()
}

// driftAndMove changes or deletes a discovered set at the provider, just before its object moves.
func (w *world) driftAndMove() {
	t := pick(w, w.targets...)
	isOurs := func(h *host) bool { return t.sets[h] != nil && t.owns(h) }
	for _, h := range w.some(1, w.objects(isOurs)) {
		w.count("foreign write")
		t.meddle(h, pick(w, absent, w.newAddress()), nobody)
		w.move(h)
	}
}

// probeOneChange checks that one moved source or one merged value is live within seconds, whatever the last listing says of its set.
func (w *world) probeOneChange() {
	w.settle()
	if !w.tipIsInForce() {
		return
	}
	at, found := w.findLive(pick(w, isDiscovered, isAddress))
	if !found {
		return
	}
	w.count("probe: one change")
	t, h := at.target, at.host
	if w.oneIn(2) {
		t.meddle(h, pick(w, absent, w.newAddress()), nobody)
		w.wait(t.dns.lag + w.moment())
	}
	want := w.newAddress()
	if h.object != nil {
		h.object.set(want)
		w.note("the object of %s moves to %s", h, want)
		w.cluster.publish()
	} else {
		w.land(declare(map[*host]declaration{h: {datum: want}}))
		w.process.Wake()
	}
	w.wait(10 * time.Second)
	if t.live(h) != want || !t.owns(h) {
		w.violate("%s: %s has %s, and should own %s by now: %v", t, h, t.live(h), want, w.process.status.Problems)
	}
}

func isDiscovered(wanted wish) bool { return wanted.discovered }

func isAddress(wanted wish) bool { return wanted.typ == record.A }

// probeResync checks that drift is undone by the next resync, although small changes keep the zone busy until then.
func (w *world) probeResync() {
	w.settle()
	if !w.tipIsInForce() {
		return
	}
	drifted, foundRecord := w.findLive(isAddress)
	moving, foundObject := w.findLive(isDiscovered)
	if !foundRecord || !foundObject || drifted.target != moving.target {
		return
	}
	w.count("probe: resync")
	t, want := drifted.target, drifted.target.live(drifted.host)
	// The whole listing that follows a declined read would find the drift too.
	t.dns.obliging = true
	defer func() { t.dns.obliging = false }()
	t.meddle(drifted.host, pick(w, absent, w.newAddress()), nobody)
	for deadline := time.Now().Add(resync + resync/4); t.live(drifted.host) != want && w.violation == ""; {
		if time.Now().After(deadline) {
			w.violate("%s: the drift of %s outlasts a resync: %v", t, drifted.host, w.process.status.Problems)
		}
		w.move(moving.host)
		w.cluster.publish()
		w.wait(resync/5 + w.moment())
	}
}
