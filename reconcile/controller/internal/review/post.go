package review

import (
	"context"
	"crypto/sha256"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

// posted is what the forge is known to show for one pull request.
type posted struct {
	// comment is a digest of the comment, and noComment is true if there is known to be none.
	comment   [sha256.Size]byte
	noComment bool
	// status is on commit.
	commit gitsync.Hash
	status gitsync.Status
}

// post writes the comment and the status, each only if it has changed. The status is tried also when
// the comment fails, as on a locked pull request.
func (j *job) post(ctx context.Context) error {
	if !j.previews.isCurrent(j) {
		return nil
	}
	var commentErr error
	if j.subject.number != 0 {
		commentErr = j.postComment(ctx)
	}
	known, status := &j.review.posted, report.CommitStatus(j.preview)
	if known.commit != j.subject.Commit || known.status != status {
		if err := j.previews.options.Forge.SetStatus(ctx, j.subject.Commit, status); err != nil {
			return err
		}
		known.commit, known.status = j.subject.Commit, status
	}
	return commentErr
}

// postComment starts a comment only if the pull request concerns DNS, and keeps an old one current either way.
func (j *job) postComment(ctx context.Context) error {
	forge, known := j.previews.options.Forge, &j.review.posted
	wanted := j.concernsDNS || len(j.preview.Along) > 0
	text := report.Comment(j.preview)
	digest := sha256.Sum256([]byte(text))
	if digest == known.comment || !wanted && known.noComment {
		return nil
	}
	if !wanted {
		old, err := forge.Comment(ctx, j.subject.number)
		if err != nil {
			return err
		}
		if old == "" {
			known.noComment = true
			return nil
		}
	}
	known.comment, known.noComment = [sha256.Size]byte{}, false // a write that fails may or may not have been made
	if err := forge.SetComment(ctx, j.subject.number, text); err != nil {
		return err
	}
	known.comment = digest
	return nil
}
