package github

import (
	"errors"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
)

func TestCheckAccess(t *testing.T) {
	type access = githubtest.Access
	lowered := func(permission, level string) access {
		return access{Permissions: map[string]string{permission: level}}
	}
	for name, c := range map[string]struct {
		access       access
		app, actions bool
		spoil        func(*Options)
		writes       gitsync.Permission
		err          error
		says         string
	}{
		"fine-grained":             {writes: gitsync.Undisclosed},
		"fine-grained, read-only":  {access: lowered("statuses", "read"), writes: gitsync.Undisclosed},
		"fine-grained, a reader's": {access: access{Reader: true}, writes: gitsync.Denied, says: "account"},
		"a workflow's":             {actions: true, writes: gitsync.Undisclosed},
		"classic":                  {access: access{Scopes: []string{"read:org", "repo"}}, writes: gitsync.Granted},
		"classic, public":          {access: access{Scopes: []string{"public_repo"}, Public: true}, writes: gitsync.Granted},
		"classic, only statuses":   {access: access{Scopes: []string{"repo:status"}, Public: true}, writes: gitsync.Denied, says: "scope"},
		"classic, no scope":        {access: access{Scopes: []string{}, Public: true}, writes: gitsync.Denied, says: "scope"},
		"classic, a reader's":      {access: access{Scopes: []string{"repo"}, Reader: true}, writes: gitsync.Denied, says: "account"},
		"archived":                 {access: access{Scopes: []string{"repo"}, Archived: true}, writes: gitsync.Archived},
		"App":                      {app: true, writes: gitsync.Granted},
		"App, no statuses":         {app: true, access: lowered("statuses", "read"), writes: gitsync.Denied, says: "Commit statuses"},
		"App, no comments":         {app: true, access: lowered("pull_requests", "read"), writes: gitsync.Denied, says: "Pull requests"},
		"another branch":           {spoil: func(o *Options) { o.Branch = "not/there" }, writes: gitsync.Undisclosed},

		"cannot read pull requests": {access: lowered("pull_requests", "none"), err: gitsync.ErrForbidden, says: "pull requests"},
		"cannot read contents":      {access: lowered("contents", "none"), err: gitsync.ErrForbidden, says: "contents"},
		"cannot read statuses":      {access: lowered("statuses", "none"), err: gitsync.ErrForbidden, says: "statuses"},
		"wrong token":               {spoil: func(o *Options) { o.Token = fixed("wrong") }, err: gitsync.ErrAuth},
		"no token at all":           {spoil: func(o *Options) { o.Token = fixed("two words") }, err: gitsync.ErrAuth},
		"wrong repository":          {spoil: func(o *Options) { o.Repository = "acme/other" }, err: gitsync.ErrNoRepository},
		"another App":               {app: true, spoil: func(o *Options) { o.AppID++ }, err: gitsync.ErrAuth},
		"no key at all":             {app: true, spoil: func(o *Options) { o.AppKey = fixed("text") }, err: gitsync.ErrAuth},
	} {
		t.Run(name, func(t *testing.T) {
			s, _, o := start(t, githubtest.Options{Actions: c.actions, AppID: 42, AppKey: &appKey().PublicKey})
			s.SetAccess(c.access)
			if c.app {
				o = asApp(o)
			}
			if c.spoil != nil {
				c.spoil(&o)
			}
			got, err := must(New(o)).CheckAccess(t.Context())
			equal(t, "writes made", s.Counts().Writes, 0)
			if c.err != nil {
				fails(t, err, c.says)
				equal(t, "the kind of "+err.Error(), errors.Is(err, c.err), true)
				return
			}
			check(t, err)
			if got.Writes != c.writes || got.Account == "" || !strings.Contains(got.Reason, c.says) {
				t.Errorf("got %+v, want writes %d and a reason with %q", got, c.writes, c.says)
			}
		})
	}
}
