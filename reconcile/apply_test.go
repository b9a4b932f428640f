package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

func TestAwkwardNamesComeAndGo(t *testing.T) {
	label := strings.Repeat("l", 63)
	eachProvider(t, func(w *world) {
		for _, name := range []string{"@", "*.a", label, strings.Repeat(label+".", 3) + label[:55]} {
			w.want(w.sync(file(name+" A 192.0.2.1")), "create "+name+" A")
			w.want(w.sync(file()), "delete "+name+" A")
		}
		if left := w.Sets(zone); len(left) > 0 {
			w.Errorf("left behind: %v", left)
		}
	})
}

func TestRefusedRecordStopsNoOther(t *testing.T) {
	eachProvider(t, func(w *world) {
		w.sync(file(xA))
		w.want(w.sync(file("x CNAME f.net")), "delete x A; create x CNAME")
		w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
			if slices.ContainsFunc(edits, func(e provider.Edit) bool { return e.Key().Type == record.A }) {
				return provider.ErrRefused
			}
			return nil
		}
		w.want(w.sync(file("w TXT t", xA, "y TXT t")), "create w TXT; create x A failed; delete x CNAME failed; create y TXT; provider-limit; provider-limit")
		w.BeforeWrite = nil
		w.want(w.apply(w.plan()), "create x A; delete x CNAME")
	})
}

func TestSetMadeMeanwhileIsNotClaimed(t *testing.T) {
	eachProvider(t, func(w *world) {
		w.files["a"] = file(xA)
		plan := w.plan()
		w.Put(zone, set("x", "A", "192.0.2.2"))
		w.want(w.apply(plan), "create x A failed; conflict")
		w.want(w.sync(file()), "")
	})
}

func TestSetMadeDuringAChangeOfTypeIsNotClaimed(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file(xA))
	w.AfterWrite = func(_ record.Name, edits []provider.Edit) error {
		if edits[0].Key().Type == record.A {
			w.Put(zone, set("x", "CNAME", "theirs.net.")) // which also keeps the A from being put back
		}
		return nil
	}
	w.want(w.sync(file("x CNAME f.net")), "delete x A; create x CNAME failed; conflict")
	w.want(w.sync(file()), "")
}

func TestUndoPutsBackASetWhoseTTLCannotBeWritten(t *testing.T) {
	for listed, want := range map[uint32]uint32{0: 60, 7200: 3600} {
		w := newWorld(t, exclusive, provider.Limits{MinTTL: 60, MaxTTL: 3600})
		w.Put(zone, record.NewSet("x.e.com", record.A, listed, "192.0.2.1"))
		w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
			if edits[0].Key().Type == record.CNAME {
				return provider.ErrRefused
			}
			return nil
		}
		w.sync(file("x CNAME f.net"))
		if live := w.Sets(zone); len(live) != 1 || !live[0].Same(new(record.NewSet("x.e.com", record.A, want, "192.0.2.1"))) {
			t.Errorf("a set with the TTL %d has become %v", listed, live)
		}
	}
}

func TestReadBackDecides(t *testing.T) {
	w := newWorld(t, exclusive, provider.Limits{})
	w.AfterWrite = func(record.Name, []provider.Edit) error { return provider.ErrUnavailable }
	w.want(w.sync(file(xA)), "create x A")
	w.AfterWrite = func(record.Name, []provider.Edit) error {
		w.Put(zone, set("x", "A", "192.0.2.9"))
		return nil
	}
	w.want(w.sync(file("x A 192.0.2.2")), "update x A failed; not-converging")
}

func TestBatchesAreCutBySize(t *testing.T) {
	w := newWorld(t, exclusive, provider.Limits{Batch: provider.Batch{Budget: 60000, Cost: func(e provider.Edit) int { return len(e.After.Values[0]) }}})
	w.sync(file(numbered("n", 1001, "TXT "+strings.Repeat("t", 100))...))
	if sets, writes := len(w.Sets(zone)), len(w.Writes()); sets != 1001 || writes != 2 {
		t.Errorf("%d sets in %d writes", sets, writes)
	}
}

// randomRecords returns up to two sets at each of a few names. The guard never holds their deletion
// beside ballast.
func randomRecords(random *rand.Rand) (records []string) {
	shapes := [][]string{{}, {"A 192.0.2.%d"}, {"CNAME h%d.net."}, {"A 192.0.2.%d", "AAAA fd21::%d"}, {"ALIAS h%d.net.", "TXT t%d"}, {"NS h%d.net."}}
	for _, name := range []string{"x", "*.y", "z"} {
		for _, shape := range shapes[random.IntN(len(shapes))] {
			if !strings.HasPrefix(shape, "NS") || name != "*.y" {
				records = append(records, name+" "+fmt.Sprintf(shape, 1+random.IntN(2)))
			}
		}
	}
	return records
}

func TestAnyPlanConvergesFromAnyCut(t *testing.T) {
	modes := []string{"", exclusive}
	ballast := numbered("ballast", 6, "TXT t")
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 0))
		before, after := file(append(randomRecords(random), ballast...)...), file(append(randomRecords(random), ballast...)...)
		limits := provider.Limits{Batch: provider.Batch{Budget: []int{0, 3, 100}[seed%3]}}
		from, to := modes[seed/3%2], modes[seed/6%2]
		if from == exclusive {
			to = exclusive // sets made without marks are not ours in a shared zone
		}
		start := func(options string) *world {
			w := newWorld(t, "", limits)
			w.input.Owner = "other"
			w.sync(file("theirs A 192.0.2.1"))
			w.Put(zone, set("old", "TXT", "t"), set("y", "HINFO", "a b"))
			if to != exclusive {
				w.Put(zone, set("unmarked", "TXT", "t"))
			}
			w.input.Owner, w.files["_policy"] = "prod", policy(options)
			return w
		}
		fresh := start(to)
		foreign := fresh.Sets(zone)
		fresh.sync(after)
		for cut, more := 0, true; more; cut++ {
			w := start(from)
			w.sync(before)
			w.files["_policy"] = policy(to)
			limit := len(w.Writes()) + cut
			more = false
			w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
				for _, edit := range edits {
					if slices.ContainsFunc(foreign, func(s record.Set) bool { return s.Key() == edit.Key() }) {
						t.Fatalf("seed %d: the foreign %s is written", seed, edit.Key())
					}
				}
				if more = len(w.Writes()) >= limit; more {
					return provider.ErrAuth
				}
				return nil
			}
			w.sync(after)
			if w.BeforeWrite = nil; more {
				w.sync(after)
			}
			if plan := w.plan(); plan.Writes() || len(plan.Changes)+len(plan.Problems) > 0 || !reflect.DeepEqual(w.Sets(zone), fresh.Sets(zone)) {
				t.Fatalf("seed %d, cut after %d writes:\n%s%sleaves %v\nand plans %+v", seed, cut, before, after, w.Sets(zone), plan)
			}
		}
	}
}

func TestTakeOverFailsWhileTheOldMarkStays(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file(xA))
	w.input.Owner, w.files["_policy"] = "next", policy("takeOverFrom: prod, "+exclusive)
	w.BeforeWrite = func(record.Name, []provider.Edit) error { return provider.ErrRefused }
	w.want(w.sync(file(xA)), "adopt x A failed; provider-limit")
}

func TestPostponedCreationKeepsWhatItReplaces(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file(xA))
	w.files["a"] = file("x CNAME f.net", "y TXT t")
	w.want(w.apply(w.plan().Postpone(func(c *reconcile.Change) *record.Problem {
		if c.Type != record.CNAME {
			return nil
		}
		return &record.Problem{Code: record.CodeNotConverging}
	})), "delete x A failed; create x CNAME failed; create y TXT; not-converging")
}
