package controller_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// countedHost counts the reads of a provider by their kind.
type countedHost struct {
	*providertest.Memory
	t           *testing.T
	hasVersions bool

	mu       sync.Mutex
	requests requests
	// late, if set, is what whole listings show.
	late []record.Set
}

type requests map[partialtest.Request]int

func (h *countedHost) Misused(err error) { h.t.Error(err) }

func (h *countedHost) Look(ctx context.Context, zone record.Name, request partialtest.Request) (partialtest.Snapshot, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if request != partialtest.Version {
		h.requests[request]++
	}
	if request == partialtest.Listing && h.late != nil {
		return partialtest.Snapshot{Sets: slices.Clone(h.late)}, nil
	}
	if !h.hasVersions {
		return partialtest.Snapshot{Sets: h.Sets(zone)}, nil
	}
	version, err := h.Version(ctx, zone)
	return partialtest.Snapshot{Version: version, Sets: h.Sets(zone)}, err
}

func (h *countedHost) listLate(sets []record.Set) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.late = sets
}

// take returns the counts since it was last called.
func (h *countedHost) take() requests {
	h.mu.Lock()
	defer h.mu.Unlock()
	counted := h.requests
	h.requests = requests{}
	return counted
}

func (h *countedHost) want(want requests) {
	h.t.Helper()
	if got := h.take(); !maps.Equal(got, want) {
		h.t.Errorf("got the requests %v, want %v", got, want)
	}
}

const homeRecord = "{name: home, type: A, from: wan}, "

// readingInPart restarts the controller with a provider that has a partial read. a.com then has home, which follows the WAN IP, and www.
func (w *world) readingInPart(cheapest partialtest.Request) *countedHost {
	host := &countedHost{Memory: w.p.memory, t: w.T, hasVersions: cheapest == partialtest.Changes, requests: requests{}}
	w.land(recordsOfA(homeRecord + "{name: www, type: A, value: 192.0.2.1}"))
	w.fronts["p"] = partialtest.New(host, cheapest)
	w.restart()
	host.take()
	return host
}

func (w *world) moveWAN(address string) {
	w.sources.setWAN(address)
	w.controller.DetectWAN()
	w.wait(time.Second)
}

func TestOneChangeReadsOnlyItsNames(t *testing.T) {
	inWorld(t, func(w *world) {
		host := w.readingInPart(partialtest.Names)
		w.moveWAN("198.51.100.2")
		host.want(requests{partialtest.Names: 4}) // the name, its mark and its pin, and then the name again

		number := w.review(recordsOfA(homeRecord + "{name: www, type: A, value: 192.0.2.2}"))
		host.take()
		w.merge(number)
		host.want(requests{partialtest.Names: 4})
		w.wantLive("home=198.51.100.2 www=192.0.2.2")
	})
}

func TestOneChangeReadsOnlyWhatHasChanged(t *testing.T) {
	inWorld(t, func(w *world) {
		host := w.readingInPart(partialtest.Changes)
		w.moveWAN("198.51.100.2")
		host.want(requests{partialtest.Changes: 2})
		w.wantLive("home=198.51.100.2 www")
	})
}

func TestResyncListsTheWholeZoneHoweverBusyItIs(t *testing.T) {
	for _, cheapest := range []partialtest.Request{partialtest.Names, partialtest.Changes} {
		inWorld(t, func(w *world) {
			host := w.readingInPart(cheapest)
			w.editByHand("www", "192.0.2.99")
			for i := range 40 {
				w.moveWAN(fmt.Sprint("198.51.100.", 10+i))
				w.wait(30 * time.Second)
			}
			w.wantLive("home=198.51.100.49 www")
			if listings := host.take()[partialtest.Listing]; listings != 4 {
				t.Errorf("with a %s, 20 minutes had %d whole listings, want one every 5", cheapest, listings)
			}
		})
	}
}

func TestSpotCheck(t *testing.T) {
	wantListing := func(w *world, host *countedHost) {
		w.Helper()
		if host.take()[partialtest.Listing] == 0 {
			w.Error("the zone was not listed whole")
		}
	}
	scenarios(t, map[string]func(*world){
		"is not enough for a deletion": func(w *world) {
			host := w.readingInPart(partialtest.Names)
			number := w.review(recordsOfA(homeRecord))
			host.take()
			w.merge(number)
			wantListing(w, host)
			w.wantLive("home=198.51.100.1")
		},
		"nor is a read-back, which shows another owner's new set without its mark": func(w *world) {
			w.readingInPart(partialtest.Names)
			w.land(files{"_policy": strings.Replace(policy, "providers: p", "providers: p, ownership: exclusive", 1)})
			number := w.review(recordsOfA(homeRecord + "{name: new, type: A, value: 192.0.2.1}"))
			theirs := record.NewSet("new.a.com", record.TXT, 300, "theirs")
			// The address that moves makes the pass hand its listing on to the next, with the deletion of www still to do.
			meanwhile := sync.OnceFunc(func() {
				w.p.memory.Put("a.com", theirs, markFor("staging", theirs.Key()))
				w.sources.setWAN("198.51.100.2")
				w.controller.DetectWAN()
				time.Sleep(100 * time.Millisecond)
			})
			w.p.memory.BeforeWrite = func(record.Name, []provider.Edit) error { meanwhile(); return nil }
			w.merge(number)
			w.wantLive("home=198.51.100.2 new")
			if !slices.ContainsFunc(w.p.memory.Sets("a.com"), func(set record.Set) bool { return set.Key() == theirs.Key() }) {
				w.Error("the other owner's set was deleted")
			}
		},
		"finds a new pin": func(w *world) {
			w.readingInPart(partialtest.Names)
			pin := "v=zonegate1-pin name=home.a.com until=2100-01-01T00:00:00Z reason=test"
			w.p.memory.Put("a.com", record.NewSet(reconcile.PinKey("a.com", "home.a.com").Name, record.TXT, 300, pin))
			w.moveWAN("198.51.100.2")
			w.wantLive("home=198.51.100.1 www")
		},
		"finds a set that someone else has just made": func(w *world) {
			host := w.readingInPart(partialtest.Names)
			number := w.review(recordsOfA(homeRecord + "{name: www, type: A, value: 192.0.2.1}, {name: new, type: A, value: 192.0.2.1}"))
			w.p.memory.Put("a.com", record.NewSet("new.a.com", record.A, 300, "192.0.2.99"))
			host.take()
			w.merge(number)
			wantListing(w, host)
			w.wantLive("home=198.51.100.1 new=192.0.2.99 www")
			w.wantProblem(record.CodeConflict, true)
		},
		"reads what a merge changes, also if the last listing has it so already": func(w *world) {
			w.readingInPart(partialtest.Names)
			number := w.review(recordsOfA(homeRecord + "{name: www, type: A, value: 192.0.2.1, adopt: true}"))
			w.editByHand("www", "192.0.2.99")
			w.merge(number)
			w.wantLive("home=198.51.100.1 www")
		},
		"is believed over a later listing that lags": func(w *world) {
			host := w.readingInPart(partialtest.Names)
			host.listLate(w.p.memory.Sets("a.com"))
			w.land(recordsOfA(homeRecord + "{name: www, type: A, value: 192.0.2.1}, {name: new, type: A, value: 192.0.2.1}"))
			w.wantLive("home=198.51.100.1 new www")
			w.land(recordsOfA(homeRecord + "{name: www, type: A, value: 192.0.2.1}"))
			w.wantLive("home=198.51.100.1 www")
		},
	})
}

// A limited list is made from the one before it, and must be what the whole list gives when it is cut.
func TestLimitedRecordsStayCurrent(t *testing.T) {
	const limit = 6
	inWorld(t, func(w *world) {
		random := rand.New(rand.NewPCG(1, 2))
		w.readingInPart(partialtest.Changes)
		w.land(discovers)
		objects := map[string]*render.Object{}
		for round := range 120 {
			name := fmt.Sprint("h", random.IntN(1+round/8))
			objects[name] = &render.Object{
				Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: name}, Hosts: []string{name + ".a.com"},
				IPs: []netip.Addr{netip.AddrFrom4([4]byte{192, 0, 2, byte(1 + round)})},
			}
			w.p.memory.BeforeWrite = nil
			switch random.IntN(10) {
			case 0:
				w.p.memory.Put("a.com", record.NewSet(record.Name(name+".a.com"), record.A, 300, "192.0.2.200"))
			case 1:
				w.p.memory.BeforeWrite = func(record.Name, []provider.Edit) error { return provider.ErrRefused }
			}
			var sorted []*render.Object
			for _, name := range slices.Sorted(maps.Keys(objects)) {
				sorted = append(sorted, objects[name])
			}
			w.sources.mu.Lock()
			w.sources.listing = render.Listing{Namespaces: map[string][]*render.Object{"a": sorted}}
			w.sources.mu.Unlock()
			w.sources.changed <- struct{}{}
			w.wait(500 * time.Millisecond)

			got, total := w.controller.Records(limit)
			all, _ := w.controller.Records(math.MaxInt)
			if diff := cmp.Diff(cutRecords(all, limit), got); diff != "" || total != len(all) {
				t.Fatalf("round %d: %d of %d records (-want +got):\n%s", round, total, len(all), diff)
			}
		}
	})
}

// cutRecords drops the last of the synced records, and then the last of the others.
func cutRecords(records []report.Record, limit int) []report.Record {
	for i := len(records) - 1; i >= 0 && len(records) > limit; i-- {
		if records[i].State == reconcile.SetSynced {
			records = slices.Delete(records, i, i+1)
		}
	}
	return records[:min(limit, len(records))]
}
