package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func wantStandings(t *testing.T, in reconcile.StepInput, want string) {
	t.Helper()
	plan, _ := reconcile.Step(in)
	listed := reconcile.NewListing(in.Live)
	var got []string
	for _, s := range append(slices.Collect(plan.DesiredSets(&in.Limits, listed)), plan.UnwantedSets(listed)...) {
		got = append(got, fmt.Sprintf("%s %s %v", s.Key, s.State, s.Wanted.Values))
	}
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("got %q, want %q: %v", got, want, plan.Problems)
	}
}

func TestAPartialPoolStandsWithItsKeptAddresses(t *testing.T) {
	live := record.NewSet("x.e.com", record.A, 300, "192.0.2.1", "192.0.2.9")
	wantStandings(t, poolInput(poolZone(t, zones.Exclusive, poolRule), live, "192.0.2.1"), "x.e.com A partial [192.0.2.1 192.0.2.9]")
}

func TestAFollowedAliasStandsAsAnAlias(t *testing.T) {
	in := poolInput(poolZone(t, zones.Exclusive, "discover: {kind: Ingress}"), record.NewSet("x.e.com", record.ALIAS, 300, "lb.example.net."))
	ingress := &render.Object{Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "i"}, Hosts: []string{"x.e.com"}, Hostnames: []string{"lb.example.net"}}
	in.Sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": {ingress}}}}
	wantStandings(t, in, "x.e.com ALIAS synced [lb.example.net.]")
}
