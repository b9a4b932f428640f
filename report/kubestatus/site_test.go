package kubestatus

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

const (
	commitA = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	commitB = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
)

// rights are all that the package may need.
const rights = `
{apiVersion: v1, kind: Namespace, metadata: {name: NS}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: zonegate, namespace: NS}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: zonegate, namespace: NS}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [zonegate-status], verbs: [get, update]}
  - {apiGroups: [zonegate.io], resources: [dnssyncs], verbs: [list, create, delete]}
  - {apiGroups: [zonegate.io], resources: [dnssyncs/status], verbs: [update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: zonegate, namespace: NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zonegate}
subjects: [{kind: ServiceAccount, name: zonegate, namespace: NS}]
`

// site is a namespace, and a controller's view of the world that a test can change.
type site struct {
	*kubetest.Cluster
	t         *testing.T
	namespace string
	config    *rest.Config
	board     *Board

	mu      sync.Mutex
	status  report.Status
	objects render.Cluster
	log     bytes.Buffer
	// writes holds each request that could change something, as "METHOD path code"; lists counts rechecks.
	writes []string
	lists  int
}

func newSite(t *testing.T, teams ...report.Team) *site {
	s := &site{Cluster: kubetest.Start(t), t: t, namespace: fmt.Sprint("n", time.Now().UnixNano())}
	s.status = report.Status{Owner: "prod", Leader: "one", Commit: commitA, Teams: teams}
	s.Apply(strings.ReplaceAll(rights, "NS", s.namespace))
	var err error
	if s.config, err = cluster.Connect(s.KubeconfigFor(s.namespace, "zonegate")); err != nil {
		t.Fatal(err)
	}
	s.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return spy{s, next} })
	return s
}

type spy struct {
	site *site
	next http.RoundTripper
}

func (s spy) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(r)
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/dnssyncs") {
		s.site.lists++
	}
	if err == nil && r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
		s.site.writes = append(s.site.writes, fmt.Sprint(r.Method, " ", r.URL.Path, " ", response.StatusCode))
	}
	return response, err
}

func locked[T any](s *site, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

func (s *site) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(line)
}

func (s *site) logged(text string) int { return strings.Count(locked(s, s.log.String), text) }

func (s *site) takeWrites() []string {
	return locked(s, func() (writes []string) { writes, s.writes = s.writes, nil; return writes })
}

// lead starts a term on a new Board, and returns what ends it.
func (s *site) lead() (stop func()) {
	board, err := New(s.config, s.namespace, "one", slog.New(slog.NewTextHandler(s, nil)))
	if err != nil {
		s.t.Fatal(err)
	}
	const tick = 10 * time.Millisecond
	board.pace = pace{settle: tick, gap: tick, configMapGap: tick, recheck: 6 * tick, retry: delay.BackOff{First: tick, Max: 6 * tick}}
	s.board = board
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		board.Run(ctx, func() report.Status { return locked(s, func() report.Status { return s.status }) },
			func(int) ([]report.Record, int) {
				return []report.Record{{Name: "a.example.com", Type: "A", Values: []string{"192.0.2.1"}}}, 5
			},
			func() render.Cluster { return locked(s, func() render.Cluster { return s.objects }) })
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func (s *site) change(edit func(*report.Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status.Teams = slices.Clone(s.status.Teams)
	edit(&s.status)
	s.board.Changed()
}

func (s *site) eventually(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never saw %s; log:\n%s", what, locked(s, s.log.String))
		}
	}
}

// shows waits until kubectl prints every one of want, and returns its output with single spaces.
func (s *site) shows(command string, want ...string) (out string) {
	s.t.Helper()
	s.eventually(fmt.Sprintf("%q in kubectl %s", want, command), func() bool {
		out, _ = s.Server.Kubectl(s.t.Context(), "", strings.Fields(command+" -n "+s.namespace)...)
		out = strings.Join(strings.Fields(out), " ")
		return !slices.ContainsFunc(want, func(w string) bool { return !strings.Contains(out, w) })
	})
	return out
}

// rest lets a few rechecks go by.
func (s *site) rest() {
	s.t.Helper()
	s.board.Changed()
	lists := func() int { return locked(s, func() int { return s.lists }) }
	until := lists() + 4
	s.eventually("a recheck", func() bool { return lists() >= until })
}

func (s *site) staysIdle() {
	s.t.Helper()
	s.rest()
	s.takeWrites()
	s.rest()
	if writes := s.takeWrites(); len(writes) > 0 {
		s.t.Errorf("wrote while idle: %q", writes)
	}
}

// installCRD applies the shipped CRD, with old and new pairs of text replaced.
func (s *site) installCRD(replacements ...string) {
	s.t.Helper()
	crd, err := os.ReadFile("../../deploy/base/dnssync-crd.yaml")
	if err != nil {
		s.t.Fatal(err)
	}
	s.Apply(strings.NewReplacer(replacements...).Replace(string(crd)))
	s.Kubectl("wait", "--for=condition=Established", "crd/dnssyncs.zonegate.io")
}

func ready(name string) report.Team {
	return report.Team{Name: name, Health: reconcile.Ready, Strategy: zones.FullSync, Records: 3}
}
