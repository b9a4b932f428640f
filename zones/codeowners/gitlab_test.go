package codeowners_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/codeowners"
)

var nestedPolicy = strings.Replace(policy, `"@o/docs"`, `"@o/writers/docs"`, 1)

func generatedForGitLab(t *testing.T, dir string) string {
	t.Helper()
	text, _, err := codeowners.GitLab.Generate(version(dir, nestedPolicy, "").Estate.Policy, dir)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestLinesForGitLabLeaveNoGapAfterAnyOthers(t *testing.T) {
	for _, dir := range []string{"zones", ".", "my dns/zöne~s", `!a#(b)[!c]\ d*?`} {
		for _, before := range []string{"", "* @anyone\n", "^[Optional] @anyone\n*\n", "[Docs]\n!*.yaml\n"} {
			v := version(dir, nestedPolicy, before+generatedForGitLab(t, dir))
			if pressing, rest := codeowners.GitLab.Review(nil, v, v, nil); len(pressing)+len(rest) > 0 {
				t.Errorf("%s after %q: %v %v", dir, before, pressing, rest)
			}
		}
	}
}

// In a section of its own, the admins' line for the whole repository would make them approve each team's change too.
func TestAWholeFileForGitLabIsOneSection(t *testing.T) {
	text, _, err := codeowners.GitLab.GenerateWhole(version("zones", policy, "").Estate.Policy, "zones")
	if err != nil || !strings.HasPrefix(text, "[Zonegate]\n\n* @root\n") || strings.Count(text, "[") != 1 {
		t.Errorf("got %v and\n%s", err, text)
	}
}

func TestOnlyGitLabGetsNestedGroups(t *testing.T) {
	for dialect, takes := range map[codeowners.Dialect]bool{codeowners.GitHub: false, codeowners.Gitea: false, codeowners.GitLab: true} {
		text, notes, err := dialect.Generate(version("zones", nestedPolicy, "").Estate.Policy, "zones")
		leftOut := strings.Contains(fmt.Sprint(notes), "@o/writers/docs is left out")
		if err != nil || strings.Contains(text, "@o/writers/docs") != takes || leftOut == takes {
			t.Errorf("%s: got %v, %v and\n%s", dialect, err, notes, text)
		}
	}
}

// Each file is asked about zones/a/eu/web.yaml, which @o/a or @root must approve.
func TestWhoMustApproveOnGitLab(t *testing.T) {
	const safe, nobody, eve = "", "no owner has to approve", "@eve, not among the reviewers of a"
	for owners, want := range map[string]string{
		// Patterns.
		"* @eve":                       eve,
		"web.yaml @eve":                eve,
		"eu/web.yaml @eve":             eve,
		"a/ @eve":                      eve,
		"/zones/**/web.yaml @eve":      eve,
		"/zones/a/eu/**/web.yaml @eve": eve,
		"/zones/[!b]/e?/* @eve":        eve,
		"/zones/a/eu/** @eve":          eve,
		"/zones/** @eve":               nobody,
		"/zones/* @eve":                nobody,
		"/zones/a @eve":                nobody,
		"/a/ @eve":                     nobody,
		"/Zones/ @eve":                 nobody,
		"/zones/[!a]/ @eve":            nobody,
		"/zones/{a,b}/ @eve":           nobody,
		"\ufeff* @o/a":                 nobody,
		"* @o/a\n/zones/[a-]/ @eve":    "docs/CODEOWNERS:2: the pattern",

		// Owners.
		"* @eve\r\n* @O/A a@x.technology\r\n": safe,
		"* @o/a\n*.yaml":                      nobody,
		"* @o/a\n  # * @eve":                  safe,
		"* @o/a # or ask @eve.":               eve,
		"* @o/a not-an-owner @@reporter":      safe,
		"* @o/a @@developers":                 "@@developers, not among",
		"* @o/a/interns":                      "@o/a/interns, not among",
		"* @o/a eve@example.com":              "eve@example.com, not among",

		// Sections.
		"* @eve\n[DNS]\n* @o/a":                 safe,
		"[DNS][2]\n* @o/a\n[Other]\n* @eve":     safe,
		"[DNS]\n* @o/a @eve\n[Other]\n* @eve":   "docs/CODEOWNERS:2: warning: " + eve,
		"[DNS]\n* @o/a\n[B]\n[dns]\n* @eve":     eve,
		"* @o/a\n[Broken\n* @eve":               eve,
		"^[DNS]\n* @o/a":                        nobody,
		"* @eve\n^[DNS]\n* @o/a":                eve,
		"^[DNS]\n* @o/a\n[DNS]\n/README.md @x":  safe,
		"[DNS][2] @o/a # not @eve\n/zones/":     safe,
		"[DNS] @eve\n/zones/":                   "docs/CODEOWNERS:1: warning: " + eve,
		"[DNS] @o/a\n/zones/ @eve":              eve,
		"[DNS] @o/a\n/zones/ # names no owner":  nobody,
		"[DNS] @o/a\n[Other]\n/zones/":          nobody,
		"* @o/a\n!*.yaml":                       nobody,
		"!/zones/a/\n/zones/a/eu/web.yaml @o/a": nobody,
		"* @o/a\n[Other]\n!*.yaml":              safe,
		"* @o/a\n!":                             nobody,
	} {
		v := version("zones", policy, owners)
		pressing, _ := codeowners.GitLab.Review(v.Estate.Policy, v, v, []string{"zones/a/eu/web.yaml"})
		if len(pressing) != min(len(want), 1) || !strings.Contains(fmt.Sprint(pressing), want) {
			t.Errorf("%q: want %q, got %v", owners, want, pressing)
		}
	}
}

func TestEditsThatOpenGapsOnGitLab(t *testing.T) {
	good := generatedForGitLab(t, "zones")
	base := version("zones", nestedPolicy, good)
	for added, want := range map[string]string{
		"[Others]\n* @anyone\n":              "",
		"/.github/ @ci\n":                    "",
		"/CODEOWNERS @ci\n":                  "changes to CODEOWNERS",
		"!/zones/a.yml\n":                    "after this merge, no owner has to approve changes to zones/a.yml",
		strings.Repeat("*a*b @x\n", 100_000): "cannot be checked",
		strings.Repeat(strings.Repeat("**/", 1000)+"x @x\n", 1000): "cannot be checked",
	} {
		pressing, rest := codeowners.GitLab.Review(base.Estate.Policy, base, version("zones", nestedPolicy, good+added), nil)
		if got := fmt.Sprint(pressing); len(pressing) != min(len(want), 1) || !strings.Contains(got, want) || len(rest) > 0 {
			t.Errorf("%.40q: want %q, got %s and %v", added, want, got, rest)
		}
	}
}
