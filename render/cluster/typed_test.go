package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

// builtInSamples has every field that is read of a built-in kind, and each kind also without any.
const builtInSamples = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {name: full, namespace: NS, labels: {a: b, empty: ""}, annotations: {kubernetes.io/ingress.class: old, zonegate.io/ttl: "60", long: LONG}}
spec: {rules: [{host: a.example.com}, {}], tls: [{hosts: [a.example.com, "*.b.example.com"]}, {secretName: s}]}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: bare, namespace: NS}, spec: {defaultBackend: {service: {name: s, port: {number: 1}}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias, namespace: NS}, spec: {type: ExternalName, externalName: a.example.net}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: NS}, spec: {clusterIP: None, selector: {app: db}, publishNotReadyAddresses: true}}
---
apiVersion: v1
kind: Service
metadata: {name: game, namespace: NS}
spec: {type: NodePort, externalTrafficPolicy: Local, externalIPs: [192.0.2.9], ports: [{name: a, port: 1, protocol: UDP}, {name: b, port: 2}]}
---
{apiVersion: v1, kind: Service, metadata: {name: faulty, namespace: NS}, spec: {externalIPs: [192.0.2.010], ports: [{port: 1}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: db, namespace: NS, labels: {kubernetes.io/service-name: db}, annotations: {a: b}}
addressType: IPv4
endpoints:
  - {addresses: [10.1.0.1, 10.1.0.9], hostname: db-0, nodeName: n1, targetRef: {kind: Pod, name: db-0}}
  - {addresses: [10.1.0.2], conditions: {ready: false}, targetRef: {kind: Pod, name: db-1}}
  - {addresses: [10.1.0.3], conditions: {ready: false, serving: true}, targetRef: {kind: Pod, name: db-2}}
  - {addresses: [10.1.0.4]}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: names, namespace: NS}, addressType: FQDN}
---
{apiVersion: v1, kind: Node, metadata: {name: NS-bare}}
---
apiVersion: v1
kind: Node
metadata: {name: NS-full}
spec: {unschedulable: true}
`

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestProtobufAndJSONGiveTheSameObjects(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	defer kube.Kubectl("delete", "-n", ns, "services,endpointslices,nodes", "--all")
	kube.Apply(strings.NewReplacer("NS", ns, "LONG", strings.Repeat("x", maxAnnotation+1)).Replace(builtInSamples))
	kube.SetAddresses("ingress/"+ns+"/full", "2001:db8::1", "lb.example.net", "192.0.2.1")
	kube.SetAddresses("service/"+ns+"/api", "lb.example.net", "192.0.2.2")
	kube.Kubectl("patch", "node", ns+"-full", "--subresource=status", "--type=merge",
		`--patch={"status": {"addresses": [{"type": "InternalIP", "address": "10.0.0.1"}, {"type": "ExternalIP", "address": "192.0.2.3"}]}}`)
	// Only a client that speaks protobuf can store text that is not UTF-8.
	_, err := coreclient.NewForConfigOrDie(kube.Config).Services(ns).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "bytes", Annotations: map[string]string{"a": "\xff\xfeb"}},
		Spec:       corev1.ServiceSpec{ClusterIP: "None"},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}

	var inProtobuf atomic.Int32
	config := rest.CopyConfig(kube.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err == nil && response.Header.Get("Content-Type") == runtime.ContentTypeProtobuf {
				inProtobuf.Add(1)
			}
			return response, err
		})
	})
	builtIn := slices.DeleteFunc(zones.Kinds(), func(kind zones.Kind) bool { return kind.Info().Project != "" })
	w := startWatcher(t, config, builtIn...)
	if got := int(inProtobuf.Load()); got != len(builtIn) {
		t.Errorf("%d of %d kinds were listed as protobuf", got, len(builtIn))
	}
	exported, err := ParseManifests("m", []byte(kube.Kubectl("get", "ingresses,services,endpointslices,nodes", "-A", "-o", "json")))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range builtIn {
		listed := w.Snapshot()[name]
		if diff := cmp.Diff(exported[name], listed, compareAddrs); diff != "" || len(listed.Namespaces[ns])+len(listed.Namespaces[""]) < 2 {
			t.Errorf("%s: the samples are missing, or kubectl's differ from the listing:\n%s", name, diff)
		}
	}
	faulty := slices.IndexFunc(exported[zones.Service].Namespaces[ns], func(o *render.Object) bool { return o.Fault == "spec.externalIPs[0] is not an IP address" })
	if faulty < 0 {
		t.Error("no sample has a fault")
	}
}

func TestBadProtobufIsUnknownNotEmpty(t *testing.T) {
	encode := func(object runtime.Object) string {
		encoder := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)
		return runtime.EncodeOrDie(encoder, object)
	}
	current := metav1.ListMeta{ResourceVersion: "7"}
	good := encode(&corev1.ServiceList{ListMeta: current, Items: []corev1.Service{{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "one"}}}})
	watch := func(body string) *Watcher {
		return startWatcher(t, standIn(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			fmt.Fprint(w, body)
		}, stream(nil)), zones.Service)
	}
	await(t, watch(good), zones.Service, holds("a", 1))
	for name, body := range map[string]string{
		"empty":            "",
		"only the prefix":  good[:4],
		"only the kind":    good[:strings.Index(good, "ServiceList")+len("ServiceList")],
		"cut short":        good[:len(good)/2],
		"another kind":     encode(&corev1.NodeList{ListMeta: current}),
		"one object":       encode(&corev1.Service{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7"}}),
		"with no version":  encode(&corev1.ServiceList{}),
		"a status":         encode(&metav1.Status{ListMeta: current, Status: metav1.StatusSuccess}),
		"an unknown thing": strings.Replace(good, "ServiceList", "ServiceLust", 1),
	} {
		if got := watch(body).Snapshot()[zones.Service]; !failing("cannot list services")(got) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func BenchmarkConvertAnIngress(b *testing.B) {
	text := []byte(`{"metadata": {"name": "shop", "namespace": "a", "uid": "1", "creationTimestamp": "2026-01-02T03:04:05Z", "labels": {"a": "b"}},
		"spec": {"rules": [{"host": "shop.example.com"}]}, "status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}}`)
	var ingress networkingv1.Ingress
	if err := json.Unmarshal(text, &ingress); err != nil {
		b.Fatal(err)
	}
	k := kindIn(zones.Home, zones.Ingress, networkingv1.GroupName)
	b.ReportAllocs()
	for b.Loop() {
		if object := k.convert(typed{pointer: &ingress}); object.IPs[0] != netip.AddrFrom4([4]byte{192, 0, 2, 1}) {
			b.Fatalf("got %+v", object)
		}
	}
}
