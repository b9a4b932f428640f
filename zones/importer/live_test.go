package importer_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

func loaded(t *testing.T, policy string, files ...zones.File) *zones.Estate {
	t.Helper()
	estate := zones.Load(".", append(files, zones.File{Path: "_policy.yaml", Data: []byte(policy)}), nil)
	if record.HasErrors(estate.Problems()) {
		t.Fatalf("%v\n%s", estate.Problems(), files[0].Data)
	}
	return estate
}

func arranged(t *testing.T, found ...*importer.Zone) (*importer.Result, *zones.Estate) {
	t.Helper()
	result, err := importer.Arrange(found, importer.Options{Team: "ops", Provider: "local"})
	if err != nil {
		t.Fatal(err)
	}
	return result, loaded(t, result.Policy, result.Files...)
}

// randomTeamFile is written without the importer's writer: every name in full, every text escaped.
func randomTeamFile(random *rand.Rand) string {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	text, seen := "zones:\n example.com:\n  records:\n", map[string]bool{}
	for range 1 + random.IntN(25) {
		name := pick("", "", "*.", "_a.", "1.") + pick("", "null.", "010.", "44.74.", "true.", "no.", "1e3.", "-.", "2001-01-01.", "example.com.", "a.example.com.") + "example.com."
		typ := pick("TXT", "TXT", "TXT", "A", "AAAA", "MX", "CNAME", "ALIAS", "CAA", "HTTPS", "NAPTR", "SRV")
		if seen[name] || name == "example.com." && typ == "CNAME" {
			continue
		}
		seen[name] = true
		var values []string
		for range 1 + random.IntN(3) {
			target, literal := pick("localhost.", "a", "@", "null.", "example.net"), ""
			for range 1 + random.IntN(4) {
				literal += pick(`"`, `"`, `\`, "'", " ", "#", ":", ",", "{", "]", "?", "~", "null", "0x1f", "é", "“", "\u00a0", "\u2028", "\ufeff", "\n", "\t", "&a", "*", "- ",
					string([]byte{byte(random.IntN(256))}), strings.Repeat("k", 300))
			}
			values = append(values, fmt.Sprintf("%q", map[string]string{
				"TXT": record.QuoteText(literal) + pick("", "", ` ""`, ` "second"`), "A": fmt.Sprint("192.0.2.", random.IntN(256)), "AAAA": pick("::1", "2001:db8::", "1:2:3:4:5:6:7:8"),
				"MX": pick("0 .", "10 "+target), "CNAME": target, "ALIAS": target, "CAA": `0 issue "ca.example; a='b'"`,
				"HTTPS": "1 " + target + " alpn=h2,h3", "NAPTR": `1 2 "U" "sip" "!^(.*)$!\\1!" .`, "SRV": "1 2 3 " + target,
			}[typ]))
		}
		if record.Type(typ).IsSingle() {
			values = values[:1]
			if values[0] == `"@"` && name == "example.com." || values[0] == `"a"` && name == "a.example.com." {
				continue // it would lead to itself
			}
		}
		text += fmt.Sprintf("  - {name: %q, type: %s, ttl: %s, values: [%s]}\n", name, typ, pick("1", "300", "1d"), strings.Join(values, ", "))
	}
	return text + "  - {name: last, type: A, value: 192.0.2.1}\n"
}

func TestImportOfAnAppliedZoneGivesAnEmptyPlan(t *testing.T) {
	const name = "example.com"
	for seed := range uint64(300) {
		policy := "zones: {example.com: {providers: [local], ownership: " + []string{"shared", "exclusive"}[seed%2] + "}}\nteams: {ops: {names: [example.com]}}"
		host := providertest.NewMemory(provider.Limits{KeepsBoundaries: true}, name)
		plan := func(files ...zones.File) *reconcile.Plan {
			desired := render.Zone(loaded(t, policy, files...).Zones[name], "local", render.Sources{})
			return reconcile.NewPlan(reconcile.Input{Owner: "prod", Desired: desired, Live: host.Sets(name), Limits: host.Limits()})
		}
		first := plan(zones.File{Path: "ops.yaml", Data: []byte(randomTeamFile(rand.New(rand.NewPCG(seed, 1))))})
		if applied := reconcile.Apply(t.Context(), host, first, nil); record.HasErrors(applied.Problems) {
			t.Fatal(applied.Problems)
		}
		setting, live := &zones.Setting{Name: name}, host.Sets(name)
		result, _ := arranged(t, importer.Live(setting, "local", live, reconcile.Owners("prod", setting, live)))
		again := plan(result.Files...)
		if len(again.Changes) > 0 || again.Writes() || result.Imported != len(first.Changes) || result.Imported+result.Marks != len(live) {
			t.Fatalf("seed %d: changes %v, skipped %v\n%s", seed, again.Changes, result.Skipped, result.Files[0].Data)
		}
	}
}

func TestLiveLeavesOthersRecordsUntilTakenOver(t *testing.T) {
	live := []record.Set{
		record.NewSet("www.example.com", record.A, 60, "192.0.2.1"),
		record.NewSet("a-www.example.com", record.TXT, 60, "heritage=external-dns,external-dns/owner=default"),
		record.NewSet("free.example.com", record.A, 60, "192.0.2.2"),
		record.LiveSet("odd.example.com", "HINFO", 60, []string{"a\nb"}, "example.com"),
	}
	for i, owners := range [][]string{nil, {"external-dns:default"}} {
		setting := &zones.Setting{Name: "example.com", ZonePolicy: zones.ZonePolicy{TakeOverFrom: owners}}
		result, _ := arranged(t, importer.Live(setting, "local", live, reconcile.Owners("prod", setting, live)))
		if result.Imported != 1+i || len(result.Skipped) != 3-i || strings.Count(string(result.Files[0].Data), "takeOverFrom") != 2-i {
			t.Errorf("taking over from %v:\n%s", owners, result.Files[0].Data)
		}
	}
}

func TestAChildZonesNamesAreSkippedInItsParent(t *testing.T) {
	entry := func(name record.Name, typ record.Type, value string) importer.Entry {
		return importer.Entry{Set: record.NewSet(name, typ, 60, value)}
	}
	result, _ := arranged(t, &importer.Zone{Name: "sub.example.com"}, &importer.Zone{Name: "example.com", Entries: []importer.Entry{
		entry("sub.example.com", record.NS, "ns.sub.example.com."), entry("ns.sub.example.com", record.A, "192.0.2.1"), entry("www.sub.example.com", record.A, "192.0.2.2"),
	}})
	if result.Imported != 2 || len(result.Skipped) != 1 || !strings.Contains(result.Skipped[0].Reason, "belongs to the zone sub.example.com") {
		t.Errorf("imported %d, skipped %v", result.Imported, result.Skipped)
	}
}

func TestNoSourceImportsMarksOrMarkers(t *testing.T) {
	entry := func(name record.Name, text string) importer.Entry {
		return importer.Entry{Set: record.NewSet(name+".example.com", record.TXT, 300, text)}
	}
	result, estate := arranged(t, &importer.Zone{Name: "example.com", Entries: []importer.Entry{
		entry("www", "hello"), entry("a-www", "heritage=external-dns,external-dns/owner=default"),
		entry("x._zonegate", "v=zonegate1 owner=prod"), entry("x._zonegate.sub", "v=zonegate1 owner=prod"),
	}})
	if len(estate.Zones["example.com"].Records) != 1 || len(result.Skipped) != 1 || result.Marks != 2 {
		t.Errorf("%d marks, skipped %v:\n%s", result.Marks, result.Skipped, result.Files[0].Data)
	}
}
