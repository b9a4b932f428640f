package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// For each field of the released state, a test here has an outcome that would be different without it.

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q in:\n%s", part, text)
		}
	}
}

func (doc cliDocument) hasProblem(code string) bool {
	return slices.ContainsFunc(doc.Problems, func(p struct{ Code string }) bool { return p.Code == code })
}

// The team replaced its 3 sets with 4 new ones. By now the deletions are 3 of 7, which alone is no reason to hold them.
func TestReleasedStateKeepsGuardedDeletionsHeld(t *testing.T) {
	in := upgradedInstallation(t)
	// The second run reads the state as the first one saved it.
	for range 2 {
		in.runOnce(0)
		wantText(t, fileText(comZone), "\nold1.guarded", "\nold2.guarded", "\nold3.guarded")
	}
}

// The team's file still lists the id that released the same three deletions once before.
func TestReleasedStateKeepsASpentIDSpent(t *testing.T) {
	in := upgradedInstallation(t)
	for range 2 {
		if doc := in.runOnce(0); !doc.hasProblem("approval-spent") {
			t.Errorf("no approval-spent in %v", doc.Problems)
		}
		wantText(t, fileText(comZone), "\nold1.spent", "\nold2.spent", "\nold3.spent")
	}
}

func TestReleasedStateFinishesABegunApproval(t *testing.T) {
	upgradedInstallation(t).runOnce(0)
	wantNoText(t, fileText(orgZone), "old1", "old2", "old3")
}

// If the approved deletions were made just before the process stopped, their id must not work a second time.
func TestReleasedStateSpendsABegunApprovalThatWasCarriedOut(t *testing.T) {
	in := upgradedInstallation(t)
	if err := os.Remove(orgZone); err != nil {
		t.Fatal(err)
	}
	in.runOnce(0)
	putFile(t, orgZone, released(t, "example.org.zone"))
	in.runOnce(0)
	wantText(t, fileText(orgZone), "\nold1", "\nold2", "\nold3")
}

// The Ingress went when the fixtures were made, so a minute has passed only if that time is remembered.
func TestReleasedStateRemembersWhenAnObjectWent(t *testing.T) {
	in := upgradedInstallation(t)
	in.runOnce(0)
	wantText(t, fileText(comZone), "192.0.2.81")
	in.configure("1m")
	in.runOnce(0)
	wantNoText(t, fileText(comZone), "192.0.2.81")
}

// With the forge down, only the state can say which commit is in force.
func TestReleasedStateResumesItsCommit(t *testing.T) {
	in := upgradedInstallation(t)
	value(in.github.PushDirect("Sneak one in", map[string]string{"zones/web/more.yaml": teamFile("{name: sneaked, type: A, value: 192.0.2.66}")}))(t)
	in.github.SetDown(true)
	putFile(t, "objects.yaml", strings.Replace(fileText("objects.yaml"), "192.0.2.80", "192.0.2.90", 1))

	url := in.start()
	want := parseJSON(t, `{"commit": "`+string(in.commit)+`", "applies": [{"zone": "example.com", "cause": "source", "updated": 1}]}`)
	in.eventually(func() []string { return lostFromJSON("/raw", want, parseJSON(t, httpText(t, url+"/raw"))) })
	wantText(t, fileText(comZone), "192.0.2.90")
	wantNoText(t, fileText(comZone), "192.0.2.66")
}

// The failed pull request is not the last that was merged, so only the state says that it awaits a result.
func TestReleasedStateGivesAFailedPullRequestItsResult(t *testing.T) {
	in := upgradedInstallation(t)
	in.github.AddComment(failedPull, "zonegate", released(t, "comment-failed.md"))
	in.runOnce(0)
	comment := in.onlyComment(failedPull)
	wantText(t, comment, "Merged", "3 deleted")
	wantNoText(t, comment, "permission denied", "FAILED")
}
