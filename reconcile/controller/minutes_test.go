package controller_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The tests in this file take minutes of virtual time, with a real Git repository.

// lateForge has no open pull requests, and links each merge to its commit only from a given time.
type lateForge struct {
	mu     sync.Mutex
	merges []lateMerge
}

type lateMerge struct {
	gitsync.Merged
	linked time.Time
}

func (f *lateForge) linked() (merges []gitsync.Merged) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, merge := range f.merges {
		if !time.Now().Before(merge.linked) {
			merges = append(merges, merge.Merged)
		}
	}
	return merges
}

func (f *lateForge) MergedPull(_ context.Context, commit gitsync.Hash) (*gitsync.Pull, error) {
	for _, merge := range f.linked() {
		if merge.Commit == commit {
			return &merge.Pull, nil
		}
	}
	return nil, nil
}

func (*lateForge) OpenPulls(context.Context) ([]gitsync.Pull, error)             { return nil, nil }
func (*lateForge) Queued(context.Context) ([]gitsync.Ref, error)                 { return nil, nil }
func (*lateForge) Comment(context.Context, int) (string, error)                  { return "", nil }
func (*lateForge) SetComment(context.Context, int, string) error                 { return nil }
func (*lateForge) SetStatus(context.Context, gitsync.Hash, gitsync.Status) error { return nil }

// lateLister also has a list of merges, which is just as late.
type lateLister struct{ *lateForge }

func (f lateLister) RecentMerges(context.Context, time.Time) ([]gitsync.Merged, error) {
	return f.linked(), nil
}

// slowClone is a repository whose first clone makes steady progress for some time. A clone that is ended begins again.
type slowClone struct {
	*gitsync.Repo
	takes  time.Duration
	begun  atomic.Int32
	cloned atomic.Bool
}

func (s *slowClone) Fetch(ctx context.Context) (gitsync.Hash, error) {
	if !s.cloned.Load() {
		s.begun.Add(1)
		if err := delay.Sleep(ctx, s.takes); err != nil {
			return "", err
		}
		s.cloned.Store(true)
	}
	return s.Repo.Fetch(ctx)
}

// numberedIngresses is a cluster with the Ingresses h0, h1 and so on in the namespace a.
type numberedIngresses struct {
	count   atomic.Int32
	changed chan struct{}
}

func (*numberedIngresses) Watch([]zones.Kind)         {}
func (*numberedIngresses) Wait(context.Context)       {}
func (c *numberedIngresses) Changed() <-chan struct{} { return c.changed }

func (c *numberedIngresses) Snapshot() render.Cluster {
	var objects []*render.Object
	for i := range c.count.Load() {
		name := fmt.Sprint("h", i)
		objects = append(objects, &render.Object{
			Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: name}, Hosts: []string{name + ".a.com"},
			IPs: []netip.Addr{netip.MustParseAddr("192.0.2.80")},
		})
	}
	return render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": objects}}}
}

// site is one installation, in which team a has a.com.
type site struct {
	*testing.T
	origin  *gittest.Repo
	clone   *slowClone
	forge   *lateForge
	cluster *numberedIngresses
	dns     *providertest.Memory
	options controller.Options
	running *controller.Controller
	stop    func()
}

// newClonedRepo returns an empty repository, and a clone that follows it.
func newClonedRepo(t *testing.T) (*gittest.Repo, *gitsync.Repo) {
	origin, err := gittest.Init(t.TempDir(), "main")
	if err != nil {
		t.Fatal(err)
	}
	clone, err := gitsync.Open(gitsync.Options{URL: origin.Path(), CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { clone.Close() })
	return origin, clone
}

// atSite runs a test in virtual time. The policy is merged, and the controller is not started yet.
func atSite(t *testing.T, test func(s *site)) {
	synctest.Test(t, func(t *testing.T) {
		origin, clone := newClonedRepo(t)
		s := &site{
			T: t, origin: origin, clone: &slowClone{Repo: clone}, forge: &lateForge{}, stop: func() {},
			cluster: &numberedIngresses{changed: make(chan struct{}, 1)}, dns: providertest.NewMemory(provider.Limits{}, "a.com"),
		}
		defer func() { s.stop() }()
		s.options = controller.Options{
			Owner: "prod", Repo: s.clone, Forge: s.forge, RequireMergedPR: true, Store: controller.FileStore(t.TempDir() + "/state.json"),
			Providers: map[string]provider.Provider{"p": s.dns}, Cluster: s.cluster, DeleteAfter: 2 * time.Minute,
		}
		s.merge("zones/_policy.yaml", "zones: {a.com: {providers: p}}\nteams: {a: {names: a.com, namespaces: a}}\n", 0)
		test(s)
	})
}

func (s *site) restart() {
	s.stop()
	ctx, cancel := context.WithCancel(s.Context())
	c, done := controller.New(s.options), make(chan struct{})
	s.running, s.stop = c, func() { cancel(); <-done }
	go func() { defer close(done); c.Run(ctx) }()
	s.wait(time.Second)
}

func (s *site) wait(d time.Duration) { time.Sleep(d); synctest.Wait() }

func (s *site) push(path, text string) gitsync.Hash {
	s.Helper()
	commit, err := s.origin.Commit("main", "", "Change "+path, map[string]string{path: text})
	if err != nil {
		s.Fatal(err)
	}
	return commit
}

// merge squashes a pull request, which the forge links to its commit after a lag.
func (s *site) merge(path, text string, lag time.Duration) {
	s.Helper()
	commit := s.push(path, text)
	s.forge.mu.Lock()
	defer s.forge.mu.Unlock()
	pull := gitsync.Pull{Number: len(s.forge.merges) + 1, Head: commit}
	s.forge.merges = append(s.forge.merges, lateMerge{Merged: gitsync.Merged{Pull: pull, Commit: commit}, linked: time.Now().Add(lag)})
}

// live lists the names of the A sets.
func (s *site) live() (names []string) {
	for _, set := range s.dns.Sets("a.com") {
		if set.Type == record.A {
			names = append(names, set.Name.Relative("a.com"))
		}
	}
	return names
}

func TestVanishingIngressesAreHeldAtAnyPace(t *testing.T) {
	for name, test := range map[string]struct {
		pause    time.Duration
		restarts bool
		// mayGo is how many sets may be deleted before the hold. It is none while all the objects go within one
		// grace period, and otherwise the zone's maxDeletes.
		mayGo int
	}{
		"five a second, as kubectl goes": {pause: 200 * time.Millisecond},
		"one a second":                   {pause: time.Second},
		"one a minute":                   {pause: time.Minute, mayGo: 10},
		"one a minute, with restarts":    {pause: time.Minute, mayGo: 10, restarts: true},
	} {
		t.Run(name, func(t *testing.T) {
			atSite(t, func(s *site) {
				s.cluster.count.Store(60)
				s.merge("zones/a.yaml", "zones: {a.com: {discover: {kind: Ingress}}}\n", 0)
				s.restart()
				if live := len(s.live()); live != 60 {
					s.Fatalf("%d sets are live at the start", live)
				}
				for i := range 60 {
					s.cluster.count.Add(-1)
					s.cluster.changed <- struct{}{}
					s.wait(test.pause)
					if test.restarts && i%4 == 3 {
						s.restart()
					}
				}
				s.wait(time.Hour)
				team, live := s.running.Status().Teams[0], len(s.live())
				if live < 60-test.mayGo || team.Held != live {
					s.Fatalf("%d of 60 sets are live, and the team is %s with %d held", live, team.Health, team.Held)
				}

				s.merge("zones/a/approval.yaml", fmt.Sprintf("approve: [%q]\nzones: {}\n", team.PlanID), 0)
				s.wait(time.Minute)
				if live := s.live(); len(live) > 0 {
					s.Errorf("%v are live after the approval", live)
				}
			})
		})
	}
}

func TestMergeThatIsLinkedMinutesLateIsApplied(t *testing.T) {
	for _, listsMerges := range []bool{false, true} {
		for _, pushed := range []string{"apps/image.yaml", "zones/a/pushed.yaml"} {
			t.Run(fmt.Sprintf("list of merges %v, push to %s", listsMerges, pushed), func(t *testing.T) {
				atSite(t, func(s *site) {
					s.options.GitInterval = 5 * time.Second
					if listsMerges {
						s.options.Forge = lateLister{s.forge}
					}
					s.restart()
					s.merge("zones/a.yaml", "zones: {a.com: {records: {name: merged, type: A, value: 192.0.2.1}}}\n", 200*time.Second)
					s.wait(10 * time.Second)
					s.push(pushed, "zones: {a.com: {records: {name: pushed, type: A, value: 192.0.2.66}}}\n")
					s.wait(189 * time.Second)
					if live := s.live(); len(live) > 0 {
						s.Errorf("%v are live before the forge has linked anything", live)
					}
					s.wait(10 * time.Minute)
					problems := s.running.Status().Problems
					if live := s.live(); !slices.Equal(live, []string{"merged"}) {
						s.Errorf("%v are live, want only the merged record; %v", live, problems)
					}
					warned := slices.ContainsFunc(problems, func(p record.Problem) bool { return p.Code == record.CodeDirectPush })
					if warned != strings.HasPrefix(pushed, "zones/") {
						s.Errorf("only a push to the directory is to be warned of; got %v", problems)
					}
				})
			})
		}
	}
}

func TestLongFirstCloneFinishes(t *testing.T) {
	atSite(t, func(s *site) {
		s.merge("zones/a.yaml", "zones: {a.com: {records: {name: www, type: A, value: 192.0.2.1}}}\n", 0)
		s.clone.takes = 20 * time.Minute
		s.restart()
		s.wait(21 * time.Minute)
		if live, begun := s.live(), s.clone.begun.Load(); len(live) != 1 || begun != 1 {
			s.Errorf("the clone was begun %d times, and %v are live", begun, live)
		}
	})
}
