package render_test

import (
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

func TestGrantUnderTheHomeClustersNameLimitsAnIstioGateway(t *testing.T) {
	zone := loadGranted(t, "'eu:a'", "discover: {kind: IstioGateway, clusters: eu}")
	for namespace, want := range map[string]string{"a": oneAddress, "secret": leftAsItIs} {
		gateway := object("networking.istio.io/v1", "Gateway", "name: g, namespace: a", "spec: {servers: [{hosts: [x.e.com]}]}")
		front := object("networking.k8s.io/v1", "Ingress", "name: i, namespace: "+namespace, "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}")
		sources := sourcesOf(t, noted(gateway, "ingress: "+namespace+"/i")+front)
		sources.HomeName = "eu"
		if got := summary(render.Zone(zone, "pub", sources)); got != want {
			t.Errorf("with an Ingress in %s, got %q, want %q", namespace, got, want)
		}
	}
}

func TestUnknownPodsKeepOnlyWhatTheyCouldHavePublished(t *testing.T) {
	zone := loadGranted(t, "a", "discover: {kind: Service}, records: [{name: www, type: CNAME, value: cdn.net}]")
	service := object("v1", "Service", "name: s, namespace: a", "spec: {clusterIP: None}")
	desired := render.Zone(zone, "pub", sourcesOf(t, noted(service, "hostname: e.com")))
	for name, want := range map[record.Name]bool{"p-0.e.com": true, "b.e.com": false, "www.e.com": false} {
		if got := desired.Keeps(zone.Holder(name), record.Key{Name: name, Type: record.A}); got != want {
			t.Errorf("keeps %s: %v, want %v", name, got, want)
		}
	}
}

func TestAGrantHoldsUnderEitherNameOfTheHomeCluster(t *testing.T) {
	ingress := object("networking.k8s.io/v1", "Ingress", "name: i, namespace: b", "spec: {rules: [{host: x.e.com}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}")
	for _, grant := range []string{"b", "'eu:b'", "a, 'eu:b'"} {
		for _, block := range []string{"discover: {kind: Ingress}", "discover: {kind: Ingress, clusters: eu}", "records: [{name: x, from: ingress/b/i}]"} {
			zone := loadGranted(t, "["+grant+"]", block)
			before, after := sourcesOf(t, ""), sourcesOf(t, ingress)
			before.HomeName, after.HomeName = "eu", "eu"
			if got := summary(render.Zone(zone, "pub", after)); got != oneAddress {
				t.Errorf("%s with %s: got %q, want %q", grant, block, got, oneAddress)
			}
			var needs render.Needs
			needs.Add(zone)
			if !needs.Differ(before, after) {
				t.Errorf("%s with %s: the new Ingress would go unnoticed", grant, block)
			}
		}
	}
}
