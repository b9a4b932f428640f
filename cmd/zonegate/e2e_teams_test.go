package main

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func fileIn(zone, body string) string { return fmt.Sprintf("zones: {%s: {%s}}\n", zone, body) }

func TestEachFaultStaysWithItsOwnPart(t *testing.T) {
	r := newRig(t, bindtest.Config{Zones: []bindtest.Zone{{Name: "example.com", Text: "demo.taken CNAME elsewhere.example.net.\n"}}})
	gandi := ganditest.NewServer(ganditest.Options{Token: "gandi-token", Zones: []string{"ttl.test", "auth.test"}})
	defer gandi.Close()
	t.Setenv("GOOD", "gandi-token")
	t.Setenv("BAD", "expired-token")
	r.config += fmt.Sprintf("  gandi: {type: gandi, url: %[1]q, token: {env: GOOD}}\n  expired: {type: gandi, url: %[1]q, token: {env: BAD}}\n", gandi.URL)
	const ok = "type: A, value: 192.0.2.1"
	files := map[string]string{
		"zones/_policy.yaml": `zones: {example.com: {providers: local}, ttl.test: {providers: gandi}, auth.test: {providers: expired}}
teams:
  sound: {names: sound.example.com}
  record: {names: record.example.com}
  file: {names: file.example.com}
  taken: {names: taken.example.com}
  refused: {names: refused.example.com}
  dry: {names: dry.example.com}
  ttl: {names: ttl.test}
  auth: {names: auth.test}
`,
		"zones/sound.yaml":  teamFile("{name: sound, " + ok + "}"),
		"zones/record.yaml": teamFile("{name: record, "+ok+"}", "{name: bad.record, type: A, value: nonsense}"),
		"zones/file/a.yaml": teamFile("{name: file, " + ok + "}"),
		"zones/file/b.yaml": "zones: [",
		"zones/taken.yaml":  teamFile("{name: taken, "+ok+"}", "{name: demo.taken, "+ok+"}"),
		// BIND refuses an address at a name with an underscore, and with it the whole batch.
		"zones/refused.yaml": teamFile("{name: refused, "+ok+"}", "{name: _x.refused, "+ok+"}"),
		"zones/dry.yaml":     "strategy: DryRun\n" + teamFile("{name: dry, "+ok+"}"),
		"zones/ttl.yaml":     fileIn("ttl.test", "records: [{name: short, ttl: 60, "+ok+"}, {name: long, "+ok+"}]"),
		"zones/auth.yaml":    fileIn("auth.test", "records: {name: a, "+ok+"}"),
	}
	r.land(files)

	var doc struct{ Teams []report.Team }
	r.check(json.Unmarshal([]byte(r.command(1, "run", "--once", "--output", "json")), &doc))
	want := map[string]string{
		"sound": `^Ready \[\]`, "dry": `^Pending .*approve: \[[0-9a-f]{12}\]`, "record": "^Degraded .*nonsense", "file": "^Degraded .*not valid YAML",
		"taken": "^Degraded .*demo.taken.*not Zonegate's", "refused": "^Degraded .*_x.refused", "ttl": "^Degraded .*from 300 to 2592000", "auth": "^Degraded .*credential",
	}
	for _, team := range doc.Teams {
		if got := fmt.Sprint(team.Health, " ", team.Reasons); !regexp.MustCompile(want[team.Name]).MatchString(got) {
			t.Errorf("%s is %s, want %s", team.Name, got, want[team.Name])
		}
	}
	if len(doc.Teams) != len(want) {
		t.Errorf("got %d teams", len(doc.Teams))
	}
	for _, team := range []record.Name{"sound", "record", "file", "taken", "refused"} {
		r.wantDNS(team+".example.com", record.A, "192.0.2.1")
	}
	r.wantDNS("dry.example.com", record.A)
	r.wantDNS("demo.taken.example.com", record.CNAME, "elsewhere.example.net.")
	if got := fmt.Sprint(gandi.Records("ttl.test")); !strings.Contains(got, "long") || strings.Contains(got, "short") {
		t.Errorf("Gandi has %s", got)
	}
}

func TestHungProviderDelaysNoOtherHorizon(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	hung := value(net.Listen("tcp", "127.0.0.1:0"))(t) // takes connections and never answers
	defer hung.Close()
	r.config += fmt.Sprintf("  hung: {type: rfc2136, server: %q}\n  lan: {type: zonefile, dir: lan}\n", hung.Addr())
	putFile(t, filepath.Join(r.dir, "objects.yaml"), demoCluster)
	r.land(map[string]string{
		"zones/_policy.yaml": strings.Replace(rigPolicy, "[local]", "[hung, lan, local]", 1),
		"zones/team-a.yaml": fileIn("example.com", `
  records: [{name: db, type: A, value: 10.0.0.7, providers: lan}, {name: both, type: TXT, value: everywhere}],
  discover: [{kind: Ingress, providers: local, target: wan}, {kind: Ingress, providers: lan}]`),
	})
	controller := r.start("one", "run", "--manifests", "objects.yaml", "--wan-ip", "203.0.113.1")
	r.untilDNS("shop.example.com", record.A, "203.0.113.1")
	r.wantDNS("db.example.com", record.A)
	lan := filepath.Join(r.dir, "lan", "example.com.zone")
	r.until("the other horizon", func() bool { return fileText(lan) != "" })
	wantText(t, fileText(lan), "10.0.0.7", "192.0.2.81", "everywhere")
	if log := fileText(controller.stderr); strings.Contains(log, "at hung") || strings.Contains(fileText(lan), "203.0.113.1") {
		t.Errorf("the others waited for the hung provider to fail, or the horizons are mixed:\n%s", log)
	}
	if exit := controller.end(syscall.SIGTERM); exit != 0 {
		t.Errorf("exit %d on SIGTERM", exit)
	}
}

func TestApprovalPastedIntoTheCausingPullRequest(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	full := teamFile("{name: a, type: TXT, value: x}", "{name: b, type: TXT, value: x}", "{name: c, type: TXT, value: x}")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": full})
	r.start("one", "run")
	r.untilDNS("c.example.com", record.TXT, "x")

	number := r.open(map[string]string{"zones/team-a.yaml": "zones: {}\n"})
	approval := regexp.MustCompile(`approve: \[[0-9a-f]{12}\]`).FindString(r.untilComment(number, "approve: [").Body) + "\n"
	value(r.github.Push(number, map[string]string{"zones/team-a.yaml": approval + "zones: {}\n"}))(t)
	r.untilComment(number, "team-a approves its held changes", "3 to delete")
	r.merge(number, gittest.Squash)
	r.untilComment(number, "Merged and applied", "3 deleted", "Nothing differed")
	r.wantDNS("c.example.com", record.TXT)

	// The same three deletions later have the same id, which is spent.
	r.land(map[string]string{"zones/team-a.yaml": approval + full})
	r.untilDNS("c.example.com", record.TXT, "x")
	number = r.open(map[string]string{"zones/team-a.yaml": approval + "zones: {}\n"})
	r.untilComment(number, "approval-spent")
	r.merge(number, gittest.Squash)
	r.untilComment(number, "Merged", "held")
	r.wantDNS("c.example.com", record.TXT, "x")
}

func TestRenamedFileGainsNothingAndLosesNothing(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	file := teamFile("{name: shop, type: A, value: 192.0.2.1}")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy + "  team-b: {names: [b.example.com]}\n", "zones/team-a.yaml": file})
	r.command(0, "run", "--once")

	number := r.open(map[string]string{"zones/team-a.yaml": "", "zones/team-b.yaml": strings.Replace(file, "192.0.2.1", "192.0.2.66", 1)})
	r.command(0, "run", "--once")
	r.untilComment(number, "not-granted", "team-a holds it")
	if status := r.github.Status(number, rigStatus); status.Verdict != gitsync.Failure {
		t.Errorf("the status is %+v", status)
	}
	r.merge(number, gittest.Squash)
	r.command(1, "run", "--once")
	r.wantDNS("shop.example.com", record.A, "192.0.2.1")
}
