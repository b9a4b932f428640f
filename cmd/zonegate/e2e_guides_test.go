package main

import (
	"fmt"
	"net"
	"slices"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestGuideToAHomeLab(t *testing.T) {
	lab := newHomeLab(t)
	lab.gandi.Put("example.com")
	g := newGuide(lab.rig, lab.kube, "guide-home")
	g.saveToken("gandi-token", labGandiToken)

	g.read("getting-started.md", append(lab.publicStandIns(), `"127.0.0.1:8080"`, `"127.0.0.1:0"`, "http://127.0.0.1:8080", "$STATUS_URL")...)
	g.through("systemctl enable --now zonegate")
	unit := g.startUnit()
	g.env = append(g.env, "STATUS_URL="+g.url(unit, "status"))
	g.through("git push")
	number := g.openPull()
	g.readComment(number, "1 to create")
	g.through("+ create")
	if got := lab.outside(); len(got) > 0 || g.github.Status(number, "zonegate/home").Verdict == gitsync.Failure {
		t.Errorf("before the merge, the check has failed or Gandi has %q", got)
	}
	g.merge(number, gittest.Squash)
	g.untilComment(number, "Merged", "1 created")
	lab.untilQuiet(unit)
	g.toTheEnd()
	wantText(t, g.output, "Ready")
	wantLines(t, lab.outside(), []string{"vpn.example.com A 203.0.113.7"})

	g.saveToken("pihole-password", labPiholeSecret)
	g.read(homeLabPage, append(lab.publicStandIns(), lab.piholeStandIn()...)...)
	g.through("systemctl disable --now zonegate")
	unit.end(syscall.SIGTERM)
	pod := g.startPod()
	g.through("git push")
	number = g.openPull()
	g.untilComment(number, "example.com at gandi", "example.com at pihole")
	g.merge(number, gittest.Squash)
	lab.settle("the second part")
	lab.untilQuiet(pod)
	g.untilReady(1)
	// The last block has the applications, which the lab's cluster had from the start.
	g.before("kind: IngressRoute\n")
	g.toTheEnd()
}

// bindStandIn puts the rig's BIND in the place of the guides' server.
func (g *guide) bindStandIn() []string {
	bindtest.Tool(g.T, "dig")
	g.saveToken("tsig-secret", g.bind.Secret)
	host, port, err := net.SplitHostPort(g.bind.Addr)
	g.check(err)
	return []string{"192.0.2.53:53", g.bind.Addr, "@192.0.2.53", "@" + host + " -p " + port, "{name: zonegate,", "{name: " + g.bind.KeyName + ","}
}

// shopCluster has the namespace of the guides' application, which is emptied after the test.
func shopCluster(t *testing.T) *kubetest.Cluster {
	kube := kubetest.Start(t)
	kube.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	t.Cleanup(func() { kube.Kubectl("delete", "ingresses,services", "--all", "--namespace", "shop") })
	return kube
}

func TestGuideForAPlatformTeam(t *testing.T) {
	g := newGuide(newRig(t, oneZone("example.com")), shopCluster(t), "guide-platform")
	g.github.SetTeam("acme/platform", githubtest.Team{Members: []string{"pat"}})
	g.github.SetTeam("acme/shop", githubtest.Team{Members: []string{"sam"}})
	g.read("platform-team.md", g.bindStandIn()...)

	g.through("helm install")
	wantText(t, fileText(g.path("CODEOWNERS")), "/zones/shop.yaml @acme/shop\n")
	g.startPod()
	g.through("git push")
	number := g.openPull()
	g.readComment(number, "1 to create")
	g.through("+ create")
	g.merge(number, gittest.Squash)
	g.untilDNS("www.example.com", record.A, "192.0.2.10")
	g.untilReady(2)

	g.through("kubectl create ingress")
	g.kube.SetAddresses("ingress/shop/web", "192.0.2.80")
	g.untilDNS("shop.example.com", record.A, "192.0.2.80")

	g.through("git push")
	number = g.openPull()
	g.readComment(number, "1 to create", "[unreviewed]")
	g.through("needs the approval")
	untilVerdict := func(want gitsync.Verdict) {
		g.until(fmt.Sprint("the check to be ", want), func() bool { return g.github.Status(number, rigStatus).Verdict == want })
	}
	untilVerdict(gitsync.Failure)
	g.check(g.github.AddReview(number, githubtest.Review{User: "sam", State: githubtest.Approved}))
	untilVerdict(gitsync.Success)
	g.merge(number, gittest.Squash)
	g.untilComment(number, "Merged", "1 created")
	g.toTheEnd()

	number = g.open(map[string]string{"zones/shop.yaml": teamFile("{name: www, type: A, value: 192.0.2.66}")})
	g.untilComment(number, "[not-granted]")
	untilVerdict(gitsync.Failure)
}

const (
	guideExternalDNSArgs = `["--source=ingress","--source=service","--domain-filter=example.com","--txt-owner-id=cluster-1","--txt-prefix=txt-","--policy=sync"]`

	guideExternalDNSObjects = `{apiVersion: v1, kind: Namespace, metadata: {name: external-dns}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: external-dns, namespace: external-dns}, spec: {replicas: 1, selector: {matchLabels: {app: external-dns}},
 template: {metadata: {labels: {app: external-dns}}, spec: {containers: [{name: external-dns, image: external-dns, args: ` + guideExternalDNSArgs + `}]}}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop}, spec: {rules: [{host: shop.example.com}]}}
---
{apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 443}]},
 metadata: {name: api, namespace: shop, annotations: {external-dns.alpha.kubernetes.io/hostname: api.example.com}}}`
)

// guideExternalDNSRecords are the records for those objects, with markers in the form of those in testdata/external-dns.
// external-dns itself does not run here.
var guideExternalDNSRecords = []string{
	"api.example.com. 300 IN A 192.0.2.81",
	"shop.example.com. 300 IN A 192.0.2.80",
	`txt-a-api.example.com. 300 IN TXT "heritage=external-dns,external-dns/owner=cluster-1,external-dns/resource=service/shop/api"`,
	`txt-a-shop.example.com. 300 IN TXT "heritage=external-dns,external-dns/owner=cluster-1,external-dns/resource=ingress/shop/web"`,
}

func TestGuideFromExternalDNS(t *testing.T) {
	g := newGuide(newRig(t, oneZone("example.com")), shopCluster(t), "guide-move")
	g.kube.Apply(guideExternalDNSObjects)
	g.kube.SetAddresses("ingress/shop/web", "192.0.2.80")
	g.kube.SetAddresses("service/shop/api", "192.0.2.81")
	g.check(g.bind.Add("example.com", guideExternalDNSRecords...))
	// This record's object has gone while external-dns was not looking.
	leftOver := []string{"old.example.com. 300 IN A 192.0.2.82", `txt-a-old.example.com. 300 IN TXT "heritage=external-dns,external-dns/owner=cluster-1"`}
	g.check(g.bind.Add("example.com", leftOver...))
	g.read("from-external-dns.md", g.bindStandIn()...)

	g.throughFailure("zonegate plan")
	g.through("helm install")
	g.startPod()
	g.through("git push")
	number := g.openPull()
	g.untilComment(number, "2 to adopt")
	g.through("kubectl scale")
	wantLines(t, g.served("example.com"), slices.Concat(guideExternalDNSRecords, leftOver))

	g.merge(number, gittest.Squash)
	g.untilComment(number, "Merged", "2 adopted")
	g.untilReady(1)
	wantLines(t, g.served("example.com"), slices.Concat(slices.DeleteFunc(slices.Clone(guideExternalDNSRecords), isMarker), leftOver))
	g.toTheEnd()
	wantText(t, g.output, "other-owner", "old.example.com")

	g.kube.SetAddresses("ingress/shop/web", "192.0.2.90")
	g.untilDNS("shop.example.com", record.A, "192.0.2.90")
}
