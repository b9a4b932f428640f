package controller_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	schedules = flag.Int("simulation.schedules", 200, "how many schedules to simulate")
	firstSeed = flag.Uint64("simulation.seed", 1, "the seed of the first schedule")
)

const stepsPerSchedule = 16

// TestSimulation runs the controller through random schedules of changes and faults. Each edit at a
// provider is judged by the simulation's own model, and once the faults end the zones must converge.
//
// A seed fixes the steps. The order of goroutines and the resync jitter are the runtime's, so a
// failure may take -count to repeat.
func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is tiny, and collecting it is much of the cost
	counts, shared := map[string]int{}, metrics.New()
	for i := range uint64(max(*schedules, 0)) {
		synctest.Test(t, func(t *testing.T) {
			s := newSimulation(*firstSeed+i, counts, shared)
			if s.run(); s.violation != "" {
				t.Fatalf("-simulation.seed=%d -simulation.schedules=1: %s\n%s", *firstSeed+i, s.violation, s.steps())
			}
		})
		if (i+1)%10000 == 0 {
			t.Logf("%d schedules with no violation", i+1)
		}
	}
	t.Logf("%d schedules from seed %d: %v", *schedules, *firstSeed, counts)
	for perHundred, events := range map[int][]string{
		100: {"write", "delete", "mark", "unmark", "merge", "cluster change", "foreign write"},
		50:  {string(partialtest.Names), string(partialtest.Changes), "unsupported read"},
		10:  {"restart", "state lost", "direct push", "open pull request", "WAN change", "second owner's write", "outage: cluster"},
		1: {
			"adoption", "approved hold: dry-run", "approved hold: delete-guard",
			"outage: Git", "outage: forge", "outage: store", "outage: WAN", "outage: p", "outage: q",
			"write " + string(failed), "write " + string(refused), "write " + string(stalled),
			"write " + string(replyLost), "write " + string(timedOut), "write " + string(interrupted),
		},
	} {
		for _, event := range events {
			if least := *schedules / 100 * perHundred; counts[event] < least {
				t.Errorf("the schedules prove too little: %q happened %d times, want at least %d", event, counts[event], least)
			}
		}
	}
}

// simulation is one schedule: two teams share a.com, which is at the providers p and q.
type simulation struct {
	seed       uint64
	repo       *fakeForge
	sources    *sources
	store      *store
	metrics    *metrics.Metrics
	controller *controller.Controller
	stop       func()

	// mu guards the rest. The schedule holds it except while it lets time pass.
	mu        sync.Mutex
	random    *rand.Rand
	serial    int
	providers []*simProvider
	history
	// window is what a pass that begins now may plan from.
	window window
	tip    *revision
	// commits holds each merge's index in the history.
	commits  map[gitsync.Hash]int
	wan      string
	proposed bool
	outages  map[string]condition
	calmAt   time.Time

	counts    map[string]int
	log       []logLine
	violation string
}

// logLine is formatted only after a failure.
type logLine struct {
	at     time.Time
	format string
	args   []any
}

func newSimulation(seed uint64, counts map[string]int, shared *metrics.Metrics) *simulation {
	s := &simulation{
		seed: seed, repo: newFakeForge(),
		sources: &sources{changed: make(chan struct{}, 1)}, store: &store{}, metrics: shared, stop: func() {},
		random: rand.New(rand.NewPCG(seed, 0)), commits: map[gitsync.Hash]int{}, outages: map[string]condition{}, counts: counts,
		history: history{clusters: []clusterState{{addresses: map[ingress]datum{}}}}, wan: "198.51.100.1",
	}
	for i, name := range simProviders {
		cheapest := cheapestReads(seed)[i]
		budget := pick(s.random, 0, 0, 8, 100)
		p := &simProvider{
			sim: s, name: name, atomic: budget > 0, versioned: s.oneIn(2) || cheapest == partialtest.Changes,
			memory: providertest.NewMemory(provider.Limits{Batch: provider.Batch{Budget: budget}}, simZone),
			live:   map[record.Key]datum{}, marks: map[record.Key]string{}, theirs: map[record.Key]bool{},
		}
		p.front = partialtest.New(p, cheapest)
		s.note("%s: batches of %d, versioned %v, %s", name, budget, p.versioned, cheapest)
		s.providers = append(s.providers, p)
	}
	s.tip = &revision{
		exclusive: s.oneIn(3), maxDeletes: pick(s.random, 1, 2, 10), teams: map[string]*teamFile{},
		grants: map[string]string{"one": "a", "sub.one": pick(s.random, "b", ""), "two": pick(s.random, simTeams...)},
	}
	for _, team := range simTeams {
		s.tip.teams[team] = &teamFile{strategy: "FullSync", discovers: s.oneIn(2), entries: map[slot]entry{}}
	}
	for range 6 {
		s.declare(s.tip, pick(s.random, simLabels...))
	}
	for _, p := range s.providers {
		s.meddle(p)
	}
	s.changeCluster()
	s.merge(s.tip)
	return s
}

func (s *simulation) run() {
	s.mu.Lock()
	defer func() { s.mu.Unlock(); s.stop() }()
	s.start()
	for i := 0; i < stepsPerSchedule && s.violation == ""; i++ {
		if s.step(); s.oneIn(5) {
			continue // the next step comes before the controller has heard of this one
		}
		s.notify()
		if s.oneIn(5) {
			s.wait(pick(s.random, 10*time.Second, time.Minute, 5*time.Minute))
		}
	}
	s.converge()
}

func (s *simulation) newController() *controller.Controller {
	return controller.New(controller.Options{
		Owner: us, Repo: s.repo, Forge: s.repo, RequireMergedPR: true, Store: s.store, Metrics: s.metrics,
		Providers: map[string]provider.Provider{"p": s.providers[0].front, "q": s.providers[1].front},
		Cluster:   s.sources, DetectWAN: s.detectWAN, DeleteAfter: 2 * time.Minute,
		GitInterval: 4 * time.Minute, WANInterval: 4 * time.Minute,
	})
}

func (s *simulation) detectWAN(ctx context.Context, _ wanip.Family) (netip.Addr, error) {
	return answer(ctx, &s.sources.wan, &s.mu, func() netip.Addr {
		if last(s.wans) != s.wan {
			s.wans = append(s.wans, s.wan)
		}
		return netip.MustParseAddr(s.wan)
	})
}

func (s *simulation) start() {
	s.wans = append(s.wans, "")
	s.window.wan = len(s.wans) - 1
	ctx, cancel := context.WithCancel(context.Background())
	c, done := s.newController(), make(chan struct{})
	s.controller, s.stop = c, func() { cancel(); <-done }
	go func() { defer close(done); c.Run(ctx) }()
	s.notify()
}

// restart stops the controller wherever it is. A killed one cannot save its state on the way out.
func (s *simulation) restart(killed, loseState bool) {
	s.record("restart", fmt.Sprintf("killed %v, state lost %v", killed, loseState))
	for _, p := range s.providers {
		p.pass.troubled = true
	}
	if killed {
		s.store.set(down)
	}
	s.unlocked(s.stop)
	if s.store.set(s.outages["store"]); loseState {
		s.count("state lost")
		s.store.data = nil
	}
	// With no usable word from Git, it goes on from the last commit that it was able to save.
	var saved struct{ Commit gitsync.Hash }
	if json.Unmarshal(s.store.data, &saved) == nil && saved.Commit != "" {
		s.window.merged = min(s.window.merged, s.commits[saved.Commit])
	}
	if s.hearsGit() {
		s.window.merged = len(s.merged) - 1
	}
	s.start()
}

// hearsGit reports whether the newest merge has to be in force a moment after a webhook.
func (s *simulation) hearsGit() bool {
	return s.outages["Git"] == up && s.outages["forge"] == up && s.outages["store"] != hung && s.outages["WAN"] != hung &&
		!time.Now().Before(s.calmAt) && !last(s.merged).brokenPolicy
}

func (s *simulation) notify() {
	heard := s.hearsGit()
	s.controller.Wake()
	if s.wait(time.Second); heard {
		s.window.merged = len(s.merged) - 1
	}
}

func (s *simulation) wait(d time.Duration) {
	s.unlocked(func() { time.Sleep(d); synctest.Wait() })
	s.window.cluster, s.window.wan = len(s.clusters)-1, len(s.wans)-1
}

func (s *simulation) unlocked(do func()) { s.mu.Unlock(); defer s.mu.Lock(); do() }

// converge ends the faults. The controller must then publish what is wanted with no prompting and,
// once the files are mended and held changes approved, leave exactly that.
func (s *simulation) converge() {
	s.note("the faults end")
	for _, service := range slices.Sorted(maps.Keys(s.outages)) {
		s.setCondition(service, up)
	}
	for _, p := range s.providers {
		p.mishaps = nil
	}
	if cluster := last(s.clusters); cluster.unknown {
		s.publish(clusterState{addresses: cluster.addresses})
	}
	// After a direct push, the sets that are already as it says are left alone.
	if !last(s.merged).brokenPolicy && s.tip == last(s.merged) {
		s.await(false)
	}
	mended := s.tip.clone()
	mended.brokenPolicy, mended.approve, mended.approved = false, nil, nil
	for team, file := range mended.teams {
		file.broken, file.strategy = false, "FullSync"
		maps.DeleteFunc(file.entries, func(at slot, _ entry) bool { return mended.holder(at.label) != team })
	}
	s.merge(mended)
	s.notify()
	s.wait(3 * time.Minute) // a call may still hang
	if s.await(true); s.violation != "" {
		return
	}
	s.note("a new controller with no state makes one pass")
	s.unlocked(s.stop)
	s.store.data = nil
	lines := len(s.log)
	var status controller.Status
	s.unlocked(func() { status = s.newController().Once(context.Background()) })
	if len(status.Changes) > 0 || len(s.log) > lines {
		s.violate("the next plan is not empty: %v", status.Changes)
	}
}

// await gives the controller as long as its longest back-off to bring the zones to what is merged.
func (s *simulation) await(exact bool) {
	for deadline := time.Now().Add(90 * time.Minute); s.violation == ""; s.wait(150 * time.Second) {
		if exact && s.approve() {
			s.notify()
		}
		f := facts{last(s.merged), last(s.clusters), s.wan}
		shortfall := s.providers[0].shortfall(f, exact) + s.providers[1].shortfall(f, exact)
		if shortfall == "" && exact && len(s.controller.Status().Changes) > 0 {
			shortfall = "the status still shows changes"
		}
		if shortfall == "" {
			return
		}
		if time.Now().After(deadline) {
			s.violate("it does not converge: %s; %v", shortfall, s.controller.Status().Problems)
		}
	}
}

func (s *simulation) count(event string) { s.counts[event]++ }

func (s *simulation) note(format string, args ...any) {
	if s.violation == "" {
		s.log = append(s.log, logLine{time.Now(), format, args})
	}
}

func (s *simulation) record(event string, detail any) {
	s.count(event)
	s.note("%s: %v", event, detail)
}

func (s *simulation) violate(format string, args ...any) {
	if s.violation == "" {
		s.violation = fmt.Sprintf(format, args...)
	}
}

func (s *simulation) steps() string {
	var text strings.Builder
	for _, line := range s.log {
		fmt.Fprintf(&text, "%s %s\n", line.at.UTC().Format(time.TimeOnly), fmt.Sprintf(line.format, line.args...))
	}
	return text.String()
}

func (r *revision) String() string {
	f := r.files()
	return strings.ReplaceAll(fmt.Sprintf("\n%s\na.yaml: %s\nb.yaml: %s",
		strings.TrimSpace(f["_policy"]), strings.TrimSpace(f["a"]), strings.TrimSpace(f["b"])), "\n", "\n             ")
}
