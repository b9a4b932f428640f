package main

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
	"github.com/zonegate/zonegate/zones/record"
)

func TestPullRequestsDriveDNS(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	// With polling this slow, only the webhook can wake the controller.
	r.config = strings.Replace(r.config, "interval: 200ms", "interval: 1h", 1)
	lines := []string{"{name: first, type: A, value: 192.0.2.1}", "{name: p, type: TXT, value: p}", "{name: q, type: TXT, value: q}", "{name: last, type: A, value: 192.0.2.9}"}
	edited := func(i int, line string) map[string]string {
		return map[string]string{"zones/team-a.yaml": teamFile(slices.Replace(slices.Clone(lines), i, i+1, line)...)}
	}
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": teamFile(lines...)})
	controller := r.start("one", "run")
	r.github.SetWebhook(r.url(controller, "webhook")+"/webhook", rigWebhookSecret)
	r.untilDNS("first.example.com", record.A, "192.0.2.1")
	serial := func() uint32 { return value(r.bind.Transfer("example.com"))(t)[0].(*dns.SOA).Serial }
	before := serial()

	// One comment, edited in place, and no write before the merge.
	one := r.open(edited(0, "{name: first, type: A, value: 192.0.2.2, tll: 60}"))
	created := r.untilComment(one, "zones/team-a.yaml:4", `did you mean "ttl"`)
	r.until("a failing status", func() bool { return r.github.Status(one, rigStatus).Verdict == gitsync.Failure })
	value(r.github.Push(one, edited(0, "{name: first, type: A, value: 192.0.2.2}")))(t)
	if mended := r.untilComment(one, "1 to update", "192.0.2.2"); mended.ID != created.ID || strings.Contains(mended.Body, "tll") {
		t.Errorf("the comment was not replaced in place: %+v", mended)
	}
	r.until("a passing status", func() bool { return r.github.Status(one, rigStatus).Verdict == gitsync.Success })
	two := r.open(edited(3, "{name: last, type: A, value: 192.0.2.10}"))
	r.untilComment(two, "1 to update", "192.0.2.10")
	if serial() != before {
		t.Error("DNS was written before a merge")
	}

	// Two pull requests on one file do not undo each other.
	r.merge(one, gittest.MergeCommit)
	r.untilDNS("first.example.com", record.A, "192.0.2.2")
	r.untilComment(one, "Merged and applied")
	r.wantDNS("last.example.com", record.A, "192.0.2.9")

	// A direct push is not applied, and shows as coming along.
	value(r.github.PushDirect("Sneak one in", map[string]string{"zones/team-a/more.yaml": teamFile("{name: sneaked, type: A, value: 192.0.2.66}")}))(t)
	if comment := r.untilComment(two, "Sneak one in", "sneaked.example.com", "192.0.2.10"); strings.Contains(comment.Body, "first.example.com") {
		t.Errorf("the second pull request would undo the first:\n%s", comment.Body)
	}
	r.wantDNS("sneaked.example.com", record.A)
	wantText(t, fileText(controller.stderr), "direct-push")

	r.merge(two, gittest.Rebase)
	if comment := r.untilComment(two, "Merged and applied"); !strings.Contains(comment.Body, "Nothing differed") {
		t.Errorf("the result is not the plan:\n%s", comment.Body)
	}
	r.wantDNS("first.example.com", record.A, "192.0.2.2")
	r.wantDNS("last.example.com", record.A, "192.0.2.10")
	r.wantDNS("sneaked.example.com", record.A, "192.0.2.66")

	if second := r.start("one", "run", "--once"); second.wait() != 1 || !strings.Contains(fileText(second.stderr), "another zonegate") {
		t.Error("a second process was let into the state directory")
	}
	if exit := controller.end(syscall.SIGTERM); exit != 0 {
		t.Errorf("exit %d on SIGTERM", exit)
	}
}

const rigService = `
apiVersion: v1
kind: Namespace
metadata: {name: team-a}
---
apiVersion: v1
kind: Service
metadata: {name: api, namespace: team-a}
spec: {type: LoadBalancer, ports: [{port: 80}]}
`

func TestRecordsFollowTheirSources(t *testing.T) {
	r, kube := newRig(t, oneZone("example.com")), kubetest.Start(t)
	kube.Apply(rigService)
	kube.SetAddresses("service/team-a/api", "192.0.2.80")
	web, stun := value(wantest.NewHTTP(netip.MustParseAddr("203.0.113.1")))(t), value(wantest.NewSTUN(netip.MustParseAddr("203.0.113.1")))(t)
	defer web.Close()
	defer stun.Close()
	r.config += fmt.Sprintf("wan: {detectors: [%q, %q], interval: 100ms}\ncluster: {kubeconfig: %q, leaderElection: false}\n", web.URL, stun.URL, kube.Kubeconfig)
	controller := r.start("one", "run")

	number := r.open(map[string]string{
		"zones/_policy.yaml": rigPolicy,
		"zones/team-a.yaml":  teamFile("{name: api, from: service/team-a/api}", "{name: home, from: wan}"),
	})
	r.untilComment(number, "192.0.2.80", "service/team-a/api", "203.0.113.1", "team-a gains example.com")
	r.merge(number, gittest.Squash)
	r.untilDNS("api.example.com", record.A, "192.0.2.80")
	r.untilDNS("home.example.com", record.A, "203.0.113.1")

	kube.SetAddresses("service/team-a/api", "lb.example.net")
	r.untilDNS("api.example.com", record.CNAME, "lb.example.net.")

	web.Set(netip.MustParseAddr("203.0.113.2"))
	r.until("the detectors to disagree", func() bool { return strings.Contains(fileText(controller.stderr), "cannot detect the WAN") })
	r.wantDNS("home.example.com", record.A, "203.0.113.1")
	stun.Set(netip.MustParseAddr("203.0.113.2"))
	r.untilDNS("home.example.com", record.A, "203.0.113.2")
}

// sample returns the path of some public sample data, which is kept beside the checkout.
func sample(t *testing.T, name string) string {
	path := value(filepath.Abs(filepath.Join("../../../shared/samples", name)))(t)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the sample data is absent: %v", err)
	}
	return path
}

// recordLines spells records for comparison, without the server's own and the ownership marks.
func recordLines(rrs []dns.RR) []string {
	var lines []string
	for _, rr := range rrs {
		switch header := rr.Header(); {
		case header.Rrtype == dns.TypeSOA, header.Rrtype == dns.TypeNS && header.Name == rrs[0].Header().Name, strings.Contains(header.Name, "._zonegate."):
		case header.Rrtype == dns.TypeTXT:
			lines = append(lines, strings.ToLower(header.Name)+strings.TrimPrefix(rr.String(), header.Name))
		default:
			lines = append(lines, strings.ToLower(rr.String()))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestRealZoneReachesBIND(t *testing.T) {
	dir := sample(t, "justice")
	expected := fileText(filepath.Join(dir, "expected.zone"))
	r := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: "justice.gov.uk"}}, Lax: true})
	files := map[string]string{}
	for _, name := range []string{"zones/_policy.yaml", "zones/platform.yaml", "zones/team-a.yaml"} {
		files[name] = fileText(filepath.Join(dir, name))
	}
	number := r.open(files)
	r.command(0, "run", "--once")
	r.untilComment(number, "459 to create")
	r.merge(number, gittest.MergeCommit)
	r.command(0, "run", "--once")
	r.untilComment(number, "Merged and applied", "459 created")

	var want []dns.RR
	parser := dns.NewZoneParser(strings.NewReader(expected), "", "")
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		want = append(want, rr)
	}
	r.check(parser.Err())
	if got := recordLines(value(r.bind.Transfer("justice.gov.uk"))(t)); !slices.Equal(got, recordLines(want)) {
		t.Errorf("the transfer differs from expected.zone:\n%s", cmp.Diff(recordLines(want), got))
	}
	r.command(0, "plan", "--detailed-exitcode", "--dir", filepath.Join(dir, "zones"))
}

func TestRealZoneAgainstGandisLimits(t *testing.T) {
	dir := sample(t, "justice/zones")
	gandi := ganditest.NewServer(ganditest.Options{Token: "gandi-token", Zones: []string{"justice.gov.uk"}})
	defer gandi.Close()
	t.Setenv("GANDI_TOKEN", "gandi-token")
	config := filepath.Join(t.TempDir(), "c.yaml")
	putFile(t, config, fmt.Sprintf("owner: prod\nproviders: {local: {type: gandi, url: %q, token: {env: GANDI_TOKEN}}}", gandi.URL))

	stdout, _ := cli(t, 1, "", "plan", "--config", config, "--dir", dir, "--output", "json")
	var doc struct {
		Changes  []struct{}
		Problems []record.Problem
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		t.Fatal(err)
	}
	refused := slices.DeleteFunc(doc.Problems, func(p record.Problem) bool { return p.Severity != record.Error })
	for _, problem := range refused {
		if problem.Code != record.CodeProviderLimit || problem.Line == 0 || !strings.Contains(problem.Message, "from 300 to 2592000") {
			t.Errorf("unexpected problem: %s", problem)
		}
	}
	if len(refused) != 9 || len(doc.Changes) != 450 {
		t.Errorf("got %d refusals and %d changes, want 9 and 450", len(refused), len(doc.Changes))
	}
}
