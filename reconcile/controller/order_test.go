package controller_test

import (
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// stateAtNextWrite makes the store slow, and returns a function that gives what the store held when
// p was next written to. That is the state that a crash just then would leave.
func (w *world) stateAtNextWrite() func() string {
	w.stop()
	states := make(chan string, 1)
	w.p.memory.AfterWrite = func(record.Name, []provider.Edit) error {
		w.store.guard.Lock()
		defer w.store.guard.Unlock()
		select {
		case states <- string(w.store.data):
		default:
		}
		return nil
	}
	w.restart()
	w.store.slow(2 * time.Second)
	return func() string {
		w.wait(time.Minute)
		if len(states) == 0 {
			w.Fatal("nothing was written")
		}
		return <-states
	}
}

func TestCommitIsSavedBeforeItIsApplied(t *testing.T) {
	inWorld(t, func(w *world) {
		state := w.stateAtNextWrite()
		w.land(teamA("new", "www"))
		if got := state(); !strings.Contains(got, `"commit":"`+string(w.tip)) {
			w.Errorf("the state at the first write lacks the commit %s: %s", w.tip, got)
		}
	})
}

func TestApprovalIsSavedBeforeItIsUsed(t *testing.T) {
	inWorld(t, func(w *world) {
		dry := teamA("www", "x").headed("strategy: DryRun")
		w.land(dry)
		id, line := w.controller.Status().Teams[0].PlanID, w.approval()
		state := w.stateAtNextWrite()
		w.land(dry.headed(line))
		if got := state(); !strings.Contains(got, `"begun":["`+id) {
			w.Errorf("the state at the first write lacks the plan id %s: %s", id, got)
		}
	})
}

func TestZoneDroppedDuringItsReadIsNotWritten(t *testing.T) {
	inWorld(t, func(w *world) {
		w.p.reads.slow(20 * time.Second)
		w.accept(w.propose(teamA("new"), false))
		w.notify()
		w.accept(w.propose(files{"_policy": "zones: {b.com: {providers: q}}\nteams: {b: {names: b.com}}\n", "a": ""}, false))
		w.notify()
		w.wait(time.Minute)
		w.wantLive("www")
	})
}

func TestAddressThatWasDroppedIsNotPublishedWhenDetectionFails(t *testing.T) {
	inWorld(t, func(w *world) {
		w.stop()
		w.noCluster = true
		w.restart()
		w.land(followsWAN)
		w.land(teamA("www"))
		w.wait(5 * time.Minute)
		w.sources.wan.set(down)
		w.land(followsWAN)
		w.wantLive("www")
	})
}

func TestUnusablePolicyMergedWhileStoppedIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		number := w.review(files{"_policy": "zones: ["})
		w.stop()
		w.accept(number)
		w.newController().Once(w.Context())
		w.wantComment(number, 2, "its policy cannot be used")
	})
}

func TestApprovalOutlastsABrokenFile(t *testing.T) {
	inWorld(t, func(w *world) {
		dry := teamA("www", "x").headed("strategy: DryRun")
		w.land(dry)
		approved := dry.headed(w.approval())
		w.p.writes.set(down)
		w.land(approved)
		w.land(files{"a": "strategy: DryRun\nzones: ["})
		w.p.writes.set(up)
		w.land(approved)
		w.wantLive("www x")
	})
}
