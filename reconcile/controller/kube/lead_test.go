package kube

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// election fails the test if two terms overlap.
type election struct {
	t     *testing.T
	inUse atomic.Pointer[replica]
	terms atomic.Int32
}

// join makes r campaign. Its terms take linger to end.
func (e *election) join(r *replica, linger time.Duration) (stop func()) {
	return start(e.t, func(ctx context.Context) {
		r.Lead(ctx, func(term context.Context) {
			if other := e.inUse.Swap(r); other != nil {
				e.t.Errorf("%s leads while %s does", r.identity, other.identity)
			}
			e.terms.Add(1)
			<-term.Done()
			time.Sleep(linger)
			e.inUse.Store(nil)
		})
	})
}

func (e *election) await(leader *replica, followers ...*replica) {
	e.t.Helper()
	eventually(e.t, leader.identity+" leads", func() bool { return e.inUse.Load() == leader })
	for _, r := range append(followers, leader) {
		eventually(e.t, r.identity+" knows the leader", func() bool {
			identity, err := r.Leader()
			return identity == leader.identity && err == nil
		})
	}
}

func twoReplicas(t *testing.T, linger time.Duration) (s *site, e *election, a, b *replica, stopA func()) {
	s, e = newSite(t), &election{t: t}
	a, b = s.replica("a"), s.replica("b")
	stopA = e.join(a, linger)
	e.await(a)
	e.join(b, 0)
	e.await(a, b)
	return s, e, a, b, stopA
}

func TestShutdownKeepsTheLeaseUntilTheTermEnds(t *testing.T) {
	_, e, a, b, stopA := twoReplicas(t, 5500*time.Millisecond) // longer than the lease
	if holder, err := b.Holder(t.Context()); holder != "a" || err != nil {
		t.Errorf("holder: %q, %v", holder, err)
	}
	stopA()
	if holder, err := b.Holder(t.Context()); holder == "a" || err != nil {
		t.Errorf("not released: %q, %v", holder, err)
	}
	if leader, _ := a.Leader(); leader == "a" {
		t.Error("a still says that it leads")
	}
	e.await(b)
}

func TestCutOffLeaderStopsFirstAndCampaignsAgain(t *testing.T) {
	_, e, a, b, _ := twoReplicas(t, 0)
	a.cut.Store(true)
	e.await(b)
	eventually(t, "a says why it cannot lead", func() bool {
		leader, err := a.Leader()
		return leader == "" && says(err, "cannot be reached")
	})
	a.cut.Store(false)
	e.await(b, a)
	b.cut.Store(true)
	e.await(a)
}

func TestDeletedLeaseGivesNoSecondLeader(t *testing.T) {
	s, e, a, b, _ := twoReplicas(t, 0)
	a.cut.Store(true) // so that b is first to find it gone
	s.Delete("lease/" + s.namespace + "/zonegate")
	e.await(b)
}

func TestTermEndsOnSeeingAnotherHolder(t *testing.T) {
	s, e := newSite(t), &election{t: t}
	a := s.replica("a")
	a.timings.lease, a.timings.renewDeadline = time.Hour, time.Minute
	stop := e.join(a, 0)
	e.await(a)
	lease, err := a.leases.Leases(s.namespace).Patch(t.Context(), leaseName, types.MergePatchType,
		[]byte(`{"spec": {"holderIdentity": "other"}}`), metav1.PatchOptions{})
	if err != nil || lease.Labels["app.kubernetes.io/managed-by"] != "zonegate" {
		t.Fatal(lease, err)
	}
	eventually(t, "the term ends", func() bool { return e.inUse.Load() == nil })
	stop()
	if holder, err := a.Holder(t.Context()); holder != "other" || err != nil || e.terms.Load() != 1 {
		t.Errorf("holder %q, %v, after %d terms", holder, err, e.terms.Load())
	}
	s.Kubectl("patch", "lease", leaseName, "-n", s.namespace, "--type=merge", `-p={"spec": {"renewTime": "2001-01-01T00:00:00.000000Z"}}`)
	if holder, err := a.Holder(t.Context()); holder != "" || err != nil {
		t.Errorf("an expired lease is held by %q, %v", holder, err)
	}
}

func TestLeaderSaysWhyNobodyLeads(t *testing.T) {
	s, e := newSite(t), &election{t: t}
	for want, config := range map[string]*rest.Config{
		"create the namespace nowhere":   s.Config,
		"Role that allows get on leases": s.user,
	} {
		r := newReplica(t, config, "nowhere", "a")
		e.join(r, 0)
		eventually(t, "several tries", func() bool { return r.requests.Load() > 6 })
		if leader, err := r.Leader(); leader != "" || !says(err, want) || r.timesLogged(want) != 1 {
			t.Errorf("got %q, %v, logged %d times; want %q once", leader, err, r.timesLogged(want), want)
		}
	}
}

func TestDeposedLeaderCannotOverwriteTheState(t *testing.T) {
	s, e, a, b, stopA := twoReplicas(t, 0)
	save := func(state *State, text string) {
		t.Helper()
		if err := state.Save(t.Context(), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	load := func(state *State, want string) {
		t.Helper()
		if got, err := state.Load(t.Context()); string(got) != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	old, next := a.State(), b.State()
	load(old, "")
	save(old, "1")
	stopA()
	e.await(b)
	load(next, "1")
	save(old, "late, but before the successor's")
	save(next, "2")
	for _, late := range []*State{old, old, a.State()} {
		if err := late.Save(t.Context(), []byte("late")); !says(err, "not the leader") {
			t.Errorf("a late save gave %v", err)
		}
	}
	load(b.State(), "2")
	s.Delete("configmap/" + s.namespace + "/" + stateName)
	save(next, "3")
	load(b.State(), "3")
}
