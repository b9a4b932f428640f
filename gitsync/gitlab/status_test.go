package gitlab_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

const statusName = "zonegate/prod"

var (
	green = gitsync.Status{Verdict: gitsync.Success, Description: "fine"}
	red   = gitsync.Status{Verdict: gitsync.Failure, Description: "1 error"}

	pipelineKinds = []gitlabtest.PipelineKind{gitlabtest.BranchPipeline, gitlabtest.RequestPipeline, gitlabtest.MergedResultPipeline}
)

func (r *rig) setStatus(number int, status gitsync.Status) {
	r.Helper()
	r.ok(r.forge.SetStatus(r.Context(), r.server.Head(number), status))
}

func (r *rig) runCI(number int, kind gitlabtest.PipelineKind, state gitlabtest.State) {
	r.Helper()
	r.ok(r.server.RunPipeline(number, gitlabtest.Pipeline{Kind: kind, State: state}))
}

func (r *rig) wantShown(when string, number int, status gitsync.Status, pipeline gitlabtest.State) {
	r.Helper()
	equal(r, "the status "+when, r.server.Status(number, statusName), status)
	equal(r, "the head pipeline "+when, r.server.PipelineState(number), pipeline)
}

func TestTheStatusJoinsThePipelineOfCI(t *testing.T) {
	for _, kind := range pipelineKinds {
		t.Run(string(kind), func(t *testing.T) {
			r := newRig(t, gitlabtest.Options{})
			number := r.open()
			r.runCI(number, kind, gitlabtest.Failed)
			r.setStatus(number, green)
			r.wantShown("beside a red job", number, green, gitlabtest.Failed)

			r.push(number)
			r.runCI(number, kind, gitlabtest.Success)
			r.setStatus(number, red)
			r.wantShown("beside a green job", number, red, gitlabtest.Failed)

			// GitLab still names the pipeline of the earlier head.
			r.push(number)
			r.server.FallBehind()
			r.runCI(number, kind, gitlabtest.Failed)
			r.setStatus(number, green)
			r.ok(r.server.CatchUp())
			r.wantShown("in a pipeline that was not the head pipeline yet", number, green, gitlabtest.Failed)
			equal(t, "pipelines", len(r.server.PipelineRefs()), 3)
		})
	}
}

func TestALaterPipelineDisplacesTheStatus(t *testing.T) {
	for _, kind := range pipelineKinds {
		t.Run(string(kind), func(t *testing.T) {
			r := newRig(t, gitlabtest.Options{})
			r.open()
			number, began := r.open(), time.Now()
			equal(t, "displaced with no pipeline", must(r.forge.DisplacedStatuses(t.Context(), began)), nil)
			r.setStatus(number, red)
			r.wantShown("with no CI", number, red, gitlabtest.Failed)

			r.runCI(number, kind, gitlabtest.Success)
			r.wantShown("once CI has run", number, gitsync.Status{}, gitlabtest.Success)
			equal(t, "displaced", must(r.forge.DisplacedStatuses(t.Context(), began)), []int{number})
			r.setStatus(number, red)
			r.wantShown("once it is posted again", number, red, gitlabtest.Failed)
			equal(t, "displaced once it is posted again", must(r.forge.DisplacedStatuses(t.Context(), began)), nil)
			r.restart()
			equal(t, "displaced much later", must(r.forge.DisplacedStatuses(t.Context(), began.Add(time.Hour))), nil)
		})
	}
}

func TestAStatusStaysDisplacedUntilItIsInTheNewPipeline(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number, began := r.open(), time.Now()
	r.setStatus(number, red)
	equal(t, "displaced by its own pipeline", must(r.forge.DisplacedStatuses(t.Context(), began)), nil)

	r.server.FallBehind()
	r.runCI(number, gitlabtest.RequestPipeline, gitlabtest.Success)
	r.setStatus(number, red)
	r.ok(r.server.CatchUp())
	equal(t, "displaced", must(r.forge.DisplacedStatuses(t.Context(), began)), []int{number})
}

// With pages of 2, the list takes 3 pages, and is read twice.
func TestAStatusDoesNotListTheMergeRequestsAgain(t *testing.T) {
	r := newRig(t, gitlabtest.Options{PageSize: 2})
	for range 5 {
		r.open()
	}
	must(r.forge.OpenPulls(t.Context()))
	r.setStatus(1, red)
	r.server.ResetCounts()
	r.setStatus(1, red)
	equal(t, "requests for a status that is shown", r.server.Counts().Requests, 2)

	r.push(1)
	r.setStatus(1, green)
	r.wantShown("of a head that was not listed", 1, green, gitlabtest.Success)
}

func TestTooManyPipelinesDisplaceEveryStatus(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	quiet, busy := r.open(), r.open()
	r.runCI(quiet, gitlabtest.BranchPipeline, gitlabtest.Success)
	for range 100 {
		r.runCI(busy, gitlabtest.BranchPipeline, gitlabtest.Success)
	}
	equal(t, "displaced", must(r.forge.DisplacedStatuses(t.Context(), time.Now())), []int{quiet, busy})
}

func TestAStatusDoesNotMakeAPipelineWithNoJobsPass(t *testing.T) {
	for _, state := range []gitlabtest.State{gitlabtest.Failed, gitlabtest.Skipped} {
		r := newRig(t, gitlabtest.Options{})
		number := r.open()
		r.ok(r.server.RunPipeline(number, gitlabtest.Pipeline{Kind: gitlabtest.BranchPipeline, State: state, NoJobs: true}))
		r.setStatus(number, green)
		r.wantShown("where no job ran", number, gitsync.Status{}, state)
	}
}

func TestARetryDoesNotPassWithoutTheStatus(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.ok(r.server.RunPipeline(number, gitlabtest.Pipeline{Kind: gitlabtest.BranchPipeline, State: gitlabtest.Failed, NoRunner: true}))
	r.setStatus(number, red)
	r.ok(r.server.RetryJob(number))
	r.wantShown("once the job has passed", number, red, gitlabtest.Failed)
}

// A project can choose to let a skipped pipeline through, and any author can ask for one with "[skip ci]".
func TestASkippedPipelineIsBlockedButNeverPassed(t *testing.T) {
	pending := gitsync.Status{Verdict: gitsync.Pending, Description: "waiting"}
	skipped := gitsync.Status{Verdict: gitsync.Verdict(gitlabtest.Skipped), Description: green.Description}
	for _, noJobs := range []bool{true, false} {
		r := newRig(t, gitlabtest.Options{})
		number := r.open()
		r.ok(r.server.RunPipeline(number, gitlabtest.Pipeline{Kind: gitlabtest.BranchPipeline, State: gitlabtest.Skipped, NoJobs: noJobs}))
		for status, state := range map[gitsync.Status]gitlabtest.State{red: gitlabtest.Failed, pending: gitlabtest.Pending} {
			r.setStatus(number, status)
			r.wantShown("while it blocks", number, status, state)
			r.setStatus(number, green)
			r.wantShown("once it is green", number, skipped, gitlabtest.Skipped)
		}
		r.server.ResetCounts()
		r.setStatus(number, green)
		equal(t, "writes for the same status", r.server.Counts().Writes, 0)
	}
}

// The fork's branch is called main, like ours.
func TestTheStatusOfAForkStaysOffOurBranch(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := must(r.server.OpenForkPull("Change", r.adding()))
	r.runCI(number, gitlabtest.BranchPipeline, gitlabtest.Success)
	r.setStatus(number, red)
	r.wantShown("beside the fork's own pipeline", number, red, gitlabtest.Success)
	equal(t, "the refs of pipelines", r.server.PipelineRefs(), []string{"refs/merge-requests/1/head"})

	r.runCI(number, gitlabtest.RequestPipeline, gitlabtest.Success)
	r.setStatus(number, red)
	r.wantShown("in a pipeline of our project", number, red, gitlabtest.Failed)
}

func TestTheStatusOfAMergeIsOnTheBranch(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.setStatus(number, green)
	tip := r.merge(number, gitlabtest.FastForward)
	r.ok(r.forge.SetStatus(t.Context(), tip, red))
	equal(t, "the status", r.server.CommitStatus(tip, statusName), red)

	closed := r.open()
	r.ok(r.server.ClosePull(closed))
	wantError(t, r.forge.SetStatus(t.Context(), r.server.Head(closed), green), "neither on the branch nor")
	equal(t, "the refs of pipelines", r.server.PipelineRefs(), []string{"change-1", "main"})
}

// GitLab lists both kinds among the branch's pipelines, but takes the status of the branch in neither.
func TestTheStatusOfAMergePassesOverPipelinesThatAreNotTheBranchs(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	for _, run := range []func(gitsync.Hash){r.server.RunScan, r.server.RunOutgoingPipeline} {
		tip := r.merge(r.open(), gitlabtest.MergeCommit)
		for _, status := range []gitsync.Status{red, green} {
			run(tip)
			if err := r.forge.SetStatus(t.Context(), tip, status); err != nil {
				t.Error(err)
			}
			equal(t, "the status", r.server.CommitStatus(tip, statusName), status)
		}
	}
}

func TestAProtectedBranchRefusesTheStatusOfAMerge(t *testing.T) {
	r := newRig(t, gitlabtest.Options{BotCannotMerge: true})
	number := r.open()
	r.setStatus(number, green)
	wantError(t, r.forge.SetStatus(t.Context(), r.merge(number, gitlabtest.MergeCommit), green), "the right to merge into a protected branch")
}

func TestStatusesWorkWithCITurnedOff(t *testing.T) {
	r := newRig(t, gitlabtest.Options{NoCI: true})
	number := r.open()
	r.setStatus(number, red)
	r.wantShown("of a merge request", number, red, gitlabtest.Failed)
	equal(t, "displaced", must(r.forge.DisplacedStatuses(t.Context(), time.Now())), nil)

	tip := r.merge(number, gitlabtest.MergeCommit)
	for _, status := range []gitsync.Status{{Verdict: gitsync.Pending, Description: "2 held"}, {Verdict: gitsync.Pending, Description: "1 held"}, green} {
		r.ok(r.forge.SetStatus(t.Context(), tip, status))
		r.server.ResetCounts()
		r.ok(r.forge.SetStatus(t.Context(), tip, status))
		equal(t, "the status of the merge", r.server.CommitStatus(tip, statusName), status)
		equal(t, "writes for the same status", r.server.Counts().Writes, 0)
	}
}

func TestRefusedPipelinesAreNotTakenForNone(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	r.connectThrough(forgehttp.TransportFunc(func(request *http.Request) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/pipelines") {
			r.server.FailWith(http.StatusForbidden)
			defer r.server.FailWith(0)
		}
		return http.DefaultTransport.RoundTrip(request)
	}))
	_, err := r.forge.DisplacedStatuses(t.Context(), time.Now())
	wantError(t, err, "HTTP 403")
}

func TestABusyCommitIsTriedAFewTimes(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.server.SetBusy(2)
	r.setStatus(number, red)
	r.server.SetBusy(100)
	r.server.ResetCounts()
	wantError(t, r.forge.SetStatus(t.Context(), r.server.Head(number), green), "HTTP 409")
	equal(t, "writes", r.server.Counts().Writes, 3)
	r.wantShown("after the refusals", number, red, gitlabtest.Failed)
}
