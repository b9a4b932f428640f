package history

import (
	"testing"

	"github.com/go-git/go-git/v5/plumbing/object"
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
		if got := pullInMessage(&object.Commit{Message: message}); got != want {
			t.Errorf("%q: got %d, want %d", message, got, want)
		}
	}
}
