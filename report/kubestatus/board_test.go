package kubestatus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestAbsentOrOutdatedCRD(t *testing.T) {
	held := report.Team{Name: "a", Health: reconcile.Pending, Strategy: zones.DryRun, Held: 1, PlanID: "3f9a1c07d2b4"}
	s := newSite(t, held, ready("b"))
	s.Kubectl("delete", "crd", "dnssyncs.zonegate.io", "--ignore-not-found")
	s.lead()
	s.shows("get configmap zonegate-status -o jsonpath={.data.status}", "3f9a1c07d2b4")
	s.staysIdle()
	if got := s.logged("DNSSync resources"); got != 1 {
		t.Errorf("logged the absent CRD %d times", got)
	}
	// This one prunes a's plan id and refuses b's health.
	s.installCRD("  planId:", "  plan:", "(an error).\n", "(an error).\n                  enum: [Pending]\n")
	s.shows("get dnssyncs -o jsonpath={..health},{..metadata.name}", "Pending,a b")
	s.staysIdle()
	if got := s.logged("CRD is outdated"); got != 1 {
		t.Errorf("logged the outdated CRD %d times", got)
	}
	s.installCRD()
	s.shows("get dnssyncs", "3f9a1c07d2b4", "b Ready")
}

func TestLifeOfTheStatus(t *testing.T) {
	s := newSite(t, ready("team-a"), ready("Team_A"), ready(zones.NoTeam))
	s.installCRD()
	s.Apply("{apiVersion: zonegate.io/v1alpha1, kind: DNSSync, metadata: {name: foreign, namespace: " + s.namespace + "}}")
	stop := s.lead()
	s.change(func(status *report.Status) {
		status.Teams[0].Health, status.Teams[0].Reasons = reconcile.Degraded, []string{"wrong token", "not UTF-8: \xff"}
	})
	const all = "get dnssyncs -o jsonpath={..team}"
	s.shows("get dnssyncs", "NAME HEALTH STRATEGY RECORDS HELD PLAN COMMIT REASON", "team-a Degraded FullSync 3 0 aaaaaaa wrong token")
	s.shows(all, "team-a", "Team_A", zones.NoTeam)
	s.Kubectl("wait", "-n", s.namespace, "--for=condition=Stalled", "dnssync/team-a")
	s.staysIdle()
	got, err := s.board.Read(t.Context())
	if err != nil || got.Commit != commitA || len(got.Teams) != 3 || got.Teams[0].Health != reconcile.Degraded || len(got.Records) != 1 || got.Omitted.Records != 4 {
		t.Errorf("Read = %+v, %v", got, err)
	}

	stop()
	s.lead()
	s.rest()
	if writes := s.takeWrites(); len(writes) > 0 {
		t.Errorf("a new leader wrote the same status again: %q", writes)
	}

	s.Kubectl("delete", "-n", s.namespace, "configmap/zonegate-status", "dnssync/team-a")
	s.shows("get configmaps -l app.kubernetes.io/managed-by=zonegate", configMapName)
	s.shows(all, "team-a")

	s.change(func(status *report.Status) { status.Commit, status.Teams = "", nil })
	s.rest()
	if writes := strings.Join(s.takeWrites(), "\n"); strings.Contains(writes, "DELETE") {
		t.Errorf("deleted with no commit in force:\n%s", writes)
	}
	s.change(func(status *report.Status) {
		status.Commit, status.Teams = commitB, []report.Team{ready("team-a"), ready("foreign")}
	})
	s.eventually("the teams go", func() bool { return s.shows(all) == "team-a" })
	s.shows("get dnssyncs -o jsonpath={..metadata.name},{..conditions[*].type},", "foreign team-a,Ready,")
}

func TestHealthIsWrittenBeforeCommits(t *testing.T) {
	s := newSite(t)
	for i := range batch + 5 {
		s.status.Teams = append(s.status.Teams, ready(fmt.Sprintf("t%02d", i)))
	}
	last := s.status.Teams[batch+4].Name
	s.installCRD()
	s.lead()
	s.shows("get dnssyncs", last+" Ready")
	s.staysIdle()
	s.change(func(status *report.Status) { status.Commit, status.Teams[batch+4].Health = commitB, reconcile.Degraded })
	s.rest()
	writes := slices.DeleteFunc(s.takeWrites(), func(w string) bool { return !strings.Contains(w, "/dnssyncs/") })
	if len(writes) != batch+5 || !strings.Contains(writes[0], last) {
		t.Errorf("want one write a team, %s first; got %q", last, writes)
	}
}

func TestEvents(t *testing.T) {
	s := newSite(t)
	s.Kubectl("create", "-n", s.namespace, "ingress", "shop", "--rule=shop.example.com/=shop:80")
	shop := &render.Object{
		Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: s.namespace, Name: "shop"},
		UID: s.shows("get ingress shop -o jsonpath={.metadata.uid}"),
	}
	// There is no right to write Events here.
	barred := &render.Object{Ref: zones.ObjectRef{Kind: zones.Ingress, Namespace: "default", Name: "shop"}, UID: "1"}
	s.objects = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{s.namespace: {shop}, "default": {barred}}}}
	problems := []record.Problem{
		{Code: record.CodeConflict, Message: "taken", Object: barred.Ref.String()},
		{Code: record.CodeNotGranted, Message: "not yours", Object: shop.Ref.String()},
		{Code: record.CodeConflict, Message: "of no object"},
	}
	s.status.Problems = problems
	published := func(object *render.Object, outcome reconcile.Outcome, value string) reconcile.Change {
		return reconcile.Change{Object: object, Outcome: outcome, After: &record.Set{TTL: 300, Values: []string{value}}}
	}
	apply := report.Apply{Time: time.Now(), Zone: "example.com", Provider: "gandi", Commit: commitA, Pull: 12, PullRef: "!12", Created: 1}
	stop := s.lead()
	s.board.Applied(apply, []reconcile.Change{
		published(barred, reconcile.Applied, "192.0.2.7"), published(shop, reconcile.Failed, "192.0.2.8"), published(shop, reconcile.Applied, "192.0.2.1"),
	})
	if out := s.shows("describe ingress shop", "Normal Published", "192.0.2.1", "Warning NotGranted", "not yours"); strings.Contains(out, "192.0.2.8") {
		t.Errorf("a failed change was announced: %s", out)
	}
	s.shows("describe configmap zonegate-status", "example.com at gandi: 1 created, 0 updated, 0 deleted, 0 adopted; commit "+commitA+", pull request !12")

	stop()
	s.lead()
	s.rest()
	const counts = "get events --field-selector reason=NotGranted -o jsonpath=<{..count}>"
	s.shows(counts, "<1>")
	s.change(func(status *report.Status) { status.Problems = nil })
	s.rest()
	s.change(func(status *report.Status) { status.Problems = problems })
	s.shows(counts, "<2>")

	// More identical applies than client-go's spam filter lets by, behind a flood.
	s.board.Applied(apply, slices.Repeat([]reconcile.Change{published(shop, reconcile.Applied, "192.0.2.1")}, maxPublished+500))
	for range 30 {
		s.board.Applied(apply, nil)
	}
	s.eventually("every apply", func() bool {
		return strings.Count(s.shows("get events --field-selector reason=Applied -o name"), "event/") == 32
	})
	if waiting := s.logged("too many Events"); waiting != 1 {
		t.Errorf("logged the full queue %d times", waiting)
	}
}

func TestOutage(t *testing.T) {
	s := newSite(t, ready("a"))
	s.installCRD()
	s.lead()
	s.shows("get dnssyncs", "a Ready")
	s.Stop()
	s.change(func(status *report.Status) { status.Commit = commitB })
	s.board.Applied(report.Apply{Time: time.Now(), Commit: commitB, Failed: 1}, nil)
	s.eventually("the failure", func() bool { return s.logged("Events for applies") > 0 })
	if _, err := s.board.Read(t.Context()); err == nil {
		t.Error("Read succeeded with no API server")
	}
	s.Restart()
	s.shows("get dnssyncs", "bbbbbbb")
	s.shows("describe configmap zonegate-status", "Warning ApplyFailed", "1 failed; commit "+commitB)
	if got := s.logged(`retrying" output="Events for applies"`); got != 1 {
		t.Errorf("logged the failure %d times", got)
	}
}
