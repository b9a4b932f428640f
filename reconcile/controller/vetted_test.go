package controller_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// setShop leaves the cluster with one Ingress, for shop.a.com.
func (s *sources) setShop(address string) {
	shop := &render.Object{
		Ref:   zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "shop"},
		Hosts: []string{"shop.a.com"},
		IPs:   []netip.Addr{netip.MustParseAddr(address)},
	}
	s.mu.Lock()
	s.listing = render.Listing{Namespaces: map[string][]*render.Object{"a": {shop}}}
	s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func TestSourcedAddressesAtAPublicProvider(t *testing.T) {
	const discovers = "zones: {a.com: {discover: {kind: Ingress}, records: [{name: www, type: A, value: 192.0.2.1}"
	inWorld(t, func(w *world) {
		wantHealth := func(want reconcile.Health) {
			t.Helper()
			if got := w.controller.Status().Teams[0]; got.Health != want {
				w.Errorf("got %+v, want %s", got, want)
			}
		}
		w.stop()
		w.p.memory = providertest.NewMemory(provider.Limits{Public: true}, "a.com")
		w.sources.setShop("192.0.2.80")
		w.restart()
		w.land(files{"a": discovers + "]}}\n"})
		w.wantLive("shop=192.0.2.80 www")

		w.sources.setShop("127.0.0.1")
		w.wait(time.Hour)
		w.wantLive("shop=192.0.2.80 www")
		w.wantProblem(record.CodeSourceUnknown, true)
		wantHealth(reconcile.Pending)

		number := w.review(files{"a": discovers + ", {name: api, from: ingress/a/shop}]}}\n"})
		w.wantComment(number, 1, "Warnings", "127.0.0.1", "api.a.com")
		w.wantVerdict(w.head(number), gitsync.Success)

		w.sources.setShop("10.0.0.80")
		w.wait(time.Minute)
		w.wantLive("shop=10.0.0.80 www")
		w.wantProblem(record.CodePrivateAddress, true)
		wantHealth(reconcile.Ready)
		w.wantComment(number, 2, "[private-address]")
	})
}
