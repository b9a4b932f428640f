package kubestatus

import (
	"fmt"
	"strings"

	"github.com/zonegate/zonegate/report"
)

// maxEventChanges is how many changes the Event of an apply spells out.
const maxEventChanges = 3

// causeAndChanges is the end of an apply's Event: its cause, its pull request's page, and its first changes.
func causeAndChanges(apply report.Apply) string {
	var parts []string
	if apply.Cause != "" {
		parts = append(parts, strings.TrimSpace("cause: "+string(apply.Cause)+" "+apply.PullURL))
	}
	shown := apply.Changes[:min(len(apply.Changes), maxEventChanges)]
	for _, change := range shown {
		parts = append(parts, change.Transition())
	}
	if more := len(apply.Changes) - len(shown) + apply.OmittedChanges; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	if len(parts) == 0 {
		return ""
	}
	return "; " + strings.Join(parts, "; ")
}
