package controller_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

// wantStatusToSay also makes sure that the status names no pull request as "#12".
func (w *reviewWorld) wantStatusToSay(parts ...string) {
	w.Helper()
	status := w.controller.Report()
	text := report.StatusText(status, 1<<20)
	for _, apply := range report.AppliesAt(status.Applies, "new.b.com") {
		text += apply.Why() + "\n"
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("want %q in:\n%s", part, text)
		}
	}
	if issue := regexp.MustCompile(`#\d+`).FindString(text); issue != "" {
		w.Errorf("%s is an issue, in:\n%s", issue, text)
	}
}

func TestPullRequestsAreNamedAsOnGitLab(t *testing.T) {
	inReviewWorld(t, func(w *reviewWorld) {
		w.wait(time.Minute)
		w.locked(func() {
			w.host.links = gitsync.Links{Style: gitsync.GitLabLinks, Home: "https://gitlab.example.com/acme/dns"}
		})
		w.loseState() // the journal's first entries are from before the forge had links

		unapproved := w.landApproved(teamA("www", "new"))
		withheld := fmt.Sprintf("by !%d is not applied", unapproved)
		w.wantSaid(unapproved, withheld, true)

		// The forge cannot say who approved, so two merges wait and are then applied together.
		first := w.review(files{"b": zoneFile("b.com", "www", "new")})
		second := w.review(files{"_policy": reviewedPolicy + "# edited\n"})
		w.setApprovers(first, "bob")
		w.setApprovers(second, "root")
		w.host.reviews.set(down)
		w.merge(first)
		w.merge(second)
		w.wait(time.Minute)
		w.wantStatusToSay(withheld, fmt.Sprintf("cannot tell who approved !%d", first))

		w.host.reviews.set(up)
		w.wait(5 * time.Minute)
		w.wantSaid(first, fmt.Sprintf("together with !%d.", second), true)
		w.restart()
		w.wantStatusToSay(withheld, fmt.Sprintf("pull request !%d", first), fmt.Sprintf("merge of !%d", first))
	})
}
