package gitsync

import (
	"bytes"
	"errors"
	"hash/maphash"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
)

// Git takes a deleted file and an added one for a rename if they are at least 50% alike. Our measure may differ a
// little from Git's, so a score between these two bounds counts as undecided, and the merge reports a conflict.
const (
	maybeAlike  = 0.45
	surelyAlike = 0.55

	// maxRenameWork bounds the search for renames on one side of a merge. It is roughly the bytes compared.
	maxRenameWork = 64 << 20
	// maxRenameHints is how many added paths are reported as conflicts when maxRenameWork is used up.
	maxRenameHints = 16
)

var errRenameWork = errors.New("too much to compare")

// renames tells where one side of a merge moved the files it deleted.
type renames struct {
	repo           *Repo
	changes        map[string]change
	added, deleted []string // sorted
	chunks         map[plumbing.Hash]chunks
	seed           maphash.Seed
	work           int
}

// move lists the paths to which a file may have been renamed. If sure is true, there is exactly one.
type move struct {
	to   []string
	sure bool
}

func newRenames(repo *Repo, changes map[string]change) *renames {
	r := &renames{repo: repo, changes: changes, chunks: map[plumbing.Hash]chunks{}, seed: maphash.MakeSeed()}
	for name, c := range changes {
		if c.adds() {
			r.added = append(r.added, name)
		}
		if c.deletes() {
			r.deleted = append(r.deleted, name)
		}
	}
	slices.Sort(r.added)
	slices.Sort(r.deleted)
	return r
}

func (r *renames) find(name string) (move, error) {
	if !r.changes[name].deletes() || len(r.added) == 0 {
		return move{}, nil
	}
	// Git pairs equal files first.
	m, err := r.match(name, r.equal)
	if err == nil && !m.sure {
		m, err = r.match(name, r.likeness)
	}
	if errors.Is(err, errRenameWork) {
		return move{to: r.added[:min(len(r.added), maxRenameHints)]}, nil
	}
	return m, err
}

// match finds the added files that resemble a deleted one. The move is sure only if there is one such file, and no
// other deleted file resembles it too.
func (r *renames) match(name string, score func(a, b entry) (float64, error)) (move, error) {
	var m move
	for _, target := range r.added {
		s, err := score(r.changes[name].before, r.changes[target].after)
		if err != nil {
			return move{}, err
		}
		if s >= maybeAlike {
			m = move{to: append(m.to, target), sure: len(m.to) == 0 && s >= surelyAlike}
		}
	}
	for _, rival := range r.deleted {
		if !m.sure {
			break
		}
		s, err := score(r.changes[rival].before, r.changes[m.to[0]].after)
		if err != nil {
			return move{}, err
		}
		m.sure = rival == name || s < maybeAlike
	}
	return m, nil
}

func (r *renames) spend(work int) error {
	r.work += work
	if r.work > maxRenameWork {
		return errRenameWork
	}
	return nil
}

var emptyBlob = plumbing.ComputeHash(plumbing.BlobObject, nil)

// equal scores 1 for files with the same content and 0 for others. Empty files score 0, because Git does not
// follow their renames in a merge. The content of a conflicted file is not known, so it scores as undecided.
func (r *renames) equal(a, b entry) (float64, error) {
	err := r.spend(16)
	switch {
	case a.conflicted || b.conflicted:
		return maybeAlike, err
	case a.Hash == b.Hash && a.Hash != emptyBlob && a.IsRegular() == b.IsRegular():
		return 1, err
	}
	return 0, err
}

// likeness is the share of the larger file that both have.
func (r *renames) likeness(a, b entry) (float64, error) {
	if s, err := r.equal(a, b); s > 0 || err != nil || !a.IsRegular() || !b.IsRegular() {
		return s, err
	}
	var cut [2]chunks
	for i, e := range []entry{a, b} {
		var err error
		cut[i], err = r.cut(e)
		if tooLarge(err) {
			return maybeAlike, nil
		}
		if err != nil {
			return 0, err
		}
	}
	shared := 0
	for chunk, size := range cut[0].sizes {
		shared += min(size, cut[1].sizes[chunk])
	}
	return float64(shared) / float64(max(cut[0].total, cut[1].total, 1)), r.spend(4 * len(cut[0].sizes))
}

// chunks counts a file's bytes by line, with long lines in pieces, as Git does.
type chunks struct {
	sizes map[uint64]int
	total int
}

func (r *renames) cut(e entry) (chunks, error) {
	if c, ok := r.chunks[e.Hash]; ok {
		return c, nil
	}
	data, err := r.repo.content(e)
	if err != nil {
		return chunks{}, err
	}
	if err := r.spend(len(data)); err != nil {
		return chunks{}, err
	}
	c := chunks{map[uint64]int{}, len(data)}
	for line := range bytes.Lines(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) {
		for piece := range slices.Chunk(line, 64) {
			c.sizes[maphash.Bytes(r.seed, piece)] += len(piece)
		}
	}
	r.chunks[e.Hash] = c
	return c, nil
}
