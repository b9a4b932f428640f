package branch

import (
	"context"
	"errors"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/zones"
)

// evidence is what Git and the forge say of one merged pull request.
type evidence struct {
	state.Pull
	// before and after are the branch without and with it, and touched holds the parts that it changes.
	before, after Parts
	touched       map[zones.Part]bool
	// approvers approved its final head. If there are any, head has that head's files, and trial those that merging it gives.
	approvers   []string
	head, trial Parts
}

// approversOf returns those who approved a part as the merge has it. A merge commit can have more than its head, since a forge
// takes a pushed one for the merge too.
func (e evidence) approversOf(part zones.Part, inForce Parts) []string {
	if !e.trial.Same(e.after, part) || !Covers(e.head, part, inForce, e.before, e.after) {
		return nil
	}
	return e.approvers
}

// Covers reports whether a head has all the unapproved changes that its merge brings along in a part. Otherwise, someone could
// slip a change in between the approval and the merge. before and after are the branch without and with the merge.
func Covers(head Parts, part zones.Part, inForce, before, after Parts) bool {
	return before.Same(inForce, part) || head.Same(after, part)
}

// gather reads the evidence on a merge that came after the commit previous.
func (t *vetter) gather(ctx context.Context, merge gitsync.Merged, previous gitsync.Hash, after Parts) (evidence, error) {
	approvals, err := t.reviews.Approvals(ctx, merge.Number)
	if err != nil {
		return evidence{}, err
	}
	if len(approvals.Users) > 0 {
		err = t.repo.FetchRefs(ctx, []gitsync.Ref{approvals.Head})
	}
	if err != nil && !isFinal(err) {
		return evidence{}, err
	}
	headWasFetched := len(approvals.Users) > 0 && t.isFetched(approvals.Head.Commit)
	contents, err := t.gate.answers.contentsOf(ctx, merge)
	if err != nil {
		return evidence{}, err
	}
	base, err := t.baseOf(merge.Commit, approvals.Head.Commit, previous, contents)
	if err != nil {
		return evidence{}, err
	}
	e := evidence{Pull: state.Pull{Number: merge.Number, Commit: merge.Commit}, after: after, touched: map[zones.Part]bool{}}
	e.before, err = t.partsAt(base)
	if err != nil {
		return evidence{}, err
	}
	for _, part := range e.before.Differing(after) {
		e.touched[part] = true
	}
	// The history does not show all of a pull request that has a merge commit and was fast-forwarded.
	for _, path := range contents.paths {
		if gitsync.MayChangeZones(t.dir, path) {
			e.touched[zones.PartOf(t.dir, zones.File{Path: path})] = true
		}
	}
	if len(approvals.Users) == 0 {
		return e, nil
	}
	trial, err := t.repo.Merge(base, approvals.Head.Commit)
	if errors.Is(err, gitsync.ErrNotFetched) && headWasFetched && !t.isFetched(approvals.Head.Commit) {
		return evidence{}, err // The clone has dropped the head just now, and the next poll fetches it again.
	}
	if isFinal(err) {
		return e, nil
	}
	if err != nil {
		return evidence{}, err
	}
	e.approvers, e.trial = approvals.Users, PartsOf(t.dir, trial.Files)
	e.head, err = t.partsAt(approvals.Head.Commit)
	return e, err
}

// isFinal reports whether an error is Git's answer that a head cannot have given the merge. To wait for another would stop
// every later merge for good.
func isFinal(err error) bool {
	return errors.Is(err, gitsync.ErrTooLarge) || errors.Is(err, gitsync.ErrUnmergeable) || errors.Is(err, gitsync.ErrNotFetched)
}

func (t *vetter) isFetched(commit gitsync.Hash) bool {
	_, err := t.gate.history.Link(commit)
	return err == nil
}

func (t *vetter) partsAt(commit gitsync.Hash) (Parts, error) {
	if commit == "" {
		return Parts{}, nil
	}
	snapshot, err := t.repo.Snapshot(commit)
	return PartsOf(t.dir, snapshot.Files), err
}

// baseOf returns the commit that a pull request was merged onto, which is previous or a later one. That is the merge's first
// parent, unless the pull request's own commits were put on the branch one by one.
func (t *vetter) baseOf(merge, head, previous gitsync.Hash, contents pullContents) (gitsync.Hash, error) {
	link, err := t.gate.history.Link(merge)
	if err != nil {
		return "", err
	}
	line := []gitsync.Link{link}
	for {
		base := firstParent(link)
		if base == "" || base == previous {
			return base, nil
		}
		link, err = t.gate.history.Link(base)
		if err != nil {
			return "", err
		}
		line = append(line, link)
		if !contents.wereRebasedAs(line) {
			return base, nil
		}
		// A rebase makes new commits. One that the head builds on only has the same subject, which anyone can arrange.
		isOlder, err := t.gate.history.IsAncestor(base, head)
		if err != nil || isOlder && head != merge {
			return base, err
		}
	}
}
