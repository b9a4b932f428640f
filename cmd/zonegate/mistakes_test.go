package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAHostThatHidesFromAWildcardIsTold(t *testing.T) {
	inStarter(t)
	if err := os.Mkdir("own", 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, "own/_policy.yaml", "zones: {x.com: {providers: local}, y.com: {providers: local}}\nteams: {a: {names: [x.com, y.com]}}")
	var team strings.Builder
	team.WriteString("zones:\n  y.com:\n    records:\n")
	for i := range 612 {
		fmt.Fprintf(&team, "      - {name: _acme-challenge.h%d, type: CNAME, value: h%d.acme.y.com}\n", i, i)
	}
	team.WriteString("  x.com:\n    records:\n      - {name: '*', type: A, value: 192.0.2.1}\n")
	putFile(t, "own/a.yaml", team.String())
	if stdout, _ := cli(t, 0, "", "apply", "--yes", "--dir", "own"); strings.Contains(stdout, "warning") {
		t.Errorf("the delegated challenges are warned of:\n%.1000s", stdout)
	}

	team.WriteString("      - {name: _acme-challenge.app, type: TXT, value: token}\n")
	putFile(t, "own/a.yaml", team.String())
	output := func(args ...string) string {
		t.Helper()
		stdout, _ := cli(t, 0, "", append(args, "--dir", "own")...)
		return stdout
	}
	const warning = "own/a.yaml:619: warning: app.x.com does not resolve"
	wantText(t, output("validate"), warning, "1 warning")
	wantText(t, output("plan"), warning, "1 warning")
	wantText(t, output("explain", "_acme-challenge.app.x.com"), warning)
	const note = "the wildcard *.x.com does not answer for it, because _acme-challenge.app.x.com TXT makes the name exist"
	wantText(t, output("explain", "app.x.com"), "the wildcard *.x.com answers for it", "as declared, "+note)
	output("apply", "--yes")
	wantText(t, output("explain", "app.x.com"), "note     "+note)
}
