package route53_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/externaldns"
)

// discovery is a zone whose one team publishes the Ingress for www.
type discovery struct {
	*fixture
	// policy has further keys for the zone's entry in the policy.
	policy      string
	annotations map[string]string
}

func (d discovery) planFor(t *testing.T, balancer string) *reconcile.Plan {
	t.Helper()
	estate := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("zones: {example.com: {providers: p, " + d.policy + "}}\nteams: {a: {names: example.com, namespaces: a}}")},
		{Path: "z/a.yaml", Data: []byte("zones: {example.com: {discover: {kind: Ingress}}}")},
	}, nil)
	ingress := &render.Object{
		Ref:   zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: "web"},
		Hosts: []string{"www." + zone}, Hostnames: strings.Fields(balancer), Annotations: d.annotations,
	}
	sources := render.Sources{Cluster: render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": {ingress}}}}}
	live := d.read(t)
	plan, _ := reconcile.Step(reconcile.StepInput{Owner: "prod", Zone: estate.Zones[zone], Sources: sources, Provider: "p", Limits: d.p.Limits(), Live: live})
	return plan
}

// follow checks the plan for a load balancer and applies it. It insists that nothing is left to do.
func (d discovery) follow(t *testing.T, balancer, want string) {
	t.Helper()
	plan := d.planFor(t, balancer)
	expectPlan(t, plan, want)
	reconcile.Apply(t.Context(), d.p, plan, nil)
	if next := d.planFor(t, balancer); next.Writes() {
		t.Fatalf("after %q, these are left: %v", want, next.Changes)
	}
}

func marker(label string) route53test.Set {
	return route53test.NewSet(label+"."+zone, "TXT", 300, `"heritage=external-dns,external-dns/owner=default,external-dns/resource=ingress/a/web"`)
}

func (f *fixture) markers(t *testing.T) (count int) {
	for _, set := range f.read(t) {
		if _, ok := externaldns.Owner(&set); ok {
			count++
		}
	}
	return count
}

func TestAliasOfExternalDNSIsTakenOverAndFollowed(t *testing.T) {
	const other = "web-9.us-east-1.elb.amazonaws.com."
	twins := func(target string) []route53test.Set {
		return []route53test.Set{alias("www", "A", target, albZone, true), alias("www", "AAAA", target, albZone, true)}
	}
	for _, ownership := range []string{"shared", "exclusive"} {
		for _, labels := range [][]string{{"cname-www", "aaaa-www"}, {"a-www", "aaaa-www"}, {"cname-www", "a-www", "aaaa-www"}, {"cname-www"}} {
			t.Run(fmt.Sprint(ownership, labels), func(t *testing.T) {
				d := discovery{fixture: start(t, twins(alb)...), policy: "ownership: " + ownership}
				for _, label := range labels {
					d.Put(d.id, marker(label))
				}
				d.follow(t, alb, "error conflict")
				if got := d.markers(t); got != len(labels) {
					t.Fatalf("%d markers are left before the take-over", got)
				}

				d.policy += ", takeOverFrom: 'external-dns:default'"
				d.follow(t, alb, "adopt www ALIAS")
				d.expectWWW(t, twins(alb)...)
				if got := d.markers(t); got != 0 {
					t.Errorf("%d markers are left", got)
				}

				d.policy = "ownership: " + ownership
				d.follow(t, "", "warning source-unknown")
				d.follow(t, other, "update www ALIAS")
				d.expectWWW(t, twins(other)...)
				d.follow(t, "lb.example.net", "delete www ALIAS; create www CNAME")
			})
		}
	}
}

func TestOldMarkerBesideAnAliasGoes(t *testing.T) {
	d := discovery{fixture: start(t, alias("www", "A", alb, albZone, true), marker("www"), marker("cname-www")), policy: "takeOverFrom: 'external-dns:default'"}
	d.follow(t, alb, "adopt www ALIAS")
	d.expectWWW(t, alias("www", "A", alb, albZone, true))
	if got := d.markers(t); got != 0 {
		t.Errorf("%d markers are left", got)
	}
}

func TestAliasAnnotationChoosesOnlyTheTypeOfANewName(t *testing.T) {
	asks := map[string]string{"external-dns.alpha.kubernetes.io/alias": "true"}
	discovery{fixture: start(t), annotations: asks}.follow(t, alb, "create www ALIAS")
	discovery{fixture: start(t), annotations: asks}.follow(t, "lb.example.net", "create www CNAME; warning annotation")

	d := discovery{fixture: start(t)}
	d.follow(t, alb, "create www CNAME")
	d.annotations = asks
	d.follow(t, alb, "warning annotation")
}

func TestAliasBecomesACNAMEForANameInItsZone(t *testing.T) {
	d := discovery{fixture: start(t, alias("www", "A", alb, albZone, true), route53test.NewSet("edge."+zone, "CNAME", 300, "lb.example.net."))}
	d.follow(t, alb, "adopt www ALIAS")
	d.follow(t, "edge."+zone, "delete www ALIAS; create www CNAME")
}

func TestWeightedHostIsLeftAsItIs(t *testing.T) {
	d := discovery{fixture: start(t), policy: "ownership: exclusive"}
	d.follow(t, alb, "create www CNAME")
	d.annotations = map[string]string{"external-dns.alpha.kubernetes.io/set-identifier": "blue", "external-dns.alpha.kubernetes.io/aws-weight": "0"}
	d.follow(t, nlb, "warning invalid")
	d.annotations["external-dns.alpha.kubernetes.io/controller"] = "none"
	d.follow(t, nlb, "delete www CNAME")
}
