package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
)

const starterZone = "dns-out/example.com.zone"

// cli runs the program in process, and checks its exit code.
func cli(t *testing.T, want int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	if got := run(t.Context(), args, strings.NewReader(stdin), &out, &errs); got != want {
		t.Fatalf("zonegate %v: exit %d, want %d\n%s\n%s", args, got, want, &out, &errs)
	}
	return out.String(), errs.String()
}

// inStarter moves the test into a new starter repository.
func inStarter(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	t.Chdir(t.TempDir())
	cli(t, 0, "", "init")
}

func putFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// fileText is "" for a missing file.
func fileText(name string) string {
	data, _ := os.ReadFile(name)
	return string(data)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

type cliDocument struct {
	Changes  []struct{ Action, Name string }
	Problems []struct{ Code string }
	Teams    []struct{ Name, PlanID string }
}

func cliJSON(t *testing.T, want int, stdin string, args ...string) (doc cliDocument) {
	t.Helper()
	stdout, _ := cli(t, want, stdin, append(args, "--output", "json")...)
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		t.Fatalf("%v:\n%s", err, stdout)
	}
	return doc
}

func TestInitThenApply(t *testing.T) {
	inStarter(t)
	cli(t, 0, "", "validate")
	cli(t, 0, "", "plan")
	stdout, _ := cli(t, 2, "", "plan", "--detailed-exitcode", "-o", "markdown")
	wantText(t, stdout, "docs.a", "```")
	if fileText(starterZone) != "" {
		t.Fatal("plan wrote")
	}
	if stdout, _ = cli(t, 0, "", "apply", "--yes"); strings.Contains(stdout, "\x1b") {
		t.Error("colour without a terminal")
	}
	wantText(t, fileText(starterZone), "192.0.2.1", "acme.github.io.", "owner=local")
	cli(t, 0, "", "plan", "--detailed-exitcode", "--config", "zonegate.yaml")
	cli(t, 0, "", "apply") // nothing to ask about
}

func TestInitKeepsWhatIsThere(t *testing.T) {
	inStarter(t)
	wantText(t, fileText("CODEOWNERS"), "* @acme/platform\n", "/zones/team-a.yaml @acme/team-a\n")
	putFile(t, "CODEOWNERS", "mine")
	if err := os.Remove("zones/team-b.yaml"); err != nil {
		t.Fatal(err)
	}
	cli(t, 0, "", "init")
	if fileText("CODEOWNERS") != "mine" || fileText("zones/team-b.yaml") != "" {
		t.Error("init changed an existing repository")
	}
	cli(t, 1, "", "init", "CODEOWNERS")
	cli(t, 0, "", "init", "a/b", "--dir", "dns")
	cli(t, 0, "", "validate", "--dir", "a/b/dns")
}

func TestSampleConfigurationWorksUncommented(t *testing.T) {
	inStarter(t)
	putFile(t, "all.yaml", regexp.MustCompile(`(?m)^#(  |[a-z])`).ReplaceAllString(starterConfig(t), "$1"))
	a := &app{configPath: "all.yaml"}
	if err := a.loadConfig(); err != nil {
		t.Fatal(err)
	}
	if c := a.config; c.CheckRun() != nil || len(c.Providers) != 3 || c.WAN == nil || c.Cluster == nil {
		t.Errorf("got %+v", c)
	}
}

func TestApplyAsks(t *testing.T) {
	inStarter(t)
	_, stderr := cli(t, 1, "", "apply")
	wantText(t, stderr, "--yes")
	stdout, _ := cli(t, 1, "yesterday\n", "apply")
	wantText(t, stdout, "docs.a")
	if doc := cliJSON(t, 1, "n\n", "apply"); len(doc.Changes) == 0 || fileText(starterZone) != "" {
		t.Fatalf("a refusal gave %+v, and the zone %q", doc, fileText(starterZone))
	}
	cliJSON(t, 0, "y\n", "apply")
	wantText(t, fileText(starterZone), "192.0.2.1")
}

// answerFunc runs when the question is asked.
type answerFunc func() string

func (f answerFunc) Read(p []byte) (int, error) { return copy(p, f()), io.EOF }

func TestApplyWritesOnlyWhatItShowed(t *testing.T) {
	inStarter(t)
	ctx, cancel := context.WithCancel(t.Context())
	interrupt := answerFunc(func() string { cancel(); return "yes\n" })
	if code := run(ctx, []string{"apply"}, interrupt, io.Discard, io.Discard); code != 1 || fileText(starterZone) != "" {
		t.Fatalf("an interrupted apply exited %d, and wrote %q", code, fileText(starterZone))
	}
	edit := answerFunc(func() string {
		putFile(t, "zones/team-a.yaml", "zones: {example.com: {records: [{name: a, type: A, value: 192.0.2.99}]}}")
		return "yes\n"
	})
	if code := run(t.Context(), []string{"apply"}, edit, io.Discard, io.Discard); code != 0 || strings.Contains(fileText(starterZone), "192.0.2.99") {
		t.Errorf("exit %d, zone:\n%s", code, fileText(starterZone))
	}
}

func TestHeldChangesNeedTheirPlanID(t *testing.T) {
	inStarter(t)
	cli(t, 0, "", "apply", "--yes")
	putFile(t, "zones/team-b.yaml", "zones: {}\n")
	doc := cliJSON(t, 0, "", "apply", "--yes")
	wantText(t, fileText(starterZone), "mx1.example.net")
	putFile(t, "zones/team-b.yaml", fmt.Sprintf("zones: {}\napprove: [%s]\n", doc.Teams[1].PlanID))
	cli(t, 0, "", "apply", "--yes")
	if zone := fileText(starterZone); strings.Contains(zone, "mx1.example.net") || !strings.Contains(zone, "192.0.2.1") {
		t.Errorf("after the approval:\n%s", zone)
	}
}

func TestBadFileStopsOnlyItsTeam(t *testing.T) {
	inStarter(t)
	putFile(t, "zones/team-a.yaml", "zones:\n  example.com:\n    tll: 60\n")
	for _, args := range [][]string{{"validate"}, {"plan", "--detailed-exitcode"}, {"apply", "--yes"}} {
		stdout, _ := cli(t, 1, "", args...)
		wantText(t, stdout, "zones/team-a.yaml:3")
	}
	wantText(t, fileText(starterZone), "mx1.example.net")
}

func TestProviderFaultsStaySmall(t *testing.T) {
	inStarter(t)
	const token = "s3cret-token"
	server := ganditest.NewServer(ganditest.Options{Token: token, Zones: []string{"example.com"}})
	defer server.Close()
	putFile(t, "zones/_policy.yaml", strings.Replace(fileText("zones/_policy.yaml"), "[local]", "[local, gandi]", 1))
	stdout, _ := cli(t, 1, "", "plan")
	wantText(t, stdout, "gandi", "zones/_policy.yaml:")

	putFile(t, "c.yaml", fmt.Sprintf("owner: o\nproviders:\n  local: {type: zonefile}\n"+
		"  gandi: {type: gandi, url: %q, token: {file: token}, requestsPerMinute: 600000}", server.URL))
	t.Setenv("ZONEGATE_CONFIG", "c.yaml")
	if doc := cliJSON(t, 1, "", "apply", "--yes"); doc.Problems[0].Code != "provider-auth" {
		t.Errorf("a missing credential gave %+v", doc.Problems)
	}
	wantText(t, fileText(starterZone), "192.0.2.1")

	putFile(t, "token", token+"\n")
	server.Inject(ganditest.Fault{Status: 400, Body: `{"message": "bad ` + token + `"}`})
	if stdout, stderr := cli(t, 1, "", "plan", "-o", "json"); strings.Contains(stdout+stderr, token) {
		t.Errorf("the token is shown:\n%s%s", stdout, stderr)
	}

	for _, name := range []string{"zones/team-a.yaml", "zones/team-b.yaml"} {
		putFile(t, name, "strategy: Disabled\nzones: {}")
	}
	before := len(server.Requests())
	if cli(t, 0, "", "apply", "--yes"); len(server.Requests()) != before {
		t.Error("a zone of Disabled teams was read")
	}
}

func TestLiveSources(t *testing.T) {
	inStarter(t)
	detector, err := wantest.NewHTTP(netip.MustParseAddr("203.0.113.1"))
	if err != nil {
		t.Fatal(err)
	}
	defer detector.Close()
	putFile(t, "c.yaml", fmt.Sprintf("owner: o\nproviders: {local: {type: zonefile}}\nwan: {detectors: %q}\ncluster: {kubeconfig: absent}", detector.URL))
	t.Setenv("ZONEGATE_CONFIG", "c.yaml")
	putFile(t, "objects.yaml", "{apiVersion: v1, kind: Service, metadata: {name: api, namespace: team-a}, status: {loadBalancer: {ingress: [{ip: 192.0.2.80}]}}}")

	cli(t, 0, "", "apply", "-y", "--manifests", "objects.yaml", "--wan-ip", "203.0.113.2", "--wan-ip", "2001:db8::2")
	wantText(t, fileText(starterZone), "203.0.113.2", "192.0.2.80")
	if detector.Requests() != 0 {
		t.Error("--wan-ip did not replace the detector")
	}
	cli(t, 0, "", "apply", "-y")
	detector.Set(netip.Addr{})
	_, stderr := cli(t, 0, "", "apply", "-y")
	wantText(t, stderr, "WAN IP is unknown", "Service objects are unknown", "absent")
	wantText(t, fileText(starterZone), "203.0.113.1", "192.0.2.80")

	putFile(t, "zones/team-a.yaml", "zones: {}")
	before := detector.Requests()
	if _, stderr = cli(t, 0, "", "plan"); stderr != "" || detector.Requests() != before {
		t.Errorf("a source that nothing reads was asked: %s", stderr)
	}
}

func TestBadUsage(t *testing.T) {
	inStarter(t)
	putFile(t, "c.yaml", "owner: o\nprovider: {}")
	for args, want := range map[string]string{
		"plam":                        "plan",
		"plan extra":                  "extra",
		"plan --nope":                 "zonegate plan --help",
		"plan -o yaml":                "text, json or markdown",
		"plan --dir absent":           "zonegate init",
		"plan --config absent":        "cannot read the configuration",
		"plan --config c.yaml":        "c.yaml:2",
		"apply -y --manifests absent": "absent",
		"plan --wan-ip 10.0.0.1":      "10.0.0.1",
		"completion tcsh":             "unknown shell",
		"init --dir ../x":             "--dir",
		"plan --wan-ip 192.0.2.1 --wan-ip 192.0.2.2": "at most one",
	} {
		stdout, stderr := cli(t, 1, "", strings.Fields(args)...)
		if stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: stdout %q, stderr %q; want %q", args, stdout, stderr, want)
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	stdout, _ := cli(t, 0, "", "version")
	if flag, _ := cli(t, 0, "", "--version"); flag != stdout || !regexp.MustCompile(`^zonegate \S+ go`).MatchString(stdout) {
		t.Errorf("version is %q, --version %q", stdout, flag)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		stdout, _ = cli(t, 0, "", "completion", shell)
		wantText(t, stdout, "# "+shell+" completion", "__complete")
	}
}

func TestManualListsEveryCommandAndFlag(t *testing.T) {
	var documented []string
	var heading string
	for line := range strings.Lines(fileText(filepath.Join("..", "..", "docs", "commands.md"))) {
		if title, ok := strings.CutPrefix(line, "## "); ok {
			if heading = strings.Trim(title, "`\n"); strings.HasPrefix(heading, "zonegate ") {
				documented = append(documented, heading)
			}
		} else if strings.HasPrefix(line, "| `-") {
			documented = append(documented, heading+": "+strings.Split(line, "`")[1])
		}
	}
	var actual []string
	list := func(heading string, flags *pflag.FlagSet) {
		flags.VisitAll(func(flag *pflag.Flag) {
			argument, _ := pflag.UnquoteUsage(flag)
			usage := strings.TrimSpace("--" + flag.Name + " " + argument)
			if flag.Shorthand != "" {
				usage = "-" + flag.Shorthand + ", " + usage
			}
			actual = append(actual, heading+": "+usage)
		})
	}
	root := new(app).rootCommand()
	list("Shared flags", root.PersistentFlags())
	for _, cmd := range root.Commands() {
		actual = append(actual, "zonegate "+cmd.Use)
		list("zonegate "+cmd.Use, cmd.LocalFlags())
	}
	slices.Sort(documented)
	slices.Sort(actual)
	if !slices.Equal(documented, actual) {
		t.Errorf("the manual has\n%q\nthe program has\n%q", documented, actual)
	}
}
