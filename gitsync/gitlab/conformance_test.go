package gitlab_test

import (
	"net/http"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgetest"
)

func TestConformance(t *testing.T) {
	r := newRig(t, gitlabtest.Options{PageSize: 2})
	forgetest.Run(t, driver{Server: r.server, rig: r})
	equal(t, "quick actions", r.server.QuickActions(), nil)
}

// driver gets from the server the methods that already fit.
type driver struct {
	*gitlabtest.Server
	rig *rig
}

func (d driver) Connect(c forgetest.Client) forgetest.Forge {
	o := d.rig.options()
	o.Owner, o.Token, o.Transport = c.Owner, c.Token, c.Transport
	return must(gitlab.New(o))
}

func (driver) Token() string { return gitlabtest.DefaultToken }

func (driver) Webhook(secret forgetest.Secret, wake func()) http.Handler {
	return gitlab.Webhook(secret, wake)
}

func (d driver) Open(c forgetest.Change) int {
	if c.Base != "" {
		d.rig.ok(d.rig.repo.SetRef(c.Base, must(d.rig.repo.Resolve("main"))))
	}
	return must(d.Server.Open(gitlabtest.PullOptions{Title: c.Title, Files: c.Files, Base: c.Base, Fork: c.Fork}))
}

func (d driver) Push(number int, files map[string]string) gitsync.Hash {
	return must(d.Server.Push(number, files))
}

func (d driver) Close(number int) { d.rig.ok(d.ClosePull(number)) }

func (driver) MergeMethods() (names []string) {
	for _, method := range gitlabtest.Methods() {
		names = append(names, string(method))
	}
	return names
}

func (d driver) Merge(number int, method string) gitsync.Hash {
	return d.rig.merge(number, gitlabtest.Method(method))
}

func (d driver) PushDirect(message string, files map[string]string) gitsync.Hash {
	return must(d.Server.PushDirect(message, files))
}

func (d driver) AddComment(number int, body string) { d.Server.AddComment(number, "alice", body) }

func (d driver) Comments(number int) (bodies []string) {
	for _, comment := range d.Server.Comments(number) {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

func (d driver) DeleteComment(number, index int) {
	d.Server.DeleteComment(d.Server.Comments(number)[index].ID)
}

func (d driver) Approve(number int, user string) { d.rig.ok(d.Server.Approve(number, user)) }

func (d driver) Withdraw(number int, user string) { d.rig.ok(d.Unapprove(number, user)) }

func (d driver) AddTeam(members ...string) string {
	const group = "acme/infra/dns-team"
	d.SetGroup(group, gitlabtest.Group{Members: members})
	return group
}
