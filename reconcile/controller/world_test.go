package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const policy = "zones: {a.com: {providers: p}, b.com: {providers: q}}\nteams: {a: {names: a.com, namespaces: a}, b: {names: b.com}}\n"

// world is all that surrounds a controller, in virtual time. Team a has a.com at p, and b has b.com at q.
type world struct {
	*testing.T
	*fakeForge
	sources    *sources
	store      *store
	p, q       *dns
	controller *controller.Controller
	stop       func()
	noCluster  bool
	// repo, if set, stands in front of the fake repository.
	repo controller.Repository
	// fronts holds the providers that the next controller is given: p and q, or what stands in front of them.
	fronts map[string]provider.Provider
	// remote holds further clusters.
	remote map[zones.ClusterName]controller.Cluster
}

// inWorld runs a test with a started controller, after the merge of pull request 1: a has www, and b has www.
func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			T: t, sources: &sources{changed: make(chan struct{}, 1)}, store: &store{}, stop: func() {},
			p:         &dns{memory: providertest.NewMemory(provider.Limits{}, "a.com")},
			q:         &dns{memory: providertest.NewMemory(provider.Limits{}, "b.com")},
			fakeForge: newFakeForge(),
		}
		w.fronts = map[string]provider.Provider{"p": w.p, "q": w.q}
		defer func() { w.stop() }()
		w.sources.setWAN("198.51.100.1")
		w.accept(w.propose(files{"_policy": policy, "a": zoneFile("a.com", "www"), "b": zoneFile("b.com", "www")}, false))
		w.restart()
		test(w)
	})
}

func (w *world) newController() *controller.Controller {
	options := controller.Options{
		Owner: "prod", Repo: w.fakeForge, Forge: w.fakeForge, RequireMergedPR: true, Store: w.store,
		Providers: w.fronts,
		Cluster:   w.sources, Remote: w.remote, DetectWAN: w.sources.detect, DeleteAfter: 2 * time.Minute,
	}
	if w.repo != nil {
		options.Repo = w.repo
	}
	if w.noCluster {
		options.Cluster = nil
	}
	return controller.New(options)
}

func (w *world) restart() {
	w.stop()
	ctx, cancel := context.WithCancel(w.Context())
	c, done := w.newController(), make(chan struct{})
	w.controller, w.stop = c, func() { cancel(); <-done }
	go func() { defer close(done); c.Run(ctx) }()
	w.wait(time.Second)
}

func (w *world) wait(d time.Duration) { time.Sleep(d); synctest.Wait() }

// notify is a webhook, and a moment to act on it.
func (w *world) notify() { w.controller.Wake(); w.wait(time.Second) }

func (w *world) review(edit files) int {
	number := w.propose(edit, false)
	w.notify()
	return number
}

func (w *world) merge(number int) { w.accept(number); w.notify() }

func (w *world) land(edit files) int {
	number := w.review(edit)
	w.merge(number)
	return number
}

// zoneFile declares an A record for each name.
func zoneFile(zone string, names ...string) string {
	var records []string
	for _, name := range names {
		records = append(records, fmt.Sprintf("{name: %s, type: A, value: 192.0.2.1}", name))
	}
	return fmt.Sprintf("zones: {%s: {records: [%s]}}\n", zone, strings.Join(records, ", "))
}

func teamA(names ...string) files { return files{"a": zoneFile("a.com", names...)} }

func (f files) headed(line string) files { return files{"a": line + "\n" + f["a"]} }

// wantLive compares the A sets of a.com, each as its name and, unless that is 192.0.2.1, "=" and its value.
func (w *world) wantLive(want string) {
	w.Helper()
	var got []string
	for _, set := range w.p.memory.Sets("a.com") {
		if set.Type == "A" {
			got = append(got, strings.TrimSuffix(set.Name.Relative("a.com")+"="+set.Values[0], "=192.0.2.1"))
		}
	}
	if got := strings.Join(got, " "); got != want {
		w.Fatalf("live: got %q, want %q; %v", got, want, w.controller.Status().Problems)
	}
}

func (w *world) written(number int) (texts []string) {
	w.locked(func() { texts = slices.Clone(w.comments[number]) })
	return texts
}

func (w *world) wantComment(number, writes int, parts ...string) {
	w.Helper()
	texts := w.written(number)
	if len(texts) != writes || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(last(texts), part) }) {
		w.Fatalf("want %d writes, the last with %q; got %d:\n%s", writes, parts, len(texts), strings.Join(texts, "\n=====\n"))
	}
}

func (w *world) wantVerdict(hash gitsync.Hash, want gitsync.Verdict) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := w.statuses[hash]; len(got) != 1 || got[0].Verdict != want {
		w.Errorf("want one status, %s; got %v", want, got)
	}
}

func (w *world) head(number int) (hash gitsync.Hash) {
	w.locked(func() { hash = w.open[number].Head })
	return hash
}

func (w *world) wantProblem(code record.Code, want bool) {
	w.Helper()
	problems := w.controller.Status().Problems
	if slices.ContainsFunc(problems, func(p record.Problem) bool { return p.Code == code }) != want {
		w.Fatalf("want %s to be %v in %v", code, want, problems)
	}
}

// approval is the line that approves team a's held changes.
func (w *world) approval() string {
	return fmt.Sprintf("approve: [%q]", w.controller.Status().Teams[0].PlanID)
}
