package branch

import "github.com/zonegate/zonegate/gitsync"

// In a repository that is mostly about other things, thousands of commits can lie between the tip and the commit in force.
// Each poll walks them. So that it need not read them again, a walk notes each stretch of commits that change
// nothing of ours, and the next walk jumps over it. Commits never change, so a stretch stays true.

// stretch is a run of first parents of which none changes the zone files or CODEOWNERS, and none is the last commit in force.
type stretch struct {
	// oldest has up to maxRebase of its oldest commits, newest first.
	oldest []gitsync.Link
}

// stretches holds those of one walk, by their newest commits.
type stretches struct {
	// last is the commit at which that walk was to end.
	last     gitsync.Hash
	byNewest map[gitsync.Hash]stretch
}

// skipQuiet passes the commits from hash on that change nothing of ours. It returns the first other commit, which
// may be the last one in force, or "" at the end of the history.
func (w *walk) skipQuiet(hash gitsync.Hash) (gitsync.Hash, error) {
	newest := hash
	var passed []gitsync.Link
	for hash != "" && hash != w.last.commit {
		if known, ok := w.earlier.byNewest[hash]; ok {
			passed = keepOldest(append(passed, known.oldest...))
			hash = firstParent(passed[len(passed)-1])
			continue
		}
		link, err := w.gate.history.Link(hash)
		if err != nil {
			return "", err
		}
		if link.ChangesZones || link.ChangesCodeOwners {
			break
		}
		passed = keepOldest(append(passed, link))
		hash = firstParent(link)
	}
	if len(passed) > 0 {
		w.found.byNewest[newest] = stretch{oldest: passed}
	}
	w.line = keepOldest(append(w.line, passed...))
	return hash, nil
}

// keepOldest cuts a line of commits, newest first, to those that a rebase merge around the next one can have.
func keepOldest(line []gitsync.Link) []gitsync.Link { return line[max(0, len(line)-maxRebase):] }
