package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// installed is a rig with deploy/base or the chart installed on a real API server. Its processes run under the
// shipped service account, so whatever they do proves its rights.
type installed struct {
	*rig
	kube *kubetest.Cluster
}

func install(r *rig) installed {
	kube := kubetest.Start(r.T)
	kube.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: zonegate}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}")
	kube.Kubectl("apply", "-k", "../../deploy/base")
	kube.Kubectl("wait", "--for=condition=Established", "crd/dnssyncs.zonegate.io")
	kube.Kubectl("-n", "zonegate", "delete", "--ignore-not-found", "lease/zonegate", "configmap/zonegate-state", "configmap/zonegate-status", "configmap/zonegate-wan-ip")
	r.config += fmt.Sprintf("cluster: {kubeconfig: %q}\n", kube.KubeconfigFor("zonegate", "zonegate"))
	return installed{rig: r, kube: kube}
}

// chartNamespace differs from the base's, so that the base's wider rights do not reach the chart's service account.
const chartNamespace = "zonegate-chart"

// installChart is install with Helm, and with the rights for only these kinds.
func installChart(base *rig, kinds ...zones.Kind) installed {
	r := installed{rig: base, kube: kubetest.Start(base.T)}
	r.kube.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}")
	r.upgradeChart(kinds...)
	r.kube.Kubectl("-n", chartNamespace, "delete", "--ignore-not-found", "lease/zonegate", "configmap/zonegate-state", "configmap/zonegate-status", "configmap/zonegate-wan-ip")
	r.config += fmt.Sprintf("cluster: {namespace: %s, kubeconfig: %q}\n", chartNamespace, r.kube.KubeconfigFor(chartNamespace, "zonegate"))
	return r
}

// upgradeChart installs or upgrades the release. The rig's configuration is not among its values.
func (r installed) upgradeChart(kinds ...zones.Kind) {
	r.Helper()
	r.kube.Helm("upgrade", "--install", "zonegate", "../../deploy/chart", "--namespace="+chartNamespace, "--create-namespace",
		"--values=../../deploy/chart/ci/minimal-values.yaml", "--set-json=rbac.kinds="+string(value(json.Marshal(kinds))(r)))
}

// ingress makes an Ingress in team-a for one host, with an address.
func (r installed) ingress(name, host, annotations, address string) {
	r.kube.Apply(fmt.Sprintf("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: team-a, annotations: {%s}}, spec: {rules: [{host: %s}]}}", name, annotations, host))
	r.kube.SetAddresses("ingress/team-a/"+name, address)
	r.Cleanup(func() { r.kube.Delete("ingress/team-a/" + name) })
}

func (r installed) untilKubectl(args string, parts ...string) {
	r.Helper()
	var output string
	defer func() {
		if r.Failed() {
			r.Log(output)
		}
	}()
	r.until(fmt.Sprintf("kubectl %s to show %q", args, parts), func() bool {
		output = r.kube.Kubectl(strings.Fields(args)...)
		return holdsAll(output, parts)
	})
}

func (r *rig) get(p *process, path string) string {
	r.Helper()
	response, err := http.Get(r.url(p, "status") + path)
	r.check(err)
	defer response.Body.Close()
	return string(value(io.ReadAll(response.Body))(r))
}

func (r *rig) status(p *process) (status report.Status) {
	r.Helper()
	r.check(json.Unmarshal([]byte(r.get(p, "/raw")), &status))
	return status
}

func (r *rig) leads(p *process) bool {
	return strings.Contains(r.get(p, "/metrics"), "\nzonegate_leader 1\n")
}

func (r *rig) untilProblem(p *process, code record.Code, present bool) {
	r.Helper()
	r.until(fmt.Sprintf("%s to be present: %v", code, present), func() bool {
		return strings.Contains(fmt.Sprint(r.status(p).Problems), "["+string(code)+"]") == present
	})
}

// timed logs how long a step takes. Times are for reading, never for passing or failing.
func (r *rig) timed(what string, step func()) {
	r.Helper()
	start := time.Now()
	step()
	r.Logf("%s: %v", what, time.Since(start).Round(time.Millisecond))
}

const discoverIngresses = "zones: {example.com: {records: [{name: home, from: wan}], discover: [{kind: Ingress}]}}\n"

func TestTwoReplicas(t *testing.T) {
	r := installChart(newRig(t, oneZone("example.com")), zones.Ingress, zones.Node)
	detector := value(wantest.NewHTTP(netip.MustParseAddr("203.0.113.1")))(t)
	defer detector.Close()
	// Polls and detections are so rare that only a webhook or a Node can cause one.
	r.config = strings.Replace(r.config, "interval: 200ms", "interval: 1h", 1) + fmt.Sprintf("wan: {detectors: [%q], interval: 1h}\n", detector.URL)
	r.ingress("shop", "shop.example.com", "", "192.0.2.1")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": discoverIngresses})

	first := r.start("first", "run")
	r.untilDNS("shop.example.com", record.A, "192.0.2.1")
	second := r.start("second", "run")
	r.until("the follower to serve the leader's status", func() bool {
		status := r.status(second)
		return status.Leader != "" && status.Leader == r.status(first).Leader && len(status.Records) == 2
	})
	if !r.leads(first) || r.leads(second) || r.get(second, "/readyz") != "ok\n" {
		t.Fatal("want one leader, and a follower that is ready")
	}
	if once := r.start("once", "run", "--once"); once.wait() != 1 || !strings.Contains(fileText(once.stderr), "only the leader writes") {
		t.Error("run --once went ahead beside a leader")
	}

	r.github.SetWebhook(r.url(second, "webhook")+"/webhook", rigWebhookSecret)
	number := r.open(map[string]string{"zones/team-a/more.yaml": teamFile("{name: more, type: TXT, value: x}")})
	r.untilComment(number, "1 to create")
	r.merge(number, gittest.Squash)
	r.untilDNS("more.example.com", record.TXT, "x")
	r.untilKubectl("get events -n "+chartNamespace, r.status(first).Commit.Short(), fmt.Sprint("#", number))

	r.untilKubectl("get dnssync/team-a -n "+chartNamespace, "Ready", r.status(first).Commit.Short())
	r.untilKubectl("describe -n team-a ingress/shop", "Published")

	r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.2")
	r.timed("Ingress address to DNS", func() { r.untilDNS("shop.example.com", record.A, "192.0.2.2") })

	detector.Set(netip.MustParseAddr("203.0.113.2"))
	r.kube.Apply("{apiVersion: v1, kind: Node, metadata: {name: moved}}")
	defer r.kube.Kubectl("delete", "node/moved")
	r.kube.Kubectl("patch", "node/moved", "--subresource=status", "--type=merge", "-p", `{"status":{"addresses":[{"type":"ExternalIP","address":"203.0.113.2"}]}}`)
	r.untilDNS("home.example.com", record.A, "203.0.113.2")
	r.untilKubectl("get configmap/zonegate-wan-ip -o yaml -n "+chartNamespace, "current_ip: 203.0.113.2", "detected_at")

	// Changes made while nobody leads are not lost, and the new leader uses the published address.
	first.end(syscall.SIGKILL)
	r.timed("failover after a kill", func() {
		r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.3")
		r.land(map[string]string{"zones/team-a/more.yaml": teamFile("{name: more, type: TXT, value: y}")})
		r.untilDNS("shop.example.com", record.A, "192.0.2.3")
		r.untilDNS("more.example.com", record.TXT, "y")
	})
	wantText(t, r.get(second, "/metrics"), `zonegate_wan_ip_cache_reads_total{result="hit"} 1`)

	third := r.start("first", "run")
	r.until("the third to follow", func() bool { return r.status(third).Leader != "" })
	r.timed("failover after a clean stop", func() {
		if exit := second.end(syscall.SIGTERM); exit != 0 {
			t.Errorf("exit %d on SIGTERM", exit)
		}
		r.until("the third to lead", func() bool { return r.leads(third) })
	})
	third.end(syscall.SIGTERM)
}

func TestOutagesDeleteNothing(t *testing.T) {
	r := install(newRig(t, oneZone("example.com")))
	var gitDown atomic.Bool
	gitHost := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if gitDown.Load() {
			panic(http.ErrAbortHandler)
		}
		r.repo.Handler().ServeHTTP(w, request)
	}))
	defer gitHost.Close()
	r.config = strings.Replace(r.config, r.repo.Path(), gitHost.URL+"/dns.git", 1) + "resync: 1s\n"
	r.config = strings.Replace(r.config, "cluster: {", "cluster: {deleteAfter: 0s, ", 1)
	r.ingress("shop", "shop.example.com", "", "192.0.2.1")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": discoverIngresses})
	leader := r.start("first", "run")
	r.untilDNS("shop.example.com", record.A, "192.0.2.1")
	follower := r.start("second", "run")
	move := func(address string) {
		r.kube.SetAddresses("ingress/team-a/shop", address)
		r.untilDNS("shop.example.com", record.A, address)
	}

	gitDown.Store(true)
	r.github.SetDown(true)
	r.untilProblem(leader, record.CodeGitUnavailable, true)
	move("192.0.2.2")
	gitDown.Store(false)
	r.github.SetDown(false)
	r.untilProblem(leader, record.CodeGitUnavailable, false)

	r.bind.Stop()
	r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.3")
	r.untilProblem(follower, record.CodeProviderUnavailable, true)
	r.check(r.bind.Restart())
	r.untilDNS("shop.example.com", record.A, "192.0.2.3")

	r.kube.Stop()
	r.until("the leader to stand down", func() bool { return !r.leads(leader) })
	r.untilProblem(leader, record.CodeNoLeader, true)
	r.wantDNS("shop.example.com", record.A, "192.0.2.3")
	r.kube.Restart()
	move("192.0.2.4")

	for _, p := range []*process{leader, follower} {
		if exit := p.end(syscall.SIGTERM); exit != 0 || strings.Contains(fileText(p.stderr), "action=delete") {
			t.Errorf("exit %d, or a record was deleted", exit)
		}
	}
}

const teamSecret = `
{apiVersion: v1, kind: Secret, metadata: {name: gandi, namespace: team-a}, stringData: {token: %s}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: gandi, namespace: team-a},
 rules: [{apiGroups: [""], resources: [secrets], resourceNames: [gandi], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: gandi, namespace: team-a},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gandi}, subjects: [{kind: ServiceAccount, name: zonegate, namespace: zonegate}]}
`

func TestFaultsShowWherePeopleLook(t *testing.T) {
	base := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: "example.com", Text: "taken A 192.0.2.200\n"}}})
	gandi := ganditest.NewServer(ganditest.Options{Token: "right-token", Zones: []string{"ttl.test", "auth.test"}})
	defer gandi.Close()
	t.Setenv("GANDI_TOKEN", "right-token")
	base.config += fmt.Sprintf("  gandi: {type: gandi, url: %[1]q, token: {env: GANDI_TOKEN}}\n  theirs: {type: gandi, url: %[1]q, token: {secret: team-a/gandi/token}}\n", gandi.URL)
	r := install(base)
	r.kube.Apply(fmt.Sprintf(teamSecret, "wrong-token"))
	r.ingress("good", "good.example.com", "", "192.0.2.1")
	r.ingress("slow", "slow.example.com", "zonegate.io/ttl: soon", "192.0.2.1")
	r.ingress("taken", "taken.example.com", "", "192.0.2.1")
	r.ingress("greedy", "www.ttl.test", "", "192.0.2.1")
	r.land(map[string]string{
		"zones/_policy.yaml": `zones: {example.com: {providers: local}, ttl.test: {providers: gandi}, auth.test: {providers: theirs}}
teams: {team-a: {names: example.com, namespaces: team-a}, ttl: {names: ttl.test}, auth: {names: auth.test}}`,
		"zones/team-a.yaml": fileIn("example.com", "discover: {kind: Ingress}"),
		"zones/ttl.yaml":    fileIn("ttl.test", "records: {name: a, type: A, value: 192.0.2.1, ttl: 60}"),
		"zones/auth.yaml":   fileIn("auth.test", "records: {name: a, type: A, value: 192.0.2.1}"),
	})
	p := r.start("first", "run")
	defer p.end(syscall.SIGTERM)

	causes := []string{"credential refused", "already exists with other content", "takes a TTL from 300 to 2592000, not 60"}
	r.untilKubectl("get dnssyncs -n zonegate", append(causes, "HEALTH", "STRATEGY", "RECORDS", "HELD", "PLAN", "COMMIT", "Degraded")...)
	r.untilKubectl("get configmap/zonegate-status -n zonegate -o jsonpath={.data.status}", causes...)
	wantText(t, r.get(p, "/"), causes...)
	wantText(t, r.command(1, "status", "--url", r.url(p, "status")), causes...)
	if everything := r.get(p, "/raw") + r.get(p, "/metrics") + fileText(p.stderr); strings.Contains(everything, "-token") {
		t.Error("a token shows")
	}
	for name, reason := range map[string]string{"good": "Published", "slow": "BadTTL", "taken": "Conflict", "greedy": "NotGranted"} {
		r.untilKubectl("describe -n team-a ingress/"+name, reason)
	}
	r.wantDNS("good.example.com", record.A, "192.0.2.1")

	r.kube.Apply(fmt.Sprintf(teamSecret, "right-token"))
	r.untilKubectl("get dnssync/auth -n zonegate", "Ready")
}
