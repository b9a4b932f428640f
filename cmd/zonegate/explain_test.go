package main

import (
	"os"
	"strings"
	"testing"
)

func TestCodeOwners(t *testing.T) {
	inStarter(t)
	stdout, stderr := cli(t, 0, "", "codeowners")
	if !strings.HasSuffix(fileText("CODEOWNERS"), stdout) || stderr != "" {
		t.Errorf("init wrote other lines than:\n%s%s", stdout, stderr)
	}
	cli(t, 0, "", "init", "infra", "--dir", "my dns")
	if err := os.Mkdir(".git", 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir("infra")
	putFile(t, "my dns/_policy.yaml", "zones: {a.com: {providers: p}}\nteams: {a: {names: a.com}}\nadmins: '@root'")
	stdout, stderr = cli(t, 0, "", "codeowners", "--dir", "./my dns/")
	wantText(t, stdout, "\n/infra/my\\ dns/ @root\n", "\n/infra/my\\ dns/a.yml @root\n", "\n/.github/CODEOWNERS @root\n")
	wantText(t, stderr, "a has no reviewers, so its files fall to the admins")
	putFile(t, "my dns/_policy.yaml", "zones: [")
	if stdout, _ = cli(t, 1, "", "codeowners", "--dir", "my dns"); stdout != "" {
		t.Errorf("got %s", stdout)
	}
}

func TestExplain(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	t.Chdir(t.TempDir())
	if err := os.Mkdir("zones", 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, "zones/_policy.yaml", `zones: {x.com: {providers: local, ignore: old.x.com}, y.com: {providers: local}}
teams: {a: {names: [a.x.com, y.com], namespaces: a}, b: {names: b.x.com}}`)
	const team = `zones:
  x.com:
    records:
      - {name: bücher.a, type: A, value: 192.0.2.1}
      - {name: home.a, from: wan}
      - {name: "*.w.a", type: A, value: 192.0.2.2}
      - {name: x.y.w.a, type: A, value: 192.0.2.3}
      - {name: sub.a, type: NS, value: ns.example.net}
      - {name: bad.a, type: A, value: nonsense}
    discover: [{kind: Ingress, labels: dns=public}]
  y.com: {records: [{name: www, type: A, value: 192.0.2.1}]}
`
	putFile(t, "zones/a.yaml", team)
	putFile(t, "zones/b.yaml", "zones: [")
	ingress := func(namespace, name, dns string) string {
		return "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: " + namespace + ", name: " + name +
			", labels: {dns: " + dns + "}}, spec: {rules: [{host: " + name + ".a.x.com}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.7}]}}}\n"
	}
	putFile(t, "objects.yaml", ingress("a", "shop", "public")+ingress("a", "inner", "private")+ingress("b", "far", "public"))
	cli(t, 1, "", "apply", "--yes")
	explain := func(exit int, name string, flags ...string) string {
		t.Helper()
		stdout, _ := cli(t, exit, "", append([]string{"explain", name, "--manifests", "objects.yaml"}, flags...)...)
		return stdout
	}
	for name, parts := range map[string][]string{
		"BÜCHER.a.x.com.": {"xn--bcher-kva.a.x.com", "a, by the grant of a.x.com", "zones/a.yaml:4", "(TTL 300, ours)", "Nothing would change"},
		"home.a.x.com":    {"follows wan", "[source-unknown]"},
		"shop.a.x.com":    {"from ingress/a/shop, by zones/a.yaml:10", "+ create"},
		"inner.a.x.com":   {"ingress/a/inner declares this host, but no rule selects it"},
		"far.a.x.com":     {"a may not read the namespace b"},
		"p.q.w.a.x.com":   {"the wildcard *.w.a.x.com answers"},
		"www.sub.a.x.com": {"sub.a.x.com is delegated to ns.example.net"},
		"bad.a.x.com":     {"zones/a.yaml:9", "[invalid]"},
		"www.b.x.com":     {"could not be read whole", "[syntax]"},
		"www.old.x.com":   {"ignore list"},
		"c.x.com":         {"granted to nobody"},
		"z.org":           {"none of the policy's zones"},
	} {
		wantText(t, explain(0, name), parts...)
	}
	if got := explain(0, "z.y.w.a.x.com"); strings.Contains(got, "wildcard") || strings.Contains(got, "[") {
		t.Errorf("a wildcard past an existing name, or another name's problem:\n%s", got)
	}
	wantText(t, explain(0, "home.a.x.com", "--wan-ip", "198.51.100.1", "-o", "markdown"), "```text", "A 198.51.100.1", "from wan")
	putFile(t, "dns-out/x.com.zone", fileText("dns-out/x.com.zone")+"hand.a.x.com. 60 IN A 192.0.2.8\n")
	wantText(t, explain(0, "hand.a.x.com", "-o", "json"), `"ownership": "unmarked"`, "192.0.2.8", `"changes": []`)
	putFile(t, "other.yaml", "owner: other\nproviders: {local: {type: zonefile, dir: dns-out}}")
	wantText(t, explain(0, "www.y.com", "--config", "other.yaml"), "owned by local", "[conflict]")

	// The line to paste is that of the whole plan, which has held changes in both zones.
	held := "strategy: DryRun\n" + strings.ReplaceAll(team, "192.0.2.1", "192.0.2.9")
	putFile(t, "zones/a.yaml", held)
	line := "approve: [" + cliJSON(t, 1, "", "plan", "--manifests", "objects.yaml").Teams[0].PlanID + "]"
	wantText(t, explain(0, "www.y.com"), "update (held)", line)
	putFile(t, "zones/a.yaml", held+line)
	wantText(t, explain(0, "www.y.com"), "update (approved)")
	putFile(t, "zones/a.yaml", "strategy: Disabled\n"+team)
	wantText(t, explain(0, "www.y.com"), "is Disabled", "192.0.2.1")

	putFile(t, "dns-out/x.com.zone", "not a zone (")
	explain(0, "www.y.com")
	wantText(t, explain(1, "a.x.com"), "live     unknown", "cannot read x.com at local")
	explain(1, "a..x.com")
	putFile(t, "zones/_policy.yaml", "zones: [")
	wantText(t, explain(1, "a.x.com"), "the policy cannot be used", "[syntax]")
}
