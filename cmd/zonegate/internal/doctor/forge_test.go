package doctor

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
)

func reviewedBy(reviewers string) map[string]string {
	return onlyPolicy(policy("example.com") + "admins: [" + reviewers + "]\n")
}

// The steps share one server, which takes seconds to start.
func TestForgeAgainstGitea(t *testing.T) {
	gitea := giteatest.Start(t)
	gitea.Commit("main", "Start", inZones(reviewedBy(`"@corp/admins", "@corp/others", "@corp/none", "@acme"`)))
	pull := gitea.OpenPull("Change", map[string]string{"zones/web.yaml": "{}\n"})
	as := func(token, repository, more string) outcome {
		t.Helper()
		return check(t, localProvider+fmt.Sprintf("git: {url: %q}\nforge: {type: gitea, repository: %s, apiURL: %q, token: %s, %s}\n",
			gitea.CloneURL, repository, gitea.APIURL, kept(t, token), more), nil).omits(token)
	}
	repository := gitea.Repository

	as(gitea.Token, repository, "").passes().has(OK, "git").has(OK, "forge", "bot may read").has(Unknown, "forge-writes", "write:issue").lines("forge-teams", 0)
	if comments, status := gitea.Comments(pull), gitea.Status(pull, "zonegate/test"); len(comments) > 0 || status.Verdict != "" {
		t.Errorf("the pull request got %q and %v", comments, status)
	}
	as("wrong-token", repository, "").has(Failed, "git", "the forge's credential").has(Failed, "forge", "wrong or has expired").has(Skipped, "forge-writes")
	as("two words", repository, "").has(Failed, "forge", "wrong or has expired")
	as(gitea.Token, "acme/other", "").has(OK, "git").has(Failed, "forge", "Check forge.repository")
	as(gitea.Token, gitea.AddEmptyRepository(), "").has(Failed, "forge", "is empty", "Push a first commit")
	as(gitea.TokenWith("write:repository", "write:issue"), repository, "").has(Failed, "forge", "the token's account", "needs the scopes")
	as(gitea.TokenWith("write:repository", "read:user"), repository, "").has(Failed, "forge", "listing comments", "needs the scopes")
	as(gitea.TokenWith("read:repository", "read:issue", "read:user"), repository, "").has(Unknown, "forge-writes")

	narrow := gitea.Token
	gitea.AddTeam("admins", "bot")
	gitea.AddTeam("others", "reader")
	as(narrow, repository, "requireReview: true").lines("forge-teams", 1).has(Failed, "forge-teams", "@corp/admins", "read:organization")
	as(gitea.Token, repository, "requireReview: true").has(OK, "forge-teams", "of @corp/admins\n").has(Failed, "forge-teams", "@corp/none and @corp/others")

	gitea.DemoteBot()
	as(gitea.Token, repository, "").has(OK, "forge").has(Failed, "forge-writes", "no write access")
	gitea.Archive()
	as(gitea.Token, repository, "").has(Failed, "forge-writes", "Unarchive")
	gitea.Stop()
	as(gitea.Token, repository, "").has(Failed, "git", "can reach the server").has(Failed, "forge", "can reach the forge")
}

func TestForgeAgainstGitHub(t *testing.T) {
	github := githubtest.NewServer(repoWith(t, plainFiles), githubtest.Options{})
	t.Cleanup(github.Close)
	settings := localProvider + fmt.Sprintf("forge: {type: github, repository: acme/dns, apiURL: %q, token: %s, requireReview: true}\n",
		github.URL, kept(t, githubtest.DefaultToken))
	github.SetTeam("acme/admins", githubtest.Team{Members: []string{"ann"}})
	github.SetTeam("acme/secret", githubtest.Team{HiddenBy: http.StatusNotFound})
	github.SetTeam("acme/broken", githubtest.Team{HiddenBy: http.StatusBadGateway})

	check(t, settings, reviewedBy(`"@acme/admins"`)).passes().has(Unknown, "forge-writes", "Commit statuses").has(OK, "forge-teams", "@acme/admins")
	check(t, settings, reviewedBy(`"@ann", ann@example.com`)).passes().has(Skipped, "forge-teams", "is a team")
	check(t, settings, onlyPolicy("[")).has(OK, "forge").has(Skipped, "forge-teams", "policy")
	check(t, settings, reviewedBy(`"@acme/secret", "@acme/broken"`)).
		has(Failed, "forge-teams", "members of @acme/secret:", "let the credential read").has(Failed, "forge-teams", "about @acme/broken:", "Try again")
	var many string
	for i := range 100 {
		many += fmt.Sprintf(`"@acme/team-%d", `, i)
	}
	check(t, settings, reviewedBy(many)).lines("forge-teams", 2).has(Skipped, "forge-teams", "92 more teams")

	github.SetAccess(githubtest.Access{Scopes: []string{"repo"}})
	check(t, settings, plainFiles).passes().has(OK, "forge-writes")
	github.SetAccess(githubtest.Access{Permissions: map[string]string{"pull_requests": "none"}})
	check(t, settings, plainFiles).has(Failed, "forge", "write access to Pull requests").has(Skipped, "forge-teams")
	github.RateLimit(githubtest.Limit{}, time.Hour)
	check(t, settings, plainFiles).has(Failed, "forge", "rate limit", "try again later")
	if writes := github.Counts().Writes; writes > 0 {
		t.Errorf("%d writes", writes)
	}
}

func TestForgeAgainstGitLab(t *testing.T) {
	gitlab := gitlabtest.NewServer(repoWith(t, reviewedBy(`"@acme/infra/admins", "@acme/none"`)), gitlabtest.Options{})
	t.Cleanup(gitlab.Close)
	gitlab.SetGroup("acme/infra/admins", gitlabtest.Group{})
	as := func(token, more string) outcome {
		t.Helper()
		return check(t, localProvider+fmt.Sprintf("git: {url: %q}\nforge: {type: gitlab, repository: acme/infra/dns, apiURL: %q, token: %s, %s}\n",
			gitlab.GitURL, gitlab.URL, kept(t, token), more), nil).omits(token)
	}

	as(gitlabtest.DefaultToken, "").passes().has(OK, "git").has(OK, "forge", gitlabtest.Bot).has(OK, "forge-writes")
	as(gitlabtest.DefaultToken, "requireReview: true").has(OK, "forge-teams", "@acme/infra/admins").has(Failed, "forge-teams", "members of @acme/none:")
	as("wrong-token", "").has(Failed, "git", "the forge's credential").has(Failed, "forge", "wrong or has expired")
	gitlab.SetAccess(gitlabtest.Access{Role: gitlabtest.Reporter})
	as(gitlabtest.DefaultToken, "").has(OK, "forge").has(Failed, "forge-writes", "needs the scope api, at least the role Developer")
	if writes := gitlab.Counts().Writes; writes > 0 {
		t.Errorf("%d writes", writes)
	}
}
