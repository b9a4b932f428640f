package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/record"
)

func octoTree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func octoImport(t *testing.T, text string) (*Zone, error) {
	t.Helper()
	return OctoDNS(filepath.Join(octoTree(t, map[string]string{"z.yaml": text}), "z.yaml"), "example.com", 3600)
}

func TestOctoDNSValues(t *testing.T) {
	hex, long := strings.Repeat("ab", 32), strings.Repeat("k", 200)
	for _, c := range []struct{ typ, source, want string }{
		{"A", `[192.0.2.1]`, "192.0.2.1"},
		{"CNAME", `Host.example.net`, "host.example.net."},
		{"CAA", `{tag: issue, value: ";"}`, `0 issue ";"`},
		{"DS", `{key_tag: 1, algorithm: 13, digest_type: 2, digest: ` + hex + `}`, "1 13 2 " + hex},
		{"DS", `{flags: 1, protocol: 13, algorithm: 2, public_key: ` + hex + `}`, "1 13 2 " + hex},
		{"MX", `{preference: 10, exchange: mx.example.net.}`, "10 mx.example.net."},
		{"MX", `{priority: 10, value: mx.example.net}`, "10 mx.example.net."},
		{"MX", `{preference: 0, value: .}`, "0 ."},
		{"SRV", `{port: 3, priority: 1, target: a.example.net., weight: 2}`, "1 2 3 a.example.net."},
		{"SSHFP", `{algorithm: 4, fingerprint_type: 2, fingerprint: ` + hex + `}`, "4 2 " + hex},
		{"TLSA", `{certificate_usage: 3, selector: 1, matching_type: 1, certificate_association_data: ` + hex + `}`, "3 1 1 " + hex},
		{"NAPTR", `{order: 1, preference: 2, flags: U, service: E2U+sip, regexp: '!^(.*)$!sip:\1@x!', replacement: .}`, `1 2 "U" "E2U+sip" "!^(.*)$!sip:\\1@x!" .`},
		{"HTTPS", `{svcpriority: 1, targetname: ., svcparams: {port: 8443, alpn: [h2, h3], no-default-alpn: null}}`, "1 . alpn=h2,h3 no-default-alpn port=8443"},
		{"SVCB", `{svcpriority: 0, targetname: a.example.net.}`, "0 a.example.net."},
		{"LOC", `{lat_degrees: 31, lat_minutes: 58, lat_seconds: 52.1, lat_direction: S, long_degrees: 115, long_minutes: 49, long_seconds: 11.7,
  long_direction: E, altitude: 20, size: 10, precision_horz: 10, precision_vert: 2}`, "31 58 52.1 S 115 49 11.7 E 20m 10m 10m 2m"},
		{"TXT", `'v=DKIM1\; p=a" "b'`, "v=DKIM1; p=ab"},
		{"TXT", `'"a" "b"'`, "ab"},
		{"TXT", `'a=""b'`, `a=""b`},
		{"TXT", long + `""` + long, long + long},
		{"URI", `{priority: 1, weight: 2, target: "https://example.net/a"}`, `1 2 "https://example.net/a"`},
		{"OPENPGPKEY", `AQIDBA==`, "AQIDBA=="},
		{"TXT", `010`, "010"},
	} {
		want, err := record.ParseValue(record.Type(c.typ), c.want, "example.com")
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{"value", "values"} {
			zone, err := octoImport(t, fmt.Sprintf("x:\n type: %s\n %s: %s\n", c.typ, key, c.source))
			if err != nil || len(zone.Entries) != 1 || !reflect.DeepEqual(zone.Entries[0].Values, []string{want}) {
				t.Errorf("%s %s: got %+v, %v; want %q", c.typ, c.source, zone, err, want)
			}
		}
	}
}

func TestOctoDNSNamesAndComments(t *testing.T) {
	zone, err := octoImport(t, `---
# head
'': &base
  # inside
  type: A
  value: 192.0.2.1 # line
010: *base
null: {<<: *base, ttl: 60}
a.example.com: *base
p:
  # item
  - <<: *base
    octodns: {cloudflare: {proxied: true, comment: hi}, lenient: true, ignored: false}
`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range zone.Entries {
		got = append(got, fmt.Sprintf("%d %s %d %s", e.At.Line, e.Name, e.TTL, e.Comment))
	}
	want := []string{
		"3 example.com 3600 head\ninside\nline", "7 010.example.com 3600 ", "8 null.example.com 60 ", "9 a.example.com.example.com 3600 ",
		"12 p.example.com 3600 item\noctodns settings not imported: cloudflare.comment: hi",
	}
	if !reflect.DeepEqual(got, want) || len(zone.Notes) != 2 {
		t.Errorf("got %q and the notes %v", got, zone.Notes)
	}
}

func TestOctoDNSSkipsOneRecordOnly(t *testing.T) {
	for source, reason := range map[string]string{
		`'': {type: NS, value: ns.example.net.}`:                   "the provider's",
		`x: {type: Route53Provider/ALIAS, value: {name: y}}`:       `"type" is missing`,
		`x: {type: PowerDnsProvider/LUA, value: y}`:                "own type",
		`x: {type: URLFWD, value: y}`:                              "not one that",
		`x: {type: A, value: 192.0.2.1, dynamic: {pools: {}}}`:     "dynamic pools",
		`x: {type: A, value: 192.0.2.1, geo: {EU: [192.0.2.2]}}`:   "geo pools",
		`x: {type: A, values: [192.0.2.1, nope]}`:                  "not a valid A",
		`x: {type: A, value: 192.0.2.1, value: 192.0.2.2}`:         "twice",
		`x: {type: A, value: 192.0.2.1, ttl: soon}`:                "not a TTL",
		`x: {type: CNAME, values: [a.example., b.example.]}`:       "one value",
		`x: {type: MX, value: {exchange: a.example.}}`:             `"preference" is missing`,
		`x: {type: TXT, value: "in {zone_name}"}`:                  "templating",
		`x: {type: TXT, value: y, octodns: {ignored: true}}`:       `"ignore"`,
		`x: {type: TXT, value: y, octodns: {included: [inside]}}`:  `"providers"`,
		`x: {type: TXT, value: y, octodns: {excluded: [outside]}}`: `"providers"`,
		`x: {type: TXT, values: []}`:                               "no value",
		`x: stray`:                                                 "mapping",
		`"a b": {type: TXT, value: y}`:                             "name is not valid",
		`ok: {type: TXT, value: y}`:                                "repeated at line 2",
	} {
		zone, err := octoImport(t, source+"\nok: {type: A, value: 192.0.2.1}\n")
		if err != nil || len(zone.Entries) != 1 || zone.Entries[0].Type != record.A || len(zone.Skipped) != 1 {
			t.Errorf("%s: got %+v, %v", source, zone, err)
		} else if s := zone.Skipped[0]; !strings.Contains(s.Reason, reason) || s.At.Line != 1 || s.Text != source {
			t.Errorf("%s: got %+v", source, s)
		}
	}
}

func TestOctoDNSRefusesWhatIsNoZone(t *testing.T) {
	for source, want := range map[string]string{
		"---\n{% for h in hosts %}\nx: y\n{% endfor %}\n": "z.yaml:2: this is a template",
		"x:\n  type: A\n  value: {{ ip }}\n":              "z.yaml:3: this is a template",
		"x:\n  type: TXT\n  value: '{{ key }}'\n":         "z.yaml:3: this is a template",
		"---\nproviders: {a: {class: b}}\nzones: {}\n":    "z.yaml:2: this is octoDNS's configuration",
		"service: {type: ClusterIP}\n":                    "z.yaml:1: this is not",
		"www 300 IN A 192.0.2.1\n":                        "z.yaml:1: this is not",
	} {
		if _, err := octoImport(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", source, err, want)
		}
	}
}

func TestOctoDNSFolders(t *testing.T) {
	const www = "www: {type: A, value: 192.0.2.1}\n"
	dir := octoTree(t, map[string]string{
		"a.com.yaml": www, "a.com./$a.com.yaml": "'': {type: TXT, value: x}\n" + www, "a.com./www.yaml": www, "a.com./none.yaml": "---\n",
		"b.com.zone/x.yml": www, "c.zone/x.yaml": www, "d.com.tst/$d.com.yaml": www, "config.yaml": "", "README.md": "",
	})
	got, err := OctoDNSZones(dir)
	in := func(name string) string { return filepath.Join(dir, name) }
	want := map[record.Name][]string{
		"a.com": {in("a.com."), in("a.com.yaml")}, "b.com": {in("b.com.zone")}, "c.zone": {in("c.zone")}, "d.com": {in("d.com.tst")},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	zone, err := OctoDNS(in("a.com."), "a.com", 60)
	if err != nil || len(zone.Entries) != 2 || len(zone.Skipped) != 1 || len(zone.Notes) != 1 {
		t.Errorf("got %+v, %v", zone, err)
	}
}

func TestOctoDNSSamplesLoseNothing(t *testing.T) {
	// Each set has one "type" line, and each Route 53 alias one more inside its value.
	typeLine := regexp.MustCompile(`(?m)^[ -]+type: (\S+)`)
	for sample, zones := range map[string]int{"ministryofjustice": 405, "python-discord": 5} {
		dir := filepath.Join("../../../shared/samples/octodns", sample)
		if _, err := os.Stat(dir); err != nil {
			t.Skip("the samples are absent")
		}
		found, err := OctoDNSZones(dir)
		if err != nil || len(found) != zones {
			t.Fatalf("%s: %d zones, %v", sample, len(found), err)
		}
		counts := map[string]int{}
		for name, paths := range found {
			for _, path := range paths {
				zone, err := OctoDNS(path, name, 3600)
				if err != nil {
					t.Error(err)
					continue
				}
				want := 0
				files, _ := filepath.Glob(path + "/*.yaml")
				if len(files) == 0 {
					files = []string{path}
				}
				for _, file := range files {
					data, err := os.ReadFile(file)
					if err != nil {
						t.Fatal(err)
					}
					want += len(typeLine.FindAll(data, -1)) - strings.Count(string(data), "type: Route53Provider/ALIAS")
				}
				got := len(zone.Skipped)
				for _, entry := range zone.Entries {
					got += entry.sourceSets()
				}
				if got != want {
					t.Errorf("%s: %d sets, want %d", path, got, want)
				}
				counts["imported"] += len(zone.Entries)
				for _, skipped := range zone.Skipped {
					counts["skipped: "+skipped.Reason]++
				}
				for _, note := range zone.Notes {
					_, message, _ := strings.Cut(note.Message, ": ")
					counts["note: "+message]++
				}
			}
		}
		for what, count := range counts {
			t.Logf("%s: %d %s", sample, count, what)
		}
	}
}

func TestOctoDNSNotesWhatItGuessesOrLeavesOut(t *testing.T) {
	for source, want := range map[string]string{
		`x: {type: A, value: 192.0.2.1, tll: 5}`:                                      `"tll"`,
		`x: {type: HTTPS, value: {svcpriority: 1, targetname: ., params: {port: 1}}}`: `"params"`,
		`x: {type: CNAME, value: www}`:                                                "www.example.com",
		`x: {type: TXT, value: a\b}`:                                                  "backslash",
	} {
		zone, err := octoImport(t, source)
		if err != nil || len(zone.Entries) != 1 || len(zone.Notes) != 1 || !strings.Contains(zone.Notes[0].Message, want) {
			t.Errorf("%s: got %+v, %v", source, zone, err)
		}
	}
}
