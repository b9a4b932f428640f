package gitea_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
)

func estateIn(dir, admins, reviewers string) *zones.Estate {
	policy := fmt.Sprintf("zones: {x.com: {providers: p}}\nadmins: %q\nteams: {a: {names: x.com, reviewers: %q}}", admins, reviewers)
	return zones.Load(dir, []zones.File{{Path: dir + "/_policy.yaml", Data: []byte(policy)}}, nil)
}

func TestCodeOwnersAgainstGitea(t *testing.T) {
	s := giteatest.Start(t)
	asked := func(file string) []string {
		return s.RequestedReviewers(s.OpenPull("Change", map[string]string{file: "changed"}))
	}

	const dir = "dns+1(#é)"
	text, _, err := codeowners.Gitea.GenerateWhole(estateIn(dir, "@bot", "@reader").Policy, dir)
	equal(t, "error", err, nil)
	s.Commit("main", "Generated", map[string]string{"CODEOWNERS": text})
	for file, want := range map[string][]string{
		dir + "/a.yaml": {"reader"}, dir + "/a/b/c.yml": {"reader"}, dir + "/_policy.yaml": {"bot"}, "CODEOWNERS": {"bot"},
		"zonegate.yaml": {"bot"}, dir + "/a-yaml": nil,
	} {
		equal(t, "asked about "+file, asked(file), want)
	}

	// The policy names nobody of the server's, so that a warning names each owner that we believe the file has.
	estate := estateIn("zones", "@nobody", "@nobody")
	repo := must(gitsync.Open(gitsync.Options{URL: s.CloneURL, Token: s.Credential, CodeOwnersPaths: codeowners.Gitea.Locations()}))
	defer repo.Close()
	for _, files := range []map[string]string{
		{"CODEOWNERS": "/zones/a.yaml @reader\nzones/ @reader\nzones/a\\.y.* bot # @reader\n"},
		{"CODEOWNERS": "zones/.* @reader\r\n!docs/.*\t@bot\r\nzones/a.yaml\r\n"},
		{"CODEOWNERS": "\ufeffzones/.* @bot\n* @reader\n"},
		{"CODEOWNERS": "none|yaml @bot\n.* reader@example.test\n( @reader\n"},
		{"CODEOWNERS": "", ".github/CODEOWNERS": ".* @reader\n", ".gitea/CODEOWNERS": ".* @bot\n"},
		{"docs/CODEOWNERS": ".* @reader\n"},
	} {
		s.Commit("main", "By hand", files)
		file := must(repo.Snapshot(must(repo.Fetch(t.Context())))).CodeOwners
		version := codeowners.Version{File: zones.File(file), Estate: estate}
		warnings, _ := codeowners.Gitea.Review(estate.Policy, version, version, []string{"zones/a.yaml"})
		believed := slices.DeleteFunc([]string{"bot", "reader"}, func(user string) bool { return !strings.Contains(fmt.Sprint(warnings), "@"+user) })
		equal(t, fmt.Sprintf("owners by %q", files), believed, asked("zones/a.yaml"))
	}
}
