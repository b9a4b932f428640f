package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// postTimeout ends a call to the forge that its own timeouts did not.
const postTimeout = 2 * time.Minute

// posted is what the forge is known to show for one pull request.
type posted struct {
	// meaning is a digest of what the comment says, and noComment is true if there is known to be none.
	meaning   [sha256.Size]byte
	noComment bool
	// status is on commit, and complete is true if it is that of a plan for which every zone was read.
	commit   gitsync.Hash
	status   gitsync.Status
	complete bool
}

// post writes the comment and the status, each only if its meaning has changed. The status is tried also when
// the comment fails, as on a locked pull request.
func (j *job) post(ctx context.Context) error {
	known, status := &j.review.posted, j.inputs.approvals.amend(report.CommitStatus(j.preview), j.preview)
	if known.commit == j.subject.Commit && known.status.Verdict == status.Verdict && len(j.preview.Along) == 0 {
		ctx = gitsync.Routine(ctx) // nobody is blocked: this head has had its verdict
	}
	comment, allRead := j.dueComment(), len(j.preview.Unread) == 0
	j.letGoOfPlan()
	if !j.previews.isCurrent(j) {
		return nil
	}
	var commentErr error
	if comment != nil {
		commentErr = j.postComment(ctx, comment)
	}
	statusErr := j.postStatus(ctx, status)
	known.complete = commentErr == nil && statusErr == nil && allRead
	return errors.Join(commentErr, statusErr)
}

// planComment is a comment that is ready to be written.
type planComment struct {
	text    string
	meaning [sha256.Size]byte
}

// dueComment returns nil if the forge is known to show all that there is to say.
func (j *job) dueComment() *planComment {
	known, meaning := &j.review.posted, meaningOf(j.preview)
	if j.subject.number == 0 || meaning == known.meaning || !j.concernsDNS && known.noComment {
		return nil
	}
	return &planComment{text: branch.TagComment(report.Comment(j.preview), len(j.inputs.approvals.problems) > 0), meaning: meaning}
}

func (j *job) postStatus(ctx context.Context, status gitsync.Status) error {
	known := &j.review.posted
	if known.commit == j.subject.Commit && known.status == status {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	if err := j.previews.options.Forge.SetStatus(ctx, j.subject.Commit, status); err != nil {
		return err
	}
	known.commit, known.status = j.subject.Commit, status
	return nil
}

// postComment starts a comment only if the pull request concerns DNS, and keeps an old one current either way.
func (j *job) postComment(ctx context.Context, comment *planComment) error {
	forge, known := j.previews.options.Forge, &j.review.posted
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	if !j.concernsDNS {
		old, err := forge.Comment(ctx, j.subject.number)
		if err != nil {
			return err
		}
		if old == "" {
			known.noComment = true
			return nil
		}
	}
	known.meaning, known.noComment = [sha256.Size]byte{}, false // a write that fails may or may not have been made
	if err := forge.SetComment(ctx, j.subject.number, comment.text); err != nil {
		return err
	}
	known.meaning = comment.meaning
	return nil
}

// meaningOf digests a plan's comment, less what can change with no consequence for its reader: the lines of other people's
// problems, the wording of a provider's error, and the changes that are pending with or without the pull request.
func meaningOf(preview report.Review) [sha256.Size]byte {
	preview.Pending = nil
	preview.Locate = nil // a link to an earlier tip stays right
	preview.Existing, preview.Unread = slices.Clone(preview.Existing), slices.Clone(preview.Unread)
	for i, problem := range preview.Existing {
		preview.Existing[i] = problem.Identity()
	}
	for i, problem := range preview.Unread {
		preview.Unread[i] = record.Problem{Message: string(problem.Zone) + " " + problem.Provider}
	}
	return sha256.Sum256([]byte(report.Comment(preview)))
}
