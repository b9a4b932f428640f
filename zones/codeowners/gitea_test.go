package codeowners_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/codeowners"
)

func generatedForGitea(t *testing.T, dir string) string {
	t.Helper()
	text, notes, err := codeowners.Gitea.Generate(version(dir, policy, "").Estate.Policy, dir)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(text, "a@x.technology") || !strings.Contains(fmt.Sprint(notes), "a@x.technology is left out") {
		t.Errorf("an e-mail address, which Gitea ignores, gives %v and\n%s", notes, text)
	}
	return text
}

func TestLinesForGiteaLeaveNoGap(t *testing.T) {
	for _, dir := range []string{"zones", ".", "my dns/zöne~s", `!a#(b)[c]\d+`} {
		v := version(dir, policy, generatedForGitea(t, dir))
		if pressing, rest := codeowners.Gitea.Review(nil, v, v, nil); len(pressing)+len(rest) > 0 {
			t.Errorf("%s: %v %v", dir, pressing, rest)
		}
	}
}

func TestGitHubsLinesProtectNothingOnGitea(t *testing.T) {
	v := version("zones", policy, generated(t, "zones"))
	pressing, _ := codeowners.Gitea.Review(v.Estate.Policy, v, v, []string{"zones/a.yaml"})
	if !strings.Contains(fmt.Sprint(pressing), "nobody is asked to review changes to zones/a.yaml") {
		t.Errorf("got %v", pressing)
	}
}

func TestEditsThatOpenGapsOnGitea(t *testing.T) {
	good := generatedForGitea(t, "zones")
	base := version("zones", policy, good)
	for added, want := range map[string]string{
		"zones/a.yml O/A @Root # any case\r\n":                           "",
		"/zones/.* @x\n( @x\nzones/a.yml\nzones/a.yml x@example.com\n\\": "",
		`\\.github/.* @ci`:                      "",
		"!.*CODEOWNERS|zones/.* @x":             "",
		"zones/a.yml eve":                       "docs/CODEOWNERS:1: warning: after this merge, @eve, not among the reviewers of a or the admins, would be asked",
		"(?i)ZONES/A.YML @eve":                  "zones/a.yml",
		"nothing|_policy.yml @o/a":              "zones/_policy.yml",
		"!zones/.* @ci":                         "CODEOWNERS",
		strings.Repeat("#", 8<<20):              "8 MiB",
		strings.Repeat("x{1000} @x\n", 10_000):  "cannot be checked",
		strings.Repeat(".*a.*b.* @x\n", 30_000): "cannot be checked",
	} {
		// The added lines come first, where GitHub would let the later ones override them.
		pressing, rest := codeowners.Gitea.Review(base.Estate.Policy, base, version("zones", policy, added+"\n"+good), nil)
		if got := fmt.Sprint(pressing); len(pressing) != min(len(want), 1) || !strings.Contains(got, want) || len(rest) > 0 {
			t.Errorf("%.40q: want %q, got %s and %v", added, want, got, rest)
		}
	}
}
