package controller_test

import (
	"errors"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func TestListingThatLags(t *testing.T) {
	const withHome = "zones: {a.com: {records: [{name: home, type: A, from: wan}, {name: www, type: A, value: 192.0.2.1}"
	// mergeUnlisted adds a record that the provider accepts and does not list.
	mergeUnlisted := func(w *world) (number, writes int) {
		w.land(files{"a": withHome + "]}}"})
		w.p.frozen.Store(new(w.p.memory.Sets("a.com")))
		number = w.land(files{"a": withHome + ", {name: new, type: A, value: 192.0.2.1}]}}"})
		w.wantLive("home=198.51.100.1 new www")
		return number, w.p.writes.count()
	}
	moveTo := func(w *world, address string) {
		w.sources.setWAN(address)
		w.controller.DetectWAN()
		w.wait(time.Second)
	}
	wantHealth := func(w *world, want reconcile.Health) {
		w.Helper()
		if got := w.controller.Status().Teams[0]; got.Health != want {
			w.Errorf("want %s, got %+v", want, got)
		}
	}
	scenarios(t, map[string]func(*world){
		"a write is pending until it is listed": func(w *world) {
			number, writes := mergeUnlisted(w)
			w.wait(10 * time.Second)
			w.wantComment(number, 1)
			wantHealth(w, reconcile.Pending)

			w.p.frozen.Store(nil)
			w.wait(6 * time.Second)
			w.wantComment(number, 2, "Merged and applied", "Nothing differed")
			w.wantVerdict(w.tip, gitsync.Success)
			wantHealth(w, reconcile.Ready)
			if again := w.p.writes.count() - writes; again > 0 {
				w.Errorf("%d writes were made again", again)
			}
		},
		"one that is never listed does not converge": func(w *world) {
			number, _ := mergeUnlisted(w)
			w.wait(25 * time.Second)
			w.wantProblem(record.CodeNotConverging, false)
			w.wait(6 * time.Second)
			w.wantProblem(record.CodeNotConverging, true)
			w.wantComment(number, 2, "does not converge")
		},
		"a source that answers meanwhile is still the merge's doing": func(w *world) {
			w.land(teamA("app", "www"))
			w.p.frozen.Store(new(w.p.memory.Sets("a.com")))
			w.sources.setIngresses(errors.New("the cluster is down"))
			number := w.land(files{"a": "zones: {a.com: {records: [{name: app, type: A, from: ingress/a/app}, " +
				"{name: new, type: A, value: 192.0.2.1}, {name: www, type: A, value: 192.0.2.1}]}}"})
			w.sources.setIngresses(nil, "app")
			w.wait(time.Second)
			w.p.frozen.Store(nil)
			w.wait(10 * time.Second)
			w.wantLive("app=192.0.2.80 new www")
			w.wantComment(number, 2, "1 updated, 1 created")
		},
		"an address that moves back does not wait for its own write": func(w *world) {
			w.land(files{"a": withHome + "]}}"})
			w.p.frozen.Store(new(w.p.memory.Sets("a.com")))
			moveTo(w, "198.51.100.2")
			w.wantLive("home=198.51.100.2 www")
			moveTo(w, "198.51.100.1")
			w.wantLive("home=198.51.100.1 www")
		},
		"an address that moves does not wait for its own creation": func(w *world) {
			w.p.frozen.Store(new(w.p.memory.Sets("a.com")))
			w.land(files{"a": withHome + "]}}"})
			moveTo(w, "198.51.100.2")
			w.wantLive("home=198.51.100.2 www")
		},
		"an address that moves does not wait for it": func(w *world) {
			number, writes := mergeUnlisted(w)
			for _, address := range []string{"198.51.100.2", "198.51.100.3"} {
				moveTo(w, address)
				w.wantLive("home=" + address + " new www")
			}
			w.wantComment(number, 1)
			wantHealth(w, reconcile.Pending)

			w.p.frozen.Store(nil)
			w.wait(6 * time.Second)
			w.wantComment(number, 2, "Merged and applied", "Nothing differed")
			w.wantVerdict(w.tip, gitsync.Success)
			wantHealth(w, reconcile.Ready)
			if moves := w.p.writes.count() - writes; moves != 2 {
				w.Errorf("%d writes for two moves", moves)
			}
		},
	})
}
