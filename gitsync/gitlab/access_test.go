package gitlab_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

func TestCheckAccess(t *testing.T) {
	type access = gitlabtest.Access
	for name, c := range map[string]struct {
		access      access
		cannotMerge bool
		spoil       func(*gitlab.Options)
		writes      gitsync.Permission
		err         error
		says        string
	}{
		"a Developer who may merge":     {writes: gitsync.Granted},
		"a Maintainer":                  {access: access{Role: gitlabtest.Maintainer}, writes: gitsync.Granted},
		"an unprotected branch":         {access: access{Unprotected: true}, writes: gitsync.Granted},
		"a Developer who may not merge": {cannotMerge: true, writes: gitsync.Undisclosed, says: "merge into the branch"},
		"a missing branch":              {spoil: func(o *gitlab.Options) { o.Branch = "not/there.yet" }, writes: gitsync.Undisclosed},
		"an OAuth token":                {access: access{OAuth: true}, writes: gitsync.Undisclosed, says: "scopes"},
		"a token that only reads":       {access: access{Scopes: []string{"read_api", "write_repository"}}, writes: gitsync.Denied, says: "scope api"},
		"a Reporter":                    {access: access{Role: gitlabtest.Reporter}, writes: gitsync.Denied, says: "role Developer"},
		"an outsider":                   {access: access{Role: gitlabtest.NoMember}, writes: gitsync.Denied, says: "role Developer"},
		"archived":                      {access: access{Archived: true}, writes: gitsync.Archived},

		"a Guest":              {access: access{Role: gitlabtest.Guest}, err: gitsync.ErrForbidden, says: "merge requests"},
		"a token only for Git": {access: access{Scopes: []string{"read_repository"}}, err: gitsync.ErrForbidden},
		"a wrong token":        {spoil: func(o *gitlab.Options) { o.Token = fixed("wrong") }, err: gitsync.ErrAuth},
		"a wrong project":      {spoil: func(o *gitlab.Options) { o.Repository = "acme/other" }, err: gitsync.ErrNoRepository},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, gitlabtest.Options{BotCannotMerge: c.cannotMerge})
			r.server.SetAccess(c.access)
			options := r.options()
			if c.spoil != nil {
				c.spoil(&options)
			}
			forge := must(gitlab.New(options))

			got, err := forge.CheckAccess(t.Context())
			switch {
			case !errors.Is(err, c.err), err != nil && !strings.Contains(err.Error(), c.says):
				t.Errorf("the error is %v, want %v with %q", err, c.err, c.says)
			case err == nil && (got.Writes != c.writes || got.Account != gitlabtest.Bot || !strings.Contains(got.Reason, c.says)):
				t.Errorf("got %+v, want writes %d and a reason with %q", got, c.writes, c.says)
			}
			if writes := r.server.Counts().Writes; writes > 0 {
				t.Errorf("%d writes were made", writes)
			}

			r.server.FailWith(http.StatusBadGateway)
			if _, err := forge.CheckAccess(t.Context()); forgehttp.StatusCode(err) != http.StatusBadGateway || errors.Is(err, gitsync.ErrAuth) {
				t.Errorf("during an outage, the error is %v", err)
			}
		})
	}
}
