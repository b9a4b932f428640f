package branch

import (
	"fmt"

	"github.com/zonegate/zonegate/gitsync"
)

// loader parses commits, each once. It belongs to the goroutine that polls.
type loader struct {
	dir    string
	repo   Repository
	loaded map[gitsync.Hash]*Files
	// like is what a new commit most likely has in common with.
	like *Files
	// doubted is the answer of mayBeLive for doubtedOf.
	doubtedOf *Files
	doubted   []*Files
}

// load returns None for "".
func (l *loader) load(commit gitsync.Hash) (*Files, error) {
	if commit == "" {
		return None, nil
	}
	if files := l.loaded[commit]; files != nil {
		return files, nil
	}
	snapshot, err := l.repo.Snapshot(commit)
	if err != nil {
		return nil, fmt.Errorf("cannot read commit %s: %w", commit.Short(), err)
	}
	return l.add(snapshot), nil
}

func (l *loader) add(snapshot gitsync.Snapshot) *Files {
	// Commits with the same zone files share all their zones, so that comparing pointers shows no difference between them.
	like := l.like
	for _, other := range l.loaded {
		if other.sameZoneFiles(&Files{zoneFiles: snapshot.Files}) && !like.sameZoneFiles(other) {
			like = other
		}
	}
	files := Parse(l.dir, snapshot, like)
	l.loaded[snapshot.Commit] = files
	if l.like == None && files.usable() {
		l.like = files
	}
	return files
}

func (l *loader) isUsable(commit gitsync.Hash) (bool, error) {
	files, err := l.load(commit)
	return err == nil && files.usable(), err
}

// keepOnly forgets the commits that the revision does not point to.
func (l *loader) keepOnly(r Revision) {
	whole := l.loaded[r.InForce.Commit]
	clear(l.loaded)
	for _, files := range append([]*Files{whole, r.InForce, r.Tip}, r.Later...) {
		// Files that withhold a part must never pass for those of their commit.
		if files != nil && !files.Withholds() {
			l.loaded[files.Commit] = files
		}
	}
	l.like = r.InForce
	if len(r.Later) > 0 && r.Tip.usable() {
		l.like = r.Tip
	}
}
