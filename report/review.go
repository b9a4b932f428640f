package report

import (
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// Review is what there is to say about a pull request before it is merged.
type Review struct {
	// Owner names the installation.
	Owner string
	// Head is the pull request's commit, which was planned as merged onto the branch.
	Head gitsync.Hash
	// Touched lists the zone files that the pull request changes.
	Touched []string
	// Conflicts lists the files that Git cannot merge. If there are any, nothing was planned.
	Conflicts []string
	// Offline is true for a fork: Changes then compare files with files, have no provider unless the
	// zone has several, and a set that follows a source has From but no values.
	Offline bool
	// Policy says in plain words what the pull request changes in the policy or in a team's strategy.
	Policy []string
	// PolicySummary, if it is set, is shown in the place of Policy, which is folded below it.
	PolicySummary []string
	// Locate links the positions of changes and problems to their source. It may be nil.
	Locate Locator

	// Problems and Changes are what the pull request brings, sorted as in a reconcile.Summary.
	Problems []record.Problem
	Changes  []reconcile.Change
	// Held lists the teams of which changes would be held after the merge, with their plan ids.
	Held []reconcile.TeamStatus
	// Unread says why some zones could not be read. Their changes are missing from the plan.
	Unread []record.Problem

	// Unreviewed lists the commits pushed straight to the branch, which this merge would put in force.
	Unreviewed []gitsync.Commit
	// Along are the changes that those commits bring.
	Along []reconcile.Change

	// Pending and Existing are the changes and problems that are there with or without this pull request.
	Pending  []reconcile.Change
	Existing []record.Problem
}

// unmendedErrors counts the errors that are in the touched files with or without the pull request.
// Such an error may hold back the whole file, so that the pull request's own edit has no effect.
func (r Review) unmendedErrors() int {
	n := 0
	for _, p := range r.Existing {
		if p.Severity == record.Error && slices.Contains(r.Touched, p.File) {
			n++
		}
	}
	return n
}

// bringsUnapprovedMerge reports whether Along comes from a pull request that was merged without approval.
func (r Review) bringsUnapprovedMerge() bool {
	return len(r.Unreviewed) == 0 && slices.ContainsFunc(r.Problems, func(p record.Problem) bool { return p.Code == record.CodeUnreviewed })
}

// Landing is the earlier name of MergeResult.
type Landing = MergeResult

// MergeResult is what came of a merge.
type MergeResult struct {
	// Commit was put in force.
	Commit gitsync.Hash
	// With lists the numbers of other pull requests that were applied in the same pass.
	With []int
	// Links decides how those are named. The zero value gives "#12".
	Links gitsync.Links
	// Resumed is true if a restart came between the merge and now, so that Changes may lack some that were made.
	Resumed bool
	// Changes are those that the merge brought: applied, failed or held.
	Changes []reconcile.Change
	// Problems are the errors and warnings that kept something from being applied.
	Problems []record.Problem
	// Held lists the teams of which changes are held, with their plan ids.
	Held []reconcile.TeamStatus
	// Locate links the positions of changes and problems to their source. It may be nil.
	Locate Locator
}

// Failed reports whether there was an error, or a change was tried and failed. A change that is held, or
// that differs from the plan, is no failure. HasFailed reads the same answer back from the comment.
func (r MergeResult) Failed() bool {
	return record.HasErrors(r.Problems) ||
		slices.ContainsFunc(r.Changes, func(c reconcile.Change) bool { return c.Hold == "" && c.Outcome == reconcile.Failed })
}

// done reports whether all that the merge declares is live: nothing failed, is held, is unconfirmed or waits for a source.
func (r MergeResult) done() bool {
	undone := func(p record.Problem) bool { return p.Code != record.CodeApprovalUnmatched }
	return !slices.ContainsFunc(r.Problems, undone) && !slices.ContainsFunc(r.Changes, func(c reconcile.Change) bool { return !isLive(c) })
}
