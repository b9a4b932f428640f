package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

func TestMain(m *testing.M) { kubetest.Main(m) }

var compareAddrs = cmp.Comparer(func(a, b netip.Addr) bool { return a == b })

func startWatcher(t *testing.T, config *rest.Config, kinds ...zones.Kind) *Watcher {
	t.Helper()
	w, err := NewWatcher(config, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	w.Watch(kinds)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if w.Wait(ctx); ctx.Err() != nil {
		t.Fatal("Wait did not return")
	}
	return w
}

// await looks again only when Changed fires, so a missed signal fails the test.
func await(t *testing.T, w *Watcher, kind zones.Kind, ok func(render.Listing) bool) render.Listing {
	t.Helper()
	timeout := time.After(time.Minute)
	for {
		listing := w.Snapshot()[kind]
		if ok(listing) {
			return listing
		}
		select {
		case <-w.Changed():
		case <-timeout:
			t.Fatalf("still %+v", listing)
		}
	}
}

func known(l render.Listing) bool { return l.Err == nil }

func failing(text string) func(render.Listing) bool {
	return func(l render.Listing) bool {
		return l.Err != nil && strings.Contains(l.Err.Error(), text) && l.Namespaces == nil
	}
}

func holds(namespace string, n int) func(render.Listing) bool {
	return func(l render.Listing) bool { return l.Err == nil && len(l.Namespaces[namespace]) == n }
}

func signalled(w *Watcher) bool {
	select {
	case <-w.Changed():
		return true
	default:
		return false
	}
}

// newNamespace returns a fresh namespace that holds the Ingress "shop" and the Service "api".
func newNamespace(kube *kubetest.Cluster) string {
	name := fmt.Sprint("ns-", time.Now().UnixNano())
	kube.Apply(strings.ReplaceAll(`
apiVersion: v1
kind: Namespace
metadata: {name: NS}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: NS, labels: {dns: public}}
spec: {ingressClassName: nginx, rules: [{host: shop.example.com}]}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: NS}
spec: {type: LoadBalancer, loadBalancerClass: example.com/lb, ports: [{port: 80}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader, namespace: NS}
`, "NS", name))
	return name
}

func TestWatcherFollowsARealServer(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	w := startWatcher(t, kube.Config, zones.Ingress, zones.Service)
	first := w.Snapshot()
	if !holds(ns, 1)(first[zones.Ingress]) || !holds(ns, 1)(first[zones.Service]) {
		t.Fatalf("after Wait: %+v", first)
	}

	kube.SetAddresses("ingress/"+ns+"/shop", "lb.example.net")
	kube.SetAddresses("service/"+ns+"/api", "2001:db8::1", "192.0.2.1")
	await(t, w, zones.Ingress, func(l render.Listing) bool { return len(l.Namespaces[ns][0].Hostnames) == 1 })
	api := await(t, w, zones.Service, func(l render.Listing) bool { return len(l.Namespaces[ns][0].IPs) > 0 }).Namespaces[ns][0]
	if got := fmt.Sprint(api.IPs, api.Class); got != "[192.0.2.1 2001:db8::1]example.com/lb" || api.UID == "" || api.Created.IsZero() {
		t.Errorf("service = %+v", api)
	}
	if first[zones.Service].Namespaces[ns][0].IPs != nil {
		t.Error("an earlier snapshot was modified")
	}

	for _, format := range []string{"yaml", "json"} {
		exported, err := ParseManifests(format, []byte(kube.Kubectl("get", "ingress,service,serviceaccount", "-A", "-o", format)))
		if err != nil {
			t.Fatal(err)
		}
		for kind, listing := range exported {
			if diff := cmp.Diff(w.Snapshot()[kind].Namespaces[ns], listing.Namespaces[ns], compareAddrs); diff != "" {
				t.Errorf("kubectl's %s differs from the watch:\n%s", format, diff)
			}
		}
	}

	kube.Delete("ingress/" + ns + "/shop")
	await(t, w, zones.Ingress, holds(ns, 0))
}

func TestWatcherNamesTheMissingRightAndRecovers(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	grant := func(verb string) {
		kube.Kubectl("create", "clusterrole", ns+verb, "--verb="+verb, "--resource=ingresses")
		kube.Kubectl("create", "clusterrolebinding", ns+verb, "--clusterrole="+ns+verb, "--serviceaccount="+ns+":reader")
	}
	config, err := Connect(kube.KubeconfigFor(ns, "reader"))
	if err != nil {
		t.Fatal(err)
	}
	w := startWatcher(t, config, zones.Ingress, zones.Service)
	await(t, w, zones.Ingress, failing("cannot list ingresses: bind a ClusterRole that allows list and watch on ingresses.networking.k8s.io"))
	grant("list")
	await(t, w, zones.Ingress, failing("cannot watch ingresses: bind a ClusterRole"))
	grant("watch")
	await(t, w, zones.Ingress, holds(ns, 1))
	await(t, w, zones.Service, failing("cannot list services"))
}

func TestWatcherSurvivesAnOutage(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	w := startWatcher(t, kube.Config, zones.Ingress)
	before := await(t, w, zones.Ingress, holds(ns, 1))
	kube.Stop()
	await(t, w, zones.Ingress, failing("connection refused"))
	kube.Restart()
	after := await(t, w, zones.Ingress, known)
	if len(after.Namespaces[ns]) != 1 || &after.Namespaces[ns][0] != &before.Namespaces[ns][0] {
		t.Errorf("an unchanged namespace has a new slice: %+v", after)
	}
	kube.Delete("ingress/" + ns + "/shop")
	await(t, w, zones.Ingress, holds(ns, 0))
}

func TestConnectErrors(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	dir := t.TempDir()
	for name, content := range map[string]string{"empty": "", "broken": "a: ["} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"":                           "not running in a cluster",
		filepath.Join(dir, "absent"): "absent",
		filepath.Join(dir, "empty"):  "no current-context",
		filepath.Join(dir, "broken"): "line 1",
	} {
		if _, err := Connect(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Connect(%q) = %v, want %q", path, err, want)
		}
	}
}

func TestConnectExplainsATilde(t *testing.T) {
	if _, err := Connect("~/.kube/config"); err == nil || !strings.Contains(err.Error(), `"~" is not expanded`) {
		t.Errorf("got %v", err)
	}
}
