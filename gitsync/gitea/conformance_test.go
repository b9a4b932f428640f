package gitea_test

import (
	"net/http"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/internal/forgetest"
)

func TestConformance(t *testing.T) {
	server := giteatest.StartPaged(t, 2)
	server.AddWriters("alice", "bob", "carol")
	forgetest.Run(t, driver{Server: server})
}

// driver gets from the server the methods that already fit.
type driver struct{ *giteatest.Server }

func (d driver) Connect(c forgetest.Client) forgetest.Forge {
	o := options(d.Server)
	o.Owner, o.Token, o.Transport = c.Owner, c.Token, c.Transport
	return must(gitea.New(o))
}

func (d driver) Token() string { return d.Server.Token }

func (driver) Webhook(secret forgetest.Secret, wake func()) http.Handler {
	return gitea.Webhook(secret, wake)
}

func (d driver) Open(c forgetest.Change) int {
	switch {
	case c.Fork:
		return d.OpenForkPull(c.Title, c.Files)
	case c.Base == "":
		return d.OpenPull(c.Title, c.Files)
	}
	head := "to-" + c.Base
	d.Branch(c.Base)
	d.Branch(head)
	d.Commit(head, c.Title, c.Files)
	return d.OpenPullBetween(c.Title, head, c.Base)
}

func (d driver) Close(number int) { d.ClosePull(number) }

func (driver) MergeMethods() []string {
	return []string{"merge", "squash", "rebase", "rebase-merge", "fast-forward-only"}
}

func (d driver) Merge(number int, method string) gitsync.Hash { return d.MergeBy(number, method) }

func (d driver) PushDirect(message string, files map[string]string) gitsync.Hash {
	return d.Commit("main", message, files)
}

func (d driver) Approve(number int, user string) { d.Server.Approve(number, user) }

func (d driver) Withdraw(number int, user string) { d.RequestChanges(number, user) }

func (d driver) AddTeam(members ...string) string {
	d.Join(d.Server.AddTeam("dns", members...), "bot")
	return giteatest.Organisation + "/dns"
}
