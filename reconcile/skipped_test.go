package reconcile_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The first release published objects whatever their controller annotation said, so an upgrade finds their sets live.
func TestHostsOfAnotherControllerGoThroughTheGracePeriodAndTheGuard(t *testing.T) {
	estate := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p, ownership: exclusive}}\nteams: {a: {names: e.com, namespaces: a}}")},
		{Path: "z/a.yaml", Data: []byte("zones: {e.com: {discover: {kind: Ingress}}}")},
	}, nil)
	const total = 6
	for skipped, wantHeld := range map[int]bool{1: false, 5: true} {
		in := reconcile.StepInput{
			Owner: "prod", Zone: estate.Zones["e.com"], Provider: "p", Limits: provider.Limits{Types: record.Types()},
			Now: time.Unix(1000, 0), DeleteAfter: time.Minute,
		}
		var objects []*render.Object
		for i := range total {
			host := fmt.Sprintf("h%d.e.com", i)
			object := &render.Object{
				Ref:   zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: host},
				Hosts: []string{host}, IPs: []netip.Addr{netip.MustParseAddr("192.0.2.1")},
			}
			if i < skipped {
				object.Annotations = map[string]string{"external-dns.alpha.kubernetes.io/controller": "none"}
			}
			objects = append(objects, object)
			in.Live = append(in.Live, record.NewSet(record.Name(host), record.A, 300, "192.0.2.1"))
		}
		in.Sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": objects}}}

		plan, memory := reconcile.Step(in)
		if len(plan.Changes) != 0 || len(plan.Lingering) != skipped {
			t.Errorf("with %d skipped, the first plan has the changes %v, and %v linger", skipped, plan.Changes, plan.Lingering)
		}
		in.Memory, in.Now = memory, in.Now.Add(in.DeleteAfter)
		plan, _ = reconcile.Step(in)
		if len(plan.Changes) != skipped {
			t.Errorf("with %d skipped, the second plan has the changes %v", skipped, plan.Changes)
		}
		for _, change := range plan.Changes {
			if change.Action != reconcile.Delete || (change.Hold != "") != wantHeld {
				t.Errorf("with %d skipped, got %+v", skipped, change)
			}
		}
	}
}
