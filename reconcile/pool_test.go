package reconcile_test

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const poolRule = "discover: {kind: Ingress, clusters: [local, us]}"

// poolZone is a zone whose one team may read the namespace a of every cluster.
func poolZone(t *testing.T, ownership zones.Ownership, block string) *zones.Zone {
	t.Helper()
	estate := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p, ownership: " + string(ownership) + "}}\nteams: {a: {names: e.com, namespaces: '*:a'}}")},
		{Path: "z/a.yaml", Data: []byte("zones: {e.com: {" + block + "}}")},
	}, nil)
	if problems := estate.Problems(); len(problems) > 0 {
		t.Fatal(problems)
	}
	return estate.Zones[zone]
}

// poolInput has an Ingress for x with the given addresses at home, and a cluster us that does not answer.
func poolInput(planned *zones.Zone, live record.Set, addresses ...string) reconcile.StepInput {
	ingress := &render.Object{Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "i"}, Hosts: []string{"x.e.com"}}
	for _, address := range addresses {
		ingress.IPs = append(ingress.IPs, netip.MustParseAddr(address))
	}
	return reconcile.StepInput{
		Owner: "prod", Zone: planned, Provider: "p", Limits: provider.Limits{Types: record.Types(), Public: true}, Live: []record.Set{live},
		Sources: render.Sources{
			Cluster: render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": {ingress}}}},
			Remote:  map[zones.ClusterName]render.Cluster{"us": {zones.Ingress: {Err: errors.New("no answer")}}},
		},
	}
}

func wantActions(t *testing.T, in reconcile.StepInput, want string) {
	t.Helper()
	plan, _ := reconcile.Step(in)
	var got []string
	for _, change := range plan.Changes {
		got = append(got, string(change.Action)+" "+string(change.Type))
	}
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("got %q, want %q: %v", got, want, plan.Problems)
	}
}

func TestPartialSetAdoptsNoForeignAddress(t *testing.T) {
	const list = "records: [{name: x, from: [ingress/a/i, 'us:ingress/a/i']"
	handMade := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.9")
	for block, want := range map[string]string{poolRule: "", list + "}]": "", list + ", adopt: true}]": "adopt A"} {
		in := poolInput(poolZone(t, zones.Shared, block), handMade, "192.0.2.1")
		wantActions(t, in, want)
		if plan, _ := reconcile.Step(in); record.HasErrors(plan.Problems) {
			t.Errorf("%s: it is not known yet whether the set differs, but got %v", block, plan.Problems)
		}
	}
}

func TestPartialSetOfALaterCommitIsNotRolledBack(t *testing.T) {
	both := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.2")
	in := poolInput(poolZone(t, zones.Exclusive, "discover: {kind: Ingress}"), both, "192.0.2.1")
	wantActions(t, in, "update A")
	in.Later = []*zones.Zone{poolZone(t, zones.Exclusive, poolRule)}
	wantActions(t, in, "")

	moved := poolInput(in.Zone, both, "192.0.2.3")
	moved.Later = in.Later
	wantActions(t, moved, "update A")
}

func TestPoolKeepsTheAddressOfARuleThatCannotBeRead(t *testing.T) {
	both := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.2")
	for _, test := range []struct{ namespaces, other, want string }{
		{namespaces: "*:a", other: "zones: ["},
		{namespaces: "*:a", other: "zones: {e.com: {discover: {kind: Ingress, clusters: us, providers: q}}}"},
		{namespaces: "*:a", other: "zones: {}", want: "update A"},
		{namespaces: "a", other: "zones: [", want: "update A"}, // a team with one cluster goes on following its objects
	} {
		estate := zones.Load("z", []zones.File{
			{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p, ownership: exclusive}}\nteams: {a: {names: e.com, namespaces: '" + test.namespaces + "'}}")},
			{Path: "z/a/home.yaml", Data: []byte("zones: {e.com: {discover: {kind: Ingress}}}")},
			{Path: "z/a/us.yaml", Data: []byte(test.other)},
		}, nil)
		wantActions(t, poolInput(estate.Zones[zone], both, "192.0.2.1"), test.want)
	}
}

func TestPoolWithAnUnusableAddressKeepsTheLiveCNAME(t *testing.T) {
	planned := poolZone(t, zones.Exclusive, "records: [{name: x, from: [ingress/a/i, wan]}]")
	in := poolInput(planned, set("x", record.CNAME, "lb.net."), "127.0.0.1")
	in.Sources.WAN.V4 = netip.MustParseAddr("203.0.113.1")
	wantActions(t, in, "")
}
