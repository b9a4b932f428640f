package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestImportOctoDNSExports(t *testing.T) {
	exports := inEmptyFolder(t, "exports")
	const split = "zones:\n  example.test:\n    ttl: %d\n    records:\n" +
		"      - {name: \"@\", type: A, value: 192.0.2.1}\n      - {name: www, type: A, value: 192.0.2.2}\n"
	for args, ttl := range map[string]int{
		"split": 120, "split/config.yaml": 120, "split --zone example.test": 120, "split --ttl 3600": 3600,
		"split/example.test.domain": 3600, "split/example.test.domain --zone example.test": 3600,
	} {
		words := strings.Fields(args)
		stdout, stderr := cli(t, 0, "", append([]string{"import", "--from", "octodns", filepath.Join(exports, words[0])}, words[1:]...)...)
		if stdout != fmt.Sprintf(split, ttl) {
			t.Errorf("%s gives:\n%s", args, stdout)
		}
		if strings.Contains(args, ".domain") {
			wantText(t, stderr, "config.yaml: if this is the configuration")
		}
	}
	stdout, stderr := cli(t, 0, "", "import", "--from", "octodns", filepath.Join(exports, "include"))
	wantText(t, stdout, `{name: "@", type: TXT, value: v=spf1 -all}`, "{name: ok,")
	wantText(t, stderr, "2 imported, 0 skipped")
}

func TestImportAdviceOnAnIgnoredRecordSparesItsNeighbours(t *testing.T) {
	inEmptyFolder(t, "")
	putFile(t, "a.test.yaml", "'':\n- {type: MX, value: 0 ., octodns: {ignored: true}}\n- {type: A, value: 192.0.2.1}\nwww: {type: A, value: 192.0.2.1}\n")
	_, stderr := cli(t, 0, "", "import", "--from", "octodns", "--out", "zones", "a.test.yaml")
	entry := regexp.MustCompile(`\{name: .*\}`).FindString(stderr)
	putFile(t, "zones/_policy.yaml", strings.Replace(fileText("zones/_policy.yaml"), "[local]", "[local], ignore: ["+entry+"]", 1))
	estate, err := zones.LoadDir("zones")
	if err != nil || record.HasErrors(estate.Problems()) {
		t.Fatalf("with %q: %v, %v", entry, err, estate.Problems())
	}
	if zone := estate.Zones["a.test"]; len(zone.Records) != 2 || !zone.IgnoresSet(record.Key{Name: "a.test", Type: record.MX}) {
		t.Errorf("with %q the zone has %d records", entry, len(zone.Records))
	}
}

// octoAliasSets returns the aliases of an octoDNS file as Route 53 holds them.
func octoAliasSets(t *testing.T, dir string, zone record.Name) []route53test.Set {
	var names map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(fileText(filepath.Join(dir, string(zone)+".yaml"))), &names); err != nil {
		t.Fatal(err)
	}
	var sets []route53test.Set
	for name, node := range names {
		items := []*yaml.Node{&node}
		if node.Kind == yaml.SequenceNode {
			items = node.Content
		}
		for _, item := range items {
			var rec struct {
				Type  string
				Value map[string]string
			}
			// Records of other types have values of other shapes.
			if item.Decode(&rec) != nil || rec.Type != "Route53Provider/ALIAS" {
				continue
			}
			alias := &route53test.Alias{HostedZoneID: rec.Value["hosted-zone-id"], DNSName: rec.Value["name"], EvaluateTargetHealth: rec.Value["evaluate-target-health"] == "true"}
			if alias.HostedZoneID == "" {
				alias.DNSName = strings.TrimPrefix(alias.DNSName+"."+zone.FQDN(), ".")
			}
			owner := strings.ReplaceAll(strings.TrimPrefix(name+"."+zone.FQDN(), "."), "*", `\052`)
			sets = append(sets, route53test.Set{Name: strings.ToLower(owner), Type: rec.Value["type"], Alias: alias})
		}
	}
	return sets
}

// The zones with aliases are applied to a Route 53 that is empty, and to one that has the aliases as octoDNS wrote them.
func TestImportedAliasesConvergeAtRoute53(t *testing.T) {
	source, _ := filepath.Abs("../../../shared/samples/octodns/ministryofjustice")
	if _, err := os.Stat(source); err != nil {
		t.Skip("there are no samples beside the repository")
	}
	inEmptyFolder(t, "")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	_, stderr := cli(t, 0, "", "import", "--from", "octodns", "--out", "zones", source)
	wantText(t, stderr, "3811 imported, 6 skipped, 405 left")
	estate, err := zones.LoadDir("zones")
	if err != nil {
		t.Fatal(err)
	}
	fixed := func(secret string) provider.Credential {
		return func(context.Context) (string, error) { return secret, nil }
	}
	for _, want := range []reconcile.Action{reconcile.Create, reconcile.Adopt} {
		server := route53test.New(t)
		aliases := 0
		for name, zone := range estate.Zones {
			sets := octoAliasSets(t, source, name)
			if len(sets) == 0 {
				continue
			}
			id := server.AddZone(string(name), false)
			for _, set := range sets {
				if set.Alias.HostedZoneID == "" {
					set.Alias.HostedZoneID = id
				}
			}
			if want == reconcile.Adopt {
				server.Put(id, sets...)
			}
			host, err := route53.New(route53.Options{
				URL: server.URL, RequestsPerMinute: 6_000_000,
				AccessKeyID: fixed(route53test.AccessKeyID), SecretAccessKey: fixed(route53test.SecretAccessKey),
			})
			if err != nil {
				t.Fatal(err)
			}
			plan := func() *reconcile.Plan {
				live, err := host.Read(t.Context(), name)
				if err != nil {
					t.Fatal(err)
				}
				return reconcile.NewPlan(reconcile.Input{Owner: "prod", Desired: render.Zone(zone, "local", render.Sources{}), Live: live, Limits: host.Limits()})
			}
			first := plan()
			for _, change := range first.Changes {
				if change.Type == record.ALIAS && change.Action == want {
					aliases++
				}
			}
			applied := reconcile.Apply(t.Context(), host, first, nil)
			if record.HasErrors(first.Problems) || record.HasErrors(applied.Problems) || plan().Writes() {
				t.Errorf("%s does not converge: %v %v", name, first.Problems, applied.Problems)
			}
		}
		if aliases != 204 {
			t.Errorf("%d aliases are to %s, want 204", aliases, want)
		}
	}
}
