package zones_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const policy = `zones:
  example.com: {providers: [lan, pub], ignore: [old.a.example.com]}
  sub.example.com: {providers: [pub]}
  example.org: {providers: [pub]}
teams:
  team-a: {names: [a.example.com, x.deep.example.com], namespaces: [team-a]}
  team-b: {names: [example.com]}
  team-c: {names: [c.example.org]}
`

// load takes paths and contents in turn.
func load(previous *zones.Estate, pairs ...string) *zones.Estate {
	var files []zones.File
	for i := 0; i < len(pairs); i += 2 {
		files = append(files, zones.File{Path: "zones/" + pairs[i], Data: []byte(pairs[i+1])})
	}
	return zones.Load("zones", files, previous)
}

// file puts the first record on line 4.
func file(records ...string) string {
	return "zones:\n  example.com:\n    records:\n      - " + strings.Join(records, "\n      - ") + "\n"
}

func wantProblem(t *testing.T, estate *zones.Estate, line int, code record.Code, advice string) {
	t.Helper()
	got := estate.Problems()
	if len(got) != 1 || got[0].Line != line || got[0].Code != code || !strings.Contains(got[0].Message, advice) {
		t.Errorf("got %v, want one %s at line %d with %q", got, code, line, advice)
	}
}

func TestUnsoundRecordsAreReportedAndLeftOut(t *testing.T) {
	const a = "{name: a, type: A, value: 192.0.2.1}"
	txt := func(name string) string { return file("{name: '" + name + "', type: TXT, value: x}") }
	for _, c := range []struct {
		team, text string
		line       int
		code       record.Code
		advice     string
	}{
		{"a", file("name: a\n        type: TXT\n        tll: 60\n        value: x"), 6, "invalid", `did you mean "ttl"?`},
		{"a", file("name: a\n        type: TXT\n        value: x\n        value: y"), 7, "duplicate", "line 6 and line 7"},
		{"a", file(a, a), 5, "duplicate", "zones/team-a.yaml:4 and zones/team-a.yaml:5"},
		{"a", file(a, "{name: A.example.com., from: service/team-a/x}"), 5, "duplicate", "address twice"},
		{"a", file("{name: a, type: CNAME, value: x.net}", a), 5, "conflict", "cannot have both"},
		{"a", file("name: a\n        type: AAAA\n        values:\n          - 2001:db8::"), 7, "invalid", "quote"},
		{"a", file("{name: a, type: TXT, value: x, y}"), 4, "invalid", "holds a comma"},
		{"a", file("{name: a, type: CNAM, value: x}"), 4, "invalid", `did you mean "CNAME"?`},
		{"a", file("{name: a, type: A, values: []}"), 4, "invalid", "remove it from the file"},
		{"a", file("{name: a, type: A, value: '::1'}"), 4, "invalid", "takes type AAAA"},
		{"a", file("{name: a, type: MX, from: wan}"), 4, "invalid", "A or AAAA"},
		{"a", file("{name: a, from: wan, providers: [lab]}"), 4, "invalid", `did you mean "lan"?`},
		{"a", file("{name: a, from: service/team-b/x}"), 4, "not-granted", "may not read the namespace team-b"},
		{"a", "zones:\n  example.com:\n    discover: [{kind: Ingress, namespace: team-b}]", 3, "not-granted", "may not read"},
		{"b", "zones:\n  example.com:\n    discover: [{kind: Ingress}]", 3, "not-granted", "may read no namespace"},
		{"a", "zones:\n  exmaple.com: {}", 2, "not-granted", `did you mean "example.com"?`},
		{"a", txt("@"), 4, "not-granted", "team-b holds it"},
		{"a", txt("*"), 4, "not-granted", "team-b holds it"},
		{"a", txt("xa"), 4, "not-granted", "team-b holds it"},
		{"a", txt("x.old.a"), 4, "not-granted", "ignore list"},
		{"a", txt("a.example.org."), 4, "invalid", "outside the zone"},
		{"b", txt("*.A"), 4, "not-granted", "team-a holds it"},
		{"b", txt("ａ"), 4, "not-granted", "team-a holds it"},
		{"b", txt("x._ZoneGate"), 4, "not-granted", "ownership marks"},
		{"b", txt("x.sub"), 4, "invalid", "belongs to the zone sub.example.com"},
		{"b", file("{name: deep, type: NS, value: ns.example.net}"), 4, "not-granted", "would take over x.deep.example.com"},
		{"b", file("{name: '@', type: DNAME, value: example.net}"), 4, "not-granted", "would take over a.example.com"},
		{"b", file("{name: '@', type: NS, value: ns.example.net}"), 4, "invalid", "provider's own"},
		{"b", file("{name: '@', type: soa, value: x}"), 4, "invalid", "provider's own"},
		{"b", file("{name: '@', type: CNAME, value: x.net}"), 4, "invalid", "use ALIAS"},
	} {
		estate := load(nil, "_policy.yaml", policy, "team-"+c.team+".yaml", c.text)
		wantProblem(t, estate, c.line, c.code, c.advice)
		if zone := estate.Zones["example.com"]; len(zone.Records)+len(zone.Rules) > 0 {
			t.Errorf("%q was kept", c.text)
		}
	}
}

func TestAnyPolicyErrorLeavesNoZones(t *testing.T) {
	for _, c := range []struct {
		old, with string
		line      int
		code      record.Code
		advice    string
	}{
		{"[c.example.org]", "[A.example.com.]", 8, "duplicate", "line 6 and line 8"},
		{"[c.example.org]", "['*.example.org']", 8, "invalid", "write example.org"},
		{"ignore:", "ignor:", 2, "invalid", `did you mean "ignore"?`},
		{"old.a.example.com", "old", 2, "invalid", "in full"},
		{"[lan, pub]", "[]", 2, "invalid", "at least one"},
		{"[lan, pub]", "lan, maxDeletes: -1", 2, "invalid", "whole number"},
	} {
		estate := load(nil, "_policy.yaml", strings.Replace(policy, c.old, c.with, 1))
		if wantProblem(t, estate, c.line, c.code, c.advice); estate.Policy != nil || len(estate.Zones) > 0 {
			t.Errorf("%s: the policy is in use", c.with)
		}
	}
	wantProblem(t, load(nil), 0, "invalid", "policy is missing")
	wantProblem(t, load(nil, "_policy.yaml", policy, "_policy.yml", policy), 0, "duplicate", "keep one")
}

func TestSpellings(t *testing.T) {
	clean := file("{name: www, type: CNAME, value: x.net, ttl: 300}")
	const www = "www.example.com CNAME 300 [x.net.]"
	for text, want := range map[string]string{
		clean: www, "\ufeff" + clean: www, "---\n" + clean: www, strings.ReplaceAll(clean, "\n", "\r\n"): www,
		file("{name: WWW.example.com, type: cname, values: [X.net.], ttl: 0300}"): www,
		file(`{name: www.example.com., type: CNAME, value: x.net, ttl: "300"}`):   www,
		file("{name: null, type: TXT, value: no, ttl: 1h}"):                       "null.example.com TXT 3600 [no]",
		file("{name: 010, type: CNAME, value: www}"):                              "010.example.com CNAME 300 [www.example.com.]",
		file("{name: 44.74, type: TXT, value: 1.10}"):                             "44.74.example.com TXT 300 [1.10]",
		file("{name: bücher, type: AAAA, value: 'FD21:0::2'}"):                    "xn--bcher-kva.example.com AAAA 300 [fd21::2]",
	} {
		estate := load(nil, "_policy.yaml", policy, "team-b/web.yml", text, "README.md", "{", ".hidden.yaml", "{")
		var got string
		for _, rec := range estate.Zones["example.com"].Records {
			got += fmt.Sprint(rec.Key(), " ", rec.TTL, " ", rec.Values)
		}
		if got != want || len(estate.Problems()) > 0 {
			t.Errorf("%q gives %q, %v", text, got, estate.Problems())
		}
	}
}

func TestDelegations(t *testing.T) {
	wantProblem(t, load(nil, "_policy.yaml", policy, "team-b.yaml", file(
		"{name: sub, type: NS, value: ns.sub.example.com}", "{name: ns.sub, type: A, value: 192.0.2.1}",
		"{name: d, type: NS, value: ns.example.net}", "{name: x.d, type: TXT, value: x}")), 7, "shadowed", "will not be served")
	// A refused delegation shadows nothing.
	wantProblem(t, load(nil, "_policy.yaml", policy, "team-b.yaml", file("{name: deep, type: NS, value: ns.example.net}"),
		"team-a.yaml", file("{name: x.deep, type: TXT, value: x}")), 4, "not-granted", "would take over")
}

func TestDuplicatesFarApart(t *testing.T) {
	const lan, pub = "{name: a, from: wan, providers: lan}", "{name: a, from: wan, providers: pub}\n      - "
	estate := load(nil, "_policy.yaml", policy, "team-a.yaml", file(lan, strings.Repeat(pub, 60)+lan))
	if got := estate.Zones["example.com"].Records; len(got) > 0 {
		t.Errorf("%d duplicates were kept", len(got))
	}
}

func TestAnErrorNeverLiftsAHold(t *testing.T) {
	for _, text := range []string{
		"strategy: DryRun\r\nzones: [", "stratgy: Disabled\nzones: {}", "strategy: dry\nzones: {}",
		"strategy: FullSync\nstrategy: DryRun\nzones: {}", "{strategy: DryRun, zones: {}",
	} {
		if got := load(nil, "_policy.yaml", policy, "team-a.yaml", text).Teams["team-a"].Strategy; got != zones.DryRun {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestReuse(t *testing.T) {
	versions := [][]string{
		{"_policy.yaml", policy, policy + "# x", strings.Replace(policy, "[a.example.com, ", "[", 1), strings.Replace(policy, "[team-a]", "[x]", 1), "{"},
		{"team-a.yaml", "zones: {}", "{", "strategy: DryRun\nzones: {}", file("{name: a, from: service/team-a/x}"), "zones: {example.com: {discover: {kind: Ingress, labels: a=b}}}"},
		{"team-b.yaml", file("{name: a, from: wan}"), file("{name: b, from: wan}"), "\n" + file("{name: b, from: wan}"), file("{name: x.sub, from: wan}"),
			"zones: {sub.example.com: {discover: {kind: Ingress}}}", "zones: {sub.example.com: {discover: {kind: Service}}}"},
		{"stray.yaml", file("{name: b, from: wan}")},
	}
	random := rand.New(rand.NewPCG(1, 2))
	chosen := []int{1, 1, 1, 0}
	var previous *zones.Estate
	for range 500 {
		i := random.IntN(len(versions))
		chosen[i] = random.IntN(len(versions[i]))
		var pairs []string
		for i, n := range chosen {
			if n > 0 {
				pairs = append(pairs, versions[i][0], versions[i][n])
			}
		}
		if previous = load(previous, pairs...); !reflect.DeepEqual(previous, load(nil, pairs...)) {
			t.Fatalf("a reused estate differs from a fresh one: %q", pairs)
		}
	}
	before := load(nil, "_policy.yaml", policy, "team-a.yaml", file("{name: a, from: wan}"))
	after := load(before, "_policy.yaml", policy+"# x", "team-a.yaml", file("{name: b.a, from: wan}"))
	for name, zone := range after.Zones {
		if reused := zone == before.Zones[name]; reused != (name != "example.com") {
			t.Errorf("%s: reused is %v", name, reused)
		}
	}
}

func TestSymlinkIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, zones.Examples); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("team-b.yaml", filepath.Join(dir, "team-a.yml")); err != nil {
		t.Fatal(err)
	}
	estate, err := zones.LoadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	if wantProblem(t, estate, 0, "invalid", "symlinks"); !estate.Teams["team-a"].Partial || estate.Teams["team-b"].Partial {
		t.Error("only team-a should be partial")
	}
}

func TestRealEstate(t *testing.T) {
	// The samples are kept beside the checkout. Only the lack of all of them is a reason to skip.
	const samples = "../../shared/samples"
	if _, err := os.Stat(samples); errors.Is(err, fs.ErrNotExist) {
		t.Skip("there are no samples beside the repository")
	}
	estate, err := zones.LoadDir(samples + "/justice/zones")
	if err != nil {
		t.Fatal(err)
	}
	sets := 0
	for _, zone := range estate.Zones {
		sets += len(zone.Records)
	}
	if sets != 459 || record.HasErrors(estate.Problems()) {
		t.Errorf("%d sets, %v", sets, estate.Problems())
	}
}
