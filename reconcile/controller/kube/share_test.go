package kube

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/render/wanip"
)

func TestFollowerWakesTheLeader(t *testing.T) {
	s := newSite(t)
	leader, follower := s.replica("a"), s.replica("b")
	var wakes atomic.Int32
	start(t, func(ctx context.Context) { leader.OnWake(ctx, func() { wakes.Add(1) }) })
	for i := range int32(3) {
		follower.WakeLeader()
		eventually(t, "a wake", func() bool { return wakes.Load() == i+1 })
	}
	for range 1000 {
		follower.WakeLeader()
	}
	eventually(t, "the burst is passed on", func() bool {
		follower.waking.mu.Lock()
		defer follower.waking.mu.Unlock()
		return wakes.Load() > 3 && !follower.waking.running
	})
	if n := follower.requests.Load(); n > 10 {
		t.Errorf("%d requests", n)
	}
}

func TestNodeAddresses(t *testing.T) {
	s := newSite(t)
	node := func(name string) {
		s.Apply("{apiVersion: v1, kind: Node, metadata: {name: " + s.namespace + name + "}}")
	}
	node("a")
	r := s.replica("a")
	var changes atomic.Int32
	start(t, func(ctx context.Context) { r.OnNodeAddress(ctx, func() { changes.Add(1) }) })
	eventually(t, "several tries", func() bool { return r.requests.Load() > 3 })
	if n := r.timesLogged("ClusterRole that allows list on nodes"); n != 1 {
		t.Errorf("the missing right was logged %d times", n)
	}
	s.Kubectl("create", "clusterrole", s.namespace, "--verb=list,watch", "--resource=nodes")
	s.Kubectl("create", "clusterrolebinding", s.namespace, "--clusterrole="+s.namespace, "--user="+s.namespace)
	eventually(t, "the watch is open", func() bool {
		before := r.requests.Load()
		time.Sleep(time.Second)
		return r.requests.Load() == before
	})
	ref := "node//" + s.namespace + "a"
	for i, change := range []func(){
		func() {
			s.PatchStatus(ref, `{"status": {"addresses": [{"type": "ExternalIP", "address": "192.0.2.1"}]}}`)
		},
		func() {
			s.PatchStatus(ref, `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
			node("b")
		},
		func() { s.Delete(ref) },
	} {
		change()
		eventually(t, "a change", func() bool { return int(changes.Load()) > i })
		if n := int(changes.Load()); n != i+1 {
			t.Fatalf("%d calls after %d changes", n, i+1)
		}
	}
}

func detectFixed(_ context.Context, family wanip.Family) (netip.Addr, error) {
	if family == wanip.IPv6 {
		return netip.MustParseAddr("2001:db8::9"), nil
	}
	return netip.MustParseAddr("192.0.2.9"), nil
}

func TestWANCache(t *testing.T) {
	s := newSite(t)
	r := s.replica("a")
	ago := func(d time.Duration) string { return time.Now().Add(-d).Format(time.RFC3339) }
	for _, c := range []struct{ addr, at, result, want string }{
		{"", "", "missing", "192.0.2.9"},
		{"192.0.2.1", ago(90 * time.Minute), "hit", "192.0.2.1"},
		{"192.0.2.1", ago(121 * time.Minute), "stale", "192.0.2.9"},
		{"192.0.2.1", ago(-time.Hour), "error", "192.0.2.9"},
		{"192.0.2.1", "yesterday", "error", "192.0.2.9"},
		{"10.0.0.1", ago(0), "error", "192.0.2.9"},
		{"2001:db8::1", ago(0), "error", "192.0.2.9"},
	} {
		if c.addr != "" {
			if err := r.setKeys(t.Context(), wanName, map[string]string{"current_ip": c.addr, "detected_at": c.at}); err != nil {
				t.Fatal(err)
			}
		}
		var results []string
		ask := r.CacheWAN(detectFixed, time.Hour, func(family, result string, _ time.Time) { results = append(results, family, result) })
		got, err := ask(t.Context(), wanip.IPv4)
		if c.result == "hit" {
			if again, err := ask(t.Context(), wanip.IPv4); again.String() != "192.0.2.9" || err != nil {
				t.Errorf("a later ask gave %v, %v", again, err)
			}
		}
		if got.String() != c.want || err != nil || strings.Join(results, " ") != "IPv4 "+c.result {
			t.Errorf("%v: got %v, %v, %v", c, got, err, results)
		}
		r.awaitKey(t, "current_ip", "192.0.2.9")
	}

	if _, err := r.CacheWAN(detectFixed, time.Hour, nil)(t.Context(), wanip.IPv6); err != nil {
		t.Fatal(err)
	}
	r.awaitKey(t, "current_ipv6", "2001:db8::9")
	down := errors.New("no quorum")
	ask := r.CacheWAN(func(context.Context, wanip.Family) (netip.Addr, error) { return netip.Addr{}, down }, time.Hour, nil)
	for _, family := range []wanip.Family{wanip.IPv4, wanip.IPv6} {
		want, _ := detectFixed(t.Context(), family)
		if got, err := ask(t.Context(), family); got != want || err != nil {
			t.Errorf("the next term got %v, %v", got, err)
		}
		if _, err := ask(t.Context(), family); !errors.Is(err, down) {
			t.Errorf("the cache hid a failure: %v", err)
		}
	}

	r.cut.Store(true)
	if got, err := r.CacheWAN(detectFixed, time.Hour, nil)(t.Context(), wanip.IPv4); got.String() != "192.0.2.9" || err != nil {
		t.Errorf("with no API server: %v, %v", got, err)
	}
	if r.timesLogged("cannot publish") != 0 {
		t.Error("the ask waited for publishing to fail")
	}
}

func (r *replica) awaitKey(t *testing.T, key, want string) {
	t.Helper()
	eventually(t, key+" is published", func() bool {
		found, err := r.configMaps().Get(t.Context(), wanName, metav1.GetOptions{})
		return err == nil && found.Data[key] == want && found.Labels["app.kubernetes.io/name"] == "zonegate"
	})
}

func TestSecrets(t *testing.T) {
	s := newSite(t)
	store := func(value string) {
		s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: dns, namespace: %s}, stringData: {token: %s, blank: " "}}`, s.namespace, value))
	}
	store("hunter1")
	connectErr := errors.New("no kubeconfig")
	reader := &secrets{keep: time.Hour, connect: func() (*rest.Config, error) { return s.user, connectErr }}
	if _, err := reader.read(t.Context(), s.namespace, "dns", "token"); !errors.Is(err, connectErr) {
		t.Errorf("got %v", err)
	}
	connectErr = nil
	expect := func(want string) {
		if got, err := reader.read(t.Context(), s.namespace, "dns", "token"); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	var readers sync.WaitGroup
	for range 20 {
		readers.Go(func() { expect("hunter1") })
	}
	readers.Wait()
	store("hunter2")
	expect("hunter1")
	reader.keep = 0
	expect("hunter2")
	for _, c := range []struct{ name, key, want string }{
		{"absent", "token", "/absent does not exist"},
		{"dns", "tokn", `has no key "tokn"`},
		{"dns", "blank", "is empty"},
		{"other", "token", "Role in " + s.namespace + " that allows get on secrets with resourceNames [other]"},
	} {
		if _, err := reader.read(t.Context(), s.namespace, c.name, c.key); !says(err, c.want) || says(err, "hunter") {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
