package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones/codeowners"
)

func TestSnapshotsCanReadEachForgesCodeOwners(t *testing.T) {
	for _, forge := range codeowners.Forges() {
		for _, location := range value(codeowners.DialectOf(forge))(t).Locations() {
			if !gitsync.IsCodeOwners(location) {
				t.Errorf("gitsync does not know %s of %s", location, forge)
			}
		}
	}
}

func TestCodeOwnersFollowsTheForge(t *testing.T) {
	t.Chdir(t.TempDir())
	_, stderr := cli(t, 0, "", "init", "--forge", "gitea")
	wantText(t, stderr, "Gitea only requests these reviews")
	putFile(t, "gitea.yaml", `owner: prod
git: {url: "https://git.example.com/acme/dns.git"}
forge: {type: gitea, repository: acme/dns, apiURL: "https://git.example.com/api/v1", token: {env: UNSET_TOKEN}}
providers: {local: {type: zonefile}}
`)
	for _, flags := range [][]string{{"--config", "gitea.yaml"}, {"--forge", "gitea"}} {
		stdout, stderr := cli(t, 0, "", append([]string{"codeowners"}, flags...)...)
		wantText(t, stdout, "\nzones/team-a\\\\.ya?ml @acme/team-a\n")
		wantText(t, stderr, "Gitea only requests these reviews", "requireReview")
		wantText(t, fileText("CODEOWNERS"), "!zones/.* @acme/platform\n", stdout)
	}
	stdout, _ := cli(t, 0, "", "codeowners", "--config", "gitea.yaml", "--forge", "github")
	wantText(t, stdout, "\n/zones/team-a.yaml @acme/team-a\n")
	_, stderr = cli(t, 1, "", "codeowners", "--forge", "svn")
	wantText(t, stderr, "use gitea, github or gitlab")
}

func TestCodeOwnersWithNoConfigurationFollowsTheOrigin(t *testing.T) {
	inRepository(t, nil)
	runGit(t, "remote", "add", "origin", "git@gitlab.com:acme/dns.git")
	cli(t, 0, "", "init")
	if stdout, _ := cli(t, 0, "", "codeowners"); stdout != fileText("CODEOWNERS") {
		t.Errorf("init wrote\n%s\nbut codeowners prints\n%s", fileText("CODEOWNERS"), stdout)
	}

	runGit(t, "remote", "set-url", "origin", "https://git.example.com/acme/dns.git")
	stdout, stderr := cli(t, 0, "", "codeowners")
	wantNoText(t, stdout, "[Zonegate]")
	wantText(t, stderr, "written for GitHub", "--forge")
}

func TestCodeOwnersForGitLabTakeNestedGroups(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("zones", 0o700); err != nil {
		t.Fatal(err)
	}
	putFile(t, "zones/_policy.yaml", "zones: {example.com: {providers: local}}\nadmins: '@root'\nteams: {a: {names: example.com, reviewers: '@acme/dns/a'}}\n")
	stdout, stderr := cli(t, 0, "", "codeowners", "--forge", "gitlab")
	wantText(t, stdout, "[Zonegate]\n", "\n/zones/a.yaml @acme/dns/a\n", "\n/.gitlab/CODEOWNERS @root\n")
	wantText(t, stderr, "Premium", "requireReview")
}

func TestPlansOnGiteaJudgeCodeOwnersByItsRules(t *testing.T) {
	r, forge := newRig(t, oneZone("example.com")), giteatest.Start(t)
	t.Setenv("GITEA_TOKEN", forge.Token)
	_, providers, _ := strings.Cut(r.config, "listen:")
	r.config = fmt.Sprintf(`owner: prod
git: {url: %q, interval: 1s}
forge: {type: gitea, repository: %s, apiURL: %q, token: {env: GITEA_TOKEN}}
listen:%s`, forge.CloneURL, forge.Repository, forge.APIURL, providers)
	const policy = "zones: {example.com: {providers: local}}\nadmins: '@bot'\nteams: {a: {names: example.com, reviewers: '@reader'}}\n"
	r.check(os.Mkdir(r.dir+"/zones", 0o700))
	putFile(t, r.dir+"/zones/_policy.yaml", policy)
	forGitHub := r.command(0, "codeowners", "--forge", "github")
	forge.Merge(forge.OpenPull("Start", map[string]string{
		"zones/_policy.yaml": policy, ".github/CODEOWNERS": forGitHub, "CODEOWNERS": forGitHub,
	}), gittest.Squash)
	defer r.start("one", "run").end(syscall.SIGTERM)

	propose := func(name string) (comment string, asked []string) {
		number := forge.OpenPull("Add "+name, map[string]string{
			"zones/a.yaml": "zones: {example.com: {records: [{name: " + name + ", type: TXT, value: text}]}}\n",
		})
		r.until("a plan", func() bool { return len(forge.Comments(number)) == 1 })
		return forge.Comments(number)[0], forge.RequestedReviewers(number)
	}
	if comment, asked := propose("one"); len(asked) > 0 || !strings.Contains(comment, "nobody is asked to review") {
		t.Errorf("with GitHub's lines, %v were asked, and the plan is\n%s", asked, comment)
	}
	forge.Merge(forge.OpenPull("Mend", map[string]string{"CODEOWNERS": r.command(0, "codeowners")}), gittest.Squash)
	if comment, asked := propose("two"); !slices.Equal(asked, []string{"reader"}) || strings.Contains(comment, "zonegate codeowners") {
		t.Errorf("with Gitea's lines, %v were asked, and the plan is\n%s", asked, comment)
	}
}
