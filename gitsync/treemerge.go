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
)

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
		s.changes, err = r.changes(base, s.view)
		if err != nil {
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
	return view{tree: ours.tree, edits: m.edits}, nil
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
	m.conflicts = append(m.conflicts, slices.Concat([]string{name}, ourMove.to, theirMove.to)...)
	return nil
}

func (s side) changed(name string) bool {
	_, ok := s.changes[name]
	return ok
}

// mergedText is the result of merging one file. Its data is nil if the edits conflict.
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
	result.Mode = ours.Mode
	if ours.Mode == base.Mode {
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
			texts[i], err = r.content(e)
			if err != nil {
				return mergedText{}, 0, err
			}
		}
		data, clean := linemerge.Merge(texts[0], texts[1], texts[2])
		if !clean {
			return mergedText{}, 0, nil
		}
		return mergedText{hash: plumbing.ComputeHash(plumbing.BlobObject, data), data: data}, cap(data), nil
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
				moved[dir], err = m.folderMoves(other, dir)
				if err != nil {
					return err
				}
			}
			// Git would move the added file to the folder's new place, which may be inside the zones directory.
			for _, to := range moved[dir] {
				m.conflicts = append(m.conflicts, name, path.Join(to, name[len(dir)+1:]))
			}
		}
	}
	return nil
}

// folderMoves lists where s may have moved a folder.
func (m *treeMerge) folderMoves(s side, dir string) ([]string, error) {
	// A folder that still exists was not moved. If the view has edits, its stored tree cannot show that, so the
	// folder is assumed to be gone.
	if len(s.edits) == 0 {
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
