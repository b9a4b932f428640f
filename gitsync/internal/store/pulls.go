package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// The packs of pull requests are kept apart from the clone of the branch. Each has everything that its head needs
// beyond one commit of the branch, its base. Neither the branch nor another pull request depends on it, so it can be
// dropped at any time that nobody is reading it.

// usage is what some packs take: disk for their bytes, memory for their objects, and time in a search for their number.
type usage struct{ packs, bytes, objects int64 }

// pullRoom bounds all packs of pull requests together. Past it, the least recently used ones are dropped.
var pullRoom = usage{packs: 512, bytes: 512 << 20, objects: 500_000}

type pullPack struct {
	path           string
	base           plumbing.Hash // zero if the pack has the whole history
	bytes, objects int64
	// index is in memory, so that a search through all packs needs no open files.
	index *pack.Index
	// users and used are guarded by pullPacks.mu.
	users int
	used  time.Time
}

func (p *pullPack) has(hash plumbing.Hash) bool {
	_, found, err := p.index.Find(hash)
	return err == nil && found
}

type pullPacks struct {
	room usage

	mu    sync.Mutex  // may be held while Store.mu is taken, but not the other way round
	packs []*pullPack // least recently used first
	added int
}

// AddPull saves the pack that brings head, given base, which is a commit of the branch or zero. Calls may overlap
// with each other and with everything else.
func (s *Store) AddPull(stream pack.Stream, head, base plumbing.Hash) error {
	return s.receive(stream, func(a arrival) error {
		data, err := os.ReadFile(a.indexFile())
		if err != nil {
			return err
		}
		index, err := pack.OpenIndex(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return err
		}
		p := &pullPack{base: base, bytes: a.size, objects: index.Count(), index: index, used: time.Now()}
		if !p.has(head) && !s.OnBranch(head) {
			return fmt.Errorf("the server did not send commit %s", head)
		}
		s.pulls.mu.Lock()
		defer s.pulls.mu.Unlock()
		if !s.hasBaseOf(p) {
			return errors.New("the branch was rewritten during the download")
		}
		s.pulls.added++
		p.path = filepath.Join(s.scratch(), fmt.Sprintf("pull-%d.pack", s.pulls.added))
		if err := os.Rename(a.packFile(), p.path); err != nil {
			return err
		}
		s.pulls.makeRoom(p)
		s.pulls.packs = append(s.pulls.packs, p)
		return nil
	})
}

// Check downloads a pack only to learn whether it is within its limits.
func (s *Store) Check(stream pack.Stream) error {
	return s.receive(stream, func(arrival) error { return nil })
}

func (s *Store) hasBaseOf(p *pullPack) bool { return p.base.IsZero() || s.OnBranch(p.base) }

// Keep stops a commit, and all that it needs, from being dropped until release is called. It includes a Hold.
func (s *Store) Keep(commit plumbing.Hash) (release func()) {
	releaseClone := s.Hold()
	if s.OnBranch(commit) {
		return releaseClone
	}
	_, releasePull := s.pulls.use(commit)
	return func() {
		releasePull()
		releaseClone()
	}
}

// DropPullsUnusedSince drops the pull requests that nobody has read or asked about since then.
func (s *Store) DropPullsUnusedSince(since time.Time) {
	s.pulls.drop(func(p *pullPack) bool { return p.users == 0 && p.used.Before(since) })
}

// use returns a pack that has the object, or nil. The pack is not dropped to make room until release is called.
func (ps *pullPacks) use(hash plumbing.Hash) (_ *pullPack, release func()) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for i, p := range slices.Backward(ps.packs) {
		if !p.has(hash) {
			continue
		}
		ps.packs = append(slices.Delete(ps.packs, i, i+1), p)
		p.users++
		p.used = time.Now()
		return p, func() {
			ps.mu.Lock()
			defer ps.mu.Unlock()
			p.users--
		}
	}
	return nil, func() {}
}

// makeRoom drops packs until the newcomer fits. The caller holds the lock.
func (ps *pullPacks) makeRoom(newcomer *pullPack) {
	total := usage{packs: 1, bytes: newcomer.bytes, objects: newcomer.objects}
	for _, p := range ps.packs {
		total = usage{packs: total.packs + 1, bytes: total.bytes + p.bytes, objects: total.objects + p.objects}
	}
	ps.dropLocked(func(p *pullPack) bool {
		fits := total.packs <= ps.room.packs && total.bytes <= ps.room.bytes && total.objects <= ps.room.objects
		if fits || p.users > 0 {
			return false
		}
		total = usage{packs: total.packs - 1, bytes: total.bytes - p.bytes, objects: total.objects - p.objects}
		return true
	})
}

// drop removes the packs for which unwanted is true. It asks about the least recently used first.
func (ps *pullPacks) drop(unwanted func(*pullPack) bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.dropLocked(unwanted)
}

func (ps *pullPacks) dropLocked(unwanted func(*pullPack) bool) {
	var kept []*pullPack
	for _, p := range ps.packs {
		if unwanted(p) {
			_ = os.Remove(p.path) // What is left goes with the folder, in Close or Open.
		} else {
			kept = append(kept, p)
		}
	}
	ps.packs = kept
}

// read gets an object from a pack. A pack that cannot be read is dropped, so that it is fetched again.
func (ps *pullPacks) read(p *pullPack, hash plumbing.Hash, limit int64, bases pack.Bases) (pack.Object, error) {
	object, err := p.read(hash, limit, bases)
	if err != nil {
		ps.drop(func(other *pullPack) bool { return other == p })
		return pack.Object{}, fmt.Errorf("the cached pull request is damaged, and its next fetch replaces it: object %s: %w", hash, err)
	}
	return object, nil
}

func (p *pullPack) read(hash plumbing.Hash, limit int64, bases pack.Bases) (pack.Object, error) {
	file, err := os.Open(p.path)
	if err != nil {
		return pack.Object{}, err
	}
	defer file.Close()
	return pack.NewReader(io.NewSectionReader(file, 0, p.bytes), p.index, bases).Read(hash, limit)
}
