//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones/record"
)

// Each team has five shared zones, each with 90 sets in the team's file and 10 from Ingresses.
const (
	zonesPerTeam     = 5
	setsInFile       = 90
	ingressesPerZone = 10
	webhookSecret    = "bench-webhook-secret"
)

func zoneName(zone int) record.Name { return record.Name(fmt.Sprintf("zone-%d.test", zone)) }
func teamName(team int) string      { return fmt.Sprint("team-", team) }

// address makes a different address for each number.
func address(n int) string { return fmt.Sprintf("10.%d.%d.%d", 100+n>>16, n>>8&255, n&255) }

// estate is a running controller with all that surrounds it.
type estate struct {
	site
	teams   int
	kube    *kubetest.Server
	client  *kubernetes.Clientset
	github  *githubtest.Server
	process *exec.Cmd
	metrics string
	// edits counts the changes made, so that each has a value of its own.
	edits int
	stops []func()
}

func (e *estate) stop() {
	for _, stop := range slices.Backward(e.stops) {
		stop()
	}
}

// policy is the policy file; slow adds a zone at a provider that never answers.
func (e *estate) policy(slow bool) string {
	zones, teams := "zones:\n", "teams:\n"
	for team := range e.teams {
		var names []string
		for zone := team * zonesPerTeam; zone < (team+1)*zonesPerTeam; zone++ {
			zones += fmt.Sprintf("  %s: {providers: bind}\n", zoneName(zone))
			names = append(names, string(zoneName(zone)))
		}
		teams += fmt.Sprintf("  %[1]s: {names: [%s], namespaces: %[1]s}\n", teamName(team), strings.Join(names, ", "))
	}
	if slow {
		zones += "  slow.test: {providers: slow}\n"
	}
	return zones + teams
}

// teamFile is a team's file, in which host-0 of its first zone has the given address.
func teamFile(team int, first string) map[string]string {
	text := "zones:\n"
	for i := range zonesPerTeam {
		all := entries(setsInFile)
		if i == 0 {
			all[0].value = first
		}
		text += fmt.Sprintf("  %s:\n    discover: [{kind: Ingress}]\n", zoneName(team*zonesPerTeam+i)) + recordsYAML(all)
	}
	return map[string]string{"zones/" + teamName(team) + ".yaml": text}
}

// start builds the estate, with an open pull request for each of the first half of the teams.
func (e *estate) start(ctx context.Context, b *bench) {
	var zones []bindtest.Zone
	for zone := range e.teams * zonesPerTeam {
		zones = append(zones, bindtest.Zone{Name: zoneName(zone)})
	}
	e.site = b.newSite(zones...)
	e.stops = append(e.stops, e.Stop)
	e.fillCluster(ctx)

	repo := must(gittest.Init(e.dir+"/repo.git", "main"))
	must(repo.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"}))
	e.github = githubtest.NewServer(repo, githubtest.Options{})
	slow := must(net.Listen("tcp", "127.0.0.1:0"))
	gitHost := httptest.NewServer(&cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + e.dir, "GIT_HTTP_EXPORT_ALL=1"},
	})
	e.stops = append(e.stops, gitHost.Close, e.github.Close, func() { slow.Close() })
	files := map[string]string{"zones/_policy.yaml": e.policy(false)}
	for team := range e.teams {
		maps.Copy(files, teamFile(team, address(0)))
	}
	must(e.github.Merge(must(e.github.OpenPull("Everything", files)), gittest.Squash))
	last := 0
	for team := range e.teams / 2 {
		last = must(e.github.OpenPull("Stays open", teamFile(team, address(1))))
	}
	e.edits = 1

	write(e.dir+"/token", githubtest.DefaultToken)
	write(e.dir+"/webhook", webhookSecret)
	write(e.dir+"/config.yaml", fmt.Sprintf(`owner: bench
git: {url: %q}
forge: {type: github, repository: acme/dns, apiURL: %q, token: {file: token}, webhookSecret: {file: webhook}, paceWrites: false}
cluster: {kubeconfig: %q, namespace: %s}
listen: {status: "127.0.0.1:0", webhook: "127.0.0.1:0"}
stateDir: state
resync: 3m
providers:
  slow: {type: rfc2136, server: %q}
%s`, gitHost.URL+"/repo.git", e.github.URL, e.kube.Kubeconfig, e.namespace(), slow.Addr(), bindProvider(e.dir, e.Server)))
	started := time.Now()
	e.launch(ctx, b)
	e.await(ctx, "the first sync", 250*time.Millisecond, func() bool { return e.metric("state_in_sync") == 1 && len(e.github.Comments(last)) == 1 })
	fmt.Printf("  first sync, from empty zones   %.1f s\n", time.Since(started).Seconds())
}

func (e *estate) namespace() string { return fmt.Sprint("zonegate-", e.teams) }

func (e *estate) launch(ctx context.Context, b *bench) {
	log := must(os.Create(e.dir + "/log"))
	defer log.Close()
	e.process = exec.Command(b.zonegate, "run", "--config", "config.yaml")
	e.process.Dir, e.process.Stderr, e.process.SysProcAttr = e.dir, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(e.process.Start())
	e.stops = append(e.stops, func() {
		if e.process.Process.Signal(syscall.SIGTERM) == nil {
			_ = e.process.Wait() // the figures are in; how it ends does not change them
		}
	})
	var listeners [][][]byte
	e.await(ctx, "the listeners", 10*time.Millisecond, func() bool {
		listeners = regexp.MustCompile(`listener=\w+ address=(\S+)`).FindAllSubmatch(must(os.ReadFile(log.Name())), 2)
		return len(listeners) == 2
	})
	e.metrics = fmt.Sprintf("http://%s/metrics", listeners[0][1])
	e.github.SetWebhook(fmt.Sprintf("http://%s/webhook", listeners[1][1]), webhookSecret)
}

func (e *estate) await(ctx context.Context, what string, pause time.Duration, done func() bool) {
	for deadline := time.Now().Add(10 * time.Minute); !done(); time.Sleep(pause) {
		if check(ctx.Err()); time.Now().After(deadline) {
			check(fmt.Errorf("gave up waiting for %s", what))
		}
	}
}

// ingress gives the namespace, name and host of the estate's nth Ingress.
func ingress(n int) (namespace, name string, host record.Name) {
	name = fmt.Sprint("app-", n)
	return teamName(n / ingressesPerZone / zonesPerTeam), name, record.Name(name+".") + zoneName(n/ingressesPerZone)
}

func (e *estate) ingresses() int { return e.teams * zonesPerTeam * ingressesPerZone }

// fillCluster adds what the cluster lacks. Addresses are given by annotation, which halves the set-up.
func (e *estate) fillCluster(ctx context.Context) {
	access := rest.CopyConfig(e.kube.Config)
	access.QPS, access.ContentType = -1, "application/vnd.kubernetes.protobuf"
	e.client = must(kubernetes.NewForConfig(access))
	unlessExists := func(_ any, err error) error {
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	}
	for team := range e.teams + 1 {
		name := teamName(team)
		if team == e.teams {
			name = e.namespace()
		}
		check(unlessExists(e.client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})))
	}
	inParallel(e.ingresses(), func(n int) error {
		namespace, name, host := ingress(n)
		return unlessExists(e.client.NetworkingV1().Ingresses(namespace).Create(ctx, &networkingv1.Ingress{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"zonegate.io/target": address(0)}},
			Spec:       networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: string(host)}}},
		}, metav1.CreateOptions{}))
	})
}

func inParallel(count int, do func(n int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for n := range count {
		group.Go(func() error { return do(n) })
	}
	check(group.Wait())
}

func (e *estate) moveIngress(ctx context.Context, n int, to string) error {
	namespace, name, _ := ingress(n)
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"zonegate.io/target": %q}}}`, to)
	_, err := e.client.NetworkingV1().Ingresses(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (e *estate) answers(name record.Name, want string) bool {
	return slices.Equal(must(e.Query(name, record.A)), []string{want})
}
