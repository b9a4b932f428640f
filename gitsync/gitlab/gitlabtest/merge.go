package gitlabtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// Method is a way in which a merge request gets merged.
type Method string

// The methods.
const (
	MergeCommit Method = "MergeCommit"
	// SquashMerge makes a squash commit, and a merge commit of that.
	SquashMerge Method = "SquashMerge"
	// SemiLinear and SemiLinearSquash are those two, but fail if the target branch has moved.
	SemiLinear       Method = "SemiLinear"
	SemiLinearSquash Method = "SemiLinearSquash"
	// FastForward and FastForwardSquash fail then too, and make no merge commit.
	FastForward       Method = "FastForward"
	FastForwardSquash Method = "FastForwardSquash"
	// AutoRebase is a fast-forward to commits that GitLab has rebased. No field of the merge request names the last of them, and
	// only that one is related to it.
	AutoRebase Method = "AutoRebase"
	// RebaseTrain is AutoRebase by a merge train, which relates all the new commits to the merge request.
	RebaseTrain Method = "RebaseTrain"
	// PushedHead is someone's push of the head to the target branch, which GitLab takes for a merge.
	PushedHead Method = "PushedHead"
)

// Methods lists all methods.
func Methods() []Method {
	return []Method{MergeCommit, SquashMerge, SemiLinear, SemiLinearSquash, FastForward, FastForwardSquash, AutoRebase, RebaseTrain, PushedHead}
}

func (m Method) squashes() bool {
	return m == SquashMerge || m == SemiLinearSquash || m == FastForwardSquash
}

// needsLinearHistory reports whether the head must have the tip of the target branch.
func (m Method) needsLinearHistory() bool {
	return slices.Contains([]Method{SemiLinear, SemiLinearSquash, FastForward, FastForwardSquash, PushedHead}, m)
}

// mergeResult is what GitLab records about a merge.
type mergeResult struct {
	mergeCommit, squashCommit gitsync.Hash
	// related are the commits that lead to the merge request, beside its own.
	related []gitsync.Hash
}

// Merge merges an open merge request, and returns the new tip of its target branch. The branch moves first. The merge request
// becomes merged in the background, and its source branch is then deleted.
func (s *Server) Merge(number int, method Method) (tip gitsync.Hash, err error) {
	err = s.change(number, func(r *request) (err error) {
		tip, err = s.merge(r, method)
		return err
	})
	return tip, err
}

func (s *Server) merge(r *request, method Method) (gitsync.Hash, error) {
	if r.head() != r.pushed[len(r.pushed)-1] {
		return "", fmt.Errorf("!%d cannot be merged until GitLab has seen its head", r.number)
	}
	onto, err := s.repo.Resolve(r.Base)
	if err != nil {
		return "", err
	}
	if method.needsLinearHistory() {
		if err := s.checkFastForward(onto, r.head()); err != nil {
			return "", err
		}
	}
	tip, result, err := s.makeCommits(r, method, onto)
	if err != nil {
		return "", err
	}
	added, err := s.firstParents(tip, onto)
	if err != nil {
		return "", err
	}
	result.related = []gitsync.Hash{tip, result.squashCommit}
	for _, commit := range added {
		s.madeAt[hashOf(commit)] = s.tick()
		if method == RebaseTrain {
			result.related = append(result.related, hashOf(commit))
		}
	}
	if err := s.repo.SetRef(r.Base, tip); err != nil {
		return "", err
	}
	if method != PushedHead {
		r.state, r.mergeResult = locked, result
	}
	return tip, s.inBackground(func() error {
		r.state, r.mergeResult, r.mergedAt = merged, result, s.tick()
		r.updatedAt = r.mergedAt
		return s.repo.DeleteRef(r.sourceRef())
	})
}

// makeCommits returns the tip that the target branch is to have. It does not move that branch.
func (s *Server) makeCommits(r *request, method Method, onto gitsync.Hash) (tip gitsync.Hash, result mergeResult, err error) {
	message := fmt.Sprintf("Merge branch '%s' into '%s'\n\n%s\n\nSee merge request %s!%d", r.sourceBranch(), r.Base, r.Title, s.opts.Repository, r.number)
	tip = r.head()
	if method.squashes() {
		tip, err = s.mergeAside(onto, tip, gittest.Squash, r.Title)
		if err != nil {
			return "", mergeResult{}, err
		}
		result.squashCommit = tip
	}
	switch method {
	case MergeCommit, SquashMerge, SemiLinear, SemiLinearSquash:
		tip, err = s.mergeAside(onto, tip, gittest.MergeCommit, message)
		result.mergeCommit = tip
	case AutoRebase, RebaseTrain:
		tip, err = s.mergeAside(onto, tip, gittest.Rebase, "")
	case FastForward, FastForwardSquash:
	case PushedHead:
		result.mergeCommit = tip
	default:
		err = fmt.Errorf("unknown merge method %q", method)
	}
	return tip, result, err
}

// mergeAside merges without moving a branch, and returns the result.
func (s *Server) mergeAside(onto, head gitsync.Hash, style gittest.Style, message string) (gitsync.Hash, error) {
	const aside = "refs/tmp/merge"
	if err := s.repo.SetRef(aside, onto); err != nil {
		return "", err
	}
	tip, err := s.repo.Merge(aside, string(head), style, message)
	return tip, errors.Join(err, s.repo.DeleteRef(aside))
}

func (s *Server) checkFastForward(onto, head gitsync.Hash) error {
	base, err := s.mergeBase(string(onto), string(head))
	if err == nil && base != onto {
		return errors.New("only a fast-forward is allowed: update the source branch")
	}
	return err
}
