package github

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/gitsync/internal/forgetest"
)

func TestConformance(t *testing.T) {
	repo := must(gittest.Init(t.TempDir(), "main"))
	must(repo.Commit("main", "", "Start", file("README")))
	server := githubtest.NewServer(repo, githubtest.Options{PageSize: 2})
	defer server.Close()
	forgetest.Run(t, driver{Server: server, t: t, repo: repo})
}

// driver gets Head, Status and SetWebhook from the stand-in.
type driver struct {
	*githubtest.Server
	t    *testing.T
	repo *gittest.Repo
}

var mergeMethods = map[string]gittest.Style{"merge": gittest.MergeCommit, "rebase": gittest.Rebase, "squash": gittest.Squash}

func (d driver) Connect(c forgetest.Client) forgetest.Forge {
	o := options(d.URL)
	o.Owner, o.Token, o.Transport = c.Owner, c.Token, c.Transport
	return must(New(o))
}

func (driver) Token() string { return githubtest.DefaultToken }

func (driver) Webhook(secret forgetest.Secret, wake func()) http.Handler {
	return Webhook(secret, wake)
}

func (d driver) Open(c forgetest.Change) int {
	if c.Base != "" {
		check(d.t, d.repo.SetRef(c.Base, must(d.repo.Resolve("main"))))
	}
	return must(d.Server.Open(githubtest.PullOptions{Title: c.Title, Files: c.Files, Fork: c.Fork, Base: c.Base}))
}

func (d driver) Push(number int, files map[string]string) gitsync.Hash {
	return must(d.Server.Push(number, files))
}

func (d driver) Close(number int) { check(d.t, d.ClosePull(number)) }

func (driver) MergeMethods() []string { return slices.Sorted(maps.Keys(mergeMethods)) }

func (d driver) Merge(number int, method string) gitsync.Hash {
	return must(d.Server.Merge(number, mergeMethods[method]))
}

func (d driver) PushDirect(message string, files map[string]string) gitsync.Hash {
	return must(d.Server.PushDirect(message, files))
}

func (d driver) AddComment(number int, body string) { d.Server.AddComment(number, "someone", body) }

func (d driver) Comments(number int) (bodies []string) {
	for _, comment := range d.Server.Comments(number) {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

func (d driver) DeleteComment(number, index int) {
	d.Server.DeleteComment(d.Server.Comments(number)[index].ID)
}

func (d driver) Approve(number int, user string) {
	check(d.t, d.AddReview(number, githubtest.Review{User: user, State: githubtest.Approved}))
}

func (d driver) Withdraw(number int, user string) {
	check(d.t, d.AddReview(number, githubtest.Review{User: user, State: githubtest.ChangesRequested}))
}

func (d driver) AddTeam(members ...string) string {
	d.SetTeam("acme/dns", githubtest.Team{Members: members})
	return "acme/dns"
}
