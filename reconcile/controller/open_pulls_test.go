package controller_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// watchedRepo notes the trial merges, with one of which every plan begins.
type watchedRepo struct {
	*fakeForge
	// mergeTime is how long each takes.
	mergeTime time.Duration

	guard               sync.Mutex
	heads               []gitsync.Hash
	merging, mostAtOnce int
}

// watchMerges restarts the controller.
func (w *world) watchMerges(mergeTime time.Duration) *watchedRepo {
	repo := &watchedRepo{fakeForge: w.fakeForge, mergeTime: mergeTime}
	w.repo = repo
	w.restart()
	return repo
}

func (r *watchedRepo) Merge(tip, head gitsync.Hash) (gitsync.Merge, error) {
	r.guard.Lock()
	r.heads = append(r.heads, head)
	r.merging++
	r.mostAtOnce = max(r.mostAtOnce, r.merging)
	r.guard.Unlock()
	time.Sleep(r.mergeTime)
	r.guard.Lock()
	r.merging--
	r.guard.Unlock()
	return r.fakeForge.Merge(tip, head)
}

// takeHeads returns the heads that were merged since the last call.
func (r *watchedRepo) takeHeads() []gitsync.Hash {
	r.guard.Lock()
	defer r.guard.Unlock()
	heads := r.heads
	r.heads = nil
	return heads
}

// setAddresses gives the namespace a an Ingress for each name in a.com, with an IP address, a host name or, for "", neither.
func (s *sources) setAddresses(addresses map[string]string) {
	var objects []*render.Object
	for name, address := range addresses {
		object := &render.Object{Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: name}, Hosts: []string{name + ".a.com"}}
		for each := range strings.FieldsSeq(address) {
			if ip, err := netip.ParseAddr(each); err == nil {
				object.IPs = append(object.IPs, ip)
			} else {
				object.Hostnames = append(object.Hostnames, each)
			}
		}
		objects = append(objects, object)
	}
	slices.SortFunc(objects, func(a, b *render.Object) int { return strings.Compare(a.Ref.Name, b.Ref.Name) })
	s.mu.Lock()
	s.listing = render.Listing{Namespaces: map[string][]*render.Object{"a": objects}}
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (w *world) changeWAN(address string) {
	w.sources.setWAN(address)
	w.controller.DetectWAN()
	w.wait(5 * time.Second)
}

func blockOfA(records ...string) string {
	return "zones:\n  a.com:\n    records: [\n      " + strings.Join(records, ",\n      ") + "]\n"
}

func TestAMoveRenewsOnlyThePlansThatShowIt(t *testing.T) {
	const (
		apex, home = `{name: "@", from: wan}`, "{name: home, from: wan}"
		fixed      = "{name: fixed, type: A, value: 192.0.2.1}"
		rule       = "    discover: [{kind: Ingress}]\n"
	)
	pulls := map[string]string{
		"adds a record":       blockOfA("{name: blog, type: CNAME, value: blogs.example.net}", apex, home, fixed) + rule,
		"adds a TXT at apex":  blockOfA(apex, home, fixed, `{name: "@", type: TXT, value: hello}`) + rule,
		"follows the WAN":     blockOfA(apex, home, fixed, "{name: vpn, from: wan}") + rule,
		"stops following":     blockOfA(apex, fixed) + rule,
		"follows an Ingress":  blockOfA(apex, home, fixed, "{name: buy, from: ingress/a/shop}") + rule,
		"overrides shop":      blockOfA(apex, home, fixed, "{name: shop, type: A, value: 192.0.2.2}") + rule,
		"uncovers an Ingress": blockOfA(apex, home) + rule,
		"changes the rule":    blockOfA(apex, home, fixed) + "    discover: [{kind: Ingress, ttl: 60}]\n",
	}
	inWorld(t, func(w *world) {
		repo := w.watchMerges(0)
		addresses := map[string]string{"shop": "192.0.2.80", "api": "192.0.2.80", "fixed": "192.0.2.80", "cdn": "one.example.net"}
		w.sources.setAddresses(addresses)
		w.land(files{"a": blockOfA(apex, home, fixed) + rule})
		titles := map[gitsync.Hash]string{}
		for title, text := range pulls {
			titles[w.head(w.review(files{"a": text}))] = title
		}
		wantPlanned := func(event string, do func(), want ...string) {
			w.Helper()
			repo.takeHeads()
			do()
			w.wait(5 * time.Second)
			var got []string
			for _, head := range repo.takeHeads() {
				got = append(got, titles[head])
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				w.Errorf("%s: planned %q, want %q", event, got, want)
			}
		}
		move := func(name, address string) func() {
			return func() { addresses[name] = address; w.sources.setAddresses(addresses) }
		}
		wantPlanned("the WAN IP", func() { w.changeWAN("198.51.100.2") }, "changes the rule", "follows the WAN", "stops following")
		wantPlanned("an Ingress", move("api", "192.0.2.81"), "changes the rule")
		wantPlanned("a host name", move("cdn", "two.example.net"), "changes the rule")
		wantPlanned("a shown Ingress", move("shop", "192.0.2.82"), "changes the rule", "follows an Ingress", "overrides shop")
		wantPlanned("a covered Ingress", move("fixed", "192.0.2.83"), "changes the rule", "uncovers an Ingress")
		wantPlanned("two resyncs", func() { w.wait(10 * time.Minute) })
		w.wantLive("@=198.51.100.2 api=192.0.2.81 fixed home=198.51.100.2 shop=192.0.2.82")
	})
}

func TestAMoveAtAnotherNameCanShow(t *testing.T) {
	scenarios(t, map[string]func(*world){
		"in a plan id": func(w *world) {
			const home = "{name: home, from: wan}"
			w.land(files{"a": "strategy: DryRun\n" + blockOfA(home)})
			n := w.review(files{"a": "strategy: DryRun\n" + blockOfA(home, "{name: blog, type: A, value: 192.0.2.1}")})
			w.changeWAN("198.51.100.2")
			w.wantComment(n, 2, "198.51.100.2")
		},
		"in the quota": func(w *world) {
			w.stop()
			w.p.memory = providertest.NewMemory(provider.Limits{Quota: func(record.Name) provider.Quota { return provider.Quota{Max: 5} }}, "a.com")
			w.p.memory.Put("a.com", record.NewSet("other.a.com", record.A, 300, "192.0.2.8"))
			w.restart()
			n := w.review(teamA("new", "www"))
			w.wantComment(n, 1, "1 to create")
			w.p.memory.Put("a.com", record.NewSet("other.a.com", record.A, 300, "192.0.2.8", "192.0.2.9"))
			w.wait(5 * time.Minute)
			w.wantComment(n, 2, "does not fit")
		},
		"in a warning, although a conflict keeps it out of DNS": func(w *world) {
			w.p.memory.Put("a.com", record.NewSet("cdn.a.com", record.A, 300, "192.0.2.8"))
			w.sources.setAddresses(map[string]string{"cdn": "lb.example.net"})
			w.land(discovers)
			n := w.review(files{"a": blockOfA("{name: x, type: CNAME, value: cdn.a.com}") + "    discover: [{kind: Ingress}]\n"})
			w.sources.setAddresses(map[string]string{"cdn": "x.a.com"})
			w.wait(time.Second)
			w.wantComment(n, 2, "loop")
		},
	})
}

func TestAPlanUsesAFreshListing(t *testing.T) {
	handMade := record.NewSet("new.a.com", record.A, 300, "192.0.2.9")
	scenarios(t, map[string]func(*world){
		"it costs no request, also just after a write or just before a resync": func(w *world) {
			w.land(teamA("www", "x"))
			for _, pause := range []time.Duration{0, 4 * time.Minute} {
				w.wait(pause)
				reads := w.p.reads.count()
				n := w.review(teamA("new", "www"))
				w.amend(n, teamA("newer", "www"))
				w.notify()
				w.wantComment(n, 2, "newer.a.com", "delete  x.a.com")
				if reads = w.p.reads.count() - reads; reads != 0 {
					w.Errorf("%d reads", reads)
				}
			}
		},
		"a change made by hand shows after the next resync": func(w *world) {
			w.p.memory.Put("a.com", handMade)
			n := w.review(teamA("new", "www"))
			w.wantComment(n, 1, "1 to create")
			w.wait(5 * time.Minute)
			w.wantComment(n, 2, "already exists with other content")
		},
		"a merge before that overwrites nothing": func(w *world) {
			w.p.memory.Put("a.com", handMade)
			w.wantComment(w.land(teamA("new", "www")), 2, "already exists with other content")
			w.wantLive("new=192.0.2.9 www")
		},
		"not after a failed read": func(w *world) {
			w.p.reads.set(down)
			w.wait(5 * time.Minute)
			n := w.review(teamA("new", "www"))
			w.wantComment(n, 1, "could not be read")
			w.wantVerdict(w.head(n), gitsync.Pending)
		},
		"not while the resync is overdue": func(w *world) {
			w.p.reads.set(hung)
			w.wait(5 * time.Minute)
			w.p.reads.set(up)
			w.p.memory.Put("a.com", handMade)
			w.wantComment(w.review(teamA("new", "www")), 1, "already exists with other content")
		},
	})
}

func TestPlansTakeTurns(t *testing.T) {
	proposeMany := func(w *world, edit func(name string) files) (numbers []int) {
		for i := range 20 {
			numbers = append(numbers, w.propose(edit(fmt.Sprint("new", i)), false))
		}
		w.notify()
		return numbers
	}
	inA := func(name string) files { return teamA(name, "www") }
	inB := files{"b": zoneFile("b.com", "api", "www")}
	scenarios(t, map[string]func(*world){
		"two at a time": func(w *world) {
			repo := w.watchMerges(time.Second)
			numbers := proposeMany(w, inA)
			w.wait(time.Minute)
			for _, n := range numbers {
				w.wantComment(n, 1, "1 to create")
			}
			w.stop()
			if repo.mostAtOnce != 2 {
				w.Errorf("%d at once", repo.mostAtOnce)
			}
		},
		"a new head does not wait for renewals": func(w *world) {
			proposeMany(w, inA)
			w.watchMerges(time.Second)
			n := w.review(inB)
			w.wait(time.Second)
			w.wantComment(n, 1, "api")
		},
		"nor for another's provider": func(w *world) {
			w.p.reads.set(hung)
			w.wait(5 * time.Minute)
			proposeMany(w, inA)
			w.wantComment(w.review(inB), 1, "api")
		},
		"nor for another's fetch": func(w *world) {
			w.repo = unfetchable{fakeForge: w.fakeForge, stem: "a"}
			w.restart()
			proposeMany(w, inA)
			w.wantComment(w.review(inB), 1, "api")
		},
	})
}

// unfetchable lacks each head that changes one file, and its fetches hang.
type unfetchable struct {
	*fakeForge
	stem string
}

func (r unfetchable) Merge(tip, head gitsync.Hash) (gitsync.Merge, error) {
	merge, err := r.fakeForge.Merge(tip, head)
	if slices.Contains(merge.Touched, pathOf(r.stem)) {
		return gitsync.Merge{}, gitsync.ErrNotFetched
	}
	return merge, err
}

func (unfetchable) FetchRefs(ctx context.Context, _ []gitsync.Ref) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAMergeInAnotherFileCanLetAPullRequestDelete(t *testing.T) {
	// Each of two files is enough to hold back the deletion of www.a.com.
	for _, hindrance := range []string{"strategy: DryRun\n", "typo: []\n"} {
		inWorld(t, func(w *world) {
			const empty = "zones: {}\n"
			w.land(files{"a": hindrance + zoneFile("a.com"), "a/more": hindrance + empty})
			number := w.review(files{"a/more": empty})
			w.land(files{"a": zoneFile("a.com")})
			w.wantLive("www")
			comment := last(w.written(number))
			w.merge(number)
			w.wantLive("")
			if !strings.Contains(comment, "www.a.com") {
				w.Errorf("the plan did not show the deletion:\n%s", comment)
			}
		})
	}
}
