package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestImportFolderThenProvider(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	t.Chdir(t.TempDir())
	putFile(t, "db.example.com", "$TTL 60\nwww A 192.0.2.1\n$INCLUDE hosts.db\n")
	putFile(t, "hosts.db", "db A 192.0.2.2\n")
	putFile(t, "example.net.zone", "www A {{ ip }}\n")
	putFile(t, "README", "Our zones.\n")
	_, stderr := cli(t, 1, "", "import", "--from", "bind", "--out", "zones", ".")
	wantText(t, stderr, "example.net.zone:1: this is a template", "passed over README", "Zones: 1. Record sets: 2 imported", "not written: 1,")
	cli(t, 0, "", "apply", "--yes")

	const file = "zones/platform/example.com.yaml"
	written := fileText(file)
	stdout, stderr := cli(t, 0, "", "import", "--from", "provider")
	if stdout != written {
		t.Errorf("the provider gives:\n%s\nthe file gave:\n%s", stdout, written)
	}
	wantText(t, stderr, "2 ownership marks")
	_, stderr = cli(t, 1, "", "import", "--from", "provider", "--out", "zones")
	if wantText(t, stderr, file+" exists"); fileText(file) != written {
		t.Error("the file was overwritten")
	}
}

func TestImportSplitsByGrant(t *testing.T) {
	inStarter(t)
	policy := fileText("zones/_policy.yaml")
	putFile(t, "db.example.com", "$TTL 60\nx.shop A 192.0.2.1\nfresh A 192.0.2.2\nlegacy A 192.0.2.3\na A 192.0.2.4\n")
	putFile(t, "db.example.net", "$TTL 60\nwww A 192.0.2.1\n")
	_, stderr := cli(t, 1, "", "import", "--from", "bind", "db.example.com")
	wantText(t, stderr, "among 2 teams")
	_, stderr = cli(t, 0, "", "import", "--from", "bind", "--out", "zones", ".")
	wantText(t, stderr, "ignore list", "declares that name already", "db.example.net:2: www.example.net A: it is granted to no team",
		"example.net: {providers: [local]}", "2 imported, 3 skipped")
	wantText(t, fileText("zones/team-a/example.com.yaml"), "{name: x.shop,")
	wantText(t, fileText("zones/team-b/example.com.yaml"), "{name: fresh,")
	cli(t, 0, "", "validate")
	if fileText("zones/_policy.yaml") != policy {
		t.Error("the policy was edited")
	}
}

func TestImportKeepsToOneHorizon(t *testing.T) {
	inStarter(t)
	cli(t, 0, "", "apply", "--yes")
	putFile(t, "zones/_policy.yaml", "zones: {example.com: {providers: [local, public]}}\nteams: {ops: {names: [example.com]}}")
	_, stderr := cli(t, 1, "", "import", "--from", "provider")
	wantText(t, stderr, "say with --provider")
	stdout, _ := cli(t, 0, "", "import", "--from", "provider", "--provider", "local")
	wantText(t, stdout, "192.0.2.2], ttl: 300, providers: [local]}")
}

// octoSourceSets lists a folder's record sets without the importer, as "name TYPE" with a count.
func octoSourceSets(t *testing.T, dir string) map[string]int {
	sets := map[string]int{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		zone, _, _ := strings.Cut(path, "/")
		zone = strings.TrimSuffix(zone, filepath.Ext(zone))
		var names map[string]yaml.Node
		if err := yaml.Unmarshal([]byte(fileText(filepath.Join(dir, path))), &names); err != nil {
			return err
		}
		for name, node := range names {
			list := make([]struct {
				Type  string
				Value yaml.Node
			}, 1)
			if node.Decode(&list[0]) != nil {
				if err := node.Decode(&list); err != nil {
					return err
				}
			}
			for _, set := range list {
				// A Route 53 alias is listed under the type of its answers, and those that are imported are all for A.
				if set.Type == "Route53Provider/ALIAS" {
					if err := set.Value.Decode(&set); err != nil {
						return err
					}
				}
				if name != "" || set.Type != "NS" {
					sets[strings.ToLower(strings.TrimPrefix(name+"."+zone, "."))+" "+set.Type]++
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return sets
}

func TestImportOctoDNSSamples(t *testing.T) {
	for _, sample := range []struct {
		name, ttl string
		zones     int
	}{{"ministryofjustice", "3600", 405}, {"python-discord", "300", 5}} {
		t.Run(sample.name, func(t *testing.T) {
			source, _ := filepath.Abs("../../../shared/samples/octodns/" + sample.name)
			if _, err := os.Stat(source); err != nil {
				t.Skip("there are no samples beside the repository")
			}
			t.Setenv("ZONEGATE_CONFIG", "")
			t.Chdir(t.TempDir())
			_, stderr := cli(t, 0, "", "import", "--from", "octodns", "--ttl", sample.ttl, "--out", "zones", source)
			cli(t, 0, "", "validate")
			estate, err := zones.LoadDir("zones")
			if err != nil || len(estate.Zones) != sample.zones {
				t.Fatalf("not %d zones: %v", sample.zones, err)
			}
			sets, aliases := octoSourceSets(t, source), false
			for _, listed := range regexp.MustCompile(`(?m)^skipped .+?:\d+: (\S+ \S+): `).FindAllStringSubmatch(stderr, -1) {
				sets[listed[1]]--
			}
			for name, zone := range estate.Zones {
				for _, rec := range zone.Records {
					key := rec.Key()
					if key.Type == record.ALIAS && sample.name == "ministryofjustice" {
						key.Type = record.A
					}
					sets[key.String()]--
					aliases = aliases || rec.Type == record.ALIAS
				}
				host, desired := providertest.NewMemory(provider.Limits{}, name), render.Zone(zone, "local", render.Sources{})
				plan := func() *reconcile.Plan {
					return reconcile.NewPlan(reconcile.Input{Owner: "prod", Desired: desired, Live: host.Sets(name), Limits: host.Limits()})
				}
				applied := reconcile.Apply(t.Context(), host, plan(), nil)
				if record.HasErrors(applied.Problems) || len(applied.Changes) != len(zone.Records) || plan().Writes() {
					t.Errorf("%s does not converge: %v", name, applied.Problems)
				}
			}
			for set, count := range sets {
				if count != 0 {
					t.Errorf("%s: the source has %d more than were imported or listed", set, count)
				}
			}
			if !aliases { // a zone file cannot hold one
				cli(t, 0, "", "apply", "--yes")
				cli(t, 0, "", "plan", "--detailed-exitcode")
			}
		})
	}
}
