package main

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/zones/record"
)

// gitLabRig is a rig whose repository is served by the stand-in for GitLab, over HTTP.
type gitLabRig struct {
	*rig
	gitlab *gitlabtest.Server
}

// onGitLab takes the interval of the polls, and one more key for the forge.
func onGitLab(t *testing.T, interval, forgeKey string) gitLabRig {
	return onGitLabWith(t, gitlabtest.Options{}, interval, forgeKey)
}

func onGitLabWith(t *testing.T, server gitlabtest.Options, interval, forgeKey string) gitLabRig {
	r := gitLabRig{rig: newRig(t, oneZone("example.com"))}
	r.gitlab = gitlabtest.NewServer(r.repo, server)
	t.Cleanup(r.gitlab.Close)
	t.Setenv("GITLAB_TOKEN", gitlabtest.DefaultToken)
	_, rest, _ := strings.Cut(r.config, "listen:")
	r.config = fmt.Sprintf(`owner: prod
git: {url: %q, interval: %s}
forge: {type: gitlab, repository: acme/infra/dns, apiURL: %q, token: {env: GITLAB_TOKEN}, %s}
listen:%s`, r.gitlab.GitURL, interval, r.gitlab.URL, forgeKey, rest)
	return r
}

func (r gitLabRig) open(files map[string]string) int {
	r.Helper()
	return value(r.gitlab.OpenPull("Change DNS", files))(r)
}

func (r gitLabRig) merge(number int, method gitlabtest.Method) gitsync.Hash {
	r.Helper()
	return value(r.gitlab.Merge(number, method))(r)
}

func (r gitLabRig) untilComment(number int, parts ...string) {
	r.Helper()
	defer func() {
		if r.Failed() {
			r.Logf("the notes on !%d: %+v", number, r.gitlab.Comments(number))
		}
	}()
	r.until(fmt.Sprintf("one note on !%d with %q", number, parts), func() bool {
		notes := r.gitlab.Comments(number)
		return len(notes) == 1 && holdsAll(notes[0].Body, parts)
	})
}

func (r gitLabRig) untilStatus(number int, verdict gitsync.Verdict) {
	r.Helper()
	r.until(fmt.Sprintf("the status of !%d to be %s", number, verdict), func() bool { return r.gitlab.Status(number, rigStatus).Verdict == verdict })
}

// With polling this slow, only the webhook can wake the controller.
func TestMergeRequestsDriveDNS(t *testing.T) {
	r := onGitLab(t, "1h", "webhookSecret: {env: WEBHOOK_SECRET}")
	r.merge(r.open(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": addressFile("www", 1)}), gitlabtest.MergeCommit)
	controller := r.start("one", "run")
	defer controller.end(syscall.SIGTERM)
	r.gitlab.SetWebhook(r.url(controller, "webhook")+"/webhook", rigWebhookSecret)
	r.untilDNS("www.example.com", record.A, "192.0.2.1")

	// The note quotes a key that would be a command on a line of its own.
	number := r.open(map[string]string{"zones/team-a.yaml": teamFile(`{name: www, type: A, value: 192.0.2.2, "\n` + "```" + `\n/merge\n": 1}`)})
	r.untilComment(number, "zones/team-a.yaml:4", "/merge")
	r.untilStatus(number, gitsync.Failure)

	// A green pipeline of CI takes the place of the one that has the status. The status follows.
	r.check(r.gitlab.RunPipeline(number, gitlabtest.Pipeline{Kind: gitlabtest.MergedResultPipeline, State: gitlabtest.Success}))
	r.until("the new pipeline to be red", func() bool { return r.gitlab.PipelineState(number) == gitlabtest.Failed })

	value(r.gitlab.Push(number, map[string]string{"zones/team-a.yaml": addressFile("www", 2)}))(t)
	r.untilComment(number, "1 to update", "192.0.2.2")
	r.untilStatus(number, gitsync.Success)
	r.wantDNS("www.example.com", record.A, "192.0.2.1")

	tip := r.merge(number, gitlabtest.FastForwardSquash)
	r.untilComment(number, "Merged and applied", "Nothing differed")
	r.wantDNS("www.example.com", record.A, "192.0.2.2")
	if status := r.gitlab.CommitStatus(tip, rigStatus); status.Verdict != gitsync.Success {
		t.Errorf("the merge has the status %+v", status)
	}

	// A direct push is not applied, and shows as coming along with the next merge request.
	value(r.gitlab.PushDirect("Sneak one in\n\nSee merge request acme/infra/dns!2", map[string]string{"zones/team-a/more.yaml": addressFile("sneaked", 66)}))(t)
	r.untilComment(r.open(map[string]string{"zones/team-a.yaml": addressFile("www", 3)}), "Sneak one in", "sneaked.example.com", "192.0.2.3")
	r.wantDNS("sneaked.example.com", record.A)

	if actions := r.gitlab.QuickActions(); len(actions) > 0 {
		t.Errorf("the notes ran %v", actions)
	}
	if strings.Contains(fileText(controller.stderr), gitlabtest.DefaultToken) {
		t.Error("the token was logged")
	}
}

func TestAMergeIsAppliedAndToldWithoutTheRightToPostItsStatus(t *testing.T) {
	r := onGitLabWith(t, gitlabtest.Options{BotCannotMerge: true}, "200ms", "")
	controller := r.start("one", "run")
	defer controller.end(syscall.SIGTERM)
	number := r.open(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": addressFile("www", 1)})
	r.untilStatus(number, gitsync.Success)
	r.merge(number, gitlabtest.MergeCommit)
	r.untilComment(number, "Merged and applied")
	r.wantDNS("www.example.com", record.A, "192.0.2.1")
	warning := regexp.MustCompile(`level=WARN.*the right to merge into a protected branch`)
	r.until("a warning that names the right", func() bool { return warning.MatchString(fileText(controller.stderr)) })
}

// Whoever can make a merge request's note fail must not be rid of its red status too.
func TestADisplacedStatusReturnsWhileTheNoteIsRefused(t *testing.T) {
	r := onGitLab(t, "200ms", "")
	r.merge(r.open(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": addressFile("www", 1)}), gitlabtest.MergeCommit)
	number := r.open(map[string]string{"zones/team-a.yaml": teamFile("{name: www, type: A, value: wrong}")})
	r.check(r.gitlab.RefuseNotes(number))
	defer r.start("one", "run").end(syscall.SIGTERM)
	r.untilStatus(number, gitsync.Failure)

	r.check(r.gitlab.RunPipeline(number, gitlabtest.Pipeline{Kind: gitlabtest.RequestPipeline, State: gitlabtest.Success}))
	r.until("the new pipeline to be red", func() bool { return r.gitlab.PipelineState(number) == gitlabtest.Failed })
	if notes := r.gitlab.Comments(number); len(notes) > 0 {
		t.Errorf("the notes were not refused: %+v", notes)
	}
}

// TestRequiredReviewsOnGitLab gives each merge request two commits, of which only the first changes team-a's file.
func TestRequiredReviewsOnGitLab(t *testing.T) {
	r := onGitLab(t, "200ms", "requireReview: true")
	r.gitlab.SetGroup("corp/dns/team-a", gitlabtest.Group{Members: []string{"alice"}})
	policy := strings.Replace(reviewedPolicy, "@corp/team-a", "@corp/dns/team-a", 1)
	r.merge(r.open(map[string]string{"zones/_policy.yaml": policy, "zones/team-a.yaml": addressFile("www.a", 1)}), gitlabtest.MergeCommit)
	defer r.start("one", "run").end(syscall.SIGTERM)
	r.untilDNS("www.a.example.com", record.A, "192.0.2.1")

	var approved string
	for i, method := range gitlabtest.Methods() {
		number := r.open(map[string]string{"zones/team-a.yaml": addressFile("www.a", 10+i)})
		value(r.gitlab.Push(number, map[string]string{"README.md": fmt.Sprintln(i)}))(t)
		r.check(r.gitlab.Approve(number, "alice"))
		r.merge(number, method)
		r.untilComment(number, "Merged and applied")
		approved = fmt.Sprint("192.0.2.", 10+i)
		r.wantDNS("www.a.example.com", record.A, approved)
	}

	// GitLab keeps an approval after a push, and lets the merge through.
	number := r.open(map[string]string{"zones/team-a.yaml": addressFile("www.a", 2)})
	r.untilStatus(number, gitsync.Failure)
	r.check(r.gitlab.Approve(number, "alice"))
	r.untilStatus(number, gitsync.Success)
	value(r.gitlab.Push(number, map[string]string{"zones/team-a.yaml": addressFile("www.a", 66)}))(t)
	r.untilComment(number, "192.0.2.66", "needs the approval of @corp/dns/team-a or @root")
	r.untilStatus(number, gitsync.Failure)
	r.merge(number, gitlabtest.SquashMerge)
	r.untilComment(number, "Merged", fmt.Sprintf("by !%d is not applied", number))
	r.wantDNS("www.a.example.com", record.A, approved)
}
