package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/report"
)

// checkOut clones a repository, and returns its directory.
func checkOut(t *testing.T, url string) string {
	dir := t.TempDir()
	value(git.PlainClone(dir, false, &git.CloneOptions{URL: url}))(t)
	return dir
}

func historyOf(t *testing.T, args ...string) (history report.History) {
	t.Helper()
	stdout, _ := cli(t, 0, "", append([]string{"history", "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &history); err != nil {
		t.Fatal(err)
	}
	return history
}

// commitLines gives each commit as "before>after #pull".
func commitLines(history report.History) (lines []string) {
	content := func(declared []report.Declaration) (text string) {
		for _, d := range declared {
			text += strings.Join(d.Values, ",") + d.From
		}
		return text
	}
	for _, entry := range history.Commits {
		lines = append(lines, fmt.Sprintf("%s>%s #%d", content(entry.Before), content(entry.After), entry.Pull))
	}
	return lines
}

func TestHistoryFollowsTheDeclarationAndNotTheFile(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	repo := value(gittest.Init(filepath.Join(t.TempDir(), "repo.git"), "main"))(t)
	commit := func(subject string, files map[string]string) { value(repo.Commit("main", "", subject, files))(t) }
	www := func(address string) string { return teamFile("{name: www, type: A, value: " + address + "}") }
	template := func(address string) string {
		return "templates: {web: [{name: www, type: A, value: " + address + "}]}\nzones: {example.com: {use: [web]}}\n"
	}
	const file = "zones/team-a/web.yaml"
	commit("Start", map[string]string{"README.md": "DNS\n"})
	commit("Add www (#1)", map[string]string{"dns/_policy.yaml": rigPolicy, "dns/team-a.yaml": www("192.0.2.1")})
	commit("Rename (#2)", map[string]string{"dns/_policy.yaml": "", "dns/team-a.yaml": "", "zones/_policy.yaml": rigPolicy, file: "# ours\n" + www("192.0.2.1")})
	commit("Break the file", map[string]string{file: "zones: ["})
	commit("Mend it", map[string]string{file: www("192.0.2.1")})
	commit("Break the record", map[string]string{file: www("192.0.2")})
	commit("Mend it, as asked in #3", map[string]string{file: www("192.0.2.2")})
	commit("Break the policy", map[string]string{"zones/_policy.yaml": "zones: ["})
	commit("Mend it", map[string]string{"zones/_policy.yaml": rigPolicy})
	commit("Use a template", map[string]string{file: template("192.0.2.2")})
	value(repo.Commit("topic", "main", "A first try", map[string]string{file: template("192.0.2.99")}))(t)
	value(repo.Commit("topic", "", "A second try", map[string]string{file: template("192.0.2.3")}))(t)
	value(repo.Merge("main", "topic", gittest.MergeCommit, "Merge pull request #4 from acme/topic"))(t)
	commit("Remove \x1b[2J`www` (#5)", map[string]string{file: teamFile("{name: api, type: A, value: 192.0.2.1}")})
	clone := checkOut(t, repo.Path())
	t.Chdir(clone)

	want := []string{"192.0.2.3> #5", "192.0.2.2>192.0.2.3 #4", "192.0.2.1>192.0.2.2 #0", ">192.0.2.1 #1"}
	whole := historyOf(t, "WWW.example.com.")
	if got := commitLines(whole); !slices.Equal(got, want) || whole.Shallow {
		t.Fatalf("got %q, want %q", got, want)
	}
	text, _ := cli(t, 0, "", "history", "www.example.com")
	wantText(t, text, `Remove \x1b[2J`, "- A 192.0.2.2", "+ A 192.0.2.3", "dns/team-a.yaml:4", "acme/topic (#4)")
	markdown, _ := cli(t, 0, "", "history", "www.example.com", "-o", "markdown")
	wantText(t, markdown, "#### In Git", "  - `+ A 192.0.2.3")
	t.Log(text, markdown)
	text, _ = cli(t, 0, "", "history", "other.example.com")
	wantText(t, text, "No commit changes")

	putFile(t, filepath.Join(clone, ".git", "shallow"), string(whole.Commits[1].Commit)+"\n")
	shallow := historyOf(t, "www.example.com")
	if got := commitLines(shallow); !slices.Equal(got, want[:1]) || !shallow.Shallow || !strings.Contains(fmt.Sprint(shallow.Notes), "--unshallow") {
		t.Errorf("a shallow clone gives %q and %q", got, shallow.Notes)
	}

	if err := os.RemoveAll(".git"); err != nil {
		t.Fatal(err)
	}
	_, stderr := cli(t, 1, "", "history", "www.example.com")
	wantText(t, stderr, "no Git repository")
}

func TestHistoryListsTheValuesThatAContributorAdds(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	repo := value(gittest.Init(filepath.Join(t.TempDir(), "repo.git"), "main"))(t)
	commit := func(subject string, files map[string]string) { value(repo.Commit("main", "", subject, files))(t) }
	txt := func(text string) string { return teamFile(`{name: "@", type: TXT, value: ` + text + "}") }
	const holder, contributor = "zones/team-a.yaml", "zones/team-b.yaml"
	const policy = rigPolicy + "  team-b: {names: [b.example.com], addTXT: [example.com]}\n"
	commit("Start (#1)", map[string]string{"zones/_policy.yaml": policy, holder: txt("a")})
	commit("Contribute (#2)", map[string]string{contributor: txt("x")})
	commit("Break the contributor's file (#3)", map[string]string{contributor: "zones: ["})
	commit("Change the holder's value (#4)", map[string]string{holder: txt("b")})
	commit("Mend the file (#5)", map[string]string{contributor: txt("z")})
	commit("Withdraw (#6)", map[string]string{contributor: ""})
	t.Chdir(checkOut(t, repo.Path()))

	want := []string{"bz>b #6", "bx>bz #5", "ax>bx #4", "a>ax #2", ">a #1"}
	if got := commitLines(historyOf(t, "example.com")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
