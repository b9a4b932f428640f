package reconcile_test

import (
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// The histories here are too rare for TestAPartialStepEqualsAWholeOne to come upon in a short run.

// script plans one target step by step, and compares each step with a whole one.
type script struct {
	*world
	in       reconcile.StepInput
	baseline *reconcile.Baseline
}

func newScript(t *testing.T, limits provider.Limits) *script {
	w := newWorld(t, "", limits)
	return &script{world: w, in: reconcile.StepInput{
		Owner: "prod", Provider: "p", Limits: w.Limits(), Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), DeleteAfter: time.Minute,
	}}
}

func (s *script) commit(fileOfA string) {
	s.files["a"] = fileOfA
	s.in.Zone = s.estate().Zones[zone]
}

// setIngresses takes sorted labels. Each is the name of an Ingress, and of its host.
func (s *script) setIngresses(labels ...string) {
	var objects []*render.Object
	for _, label := range labels {
		objects = append(objects, &render.Object{
			Ref:   zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: label},
			Hosts: []string{label + "." + zone}, IPs: []netip.Addr{netip.MustParseAddr("192.0.2.80")},
		})
	}
	s.in.Sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": objects}}}
}

// step also applies the plan.
func (s *script) step() *reconcile.Plan {
	s.Helper()
	live, whole := reconcile.NewListing(s.Sets(zone)), s.in
	whole.Live = live.Sets()
	want, wantMemory := reconcile.Step(whole)
	got, gotMemory, next := reconcile.StepFrom(s.baseline, s.in, live)
	if diff := cmp.Diff(describePlan(want, &s.in.Limits, live), describePlan(got, &s.in.Limits, live)); diff != "" {
		s.Fatalf("the plans differ (-whole +partial):\n%s", diff)
	}
	if !gotMemory.Equal(wantMemory) {
		s.Fatalf("the memory is %+v, want %+v", gotMemory, wantMemory)
	}
	s.baseline, s.in.Memory = next, gotMemory.After(s.apply(got))
	return got
}

func TestPartialStepDropsTheWarningThatACommitKeptTheProxy(t *testing.T) {
	s := newScript(t, provider.Limits{Store: keepProxy})
	s.commit(file("www A 192.0.2.1 proxied: true"))
	s.step()
	s.commit(file("www A 192.0.2.1"))
	s.want(s.step(), string(record.CodeProxyKept))
	s.want(s.step(), "")
}

func TestPartialStepAtAProviderThatHoldsNoMarks(t *testing.T) {
	s := newScript(t, provider.Limits{Types: provider.TypesExcept(record.TXT)})
	s.commit("zones: {e.com: {discover: [{kind: Ingress}]}}")
	s.setIngresses("h1", "h2")
	s.step()
	first := s.in.Sources.Cluster[zones.Ingress].Namespaces["a"][:1]
	s.in.Sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": first}}}
	s.want(s.step(), string(record.CodeProviderLimit))
}

// The guard counts a set that was lately deleted among the team's sets only while no set has taken its place.
func TestPartialStepShowsTheGuardAForeignSetWhereOursWasDeleted(t *testing.T) {
	s := newScript(t, provider.Limits{})
	s.commit("zones: {e.com: {discover: [{kind: Ingress}]}}")
	s.setIngresses("h1", "h2", "h3", "h4", "h5", "h6")
	s.step()
	s.setIngresses("h2", "h3", "h4", "h5", "h6")
	s.step()
	s.in.Now = s.in.Now.Add(2 * time.Minute)
	s.want(s.step(), "delete h1 A")
	s.setIngresses("h4", "h5", "h6")
	s.step()
	s.step()

	s.Put(zone, set("h1", record.A, "192.0.2.7"))
	s.step()
	if held := slices.Collect(maps.Keys(s.in.Memory.Guarded)); len(held) != 2 {
		t.Errorf("the guard has noted %v, want h2 and h3", held)
	}
}
