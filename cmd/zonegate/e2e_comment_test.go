package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones/record"
)

var foldedText = regexp.MustCompile(`(?ms)^(<details><summary>[^\n]*)\n.*?^</details>$`)

// wantShortComment checks what a comment shows before anything is unfolded. Blank lines and hidden tags count as lines.
func wantShortComment(t *testing.T, comment string, under int, parts ...string) {
	t.Helper()
	inSight := foldedText.ReplaceAllString(comment, "$1")
	if n := strings.Count(inSight, "\n") + 1; n >= under {
		t.Errorf("%d lines are in sight, want under %d:\n%s", n, under, inSight)
	}
	wantText(t, inSight, parts...)
}

func TestFortyParkedZonesAreAShortComment(t *testing.T) {
	r, zones, policy := newWideRig(t, 40)
	r.config += fmt.Sprintf("  backup: {type: zonefile, dir: %q}\n", t.TempDir())
	policy = strings.ReplaceAll(policy, "providers: local", "providers: [local, backup]") + "teams:\n  web:\n    names:\n"
	blocks := "zones:\n"
	for _, zone := range zones {
		policy += fmt.Sprintf("      - %s\n", zone)
		blocks += fmt.Sprintf("  %s: {use: [parked]}\n", zone)
	}
	file := func(address string, more ...string) string {
		return "templates:\n  parked:\n    - {name: \"@\", type: A, value: " + address + "}\n" + strings.Join(more, "") + blocks
	}
	r.land(map[string]string{"zones/_policy.yaml": policy, "zones/web.yaml": file("192.0.2.1")})
	r.once("one")

	number := r.open(map[string]string{"zones/web.yaml": file("192.0.2.2",
		"    - {name: \"@\", type: MX, value: 0 .}\n",
		"    - {name: \"@\", type: TXT, value: v=spf1 -all}\n")})
	r.once("one")
	plan := r.untilComment(number, "z39.test").Body
	wantShortComment(t, plan, 30, "40 to update, 80 to create", "@@ web: 40 zones at backup and local @@", "192.0.2.1 → 192.0.2.2", "/zones/web.yaml#L")

	r.merge(number, gittest.Squash)
	r.once("one")
	wantShortComment(t, r.untilComment(number, "Merged").Body, 40, "Merged and applied: 40 updated, 80 created", "Nothing differed")
	r.wantDNS(zones[39], record.A, "192.0.2.2")
}

func TestTwoHundredNewTeamsAreAShortComment(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	r.serveGit()
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy})
	r.once("one")
	policy := rigPolicy + "  odd: {names: odd.example.com, namespaces: [\"*\"]}\n"
	for i := range 199 {
		policy += fmt.Sprintf("  t%d: {names: app%d.example.com, namespaces: ns%d}\n", i, i, i)
	}
	number := r.open(map[string]string{"zones/_policy.yaml": policy})
	r.once("one")
	comment := r.untilComment(number, "t198 gains app198.example.com, from team-a").Body
	wantShortComment(t, comment, 30, "200 teams are added", "from team-a: 200 in all", "odd may read every namespace")
}

func TestCommentLinksToALineOnlyWhereItIsRight(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	r.serveGit()
	old := hosts("h%d", 8, "192.0.2.1")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": teamFile(old...)})
	r.once("one")

	number := r.open(map[string]string{"zones/team-a.yaml": teamFile(old...) + "      - {name: last, type: A, value: 192.0.2.2}\n"})
	r.once("one")
	link := regexp.MustCompile("`zones/team-a.yaml:12`]\\((http://[^)]*/acme/dns/blob/([0-9a-f]{40})/zones/team-a.yaml)#L12\\)").FindStringSubmatch(r.untilComment(number, "1 to create").Body)
	if link == nil {
		t.Fatalf("no link to line 12 in:\n%s", r.untilComment(number).Body)
	}
	r.untilComment(number, "Commit `"+link[2][:7]+"`")

	// The record is now on line 13 of the merged text, and no commit has that text.
	r.land(map[string]string{"zones/team-a.yaml": "# A new first line.\n" + teamFile(old...)})
	r.once("one")
	r.untilComment(number, "[`zones/team-a.yaml`]("+link[1]+")")
}
