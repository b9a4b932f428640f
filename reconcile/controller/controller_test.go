package controller_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

func scenarios(t *testing.T, tests map[string]func(*world)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { inWorld(t, test) })
	}
}

var (
	followsWAN = files{"a": "zones: {a.com: {records: [{name: www, from: wan}]}}"}
	discovers  = files{"a": "zones: {a.com: {discover: [{kind: Ingress}]}}"}
	www        = record.Key{Name: "www.a.com", Type: "A"}
)

func TestCommitInForce(t *testing.T) {
	scenarios(t, map[string]func(*world){
		"a direct push comes along": func(w *world) {
			w.push(teamA("new", "www"))
			n := w.review(files{"b": zoneFile("b.com", "api", "www")})
			w.wantLive("www")
			w.wantProblem(record.CodeDirectPush, true)
			w.wantComment(n, 1, "Comes along", "new", "api")
			w.merge(n)
			w.wantLive("new www")
			w.wantProblem(record.CodeDirectPush, false)
		},
		"a broken policy leaves the last commit in force": func(w *world) {
			before := w.controller.Status().Commit
			n := w.land(teamA("new").with(files{"_policy": "zones: ["}))
			w.wantComment(n, 2, "❌ Merged: ", "is not applied, because its policy cannot be used")
			w.restart()
			w.wait(10 * time.Minute)
			w.wantComment(n, 2)
			w.wantLive("www")
			w.wantProblem(record.CodeInvalid, true)
			if got := w.controller.Status().Commit; got != before {
				w.Errorf("%s is in force, want %s", got, before)
			}
			w.land(files{"_policy": policy})
			w.wantLive("new")
			w.wantComment(n, 3, "Merged and applied", "together with")
		},
		"records follow the WAN after a restart with Git down": func(w *world) {
			w.land(followsWAN)
			w.git.set(down)
			w.sources.setWAN("198.51.100.2")
			w.restart()
			w.wantLive("www=198.51.100.2")
			w.wantProblem(record.CodeGitUnavailable, true)
		},
		"Once applies and plans": func(w *world) {
			w.stop()
			w.accept(w.propose(teamA("new", "www"), false))
			n := w.propose(teamA("new"), false)
			status := w.newController().Once(w.Context())
			if len(status.Changes) != 1 || status.Changes[0].Outcome != reconcile.Applied {
				w.Errorf("got %v", status.Changes)
			}
			w.wantLive("new www")
			w.wantComment(n, 1, "www")
		},
	})
}

func TestReviews(t *testing.T) {
	scenarios(t, map[string]func(*world){
		"idle, only resyncs are made": func(w *world) {
			n := w.review(teamA("new", "www"))
			reads, writes, saves := w.p.reads.count(), w.p.writes.count(), w.store.count()
			w.wait(45 * time.Minute)
			w.wantComment(n, 1, "new")
			w.wantVerdict(w.head(n), gitsync.Success)
			if reads = w.p.reads.count() - reads; reads < 9 || reads > 10 || w.p.writes.count() != writes || w.store.count() != saves {
				w.Errorf("%d reads, %d writes, %d saves", reads, w.p.writes.count()-writes, w.store.count()-saves)
			}
		},
		"emptied": func(w *world) {
			n := w.review(teamA("new", "www"))
			w.amend(n, nil)
			unrelated := w.review(nil)
			w.wantComment(n, 2, "changes no DNS record")
			w.wantComment(unrelated, 0)
			w.wantVerdict(w.head(unrelated), gitsync.Success)
		},
		"a fork sees nothing live": func(w *world) {
			reads := w.p.reads.count()
			n := w.propose(followsWAN, true)
			w.notify()
			w.wantComment(n, 1, "from a fork", "www")
			if w.p.reads.count() != reads || w.sources.wan.count() != 0 {
				w.Error("a provider or the WAN was asked")
			}
		},
		"merge queue": func(w *world) {
			good, bad := w.enqueue(teamA("new", "www")), w.enqueue(files{"a": "zones: ["})
			w.notify()
			w.wantVerdict(good, gitsync.Success)
			w.wantVerdict(bad, gitsync.Failure)
			w.wantComment(0, 0)
		},
		"a merge changes only the plans that it affects": func(w *world) {
			near, far := w.review(teamA("one", "www")), w.review(files{"b": zoneFile("b.com", "api", "www")})
			reads := w.q.reads.count()
			w.land(teamA("two", "www"))
			w.wantComment(near, 2, "Merge conflicts", "zones/a.yaml")
			w.wantComment(far, 1, "api")
			if w.q.reads.count() != reads {
				w.Error("an unaffected zone was read")
			}
		},
		"a hung provider is shown as unread": func(w *world) {
			w.p.reads.set(hung)
			w.wait(5 * time.Minute) // until then its listing is fresh
			n := w.review(teamA("new", "www"))
			w.wait(time.Minute)
			w.wantComment(n, 1, "could not be read")
		},
		"the result outlasts a restart with no state and Git down": func(w *world) {
			n := w.land(teamA("new", "www"))
			w.wantComment(n, 2, "Merged and applied", "Nothing differed")
			w.stop()
			w.store.data = nil
			w.git.set(down)
			w.restart()
			w.git.set(up)
			w.notify()
			w.wantComment(n, 2, "Nothing differed")
		},
		"failed, then mended": func(w *world) {
			w.p.writes.set(down)
			n := w.land(teamA("new", "www"))
			if text := last(w.written(n)); !strings.Contains(text, "Not applied") {
				w.Fatal(text)
			}
			w.wait(5 * time.Minute)
			w.p.writes.set(up)
			w.wait(time.Minute)
			w.wantLive("new www")
			w.wantComment(n, 3, "Merged and applied")
		},
		"failed, then mended after a restart": func(w *world) {
			w.p.writes.set(down)
			n := w.land(teamA("new", "www"))
			w.restart()
			w.wantComment(n, 2, "Not applied")
			w.p.writes.set(up)
			w.restart()
			w.wantLive("new www")
			w.wantComment(n, 3, "Merged and applied")
		},
	})
}

func TestSources(t *testing.T) {
	scenarios(t, map[string]func(*world){
		"an unknown cluster deletes nothing, and a gone object only later": func(w *world) {
			w.sources.setIngresses(nil, "www")
			w.land(discovers)
			w.sources.setIngresses(errors.New("forbidden"))
			w.wait(10 * time.Minute)
			w.wantProblem(record.CodeSourceUnknown, true)
			w.sources.setIngresses(nil)
			w.wait(time.Minute)
			w.restart()
			w.wait(55 * time.Second)
			w.wantLive("www=192.0.2.80")
			w.wait(6 * time.Second)
			w.wantLive("")
		},
		"a hung detector keeps the address": func(w *world) {
			w.land(followsWAN)
			w.sources.wan.set(hung)
			w.sources.setWAN("198.51.100.2")
			w.wait(3 * time.Minute)
			w.wantLive("www=198.51.100.1")
			w.wantProblem(record.CodeSourceUnknown, true)
			w.sources.wan.set(up)
			w.wait(2 * time.Minute)
			w.wantLive("www=198.51.100.2")
		},
		"an address that was no longer followed is not published": func(w *world) {
			w.land(followsWAN)
			w.land(teamA("www"))
			w.sources.setWAN("198.51.100.2")
			w.wait(5 * time.Minute)
			w.land(followsWAN)
			w.wantLive("www=198.51.100.2")
		},
	})
}

func TestHolds(t *testing.T) {
	replaced := teamA("k", "l", "m", "n")
	scenarios(t, map[string]func(*world){
		"Disabled": func(w *world) {
			w.land(teamA("new").headed("strategy: Disabled"))
			w.wait(10 * time.Minute)
			w.wantLive("www")
		},
		"the guard holds across passes, restarts and a broken file": func(w *world) {
			w.land(teamA("x", "y", "z"))
			w.wantComment(w.land(replaced), 2, "Held until approved")
			w.wait(10 * time.Minute)
			w.restart()
			w.land(files{"a": "zones: ["})
			w.land(replaced)
			w.wantLive("k l m n x y z")
			w.land(replaced.headed(w.approval()))
			w.wantLive("k l m n")
		},
		"the guard holds while the state cannot be read, and after a late load": func(w *world) {
			w.land(teamA("x", "y", "z"))
			w.land(replaced)
			w.stop()
			w.store.set(down)
			w.restart()
			w.wantLive("k l m n x y z")
			w.store.set(up)
			w.wait(10 * time.Minute)
			w.restart()
			w.wantLive("k l m n x y z")
			w.land(replaced.headed(w.approval()))
			w.wantLive("k l m n")
		},
		"deletions held only for want of the state go once it is read": func(w *world) {
			w.land(teamA("k", "l", "m", "n", "x", "y", "z"))
			w.stop()
			w.store.set(down)
			w.restart()
			w.land(replaced)
			w.wantLive("k l m n x y z")
			w.store.set(up)
			w.notify()
			w.wantLive("k l m n")
		},
		"an approval in the causing pull request is used once": func(w *world) {
			dry := teamA("www", "x").headed("strategy: DryRun")
			n := w.review(dry)
			w.amend(n, dry.headed(regexp.MustCompile(`approve: \[.*?\]`).FindString(last(w.written(n)))))
			w.notify()
			w.wantLive("www")
			w.merge(n)
			w.wantLive("www x")
			w.wantComment(n, 3, "Merged and applied")
			w.p.memory.Delete("a.com", record.Key{Name: "x.a.com", Type: "A"})
			w.wait(10 * time.Minute)
			w.restart()
			w.wantLive("www")
			w.wantProblem(record.CodeApprovalSpent, true)
		},
		"an interrupted approval is finished, once the state can be read": func(w *world) {
			dry := teamA("www", "x").headed("strategy: DryRun")
			w.land(dry)
			w.p.writes.set(hung)
			w.land(dry.headed(w.approval()))
			w.stop()
			w.p.writes.set(up)
			w.store.set(down)
			w.restart()
			w.wantLive("www")
			w.store.set(up)
			w.notify()
			w.wantLive("www x")
		},
		"the first form of the state still loads": func(w *world) {
			w.land(teamA("x", "y", "z"))
			w.land(replaced)
			w.stop()
			w.store.data = []byte(`{"version":1,"commit":"0000006000000000000000000000000000000000","begun":["0123456789ab"],
				"spent":["ba9876543210"],"unreported":[3],
				"vanished":[{"zone":"b.com","provider":"q","name":"old.b.com","type":"A","since":"2000-01-01T00:00:00Z"}],
				"guarded":[{"zone":"a.com","provider":"p","name":"x.a.com","type":"A"},
				{"zone":"a.com","provider":"p","name":"y.a.com","type":"A"},{"zone":"a.com","provider":"p","name":"z.a.com","type":"A"}]}`)
			w.git.set(down)
			w.restart()
			w.wantProblem(record.CodeDeleteGuard, true)
			w.wantLive("k l m n x y z")
		},
	})
}

func TestProviders(t *testing.T) {
	delaysNoOther := func(c condition) func(*world) {
		return func(w *world) {
			w.q.reads.set(c)
			w.wait(5 * time.Minute)
			w.land(teamA("new", "www").with(files{"b": zoneFile("b.com", "api")}))
			w.wantLive("new www")
		}
	}
	scenarios(t, map[string]func(*world){
		"a hung one delays no other":    delaysNoOther(hung),
		"a failing one delays no other": delaysNoOther(down),
		"drift is repaired, and a fight is spaced out": func(w *world) {
			w.p.memory.Delete("a.com", www)
			w.wait(5 * time.Minute)
			w.wantLive("www")
			writes := w.p.writes.count()
			for range 120 {
				w.p.memory.Put("a.com", record.LiveSet("www.a.com", "A", 300, []string{"192.0.2.9"}, "a.com"))
				w.wait(time.Minute)
			}
			w.wantProblem(record.CodeNotConverging, true)
			if writes = w.p.writes.count() - writes; writes < 3 || writes > 7 {
				w.Errorf("%d writes in two hours", writes)
			}
		},
	})
}
