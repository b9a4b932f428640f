//go:build linux

package main

import (
	"context"
	"fmt"
	"maps"
	"net"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// Each team has five shared zones, each with 90 sets in the team's file and 10 from Ingresses.
const (
	zonesPerTeam     = 5
	setsInFile       = 90
	ingressesPerZone = 10
	setsPerTeam      = zonesPerTeam * (setsInFile + ingressesPerZone)
	targetAnnotation = "zonegate.io/target"
)

func zoneName(zone int) record.Name { return record.Name(fmt.Sprintf("zone-%d.test", zone)) }

// estate is a running controller with many teams and small zones, and all that surrounds it.
type estate struct {
	*installation
	teams   int
	bind    site
	cluster cluster
	github  forge
	// firstSync is how long the controller took to fill the empty zones and plan the pull requests.
	firstSync time.Duration
	// edits counts the changes made, so that each has a value of its own.
	edits int
}

func (e *estate) zones() int     { return e.teams * zonesPerTeam }
func (e *estate) ingresses() int { return e.zones() * ingressesPerZone }

// policy is the policy file; slow adds a zone at a provider that never answers.
func (e *estate) policy(slow bool) map[string]string {
	zones, teams := "zones:\n", "teams:\n"
	for team := range e.teams {
		var names []string
		for zone := team * zonesPerTeam; zone < (team+1)*zonesPerTeam; zone++ {
			zones += fmt.Sprintf("  %s: {providers: bind}\n", zoneName(zone))
			names = append(names, string(zoneName(zone)))
		}
		teams += fmt.Sprintf("  %[1]s: {names: [%s], namespaces: %[1]s}\n", teamName(team), strings.Join(names, ", "))
	}
	if slow {
		zones += "  slow.test: {providers: slow}\n"
	}
	return map[string]string{"zones/_policy.yaml": zones + teams}
}

// declared is what a team's file has in one zone. The first zone's host-0 has the given address.
func declared(zone int, first string) []entry {
	all := entries(setsInFile)
	if zone%zonesPerTeam == 0 {
		all[0].value = first
	}
	return all
}

func teamFile(team int, first string) map[string]string {
	text := "zones:\n"
	for zone := team * zonesPerTeam; zone < (team+1)*zonesPerTeam; zone++ {
		text += fmt.Sprintf("  %s:\n    discover: [{kind: Ingress}]\n", zoneName(zone)) + recordsYAML(declared(zone, first))
	}
	return map[string]string{"zones/" + teamName(team) + ".yaml": text}
}

// newEstate starts an estate, with an open pull request for each of the first half of the teams. It is
// stopped with c.
func (b *bench) newEstate(ctx context.Context, c *cleanup, teams int) *estate {
	progress("setting up an estate of %d teams", teams)
	e := &estate{teams: teams, cluster: newCluster(ctx), edits: 1}
	c.atStop(e.cluster.Close)
	e.fillCluster(ctx)

	var zones []bindtest.Zone
	for zone := range e.zones() {
		zones = append(zones, bindtest.Zone{Name: zoneName(zone)})
	}
	e.bind = b.newSite(zones...)
	c.atStop(e.bind.Stop)
	slow := must(net.Listen("tcp", "127.0.0.1:0"))
	c.atStop(func() { slow.Close() })

	files := e.policy(false)
	for team := range teams {
		maps.Copy(files, teamFile(team, address(0)))
	}
	e.github = b.newForge(files)
	c.atStop(e.github.close)
	last := 0
	for team := range teams / 2 {
		last = must(e.github.OpenPull("Stays open", teamFile(team, address(1))))
	}

	config := fmt.Sprintf("resync: 3m\n%s%s  slow: {type: rfc2136, server: %q}\n", e.cluster.home(ctx), e.bind.providers(), slow.Addr())
	started := time.Now()
	e.installation = b.installWith(ctx, c, e.github, config)
	e.awaitInSync(ctx)
	e.await(ctx, "the last pull request's comment", poll, func() bool { return len(e.github.Comments(last)) == 1 })
	e.firstSync = time.Since(started)
	e.expectFirstSync()
	return e
}

func (e *estate) expectFirstSync() {
	for zone := range e.zones() {
		all := declared(zone, address(0))
		for n := zone * ingressesPerZone; n < (zone+1)*ingressesPerZone; n++ {
			all = append(all, entry{label: e.ingress(n).name, typ: record.A, value: address(0)})
		}
		e.bind.expectZone(zoneName(zone), all, len(all))
	}
}

// ingress is the estate's nth Ingress.
func (e *estate) ingress(n int) ingress {
	name, zone := fmt.Sprint("app-", n), n/ingressesPerZone
	return ingress{namespace: teamName(zone / zonesPerTeam), name: name, host: record.Name(name+".") + zoneName(zone)}
}

// fillCluster gives the Ingresses only a host, and their addresses by annotation, which halves the set-up.
func (e *estate) fillCluster(ctx context.Context) {
	for team := range e.teams {
		e.cluster.addNamespace(ctx, teamName(team))
	}
	inParallel(e.ingresses(), func(n int) error {
		object := e.ingress(n).object()
		object.Annotations = map[string]string{targetAnnotation: address(0)}
		object.Spec.IngressClassName, object.Spec.Rules[0].HTTP = nil, nil
		return e.cluster.create(ctx, object)
	})
}

func (e *estate) moveIngress(ctx context.Context, n int, to string) error {
	i := e.ingress(n)
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, targetAnnotation, to)
	_, err := e.cluster.client.NetworkingV1().Ingresses(i.namespace).Patch(ctx, i.name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}
