package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestAKindWithoutRightsIsUnknownAndNotEmpty(t *testing.T) {
	r := installChart(newRig(t, oneZone("example.com")), zones.Ingress)
	// With no grace period and so few records, nothing else would stop a deletion.
	r.config = strings.Replace(r.config, "cluster: {", "cluster: {deleteAfter: 0s, ", 1)
	r.ingress("shop", "shop.example.com", "", "192.0.2.1")
	r.land(map[string]string{
		"zones/_policy.yaml": rigPolicy,
		"zones/team-a.yaml":  fileIn("example.com", "discover: {kind: Ingress}, records: {name: www, from: ingress/team-a/shop}"),
	})
	first := r.start("first", "run")
	r.untilDNS("shop.example.com", record.A, "192.0.2.1")
	r.untilDNS("www.example.com", record.A, "192.0.2.1")
	first.end(syscall.SIGTERM)

	r.upgradeChart(zones.Node)
	r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.2")
	second := r.start("second", "run")
	defer second.end(syscall.SIGTERM)
	r.until("the status to name the missing right", func() bool {
		return strings.Contains(r.get(second, "/raw"), "allows list and watch on ingresses.networking.k8s.io")
	})
	r.untilProblem(second, record.CodeSourceUnknown, true)
	r.land(map[string]string{"zones/team-a/more.yaml": teamFile("{name: more, type: TXT, value: x}")})
	r.untilDNS("more.example.com", record.TXT, "x")
	r.untilKubectl("get dnssync/team-a -n "+chartNamespace, "Pending")
	r.wantDNS("shop.example.com", record.A, "192.0.2.1")
	r.wantDNS("www.example.com", record.A, "192.0.2.1")

	// The right is picked up without a restart.
	r.upgradeChart(zones.Ingress)
	r.untilDNS("shop.example.com", record.A, "192.0.2.2")
	r.untilDNS("www.example.com", record.A, "192.0.2.2")
	if strings.Contains(fileText(second.stderr), "action=delete") {
		t.Error("a record was deleted on the way")
	}
}

func TestTheControllerNeedsNoCurrentCRD(t *testing.T) {
	r := installChart(newRig(t, oneZone("example.com")), zones.Ingress)
	// The tests share the server, and the others expect the current CRD.
	defer r.kube.Apply(fileText("../../deploy/chart/crds/dnssync-crd.yaml"))
	r.kube.Kubectl("delete", "crd/dnssyncs.zonegate.io")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": teamFile("{name: www, type: A, value: 192.0.2.1}")})
	p := r.start("first", "run")
	defer p.end(syscall.SIGTERM)
	r.untilDNS("www.example.com", record.A, "192.0.2.1")
	r.until("the warning", func() bool { return strings.Contains(fileText(p.stderr), "the DNSSync CRD is not installed") })
	r.untilKubectl("get configmaps -o yaml -n "+chartNamespace, "name: zonegate-status", "team-a")

	r.kube.Apply(fileText("../../report/kubestatus/testdata/release-1/dnssync-crd.yaml"))
	r.kube.Kubectl("wait", "--for=condition=Established", "crd/dnssyncs.zonegate.io")
	r.land(map[string]string{"zones/team-a.yaml": teamFile("{name: www, type: A, value: 192.0.2.2}")})
	r.untilDNS("www.example.com", record.A, "192.0.2.2")
	r.untilKubectl("get dnssyncs -n "+chartNamespace, "team-a", "Ready")
}
