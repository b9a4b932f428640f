package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func TestSchemasDescribeEveryKey(t *testing.T) {
	stdout, _ := cli(t, 0, "", "schema")
	var all map[string]any
	if err := json.Unmarshal([]byte(stdout), &all); err != nil || len(all) != 3 {
		t.Fatalf("%d schemas: %v", len(all), err)
	}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(path, item)
			}
		case map[string]any:
			isType := node["title"] != nil && node["$schema"] == nil
			if (isType || filepath.Base(filepath.Dir(path)) == "properties") && node["description"] == nil {
				t.Errorf("the parser takes %s (title %v), which has no entry with a description; add one to schema.go in zones or config", path, node["title"])
			}
			for key, child := range node {
				walk(path+"/"+key, child)
			}
		}
	}
	walk("", all)
	cli(t, 1, "", "schema", "teams")
}

// parserVerdict judges one file by itself: without grants, and so without conflicts between records.
func parserVerdict(kind, text string) error {
	if kind == "config" {
		_, err := config.Parse("f.yaml", []byte(text))
		return err
	}
	files := []zones.File{{Path: "z/_policy.yaml", Data: []byte(text)}}
	if kind == "team" {
		policy := "zones: {example.com: {providers: [gandi, pihole, lan, local]}}\nteams: {t: {names: example.com, namespaces: '*'}}"
		files = []zones.File{{Path: "z/_policy.yaml", Data: []byte(policy)}, {Path: "z/t.yaml", Data: []byte(text)}}
	}
	for _, problem := range zones.Load("z", files, nil).Problems() {
		if problem.Severity == record.Error && problem.Code != record.CodeNotGranted {
			return fmt.Errorf("%s", problem)
		}
	}
	return nil
}

func TestSchemasAgreeWithTheParser(t *testing.T) {
	compiled := map[string]*jsonschema.Schema{}
	for kind := range fileSchemas() {
		stdout, _ := cli(t, 0, "", "schema", kind)
		file := filepath.Join(t.TempDir(), "schema.json")
		putFile(t, file, stdout)
		compiled[kind] = jsonschema.NewCompiler().MustCompile(file)
	}
	check := func(kind string, parserTakes, schemaTakes bool, texts ...string) {
		t.Helper()
		for _, text := range texts {
			var value any
			if err := yaml.Unmarshal([]byte(text), &value); err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			if parser, schema := parserVerdict(kind, text), compiled[kind].Validate(value); (parser == nil) != parserTakes || (schema == nil) != schemaTakes {
				t.Errorf("%s\nthe parser says %v\nthe schema says %v", text, parser, schema)
			}
		}
	}
	rec := func(s string) string { return "zones: {example.com: {records: [{" + s + "}]}}" }
	rule := func(s string) string { return "zones: {example.com: {discover: {" + s + "}}}" }
	zone := func(s string) string { return "teams: {}\nzones: {example.com: {" + s + "}}" }
	team := func(s string) string { return "zones: {}\nteams: {t: {" + s + "}}" }
	top := func(s string) string { return "owner: a\nproviders: {p: {type: zonefile}}\n" + s }
	dns := func(s string) string { return "owner: a\nproviders: {p: {" + s + "}}" }

	check("team", true, true, "zones: {}", "{strategy: dryrun, zones: {}, approve: 3f9a1c07d2b4}", rec("name: null, from: WAN, ttl: '60'"),
		rec("name: 44.74, type: txt, values: 1, ttl: 1H30m, adopt: yes"), rec("name: a, from: Service/a/b"), rule("kind: ingress, target: wan"))
	check("team", false, false, "{}", "zones:", "{zones: {}, strategy: x}", "{zones: {}, approve: [x]}", rec("from: wan"), rec("name: a"),
		rec("name: a, value: x"), rec("name: a, type: SOA, value: x"), rec("name: a, type: A, values: []"), rec("name: a, from: pod/a/b"),
		rec("name: a, type: TXT, value: x, values: y"), rec("name: a, from: wan, ttl: -1"), rec("name: a, from: wan, ttl: soon"),
		rec("name: a, from: wan, x: y"), rec("name: a, from: wan, providers: []"), rec("name: a, from: wan, silence: x"), rule("class: a"), rule("kind: Pod"))
	check("policy", true, true, zone("providers: p, maxDeletes: '3', ownership: EXCLUSIVE, externalDNS: {prefix: x-}"), team("names: [], nodes: on"))
	check("policy", true, true, zone("providers: [p, q], ownership: {p: exclusive}"))
	check("policy", false, false, zone("providers: p, ownership: {p: x}"))
	check("policy", false, false, "zones: {}", zone(""), zone("providers: []"), zone("providers: p, maxDeletes: 1.5"), zone("providers: p, ownership: x"),
		team(""), team("names: '*.a.com'"), team("names: [], reviewers: x"), team("names: [], namespaces: a_b"), team("names: [], nodes: 2"))
	ignore := func(s string) string { return zone("providers: p, ignore: " + s) }
	check("policy", true, true, ignore("[a.example.com, {name: example.com, types: [MX, txt]}, {label: _acme-challenge}]"), ignore("{name: '*.example.com', types: A}"))
	check("policy", false, false, ignore("[{}]"), ignore("{name: example.com, label: a}"), ignore("{label: a.b}"), ignore("{label: a, types: []}"), ignore("{label: a, types: X}"))
	check("config", true, true, top("resync: 1H"), top("listen: {status: ''}"), top("cluster: {deleteAfter: 0}"), dns("type: GANDI, token: {env: T}, public: no"))
	check("config", false, false, "owner: a", top("resync: 5"), top("x: y"), top("git: {}"), top("log: {level: x}"), top("listen: {status: 80}"),
		top("wan: {}"), top("forge: {type: github, repository: a/b}"), top("statusToken: {env: A, file: b}"), dns(""), dns("type: x"),
		dns("type: gandi"), dns("type: gandi, token: abc"), dns("type: zonefile, server: a"), dns("type: rfc2136, server: a, tsig: {name: a}"))

	// What the schemas leave to the parser: a value's syntax, one entry against another, and keys in another case.
	check("team", false, true, rec("name: a, type: A, value: x"), rec("name: a..b, from: wan"), rec("name: a, type: MX, from: wan"))
	check("policy", false, true, zone("providers: p, ignore: a.org"), team("names: [a.com, a.com]"))
	check("config", false, true, top("statusToken: {secret: a/b/c}"), top("resync: 0s"))
	check("team", true, false, rec("Name: a, FROM: wan"))
	check("policy", true, false, zone("providers: p, maxdeletes: 1"))
	check("config", true, false, dns("Type: gandi, TOKEN: {Env: “T”}"))

	check("policy", true, true, fileText("../../zones/_policy.yaml"))
	check("team", true, true, fileText("../../zones/team-a.yaml"), fileText("../../zones/team-b.yaml"))
	check("config", true, true, starterConfig(t), regexp.MustCompile(`(?m)^#(  |[a-z])`).ReplaceAllString(starterConfig(t), "$1"))
	pages, _ := filepath.Glob("../../docs/*.md")
	seen := map[string]bool{}
	for _, page := range append(pages, "../../README.md") {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?) *```").FindAllStringSubmatch(fileText(page), -1) {
			kind := "config"
			switch text := strings.TrimSpace(block[1]); {
			case strings.HasPrefix(text, "# zones/_policy"):
				kind = "policy"
			case strings.HasPrefix(text, "# zones/"):
				kind = "team"
			case !regexp.MustCompile(`(?m)^owner:`).MatchString(text):
				continue
			}
			seen[kind] = true
			check(kind, true, true, block[1])
		}
	}
	if len(seen) != len(compiled) {
		t.Errorf("the docs have examples only of %v", seen)
	}
}

func TestInitWiresSchemasAndWorkflow(t *testing.T) {
	t.Chdir(t.TempDir())
	cli(t, 0, "", "init", "--dir", "infra/my dns")
	for file, kind := range map[string]string{"zonegate.yaml": "config", "infra/my dns/_policy.yaml": "policy", "infra/my dns/team-a.yaml": "team"} {
		line, _, _ := strings.Cut(fileText(file), "\n")
		target := filepath.Join(filepath.Dir(file), strings.TrimPrefix(line, "# yaml-language-server: $schema="))
		if want, _ := cli(t, 0, "", "schema", kind); fileText(target) != want {
			t.Errorf("%s: %q does not lead to the %s schema", file, line, kind)
		}
	}
	workflow := fileText(".github/workflows/zonegate.yaml")
	if err := yaml.Unmarshal([]byte(workflow), new(yaml.Node)); err != nil {
		t.Error(err)
	}
	wantText(t, workflow, `ZONES_DIR: "infra/my dns"`, "contents: read")
}
