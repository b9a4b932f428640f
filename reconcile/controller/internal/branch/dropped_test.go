package branch

import (
	"context"
	"errors"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
)

// tidiedLine is a clone that drops a commit in the middle of a poll, as tidying does with one that is not on the branch.
type tidiedLine struct {
	*line
	Repository
	gitsync.ReviewReader
	dropped gitsync.Hash
}

func (l tidiedLine) IsAncestor(older, newer gitsync.Hash) (bool, error) {
	delete(l.links, l.dropped)
	return l.line.IsAncestor(older, newer)
}

func (l tidiedLine) Approvals(context.Context, int) (gitsync.Approvals, error) {
	return gitsync.Approvals{Head: gitsync.Ref{Commit: l.dropped}, Users: []string{"alice"}}, nil
}

func (l tidiedLine) FetchRefs(context.Context, []gitsync.Ref) error { return nil }

func (l tidiedLine) Snapshot(gitsync.Hash) (gitsync.Snapshot, error) { return gitsync.Snapshot{}, nil }

func (l tidiedLine) Merge(_, _ gitsync.Hash) (gitsync.Merge, error) {
	delete(l.links, l.dropped)
	return gitsync.Merge{}, gitsync.ErrNotFetched
}

func TestCommitInForceStaysIfItIsDroppedDuringAWalk(t *testing.T) {
	l := newLine()
	older := l.add("", true, true)
	inForce := l.add(older, true, true)
	last := position{commit: inForce, time: l.links[inForce].Time}
	g := &gate{history: tidiedLine{line: l, dropped: inForce}, answers: newAnswers(l)}
	usable := func(gitsync.Hash) (bool, error) { return true, nil }

	// A force-push has taken the branch back to the older merge.
	v, err := g.judge(t.Context(), older, last, usable)
	if !errors.Is(err, gitsync.ErrNotFetched) {
		t.Errorf("the walk that lost the commit put %q in force, with the error %v", v.commit, err)
	}
	v, err = g.judge(t.Context(), older, last, usable)
	if err != nil || v.commit != inForce {
		t.Errorf("the next walk put %q in force, with the error %v", v.commit, err)
	}
}

func TestHeadThatIsDroppedDuringVettingGivesNoVerdict(t *testing.T) {
	l := newLine()
	base := l.add("", true, true)
	head, merge := l.add(base, true, false), l.add(base, true, true)
	clone := tidiedLine{line: l, dropped: head}
	vetting := &vetter{repo: clone, reviews: clone, gate: l.newGate()}

	_, err := vetting.gather(t.Context(), gitsync.Merged{Commit: merge}, base, Parts{})
	if !errors.Is(err, gitsync.ErrNotFetched) {
		t.Errorf("a head that was dropped gave the error %v", err)
	}
	// This time the fetch does not bring it, and later merges must not wait for good.
	found, err := vetting.gather(t.Context(), gitsync.Merged{Commit: merge}, base, Parts{})
	if err != nil || len(found.approvers) > 0 {
		t.Errorf("a head that cannot be fetched gave the approvers %v, and the error %v", found.approvers, err)
	}
}
