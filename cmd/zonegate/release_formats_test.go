package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/report"
)

func (in *installation) onlyComment(number int) string {
	in.t.Helper()
	comments := in.github.Comments(number)
	if len(comments) != 1 {
		in.t.Fatalf("pull request %d has %d comments, want 1: %v", number, len(comments), comments)
	}
	return comments[0].Body
}

// An upgrade between the plan and the merge: the released comment is found, and its digests are compared with the result.
func TestReleasedPlanCommentIsComparedWithTheResult(t *testing.T) {
	for name, c := range map[string]struct {
		serviceIP string
		want      []string
		unwanted  string
	}{
		"as planned":     {serviceIP: "192.0.2.80", want: []string{"Nothing differed from the plan"}, unwanted: "Not as planned"},
		"not as planned": {serviceIP: "192.0.2.90", want: []string{"differs from the plan", "Not as planned", "192.0.2.90"}, unwanted: "Not in this plan"},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstallation(t)
			number := in.land(releasedInput(t, "first"))
			in.github.AddComment(number, "zonegate", released(t, "comment-plan.md"))
			putFile(t, "objects.yaml", strings.Replace(fileText("objects.yaml"), "192.0.2.80", c.serviceIP, 1))
			in.runOnce(0)
			wantText(t, in.onlyComment(number), c.want...)
			wantNoText(t, in.onlyComment(number), c.unwanted)
		})
	}
}

func TestReleasedCommentsTellTheirResult(t *testing.T) {
	for name, want := range map[string]struct{ result, failed bool }{
		"comment-plan.md":    {result: false, failed: false},
		"comment-applied.md": {result: true, failed: false},
		"comment-failed.md":  {result: true, failed: true},
	} {
		// The first line is the owner's marker, which the forge's client takes off.
		_, comment, _ := strings.Cut(released(t, name), "\n")
		if result, failed := report.HasResult(comment), report.HasFailed(comment); result != want.result || failed != want.failed {
			t.Errorf("%s: HasResult is %v and HasFailed %v, want %+v", name, result, failed, want)
		}
		if replaced := report.WithResult(comment, report.Landing{}); strings.Count(replaced, "Merged") != 1 || report.HasFailed(replaced) {
			t.Errorf("%s: the new result did not take the place of the old:\n%s", name, replaced)
		}
	}
}

func TestReleasedResultCommentStands(t *testing.T) {
	in := newInstallation(t)
	number := in.land(releasedInput(t, "first"))
	in.github.AddComment(number, "zonegate", released(t, "comment-applied.md"))
	in.runOnce(0)
	if diff := cmp.Diff(released(t, "comment-applied.md"), in.onlyComment(number)); diff != "" {
		t.Errorf("a result that had been told was rewritten:\n%s", diff)
	}
}

// everyReleasedSet gives a working tree that declares exactly what the released zone files hold.
func everyReleasedSet(t *testing.T) {
	newInstallation(t)
	putFiles(t, releasedInput(t, "first"))
	putFiles(t, map[string]string{"zones/guarded/new.yaml": releasedInput(t, "last")["zones/guarded.yaml"]})
}

// A value that was read otherwise would show as an update, and a mark that was not understood as an adoption.
func TestReleasedZoneFilesAndMarksNeedNoChange(t *testing.T) {
	everyReleasedSet(t)
	putFiles(t, map[string]string{comZone: released(t, "example.com.zone"), orgZone: released(t, "example.org.zone")})
	if doc := cliJSON(t, 0, "", withSources("apply", "--yes")...); len(doc.Changes) > 0 {
		t.Errorf("got the changes %v", doc.Changes)
	}
	if diff := cmp.Diff(released(t, "example.com.zone"), fileText(comZone)); diff != "" {
		t.Errorf("the zone file was rewritten:\n%s", diff)
	}
}

func TestReleasedMarksKeepAnotherOwnerOut(t *testing.T) {
	everyReleasedSet(t)
	putFiles(t, map[string]string{comZone: released(t, "example.com.zone"), orgZone: released(t, "example.org.zone")})
	putFile(t, "zonegate.yaml", strings.Replace(fileText("zonegate.yaml"), "owner: prod", "owner: staging", 1))
	if doc := cliJSON(t, 1, "", withSources("plan")...); len(doc.Changes) > 0 || !doc.hasProblem("conflict") {
		t.Errorf("got %+v, want only conflicts", doc)
	}
}

// A released installation that shares a zone with this one must understand the marks that this one writes.
func TestMarksAreWrittenAsReleased(t *testing.T) {
	marks := func(zone string) []string {
		lines := strings.Split(zone, "\n")
		return slices.Sorted(slices.Values(slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "._zonegate") })))
	}
	everyReleasedSet(t)
	cli(t, 0, "", withSources("apply", "--yes")...)
	want := marks(released(t, "example.com.zone"))
	if diff := cmp.Diff(want, marks(fileText(comZone))); diff != "" || len(want) == 0 {
		t.Errorf("of %d marks:\n%s", len(want), diff)
	}
}

// An id that was copied from a released plan must still release the same changes.
func TestReleasedPlanIDsStillApprove(t *testing.T) {
	editedWorkingTree(t)
	var plan cliDocument
	if err := json.Unmarshal([]byte(released(t, "plan.json")), &plan); err != nil {
		t.Fatal(err)
	}
	cli(t, 1, "", withSources("apply", "--yes")...)
	wantText(t, fileText(comZone), "new1.guarded", "192.0.2.3")
	for _, team := range plan.Teams {
		if team.PlanID != "" {
			file := "zones/" + team.Name + ".yaml"
			putFile(t, file, fileText(file)+"approve: ['"+team.PlanID+"']\n")
		}
	}
	cli(t, 1, "", withSources("apply", "--yes")...)
	wantText(t, fileText(comZone), "192.0.2.4", "blog")
	wantNoText(t, fileText(comZone), ".guarded", "quoted")
}
