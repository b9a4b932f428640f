package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/record"
)

// outline gives a line for each thing that a reading holds, and for its error.
func outline(reading *Reading, err error) []string {
	if err != nil {
		return []string{"error " + err.Error()}
	}
	var lines []string
	for _, zone := range reading.Zones {
		for _, entry := range zone.Entries {
			line := fmt.Sprintf("%s %s %s", entry.Key(), entry.TTLText(), strings.Join(entry.ShownValues(), ","))
			if entry.Proxied != record.Unset {
				line += fmt.Sprint(" proxied=", entry.IsProxied())
			}
			lines = append(lines, line+" .")
		}
		for _, skipped := range zone.Skipped {
			lines = append(lines, "skipped "+skipped.String())
		}
		for _, note := range zone.Notes {
			lines = append(lines, "note "+note.Message)
		}
	}
	for _, failure := range reading.Failures {
		lines = append(lines, "failure "+failure.Error())
	}
	for _, passed := range reading.Passed {
		lines = append(lines, "passed "+passed)
	}
	return lines
}

// wantOutline requires exactly the wanted lines, in order. In a wanted line, "…" stands for any text.
func wantOutline(t *testing.T, got []string, want ...string) {
	t.Helper()
	matches := func(line, pattern string) bool {
		for part := range strings.SplitSeq(pattern, "…") {
			_, rest, found := strings.Cut(line, part)
			if !found {
				return false
			}
			line = rest
		}
		return true
	}
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

type tree = map[string]string

const (
	wwwOne    = "www: {type: A, value: 192.0.2.1}\n"
	wwwTwo    = "www: {type: A, value: 192.0.2.2}\n"
	yamlClass = "class: octodns.provider.yaml.YamlProvider"
)

// oneZoneConfig has the provider y, which reads the folder z, and the zone a.test. The arguments are further YAML for each.
func oneZoneConfig(provider, zone, top string) string {
	return fmt.Sprintf("providers:\n  y: {%s, directory: ./z, %s}\n  cf: {class: octodns_cloudflare.CloudflareProvider, token: hunter2}\n"+
		"zones:\n  a.test.: {sources: [y], %s}\n%s", yamlClass, provider, zone, top)
}

func TestOctoDNSConfiguration(t *testing.T) {
	withProcessor := func(class string) string {
		return oneZoneConfig("", "processors: [p]", "processors:\n  p: {class: octodns.processor."+class+"}\n")
	}
	const mixed = "www: {type: A, value: 192.0.2.1}\nlan: {type: A, value: 10.0.0.1, ttl: 5}\ntxt: {type: TXT, value: 'a{b}'}\n"
	for name, c := range map[string]struct {
		files tree
		want  []string
	}{
		"split, zone and shared files": {
			tree{
				"config.yaml":   oneZoneConfig("split_extension: ., shared_filename: all.yaml, default_ttl: 90, split_catchall: false", "", ""),
				"z/a.test.yaml": wwwOne, "z/a.test./.yaml": "'': {type: TXT, value: x}", "z/all.yaml": "s: {type: TXT, value: y}",
				"z/a.test./old.yml": wwwTwo, "z/b.test.yaml": wwwOne,
			},
			[]string{"a.test TXT 90", "www.a.test A 90 192.0.2.1 .", "s.a.test TXT 90", "passed …old.yml", "passed …b.test.yaml"},
		},
		"disable_zonefile": {
			tree{"config.yaml": oneZoneConfig("split_extension: .d, disable_zonefile: true", "", ""), "z/a.test.yaml": wwwOne, "z/a.test.d/w.yaml": wwwTwo},
			[]string{"www.a.test A 3600 192.0.2.2 .", "passed …a.test.yaml"},
		},
		"a directory that is named from the folder above": {
			tree{"config/production.yaml": oneZoneConfig("split_extension: false", "", ""), "z/a.test.yaml": wwwOne},
			[]string{"www.a.test A 3600"},
		},
		"a directory that may be either of two": {
			tree{"config/production.yaml": oneZoneConfig("", "", ""), "z/a.test.yaml": wwwOne, "config/z/a.test.yaml": wwwTwo},
			[]string{"failure …production.yaml:2: …run import where you run octoDNS"},
		},
		"two configurations": {
			tree{"a.yaml": oneZoneConfig("", "", ""), "b.yaml": oneZoneConfig("", "", "")},
			[]string{"error …name the one to import"},
		},
		"a zone with no file": {
			tree{"config.yaml": oneZoneConfig("", "", ""), "z/README": ""},
			[]string{"failure …config.yaml:5: a.test: …has no a.test.yaml"},
		},
		"a setting from the environment": {
			tree{"config.yaml": oneZoneConfig("default_ttl: env/TTL", "", ""), "z/a.test.yaml": wwwOne},
			[]string{"failure …config.yaml:2: default_ttl is taken from the environment"},
		},
		"bare semicolons": {
			tree{"config.yaml": oneZoneConfig("escaped_semicolons: false", "", ""), "z/a.test.yaml": `t: {type: TXT, value: 'a;b\;c'}`},
			[]string{`t.a.test TXT 3600 …a;b\…;c`, "note …backslash"},
		},
		"a later source replaces, also with what cannot be imported": {
			tree{
				"config.yaml": "providers:\n  y: {" + yamlClass + ", directory: z}\n  o: {" + yamlClass + ", directory: o, default_ttl: 60, populate_should_replace: true}\n" +
					"zones: {a.test.: {sources: [y, o, spf]}}",
				"z/a.test.yaml": wwwOne + "x: {type: A, value: 192.0.2.1}", "o/a.test.yaml": wwwTwo + "x: {type: A, value: 192.0.2.2, geo: {}}",
			},
			[]string{"www.a.test A 60 192.0.2.2 .", "skipped …www.a.test A…replaces it", "skipped …x.a.test A…replaces it", "skipped …geo pools", "failure …from spf are not imported"},
		},
		"aliases, dynamic zones and IDN": {
			tree{
				"config.yaml": "providers:\n  y: {" + yamlClass + ", directory: z}\n  s: {" + yamlClass + ", directory: z, default_ttl: 60}\n" +
					"zones:\n  '*short': {glob: 'a.*', sources: [s]}\n  '*': {regex: '\\.test\\.$', sources: [y]}\n  copy.test.: {alias: xn--bcher-kva.test.}\n  bad.test.: {alias: copy.test.}",
				"z/a.test.yaml": wwwOne, "z/bücher.test.yaml": wwwTwo, "z/c.example.yaml": wwwOne,
			},
			[]string{"www.a.test A 60", "www.copy.test A 3600 192.0.2.2", "www.xn--bcher-kva.test A 3600 192.0.2.2", "failure …alias of an alias", "passed …c.example.yaml"},
		},
		"the proxy is explicit at Cloudflare": {
			tree{"config.yaml": oneZoneConfig("", "targets: [cf]", ""), "z/a.test.yaml": wwwOne +
				"p: {type: A, value: 192.0.2.1, octodns: {cloudflare: {proxied: true, auto-ttl: true}}}\nt: {type: TXT, value: x, octodns: {cloudflare: {auto-ttl: true}}}"},
			[]string{"www.a.test A 3600 192.0.2.1 proxied=false", "p.a.test A auto 192.0.2.1 proxied=true", "t.a.test TXT auto"},
		},
		"included and excluded": {
			tree{"config.yaml": oneZoneConfig("", "targets: [one, two]", ""), "z/a.test.yaml": "a: {type: TXT, value: x, octodns: {excluded: [other]}}\n" +
				"b: {type: TXT, value: x, octodns: {included: [one]}}\nc: {type: TXT, value: x, octodns: {included: [other]}}"},
			[]string{"a.a.test TXT", "skipped …b.a.test…for one only", "skipped …c.a.test…none of the zone's targets"},
		},
		"a name filter": {
			tree{"config.yaml": withProcessor("filter.NameAllowlistFilter, allowlist: [www, '/^t/']"), "z/a.test.yaml": mixed},
			[]string{"www.a.test", "txt.a.test", "skipped …lan.a.test…filters it out", "note …keep the zone shared"},
		},
		"a type filter": {
			tree{"config.yaml": withProcessor("filter.TypeRejectlistFilter, rejectlist: [A]"), "z/a.test.yaml": mixed},
			[]string{"txt.a.test", "skipped …www", "skipped …lan", "note"},
		},
		"a network filter": {
			tree{"config.yaml": withProcessor("filter.NetworkValueRejectlistFilter, rejectlist: [10.0.0.0/8]"), "z/a.test.yaml": mixed},
			[]string{"www.a.test", "txt.a.test", "skipped …lan", "note"},
		},
		"a value filter": {
			tree{"config.yaml": withProcessor("filter.ValueRejectlistFilter, rejectlist: [192.0.2.1]"), "z/a.test.yaml": mixed},
			[]string{"lan.a.test", "txt.a.test", "skipped …www", "note"},
		},
		"a TTL clamp": {
			tree{"config.yaml": withProcessor("clamp.TtlClampProcessor"), "z/a.test.yaml": mixed},
			[]string{"www.a.test A 3600", "lan.a.test A 300", "txt.a.test", "note …from 5 to 300"},
		},
		"templating": {
			tree{"config.yaml": withProcessor("templating.Templating"), "z/a.test.yaml": mixed},
			[]string{"www.a.test", "lan.a.test", "skipped …txt…fills in"},
		},
		"an unknown processor for all zones": {
			tree{"config.yaml": oneZoneConfig("", "", "manager: {processors: [p]}\nprocessors: {p: {class: mine.Own}}"), "z/a.test.yaml": wwwOne},
			[]string{"www.a.test", "note …(Own) may add, change or remove records, and is not applied"},
		},
		"includes in the configuration are followed only where needed": {
			tree{
				"config.yaml":    "providers: !include providers.yaml\nzones:\n  <<: !include parts/zones.yaml",
				"providers.yaml": "y: {" + yamlClass + ", directory: z, token: !include /no/such/secret}", "parts/zones.yaml": "a.test.: {sources: [y]}", "z/a.test.yaml": wwwOne,
			},
			[]string{"www.a.test"},
		},
		"a broken configuration is not quoted": {
			tree{"config.yaml": "providers:\n  cf:\n    token: !hunter2 x\nzones: {}"},
			[]string{"error …config.yaml:3: this is not valid YAML"},
		},
		"a zone file may not include the configuration": {
			tree{"config.yaml": oneZoneConfig("", "", ""), "z/a.test.yaml": "x: !include ../config.yaml"},
			[]string{"failure …a.test.yaml:1: …may hold credentials"},
		},
		"includes of values, records and names": {
			tree{
				"a.test.yaml":  "<<: [!include p/names.yaml]\nmx: !include p/mx.yaml\n" + wwwTwo,
				"p/names.yaml": "n: {type: TXT, value: !include text}\n" + wwwOne, "p/text": "hello", "p/mx.yaml": "- {type: MX, value: 0 .}\n- {type: A, value: bad}",
			},
			[]string{"n.a.test TXT 3600 …hello", "mx.a.test MX", "www.a.test A 3600 192.0.2.2", "skipped …names.yaml:2: www.a.test A…a.test.yaml:3", "skipped …mx.yaml:2: mx.a.test A"},
		},
		"a loop of includes": {
			tree{"a.test.yaml": "x: !include p/a", "p/a": "!include b", "p/b": "[!include a]"},
			[]string{`failure …b:1: !include "a": the includes form a loop`},
		},
		"an include from outside": {
			tree{"a.test.yaml": "x: !include ../other"},
			[]string{"failure …a.test.yaml:1: …outside the folder"},
		},
		"a missing include": {
			tree{"a.test.yaml": wwwOne + "x: !include gone"},
			[]string{`failure …a.test.yaml:2: !include "gone"`},
		},
		"includes that multiply": {
			tree{
				"a.test.yaml": "x: !include p/a", "p/a": strings.Repeat("- !include b\n", 200), "p/b": strings.Repeat("- !include c\n", 200), "p/c": "x",
			},
			[]string{"failure …over the limit"},
		},
		"files that no zone takes": {
			tree{"a.test.yaml": wwwOne, "common.yaml": wwwOne, "more/b.test.yaml": wwwOne, "ci.yaml": "on: push"},
			[]string{"www.a.test", "passed …common.yaml", "passed …b.test.yaml"},
		},
		"a config.yaml that is none": {
			tree{"a.test.yaml": wwwOne, "config.yaml": "provider: {}"},
			[]string{"www.a.test", "passed …config.yaml…not taken for the configuration"},
		},
		"a record that is named providers": {
			tree{"a.test.yaml": "providers: {type: A, value: 192.0.2.1}\nzones: {type: A, value: 192.0.2.1}"},
			[]string{"providers.a.test A", "zones.a.test A"},
		},
		"a merge after a record's own key": {
			tree{"a.test.yaml": "a: &a {type: A, value: 192.0.2.1, ttl: 9}\nb: {ttl: 60, <<: *a}"},
			[]string{"a.a.test A 9", "b.a.test A 60", `note …its own "ttl"`},
		},
		"Route 53 aliases": {
			tree{"a.test.yaml": `
'':
  type: Route53Provider/ALIAS
  values:
    - {type: A, name: d1.cloudfront.net., hosted-zone-id: Z2FDTNDATAQYW2}
    - {type: AAAA, name: d1.cloudfront.net., hosted-zone-id: Z2FDTNDATAQYW2}
    - {type: TXT, name: other}
www: {type: Route53Provider/ALIAS, value: {type: A}}
deep: {type: Route53Provider/ALIAS, value: {type: A, name: h.x}}
h.x: {type: A, value: 192.0.2.1}
odd: {type: Route53Provider/ALIAS, value: {type: A, name: d1.cloudfront.net., hosted-zone-id: ZOTHER}}`},
			[]string{"h.x.a.test A", "a.test ALIAS 60 d1.cloudfront.net.", "www.a.test ALIAS 60 a.test.", "deep.a.test ALIAS 60 h.x.a.test.", "skipped …a.test TXT", "skipped …ZOTHER"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := outline(ReadOctoDNS(octoTree(t, c.files), OctoDNSOptions{}))
			wantOutline(t, got, c.want...)
			if strings.Contains(strings.Join(got, ""), "hunter2") {
				t.Errorf("a credential is shown: %s", got)
			}
		})
	}
}

func TestOctoDNSIncludeThroughALinkStaysInTheFolder(t *testing.T) {
	dir := octoTree(t, tree{"z/a.test.yaml": "x: {type: TXT, value: !include link}", "outside": "text"})
	if err := os.Symlink("../outside", filepath.Join(dir, "z/link")); err != nil {
		t.Fatal(err)
	}
	wantOutline(t, outline(ReadOctoDNS(filepath.Join(dir, "z"), OctoDNSOptions{})), "failure …outside the folder")
	wantOutline(t, outline(ReadOctoDNS(filepath.Join(dir, "z"), OctoDNSOptions{IncludeAnywhere: true})), "x.a.test TXT 3600 …text")
}
