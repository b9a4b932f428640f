package branch

import (
	"context"
	"errors"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

// Vetting starts from files that are trusted. Those are the files in force, also when reviews have only just been required.
//
// With no state, a first start must be told from a lost state, or the loss would publish all that was withheld. The comments
// tell them apart. While something lacks approval, each result has a hidden tag. So the newest merge with a result and no tag
// is trusted, and the later ones are vetted again. Where no comment has a result or the tag, the newest merge is trusted.

const (
	unapprovedTag = "\n<!-- zonegate:unapproved -->"
	// maxTrustSearch bounds the merges with neither a result nor the tag whose comments are read. A tagged merge does not
	// count: a part can stay withheld over any number of them, and to trust one would put that part in force.
	maxTrustSearch = 50
)

// TagComment returns a comment that has the hidden tag if, and only if, something is unapproved.
func TagComment(comment string, unapproved bool) string {
	comment = strings.TrimSuffix(comment, unapprovedTag)
	if unapproved {
		return comment + unapprovedTag
	}
	return comment
}

// judgeReviewed is judge where reviews are required. Its verdict has files unless it failed before the first merge.
func (f *Follower) judgeReviewed(ctx context.Context, tip gitsync.Hash) (verdict, error) {
	if f.vetter == nil {
		return verdict{}, errors.New("reviews are required, and this forge or repository cannot show them")
	}
	last, _ := f.lastInForce()
	trusted := f.loadSaved()
	var trustedMerges []gitsync.Merged
	if !trusted.usable() {
		found, err := f.vetter.findTrusted(ctx, tip)
		if err != nil || found.commit == "" {
			return found, err
		}
		trusted, err = f.loader.load(found.commit)
		if err != nil {
			return verdict{}, err
		}
		last, trustedMerges = position{commit: found.commit}, found.merged
	}
	// Whether a merge is usable shows only once it is vetted: a broken policy that nobody approved must stop nothing.
	v, err := f.gate.judge(ctx, tip, last, func(gitsync.Hash) (bool, error) { return true, nil })
	if err != nil {
		return v, err
	}
	v, err = f.vetter.vet(ctx, trusted, v)
	if len(v.merged) == 0 {
		v.merged = trustedMerges
	}
	return v, err
}

// findTrusted returns the gate's verdict as of the merge that is trusted. It has no commit if there is no usable merge.
func (t *vetter) findTrusted(ctx context.Context, tip gitsync.Hash) (verdict, error) {
	v, err := t.gate.judge(ctx, tip, position{}, t.loader.isUsable)
	if err != nil {
		return verdict{}, err
	}
	// These walks have a gate of their own, so that the other one keeps its answers about the newest commits.
	past := &gate{dir: t.dir, history: t.gate.history, answers: newAnswers(t.forge)}
	trusted := v
	for silent := 0; silent < maxTrustSearch && v.commit != ""; {
		comment, err := t.forge.Comment(ctx, v.merged[0].Number)
		if err != nil {
			return verdict{}, err
		}
		tagged := strings.Contains(comment, unapprovedTag)
		if !tagged && report.HasResult(comment) {
			return v, nil
		}
		link, err := t.gate.history.Link(v.commit)
		if err != nil {
			return verdict{}, err
		}
		v, err = past.judge(ctx, firstParent(link), position{}, t.loader.isUsable)
		if err != nil {
			return verdict{}, err
		}
		if tagged {
			trusted, err = t.beneath(ctx, link, v)
		} else {
			silent++
		}
		if err != nil {
			return verdict{}, err
		}
	}
	return trusted, nil
}

// beneath returns what to trust in the place of a tagged merge: the merge before it, or else the files that it was merged onto.
func (t *vetter) beneath(ctx context.Context, tagged gitsync.Link, older verdict) (verdict, error) {
	if older.commit != "" {
		return older, nil
	}
	commit := t.gate.before(ctx, tagged.Hash, nil)
	usable, err := t.loader.isUsable(commit)
	if err == nil && !usable {
		err = errors.New("the state is lost, and no approved files can be found; turn forge.requireReview off once to trust the branch")
	}
	return verdict{commit: commit}, err
}
