package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

const customObjects = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: NS}
spec: {gatewayClassName: public, listeners: [{name: web, protocol: HTTP, port: 80, hostname: "*.example.com"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: r, namespace: NS}
spec: {hostnames: [web.example.com], parentRefs: [{name: edge, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: r, namespace: NS}
spec: {parentRefs: [{name: edge}]}
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TLSRoute
metadata: {name: r, namespace: NS}
spec: {parentRefs: [{name: edge}]}
---
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {name: d, namespace: NS}
spec: {endpoints: [{dnsName: example.com, recordType: MX, recordTTL: 60, targets: [10 mail.example.net]}]}
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata: {name: c, namespace: NS}
spec: {type: DNS-01, dnsName: example.com, key: answer}
`

func TestCRDsComeAndGo(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	kinds := []zones.Kind{zones.Gateway, zones.HTTPRoute, zones.GRPCRoute, zones.TLSRoute, zones.DNSEndpoint, zones.Challenge}
	w := startWatcher(t, kube.Config, kinds...)
	for _, kind := range kinds {
		await(t, w, kind, failing("the cluster has no CRD "+strings.ToLower(string(kind))))
	}
	kube.InstallCRDs()
	kube.Apply(strings.ReplaceAll(customObjects, "namespace: NS", "namespace: "+ns))
	for _, kind := range kinds {
		await(t, w, kind, holds(ns, 1))
	}
	kube.PatchStatus("gateway/"+ns+"/edge", `{"status":{"addresses":[{"value":"192.0.2.1"}]}}`)
	kube.PatchStatus("httproute/"+ns+"/r", `{"status":{"parents":[{"parentRef":{"name":"edge","port":80},"conditions":[{"type":"Accepted","status":"True"}]}]}}`)
	await(t, w, zones.Gateway, func(l render.Listing) bool { return len(l.Namespaces[ns][0].IPs) == 1 })
	await(t, w, zones.HTTPRoute, func(l render.Listing) bool { return l.Namespaces[ns][0].Parents[0].Verdict == render.Accepted })

	exported, err := ParseManifests("m", []byte(kube.Kubectl("get", "gateway,httproute,grpcroute,tlsroute,dnsendpoint,challenge", "-A", "-o", "yaml")))
	if err != nil {
		t.Fatal(err)
	}
	for kind, listing := range w.Snapshot() {
		if diff := cmp.Diff(listing, exported[kind], compareAddrs); diff != "" || listing.Namespaces[ns][0].Fault != "" {
			t.Errorf("%s has a fault, or kubectl's differs from the watch:\n%s", kind, diff)
		}
	}

	kube.Delete("challenge/" + ns + "/c")
	await(t, w, zones.Challenge, holds(ns, 0))
	kube.Kubectl("delete", "crd", "dnsendpoints.externaldns.k8s.io", "--wait=false")
	await(t, w, zones.DNSEndpoint, func(l render.Listing) bool {
		if holds(ns, 0)(l) {
			t.Fatal("a deleted CRD reads as no objects")
		}
		return failing("the cluster has no CRD")(l)
	})
	kube.Kubectl("delete", "crd", "--all")
}

func TestAHeartbeatChangesNothing(t *testing.T) {
	kube := kubetest.Start(t)
	kube.Apply("{apiVersion: v1, kind: Node, metadata: {name: beating}}\n---\n{apiVersion: v1, kind: Node, metadata: {name: witness}}")
	kube.PatchStatus("node//beating", `{"status":{"addresses":[{"type":"InternalIP","address":"10.0.0.1"},{"type":"ExternalIP","address":"192.0.2.1"}]}}`)
	w := startWatcher(t, kube.Config, zones.Node)
	before := await(t, w, zones.Node, holds("", 2)).Namespaces[""][0]
	if got := fmt.Sprint(before.Ref, before.IPs, before.InternalIPs); got != "node/beating [192.0.2.1] [10.0.0.1]" {
		t.Errorf("got %s", got)
	}
	kube.PatchStatus("node//beating", `{"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":"2026-01-02T03:04:05Z"}]}}`)
	kube.Delete("node//witness") // events come in order, so the heartbeat has been seen once this has
	if after := await(t, w, zones.Node, holds("", 1)).Namespaces[""][0]; after != before {
		t.Errorf("the heartbeat made a new object: %+v", after)
	}
	kube.Delete("node//beating")
}
