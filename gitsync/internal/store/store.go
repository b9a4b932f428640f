// Package store keeps Git objects in packs on disk, and checks each one that it reads.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/memo"
	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// ErrDamaged is wrapped by the error for an object that is missing from the cache or unreadable in it.
var ErrDamaged = errors.New("the Git cache is damaged, and the next fetch replaces it")

// basesSize is how many bytes of objects are kept for the deltas against them.
const basesSize = 4 << 20

// Store is safe for concurrent use, but Add and Replace, which write the clone of the branch, must not overlap.
type Store struct {
	dir     string
	bounds  bounds
	damaged atomic.Bool

	// held is read-locked by each Hold, and locked while a compacted clone takes the place of the old one. It is taken
	// before any other lock.
	held sync.RWMutex

	mu sync.Mutex
	// packs are those of the branch. The first is the one that the clone began with, or was last compacted into.
	packs []*branchPack

	pulls pullPacks

	bases   pack.Bases
	commits *memo.Cache[plumbing.Hash, *Commit]
	trees   *memo.Cache[plumbing.Hash, Tree]
	blobs   *memo.Cache[plumbing.Hash, []byte]
}

// Open uses dir, and creates it if need be.
func Open(dir string) (*Store, error) {
	s := &Store{
		dir:     dir,
		bounds:  cloneBounds,
		pulls:   pullPacks{room: pullRoom},
		bases:   pack.NewBases(basesSize),
		commits: memo.New[plumbing.Hash, *Commit](32 << 20),
		trees:   memo.New[plumbing.Hash, Tree](8 << 20),
		blobs:   memo.New[plumbing.Hash, []byte](128 << 20),
	}
	if _, err := os.Stat(s.clone()); errors.Is(err, fs.ErrNotExist) {
		// If a swap was interrupted, the clone may still be under the other name.
		_ = os.Rename(s.oldClone(), s.clone())
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Earlier versions made a new clone in "draft".
	if err := errors.Join(os.RemoveAll(s.scratch()), os.RemoveAll(s.oldClone()), os.RemoveAll(filepath.Join(dir, "draft"))); err != nil {
		return nil, err
	}
	var err error
	s.packs, err = openClone(s.clone(), s.bases)
	s.damaged.Store(err != nil)
	return s, nil
}

func (s *Store) clone() string    { return filepath.Join(s.dir, "clone") }
func (s *Store) oldClone() string { return filepath.Join(s.dir, "old") }

// scratch is the folder for what does not outlast the process: packs under way, and pull requests.
func (s *Store) scratch() string { return filepath.Join(s.dir, "scratch") }

// Close releases the open packs, and drops the pull requests. No download may be under way.
func (s *Store) Close() error {
	s.pulls.drop(func(*pullPack) bool { return true })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closePacks()
	return os.RemoveAll(s.scratch())
}

// closePacks needs the lock.
func (s *Store) closePacks() {
	for _, p := range s.packs {
		p.close()
	}
	s.packs = nil
}

func (s *Store) branchPacks() []*branchPack {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.packs)
}

// Damaged reports whether a read has failed since the last Replace.
func (s *Store) Damaged() bool { return s.damaged.Load() }

func (s *Store) noteDamage(what string, err error) error {
	s.damaged.Store(true)
	return fmt.Errorf("%w: %s: %w", ErrDamaged, what, err)
}

// Add saves one more pack of the branch. Reads go on meanwhile.
func (s *Store) Add(stream pack.Stream) error {
	return s.receive(stream, func(a arrival) error { return s.install(a, nil) })
}

// install adds a pack to the clone, and then removes the superseded ones, all of whose objects it has.
func (s *Store) install(a arrival, superseded []*branchPack) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A pack is named for its content, so the clone may have this very one.
	path := packPath(s.clone(), a.checksum)
	if !slices.ContainsFunc(s.packs, func(p *branchPack) bool { return p.path == path }) {
		if err := a.moveInto(s.clone()); err != nil {
			return err
		}
		p, err := openPack(path, s.bases)
		if err != nil {
			return err
		}
		s.packs = append(s.packs, p)
	}
	var err error
	for _, old := range superseded {
		if old.path != path {
			s.packs = slices.DeleteFunc(s.packs, func(p *branchPack) bool { return p == old })
			err = errors.Join(err, old.remove())
		}
	}
	return err
}

// Replace mends a damaged store: it makes a pack the only one of the branch. The others are dropped only once it has
// arrived whole. So are all pull requests, as the damage may be in one of them.
func (s *Store) Replace(stream pack.Stream) error {
	return s.receive(stream, func(a arrival) error {
		draft := filepath.Join(a.dir, "draft")
		if err := a.moveInto(draft); err != nil {
			return err
		}
		s.damaged.Store(false)
		err := s.swap(draft, func(*pullPack) bool { return true })
		if err != nil {
			s.damaged.Store(true)
		}
		return err
	})
}

// swap makes draft the clone, and then drops the pull requests that are unwanted.
func (s *Store) swap(draft string, unwanted func(*pullPack) bool) error {
	if err := os.RemoveAll(s.oldClone()); err != nil {
		return err
	}
	if err := s.renameClone(draft); err != nil {
		return err
	}
	s.pulls.drop(unwanted)
	return os.RemoveAll(s.oldClone())
}

// renameClone moves the clone aside and draft into its place, and opens that.
func (s *Store) renameClone(draft string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closePacks()
	err := os.Rename(s.clone(), s.oldClone())
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.Rename(draft, s.clone())
		if err != nil {
			err = errors.Join(err, os.Rename(s.oldClone(), s.clone()))
		}
	}
	packs, openErr := openClone(s.clone(), s.bases)
	s.packs = packs
	if openErr != nil {
		return errors.Join(err, s.noteDamage("the new clone", openErr))
	}
	return err
}

// Has reports whether the object is on disk. If it is a commit, so is everything reachable from it, unless the cache is
// damaged.
func (s *Store) Has(hash plumbing.Hash) bool {
	if s.OnBranch(hash) {
		return true
	}
	p, release := s.pulls.use(hash)
	release()
	return p != nil
}

// OnBranch is Has for the clone of the branch alone.
func (s *Store) OnBranch(hash plumbing.Hash) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.packs {
		_, found, err := p.index.Find(hash)
		if err != nil {
			s.damaged.Store(true)
		}
		if found {
			return true
		}
	}
	return false
}

// read returns the content of an object that should be in the store, so that its absence counts as damage. An object
// that is too large or of the wrong kind is refused, but the cache is not damaged.
func (s *Store) read(kind plumbing.ObjectType, hash plumbing.Hash, limit int64) ([]byte, error) {
	object, err := s.find(hash, limit)
	if err != nil {
		return nil, err
	}
	if err := checkObject(object, kind, hash, limit); err != nil {
		return nil, err
	}
	return object.Data, nil
}

func checkObject(object pack.Object, kind plumbing.ObjectType, hash plumbing.Hash, limit int64) error {
	switch {
	case object.Size > limit:
		return TooLargeError{Size: object.Size, Limit: limit}
	case object.Kind != kind:
		return fmt.Errorf("object %s is a %s, not a %s", hash, object.Kind, kind)
	}
	return nil
}

// find looks on the branch first, so that reading the branch takes no longer however many pull requests there are.
func (s *Store) find(hash plumbing.Hash, limit int64) (pack.Object, error) {
	object, err := s.readBranch(hash, limit)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		p, release := s.pulls.use(hash)
		defer release()
		if p != nil {
			return s.pulls.read(p, hash, limit, s.bases)
		}
		// A fetch may have brought it this moment.
		object, err = s.readBranch(hash, limit)
	}
	if err != nil {
		return pack.Object{}, s.noteDamage("object "+hash.String(), err)
	}
	return object, nil
}

func (s *Store) readBranch(hash plumbing.Hash, limit int64) (pack.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := make([]*pack.Reader, len(s.packs))
	for i, p := range s.packs {
		readers[i] = p.reader
	}
	object, _, err := readFrom(readers, hash, limit)
	return object, err
}

// readFrom reads an object from the first pack that has it, and returns that too.
func readFrom(readers []*pack.Reader, hash plumbing.Hash, limit int64) (pack.Object, *pack.Reader, error) {
	for _, reader := range readers {
		object, err := reader.Read(hash, limit)
		if !errors.Is(err, plumbing.ErrObjectNotFound) {
			return object, reader, err
		}
	}
	return pack.Object{}, nil, plumbing.ErrObjectNotFound
}
