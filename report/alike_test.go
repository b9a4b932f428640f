package report

import (
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

var details = regexp.MustCompile(`(?ms)^(<details><summary>[^\n]*)\n.*?^</details>$`)

// inSight is a comment as it is before anything is unfolded.
func inSight(comment string) string { return details.ReplaceAllString(comment, "$1") }

func wantLinesInSight(t *testing.T, comment string, most int) {
	t.Helper()
	if n := strings.Count(inSight(comment), "\n"); n > most {
		t.Errorf("%d lines are in sight, want at most %d:\n%s", n, most, clip(inSight(comment), 3000))
	}
}

// parked creates a null MX, and a CNAME to the apex, in each of n zones at two providers.
func parked(n int) []reconcile.Change {
	var changes []reconcile.Change
	for i := range n {
		zone := record.Name(fmt.Sprintf("z%d.test", i))
		for _, provider := range []string{"gandi", "route53"} {
			mx, www := change("web", "", record.MX, nil, set(300, "0 .")), change("web", "", record.CNAME, nil, set(300, zone.FQDN()))
			mx.Name, www.Name = zone, "www."+zone
			mx.Target = reconcile.Target{Zone: zone, Provider: provider}
			www.Target, www.At.Line = mx.Target, 8
			changes = append(changes, mx, www)
		}
	}
	return changes
}

func locateAtHead(at record.Position) Source {
	links := gitsync.Links{Style: gitsync.GitHubLinks, Home: "https://github.com/acme/dns"}
	return Source{URL: links.File(head, at.File, at.Line), Line: at.Line}
}

func TestManyZonesAtTwoProviders(t *testing.T) {
	r := Review{Owner: "prod", Head: head, Changes: parked(40), Locate: locateAtHead}
	comment := Comment(r)
	before, _, _ := strings.Cut(comment, "<!-- zonegate-plan")
	golden(t, "comment-parked.md", before)
	if got := CommitStatus(r).Description; got != "80 to create" {
		t.Errorf("the status says %q", got)
	}
	if got := len(findDigest(comment).each); got != 160 {
		t.Errorf("the digest has %d changes, want one for each at each provider", got)
	}
	result := MergeResult{Changes: applied(r.Changes)}
	contains(t, WithResult(comment, result), "Merged and applied: 80 created", "Nothing differed")

	// One failure at one provider stands out of the 160.
	result.Changes[2].Outcome = reconcile.Failed
	contains(t, inSight(WithResult(comment, result)), "1 change failed; 80 created", "@@ web: z0.test at route53 @@\n+ create (FAILED)  z0.test  MX")

	// Scripts read the terminal's last line, which counts as the JSON does.
	text := written(t, func(w io.Writer) error { return Text(w, Planned, reconcile.Summary{Changes: r.Changes}, false) })
	contains(t, text, "\n160 to create.\n")

	wantLinesInSight(t, Comment(Review{Changes: parked(400), Locate: locateAtHead}), 20)
}

func TestDeletionsInManyZonesNameEachZoneInSight(t *testing.T) {
	changes := parked(40)
	for i := range changes {
		c := &changes[i]
		c.Action, c.Before, c.After, c.Hold = reconcile.Delete, c.After, nil, reconcile.HeldGuard
	}
	comment := Comment(Review{Changes: changes, Held: []reconcile.TeamStatus{{Name: "web", Held: 160, PlanID: "07d2b43f9a1c"}}})
	contains(t, inSight(comment), "Zonegate: 80 deletions held\n", "web: 80 deletions held by the guard", "- delete (held)  www.<zone>")
	for _, c := range changes {
		contains(t, inSight(comment), " "+string(c.Zone))
	}
	wantLinesInSight(t, comment, 35)
}

// Joining must lose nothing: putting each zone back into each pattern gives exactly the changes that went in.
func TestJoinedChangesExpandToTheOriginals(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	spell := func(c *reconcile.Change, zone, provider string, isPattern bool) string {
		name, all := string(c.Name), slices.Clone(c.After.Values)
		if isPattern {
			name = strings.ReplaceAll(name, zoneWord, zone)
			for i := range all {
				all[i] = strings.ReplaceAll(all[i], zoneWord, zone)
			}
		}
		slices.Sort(all)
		return fmt.Sprint(zone, " ", provider, " ", name, all, c.After.TTL, c.Hold, c.Outcome, c.Unconfirmed)
	}
	joined := 0
	for round := range 100 {
		changes := slices.DeleteFunc(parked(12), func(reconcile.Change) bool { return random.IntN(20) == 0 })
		var want, got []string
		for i := range changes {
			c := &changes[i]
			c.After.Values = []string{c.After.Values[0], "mail.z1.test", "x" + string(c.Zone)}[:1+round%3]
			switch random.IntN(40) {
			case 0:
				c.Hold = reconcile.HeldDryRun
			case 1:
				c.Outcome = reconcile.Failed
			case 2:
				c.After.TTL++
			case 3:
				c.After.Values = []string{zoneWord + "."}
			case 4:
				c.Unconfirmed = true
			}
			want = append(want, spell(c, string(c.Zone), c.Provider, false))
		}
		spreads, rest := joinZones(joinProviders(changes))
		expand := func(c *reconcile.Change, zone string, isPattern bool) {
			for provider := range strings.SplitSeq(c.Provider, " and ") {
				got = append(got, spell(c, zone, provider, isPattern))
			}
		}
		for _, s := range spreads {
			for _, zone := range s.zones {
				for i := range s.patterns {
					expand(&s.patterns[i], zone, true)
					joined++
				}
			}
		}
		for i := range rest {
			expand(&rest[i], string(rest[i].Zone), false)
		}
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	}
	if joined < 500 {
		t.Errorf("only %d changes were joined", joined)
	}
}

func TestValueThatNamesOneOfTheZonesByChance(t *testing.T) {
	changes := parked(6)
	for i := range changes {
		changes[i].After.Values = []string{"mail.z1.test."}
	}
	contains(t, Comment(Review{Changes: changes}), "@@ web: 6 zones at gandi and route53 @@\n+ create  <zone>      MX     mail.z1.test.")
}

func TestThousandsOfDifferentChanges(t *testing.T) {
	update := change("team-y", "www", record.A, set(300, "192.0.2.1"), set(300, "192.0.2.2"))
	changes := append(bulk(4996, 3), update)
	changes[999].Hold = reconcile.HeldDryRun
	comment := Comment(Review{Changes: changes, Locate: locateAtHead})
	wantLinesInSight(t, comment, 40)
	contains(t, inSight(comment), "3 to delete, 1 to update, 4,995 to create", "(held)  new999.", "gone0.", "gone1.", "gone2.", "! update  www.example.com", "And 4,981 more changes")

	// The plan fills the comment, and gives way to the failures.
	result := MergeResult{Changes: applied(changes)}
	for i := range 300 {
		result.Changes[i].Outcome = reconcile.Failed
	}
	told := WithResult(comment, result)
	if n := strings.Count(inSight(told), "(FAILED)"); n != 300 || len(told) > maxResultComment || WithResult(told, result) != told {
		t.Errorf("%d of 300 failures are in sight, in %d bytes; or the comment is not stable", n, len(told))
	}
}

func TestAppliedDeletionsAreInSightWithoutAPlan(t *testing.T) {
	told := inSight(WithResult("", MergeResult{Changes: applied(bulk(50, 1))}))
	contains(t, told, "#### Deleted", "- delete  gone0.", "Also applied: 50 changes")
}

func TestOneErrorInManyZones(t *testing.T) {
	var r Review
	for i := range 40 {
		p := record.Errorf(record.CodeInvalid, record.Position{File: "zones/web.yaml", Line: 3}, "www.z%d.test has a CNAME and an A", i)
		p.Zone = record.Name(fmt.Sprintf("z%d.test", i))
		r.Problems = append(r.Problems, p)
	}
	r.Locate = locateAtHead
	comment := Comment(r)
	contains(t, inSight(comment), "40 errors to fix", "zones/web.yaml:3: www.<zone> has a CNAME", "In 40 zones:", "z39.test", "web.yaml#L3)")
	wantLinesInSight(t, comment, 20)
}

func TestFileNameStaysTextInALink(t *testing.T) {
	at := record.Position{File: "zones/a`](x) @b\n<b>.yaml", Line: 2}
	r := Review{Problems: []record.Problem{record.Errorf(record.CodeInvalid, at, "wrong")}, Locate: locateAtHead}
	contains(t, Comment(r), "[`` zones/a`](x) @b\\n<b>.yaml:2 ``](https://github.com/acme/dns/blob/"+string(head)+"/zones/a%60%5D%28x%29%20%40b%0A%3Cb%3E.yaml#L2)")
}

func TestFreezeAndPinsAreInTheHeadline(t *testing.T) {
	frozen := Review{Changes: bulk(1, 0), Held: []reconcile.TeamStatus{{Name: "team-a", Held: 1, PlanID: "07d2b43f9a1c", ApproveIn: "zones/_policy.yaml"}}}
	frozen.Changes[0].Hold = reconcile.HeldFrozen
	contains(t, Comment(frozen), "❌ Zonegate: 1 change held by the freeze", "+ create (held: frozen)", "because DNS is frozen", "add this to zones/_policy.yaml")
	if got := CommitStatus(frozen).Verdict; got != gitsync.Failure {
		t.Errorf("the check of a frozen change is %s", got)
	}

	pinned := record.Warnf(record.CodePinned, record.Position{}, "www.example.com is pinned")
	pinned.Name, pinned.Cause = "www.example.com", record.CauseWithheld
	problems := []record.Problem{pinned, pinned}
	for _, text := range []string{Comment(Review{Problems: problems}), WithResult("", MergeResult{Problems: problems})} {
		contains(t, text, "1 name kept back by a pin")
		if strings.Contains(text, "no DNS") {
			t.Errorf("it says that nothing changes:\n%s", text)
		}
	}
}

func TestMissingApprovalIsNothingToFix(t *testing.T) {
	unreviewed := record.Errorf(record.CodeUnreviewed, record.Position{}, "the change needs the approval of @alice")
	r := Review{Changes: bulk(1, 0), Problems: []record.Problem{unreviewed}}
	contains(t, Comment(r), "❌ Zonegate: needs approval; 1 to create\n", "#### ❌ Needs approval", "@alice [unreviewed]")
	if got := CommitStatus(r).Verdict; got != gitsync.Failure {
		t.Errorf("the check is %s", got)
	}
}

func TestUnapprovedMergeIsNotCalledADirectPush(t *testing.T) {
	warning := record.Warnf(record.CodeUnreviewed, record.Position{}, "an earlier change comes into force too")
	comment := Comment(Review{Along: bulk(0, 1), Problems: []record.Problem{warning}})
	contains(t, comment, "1 deletion from earlier unapproved changes", "They bring: 1 to delete.")
	if strings.Contains(comment, "direct push") {
		t.Errorf("it speaks of direct pushes:\n%s", comment)
	}
}
