package history

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

func TestPullInGitLabsMessages(t *testing.T) {
	const merge = "Merge branch 'www' into 'main'\n\nAdd www\n\n"
	for message, want := range map[string]int{
		merge + "See merge request acme/infra/dns!12\n":                                  12,
		merge + "See merge request https://gitlab.com/acme/infra/dns/-/merge_requests/3": 3,
		"Fix the issue (#4)\n\nSee merge request !5":                                     5,
		merge + "See merge request acme/dns!12\n\n(cherry picked from commit 0123456)":   0,
		merge + "See merge request acme/dns!12 for the reasons":                          0,
		"See merge request acme/dns!12":                                                  0,
	} {
		if got, _ := pullInMessage(&object.Commit{Message: message}); got != want {
			t.Errorf("%q: got %d, want %d", message, got, want)
		}
	}
}

// gitLab says that !7 produced each commit, unless it fails.
type gitLab struct {
	gitsync.Forge
	err error
}

func (f gitLab) MergedPull(context.Context, gitsync.Hash) (*gitsync.Pull, error) {
	if f.err != nil {
		return nil, f.err
	}
	return &gitsync.Pull{Number: 7}, nil
}

func (gitLab) Links() gitsync.Links {
	return gitsync.Links{Style: gitsync.GitLabLinks, Home: "https://gitlab.example.com/acme/dns"}
}

func TestAPullRequestIsNamedAsItsForgeDoes(t *testing.T) {
	const merged = "Add www\n\nSee merge request acme/dns!5"
	down := gitLab{err: errors.New("no answer")}
	for name, c := range map[string]struct {
		forge         gitsync.Forge
		message, want string
	}{
		"GitLab answers":                  {forge: gitLab{}, message: merged, want: "Add www (!7)"},
		"GitLab is down":                  {forge: down, message: merged, want: "Add www (!5)"},
		"GitLab is down, and #4 is named": {forge: down, message: "Add www (#4)", want: "Add www (#4)\n"},
		"there is no forge":               {message: merged, want: "Add www (!5)"},
	} {
		commit := &object.Commit{Message: c.message}
		entries := []report.HistoryEntry{{Commit: hashOf(commit), Subject: subjectOf(commit)}}
		branch := &Branch{commits: []*object.Commit{commit}}
		if err := branch.AddPulls(t.Context(), entries, c.forge); (err != nil) != (c.forge == down) {
			t.Errorf("%s: got the error %v", name, err)
		}
		var text strings.Builder
		err := report.HistoryText(&text, report.History{Commits: entries})
		if err != nil || !strings.Contains(text.String(), c.want) || strings.Contains(text.String(), "merge_requests/4") {
			t.Errorf("%s: want %q, got %v and\n%s", name, c.want, err, text.String())
		}
	}
}
