package gitsync_test

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
)

func TestWebLinks(t *testing.T) {
	commit := gitsync.Hash(strings.Repeat("ab", 20))
	github := gitsync.Links{Style: gitsync.GitHubLinks, Home: "https://github.com/acme/dns"}
	gitea := gitsync.Links{Style: gitsync.GiteaLinks, Home: "http://bot:secret@[::1]:3000/our%20git/acme/dns/?token=secret#x"}
	gitlab := gitsync.Links{Style: gitsync.GitLabLinks, Home: "https://gitlab.com/acme/infra/dns"}
	at := func(home string) gitsync.Links { return gitsync.Links{Style: gitsync.GitHubLinks, Home: home} }
	for i, c := range []struct{ got, want string }{
		{github.Pull(7), "https://github.com/acme/dns/pull/7"},
		{github.Commit(commit), "https://github.com/acme/dns/commit/" + string(commit)},
		{github.File(commit, "zones/a.yaml", 12), "https://github.com/acme/dns/blob/" + string(commit) + "/zones/a.yaml#L12"},
		{gitea.Pull(7), "http://[::1]:3000/our%20git/acme/dns/pulls/7"},
		{gitea.File(commit, "z/a) <b>&#?+\n.yaml", 0), "http://[::1]:3000/our%20git/acme/dns/src/commit/" + string(commit) + "/z/a%29%20%3Cb%3E%26%23%3F%2B%0A.yaml"},
		{gitlab.Pull(7), "https://gitlab.com/acme/infra/dns/-/merge_requests/7"},
		{gitlab.Commit(commit), "https://gitlab.com/acme/infra/dns/-/commit/" + string(commit)},
		{gitlab.File(commit, "zones/a.yaml", 12), "https://gitlab.com/acme/infra/dns/-/blob/" + string(commit) + "/zones/a.yaml#L12"},
		{gitlab.PullReference(7), "!7"},
		{gitsync.LinksOf(nil).PullReference(7), "#7"},
		{github.Pull(0), ""},
		{github.Commit("../x"), ""},
		{github.File("", "a.yaml", 1), ""},
		{github.File(commit, "../../a.yaml", 1), ""},
		{github.File(commit, "", 1), ""},
		{gitsync.LinksOf(nil).File(commit, "a.yaml", 1), ""},
		{gitsync.Links{Style: "newer", Home: github.Home}.Commit(commit), ""},
		{at("javascript://x/y").Pull(1), ""},
		{at("https://x)y/z").Pull(1), ""},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}
