package gitsync

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/zonegate/zonegate/gitsync/internal/linemerge"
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
		if zoneFile && (e.conflicted || e.Hash != old.Hash || e.IsRegular() != old.IsRegular()) {
			merge.Touched = append(merge.Touched, name)
		}
		if e.conflicted {
			after.edits[name] = old
			if zoneFile || r.leadsToDir(name) || slices.Contains(codeOwnersPaths, name) {
				merge.Conflicts = append(merge.Conflicts, name)
			}
		}
	}
	if merge.Snapshot, err = r.snapshot(head, after); err != nil {
		return Merge{}, err
	}
	return merge, nil
}

// joinBases merges several bases into one, as Git does after a criss-cross. None give an empty view.
func (r *Repo) joinBases(bases []*store.Commit, budget *int) (view, error) {
	if len(bases) == 0 {
		return view{}, nil
	}
	joined := view{tree: bases[0].Tree}
	for i := 1; i < len(bases); i++ {
		if *budget--; *budget < 0 {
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
		if joined, err = r.mergeViews(base, joined, view{tree: bases[i].Tree}); err != nil {
			return view{}, err
		}
	}
	return joined, nil
}

// side is one parent of a merge.
type side struct {
	view
	changes map[string]change
	renames *renames
}

// treeMerge is one three-way merge in progress.
type treeMerge struct {
	repo         *Repo
	ours, theirs side
	edits        map[string]entry // to our view
	conflicts    []string
}

func (r *Repo) mergeViews(base, ours, theirs view) (view, error) {
	m := treeMerge{repo: r, ours: side{view: ours}, theirs: side{view: theirs}, edits: map[string]entry{}}
	for _, s := range []*side{&m.ours, &m.theirs} {
		var err error
		if s.changes, err = r.changes(base, s.view); err != nil {
			return view{}, err
		}
		s.renames = newRenames(r, s.changes)
	}
	maps.Copy(m.edits, ours.edits)
	var contested []string
	for name, c := range m.theirs.changes {
		if _, both := m.ours.changes[name]; both {
			contested = append(contested, name)
		} else {
			m.edits[name] = c.after
		}
	}
	slices.Sort(contested)
	for _, name := range contested {
		if err := m.mergePath(name); err != nil {
			return view{}, fmt.Errorf("merge %s: %w", name, err)
		}
	}
	if err := errors.Join(m.checkFolders(m.ours, m.theirs), m.checkFolders(m.theirs, m.ours)); err != nil {
		return view{}, err
	}
	for _, name := range m.conflicts {
		// The entry is kept only to tell what kind of file conflicts.
		e := m.theirs.changes[name].after
		if !e.Exists() {
			e = m.ours.changes[name].after
		}
		if !e.Exists() {
			e = m.ours.changes[name].before
		}
		if !e.Exists() {
			e.Mode = filemode.Regular
		}
		m.edits[name] = entry{Entry: e.Entry, conflicted: true}
	}
	return view{ours.tree, m.edits}, nil
}

// mergePath decides a path that both sides changed.
func (m *treeMerge) mergePath(name string) error {
	ours, theirs := m.ours.changes[name], m.theirs.changes[name]
	if !ours.deletes() && !theirs.deletes() {
		return m.mergeFile(name, ours.before, ours.after, theirs.after)
	}
	ourMove, err := m.ours.renames.find(name)
	if err != nil {
		return err
	}
	theirMove, err := m.theirs.renames.find(name)
	if err != nil {
		return err
	}
	switch {
	case ours.after.conflicted || theirs.after.conflicted:
	case ours.deletes() && theirs.deletes():
		// Both deleted it, or both moved it to the same place, where their versions meet as additions.
		if len(ourMove.to)+len(theirMove.to) == 0 || ourMove.sure && theirMove.sure && ourMove.to[0] == theirMove.to[0] {
			return nil
		}
	case ourMove.sure && !m.theirs.changed(ourMove.to[0]):
		return m.mergeFile(ourMove.to[0], ours.before, m.ours.changes[ourMove.to[0]].after, theirs.after)
	case theirMove.sure && !m.ours.changed(theirMove.to[0]):
		m.edits[name] = entry{}
		return m.mergeFile(theirMove.to[0], ours.before, ours.after, m.theirs.changes[theirMove.to[0]].after)
	}
	m.conflicts = append(append(append(m.conflicts, name), ourMove.to...), theirMove.to...)
	return nil
}

func (s side) changed(name string) bool {
	_, ok := s.changes[name]
	return ok
}

// mergedText has nil data after a conflict.
type mergedText struct {
	hash plumbing.Hash
	data []byte
}

func (m *treeMerge) mergeFile(name string, base, ours, theirs entry) error {
	if ours.same(theirs) {
		m.edits[name] = ours
		return nil
	}
	for _, e := range []entry{base, ours, theirs} {
		if e.conflicted || !e.IsRegular() {
			m.conflicts = append(m.conflicts, name)
			return nil
		}
	}
	result := ours
	if base.Hash == ours.Hash {
		result = theirs
	} else if base.Hash != theirs.Hash && ours.Hash != theirs.Hash {
		text, err := m.repo.mergeText(base, ours, theirs)
		if err != nil && !tooLarge(err) {
			return err
		}
		if text.data == nil {
			m.conflicts = append(m.conflicts, name)
			return nil
		}
		result.Hash, result.merged = text.hash, text.data
	}
	if result.Mode = ours.Mode; ours.Mode == base.Mode {
		result.Mode = theirs.Mode
	}
	m.edits[name] = result
	return nil
}

func (r *Repo) mergeText(base, ours, theirs entry) (mergedText, error) {
	return r.merged.Load([3]plumbing.Hash{base.Hash, ours.Hash, theirs.Hash}, func() (mergedText, int, error) {
		var texts [3][]byte
		for i, e := range []entry{base, ours, theirs} {
			var err error
			if texts[i], err = r.content(e); err != nil {
				return mergedText{}, 0, err
			}
		}
		data, clean := linemerge.Merge(texts[0], texts[1], texts[2])
		if !clean {
			return mergedText{}, 0, nil
		}
		return mergedText{plumbing.ComputeHash(plumbing.BlobObject, data), data}, cap(data), nil
	})
}

// checkFolders finds the files that s adds where the other side put a file in place of their folder, or
// moved their folder away. Git stops at both.
func (m *treeMerge) checkFolders(s, other side) error {
	moved := map[string][]string{}
	for _, name := range s.renames.added {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if other.changes[dir].after.mayExist() {
				m.conflicts = append(m.conflicts, dir, name)
			}
			if _, known := moved[dir]; !known {
				var err error
				if moved[dir], err = m.folderMoves(other, dir); err != nil {
					return err
				}
			}
			// Git would move the file along, which may take it into the directory.
			for _, to := range moved[dir] {
				m.conflicts = append(m.conflicts, name, path.Join(to, name[len(dir)+1:]))
			}
		}
	}
	return nil
}

// folderMoves lists where s may have moved a folder.
func (m *treeMerge) folderMoves(s side, dir string) ([]string, error) {
	if len(s.edits) == 0 { // otherwise the stored tree does not tell, so assume that the folder is gone
		if e, err := m.repo.lookup(s.tree, dir); err != nil || e.IsDir() {
			return nil, err
		}
	}
	var places []string
	first, _ := slices.BinarySearch(s.renames.deleted, dir+"/")
	for _, name := range s.renames.deleted[first:] {
		if !isUnder(name, dir) || len(places) >= maxRenameHints {
			break
		}
		move, err := s.renames.find(name)
		if err != nil {
			return nil, err
		}
		for _, to := range move.to {
			for range strings.Count(name[len(dir):], "/") {
				to = path.Dir(to)
			}
			if !slices.Contains(places, to) {
				places = append(places, to)
			}
		}
	}
	return places, nil
}
