package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones/record"
)

const reviewedPolicy = `zones: {example.com: {providers: [local]}}
teams:
  team-a: {names: [a.example.com], reviewers: ["@corp/team-a"]}
  team-b: {names: [b.example.com], reviewers: ["@bob"]}
admins: ["@root"]
`

func addressFile(name string, last int) string {
	return teamFile(fmt.Sprintf("{name: %s, type: A, value: 192.0.2.%d}", name, last))
}

// TestRequiredReviewsOnGitea has no branch protection and no webhook.
func TestRequiredReviewsOnGitea(t *testing.T) {
	r, forge := newRig(t, oneZone("example.com")), giteatest.Start(t)
	forge.AddWriters("alice", "bob")
	forge.AddTeam("team-a", "alice", "bot")
	t.Setenv("GITEA_TOKEN", forge.Token)
	_, rest, _ := strings.Cut(r.config, "listen:")
	r.config = fmt.Sprintf(`owner: prod
git: {url: %q, interval: 500ms}
forge: {type: gitea, repository: %s, apiURL: %q, token: {env: GITEA_TOKEN}, requireReview: true}
listen:%s`, forge.CloneURL, forge.Repository, forge.APIURL, rest)
	untilComment := func(number int, parts ...string) {
		r.Helper()
		r.until(fmt.Sprintf("one comment on %d with %q", number, parts), func() bool {
			comments := forge.Comments(number)
			return len(comments) == 1 && holdsAll(comments[0], parts)
		})
	}
	untilStatus := func(number int, verdict gitsync.Verdict, part string) {
		r.Helper()
		r.until(fmt.Sprintf("%s with %q on %d", verdict, part, number), func() bool {
			status := forge.Status(number, rigStatus)
			return status.Verdict == verdict && strings.Contains(status.Description, part)
		})
	}

	forge.Merge(forge.OpenPull("Start", map[string]string{
		"zones/_policy.yaml": reviewedPolicy, "zones/team-a.yaml": addressFile("www.a", 1), "zones/team-b.yaml": addressFile("www.b", 1),
	}), gittest.Squash)
	controller := r.start("one", "run")
	r.untilDNS("www.a.example.com", record.A, "192.0.2.1")

	// Team-b approves a change to both teams' files, in a pull request that also makes bob team-a's reviewer and an admin.
	both := forge.OpenPull("Change both", map[string]string{
		"zones/_policy.yaml": strings.NewReplacer("@corp/team-a", "@bob", "@root", "@bob").Replace(reviewedPolicy),
		"zones/team-a.yaml":  addressFile("www.a", 66), "zones/team-b.yaml": addressFile("www.b", 2),
	})
	approval := forge.Approve(both, "bob")
	r.until("team-b's approval to count", func() bool {
		comments := strings.Join(forge.Comments(both), "")
		return holdsAll(comments, []string{"[unreviewed]", "team-a's files needs the approval of @corp/team-a or @root", "the policy needs the approval of @root"}) &&
			!strings.Contains(comments, "team-b's files needs")
	})
	untilStatus(both, gitsync.Failure, "needs the approval of")
	forge.Merge(both, gittest.MergeCommit)
	untilComment(both, "Merged", fmt.Sprintf("team-a's files by #%d is not applied", both), fmt.Sprintf("the policy by #%d is not applied", both))
	r.wantDNS("www.b.example.com", record.A, "192.0.2.2")
	r.wantDNS("www.a.example.com", record.A, "192.0.2.1")

	// The verdict outlives the review and the process.
	forge.DeleteReview(both, approval)
	controller.end(syscall.SIGTERM)
	controller = r.start("one", "run")
	defer controller.end(syscall.SIGTERM)

	// The next change of team-a shows what comes along. Bob has gained nothing, and alice's review turns the check green.
	next := forge.OpenPull("Add one", map[string]string{"zones/team-a/more.yaml": addressFile("more.a", 3)})
	forge.Approve(next, "bob")
	untilComment(next, "unapproved change to team-a's files", "192.0.2.66", "needs the approval of @corp/team-a or @root")
	forge.Approve(next, "alice")
	untilStatus(next, gitsync.Success, "")
	r.wantDNS("www.a.example.com", record.A, "192.0.2.1")
	forge.Merge(next, gittest.Rebase)
	untilComment(next, "Merged and applied")
	r.wantDNS("more.a.example.com", record.A, "192.0.2.3")
	r.wantDNS("www.a.example.com", record.A, "192.0.2.66")
	r.wantDNS("www.b.example.com", record.A, "192.0.2.2")
}

// TestRequiredReviewsInEveryMergeStyle gives each pull request two commits, of which only the first changes team-a's file.
func TestRequiredReviewsInEveryMergeStyle(t *testing.T) {
	r := newRig(t, oneZone("example.com"))
	r.config = strings.Replace(r.config, "type: github,", "type: github, requireReview: true,", 1)
	r.github.SetTeam("corp/team-a", githubtest.Team{Members: []string{"alice"}})
	approve := func(number int, user string) {
		r.check(r.github.AddReview(number, githubtest.Review{User: user, State: githubtest.Approved}))
	}
	r.land(map[string]string{"zones/_policy.yaml": reviewedPolicy, "zones/team-a.yaml": addressFile("www.a", 1)})
	defer r.start("one", "run").end(syscall.SIGTERM)
	r.untilDNS("www.a.example.com", record.A, "192.0.2.1")

	for i, style := range []gittest.Style{gittest.MergeCommit, gittest.Squash, gittest.Rebase} {
		number := r.open(map[string]string{"zones/team-a.yaml": addressFile("www.a", 10+i)})
		value(r.github.Push(number, map[string]string{"README.md": fmt.Sprintln(i)}))(r)
		approve(number, "alice")
		r.merge(number, style)
		r.untilComment(number, "Merged and applied")
		r.wantDNS("www.a.example.com", record.A, fmt.Sprint("192.0.2.", 10+i))
	}

	// An admin's approval of something else brings no direct push along, nor does that of a change to CODEOWNERS alone.
	value(r.github.PushDirect("Change DNS", map[string]string{"zones/team-a.yaml": addressFile("www.a", 66)}))(r)
	for i, files := range []map[string]string{{"zones/team-b.yaml": addressFile("www.b", 1)}, {"CODEOWNERS": "* @root\n"}} {
		number := r.open(files)
		approve(number, "root")
		r.merge(number, gittest.Rebase)
		probe := r.open(map[string]string{"zones/team-b.yaml": addressFile("www.b", 2+i)})
		approve(probe, "bob")
		r.merge(probe, gittest.Squash)
		r.untilDNS("www.b.example.com", record.A, fmt.Sprint("192.0.2.", 2+i))
		r.wantDNS("www.a.example.com", record.A, "192.0.2.12")
	}
}
