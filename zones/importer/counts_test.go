package importer_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

// sourceSet is one set of a made-up source, in the words of a zone file and of octoDNS.
type sourceSet struct {
	label, typ string
	bind       []string
	octoDNS    string
}

func (s sourceSet) name() string { return strings.TrimPrefix(s.label+".example.test", ".") }

// randomSource has sets that import, that clash, that are broken, and that are the provider's or another owner's.
func randomSource(random *rand.Rand) []sourceSet {
	const cloudFront = " d111111abcdef8.cloudfront.net. Z2FDTNDATAQYW2 false"
	const marker = "heritage=external-dns,external-dns/owner=x"
	labels := []string{"", "", "a", "b", "*.a", "x.a", "kept", "x.kept", "theirs", "sub", "x.sub", "odd!", "m._zonegate"}
	kinds := []sourceSet{
		{typ: "A", bind: []string{"A 192.0.2.1", "A 192.0.2.2"}, octoDNS: "values: [192.0.2.1, 192.0.2.2]"},
		{typ: "A", bind: []string{"A 192.0.2.1", "A Parked"}, octoDNS: "values: [192.0.2.1, Parked]"},
		{typ: "A", bind: []string{`A 192.0.2.1 ; AWS routing="WEIGHTED"`, "AWS ALIAS A" + cloudFront}, octoDNS: "value: 192.0.2.1, geo: {EU: [192.0.2.2]}"},
		{typ: "A", bind: []string{"AWS ALIAS A" + cloudFront}, octoDNS: "value: 192.0.2.1, octodns: {ignored: true}"},
		{typ: "A", bind: []string{"AWS ALIAS A a $self false"}, octoDNS: "value: 192.0.2.1"},
		{typ: "AAAA", bind: []string{"AWS ALIAS AAAA" + cloudFront}, octoDNS: `value: "2001:db8::1"`},
		{typ: "AAAA", bind: []string{"AAAA 2001:db8::1"}, octoDNS: `value: "2001:db8::1"`},
		{typ: "CNAME", bind: []string{"CNAME c.example.net."}, octoDNS: "value: c.example.net."},
		{typ: "CNAME", bind: []string{"CNAME c.example.net.", "CNAME d.example.net."}, octoDNS: "values: [c.example.net., d.example.net.]"},
		{typ: "MX", bind: []string{"MX 1 m.example.net."}, octoDNS: "value: {preference: 1, exchange: m.example.net.}"},
		{typ: "NS", bind: []string{"NS x.sub.example.test."}, octoDNS: "value: x.sub.example.test."},
		{typ: "TXT", bind: []string{`TXT "a" "b"`}, octoDNS: "value: ab"},
		{typ: "TXT", bind: []string{`TXT ""`}, octoDNS: `value: ""`},
		{typ: "TXT", bind: []string{`TXT "v=zonegate1 owner=x"`}, octoDNS: "value: v=zonegate1 owner=x"},
		{typ: "TXT", bind: []string{`TXT "` + marker + `"`, "TXT other"}, octoDNS: `values: ["` + marker + `", other]`},
		{typ: "DNSKEY", bind: []string{"DNSKEY 257 3 13 AAAA"}, octoDNS: "value: x"},
		{typ: "HINFO", bind: []string{"HINFO a b"}, octoDNS: "value: x"},
		{typ: "URL", bind: []string{"URL https://example.net/"}, octoDNS: "value: x"},
		{typ: "FRAME", bind: []string{"FRAME https://example.net/"}, octoDNS: "value: x"},
	}
	sets := []sourceSet{{label: "sound", typ: "A", bind: []string{"A 192.0.2.1"}, octoDNS: "value: 192.0.2.1"}}
	for range random.IntN(30) {
		set := kinds[random.IntN(len(kinds))]
		set.label = labels[random.IntN(len(labels))]
		if !slices.ContainsFunc(sets, func(other sourceSet) bool { return other.label == set.label && other.typ == set.typ }) {
			sets = append(sets, set)
		}
	}
	return sets
}

func readAsBIND(t *testing.T, sets []sourceSet, random *rand.Rand) *importer.Zone {
	t.Helper()
	var lines []string
	for _, set := range sets {
		for _, line := range set.bind {
			lines = append(lines, cmp.Or(set.label, "@")+" 60 "+line)
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	zone, err := readText(t, strings.Join(lines, "\n"), "example.test")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func readAsOctoDNS(t *testing.T, sets []sourceSet, _ *rand.Rand) *importer.Zone {
	t.Helper()
	byLabel := map[string]string{}
	for _, set := range sets {
		byLabel[set.label] += fmt.Sprintf("  - {type: %s, %s}\n", set.typ, set.octoDNS)
	}
	var names []string
	for label, records := range byLabel {
		names = append(names, fmt.Sprintf("%q:\n%s", label, records))
	}
	slices.Sort(names)
	path := filepath.Join(t.TempDir(), "example.test.yaml")
	if err := os.WriteFile(path, []byte(strings.Join(names, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	zone, err := importer.OctoDNS(path, "example.test", 60)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func liveSets(sets []sourceSet) []record.Set {
	var live []record.Set
	for _, set := range sets {
		var texts []string
		for _, line := range set.bind {
			texts = append(texts, strings.TrimPrefix(line, set.typ+" "))
		}
		live = append(live, record.LiveSet(set.name(), record.Type(set.typ), 60, texts, "example.test"))
	}
	slices.SortFunc(live, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return live
}

func readAsLive(_ *testing.T, sets []sourceSet, _ *rand.Rand) *importer.Zone {
	owners := map[record.Key]string{{Name: "b.example.test", Type: record.A}: "another"}
	return importer.Live(&zones.Setting{Name: "example.test"}, "local", liveSets(sets), owners)
}

func TestCountsAddUpToWhatTheSourceHolds(t *testing.T) {
	policy := loaded(t, `
zones:
  example.test: {providers: [local], ownership: exclusive, takeOverFrom: ["external-dns:x"], ignore: [kept.example.test, {name: b.example.test, types: [MX]}]}
  sub.example.test: {providers: [local]}
teams: {ops: {names: [a.example.test, b.example.test, sub.example.test]}, web: {names: [theirs.example.test, sound.example.test]}}`,
		zones.File{Path: "web.yaml", Data: []byte("zones: {example.test: {records: [{name: theirs, type: MX, value: 0 .}]}}")})
	allOptions := []importer.Options{
		{Team: "ops", Provider: "local"},
		{Team: "ops", Policy: policy.Policy},
		{Team: "new", Policy: policy.Policy},
		{Policy: policy.Policy, Declared: policy.Zones},
	}
	for source, read := range map[string]func(*testing.T, []sourceSet, *rand.Rand) *importer.Zone{
		"bind": readAsBIND, "octodns": readAsOctoDNS, "dnscontrol": readAsDNSControl, "provider": readAsLive,
	} {
		for seed := range uint64(200) {
			random := rand.New(rand.NewPCG(seed, 2))
			sets := randomSource(random)
			result, err := importer.Arrange([]*importer.Zone{read(t, sets, random)}, allOptions[seed%uint64(len(allOptions))])
			if err != nil {
				t.Fatalf("%s, seed %d: %v", source, seed, err)
			}
			if sum := result.Imported + result.Reserved + result.Marks + len(result.Skipped); sum != len(sets) {
				t.Fatalf("%s, seed %d: the counts give %d sets of %d: %v\n%s", source, seed, sum, len(sets), sets, result.Files)
			}
			// The counts must also be true of the files, where an ALIAS may stand for two sets.
			var text string
			for _, file := range result.Files {
				text += string(file.Data)
			}
			written, aliases := strings.Count(text, "\n      - "), strings.Count(text, "type: ALIAS")
			if result.Imported < written || result.Imported > written+aliases || strings.Count(text, "# Not imported") != len(result.Skipped) {
				t.Fatalf("%s, seed %d: %d imported and %d skipped, but the files are:\n%s", source, seed, result.Imported, len(result.Skipped), text)
			}
		}
	}
}
