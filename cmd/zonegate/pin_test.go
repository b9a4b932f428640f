package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// inEstate moves the test into a repository with three zones at a folder of zone files. Team a has a.com and c.com, and b has
// b.a.com and b.com.
func inEstate(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	t.Chdir(t.TempDir())
	if err := os.Mkdir("zones", 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, "zones/_policy.yaml", `zones: {a.com: {providers: local}, b.com: {providers: local}, c.com: {providers: local}}
teams: {a: {names: [a.com, c.com], maxDeletes: 1}, b: {names: [b.a.com, b.com]}}`)
	declare(t, "192.0.2.1")
	cli(t, 0, "", "apply", "--yes")
}

func declare(t *testing.T, address string) {
	records := func(name string) string {
		return fmt.Sprintf("{records: [{name: %s, type: A, value: %s}]}", name, address)
	}
	putFile(t, "zones/a.yaml", fmt.Sprintf("zones: {a.com: %s, c.com: %s}", records("www"), records("www")))
	putFile(t, "zones/b.yaml", fmt.Sprintf("zones: {a.com: %s, b.com: %s}", records("b"), records("www")))
}

func changedNames(doc cliDocument) string {
	var names []string
	for _, change := range doc.Changes {
		names = append(names, change.Name)
	}
	return strings.Join(names, " ")
}

func TestPinAndUnpinCommands(t *testing.T) {
	inEstate(t)
	// With no working tree, the zone is found at the provider.
	stdout, _ := cli(t, 0, "", "pin", "www.a.com", "--type", "a", "--value", "192.0.2.7", "--for", "1h", "--reason", "failover", "--watch", "1ms", "--dir", "gone")
	wantText(t, stdout, "www.a.com is pinned at local until", "192.0.2.7")
	stdout, _ = cli(t, 0, "", "apply", "--yes")
	wantText(t, stdout, "pinned", "failover")
	wantText(t, fileText("dns-out/a.com.zone"), "192.0.2.7")
	stdout, _ = cli(t, 0, "", "explain", "www.a.com")
	wantText(t, stdout, "pinned")

	stdout, _ = cli(t, 0, "", "unpin", "www.a.com", "-o", "json")
	wantText(t, stdout, `"state": "unpinned"`)
	stdout, _ = cli(t, 0, "", "unpin", "www.a.com")
	wantText(t, stdout, "has no pin")
	if got := changedNames(cliJSON(t, 0, "", "apply", "--yes")); got != "www.a.com" {
		t.Errorf("changed %q", got)
	}
}

func TestPinRefusesBadInput(t *testing.T) {
	inEstate(t)
	putFile(t, "dns-out/a.com.zone", fileText("dns-out/a.com.zone")+"child.a.com. 300 IN NS ns.example.net.\n")
	before := fileText("dns-out/a.com.zone")
	for args, want := range map[string]string{
		"www.a.com --reason r":                                    "--for",
		"www.a.com --for 1h":                                      "--reason",
		"www.a.com --for 1h --reason r --type A":                  "together",
		"www.a.com --for 1h --reason r --type A --value x":        "--value",
		"www.a.com --for 1h --reason r --provider nope":           "no such provider",
		"www.a.com --for 1h --reason r --zone b.com":              "not in the zone",
		"www.a.com --for 1h --reason " + strings.Repeat("r", 250): "shorter reason",
		"a.com --for 1h --reason r --type CNAME --value x.test":   "apex",
		"www.child.a.com --for 1h --reason r":                     "delegates",
		"www.nowhere.test --for 1h --reason r":                    "no provider",
		"x._zonegate.a.com --for 1h --reason r":                   "kept for",
	} {
		_, stderr := cli(t, 1, "", append([]string{"pin"}, strings.Fields(args)...)...)
		wantText(t, stderr, want)
	}
	if fileText("dns-out/a.com.zone") != before {
		t.Error("something was written")
	}
}

func TestScopeOfPlanAndApply(t *testing.T) {
	inEstate(t)
	declare(t, "192.0.2.2")
	for args, want := range map[string]string{
		"--team b": "b.a.com www.b.com", "--zone a.com": "www.a.com b.a.com", "--name www.c.com": "www.c.com", "--team a --zone a.com": "www.a.com",
	} {
		if got := changedNames(cliJSON(t, 0, "", append([]string{"plan"}, strings.Fields(args)...)...)); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
	for _, args := range []string{"--team c", "--team=", "--zone d.com", "--name www", "--name wwww.a.com", "--team b --zone c.com", "--team b --name www.a.com"} {
		cli(t, 1, "", append([]string{"apply", "--yes"}, strings.Fields(args)...)...)
	}

	// Outside the scope, a zone cannot be read, a file has an error, and a mark has lost its set.
	putFile(t, "dns-out/c.com.zone", "not a zone (")
	putFile(t, "zones/b.yaml", "zones: {b.com: {records: [{name: www, type: A, value: wrong}]}}")
	var kept []string
	for line := range strings.Lines(fileText("dns-out/a.com.zone")) {
		if !strings.HasPrefix(line, "b.a.com.") && !strings.HasPrefix(line, "b\t") && !strings.HasPrefix(line, "b ") {
			kept = append(kept, line)
		}
	}
	putFile(t, "dns-out/a.com.zone", strings.Join(kept, ""))
	cli(t, 0, "", "apply", "--yes", "--name", "www.a.com")
	wantText(t, fileText("dns-out/a.com.zone"), "192.0.2.2", "name=b.a.com")
	if doc := cliJSON(t, 0, "", "apply", "--yes", "--zone", "a.com", "--team", "a"); len(doc.Changes) > 0 {
		t.Errorf("changes are left: %v", doc.Changes)
	}
	wantText(t, fileText("dns-out/a.com.zone"), "name=b.a.com")
	cli(t, 1, "", "apply", "--yes")
	if strings.Contains(fileText("dns-out/a.com.zone"), "name=b.a.com") {
		t.Error("the mark was not one that an apply sweeps")
	}
}

func TestScopeDoesNotGetPastTheGuard(t *testing.T) {
	inEstate(t)
	putFile(t, "zones/a.yaml", "zones: {}")
	id := cliJSON(t, 0, "", "plan").Teams[0].PlanID
	stdout, stderr := cli(t, 0, "", "apply", "--yes", "--name", "www.a.com")
	wantText(t, stdout, "approve: ["+id+"]")
	wantText(t, stderr, "also covers held changes outside the scope: 1")
	wantText(t, fileText("dns-out/a.com.zone"), "name=www.a.com")

	putFile(t, "zones/a.yaml", fmt.Sprintf("approve: [%q]\nzones: {}", id))
	cli(t, 0, "", "apply", "--yes", "--name", "www.a.com")
	if strings.Contains(fileText("dns-out/a.com.zone"), "name=www.a.com") || !strings.Contains(fileText("dns-out/c.com.zone"), "name=www.c.com") {
		t.Error("want the approved deletion in the scope, and only that")
	}
}

func TestApplySaysThatAControllerWillUndoIt(t *testing.T) {
	inEstate(t)
	declare(t, "192.0.2.2")
	putFile(t, "c.yaml", "owner: local\nresync: 2m\ngit: {url: repo.git, requireMergedPR: false}\nproviders: {local: {type: zonefile, dir: dns-out}}")
	_, stderr := cli(t, 0, "", "apply", "--yes", "--config", "c.yaml")
	wantText(t, stderr, "will undo, within 2m", "zonegate pin")
}
