package doctor

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

func kubeconfigFor(t *testing.T, server string) string {
	return writeFile(t, filepath.Join(t.TempDir(), "kubeconfig"), fmt.Sprintf(
		"{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server))
}

func homeAt(kubeconfig, more string) string {
	return fmt.Sprintf("cluster: {kubeconfig: %q, %s}\n", kubeconfig, more)
}

func TestAClusterThatCannotBeAsked(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	ingresses := declaring("discover: [{kind: Ingress}]")
	check(t, localProvider, ingresses).passes().has(Warning, "cluster local", "Ingress", "no cluster section")
	check(t, localProvider+following(t, ingresses), nil).has(Failed, "cluster local", "Ingress", "no cluster section")
	check(t, localProvider+"cluster: {}\n", ingresses).has(Failed, "cluster local", "not running in a cluster", "Set cluster.kubeconfig").has(Skipped, "rights local")
	check(t, localProvider+fmt.Sprintf("clusters: {us: {kubeconfig: %q}}\n", kubeconfigFor(t, serve(t, hangUp))), plainFiles).
		has(Failed, "cluster us", "certificate in clusters.us.kubeconfig")
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	check(t, localProvider+homeAt(kubeconfigFor(t, refusing), ""), plainFiles).has(Failed, "cluster local", "Renew")

	// A server that is too old to name the account is still asked for its rights.
	old := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/selfsubjectreviews") {
			http.NotFound(w, r)
		} else if r.URL.Path != "/version" {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	check(t, localProvider+homeAt(kubeconfigFor(t, old), "leaderElection: false"), ingresses).
		has(OK, "cluster local", "the configured account").has(Failed, "rights local/Ingress", "can reach it")

	options := optionsFor(t, localProvider+"cluster: {}\n", ingresses)
	options.HasManifests = true
	examine(t, options).passes().has(Skipped, "cluster local", "--manifests")
}

const narrowAccount = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: narrow, namespace: zonegate}
---
apiVersion: v1
kind: Secret
metadata: {name: chat, namespace: zonegate}
stringData: {url: chat-s3cret}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: narrow, namespace: zonegate}
rules:
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: narrow, namespace: zonegate}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: narrow}
subjects: [{kind: ServiceAccount, name: narrow, namespace: zonegate}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: narrow}
rules:
  - {apiGroups: ["", traefik.io], resources: [services, ingressroutes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: narrow}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: narrow}
subjects: [{kind: ServiceAccount, name: narrow, namespace: zonegate}]
`

// storedWrites counts the requests that could have changed an object of the kinds that Zonegate writes in its namespace. Events
// and Leases are left out, since the API server writes its own. The test lists ours instead.
func storedWrites(kube *kubetest.Cluster) []string {
	var counters []string
	for line := range strings.Lines(kube.Kubectl("get", "--raw=/metrics")) {
		has := func(part string) bool { return strings.Contains(line, part) }
		isOurs := has(`resource="dnssyncs"`) || has(`resource="secrets"`) || has(`resource="configmaps"`)
		if strings.HasPrefix(line, "apiserver_request_total{") && isOurs && !slices.ContainsFunc([]string{`"GET"`, `"LIST"`, `"WATCH"`}, has) {
			counters = append(counters, line)
		}
	}
	return append(counters, kube.Kubectl("get", "leases,events,configmaps,dnssyncs", "--namespace=zonegate", "--output=yaml"))
}

// The steps share one server, which takes seconds to start.
func TestRightsAgainstARealAPIServer(t *testing.T) {
	kube := kubetest.Start(t)
	routes := declaring("discover: [{kind: HTTPRoute}]")
	check(t, localProvider+homeAt(kube.Kubeconfig, "namespace: zonegate"), routes).
		has(Failed, "cluster local", "the namespace zonegate does not exist").
		has(Failed, "rights local/HTTPRoute", "does not serve httproutes", "Install the CRDs of the Gateway API").
		has(Warning, "rights local/DNSSync", "Install the DNSSync CRD")

	kube.Kubectl("apply", "--server-side", "--kustomize=../../../../deploy/base")
	kube.Apply(narrowAccount)
	kube.InstallCRDs()
	base, narrow := kube.KubeconfigFor("zonegate", "zonegate"), kube.KubeconfigFor("zonegate", "narrow")
	kube.Helm("install", "zonegate", "../../../../deploy/chart", "--namespace=chart", "--create-namespace",
		"--values=../../../../deploy/chart/ci/minimal-values.yaml", "--set=rbac.kinds={HTTPRoute,Service}")
	chart := homeAt(kube.KubeconfigFor("chart", "zonegate"), "namespace: chart")
	before := storedWrites(kube)

	// The rights of deploy/base are those that the controller's own tests run under, so they must satisfy every requirement.
	var rules []string
	for _, kind := range zones.Kinds() {
		switch {
		case kind.NeedsTarget():
			rules = append(rules, fmt.Sprintf("{kind: %s, target: 192.0.2.1}", kind))
		case !kind.IsHelper() && kind != zones.Node:
			rules = append(rules, fmt.Sprintf("{kind: %s}", kind))
		}
	}
	everyKind, wan := declaring("discover: ["+strings.Join(rules, ", ")+"]"), detectors(t, "203.0.113.7")
	check(t, wan+homeAt(base, "namespace: zonegate"), everyKind).passes().omits("warning").
		has(OK, "cluster local", "system:serviceaccount:zonegate:zonegate").has(OK, "rights local/TLSRoute").has(OK, "rights local/Lease").has(OK, "rights local/CRD")

	// The chart grants only the kinds that it is told of, and doctor must ask for no more.
	check(t, localProvider+chart, declaring("discover: [{kind: HTTPRoute}, {kind: Service}]")).passes().omits("warning")
	check(t, localProvider+chart, declaring("discover: [{kind: TLSRoute}]")).has(Failed, "rights local/TLSRoute", "add TLSRoute to rbac.kinds")

	some := declaring(`discover: [{kind: Ingress}, {kind: Service}, {kind: IngressRoute, target: 192.0.2.1}]`)
	check(t, wan+homeAt(narrow, "namespace: zonegate"), some).
		has(OK, "rights local/Service").
		has(Failed, "rights local/Ingress", "list and watch ingresses.networking.k8s.io cluster-wide", "a ClusterRole", "zonegate:narrow", "add Ingress to rbac.kinds").
		has(Failed, "rights local/IngressRoute", "may not list and watch ingressroutes.traefik.containo.us cluster-wide\n").
		has(Failed, "rights local/Lease", "may not update leases.coordination.k8s.io named zonegate\n", "a Role in zonegate").
		has(Failed, "rights local/ConfigMap", "zonegate-state", "zonegate-wan-ip").
		has(Warning, "rights local/DNSSync", "dnssyncs.zonegate.io/status").has(Warning, "rights local/Event", "cluster-wide").
		has(Warning, "rights local/EndpointSlice").has(Warning, "rights local/CRD").has(Warning, "rights local/Node").has(Warning, "rights local/WAN")
	check(t, localProvider+homeAt(narrow, "leaderElection: false"), declaring("records: [{name: www, from: service/web/www}]")).passes().lines("rights local/Lease", 0)
	check(t, localProvider+homeAt(base, "namespace: zonegate"), onlyPolicy("[")).has(Skipped, "rights local", "policy").has(OK, "rights local/Lease")

	remote := fmt.Sprintf("clusters: {us: {kubeconfig: %q}}\n", narrow)
	check(t, localProvider+remote, declaring("discover: [{kind: Ingress, clusters: [us]}]")).
		has(Failed, "rights us/Ingress").omits("Helm").lines("rights us/Lease", 0).lines("cluster local", 0)

	notify := func(key string) string {
		return localProvider + "notify: [{url: {secret: zonegate/chat/" + key + "}}]\n"
	}
	check(t, notify("url")+homeAt(kube.Kubeconfig, "namespace: zonegate"), plainFiles).passes().has(OK, "credentials", "notify.url").omits("chat-s3cret")
	check(t, notify("uri")+homeAt(kube.Kubeconfig, ""), plainFiles).has(Failed, "credentials", `no key "uri"`, "under that key")
	check(t, notify("url")+homeAt(base, ""), plainFiles).has(Failed, "credentials", "the right to get that Secret")

	if after := storedWrites(kube); !slices.Equal(before, after) {
		t.Errorf("the cluster was written to; before:\n%s\nafter:\n%s", before, after)
	}
}
