package controller_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// learningDNS is a provider whose limits can change, as those of one that learns them from its server do.
type learningDNS struct {
	provider.Provider
	minTTL atomic.Uint32
	// onPlan, if set, is called by each plan.
	onPlan atomic.Pointer[func()]
}

func (d *learningDNS) Limits() provider.Limits {
	limits := d.Provider.Limits()
	limits.MinTTL = d.minTTL.Load()
	limits.Quota = func(record.Name) provider.Quota {
		if onPlan := d.onPlan.Load(); onPlan != nil {
			(*onPlan)()
		}
		return provider.Quota{}
	}
	return limits
}

// keepBusy moves the WAN IP twice a minute, for longer than the time between two resyncs.
func (w *world) keepBusy() {
	for i := range 12 {
		w.moveWAN(fmt.Sprint("198.51.100.", 10+i))
		w.wait(30 * time.Second)
	}
}

// Only a whole plan applies a new limit to the names that have not changed.
func TestZoneThatIsListedForEachChangeIsStillPlannedWhole(t *testing.T) {
	inWorld(t, func(w *world) {
		host := &learningDNS{Provider: w.p}
		w.land(recordsOfA("{name: home, type: A, from: wan, ttl: 600}, {name: www, type: A, value: 192.0.2.1, ttl: 60}"))
		w.fronts["p"] = host
		w.restart()
		host.minTTL.Store(120)
		w.keepBusy()
		w.wantProblem(record.CodeProviderLimit, true)
	})
}

func TestWritesThatKeepFailingDoNotPutOffTheResync(t *testing.T) {
	inWorld(t, func(w *world) {
		w.readingInPart(partialtest.Names)
		w.p.memory.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
			if slices.ContainsFunc(edits, func(edit provider.Edit) bool { return edit.Key().Name == "home.a.com" }) {
				return provider.ErrRefused
			}
			return nil
		}
		// Failures in quick succession make the pause before a retry longer than that between the later moves.
		for i := range 10 {
			w.moveWAN(fmt.Sprint("198.51.100.", 100+i))
		}
		w.editByHand("www", "192.0.2.99")
		w.keepBusy()
		w.wantLive("home=198.51.100.1 www")
	})
}

func TestSourcesThatChangeDuringEachPlanDoNotPutOffTheResync(t *testing.T) {
	inWorld(t, func(w *world) {
		host := &learningDNS{Provider: w.p}
		w.sources.setIngresses(nil, "shop")
		w.land(discovers)
		w.fronts["p"] = host
		w.restart()
		w.wait(4 * time.Minute)
		w.p.memory.Delete("a.com", record.Key{Name: "shop.a.com", Type: record.A})

		churning, stop := context.WithCancel(w.Context())
		defer stop()
		churn := func() {
			if churning.Err() == nil {
				w.sources.setIngresses(nil, "shop") // a new version of the object, which needs no write
				time.Sleep(time.Second)
			}
		}
		host.onPlan.Store(&churn)
		churn()
		w.wait(2 * time.Minute)
		w.wantLive("shop=192.0.2.80")
	})
}
