package branch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

// With required reviews, a merge is vetted before it is put in force. The files are divided into parts: the policy, and each
// team's. A part of the merge comes into force if the pull request changes it, and someone who has the right approved the
// final head. Any other part that differs from what is in force is withheld: it stays as it was. The merges are vetted one
// by one, oldest first, each by the policy that the ones before it have put in force.
//
// Say that #1 changes team-a and team-b, and only team-b approves. Its merge is in force, with team-a's files from the commit
// before. #2 changes team-b and an admin approves, and team-a is still withheld. #3 changes team-a and team-a approves.
// All of team-a's files are now as the branch has them, with the change of #1. A direct push is withheld in the same way.
//
// A verdict is final, and is saved with the commit in force. If the forge fails there is no verdict, and that merge and the
// later ones wait. A team that the forge hides may stay hidden for long, so there only the part waits, as undecided.

// maxNoted bounds each list of a withheld part. The oldest entries go.
const maxNoted = 10

// vetter belongs to the goroutine that polls.
type vetter struct {
	dir     string
	repo    Repository
	forge   gitsync.Forge
	reviews gitsync.ReviewReader
	gate    *gate
	loader  *loader
	// refused holds the vetted merges after the commit in force, whose policy cannot be used, so that they are vetted once.
	refused map[vetted]*Files
}

// vetted names the result of vetting a merge on top of a version of the files.
type vetted struct {
	onto   *Files
	commit gitsync.Hash
}

// vet takes a verdict of the gate that has passed over no merge, and gives it the files to put in force. Beside an error, it
// returns the verdict on the merges before the one that failed.
func (t *vetter) vet(ctx context.Context, inForce *Files, v verdict) (verdict, error) {
	inForce, decided := t.decideAgain(ctx, inForce)
	groups := byCommit(v.merged)
	refused := map[vetted]*Files{}
	v.merged, v.files = decided, inForce
	newest := inForce
	var err error
	for _, merges := range groups {
		step := vetted{onto: newest, commit: merges[0].Commit}
		next := t.refused[step]
		if next == nil && err == nil {
			next, err = t.vetMerge(ctx, newest, v.files.Estate.Policy, merges)
		}
		switch {
		case next == nil:
		case next.usable():
			v.files, v.merged = next, slices.Concat(merges, v.refused, v.merged)
			v.refused, v.refusedFiles, newest = nil, nil, next
		default:
			v.refused, v.refusedFiles, newest = slices.Concat(merges, v.refused), next, next
			refused[step] = next
		}
	}
	t.refused = refused
	v.commit = v.files.Commit
	isInForce := func(merges []gitsync.Merged) bool { return merges[0].Commit == v.commit }
	for _, merges := range slices.Backward(groups[slices.IndexFunc(groups, isInForce)+1:]) {
		v.later = append(v.later, merges[0].Commit)
	}
	return v, err
}

// byCommit turns merges that are newest first into groups that are oldest first. The members of a stack share a commit.
func byCommit(merged []gitsync.Merged) (groups [][]gitsync.Merged) {
	for _, merge := range slices.Backward(merged) {
		if last := len(groups) - 1; last >= 0 && groups[last][0].Commit == merge.Commit {
			groups[last] = append(groups[last], merge)
		} else {
			groups = append(groups, []gitsync.Merged{merge})
		}
	}
	return groups
}

// vetMerge returns the files after the pull requests of one commit.
func (t *vetter) vetMerge(ctx context.Context, onto *Files, policy *zones.Policy, merges []gitsync.Merged) (*Files, error) {
	merged, err := t.loader.load(merges[0].Commit)
	if err != nil {
		return nil, err
	}
	old, proposed := onto.Parts(t.dir), merged.Parts(t.dir)
	differing := old.Differing(proposed)
	if len(differing) == 0 {
		return merged, nil
	}
	var pulls []evidence
	for _, merge := range merges {
		found, err := t.gather(ctx, merge, onto.Commit, proposed)
		if err != nil {
			return nil, t.approvalUnknown(merge.Number, err)
		}
		pulls = append(pulls, found)
	}
	var withheld []state.Withheld
	for _, part := range differing {
		entry := onto.withheldPart(part)
		approved, err := t.judgePart(ctx, &entry, pulls, old, policy)
		if err != nil {
			return nil, err
		}
		if !approved {
			withheld = append(withheld, entry)
		}
	}
	if err := t.noteEarlierVerdict(ctx, withheld, merges[0]); err != nil {
		return nil, err
	}
	return t.loader.withhold(merged, old, withheld, onto), nil
}

// judgePart reports whether one of the pull requests has the approval for a part. It notes in the entry those that lack it.
func (t *vetter) judgePart(ctx context.Context, entry *state.Withheld, pulls []evidence, inForce Parts, policy *zones.Policy) (bool, error) {
	reviewers := policy.ReviewersOf(entry.Part)
	for _, pull := range pulls {
		if !pull.touched[entry.Part] {
			continue
		}
		approvers := pull.approversOf(entry.Part, inForce)
		approved, err := AnyApproved(ctx, t.reviews, approvers, reviewers)
		switch {
		case approved:
			return true, nil
		case errors.Is(err, gitsync.ErrTeamHidden):
			entry.Undecided = appendNewest(entry.Undecided, state.Undecided{Pull: pull.Pull, Approvers: approvers, Reviewers: reviewers})
		case err != nil:
			return false, t.approvalUnknown(pull.Number, err)
		}
		entry.Pulls = appendNewest(entry.Pulls, pull.Number)
	}
	return false, nil
}

func (t *vetter) approvalUnknown(number int, cause error) error {
	return fmt.Errorf("cannot tell who approved %s: %w", gitsync.LinksOf(t.forge).PullReference(number), cause)
}

// noteEarlierVerdict notes that a merge may be live, if it has a result already. That happens after an old or a lost state,
// and since then a review may have been deleted, or a reviewer may have left the team.
func (t *vetter) noteEarlierVerdict(ctx context.Context, withheld []state.Withheld, merge gitsync.Merged) error {
	isOfMerge := func(entry state.Withheld) bool { return slices.Contains(entry.Pulls, merge.Number) }
	if !slices.ContainsFunc(withheld, isOfMerge) {
		return nil
	}
	comment, err := t.forge.Comment(ctx, merge.Number)
	if err != nil || !report.HasResult(comment) {
		return err
	}
	for i, entry := range withheld {
		if isOfMerge(entry) {
			withheld[i].MayBeLive = appendNewest(entry.MayBeLive, merge.Commit)
		}
	}
	return nil
}

// appendNewest leaves the list that it is given as it is.
func appendNewest[T any](list []T, item T) []T {
	return append(slices.Clone(list[max(0, len(list)-maxNoted+1):]), item)
}

// decideAgain asks again about the undecided merges. It returns the files that follow, and the merges that have come into
// force. If nothing is decided, the files are the same pointer.
func (t *vetter) decideAgain(ctx context.Context, inForce *Files) (*Files, []gitsync.Merged) {
	var decided []gitsync.Merged
	for _, entry := range inForce.withheld {
		for _, undecided := range slices.Backward(entry.Undecided) {
			approved, err := AnyApproved(ctx, t.reviews, undecided.Approvers, undecided.Reviewers)
			if err != nil {
				continue // the status goes on saying that it is undecided
			}
			if approved {
				if next := t.release(inForce, entry.Part, undecided); next.usable() {
					inForce = next
					decided = appendOnce(decided, gitsync.Merged{Pull: gitsync.Pull{Number: undecided.Number}, Commit: undecided.Commit})
					break
				}
			}
			inForce = inForce.withoutUndecided(entry.Part, undecided.Pull)
		}
	}
	return inForce, decided
}

// release puts a part in force as an undecided merge has it. It returns None if the repository has lost one of the commits.
func (t *vetter) release(inForce *Files, part zones.Part, approved state.Undecided) *Files {
	merged, mergedErr := t.loader.load(approved.Commit)
	newest, newestErr := t.loader.load(inForce.Commit)
	if mergedErr != nil || newestErr != nil {
		return None
	}
	parts := inForce.Parts(t.dir).With(merged.Parts(t.dir), part)
	var withheld []state.Withheld
	for _, differing := range parts.Differing(newest.Parts(t.dir)) {
		entry := inForce.withheldPart(differing)
		if differing == part {
			isApproved := func(other state.Undecided) bool { return other.Pull == approved.Pull }
			entry.From = approved.Commit
			entry.Undecided = entry.Undecided[slices.IndexFunc(entry.Undecided, isApproved)+1:]
			entry.Pulls = entry.Pulls[slices.Index(entry.Pulls, approved.Number)+1:]
			entry.MayBeLive = commitsAfter(entry.MayBeLive, approved.Commit)
		}
		withheld = append(withheld, entry)
	}
	return t.loader.withhold(newest, parts, withheld, inForce)
}

// commitsAfter returns the commits that follow one in a list. If the list lacks it, they are all taken to be older.
func commitsAfter(commits []gitsync.Hash, commit gitsync.Hash) []gitsync.Hash {
	i := slices.Index(commits, commit)
	if i < 0 {
		return nil
	}
	return commits[i+1:]
}
