package branch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// The gate decides which commit is in force. It walks the first parents back from the tip, and looks only at the
// commits that change the zone files or CODEOWNERS. The newest of them that a merged pull request produced is in force.
//
// Say that the branch is A, B, c, D, e, where the capitals change the zone files. A and B are merges, D was pushed
// directly, and a bot's pull request was merged as e. Nobody is asked about c or e. B is in force and D is unreviewed.
// When a pull request that changes the zone files is merged as F, F is in force and brings D along. If F's policy has an
// error, F is refused and B stays.
//
// The walk ends at the commit that was in force before, or at anything older than it. So the commit in force never moves
// backwards, also when the history is rewritten.

const (
	// maxQuestions bounds the commits that the forge is asked about in one walk.
	maxQuestions = 250
	// maxRebase is the most commits of one rebase merge that are looked for.
	maxRebase = 250
)

type gate struct {
	dir     string
	history gitsync.History
	answers *answers
	// listsAll makes a verdict list every merge since the last commit in force, also if the clone lacks that commit.
	listsAll bool
	// stretches are those that the last walk found.
	stretches stretches
}

// position is the commit that was last in force, and when it was committed. Either may be unknown.
type position struct {
	commit gitsync.Hash
	time   time.Time
}

// verdict is what the gate found between the last commit in force and the tip. Its lists are newest first.
type verdict struct {
	// commit is in force, or is "" if none is.
	commit gitsync.Hash
	// files are the commit's as vetted, and refusedFiles those of the newest refused merge. Both are nil without vetting.
	files, refusedFiles *Files
	// merged lists the merges that it brings, and refused the newer ones whose policy cannot be used.
	merged, refused []gitsync.Merged
	// later lists the commits after it that change the zone files.
	later []gitsync.Hash
	// unreviewed lists the commits after the newest merge. The first unsettled of them may yet turn out to be merges.
	unreviewed []gitsync.Commit
	unsettled  int
}

// judge walks back from the tip. If the forge fails, it returns the error beside a verdict that keeps the last commit in force.
func (g *gate) judge(ctx context.Context, tip gitsync.Hash, last position, usable func(gitsync.Hash) (bool, error)) (verdict, error) {
	w := &walk{gate: g, last: last, usable: usable, found: stretches{last: last.commit, byNewest: map[gitsync.Hash]stretch{}}}
	if g.stretches.last == last.commit {
		w.earlier = g.stretches
	}
	_, err := g.history.Link(last.commit)
	w.lastIsFetched = last.commit != "" && err == nil

	g.answers.beginWalk()
	hash := tip
	for hash != "" && hash != last.commit && !w.done {
		hash, err = w.skipQuiet(hash)
		if err != nil {
			return verdict{}, err
		}
		if hash == "" || hash == last.commit {
			break
		}
		link, err := g.history.Link(hash)
		if err != nil {
			return verdict{}, err
		}
		if err := w.visit(ctx, link); err != nil {
			return verdict{}, err
		}
		hash = firstParent(link)
	}
	g.stretches = w.found
	if w.forgeErr != nil {
		return verdict{commit: last.commit, later: w.zoneChanges, unreviewed: w.verdict.unreviewed, unsettled: len(w.verdict.unreviewed)}, w.forgeErr
	}
	g.answers.forgetUnvisited()
	if w.verdict.commit == "" {
		w.verdict.commit = last.commit
		// After a force-push they may stand on other zone files than the last commit has.
		if reachedLast := hash == last.commit && !w.done; reachedLast && last.commit != "" {
			w.takeOwnersMerges()
		}
	}
	w.verdict.merged, w.verdict.refused = g.answers.withStack(w.verdict.merged), g.answers.withStack(w.verdict.refused)
	return w.verdict, nil
}

func firstParent(link gitsync.Link) gitsync.Hash {
	if len(link.Parents) == 0 {
		return ""
	}
	return link.Parents[0]
}

// walk is the state of one call of judge.
type walk struct {
	gate          *gate
	last          position
	lastIsFetched bool
	usable        func(gitsync.Hash) (bool, error)

	// earlier has the stretches that may be jumped over, and found those of this walk.
	earlier, found stretches

	// line holds the last commits that were passed, and zoneChanges all those that change the zone files.
	line        []gitsync.Link
	zoneChanges []gitsync.Hash
	questions   int
	forgeErr    error
	// ownersMerges holds the merges that change only CODEOWNERS, and that have no unreviewed zone files beneath them so far.
	ownersMerges []gitsync.Merged
	verdict      verdict
	done         bool
}

// visit takes a commit that changes the zone files or CODEOWNERS.
func (w *walk) visit(ctx context.Context, link gitsync.Link) error {
	w.line = keepOldest(append(w.line, link))
	older, err := w.isOlderThanLast(link)
	if err != nil || older {
		w.done = true
		return err
	}
	w.questions++
	w.done = w.questions == maxQuestions
	if link.ChangesZones {
		w.zoneChanges = append(w.zoneChanges, link.Hash)
	}

	var merge *gitsync.Merged
	if w.forgeErr == nil {
		merge, w.forgeErr = w.mergeOf(ctx, link)
	}
	switch {
	case w.forgeErr != nil:
		w.done = w.done || w.last.commit == ""
		w.noteUnreviewed(link)
	case merge == nil:
		w.noteUnreviewed(link)
	case !link.ChangesZones:
		w.ownersMerges = append(w.ownersMerges, *merge)
	default:
		return w.noteMerge(link, *merge)
	}
	return nil
}

// isOlderThanLast is true only after a rewrite of the history, or a pushed merge that made the last commit a second parent.
func (w *walk) isOlderThanLast(link gitsync.Link) (bool, error) {
	if !w.lastIsFetched {
		// Git keeps whole seconds, so an older commit can have the same time.
		return !link.Time.After(w.last.time), nil
	}
	return w.gate.answers.isAncestor(w.gate.history, link.Hash, w.last.commit)
}

func (w *walk) noteUnreviewed(link gitsync.Link) {
	v := &w.verdict
	if v.commit != "" {
		return // it has been brought along
	}
	if link.ChangesZones {
		v.later = append(v.later, link.Hash)
		w.ownersMerges = nil
	}
	if len(v.refused) > 0 {
		return
	}
	v.unreviewed = append(v.unreviewed, link.Commit)
	if !w.gate.answers.isSettled(link) {
		v.unsettled = len(v.unreviewed)
	}
}

func (w *walk) noteMerge(link gitsync.Link, merge gitsync.Merged) error {
	v := &w.verdict
	if v.commit != "" {
		v.merged = appendOnce(v.merged, merge)
		return nil
	}
	usable, err := w.usable(merge.Commit)
	if err != nil {
		return err
	}
	if !usable {
		v.refused, v.later = appendOnce(v.refused, merge), append(v.later, link.Hash)
		w.ownersMerges = nil
		return nil
	}
	v.commit = merge.Commit
	w.takeOwnersMerges()
	v.merged = appendOnce(v.merged, merge)
	// With no earlier commit to go on from, the older merges are history, and are not told anything.
	goesOn := w.lastIsFetched || w.gate.listsAll && !w.last.time.IsZero()
	w.done = w.done || !goesOn
	return nil
}

// takeOwnersMerges moves the commit in force up to the merges that change only CODEOWNERS, and so have the same zone files.
func (w *walk) takeOwnersMerges() {
	if len(w.ownersMerges) > 0 {
		w.verdict.commit, w.verdict.merged = w.ownersMerges[0].Commit, w.ownersMerges
	}
}

func appendOnce(merges []gitsync.Merged, merge gitsync.Merged) []gitsync.Merged {
	if slices.ContainsFunc(merges, func(other gitsync.Merged) bool { return other.Number == merge.Number }) {
		return merges
	}
	return append(merges, merge)
}

// mergeOf returns the merge that produced the commit that is being visited, or nil.
func (w *walk) mergeOf(ctx context.Context, link gitsync.Link) (*gitsync.Merged, error) {
	merge, err := w.gate.answers.endingIn(ctx, link, w.questions)
	if merge == nil && err == nil && link.ChangesZones {
		merge, err = w.rebaseAround(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("find the pull request of %s: %w", link.Hash.Short(), err)
	}
	return merge, nil
}

// rebaseAround returns the rebase merge that has the visited commit, and that ended in a later one. That can only be the nearest
// merge above it, with nothing but plain commits in between.
func (w *walk) rebaseAround(ctx context.Context) (*gitsync.Merged, error) {
	var subjects []string
	for _, above := range slices.Backward(w.line) {
		if len(above.Parents) > 1 {
			break
		}
		subjects = append(subjects, above.Subject)
		merge := w.gate.answers.known(above.Hash)
		if merge == nil {
			continue
		}
		if above.ChangesZones {
			return nil, nil // that merge brings it along in any case
		}
		contents, err := w.gate.answers.contentsOf(ctx, *merge)
		if err != nil || !contents.include(w.gate.dir, subjects) {
			return nil, err
		}
		return merge, nil
	}
	return nil, nil
}

// before returns a commit that has the zone files as they were before the merge that last changed them, or "" if that
// cannot be told. merged holds the merges that are known. If the forge cannot list the commits of a rebase, only the last is undone.
func (g *gate) before(ctx context.Context, commit gitsync.Hash, merged []gitsync.Merged) gitsync.Hash {
	var line []gitsync.Link
	var contents pullContents
	for changed := false; commit != ""; commit = firstParent(line[len(line)-1]) {
		link, err := g.history.Link(commit)
		if err != nil {
			return ""
		}
		i := slices.IndexFunc(merged, func(merge gitsync.Merged) bool { return merge.Commit == commit })
		if i >= 0 && !changed {
			line = nil
			contents, err = g.answers.contentsOf(ctx, merged[i])
		}
		if err != nil {
			return ""
		}
		line = append(line, link)
		if changed && (g.answers.known(commit) != nil || !contents.wereRebasedAs(line)) {
			break
		}
		changed = changed || link.ChangesZones
	}
	return commit
}
