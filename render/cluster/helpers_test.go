package cluster

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

func TestEveryKindHasAReader(t *testing.T) {
	if diff := cmp.Diff(slices.Sorted(slices.Values(zones.Kinds())), slices.Sorted(maps.Keys(readers))); diff != "" {
		t.Error(diff)
	}
}

func manifest(kind zones.Kind, group, namespace, name, rest string) string {
	info := kind.Info()
	apiVersion := strings.TrimPrefix(group+"/"+info.Versions[0], "/")
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, %s}\n", apiVersion, info.APIKind, namespace, name, rest)
}

func TestTheWatchReadsEachKindAsAManifestDoes(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	kube.InstallCRDs()
	defer kube.Kubectl("delete", "crd", "--all")
	const route = "spec: {parentRefs: [{kind: ListenerSet, name: o}]}"
	samples := map[zones.Kind]struct{ body, want string }{
		zones.IngressRoute:    {"spec: {routes: [{match: 'Host(`a.example.com`)'}]}", "Hosts:[a.example.com]"},
		zones.IngressRouteTCP: {"spec: {routes: [{match: 'HostSNI(`a.example.com`)'}]}", "Hosts:[a.example.com]"},
		zones.IstioGateway:    {"spec: {selector: {istio: edge}, servers: [{hosts: ['*/a.example.com']}]}", "Hosts:[a.example.com]"},
		zones.VirtualService:  {"spec: {hosts: [a.example.com], gateways: [infra/g]}", "istiogateway/infra/g"},
		zones.Route:           {"spec: {host: a.example.com}", "Hosts:[a.example.com]"},
		zones.HTTPProxy:       {"spec: {virtualhost: {fqdn: a.example.com}}", "Hosts:[a.example.com]"},
		zones.TCPRoute:        {route, "listenerset/" + ns + "/o"},
		zones.UDPRoute:        {route, "listenerset/" + ns + "/o"},
		zones.ListenerSet:     {"spec: {parentRef: {name: g}, listeners: [{name: l, protocol: TCP, port: 5432}]}", "Protocol:TCP Port:5432"},
	}
	var manifests string
	var resources []string
	for kind, sample := range samples {
		group := kind.Info().Groups[0]
		manifests += manifest(kind, group, ns, "o", sample.body)
		resources = append(resources, kind.Info().Resource+"."+group)
	}
	kube.Apply(manifests)
	snapshot := startWatcher(t, kube.Config, slices.Collect(maps.Keys(samples))...).Snapshot()
	exported, err := ParseManifests("m", []byte(kube.Kubectl("get", strings.Join(resources, ","), "-A", "-o", "yaml")))
	if err != nil {
		t.Fatal(err)
	}
	for kind, sample := range samples {
		objects := snapshot[kind].Namespaces[ns]
		if len(objects) != 1 || objects[0].Fault != "" || !strings.Contains(fmt.Sprintf("%+v", *objects[0]), sample.want) {
			t.Errorf("%s lacks %s: %+v", kind, sample.want, snapshot[kind])
		}
		if diff := cmp.Diff(snapshot[kind], exported[kind], compareAddrs); diff != "" {
			t.Errorf("%s: kubectl's differs from the watch:\n%s", kind, diff)
		}
	}
}

func TestTraefiksRoutesComeFromEitherGroup(t *testing.T) {
	const kind, older, newer = zones.IngressRoute, "traefik.containo.us", "traefik.io"
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	defer kube.Kubectl("delete", "crd", "--all")
	install := func(group string, names ...string) {
		kube.Apply(kubetest.CRD(kind, group, "v1alpha1"))
		kube.Kubectl("wait", "--for=condition=Established", "crd/ingressroutes."+group)
		for _, name := range names {
			kube.Apply(manifest(kind, group, ns, name, "spec: {routes: [{match: 'Host(`"+group+"`)'}]}"))
		}
	}
	hosts := func(want ...string) func(render.Listing) bool {
		return func(l render.Listing) bool {
			return slices.EqualFunc(l.Namespaces[ns], want, func(o *render.Object, host string) bool { return o.Hosts[0] == host })
		}
	}
	w := startWatcher(t, kube.Config, kind)
	await(t, w, kind, failing("no CRD ingressroutes.traefik.io"))
	install(older, "a", "b")
	await(t, w, kind, hosts(older, older))
	install(newer, "b", "c")
	await(t, w, kind, hosts(older, newer, newer))
	kube.Kubectl("delete", "-n", ns, "ingressroutes."+newer, "b")
	await(t, w, kind, hosts(older, older, newer))

	kube.Kubectl("delete", "crd", "ingressroutes."+older, "--wait=false")
	await(t, w, kind, func(l render.Listing) bool {
		if l.Err == nil && len(l.Namespaces[ns]) < 3 {
			t.Fatal("the objects of a deleted CRD read as deleted")
		}
		return failing("no CRD ingressroutes." + older)(l)
	})
}

func TestHelpersAreWatchedOnlyOnceTheyAreNeeded(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	defer kube.Kubectl("delete", "-n", ns, "services,endpointslices", "--all")
	watched := func(w *Watcher, want ...zones.Kind) {
		t.Helper()
		if got := slices.Sorted(maps.Keys(w.Snapshot())); !slices.Equal(got, want) {
			t.Fatalf("%v are watched, want %v", got, want)
		}
	}
	watched(startWatcher(t, kube.Config, zones.Service, zones.EndpointSlice), zones.Service)

	kube.Apply(manifest(zones.Service, "", ns, "db", "spec: {clusterIP: None}") + manifest(zones.EndpointSlice, "discovery.k8s.io", ns, "db-1",
		"addressType: IPv4, endpoints: [{addresses: [10.1.0.1], hostname: db-0, nodeName: n1, targetRef: {kind: Pod, name: db-0}}]"))
	watched(startWatcher(t, kube.Config, zones.Service, zones.EndpointSlice), zones.EndpointSlice, zones.Service)
	w := startWatcher(t, kube.Config, zones.Service)
	watched(w, zones.Service)

	kube.Kubectl("annotate", "-n", ns, "service/db", "zonegate.io/hostname=db.example.com")
	slice := await(t, w, zones.EndpointSlice, holds(ns, 1)).Namespaces[ns][0]
	if got := fmt.Sprint(slice.Pods); got != "[{10.1.0.1 db-0 n1 true true}]" {
		t.Errorf("got the pods %s", got)
	}
	if listing := startWatcher(t, kube.Config, zones.Service).Snapshot()[zones.EndpointSlice]; !holds(ns, 1)(listing) {
		t.Errorf("Wait returned before the helper was listed: %+v", listing)
	}

	kube.Apply(manifest(zones.Service, "", ns, "game", "spec: {type: NodePort, ports: [{port: 1, nodePort: 30001, protocol: UDP}]}"))
	await(t, w, zones.Node, func(l render.Listing) bool { return l.Err == nil && l.Namespaces != nil })
	if got := fmt.Sprint(w.Snapshot()[zones.Service].Namespaces[ns][2].NodePorts); got != "[{udp 30001}]" {
		t.Errorf("got the ports %s", got)
	}
	w.Watch([]zones.Kind{zones.Ingress})
	watched(w, zones.Ingress)
}

func TestAForbiddenHelperIsNotLogged(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	kube.Apply(manifest(zones.Service, "", ns, "db", "spec: {clusterIP: None}"))
	defer kube.Delete("service/" + ns + "/db")
	kube.Kubectl("create", "serviceaccount", "old", "-n", ns)
	kube.Kubectl("create", "clusterrole", ns, "--verb=list,watch", "--resource=services")
	kube.Kubectl("create", "clusterrolebinding", ns, "--clusterrole="+ns, "--serviceaccount="+ns+":old")
	config, err := Connect(kube.KubeconfigFor(ns, "old"))
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	w, err := NewWatcher(config, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	w.Watch([]zones.Kind{zones.Service, zones.EndpointSlice})
	await(t, w, zones.EndpointSlice, failing("allows list and watch on endpointslices"))
	await(t, w, zones.Service, holds(ns, 2))
	w.Close()
	if log.Len() > 0 {
		t.Errorf("it logged %s", &log)
	}
}
