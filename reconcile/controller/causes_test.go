package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// withHistory lets the fake repository be walked, so that each merge has its commit.
type withHistory struct{ *fakeForge }

func (h withHistory) Link(hash gitsync.Hash) (link gitsync.Link, _ error) {
	h.locked(func() {
		link = gitsync.Link{Commit: gitsync.Commit{Hash: hash}, ChangesZones: true}
		if parent := h.commits[hash].parent; parent != "" {
			link.Parents = []gitsync.Hash{parent}
		}
	})
	return link, nil
}

func (h withHistory) IsAncestor(older, newer gitsync.Hash) (bool, error) {
	h.locked(func() {
		for newer != "" && newer != older {
			newer = h.commits[newer].parent
		}
	})
	return newer == older, nil
}

// pinByHand pins www for a quarter of an hour at another address, and returns the edit that unpins it.
func (w *world) pinByHand() provider.Edit {
	key := reconcile.PinKey("a.com", "www.a.com")
	text := fmt.Sprintf("v=zonegate1-pin name=www.a.com until=%s reason=outage", time.Now().Add(15*time.Minute).UTC().Format(time.RFC3339))
	pin := record.NewSet(key.Name, key.Type, 300, text)
	if err := w.p.memory.Write(w.Context(), "a.com", []provider.Edit{{After: &pin}}); err != nil {
		w.Fatal(err)
	}
	w.editByHand("www", "203.0.113.9")
	return provider.Edit{Before: &pin}
}

// fileA is team a's file, in which home follows the WAN IP. Each further record is given as "name=value".
func fileA(records ...string) files {
	list := []string{"{name: home, type: A, from: wan}"}
	for _, text := range records {
		name, value, _ := strings.Cut(text, "=")
		list = append(list, fmt.Sprintf("{name: %s, type: A, value: %s}", name, value))
	}
	return files{"a": fmt.Sprintf("zones: {a.com: {discover: {kind: Ingress}, records: [%s]}}\n", strings.Join(list, ", "))}
}

// editByHand changes the address of a live set.
func (w *world) editByHand(label, value string) {
	w.Helper()
	sets := w.p.memory.Sets("a.com")
	live := sets[slices.IndexFunc(sets, func(set record.Set) bool { return set.Name == record.Name(label+".a.com") })]
	edited := record.NewSet(live.Name, live.Type, live.TTL, value)
	if err := w.p.memory.Write(w.Context(), "a.com", []provider.Edit{{Before: &live, After: &edited}}); err != nil {
		w.Fatal(err)
	}
}

// journalOfA lists, oldest first, the changes made in a.com as "name before>after cause#pull".
func (w *world) journalOfA() (lines []string) {
	value := func(set *report.Set) string {
		if set == nil {
			return ""
		}
		return set.Values[0]
	}
	for _, apply := range slices.Backward(w.controller.Status().Applies) {
		for _, c := range apply.Changes {
			if c.Zone == "a.com" && c.Outcome == "applied" {
				line := fmt.Sprintf("%s %s>%s %s#%d", c.Name.Relative("a.com"), value(c.Before), value(c.After), apply.Cause, apply.Pull)
				lines = append(lines, strings.TrimSuffix(line, "#0"))
			}
		}
	}
	return lines
}

func TestEachChangeHasItsTrueCause(t *testing.T) {
	const resync = 6 * time.Minute
	www := func(value string) files { return fileA("www=" + value) }
	for name, test := range map[string]struct {
		do   func(w *world)
		want []string
	}{
		"a WAN move in the same pass as a merge": {
			func(w *world) {
				w.p.reads.set(down)
				w.land(www("192.0.2.2"))
				w.sources.setWAN("198.51.100.2")
				w.wait(resync)
				w.p.reads.set(up)
				w.wait(resync)
			},
			[]string{"home 198.51.100.1>198.51.100.2 wan", "www 192.0.2.1>192.0.2.2 merge#3"},
		},
		"retries across a restart and a later merge": {
			func(w *world) {
				w.p.writes.set(down)
				w.land(www("192.0.2.2"))
				w.editByHand("home", "203.0.113.9")
				w.wait(resync)
				w.restart()
				w.land(fileA("www=192.0.2.2", "new=192.0.2.3"))
				w.p.writes.set(up)
				w.wait(resync)
			},
			[]string{"home 203.0.113.9>198.51.100.1 drift", "new >192.0.2.3 merge#4", "www 192.0.2.1>192.0.2.2 merge#3"},
		},
		"hand edits while the controller is down": {
			func(w *world) {
				w.stop()
				w.editByHand("home", "203.0.113.9")
				w.editByHand("www", "203.0.113.9")
				w.editByHand("shop", "203.0.113.9")
				w.restart()
			},
			[]string{"home 203.0.113.9>198.51.100.1 drift", "shop 203.0.113.9>192.0.2.80 drift", "www 203.0.113.9>192.0.2.1 drift"},
		},
		"merges, a WAN move and a new object while the controller is down": {
			func(w *world) {
				w.stop()
				w.accept(w.propose(fileA("www=192.0.2.2", "one=192.0.2.3"), false))
				w.accept(w.propose(fileA("www=192.0.2.2", "one=192.0.2.4", "two=192.0.2.5"), false))
				w.sources.setWAN("198.51.100.2")
				w.sources.setIngresses(nil, "blog", "shop")
				w.restart()
			},
			[]string{
				"blog >192.0.2.80 source", "home 198.51.100.1>198.51.100.2 wan", "one >192.0.2.4 merge#4", "two >192.0.2.5 merge#4",
				"www 192.0.2.1>192.0.2.2 merge#3",
			},
		},
		"several pull requests in one poll, one of which removes a record": {
			func(w *world) {
				w.accept(w.propose(fileA(), false))
				w.accept(w.propose(fileA("one=192.0.2.3"), false))
				w.accept(w.propose(files{"b": zoneFile("b.com", "www", "api")}, false))
				w.notify()
			},
			[]string{"one >192.0.2.3 merge#4", "www 192.0.2.1> merge#3"},
		},
		"a deletion after its grace period, a merge and a restart": {
			func(w *world) {
				w.sources.setIngresses(nil)
				w.wait(10 * time.Second)
				w.land(www("192.0.2.2"))
				w.restart()
				w.wait(resync)
			},
			[]string{"shop 192.0.2.80> source", "www 192.0.2.1>192.0.2.2 merge#3"},
		},
		"a hand edit of what the last merge changed": {
			func(w *world) {
				w.land(www("192.0.2.2"))
				w.stop()
				w.editByHand("www", "192.0.2.1")
				w.restart()
			},
			[]string{"www 192.0.2.1>192.0.2.2 drift", "www 192.0.2.1>192.0.2.2 merge#3"},
		},
		"a rule that is removed": {
			func(w *world) {
				w.land(files{"a": strings.Replace(www("192.0.2.1")["a"], "discover: {kind: Ingress}, ", "", 1)})
			},
			[]string{"shop 192.0.2.80> merge#3"},
		},
		"an approval, beside another merge": {
			func(w *world) {
				w.land(www("192.0.2.2").headed("strategy: DryRun"))
				w.accept(w.propose(www("192.0.2.2").headed("strategy: DryRun\n"+w.approval()), false))
				w.accept(w.propose(files{"b": zoneFile("b.com", "www", "api")}, false))
				w.p.writes.set(down)
				w.notify()
				w.p.writes.set(up)
				w.wait(resync)
			},
			[]string{"www 192.0.2.1>192.0.2.2 approval#4"},
		},
		"a removal that comes with the mending of a file": {
			func(w *world) {
				w.land(files{"a": "zones: ["})
				w.land(fileA())
				w.wait(resync)
			},
			[]string{"www 192.0.2.1> merge#4"},
		},
		"a freeze that ends after a restart": {
			func(w *world) {
				until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
				w.land(files{"_policy": policy + "freeze: {until: " + until + "}\n"})
				w.land(www("192.0.2.2"))
				w.land(fileA("www=192.0.2.2", "new=192.0.2.3"))
				w.sources.setIngresses(nil, "blog", "shop")
				w.wait(resync)
				w.restart()
				w.wantLive("home=198.51.100.1 shop=192.0.2.80 www")
				w.wait(time.Hour)
			},
			[]string{"blog >192.0.2.80 source", "new >192.0.2.3 merge#5", "www 192.0.2.1>192.0.2.2 merge#4"},
		},
		"a pin that expires": {
			func(w *world) {
				w.pinByHand()
				w.wait(3 * resync)
			},
			[]string{"www 203.0.113.9>192.0.2.1 pin-expired"},
		},
		"a pin that is removed while the controller is down": {
			func(w *world) {
				unpin := w.pinByHand()
				w.wait(resync)
				w.stop()
				if err := w.p.memory.Write(w.Context(), "a.com", []provider.Edit{unpin}); err != nil {
					w.Fatal(err)
				}
				w.restart()
				w.editByHand("www", "203.0.113.8")
				w.wait(resync)
			},
			[]string{"www 203.0.113.8>192.0.2.1 drift", "www 203.0.113.9>192.0.2.1 pin-expired"},
		},
		"a state that is read late": {
			func(w *world) {
				w.stop()
				w.sources.setWAN("198.51.100.2")
				w.store.set(down)
				w.restart()
				w.store.set(up)
				w.wait(time.Minute)
				w.editByHand("www", "203.0.113.9")
				w.wait(resync)
				w.restart()
			},
			[]string{"home 198.51.100.1>198.51.100.2 wan", "www 203.0.113.9>192.0.2.1 drift"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.repo = withHistory{w.fakeForge}
				w.restart()
				w.sources.setIngresses(nil, "shop")
				w.land(www("192.0.2.1"))
				start := []string{"www >192.0.2.1 merge#1", "home >198.51.100.1 merge#2", "shop >192.0.2.80 merge#2"}
				test.do(w)
				got := w.journalOfA()
				if len(got) < len(start) || !slices.Equal(slices.Sorted(slices.Values(got[:len(start)])), slices.Sorted(slices.Values(start))) {
					w.Fatalf("the journal is %q, and should begin with %q", got, start)
				}
				if got = slices.Sorted(slices.Values(got[len(start):])); !slices.Equal(got, test.want) {
					w.Errorf("got %q\nwant %q", got, test.want)
				}
			})
		})
	}
}
