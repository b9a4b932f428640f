package main

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

// bystander is the edit of one of many open pull requests. Four in five add a record, and the rest change another folder.
func bystander(i int) map[string]string {
	if i%5 == 4 {
		return map[string]string{fmt.Sprintf("apps/app%d.yaml", i): "replicas: 2\n"}
	}
	return oneHost(fmt.Sprint("open", i))
}

// openBystanders opens pull requests, and has each of them checked with the state directory "one".
func (r *rig) openBystanders(count int) (numbers []int) {
	r.Helper()
	for i := range count {
		numbers = append(numbers, r.open(bystander(i)))
	}
	r.once("one")
	for _, number := range numbers {
		r.untilVerdict(number, gitsync.Success)
	}
	return numbers
}

func TestPushesOutsideTheDirectoryCauseNoForgeWrite(t *testing.T) {
	r, git := newBusyRig(t)
	r.openBystanders(50)
	r.github.ResetCounts()
	controller := r.start("one", "run")
	for i := range 8 {
		value(r.github.PushDirect("Update an image", map[string]string{"apps/image.yaml": fmt.Sprint("tag: ", i)}))(t)
		r.untilPolled(git)
	}
	number := r.open(oneHost("newcomer"))
	r.untilComment(number, "1 to create")
	r.untilVerdict(number, gitsync.Success)
	controller.end(syscall.SIGTERM)
	r.once("one") // This makes any write that was still to come.
	if writes := r.github.Counts().Writes; writes != 2 {
		t.Errorf("got %d writes, want only the new pull request's comment and status", writes)
	}
}

func TestLateLinkCausesNoWriteToOtherPullRequests(t *testing.T) {
	r, git := newBusyRig(t)
	merged := r.open(oneHost("merged"))
	r.openBystanders(15)
	forge := newFront(t, relayTo(t, r.github.URL))
	r.config = strings.Replace(r.config, r.github.URL, forge.url+"/api/v3", 1)
	controller := r.start("one", "run")
	r.untilPolled(git)

	r.github.SetIndexLag(3 * time.Second)
	commit := value(r.github.Merge(merged, gittest.Squash))(t)
	r.untilComment(merged, "Merged and applied")
	controller.end(syscall.SIGTERM)
	r.once("one") // This makes any write that was still to come.

	ownComment := fmt.Sprint("/comments/", r.github.Comments(merged)[0].ID)
	others := forge.seen(func(c call) bool {
		return c.writes() && !strings.HasSuffix(c.path, ownComment) && !strings.HasSuffix(c.path, string(commit))
	})
	if len(others) > 0 {
		t.Errorf("%d writes went to other pull requests, such as %s", len(others), others[0])
	}
}

func TestLockedPullRequestAffectsOnlyItself(t *testing.T) {
	r, _ := newBusyRig(t)
	// Whichever way the batch is gone through, a locked pull request comes before the other.
	batch := []int{r.open(oneHost("first")), r.open(oneHost("second")), r.open(oneHost("third"))}
	r.once("one")
	lockedOpen, otherOpen := r.open(oneHost("locked")), r.open(oneHost("other"))
	for _, number := range []int{batch[0], batch[2], lockedOpen} {
		r.github.SetLocked(number, true)
	}
	for _, number := range batch {
		r.merge(number, gittest.Squash)
	}
	if team := r.once("one").Teams[0]; team.Health != reconcile.Ready {
		t.Errorf("the team is %s: %v", team.Health, team.Reasons)
	}
	wantText(t, fmt.Sprint(r.github.Comments(batch[1])), "Merged and applied")
	wantText(t, fmt.Sprint(r.github.Comments(otherOpen)), "1 to create")
	r.wantDNS("third.example.com", record.A, "192.0.2.1")
}

// The file is smaller than the one that exhausts a pod's memory, which TestBusyRepository uses, but over the limit.
func TestHugeFileIsNotFetchedOrIsRefused(t *testing.T) {
	r, git := newBusyRig(t)
	huge := strings.Repeat("\x00", 40<<20)
	outside := value(r.github.OpenForkPull("Add a video", map[string]string{"assets/video.bin": huge}))(t)
	r.once("one")
	if len(git.seen(wanting(r.github.Head(outside)))) > 0 {
		t.Error("a pull request that does not touch the directory was fetched")
	}

	inside := value(r.github.OpenForkPull("Add records", map[string]string{"zones/team-a/huge.yaml": huge}))(t)
	other := r.open(oneHost("other"))
	r.land(oneHost("merged"))
	if team := r.once("one").Teams[0]; team.Health != reconcile.Ready {
		t.Errorf("the team is %s: %v", team.Health, team.Reasons)
	}
	wantText(t, fmt.Sprint(r.github.Comments(inside)), "too-large", "MiB", "was not planned.")
	r.untilVerdict(inside, gitsync.Failure)
	r.untilComment(other, "1 to create")
	r.wantDNS("merged.example.com", record.A, "192.0.2.1")
}

// trickle answers the calls that match at ten bytes a second.
func trickle(matches func(call) bool) detour {
	return func(c call, service http.Handler, w http.ResponseWriter, request *http.Request) {
		if !matches(c) {
			service.ServeHTTP(w, request)
			return
		}
		answer := httptest.NewRecorder()
		service.ServeHTTP(answer, request)
		maps.Copy(w.Header(), answer.Header())
		for answer.Body.Len() > 0 && delay.Sleep(request.Context(), time.Second) == nil {
			_, _ = w.Write(answer.Body.Next(10)) // If the client has gone, the next sleep ends the loop.
			w.(http.Flusher).Flush()
		}
	}
}

func TestSlowDownloadDelaysNoMergeAndNoOtherPlan(t *testing.T) {
	r, git := newBusyRig(t)
	files := oneHost("slow")
	for i := range 500 {
		files["assets/noise.txt"] += fmt.Sprintln(i, rand.Text())
	}
	slow := r.open(files)
	download := wanting(r.github.Head(slow))
	git.divert(trickle(download))
	r.start("one", "run")
	r.until("the download to begin", func() bool { return len(git.seen(download)) > 0 })

	r.land(oneHost("merged"))
	other := r.open(oneHost("other"))
	r.untilDNS("merged.example.com", record.A, "192.0.2.1")
	r.untilComment(other, "1 to create")
	if downloads, verdict := len(git.seen(download)), r.github.Status(slow, rigStatus).Verdict; downloads != 1 || verdict == gitsync.Success {
		t.Errorf("want the first download to be still under way; there were %d, and the status is %q", downloads, verdict)
	}
}

func TestResultOfARedMergeNamesTheError(t *testing.T) {
	r, _ := newBusyRig(t)
	r.once("one")
	number := r.open(map[string]string{"zones/team-a/bad.yaml": teamFile("{name: bad, type: A, value: 192.0.2.300}")})
	r.once("one")
	r.untilVerdict(number, gitsync.Failure)
	commit := value(r.github.Merge(number, gittest.Squash))(t)
	r.once("one")

	result := r.result(number)
	wantText(t, result, "zones/team-a/bad.yaml", "192.0.2.300")
	if strings.Contains(result, "Merged and applied") || strings.Contains(result, "✅") {
		t.Errorf("the result claims success:\n%s", result)
	}
	if status := r.github.CommitStatus(commit, rigStatus); status.Verdict != gitsync.Failure {
		t.Errorf("the merge commit has the status %+v", status)
	}
}

func TestStackedPullRequestGetsAPlanAndAStatus(t *testing.T) {
	r, _ := newBusyRig(t)
	lower := r.open(oneHost("lower"))
	upper := value(r.github.Open(githubtest.PullOptions{Title: "Add more", Files: oneHost("upper"), StackedOn: lower}))(t)
	r.once("one")
	wantText(t, fmt.Sprint(r.github.Comments(upper)), "upper.example.com", "lower.example.com")
	if status := r.github.Status(upper, rigStatus); status.Verdict != gitsync.Success {
		t.Fatalf("the status is %+v", status)
	}
	r.merge(upper, gittest.Squash)
	r.once("one")
	r.wantDNS("upper.example.com", record.A, "192.0.2.1")
}
