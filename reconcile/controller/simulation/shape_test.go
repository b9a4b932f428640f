package simulation

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/record"
)

// shape is the size of a world. The first team has up to sets declared names and up to objects Ingresses in each zone.
type shape struct {
	name                        string
	zones, teams, sets, objects int
	steps                       int
}

// shapeOf makes the large worlds rare, since they cost the most. It spaces them evenly, so that a short run has each.
func shapeOf(seed uint64) shape {
	switch {
	case seed%2000 == 107:
		return shape{name: "hundreds of zones", zones: 260, teams: 1, sets: 3, steps: 3}
	case seed%200 == 11:
		return shape{name: "hundreds of sets", zones: 1, teams: 2, sets: 350, objects: 60, steps: 6}
	case seed%200 == 13:
		return shape{name: "many zones and teams", zones: 14, teams: 8, sets: 4, objects: 1, steps: 8}
	}
	return shape{name: "small", zones: []int{1, 2, 1, 3, 2}[seed%5], teams: 2, sets: 5, objects: 5, steps: 8}
}

// emptyWorld has no zone and no commit yet.
func emptyWorld(seed uint64, counts map[string]int, shared *metrics.Metrics) *world {
	w := &world{
		seed: seed, metrics: shared, random: rand.New(rand.NewPCG(seed, 0)), counts: counts,
		dns: map[string]*dns{}, byName: map[record.Name]*host{}, outages: map[string]condition{},
		commits: map[gitsync.Hash]*commit{}, verdicts: map[gitsync.Hash]gitsync.Status{},
		guard: guardModel{shown: map[cause][]deletion{}},
	}
	w.store = &store{world: w, backups: []backup{{}}}
	w.cluster = &cluster{world: w, changed: make(chan struct{}, 1)}
	w.clone = &clone{world: w, has: map[gitsync.Hash]*commit{}}
	w.wan = w.newAddress()
	w.cluster.edge.set(w.newAddress())
	return w
}

func randomWorld(seed uint64, counts map[string]int, shared *metrics.Metrics) *world {
	w, size := emptyWorld(seed, counts, shared), shapeOf(seed)
	w.deleteAfter = pick(w, 0, 30*time.Second, 2*time.Minute)
	w.record("world: "+size.name, "deleteAfter %s", w.deleteAfter)
	w.addZones(size)
	w.mergeFirst(w.populate(size))
	return w
}

// mergeFirst begins the branch with an empty commit, and merges the first files onto it.
func (w *world) mergeFirst(files edit) {
	empty := &estate{zones: w.zones, teams: map[string]team{}, holders: map[string]string{}, records: map[*host]declaration{}}
	w.tip = w.newCommit(nil, empty, 0, nil)
	w.accept(w.propose(files, false), squash)
	w.cluster.publish()
}

func (w *world) addZones(size shape) {
	for i := range size.zones {
		z := &zone{
			name:       record.Name(fmt.Sprintf("z%d.com", i)),
			providers:  pick(w, []string{"p"}, []string{"p"}, []string{"q"}, []string{"p", "q"}),
			exclusive:  w.oneIn(5),
			maxDeletes: pick(w, 2, 4, 10, 10),
		}
		w.zones = append(w.zones, z)
		w.addTargets(z, size)
	}
	parent := w.zones[0]
	parent.child = &zone{name: childLabel + "." + parent.name, providers: parent.providers[:1], maxDeletes: parent.maxDeletes}
	w.addTargets(parent.child, size)
}

func (w *world) addTargets(z *zone, size shape) {
	for _, name := range z.providers {
		if w.dns[name] == nil {
			budget := pick(w, 0, 8, 100, 100)
			d := &dns{
				world: w, name: name, targets: map[record.Name]*target{},
				memory:  providertest.NewMemory(provider.Limits{Batch: provider.Batch{Budget: budget}}),
				latency: pick(w, 0, 0, 40*time.Millisecond, 400*time.Millisecond),
			}
			if size.name == "small" && w.oneIn(6) {
				d.lag = pick(w, time.Second, 5*time.Second)
			}
			d.offer(pick(w, partialtest.Cheapest...))
			if d.cheapest == partialtest.Names {
				d.prompt = pick(w, "", partialtest.Names, partialtest.Listing)
			}
			w.note("%s has batches of %d, replies in %s, offers a %s, and reads %s late except for %q", name, budget, d.latency, d.cheapest, d.lag, d.prompt)
			w.dns[name] = d
		}
		t := &target{zone: z, dns: w.dns[name], sets: map[*host]*liveSet{}, marks: map[record.Key]string{}}
		t.dns.memory.Put(z.name)
		t.dns.targets[z.name] = t
		w.targets = append(w.targets, t)
	}
}

// populate creates the first objects, and returns the edit that makes the first files.
func (w *world) populate(size shape) edit {
	teams, holders, records := map[string]team{}, map[string]string{}, map[*host]declaration{}
	for i := range size.teams {
		label := string(rune('a' + i))
		w.labels = append(w.labels, label)
		holders[label] = "team-" + label
		teams["team-"+label] = team{maxDeletes: pick(w, 0, 3, 5), discovers: size.objects > 0 && !w.oneIn(3+3*i), ephemeral: w.oneIn(2)}
	}
	if size.name == "hundreds of zones" && w.seed%4000 < 2000 {
		teams["team-a"] = team{maxDeletes: 10_000} // or that limit would hold the deletions whatever the state says
	}
	holders[spare] = "team-" + pick(w, w.labels...)
	w.labels = append(w.labels, spare)
	if w.oneIn(3) {
		holders[apex], teams["top"] = "top", team{}
	}
	for _, z := range w.zones {
		for i, label := range w.labels {
			sets, objects := size.sets-w.random.IntN(size.sets/2+1), w.random.IntN(size.objects+1)
			switch {
			case size.objects == 0:
				sets = size.sets * (1 - min(i, 1))
			case i > 0:
				sets, objects = w.random.IntN(4), w.random.IntN(2)
			}
			for range sets {
				records[w.newHost("r", label, z)] = w.newDeclaration()
			}
			for range objects {
				w.newObject(label, z, w.oneIn(5))
			}
		}
	}
	return func(e *estate) { e.teams, e.holders, e.records = teams, holders, records }
}

func (w *world) newHost(kind, label string, parent *zone) *host {
	w.serial++
	return w.addHost(&host{name: record.Name(fmt.Sprintf("%s%d.%s.%s", kind, w.serial, label, parent.name)), label: label, parent: parent})
}

func (w *world) addHost(h *host) *host {
	w.hosts = append(w.hosts, h)
	w.byName[h.name] = h
	return h
}

func (w *world) newObject(label string, parent *zone, preview bool) *host {
	w.serial++
	leaf := fmt.Sprint("o", w.serial)
	if preview {
		leaf += ".preview"
	}
	h := &host{name: record.Name(leaf+"."+label+".") + parent.name, label: label, parent: parent, object: &timeline{}, preview: preview}
	h.object.set(w.newAddress())
	return w.addHost(h)
}

// newAddress never repeats itself, so that a value shows where it came from.
func (w *world) newAddress() datum {
	w.serial++
	return datum{typ: record.A, value: fmt.Sprintf("11.%d.%d.%d", w.serial>>16, w.serial>>8&255, w.serial&255)}
}

func (w *world) newDeclaration() declaration {
	switch w.random.IntN(12) {
	case 0:
		return declaration{from: fromWAN}
	case 1:
		return declaration{from: fromEdge}
	case 2:
		w.serial++
		return declaration{datum: datum{typ: record.CNAME, value: fmt.Sprintf("host%d.example.net.", w.serial)}}
	}
	return declaration{datum: w.newAddress()}
}
