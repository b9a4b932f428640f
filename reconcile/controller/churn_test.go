package controller_test

import (
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestChurnThatNeedsNoWrite(t *testing.T) {
	writesNothing := func(gap func(*world)) func(*world) {
		return func(w *world) {
			w.sources.setIngresses(nil, "www")
			w.land(discovers)
			writes := w.p.writes.count()
			gap(w)
			w.sources.setIngresses(nil, "www")
			w.wait(10 * time.Minute)
			if w.wantLive("www=192.0.2.80"); w.p.writes.count() != writes {
				w.Errorf("%d writes", w.p.writes.count()-writes)
			}
		}
	}
	scenarios(t, map[string]func(*world){
		"the address goes empty and returns": writesNothing(func(w *world) {
			bare := &render.Object{Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "www"}, Hosts: []string{"www.a.com"}}
			w.sources.mu.Lock()
			w.sources.listing = render.Listing{Namespaces: map[string][]*render.Object{"a": {bare}}}
			w.sources.mu.Unlock()
			w.wait(time.Second)
			w.sources.changed <- struct{}{}
			w.wait(time.Hour)
			w.wantProblem(record.CodeSourceUnknown, true)
		}),
		"the object is deleted and made again": writesNothing(func(w *world) {
			w.sources.setIngresses(nil)
			w.wait(time.Minute)
		}),
	})
}

func TestProviderThatAltersWhatItIsGiven(t *testing.T) {
	inWorld(t, func(w *world) {
		w.stop()
		altered := record.NewSet("new.a.com", record.A, 300, "192.0.2.99")
		w.p.memory.AfterWrite = func(zone record.Name, edits []provider.Edit) error {
			if edits[0].Key() == altered.Key() {
				w.p.memory.Put(zone, altered)
			}
			return nil
		}
		w.restart()
		writes := w.p.writes.count()
		w.land(teamA("new", "www"))
		w.wait(2 * time.Hour)
		w.wantProblem(record.CodeNotConverging, true)
		if writes = w.p.writes.count() - writes; writes < 3 || writes > 8 {
			w.Errorf("%d writes in two hours", writes)
		}
	})
}

func TestResultAfterARestartClaimsNothingWasMissed(t *testing.T) {
	inWorld(t, func(w *world) {
		number := w.review(teamA("new", "www"))
		w.p.memory.AfterWrite = func(record.Name, []provider.Edit) error { w.forge.set(down); return nil }
		w.merge(number)
		w.wantLive("new www")
		w.stop()
		w.forge.set(up)
		w.restart()
		w.wantComment(number, 2, "Merged and applied", "restarted while applying")
	})
}
