package main

import (
	"os"
	"strings"
	"testing"
)

func declareValue(t *testing.T, typ, value string) {
	t.Helper()
	putFile(t, "zones/_policy.yaml", "zones:\n  example.com: {providers: [local], ownership: exclusive}\nteams:\n  office: {names: [example.com]}\n")
	putFile(t, "zones/office.yaml", "zones:\n  example.com:\n    records:\n      - {name: a, type: "+typ+", value: '"+value+"'}\n")
}

func inZoneFileProject(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	if err := os.Mkdir("zones", 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, "zonegate.yaml", "owner: test\nproviders:\n  local: {type: zonefile, dir: out}\n")
}

func TestAChangeOfBoundariesAloneIsPlannedAndShown(t *testing.T) {
	inZoneFileProject(t)
	declareValue(t, "TXT", "txtvers=1rp=ipp/print")
	cli(t, 0, "", "apply", "--yes")

	declareValue(t, "TXT", `"txtvers=1" "rp=ipp/print"`)
	text, _ := cli(t, 0, "", "plan")
	wantText(t, text, `"txtvers=1rp=ipp/print" → "txtvers=1" "rp=ipp/print"`)
	document, _ := cli(t, 0, "", "plan", "-o", "json")
	wantText(t, strings.Join(strings.Fields(document), ""), `"values":["txtvers=1rp=ipp/print"],"strings":[["txtvers=1","rp=ipp/print"]]`)

	cli(t, 0, "", "apply", "--yes")
	wantText(t, fileText("out/example.com.zone"), `"txtvers=1" "rp=ipp/print"`)
	text, _ = cli(t, 0, "", "plan")
	wantText(t, text, "No changes")
}

func TestTheRightFormOfARegexpCanBePasted(t *testing.T) {
	inZoneFileProject(t)
	const right = `100 10 "U" "E2U+sip" "!^\\+44(.*)$!sip:\\1@example.net!" .`
	declareValue(t, "NAPTR", strings.ReplaceAll(right, `\\`, `\`))
	stdout, stderr := cli(t, 1, "", "validate")
	wantText(t, stdout+stderr, "office.yaml:4", "'"+right+"'")

	declareValue(t, "NAPTR", right)
	cli(t, 0, "", "apply", "--yes")
	wantText(t, fileText("out/example.com.zone"), right)
}
