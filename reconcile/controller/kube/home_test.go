package kube

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

// rights are all that a replica may rely on in its namespace.
const rights = `
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: zonegate, namespace: %[1]s}
rules:
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [zonegate], verbs: [get, update, patch, list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [zonegate-state, zonegate-wake, zonegate-wan-ip], verbs: [get, update, patch, list, watch]}
- {apiGroups: [""], resources: [secrets], resourceNames: [dns, absent], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: zonegate, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zonegate}
subjects: [{kind: User, name: %[1]s}]
`

var sites atomic.Int32

// site is one test's namespace, and a user of the same name who has rights there.
type site struct {
	*kubetest.Cluster
	t         *testing.T
	namespace string
	user      *rest.Config
}

func newSite(t *testing.T) *site {
	s := &site{Cluster: kubetest.Start(t), t: t, namespace: fmt.Sprintf("site-%d", sites.Add(1))}
	t.Parallel()
	s.Apply(fmt.Sprintf(rights, s.namespace))
	var err error
	if s.user, err = cluster.Connect(s.Kubeconfig); err != nil {
		t.Fatal(err)
	}
	s.user.Impersonate.UserName = s.namespace
	probe := s.replica("probe")
	eventually(t, "the Role is in force", func() bool {
		_, err := probe.Holder(t.Context())
		return err == nil
	})
	return s
}

// replica is a Home whose log is kept, and whose network can be cut.
type replica struct {
	*Home
	cut      atomic.Bool
	requests atomic.Int32
	mu       sync.Mutex
	logged   strings.Builder
}

func (r *replica) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(line)
}

func (r *replica) timesLogged(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.logged.String(), text)
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (s *site) replica(identity string) *replica {
	return newReplica(s.t, s.user, s.namespace, identity)
}

func newReplica(t *testing.T, config *rest.Config, namespace, identity string) *replica {
	r := &replica{}
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 0.01, 1 // must be ignored
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transportFunc(func(request *http.Request) (*http.Response, error) {
			if r.requests.Add(1); r.cut.Load() {
				<-request.Context().Done()
				return nil, request.Context().Err()
			}
			return next.RoundTrip(request)
		})
	})
	var err error
	if r.Home, err = New(config, namespace, identity, slog.New(slog.NewTextHandler(r, nil))); err != nil {
		t.Fatal(err)
	}
	r.timings = timings{
		lease: 5 * time.Second, renewDeadline: 3 * time.Second, retry: 100 * time.Millisecond, renew: 200 * time.Millisecond,
		rewatch: 50 * time.Millisecond, refused: 50 * time.Millisecond,
	}
	return r
}

// start runs f until the test ends or stop is called. stop waits for it.
func start(t *testing.T, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never came true: %s", what)
		}
	}
}

func says(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }
