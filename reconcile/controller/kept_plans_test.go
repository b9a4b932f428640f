package controller_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

var keptPlanSeeds = flag.Int("keptplans.seeds", 12, "how many seeds TestKeptPlansEqualFreshOnes runs")

// TestKeptPlansEqualFreshOnes opens random pull requests, and changes the sources and the zone at random. After each change,
// each pull request must show what a new one with the same files is told.
func TestKeptPlansEqualFreshOnes(t *testing.T) {
	kept, renewed := 0, 0
	for seed := range *keptPlanSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := newKeptPlans(w, uint64(seed))
				for range 12 {
					s.repo.takeHeads()
					event := s.changeSomething()
					w.wait(5 * time.Second)
					planned := len(slices.Compact(slices.Sorted(slices.Values(s.repo.takeHeads()))))
					kept, renewed = kept+len(s.pulls)-planned, renewed+planned
					s.compareWithNewPulls(event)
				}
			})
		})
	}
	t.Logf("%d plans were kept, and %d renewed", kept, renewed)
	if kept < renewed/4 {
		t.Error("too few plans were kept for the test to say much")
	}
}

// keptPlans is one run. Team a holds a.com, team c may add to the TXT at its apex, and team b points into it from b.com.
type keptPlans struct {
	*world
	random    *rand.Rand
	repo      *watchedRepo
	addresses map[string]string
	pulls     map[int]files
}

// Few names, so that the pull requests and the changes often meet.
var (
	hostsOfA = []string{"w", "x", "y", "z", "v.x", "lb.example.net"}
	someIPs  = []string{"192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4", "192.0.2.1 192.0.2.2"}
	someLBs  = []string{"lb.example.net", "lb.example.org", "lb.example.com", "w.a.com", "z.a.com"}
)

func (s *keptPlans) oneOf(choices ...string) string { return choices[s.random.IntN(len(choices))] }

func newKeptPlans(w *world, seed uint64) *keptPlans {
	s := &keptPlans{world: w, random: rand.New(rand.NewPCG(seed, 15)), addresses: map[string]string{}, pulls: map[int]files{}}
	ownership, limits := s.oneOf("shared", "exclusive"), provider.Limits{}
	switch seed % 4 {
	case 1:
		limits.Public = true
	case 2:
		quota := provider.Quota{Max: 8 + s.random.IntN(12)}
		limits.Quota = func(record.Name) provider.Quota { return quota }
	case 3:
		ownership, limits.Overlay, limits.NeedsLocalTarget = "exclusive", true, true
	}
	w.stop()
	w.p.memory = providertest.NewMemory(limits, "a.com")
	s.repo = w.watchMerges(time.Millisecond) // in real time, no plan is made in the very instant of a pass
	for range 4 {
		s.addresses[s.oneOf(hostsOfA...)] = s.oneOf(s.oneOf(someIPs...), s.oneOf(someIPs...), s.oneOf(someLBs...))
	}
	w.sources.setAddresses(s.addresses)

	inForce := declarations{records: map[string]string{"home": "from: wan"}, rule: s.oneOf("{kind: Ingress}", "{kind: Ingress}", ""), ownership: ownership}
	for range 3 {
		inForce.records[s.oneOf(hostsOfA...)] = s.someRecord()
	}
	w.land(inForce.files())
	if s.random.IntN(6) == 0 {
		inForce.strategy = "DryRun"
		w.land(inForce.files())
	}
	w.wait(10 * time.Minute)
	for range 8 {
		edit := s.edited(inForce).files()
		s.pulls[w.propose(edit, false)] = edit
	}
	w.notify()
	return s
}

// declarations is one version of the files.
type declarations struct {
	// records holds the rest of team a's record at each name.
	records                                              map[string]string
	rule, strategy, ownership, contribution, targetFromB string
}

func (d declarations) files() files {
	var records []string
	for _, name := range slices.Sorted(maps.Keys(d.records)) {
		records = append(records, fmt.Sprintf("{name: %q, %s}", strings.TrimSpace(name), d.records[name]))
	}
	f := files{
		"_policy": "zones: {a.com: {providers: p, ownership: " + d.ownership + "}, b.com: {providers: q}}\n" +
			"teams: {a: {names: a.com, namespaces: a}, b: {names: b.com}, c: {names: c.a.com, addTXT: [a.com]}}\n",
		"a": blockOfA(records...) + "    discover: [" + d.rule + "]\n",
	}
	if d.strategy != "" {
		f["a"] = "strategy: " + d.strategy + "\n" + f["a"]
	}
	if d.contribution != "" {
		f["c"] = blockOfA(`{name: "@", type: TXT, value: ` + d.contribution + "}")
	}
	if d.targetFromB != "" {
		f["b"] = "zones: {b.com: {records: [{name: www, type: CNAME, value: " + d.targetFromB + ".a.com}]}}"
	}
	return f
}

func (s *keptPlans) someRecord() string {
	return s.oneOf("type: A, value: 192.0.2.1", "type: A, value: 192.0.2.2, adopt: true", "from: wan", "from: wan, adopt: true", "type: TXT, value: hello",
		"from: ingress/a/"+s.oneOf(hostsOfA...), "type: CNAME, value: "+s.oneOf(hostsOfA...)+".a.com", "type: CNAME, value: "+s.oneOf(someLBs...),
		s.oneOf("type: NS, value: ns.example.net", "type: A, value: nonsense", "type: MX, value: 10 x.a.com", "type: AAAA, value: 2001:db8::1"))
}

func (s *keptPlans) edited(d declarations) declarations {
	d.records = maps.Clone(d.records)
	for range 1 + s.random.IntN(2) {
		switch name := s.oneOf(append(slices.Sorted(maps.Keys(d.records)), "home")...); s.random.IntN(16) {
		case 0:
			d.rule = s.oneOf("", "{kind: Ingress}", "{kind: Ingress, ttl: 60}", "{kind: Ingress, target: wan}")
		case 1:
			d.strategy, d.ownership = s.oneOf("DryRun", "FullSync"), s.oneOf(d.ownership, "exclusive")
		case 2:
			d.contribution = "verified"
		case 3:
			d.targetFromB = s.oneOf(hostsOfA...)
		case 4:
			d.records = map[string]string{"home": "from: wan"}
		case 5, 6, 7, 8:
			delete(d.records, name)
		case 9:
			d.records[name+" "] = "type: TXT, value: beside" // the space makes it a second record of that name
		default:
			d.records[s.oneOf(s.oneOf(hostsOfA...), s.oneOf("new", "@", "*", "*.example.net"))] = s.someRecord()
		}
	}
	return d
}

// changeSomething mostly moves an address, since those are the changes over which a plan is kept.
func (s *keptPlans) changeSomething() (event string) {
	host := s.oneOf(hostsOfA...)
	name := record.Name(host + ".a.com")
	switch kind := s.random.IntN(20); {
	case kind < 4:
		event = s.oneOf("198.51.100.1", "198.51.100.2", "192.0.2.1", "192.0.2.2", "10.0.0.1")
		s.changeWAN(event)
		return "the WAN IP is " + event
	case kind < 13:
		host = s.oneOf(append(slices.Sorted(maps.Keys(s.addresses)), host)...)
		if slices.Contains(someLBs, s.addresses[host]) {
			s.addresses[host] = s.oneOf(someLBs...)
		} else {
			s.addresses[host] = s.oneOf(someIPs...)
		}
	case kind == 13:
		s.addresses[host] = s.oneOf("", "127.0.0.1", "10.0.0.1", "2001:db8::2", s.oneOf(someLBs...))
	case kind == 14:
		delete(s.addresses, host)
	case kind == 15:
		s.sources.setIngresses(errors.New("forbidden"))
		return "the cluster fails"
	default:
		event = s.changeByHand(name)
		s.wait(5 * time.Minute)
		return event
	}
	s.sources.setAddresses(s.addresses)
	return fmt.Sprintf("the Ingress %s has %q", host, s.addresses[host])
}

func (s *keptPlans) changeByHand(name record.Name) (event string) {
	memory := s.p.memory
	set := record.NewSet(name, record.A, 300, strings.Fields(s.oneOf(someIPs...))...)
	switch s.random.IntN(7) {
	case 0:
		memory.Delete("a.com", set.Key())
		return "someone deletes " + string(name)
	case 1:
		request := reconcile.PinRequest{Target: reconcile.Target{Zone: "a.com", Provider: "p"}, Pin: reconcile.Pin{Name: name, Until: time.Now().Add(8 * time.Minute), Reason: "test"}}
		if _, err := request.Write(s.Context(), memory, memory.Sets("a.com")); err != nil {
			s.Fatal(err)
		}
		return "someone pins " + string(name)
	case 2:
		set = record.NewSet(name, record.NS, 300, "ns.example.org.")
	case 3:
		set = record.NewSet("a.com", record.TXT, 300, s.oneOf("verified", "other"))
	}
	memory.Put("a.com", set)
	return fmt.Sprint("someone writes ", set.Key(), set.Values)
}

// notCompared matches the commit, and the list of pending changes, for which alone a comment is not written again.
var notCompared = regexp.MustCompile("(?s)Commit `[0-9a-f]+`|\n<details><summary>Already pending.*?</details>\n")

func (s *keptPlans) compareWithNewPulls(event string) {
	s.Log(event)
	twins := map[int]int{}
	for _, number := range slices.Sorted(maps.Keys(s.pulls)) {
		twins[number] = s.propose(s.pulls[number], false)
	}
	s.notify()
	shown := func(number int) (comment string, status gitsync.Status) {
		head := s.head(number)
		s.locked(func() { comment, status = last(s.comments[number]), last(s.statuses[head]) })
		return notCompared.ReplaceAllString(comment, ""), status
	}
	for number, twin := range twins {
		comment, status := shown(number)
		wantComment, wantStatus := shown(twin)
		if comment != wantComment || status != wantStatus {
			s.Fatalf("with\n%s\nit shows %v\n%s\n\nbut a new one gets %v\n%s", s.pulls[number]["a"], status, comment, wantStatus, wantComment)
		}
		s.locked(func() { delete(s.open, twin) })
	}
	s.notify()
}
