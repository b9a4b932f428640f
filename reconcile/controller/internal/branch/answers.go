package branch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
)

// How long "no pull request" must have held before a commit is called a direct push. The forge's link from a commit to
// its pull request can be minutes late. Its list of merges is not, but the branch moves a moment before that does.
const (
	settleWithList    = 10 * time.Second
	settleWithoutList = 3 * time.Minute
	// A commit with two parents is hardly ever pushed directly.
	settleForMergeCommit = 5 * time.Minute
)

// listOverlap is how far each listing of merges reaches back before the last one, for clocks that differ and late entries.
const listOverlap = 15 * time.Minute

// answers remembers what the forge has said, and decides when to ask again. A merge is final. "No pull request" never is:
// it is asked again, ever less often.
type answers struct {
	forge gitsync.Forge

	byCommit map[gitsync.Hash]*answer
	// listed holds the merges that the forge has listed, by the commit that they ended in, which a stack shares.
	// The list is whole from listedFrom, and was last read at listedAt.
	listed               map[gitsync.Hash][]gitsync.Merged
	listedFrom, listedAt time.Time
	contents             map[int]pullContents
	// walks counts the walks, and listedIn is the one that last read the list.
	walks, listedIn int
}

type answer struct {
	merge                 *gitsync.Merged
	firstAsked, lastAsked time.Time
	// atStart is true if the commit was there at the first walk, so that it may be much older than firstAsked.
	atStart bool
	// isAncestor says whether the commit is an ancestor of descendant.
	descendant gitsync.Hash
	isAncestor bool
	visitedIn  int
}

func newAnswers(forge gitsync.Forge) *answers {
	return &answers{forge: forge, byCommit: map[gitsync.Hash]*answer{}, listed: map[gitsync.Hash][]gitsync.Merged{}, contents: map[int]pullContents{}}
}

func (a *answers) beginWalk() { a.walks++ }

func (a *answers) about(commit gitsync.Hash) *answer {
	if a.byCommit[commit] == nil {
		a.byCommit[commit] = &answer{atStart: a.walks == 1}
	}
	a.byCommit[commit].visitedIn = a.walks
	return a.byCommit[commit]
}

// forgetUnvisited drops what the last walk did not need.
func (a *answers) forgetUnvisited() {
	maps.DeleteFunc(a.byCommit, func(_ gitsync.Hash, known *answer) bool { return known.visitedIn != a.walks })
	if len(a.byCommit) == 0 {
		clear(a.listed)
		clear(a.contents)
		a.listedFrom, a.listedAt = time.Time{}, time.Time{}
	}
}

// isAncestor fails if the clone no longer has newer.
func (a *answers) isAncestor(history gitsync.History, older, newer gitsync.Hash) (bool, error) {
	known := a.about(older)
	if known.descendant != newer {
		isAncestor, err := history.IsAncestor(older, newer)
		if err == nil && !isAncestor {
			// "No" is also the answer once tidying has dropped newer, and an older merge would then pass for a later one.
			_, err = history.Link(newer)
		}
		if err != nil {
			return false, err
		}
		known.descendant, known.isAncestor = newer, isAncestor
	}
	return known.isAncestor, nil
}

// known returns the merge that is known to have ended in the commit, or nil. It asks nothing.
func (a *answers) known(commit gitsync.Hash) *gitsync.Merged {
	if merges := a.listed[commit]; len(merges) > 0 {
		return &merges[0]
	}
	if known := a.byCommit[commit]; known != nil {
		return known.merge
	}
	return nil
}

// withStack adds to the merges the other pull requests that were merged by the same commits.
func (a *answers) withStack(merges []gitsync.Merged) []gitsync.Merged {
	var all []gitsync.Merged
	for _, merge := range merges {
		for _, member := range append([]gitsync.Merged{merge}, a.listed[merge.Commit]...) {
			all = appendOnce(all, member)
		}
	}
	return all
}

// endingIn returns the merge that ended in the commit, or nil. depth is 1 for the newest commit that is asked about.
func (a *answers) endingIn(ctx context.Context, link gitsync.Link, depth int) (*gitsync.Merged, error) {
	known := a.about(link.Hash)
	if merge := a.known(link.Hash); merge != nil {
		return merge, nil
	}
	if now := time.Now(); known.isDue(now, depth) {
		pull, err := a.forge.MergedPull(ctx, link.Hash)
		if err != nil {
			return nil, err
		}
		known.lastAsked = now
		if known.firstAsked.IsZero() {
			known.firstAsked = now
		}
		if pull != nil {
			known.merge = &gitsync.Merged{Pull: *pull, Commit: link.Hash}
		}
	}
	// The list is read for a merge that was found too, since it may be one of a stack.
	err := a.list(ctx, link.Time)
	if merge := a.known(link.Hash); merge != nil {
		return merge, nil
	}
	return nil, err
}

// isDue spaces the questions about a commit by how long they have gone unanswered. The newest few commits matter most.
func (a *answer) isDue(now time.Time, depth int) bool {
	const newest = 5
	age := a.lastAsked.Sub(a.firstAsked)
	pause := min(age/4, 5*time.Minute)
	if depth > newest {
		pause = min(max(age, time.Minute), time.Hour)
	}
	return now.Sub(a.lastAsked) >= pause
}

// list reads the forge's list of merges back to a commit's time. Within one walk, it does so again only to reach further back.
func (a *answers) list(ctx context.Context, committed time.Time) error {
	lister, ok := a.forge.(gitsync.MergeLister)
	reaches := !a.listedAt.IsZero() && !committed.Before(a.listedFrom)
	if !ok || reaches && a.listedIn == a.walks {
		return nil
	}
	now := time.Now()
	since := a.listedAt.Add(-listOverlap)
	if !reaches {
		// Twice as far as is needed, so that a walk over many old commits makes few requests.
		since = committed.Add(-max(listOverlap, now.Sub(committed)))
	}
	merges, err := lister.RecentMerges(ctx, since)
	if err != nil {
		return err
	}
	for _, merge := range merges {
		a.listed[merge.Commit] = appendOnce(a.listed[merge.Commit], merge)
	}
	a.listedAt, a.listedIn = now, a.walks
	if !reaches {
		a.listedFrom = since
	}
	return nil
}

// isSettled reports whether "no pull request" has held for long enough to be believed.
func (a *answers) isSettled(link gitsync.Link) bool {
	known := a.about(link.Hash)
	wait, heldUntil := settleWithoutList, known.lastAsked
	if !a.listedAt.IsZero() {
		wait, heldUntil = settleWithList, a.listedAt
	}
	if len(link.Parents) > 1 {
		wait = settleForMergeCommit
	}
	heldFrom := known.firstAsked
	if known.atStart && link.Time.Before(heldFrom) {
		heldFrom = link.Time
	}
	return !known.firstAsked.IsZero() && heldUntil.Sub(heldFrom) >= wait
}

// pullContents is what the forge can say of a merged pull request.
type pullContents struct {
	paths, subjects           []string
	pathsKnown, subjectsKnown bool
}

func (a *answers) contentsOf(ctx context.Context, merge gitsync.Merged) (pullContents, error) {
	inspector, ok := a.forge.(gitsync.PullInspector)
	contents, asked := a.contents[merge.Number]
	if asked || !ok {
		return contents, nil
	}
	var err error
	contents.paths, contents.pathsKnown, err = inspector.ChangedPaths(ctx, merge.Pull)
	if err != nil {
		return pullContents{}, err
	}
	contents.subjects, contents.subjectsKnown, err = inspector.CommitSubjects(ctx, merge.Pull)
	if err != nil {
		return pullContents{}, err
	}
	a.contents[merge.Number] = contents
	return contents, nil
}

// include reports whether the pull request changes the zone files in dir and has commits with these subjects, as far as
// the forge can say. If it can say neither, the answer is no.
func (c pullContents) include(dir string, subjects []string) bool {
	if c.pathsKnown && !slices.ContainsFunc(c.paths, func(path string) bool { return gitsync.MayChangeZones(dir, path) }) {
		return false
	}
	if !c.subjectsKnown {
		return c.pathsKnown
	}
	return c.haveSubjects(subjects)
}

// wereRebasedAs reports whether the commits can all be the pull request's own, as a rebase merge put them on the branch.
func (c pullContents) wereRebasedAs(line []gitsync.Link) bool {
	var subjects []string
	for _, link := range line {
		if len(link.Parents) > 1 {
			return false
		}
		subjects = append(subjects, link.Subject)
	}
	return c.haveSubjects(subjects)
}

func (c pullContents) haveSubjects(subjects []string) bool {
	unmatched := map[string]int{}
	for _, subject := range c.subjects {
		unmatched[subject]++
	}
	for _, subject := range subjects {
		if unmatched[subject] == 0 {
			return false
		}
		unmatched[subject]--
	}
	return true
}
