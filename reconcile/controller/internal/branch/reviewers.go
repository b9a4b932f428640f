package branch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones"
)

// AnyApproved reports whether one of the approvers is among the reviewers, which are users and teams as the policy names
// them. An e-mail address matches nobody. It returns an error only if the answer depends on a team that could not be read,
// and then prefers one that is not gitsync.ErrTeamHidden.
func AnyApproved(ctx context.Context, forge gitsync.ReviewReader, approvers, reviewers []string) (bool, error) {
	var teams []string
	for _, reviewer := range reviewers {
		name, checkable := strings.CutPrefix(reviewer, "@")
		switch {
		case !checkable:
		case strings.Contains(name, "/"):
			teams = append(teams, name)
		case slices.ContainsFunc(approvers, func(user string) bool { return strings.EqualFold(user, name) }):
			return true, nil
		}
	}
	var unknown error
	for _, team := range teams {
		for _, user := range approvers {
			isMember, err := forge.IsMember(ctx, team, user)
			if err == nil && isMember {
				return true, nil
			}
			if err != nil && (unknown == nil || errors.Is(unknown, gitsync.ErrTeamHidden)) {
				unknown = err
			}
		}
	}
	return false, unknown
}

// WhoMustApprove names those who may approve a part, to follow "the approval of".
func WhoMustApprove(policy *zones.Policy, part zones.Part) string {
	var names, addresses []string
	for _, reviewer := range policy.ReviewersOf(part) {
		switch {
		case !strings.HasPrefix(reviewer, "@"):
			addresses = append(addresses, reviewer)
		case !slices.Contains(names, reviewer):
			names = append(names, reviewer)
		}
	}
	who := strings.Join(names, " or ")
	if len(names) == 0 {
		who = "an admin, but the policy in force names none that can be checked; turn forge.requireReview off to add one"
	}
	if len(addresses) > 0 {
		who += fmt.Sprintf(" (an e-mail address cannot be checked: %s)", strings.Join(addresses, ", "))
	}
	return who
}

// DescribePart names a part for people.
func DescribePart(part zones.Part) string {
	if part == zones.PolicyPart {
		return "the policy"
	}
	return string(part) + "'s files"
}
