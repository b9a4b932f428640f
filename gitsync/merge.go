package gitsync

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/gitsync/internal/store"
)

// maxBaseMerges bounds the work on a history that is tangled on purpose.
const maxBaseMerges = 64

// ErrUnmergeable is wrapped by the error for a head that shares no history with the branch, or too
// tangled a one. Trying again will not help.
var ErrUnmergeable = errors.New("cannot be merged")

// Merge is a pull request as merged onto the branch. Its Commit is the head.
type Merge struct {
	// Snapshot keeps the tip's version of a file that conflicts.
	Snapshot
	// Touched lists the zone files that differ from the tip's, deleted ones too, or that conflict. It is sorted.
	Touched []string
	// Conflicts lists the zone files and CODEOWNERS files that conflict. It is sorted.
	Conflicts []string
}

// Merge returns what `git merge` of head into tip would give for the directory and CODEOWNERS. Where
// Git's answer rests on a close guess, as among several similar renamed files, it reports a conflict.
func (r *Repo) Merge(tip, head Hash) (Merge, error) {
	defer r.keep(tip)()
	defer r.keep(head)()
	ours, err := r.commit(tip)
	if err != nil {
		return Merge{}, err
	}
	theirs, err := r.commit(head)
	if err != nil {
		return Merge{}, err
	}
	bases, err := r.mergeBases([]*store.Commit{ours}, theirs)
	if err != nil {
		return Merge{}, err
	}
	if len(bases) == 0 {
		return Merge{}, fmt.Errorf("%s %w: it has no history in common with %s", head.Short(), ErrUnmergeable, r.branch)
	}
	budget := maxBaseMerges
	base, err := r.joinBases(bases, &budget)
	if err != nil {
		return Merge{}, err
	}
	before := view{tree: ours.Tree}
	after, err := r.mergeViews(base, before, view{tree: theirs.Tree})
	if err != nil {
		return Merge{}, err
	}

	var merge Merge
	for _, name := range slices.Sorted(maps.Keys(after.edits)) {
		old, err := r.fileAt(before, name)
		if err != nil {
			return Merge{}, err
		}
		e := after.edits[name]
		zoneFile := r.isZoneFile(name, old) || r.isZoneFile(name, e)
		if zoneFile && (e.conflicted || !readsAlike(e.Entry, old.Entry)) {
			merge.Touched = append(merge.Touched, name)
		}
		if e.conflicted {
			after.edits[name] = old
			if zoneFile || r.leadsToDir(name) || slices.Contains(codeOwnersPaths, name) {
				merge.Conflicts = append(merge.Conflicts, name)
			}
		}
	}
	merge.Snapshot, err = r.snapshot(head, after)
	if err != nil {
		return Merge{}, err
	}
	return merge, nil
}

// joinBases merges several merge bases into one, as Git does when two branches have merged each other. With no
// base it returns an empty view.
func (r *Repo) joinBases(bases []*store.Commit, budget *int) (view, error) {
	if len(bases) == 0 {
		return view{}, nil
	}
	joined := view{tree: bases[0].Tree}
	for i := 1; i < len(bases); i++ {
		*budget--
		if *budget < 0 {
			return view{}, fmt.Errorf("the head %w: it has too many merge bases; rebase it", ErrUnmergeable)
		}
		older, err := r.mergeBases(bases[:i], bases[i])
		if err != nil {
			return view{}, err
		}
		base, err := r.joinBases(older, budget)
		if err != nil {
			return view{}, err
		}
		joined, err = r.mergeViews(base, joined, view{tree: bases[i].Tree})
		if err != nil {
			return view{}, err
		}
	}
	return joined, nil
}
