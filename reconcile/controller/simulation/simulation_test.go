package simulation

import (
	"flag"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/report/metrics"
)

var (
	schedules  = flag.Int("schedules", 200, "how many schedules to simulate")
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first schedule")
	keepGoing  = flag.Bool("keep-going", false, "list every seed that fails, with no trace")
	traceReads = flag.Bool("trace-reads", false, "put each read of DNS in the trace")
)

// whileRunning starts the controller, gives it time for its first pass, and stops it after do.
func (w *world) whileRunning(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start()
	defer func() { w.unlocked(w.process.stop) }()
	w.wait(notice + w.moment())
	do()
}

// playSchedule takes the random steps, and then checks convergence.
func (w *world) playSchedule() {
	if size := shapeOf(w.seed); size.name != "small" {
		// A large world is too rare to leave to chance what it is for.
		w.settle()
		change := w.replaceAll
		if w.seed%8000 > 6000 {
			change = w.removeEverywhere
		}
		w.land(change())
		w.notify()
		w.settle()
		w.land(w.addRecords())
		w.notify()
		w.restart(true, true, kept)
		w.wait(notice)
	}
	for range shapeOf(w.seed).steps {
		if w.violation != "" {
			return
		}
		w.store.backups = append(w.store.backups, w.store.backUp())
		w.step()
		if !w.oneIn(6) {
			w.process.Wake()
		}
		w.wait(pick(w, 0, 0, notice, notice, notice, notice, 15*time.Second, 150*time.Second) + w.moment())
	}
	w.converge()
}

func simulate(t *testing.T, seed uint64, counts map[string]int, shared *metrics.Metrics, repeatable bool) (w *world) {
	synctest.Test(t, func(*testing.T) {
		w = randomWorld(seed, counts, shared)
		w.repeatable = repeatable
		w.whileRunning(w.playSchedule)
	})
	return w
}

func TestSchedules(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is small, and collecting it is much of the cost
	counts, shared := map[string]int{}, metrics.New()
	for i := range uint64(max(*schedules, 0)) {
		w := simulate(t, *firstSeed+i, counts, shared, false)
		switch {
		case w.violation != "" && *keepGoing:
			t.Errorf("-seed=%d: %.200s", w.seed, strings.ReplaceAll(w.violation, "\n", " "))
		case w.violation != "":
			t.Fatalf("%s\n-seed=%d -schedules=1: %s", w.traceText(), w.seed, w.violation)
		}
		if (i+1)%10000 == 0 {
			t.Logf("%d schedules", i+1)
			shared = metrics.New()
		}
	}
	for _, event := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%9d %s", counts[event], event)
	}
	for _, event := range expectedEvents {
		if least := *schedules / 100; counts[event] < least {
			t.Errorf("the schedules prove too little: %q happened %d times, want at least %d", event, counts[event], least)
		}
	}
}

// expectedEvents must each happen once in a hundred schedules, so that no rule passes for want of a case.
var expectedEvents = []string{
	"write", "shown deletion", "unshown deletion", "ephemeral deletion", "approved deletion", "hold", "take-over", "stale whole listing",
	"approval that may be stale", "spent approval", "direct push", "bot commits", "merge of other files", "rebase that ends outside",
	"unusable policy", "rewrite", "force-push", "late forge", "foreign write", "result: success", "result: pending", "result: failure",
	"start, with the state " + string(kept), "start, with the state " + string(restored), "start, with the state " + string(lost),
	"outage of " + gitHost, "outage of " + forgeAPI, "outage of " + stateStore, "outage of " + clusterAPI, "outage of p",
	"probe: bot commits", "probe: saved files", "probe: hotfix", "probe: unmatched approval", "probe: push is shown",
	"small changes", "probe: one change", "probe: resync",
	"read by name", "read of changes", "stale read by name", "stale read of changes", "unsupported read",
	"write after a read by name", "write after a read of changes", "write beside an unlisted foreign write",
}

// TestSeedRepeatsItsRun compares the steps and the writes to DNS of two runs, each with its time. The results are left out:
// when a pass follows another with no I/O between them, the scheduler decides whether the first gets a result of its own. The large
// worlds are left out too, since one with many zones does not always repeat.
func TestSeedRepeatsItsRun(t *testing.T) {
	shared := metrics.New()
	for i := range uint64(max(*schedules/10, 1)) {
		if shapeOf(*firstSeed+i).name != "small" {
			continue
		}
		trace := func() []string {
			lines := strings.Split(simulate(t, *firstSeed+i, map[string]int{}, shared, true).traceText(), "\n")
			return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, " result: ") })
		}
		first, second := append(trace(), "the end"), append(trace(), "the end")
		for line := range min(len(first), len(second)) {
			if first[line] != second[line] {
				t.Errorf("-seed=%d: after\n%s\none run has\n%s\nand another\n%s",
					*firstSeed+i, strings.Join(first[max(0, line-5):line], "\n"), first[line], second[line])
				break
			}
		}
	}
}
