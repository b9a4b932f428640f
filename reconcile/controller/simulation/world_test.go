package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	gitInterval = 2 * time.Minute
	resync      = 10 * time.Minute
	// notice is how long the controller may take to act on something that it has been told.
	notice = 2 * time.Second
)

// world is all that surrounds the controller during one schedule.
type world struct {
	seed        uint64
	metrics     *metrics.Metrics
	deleteAfter time.Duration
	// zones leaves out the child zone.
	zones   []*zone
	labels  []string
	targets []*target
	dns     map[string]*dns

	// mu guards the rest, and all that the stand-ins have. The schedule holds it except while it lets time pass.
	mu     sync.Mutex
	random *rand.Rand
	serial int
	hosts  []*host
	byName map[record.Name]*host

	commits  map[gitsync.Hash]*commit
	tip      *commit
	pulls    []*pull
	merges   []*merge
	verdicts map[gitsync.Hash]gitsync.Status
	// linkLag and listLag are how late the forge is with the next merge.
	linkLag, listLag time.Duration
	listWasLate      bool

	cluster *cluster
	// wan is the true address, and detected is what the detectors have answered.
	wan      datum
	detected timeline
	store    *store
	outages  map[string]condition
	// calmAt is when the outages that have ended can no longer delay the controller.
	calmAt time.Time

	clone   *clone
	process *process
	// amnesia is true once a process has had to start without the newest state.
	amnesia bool
	// killedAfterMerge is true once a process has been killed so soon after a merge that its memories may be older.
	killedAfterMerge bool
	// resumedAt is when the controller was last restarted.
	resumedAt time.Time
	// repeatable keeps two events apart whose order the scheduler would decide; see cluster.Wait.
	repeatable bool
	guard      guardModel
	// judgedAt is when the status was last judged.
	judgedAt time.Time
	// later holds the second halves of steps.
	later []func()

	// planWrites counts those of forgeWrites that are to open pull requests.
	dnsWrites, forgeWrites, planWrites int
	counts                             map[string]int
	trace                              []traceLine
	violation                          string
}

// process is one run of the controller.
type process struct {
	*controller.Controller
	stop   func()
	killed bool
	// outdated is true if the state that it started from was not the newest.
	outdated bool
	// loadedAt and fetchedAt are when it first read the state and Git, or zero.
	loadedAt, fetchedAt time.Time
	// fetched is the tip as it last saw it, or nil.
	fetched *commit
	status  controller.Status
	// inForce lists the merges that its status has shown in force, oldest first.
	inForce []sighting
}

type sighting struct {
	at    time.Time
	merge *merge
}

func (w *world) start() {
	providers := map[string]provider.Provider{}
	for name, d := range w.dns {
		providers[name] = d.front
	}
	c := controller.New(controller.Options{
		Owner: us, Repo: w.clone, Forge: forge{w}, RequireMergedPR: true, Store: w.store, Providers: providers,
		Cluster: w.cluster, DetectWAN: w.detectWAN, DeleteAfter: w.deleteAfter,
		GitInterval: gitInterval, WANInterval: 4 * time.Minute, Resync: resync, Metrics: w.metrics,
	})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	w.process = &process{Controller: c, stop: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		c.Run(ctx)
	}()
}

// stateFate is what becomes of the saved state between two processes.
type stateFate string

const (
	kept     stateFate = "kept"
	restored stateFate = "restored from a backup"
	lost     stateFate = "lost"
)

// restart stops the controller wherever it is. A killed one cannot save on its way out, and a new pod has an empty clone.
func (w *world) restart(killed, newPod bool, fate stateFate) {
	w.stop(killed)
	w.resume(newPod, fate)
}

func (w *world) stop(killed bool) {
	w.note("the controller stops; killed: %v", killed)
	w.process.killed = killed
	if killed {
		w.forgetNewestHolds()
		w.killedAfterMerge = w.killedAfterMerge || time.Since(w.merges[len(w.merges)-1].at) < 2*notice
	}
	w.unlocked(w.process.stop)
	// A new process cannot know of the writes that a listing still lacks, so it starts only once there are none.
	for _, t := range w.targets {
		if len(t.earlier) > 0 {
			pause := time.Until(t.earlier[len(t.earlier)-1].until.Add(t.dns.lag))
			w.unlocked(func() { time.Sleep(pause) })
		}
	}
}

func (w *world) resume(newPod bool, fate stateFate) {
	w.record("start, with the state "+string(fate), "new pod: %v", newPod)
	w.resumedAt = time.Now()
	if newPod {
		w.clone = &clone{world: w, has: map[gitsync.Hash]*commit{}}
	}
	switch fate {
	case restored:
		old := pick(w, w.store.backups...)
		w.store.data, w.guard.mergesInBackup = old.data, max(w.guard.mergesInBackup, old.merges)
	case lost:
		w.store.data = nil
	case kept:
	}
	outdated := fate != kept || w.store.behind
	if outdated {
		w.amnesia = true
		w.forgetGuard(fate)
	}
	// An outdated state stays so until the controller has caught up with Git.
	outdated = outdated || w.process.outdated && w.process.newestInForce() != w.merges[len(w.merges)-1]
	w.start()
	w.process.outdated = outdated
	w.wait(0)
}

func (p *process) newestInForce() *merge {
	if len(p.inForce) == 0 {
		return nil
	}
	return p.inForce[len(p.inForce)-1].merge
}

// wait lets time pass, and then has the status judged.
func (w *world) wait(d time.Duration) {
	var status controller.Status
	w.unlocked(func() {
		time.Sleep(d)
		synctest.Wait()
		status = w.process.Status()
	})
	w.process.status = status
	w.judgeStatus(status)
}

// notify is a webhook, and the time to act on it.
func (w *world) notify() {
	w.process.Wake()
	w.wait(notice)
}

func (w *world) unlocked(do func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	do()
}

func (w *world) setCondition(service string, c condition) {
	before := w.outages[service]
	if before == c {
		return
	}
	w.outages[service] = c
	if c == up {
		w.note("%s is up", service)
	} else {
		w.record("outage of "+service, "%s", c)
	}
	recovery := 61 * time.Second // the longest pause before a retry
	if before == hung {
		recovery += 5 * time.Minute
	}
	if before != up {
		w.calmAt = latest(w.calmAt, time.Now().Add(recovery))
	}
	if service == clusterAPI {
		w.cluster.unknownSince = time.Now()
		w.cluster.publish()
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// traceLine is formatted only when the trace is needed.
type traceLine struct {
	at     time.Time
	format string
	args   []any
}

func (w *world) count(event string) { w.counts[event]++ }

func (w *world) note(format string, args ...any) {
	if w.violation == "" {
		w.trace = append(w.trace, traceLine{at: time.Now(), format: format, args: args})
	}
}

func (w *world) record(event, format string, args ...any) {
	w.count(event)
	w.note(event+": "+format, args...)
}

func (w *world) noteFiles(before, after *estate) { w.note("%s", fileDiff{before, after}) }

// fileDiff prints the lines that a commit adds and removes.
type fileDiff struct{ before, after *estate }

func (d fileDiff) String() string {
	var text strings.Builder
	only := func(sign string, in, other *estate) {
		others := map[string]bool{}
		for _, file := range other.files {
			for line := range strings.Lines(string(file.Data)) {
				others[file.Path+line] = true
			}
		}
		for _, file := range in.files {
			for line := range strings.Lines(string(file.Data)) {
				if !others[file.Path+line] {
					fmt.Fprintf(&text, "\n\t%s %s %s", sign, file.Path, strings.TrimSpace(line))
				}
			}
		}
	}
	only("-", d.before, d.after)
	only("+", d.after, d.before)
	return text.String()
}

// violate keeps the first violation, which ends the schedule.
func (w *world) violate(format string, args ...any) {
	if w.violation == "" {
		w.violation = fmt.Sprintf(format, args...)
		w.trace = append(w.trace, traceLine{at: time.Now(), format: "VIOLATION"})
	}
}

func (w *world) traceText() string {
	var text strings.Builder
	for _, line := range w.trace {
		fmt.Fprintf(&text, "%s %s\n", line.at.UTC().Format("15:04:05.000"), fmt.Sprintf(line.format, line.args...))
	}
	return text.String()
}
