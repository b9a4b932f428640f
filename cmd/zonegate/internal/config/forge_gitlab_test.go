package config

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones/codeowners"
)

func TestGitLabDefaults(t *testing.T) {
	t.Setenv("HOOK", "hush")
	const forge = "forge: {type: gitlab, repository: acme/infra/net/dns, token: {env: T}, webhookSecret: {env: HOOK}}\n"
	c := mustParse(t, minimal+forge+"git: {url: 'https://gitlab.com/acme/infra/net/dns.git'}")
	if got := gitsync.LinksOf(c.Forge.Client).Pull(7); got != "https://gitlab.com/acme/infra/net/dns/-/merge_requests/7" {
		t.Errorf("a merge request is at %q", got)
	}
	if c.Forge.CodeOwners != codeowners.GitLab || !slices.Contains(c.Git.CodeOwnersPaths, ".gitlab/CODEOWNERS") {
		t.Errorf("CODEOWNERS is read as on %s, at %q", c.Forge.CodeOwners, c.Git.CodeOwnersPaths)
	}
	if c.Git.Token == nil {
		t.Error("Git does not get the forge's token")
	}
	if mustParse(t, minimal+forge+"git: {url: 'https://mirror.example/dns.git'}").Git.Token != nil {
		t.Error("another host gets the forge's token")
	}

	delivery, woken := httptest.NewRequest(http.MethodPost, "/webhook", nil), false
	delivery.Header.Set("X-Gitlab-Token", "hush")
	c.Forge.Webhook(func() { woken = true }).ServeHTTP(httptest.NewRecorder(), delivery)
	if !woken {
		t.Error("the webhook does not take GitLab's delivery")
	}
}

func TestGitLabMistakes(t *testing.T) {
	for keys, want := range map[string]string{
		"token: {env: T}":                                        `"repository" is missing`,
		"repository: acme/dns":                                   "GITLAB_TOKEN",
		"repository: dns, token: {env: T}":                       "with all its groups",
		"repository: acme/dns.git, token: {env: T}":              "with all its groups",
		"repository: acme/dns, token: {env: T}, apiURL: example": "https://HOST/api/v4",
		"repository: acme/dns, token: {env: T}, app: {id: 1}":    `unknown key "app"`,
	} {
		_, err := Parse("c.yaml", []byte(minimal+"forge: {type: gitlab, "+keys+"}"))
		if err == nil || !strings.Contains(err.Error(), "c.yaml:3") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 3", keys, err, want)
		}
	}
}

// GitLab takes a token as the password for any user name, but not for an empty one.
func TestGitLabServesGitWithTheForgesToken(t *testing.T) {
	upstream, err := gittest.Init(filepath.Join(t.TempDir(), "repo.git"), "main")
	if err != nil {
		t.Fatal(err)
	}
	tip, err := upstream.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"})
	if err != nil {
		t.Fatal(err)
	}
	server := gitlabtest.NewServer(upstream, gitlabtest.Options{Repository: "acme/infra/net/dns"})
	defer server.Close()
	t.Setenv("FORGE", gitlabtest.DefaultToken)
	for keys, wantUser := range map[string]string{"": "x-access-token", ", username: oauth2": "oauth2"} {
		c := mustParse(t, minimal+fmt.Sprintf("git: {url: %q%s}\nforge: {type: gitlab, repository: acme/infra/net/dns, apiURL: %q, token: {env: FORGE}}",
			server.GitURL, keys, server.URL))
		if _, err := c.Forge.Client.OpenPulls(t.Context()); err != nil {
			t.Error(err)
		}
		c.Git.CacheDir = t.TempDir()
		clone, err := gitsync.Open(c.Git.Options)
		if err != nil {
			t.Fatal(err)
		}
		defer clone.Close()
		if got, err := clone.Fetch(t.Context()); got != tip || err != nil || server.GitUser() != wantUser {
			t.Errorf("fetched %q as %q, with %v; want %q as %q", got, server.GitUser(), err, tip, wantUser)
		}
	}
}
