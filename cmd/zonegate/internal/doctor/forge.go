package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/zones"
)

func (e *exam) checkForge(ctx context.Context) []Line {
	about, forge := Topic{Check: Forge}, e.Config.Forge
	switch {
	case forge == nil && e.Config.Git != nil && e.Config.Git.RequireMergedPR:
		return []Line{about.failed(`there is no forge section, so "zonegate run" cannot tell which commits were merged`).
			fix("Add a forge section, or set git.requireMergedPR to false to apply every push.")}
	case forge == nil:
		return nil
	}
	if key := e.lacks(isForgeCredential); key != "" {
		return e.withoutForge(about.skipped("%s cannot be read", key))
	}
	checker, canTell := forge.Client.(gitsync.AccessChecker)
	if !canTell {
		return e.withoutForge(about.skipped("this type of forge cannot say what its credential may do"))
	}
	access, err := within(ctx, e.Timeout, checker.CheckAccess)
	if err != nil {
		return e.withoutForge(about.failed("%v", err).fix("%s", forgeFix(err, checker)))
	}
	lines := []Line{about.ok("%s may read the repository's pull requests", access.Account), forgeWrites(access, checker)}
	if reader, readsReviews := forge.Client.(gitsync.ReviewReader); readsReviews && forge.RequireReview {
		lines = append(lines, e.checkTeams(ctx, reader, access.Account)...)
	}
	return lines
}

// withoutForge skips the checks that need the forge.
func (e *exam) withoutForge(why Line) []Line {
	const reason = "it needs access to the forge"
	lines := []Line{why, Topic{Check: ForgeWrites}.skipped(reason)}
	if e.Config.Forge.RequireReview {
		lines = append(lines, Topic{Check: ForgeTeams}.skipped(reason))
	}
	return lines
}

func forgeFix(err error, checker gitsync.AccessChecker) string {
	switch {
	case errors.Is(err, errTimeout):
		return timeoutFix("the forge")
	case errors.Is(err, gitsync.ErrAuth):
		return "Replace the forge's credential, which is wrong or has expired."
	case errors.Is(err, gitsync.ErrForbidden):
		return "The credential needs " + checker.Permissions() + "."
	case errors.Is(err, gitsync.ErrNoBranch):
		return "Push a first commit. Until then, the repository can have no pull requests."
	case errors.Is(err, gitsync.ErrNoRepository):
		return "Check forge.repository and forge.apiURL, which ends in the API's path, such as /api/v1 on Gitea. " +
			"The credential needs access to the repository, and that needs pull requests turned on."
	}
	return "Check forge.apiURL, and that this machine can reach the forge. If the forge is down or limits the rate, try again later."
}

func forgeWrites(access gitsync.Access, checker gitsync.AccessChecker) Line {
	about := Topic{Check: ForgeWrites}
	const what = "write comments and commit statuses"
	switch access.Writes {
	case gitsync.Granted:
		return about.ok("%s may %s: %s", access.Account, what, access.Reason)
	case gitsync.Denied:
		return about.failed("%s may not %s: %s", access.Account, what, access.Reason).fix("The credential needs %s.", checker.Permissions())
	case gitsync.Archived:
		return about.failed("nobody may %s: %s", what, access.Reason).fix("Unarchive the repository, or correct forge.repository.")
	}
	return about.unknown("only a write would show whether %s may %s: %s", access.Account, what, access.Reason).
		fix("Make sure that the credential has %s. The next pull request then gets a comment and a status.", checker.Permissions())
}

// checkTeams asks of each team the very question that a review needs answered: whether some user is in it.
func (e *exam) checkTeams(ctx context.Context, reader gitsync.ReviewReader, user string) []Line {
	about, estate := Topic{Check: ForgeTeams}, e.files().estate
	if estate == nil {
		return []Line{about.skipped(noPolicy)}
	}
	teams := reviewingTeams(estate.Policy)
	if len(teams) == 0 {
		return []Line{about.skipped("no reviewer or admin in the policy is a team")}
	}
	replies, unasked := askEach(ctx, e.Timeout, teams, func(ctx context.Context, team string) (bool, error) {
		return reader.IsMember(ctx, strings.TrimPrefix(team, "@"), user)
	})
	var visible []string
	var hidden, unanswered failures[string]
	for _, reply := range replies {
		switch {
		case reply.err == nil:
			visible = append(visible, reply.item)
		case errors.Is(reply.err, gitsync.ErrTeamHidden):
			hidden.add(reply.item, reply.err)
		default:
			unanswered.add(reply.item, reply.err)
		}
	}

	var lines []Line
	if len(visible) > 0 {
		lines = append(lines, about.ok("may read the members of %s", some(visible)))
	}
	if hidden.first != nil {
		lines = append(lines, about.failed("cannot read the members of %s: %v", some(hidden.items), hidden.first).
			fix("Check the names in the policy, and let the credential read those teams. Until then, their members' approvals do not count."))
	}
	if unanswered.first != nil {
		lines = append(lines, about.failed("got no answer about %s: %v", some(unanswered.items), unanswered.first).fix("Try again when the forge answers."))
	}
	if len(unasked) > 0 {
		lines = append(lines, about.skipped("did not ask about %s, after so many failures in a row", count(len(unasked), "more team")))
	}
	return lines
}

// reviewingTeams lists the forge's teams among the policy's reviewers and admins, as "@org/team".
func reviewingTeams(policy *zones.Policy) []string {
	names := slices.Clone(policy.Admins)
	for _, team := range policy.Teams {
		names = append(names, team.Reviewers...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, "@") || !strings.Contains(name, "/") })
}
