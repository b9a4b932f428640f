package main

import (
	"os"
	"strings"
	"testing"
)

func TestIgnoreByTypeAndLabel(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, dir := range []string{"zones", "out"} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	putFile(t, "zonegate.yaml", "owner: a\nproviders: {local: {type: zonefile, dir: out}}")
	putFile(t, "zones/_policy.yaml", `zones:
  x.com:
    providers: local
    ownership: exclusive
    ignore: [{name: x.com, types: MX}, {label: _acme-challenge}, {label: nas, types: A}, {name: lab.x.com, types: NS}]
teams: {a: {names: x.com}}`)
	putFile(t, "zones/a.yaml", `zones: {x.com: {records: [
  {name: "@", type: A, value: 192.0.2.1}, {name: files, type: CNAME, value: nas.x.com}, {name: ci, type: CNAME, value: ci.lab.x.com}]}}`)
	putFile(t, "out/x.com.zone", `$ORIGIN x.com.
$TTL 300
@ SOA ns.example.net. admin.example.net. 1 3600 600 86400 300
@ NS ns.example.net.
@ MX 10 mail.example.net.
@ TXT "stale"
_acme-challenge.www TXT "token"
nas A 192.0.2.7
lab NS lab.example.net.
`)
	if stdout, stderr := cli(t, 0, "", "validate"); strings.Contains(stdout+stderr, "dangling-target") {
		t.Errorf("a target that may be ignored gets a warning: %s%s", stdout, stderr)
	}
	cli(t, 0, "", "--config", "zonegate.yaml", "apply", "--yes")
	served := fileText("out/x.com.zone")
	wantText(t, served, "mail.example.net.", "token", "192.0.2.7", "lab.example.net.", "192.0.2.1")
	if strings.Contains(served, "stale") {
		t.Errorf("the apex's TXT is not ignored, but has stayed:\n%s", served)
	}
	stdout, _ := cli(t, 0, "", "--config", "zonegate.yaml", "explain", "x.com")
	wantText(t, stdout, "ignore list covers its MX", "192.0.2.1")
}
