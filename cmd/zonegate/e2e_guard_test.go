package main

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/zones/record"
)

// newWideRig serves many zones, and returns their names and the policy's line that lists them.
func newWideRig(t *testing.T, count int) (r *rig, zones []record.Name, policyZones string) {
	var bind bindtest.Config
	var entries []string
	for i := range count {
		zone := record.Name(fmt.Sprintf("z%d.test", i))
		zones = append(zones, zone)
		bind.Zones = append(bind.Zones, bindtest.Zone{Name: zone})
		entries = append(entries, string(zone)+": {providers: local}")
	}
	r = newRig(t, bind)
	r.serveGit()
	return r, zones, "zones: {" + strings.Join(entries, ", ") + "}\n"
}

func recordsKey(lines []string) string { return "records: [" + strings.Join(lines, ", ") + "]" }

// Each zone has a team of its own, so that nothing but the saved holds can keep the deletions back.
func TestHundredsOfHoldsSurviveARestart(t *testing.T) {
	r, zones, policy := newWideRig(t, 150)
	policy += "teams:\n"
	before, after := map[string]string{}, map[string]string{}
	for i, zone := range zones {
		policy += fmt.Sprintf("  t%d: {names: %s}\n", i, zone)
		file := fmt.Sprintf("zones/t%d.yaml", i)
		before[file] = fileIn(string(zone), recordsKey(hosts("old%d", 3, "192.0.2.1")))
		after[file] = fileIn(string(zone), recordsKey(hosts("new%d", 4, "192.0.2.2")))
	}
	before["zones/_policy.yaml"] = policy
	r.land(before)
	r.once("one")
	r.land(after)
	for _, when := range []string{"after the merge", "after a restart", "after a second restart"} {
		held := heldDeletions(r.once("one").Changes)
		if live := r.addresses(zones...); live != 150*7 || len(held) != 150 {
			t.Fatalf("%s, %d sets are live and %d teams are held; want 1050 and 150", when, live, len(held))
		}
	}
}

func TestDeletionsCountOverAllOfATeamsZones(t *testing.T) {
	r, zones, policy := newWideRig(t, 400)
	policy += "teams:\n  team-a:\n    names:\n"
	file := "zones:\n"
	for _, zone := range zones {
		policy += fmt.Sprintf("      - %s\n", zone)
		file += fmt.Sprintf("  %s: {%s}\n", zone, recordsKey(hosts("h%d", 2, "192.0.2.1")))
	}
	r.land(map[string]string{"zones/_policy.yaml": policy, "zones/team-a.yaml": file})
	r.once("one")

	number := r.open(map[string]string{"zones/team-a.yaml": "zones: {}\n"})
	r.once("one")
	r.merge(number, gittest.Squash)
	result := r.once("one")
	if held, live := heldDeletions(result.Changes)["team-a"], r.addresses(zones...); held != 800 || live != 800 {
		t.Fatalf("%d deletions are held and %d sets are live, want 800 of each", held, live)
	}
	_, plan, _ := strings.Cut(r.untilComment(number, "Merged").Body, "The plan before the merge")
	wantText(t, plan, "800 deletions held", result.Teams[0].PlanID)

	r.land(map[string]string{"zones/team-a.yaml": "approve: [\"" + result.Teams[0].PlanID + "\"]\nzones: {}\n"})
	r.once("one")
	if live := r.addresses(zones...); live != 0 {
		t.Errorf("%d sets are live after the approval", live)
	}
}

func TestRetiredTeamsSetsCountUnderThatTeam(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	r.serveGit()
	const policy = "zones: {example.com: {providers: local}}\nteams:\n  platform: {names: example.com}\n"
	r.land(map[string]string{
		"zones/_policy.yaml":  policy + "  team-b: {names: b.example.com}\n",
		"zones/platform.yaml": teamFile(hosts("p%d", 20, "192.0.2.1")...),
		"zones/team-b.yaml":   teamFile(hosts("h%d.b", 5, "192.0.2.2")...),
	})
	r.once("one")

	number := r.open(map[string]string{"zones/_policy.yaml": policy, "zones/team-b.yaml": ""})
	r.once("one")
	plan := r.untilComment(number, "h4.b.example.com").Body
	if !holdsAll(plan, []string{"@@ team-b: example.com", "5 deletions held"}) || strings.Contains(plan, "@@ platform") {
		t.Errorf("the plan does not hold the deletions under team-b:\n%s", plan)
	}
	r.merge(number, gittest.Squash)
	for _, when := range []string{"after the merge", "after a restart"} {
		held := heldDeletions(r.once("one").Changes)
		if live := r.addresses("example.com"); live != 25 || !maps.Equal(held, map[string]int{"team-b": 5}) {
			t.Fatalf("%s, %d sets are live and %v are held; want 25, and 5 of team-b", when, live, held)
		}
	}

	r.land(map[string]string{"zones/_policy.yaml": approveLine.FindString(plan) + "\n" + policy})
	r.once("one")
	if live := r.addresses("example.com"); live != 20 {
		t.Errorf("%d sets are live after the approval, want 20", live)
	}
}

var approveLine = regexp.MustCompile(`approve: \["?[0-9a-f]{12}"?\]`)

func TestStaleApprovalIsToldWithTheNewID(t *testing.T) {
	r, _ := newBusyRig(t)
	r.land(map[string]string{"zones/team-a/many.yaml": teamFile(hosts("h%d", 12, "192.0.2.1")...)})
	r.land(oneHost("extra"))
	r.once("one")
	r.land(map[string]string{"zones/team-a/many.yaml": ""})
	staleID := r.once("one").Teams[0].PlanID

	number := r.open(map[string]string{"zones/team-a/approval.yaml": "approve: [\"" + staleID + "\"]\nzones: {}\n"})
	r.once("one")
	r.untilComment(number, "12 to delete")
	r.land(map[string]string{"zones/team-a/extra.yaml": ""})
	r.merge(number, gittest.Squash)
	team := r.once("one").Teams[0]
	if team.Held != 13 || team.PlanID == staleID || r.addresses("example.com") != 14 {
		t.Fatalf("want 13 deletions held under a new id; got %+v", team)
	}
	result := r.result(number)
	wantText(t, result, "approval-unmatched", team.PlanID)
	if strings.Contains(result, "Merged and applied") {
		t.Errorf("the result claims success:\n%s", result)
	}
}

func TestSecondApprovalIsToReplaceTheFirst(t *testing.T) {
	r, _ := newBusyRig(t)
	r.land(map[string]string{"zones/team-a.yaml": teamFile(hosts("h%d", 24, "192.0.2.1")...)})
	r.once("one")
	shrink := func(head string, keep int) (number int, plan string) {
		number = r.open(map[string]string{"zones/team-a.yaml": head + teamFile(hosts("h%d", keep, "192.0.2.1")...)})
		r.once("one")
		return number, r.untilComment(number, "approve: [").Body
	}
	saysReplace := func(text string) bool { return strings.Contains(strings.ToLower(text), "replace") }

	number, plan := shrink("", 13)
	if saysReplace(plan) {
		t.Errorf("there is no line to replace yet:\n%s", plan)
	}
	first := approveLine.FindString(plan) + "\n"
	value(r.github.Push(number, map[string]string{"zones/team-a.yaml": first + teamFile(hosts("h%d", 13, "192.0.2.1")...)}))(t)
	r.merge(number, gittest.Squash)
	r.once("one")

	number, plan = shrink(first, 1)
	if !saysReplace(plan) {
		t.Errorf("following this gives the key twice:\n%s", plan)
	}
	r.merge(number, gittest.Squash)
	if reasons := fmt.Sprint(r.once("one").Teams[0].Reasons); !saysReplace(reasons) {
		t.Errorf("following this gives the key twice: %s", reasons)
	}
}

// result waits for what a merged pull request is told, and returns that without the plan below it.
func (r *rig) result(number int) string {
	r.Helper()
	result, _, _ := strings.Cut(r.untilComment(number, "Merged").Body, "The plan before the merge")
	return result
}
