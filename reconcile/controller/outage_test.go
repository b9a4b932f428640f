package controller_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

// The tests in this file put two faults together, such as an outage and a restart.

func TestTeamLimitOutlastsARestartDuringAnOutage(t *testing.T) {
	var names []record.Name
	var listed, grants, blocks []string
	for i := range 100 {
		name := fmt.Sprintf("z%d.com", i)
		names, grants, listed = append(names, record.Name(name)), append(grants, name), append(listed, name+": {providers: p}")
		blocks = append(blocks, name+": {records: [{name: www, type: A, value: 192.0.2.1}]}")
	}
	for name, loseState := range map[string]bool{"with the state": false, "with no state": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.stop()
				w.p.memory = providertest.NewMemory(provider.Limits{}, names...)
				w.accept(w.propose(files{
					"_policy": "zones: {" + strings.Join(listed, ", ") + "}\nteams: {a: {names: [" + strings.Join(grants, ", ") + "]}}\n",
					"a":       "zones: {" + strings.Join(blocks, ", ") + "}\n", "b": "",
				}, false))
				w.restart()
				w.p.reads.set(down)
				w.land(files{"a": "zones: {}"})
				w.stop()
				if loseState {
					w.store.data = nil
				}
				w.restart()
				w.wait(10 * time.Minute)
				writes := w.p.writes.count()
				w.p.reads.set(up)
				w.wait(10 * time.Minute)
				if held := w.controller.Status().Teams[0].Held; held != 100 || w.p.writes.count() != writes {
					w.Errorf("%d deletions are held, after %d writes", held, w.p.writes.count()-writes)
				}
			})
		})
	}
}

func TestHoldsOutlast(t *testing.T) {
	const onlyB = "zones: {b.com: {providers: q}}\nteams: {b: {names: b.com}}\n"
	replaced := teamA("k", "l", "m", "n")
	across := func(gap func(*world)) func(*world) {
		return func(w *world) {
			w.land(teamA("x", "y", "z"))
			w.land(replaced)
			gap(w)
			w.wantComment(w.land(replaced.with(files{"_policy": policy})), 2)
			w.wait(10 * time.Minute)
			w.wantLive("k l m n x y z")
		}
	}
	scenarios(t, map[string]func(*world){
		"a zone that leaves the policy and comes back": across(func(w *world) {
			w.land(files{"_policy": onlyB, "a": ""})
			w.restart()
		}),
		"a lost state while the team is Disabled": across(func(w *world) {
			w.land(replaced.headed("strategy: Disabled"))
			w.stop()
			w.store.data = nil
			w.restart()
			w.restart()
		}),
		"a provider that is renamed": func(w *world) {
			w.land(teamA("x", "y", "z"))
			w.land(replaced)
			w.fronts["renamed"] = w.p
			w.restart()
			w.wantComment(w.land(files{"_policy": strings.Replace(policy, "providers: p", "providers: renamed", 1)}), 2)
			delete(w.fronts, "p")
			w.restart()
			w.wait(10 * time.Minute)
			w.wantLive("k l m n x y z")
			w.land(replaced.headed(w.approval()))
			w.wantLive("k l m n")
		},
		"a provider that is renamed in the configuration first": func(w *world) {
			w.land(teamA("x", "y", "z"))
			w.land(replaced)
			w.fronts = map[string]provider.Provider{"renamed": w.p, "q": w.q}
			w.restart()
			number := w.review(files{"_policy": strings.Replace(policy, "providers: p", "providers: renamed", 1)})
			w.wantComment(number, 1, "Held until approved")
			w.merge(number)
			w.wait(10 * time.Minute)
			w.wantLive("k l m n x y z")
		},
		"an unknown cluster, under an ephemeral name": func(w *world) {
			const previews = "zones: {a.com: {ephemeral: [p], discover: [{kind: Ingress}], records: [%s]}}"
			w.sources.setIngresses(nil)
			w.land(files{"a": fmt.Sprintf(previews, "{name: x.p, type: A, value: 192.0.2.1}, {name: y.p, type: A, value: 192.0.2.1}, {name: z.p, type: A, value: 192.0.2.1}")})
			w.land(files{"a": fmt.Sprintf(previews, "")})
			w.sources.setIngresses(errors.New("forbidden"))
			w.wait(time.Minute)
			w.sources.setIngresses(nil)
			w.wait(time.Hour)
			w.wantLive("x.p y.p z.p")
		},
	})
}

func TestRemovedRecordHasNoGracePeriodAfterARestart(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sources.setIngresses(nil)
		w.land(files{"a": "zones: {a.com: {discover: [{kind: Ingress}], records: [{name: www, type: A, value: 192.0.2.1}]}}"})
		w.p.reads.set(hung)
		w.accept(w.propose(discovers, false))
		w.notify()
		w.stop()
		w.p.reads.set(up)
		w.restart()
		w.wantLive("")
	})
}

func TestOldStateLeavesWhatALaterPolicyGaveUp(t *testing.T) {
	exclusive := strings.Replace(policy, "providers: p", "providers: p, ownership: exclusive", 1)
	for name, later := range map[string]string{
		"ignored": strings.Replace(exclusive, "providers: p", "providers: p, ignore: theirs.a.com", 1),
		"shared":  policy,
		"dropped": "zones: {b.com: {providers: q}}\nteams: {a: {names: a.b.com}, b: {names: b.com}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.land(files{"_policy": exclusive})
				w.stop()
				w.accept(w.propose(files{"_policy": later}, false))
				w.p.memory.Put("a.com", record.NewSet("theirs.a.com", record.A, 300, "192.0.2.1"))
				w.forge.set(down)
				w.restart()
				w.wait(10 * time.Minute)
				w.wantLive("theirs www")
			})
		})
	}
}

func TestApprovalOutlastsAStartWithGitDown(t *testing.T) {
	inWorld(t, func(w *world) {
		dry := teamA("www", "x").headed("strategy: DryRun")
		w.land(dry)
		w.p.writes.set(down)
		w.land(dry.headed(w.approval()))
		w.stop()
		w.p.writes.set(up)
		w.git.set(down)
		w.restart()
		w.wait(time.Minute)
		w.wantLive("www")
		w.git.set(up)
		w.notify()
		w.wantLive("www x")
	})
}

func TestCodeOwnersMergePublishesNoForcePush(t *testing.T) {
	atSite(t, func(s *site) {
		s.merge("zones/a.yaml", zoneFile("a.com", "www"), 0)
		older := s.forge.merges[1].Commit
		s.merge("zones/a.yaml", zoneFile("a.com", "new", "www"), 0)
		s.restart()
		if err := s.origin.SetRef("refs/heads/main", older); err != nil {
			s.Fatal(err)
		}
		s.merge("CODEOWNERS", "* @root\n", 0)
		s.wait(10 * time.Minute)
		if live := strings.Join(s.live(), " "); live != "new www" {
			s.Errorf("live: %s", live)
		}
	})
}

// wantLastVerdict checks the newest status of a commit.
func (w *world) wantLastVerdict(commit gitsync.Hash, want gitsync.Verdict) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := w.statuses[commit]; last(got).Verdict != want {
		w.Errorf("want %s last; got %v", want, got)
	}
}

func TestGreenMeansLive(t *testing.T) {
	scenarios(t, map[string]func(*world){
		"a failed merge that is reverted stays red": func(w *world) {
			w.p.writes.set(down)
			w.land(teamA("new", "www"))
			failed := w.tip
			w.land(teamA("www"))
			w.p.writes.set(up)
			w.wait(10 * time.Minute)
			w.wantLastVerdict(failed, gitsync.Failure)
			w.wantLastVerdict(w.tip, gitsync.Success)
		},
		"a provider that is not configured": func(w *world) {
			w.land(files{"_policy": strings.Replace(policy, "providers: p", "providers: nowhere", 1)})
			w.wantLastVerdict(w.tip, gitsync.Failure)
		},
		"each merge keeps its own result across a restart": func(w *world) {
			w.p.writes.set(down)
			w.land(teamA("new", "www"))
			failing := w.tip
			w.land(files{"b": zoneFile("b.com", "api", "www")})
			w.restart()
			w.wantLastVerdict(failing, gitsync.Failure)
			w.wantLastVerdict(w.tip, gitsync.Success)
			w.stop()
			w.p.writes.set(up)
			w.q.reads.set(down)
			w.restart()
			w.wantLastVerdict(failing, gitsync.Success)
		},
	})
}

func TestOldStateAndACrashBeforeTheFirstPassKeepAHold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.land(teamA("x", "y", "z"))
		w.stop()
		old := w.store.data
		w.restart()
		w.land(teamA("k", "l", "m", "n"))
		w.stop()
		w.store.data = old
		w.p.reads.set(hung)
		w.restart()
		w.stop()
		w.p.reads.set(up)
		w.restart()
		w.wantLive("k l m n x y z")
	})
}
