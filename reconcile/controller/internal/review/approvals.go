package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// secondLook is how long after a change the reviews are read once more. The forge's times have whole seconds, so a review
// that follows another change closely does not move them.
const secondLook = 2 * time.Second

// approvalCheck foretells how the merge of an open pull request would be vetted. It is zero if no review is required.
type approvalCheck struct {
	// problems has an error for each part that lacks approval, and a warning for each of which that is not known.
	problems []record.Problem
	// updatedAt is the pull request's when the reviews were read. They are read again when that moves, and at askAt, since
	// a team's members change without it.
	updatedAt, askAt time.Time
}

func (c approvalCheck) outdated(updatedAt time.Time) bool {
	return !c.askAt.IsZero() && (!updatedAt.Equal(c.updatedAt) || !time.Now().Before(c.askAt))
}

func (c approvalCheck) same(other approvalCheck) bool {
	return slices.Equal(c.problems, other.problems)
}

// amend makes a status say who must approve, unless the plan has another error. It is never green while that is not known.
func (c approvalCheck) amend(status gitsync.Status, preview report.Review) gitsync.Status {
	isOtherError := func(problem record.Problem) bool {
		return problem.Severity == record.Error && problem.Code != record.CodeUnreviewed
	}
	if len(c.problems) == 0 || slices.ContainsFunc(preview.Problems, isOtherError) {
		return status
	}
	for _, problem := range c.problems {
		if problem.Severity == record.Error {
			return gitsync.Status{Verdict: gitsync.Failure, Description: "Unreviewed: " + problem.Message}
		}
	}
	return gitsync.Status{Verdict: gitsync.Pending, Description: "Who approved is not known yet"}
}

// pullUpdates returns nil unless reviews are required.
func (p *Previews) pullUpdates(ctx context.Context) (map[int]time.Time, error) {
	forge, ok := p.options.Forge.(gitsync.ReviewReader)
	if !ok || !p.options.RequireReview {
		return nil, nil
	}
	updates, err := forge.PullUpdates(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot look for new reviews: %w", err)
	}
	return updates, nil
}

// isVetted is false for the first policy, which is trusted.
func (j *job) isVetted() bool {
	return j.previews.options.RequireReview && j.base.InForce.Estate.Policy != nil
}

// partsBrought lists the parts that the merge would put in force: those that it changes, and that then differ from what is in force.
func partsBrought(inForce, tip, merged branch.Parts) []zones.Part {
	return slices.DeleteFunc(tip.Differing(merged), func(part zones.Part) bool { return inForce.Same(merged, part) })
}

// parse returns the files without and with the pull request. Where reviews are required, a part that it leaves alone is as it is
// in force, since what the branch has there beyond that does not come along.
func (j *job) parse(merged gitsync.Snapshot) (tip, proposed *branch.Files) {
	dir, tip := j.previews.options.Dir, j.base.Tip
	if !j.isVetted() || tip == j.base.InForce {
		return tip, branch.Parse(dir, merged, tip)
	}
	inForce, atTip, afterMerge := j.base.InForce.Parts(dir), tip.Parts(dir), branch.PartsOf(dir, merged.Files)
	brought := partsBrought(inForce, atTip, afterMerge)
	tip = branch.Parse(dir, inForce.With(atTip, brought...).Snapshot(tip.Commit, tip.CodeOwners), j.base.InForce)
	return tip, branch.Parse(dir, inForce.With(afterMerge, brought...).Snapshot(merged.Commit, merged.CodeOwners), tip)
}

// partsAlong lists the parts in which the merge would put in force more than the pull request's own changes.
func (j *job) partsAlong() []zones.Part {
	dir := j.previews.options.Dir
	return j.base.InForce.Parts(dir).Differing(j.tip.Parts(dir))
}

// noteAlong says which unapproved changes come along. The direct pushes are not named if none of them does.
func (j *job) noteAlong() {
	if !j.isVetted() {
		return
	}
	along := j.partsAlong()
	if len(along) == 0 {
		j.preview.Unreviewed = nil
	}
	for _, part := range along {
		j.preview.Problems = append(j.preview.Problems, record.Warnf(record.CodeUnreviewed, record.Position{},
			"the base branch has an unapproved change to %s, which this merge puts in force too; whoever approves this approves that", branch.DescribePart(part)))
	}
}

// broughtPart is a part that the merge would put in force. covered is true if an approval of the head covers all that it brings there.
type broughtPart struct {
	part    zones.Part
	covered bool
}

// partsToApprove returns the parts together with an error if the head's files cannot be read.
func (j *job) partsToApprove() ([]broughtPart, error) {
	dir := j.previews.options.Dir
	inForce, tip, merged := j.base.InForce.Parts(dir), j.base.Tip.Parts(dir), branch.PartsOf(dir, j.merged.Files)
	head, err := j.previews.options.Repo.Snapshot(j.subject.Commit)
	atHead := branch.PartsOf(dir, head.Files)
	var brought []broughtPart
	for _, part := range partsBrought(inForce, tip, merged) {
		brought = append(brought, broughtPart{part: part, covered: branch.Covers(atHead, part, inForce, tip, merged)})
	}
	return brought, err
}

// checkApprovals reads the reviews. A commit of the merge queue has no reviews of its own.
func (j *job) checkApprovals(ctx context.Context) (check approvalCheck) {
	forge, readsReviews := j.previews.options.Forge.(gitsync.ReviewReader)
	if !readsReviews || !j.isVetted() || j.subject.number == 0 || len(j.touched) == 0 || len(j.preview.Conflicts) > 0 {
		return approvalCheck{}
	}
	brought, headErr := j.partsToApprove()
	j.waitFor(func() { check = j.askForApprovals(ctx, forge, brought, headErr) })
	return check
}

func (j *job) askForApprovals(ctx context.Context, forge gitsync.ReviewReader, brought []broughtPart, headErr error) approvalCheck {
	options := &j.previews.options
	check := approvalCheck{updatedAt: j.updatedAt, askAt: time.Now().Add(options.Resync)}
	if !j.seenAt.IsZero() && j.isNewHead() || j.old != nil && !j.old.approvals.updatedAt.Equal(j.updatedAt) {
		check.askAt = time.Now().Add(secondLook)
	}

	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	approvers, readErr := j.readApprovals(ctx, forge)
	readErr = cmp.Or(readErr, headErr)
	policy := j.base.InForce.Estate.Policy
	for _, each := range brought {
		part := each.part
		approved, err := false, readErr
		if err == nil {
			approved, err = branch.AnyApproved(ctx, forge, approvers, policy.ReviewersOf(part))
		}
		what, who := branch.DescribePart(part), branch.WhoMustApprove(policy, part)
		var problem record.Problem
		switch {
		case readErr == nil && !each.covered:
			problem = record.Errorf(record.CodeUnreviewed, record.Position{},
				"the base branch has an unapproved change to %s that this branch lacks; update it, and then get the approval of %s", what, who)
		case err != nil:
			problem = record.Warnf(record.CodeUnreviewed, record.Position{}, "the change to %s needs the approval of %s, which cannot be checked: %s", what, who, whyUnknown(err))
			check.askAt = time.Now().Add(options.GitInterval)
		case !approved:
			problem = record.Errorf(record.CodeUnreviewed, record.Position{}, "the change to %s needs the approval of %s", what, who)
		default:
			continue
		}
		check.problems = append(check.problems, problem)
	}
	return check
}

// whyUnknown leaves out the wording of a passing failure, which would cost a write each time that it changes.
func whyUnknown(err error) string {
	if errors.Is(err, gitsync.ErrTeamHidden) {
		return err.Error()
	}
	return "the forge has not answered"
}

// readApprovals returns the users who approved the head that is being planned.
func (j *job) readApprovals(ctx context.Context, forge gitsync.ReviewReader) ([]string, error) {
	approvals, err := forge.Approvals(ctx, j.subject.number)
	if err != nil || approvals.Head.Commit != j.subject.Commit {
		return nil, err
	}
	return approvals.Users, nil
}
