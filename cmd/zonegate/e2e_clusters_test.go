package main

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones/record"
)

const twoClusterPolicy = `zones: {example.com: {providers: [local]}}
teams:
  team-a: {names: [example.com], namespaces: [team-a, "us:team-*"]}
`

func TestOneNameFromTwoClusters(t *testing.T) {
	r := install(newRig(t, oneZone("example.com")))
	us := installed{rig: r.rig, kube: kubetest.StartOwn(t)}
	us.kube.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}")
	r.config += fmt.Sprintf("clusters: {us: {kubeconfig: %q}}\n", us.kube.Kubeconfig)
	r.ingress("shop", "shop.example.com", "", "192.0.2.1")
	r.ingress("blog", "blog.example.com", "", "192.0.2.5")
	us.ingress("shop", "shop.example.com", "", "198.51.100.1")
	us.ingress("docs", "docs.example.com", "", "198.51.100.5")
	r.land(map[string]string{"zones/_policy.yaml": twoClusterPolicy, "zones/team-a.yaml": `zones:
  example.com:
    records: [{name: www, from: [ingress/team-a/shop, "us:ingress/team-a/shop"]}]
    discover: [{kind: Ingress, clusters: [local, us]}]
`})
	untilShop := func(want ...string) {
		t.Helper()
		r.untilDNS("shop.example.com", record.A, want...)
		r.untilDNS("www.example.com", record.A, want...)
	}

	first := r.start("first", "run")
	untilShop("192.0.2.1", "198.51.100.1")
	r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.2")
	untilShop("192.0.2.2", "198.51.100.1")
	us.kube.SetAddresses("ingress/team-a/shop", "198.51.100.2")
	untilShop("192.0.2.2", "198.51.100.2")

	// A name that only the home cluster has follows it exactly. One that both have gains the new address and loses none.
	us.kube.Stop()
	r.untilProblem(first, record.CodeSourceUnknown, true)
	r.kube.SetAddresses("ingress/team-a/blog", "192.0.2.6")
	r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.3")
	r.untilDNS("blog.example.com", record.A, "192.0.2.6")
	untilShop("192.0.2.2", "192.0.2.3", "198.51.100.2")

	// A process that has never seen the other cluster removes nothing either, and still applies merges.
	first.end(syscall.SIGTERM)
	r.start("second", "run")
	r.land(map[string]string{"zones/team-a/more.yaml": teamFile("{name: more, type: TXT, value: x}")})
	r.untilDNS("more.example.com", record.TXT, "x")
	r.wantDNS("shop.example.com", record.A, "192.0.2.2", "192.0.2.3", "198.51.100.2")
	r.wantDNS("docs.example.com", record.A, "198.51.100.5")

	us.kube.Restart()
	untilShop("192.0.2.3", "198.51.100.2")
	if events := us.kube.Kubectl("get", "events", "-n", "team-a", "-o", "name"); events != "" {
		t.Errorf("the other cluster was written to: %s", events)
	}
}

func TestClustersAreCheckedAgainstTheConfiguration(t *testing.T) {
	const config = "owner: prod\nproviders: {local: {type: zonefile, dir: %q}}\ncluster: {name: eu, kubeconfig: none}\nclusters: {us: {kubeconfig: none}, ap: {kubeconfig: none}}\n"
	for source, want := range map[string]string{
		"us:service/team-b/x":    "",
		"eu:service/team-a/x":    "",
		"local:service/team-a/x": "",
		"ap:service/team-a/x":    "may read nothing of the cluster ap",
		"service/team-b/x":       "may not read the namespace team-b",
		"us:service/other/x":     "may not read the namespace other of the cluster us",
		"uss:service/team-a/x":   "has no cluster uss",
	} {
		t.Run(source, func(t *testing.T) {
			dir, configFile := t.TempDir(), filepath.Join(t.TempDir(), "zonegate.yaml")
			putFile(t, configFile, fmt.Sprintf(config, filepath.Join(dir, "out")))
			putFile(t, filepath.Join(dir, "_policy.yaml"), twoClusterPolicy)
			putFile(t, filepath.Join(dir, "team-a.yaml"), teamFile(fmt.Sprintf("{name: x, from: %q}", source)))
			for _, command := range []string{"validate", "plan"} {
				stdout, _ := cli(t, min(len(want), 1), "", command, "--config", configFile, "--dir", dir)
				wantText(t, stdout, want)
			}
		})
	}
}
