// Package store keeps Git objects in packs on disk, and checks each one that it reads.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/zonegate/zonegate/gitsync/internal/lru"
	"github.com/zonegate/zonegate/gitsync/internal/memo"
	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// ErrDamaged is wrapped by the error for an object that is missing from the cache or unreadable in it.
var ErrDamaged = errors.New("the Git cache is damaged, and the next fetch replaces it")

// maxFound is how many answers of OnBranch are remembered.
const maxFound = 100_000

// Store is safe for concurrent use, but Add and Replace, which write the clone of the branch, must not overlap.
type Store struct {
	dir     string
	damaged atomic.Bool

	mu      sync.Mutex // go-git's storage is not safe even for concurrent reads
	objects *filesystem.ObjectStorage
	// found has objects that OnBranch has found in this clone. Each look-up by go-git costs a system call.
	found *lru.Cache[plumbing.Hash, struct{}]

	pulls pullPacks

	commits *memo.Cache[plumbing.Hash, *Commit]
	trees   *memo.Cache[plumbing.Hash, Tree]
	blobs   *memo.Cache[plumbing.Hash, []byte]
}

// Open uses dir, and creates it if need be.
func Open(dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, "clone")); errors.Is(err, fs.ErrNotExist) {
		// If a Replace was interrupted, the clone may still be under the name "old".
		_ = os.Rename(filepath.Join(dir, "old"), filepath.Join(dir, "clone"))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Store{
		dir:     dir,
		found:   lru.New[plumbing.Hash, struct{}](maxFound),
		pulls:   pullPacks{room: pullRoom, deltaBases: cache.NewObjectLRU(16 * cache.MiByte)},
		commits: memo.New[plumbing.Hash, *Commit](32 << 20),
		trees:   memo.New[plumbing.Hash, Tree](16 << 20),
		blobs:   memo.New[plumbing.Hash, []byte](128 << 20),
	}
	if err := os.RemoveAll(s.scratch()); err != nil {
		return nil, err
	}
	s.reopen()
	return s, nil
}

func (s *Store) clone() string { return filepath.Join(s.dir, "clone") }

// scratch is the folder for what does not outlast the process: downloads under way, and pull requests.
func (s *Store) scratch() string { return filepath.Join(s.dir, "scratch") }

func (s *Store) reopen() {
	if s.objects != nil {
		_ = s.objects.Close() // only read from
	}
	dir := dotgit.NewWithOptions(osfs.New(s.clone()), dotgit.Options{KeepDescriptors: true})
	s.objects = filesystem.NewObjectStorageWithOptions(dir, cache.NewObjectLRU(16*cache.MiByte),
		filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: 1 << 20})
}

// Close releases the open packs, and drops the pull requests. No download may be under way.
func (s *Store) Close() error {
	s.pulls.drop(func(*pullPack) bool { return true })
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.objects.Close(), os.RemoveAll(s.scratch()))
}

// Damaged reports whether a read has failed since the last Replace.
func (s *Store) Damaged() bool { return s.damaged.Load() }

// Add saves one more pack of the branch. Reads go on meanwhile.
func (s *Store) Add(stream pack.Stream) error {
	if err := s.receive(stream, func(a arrival) error { return a.moveInto(s.clone()) }); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopen()
	return nil
}

// Replace makes a pack the only one of the branch. The others are dropped only once it has arrived whole. Pull
// requests stay, unless they build on a commit that is gone or the cache was damaged.
func (s *Store) Replace(stream pack.Stream) error {
	return s.receive(stream, func(a arrival) error {
		draft, old := filepath.Join(a.dir, "draft"), filepath.Join(s.dir, "old")
		if err := errors.Join(a.moveInto(draft), os.RemoveAll(old)); err != nil {
			return err
		}
		damaged := s.Damaged()
		if err := s.swap(draft, old); err != nil {
			return err
		}
		s.pulls.drop(func(p *pullPack) bool { return damaged || !s.hasBaseOf(p) })
		return os.RemoveAll(old)
	})
}

// swap moves the clone to old, and draft into its place.
func (s *Store) swap(draft, old string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.reopen()
	if err := os.Rename(s.clone(), old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(draft, s.clone()); err != nil {
		return errors.Join(err, os.Rename(old, s.clone()))
	}
	s.damaged.Store(false)
	s.found = lru.New[plumbing.Hash, struct{}](maxFound)
	return nil
}

// Usage counts the packs of the branch, and gives the size of the oldest and of all the others.
func (s *Store) Usage() (packs int, first, later int64) {
	entries, _ := os.ReadDir(filepath.Join(s.clone(), "objects", "pack"))
	var oldest fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".pack" {
			packs, later = packs+1, later+info.Size()
			if oldest == nil || info.ModTime().Before(oldest.ModTime()) {
				oldest, first = info, info.Size()
			}
		}
	}
	return packs, first, later - first
}

// Has reports whether the object is on disk. If it is, so is everything reachable from it, unless the cache is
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
	found := false
	err := s.access(hash, func() error {
		_, found = s.found.Get(hash)
		if found {
			return nil
		}
		err := s.objects.HasEncodedObject(hash)
		found = err == nil
		if found {
			s.found.Put(hash, struct{}{}, 1)
		}
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			return nil
		}
		return err
	})
	return err == nil && found
}

// access runs read under the lock. Any failure counts as damage to the cache.
func (s *Store) access(hash plumbing.Hash, read func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if p := recover(); p != nil { // go-git trusts the offsets in an index
			err = fmt.Errorf("%v", p)
		}
		if err != nil {
			s.damaged.Store(true)
			// go-git keeps an index that it failed to load, and would later treat it as complete.
			s.reopen()
			err = fmt.Errorf("%w: object %s: %w", ErrDamaged, hash, err)
		}
	}()
	return read()
}

// stored is an object as it was read. If it was over the reader's limit, only its size is set.
type stored struct {
	kind plumbing.ObjectType
	size int64
	data []byte
}

// read returns the content of an object that should be in the store, so that its absence counts as damage. An object
// that is too large or of the wrong kind is refused, but the cache is not damaged.
func (s *Store) read(kind plumbing.ObjectType, hash plumbing.Hash, limit int64) ([]byte, error) {
	object, err := s.find(hash, limit)
	switch {
	case err != nil:
		return nil, err
	case object.size > limit:
		return nil, TooLargeError{Size: object.size, Limit: limit}
	case object.kind != kind:
		return nil, fmt.Errorf("object %s is a %s, not a %s", hash, object.kind, kind)
	}
	return object.data, nil
}

// find looks on the branch first, so that reading the branch takes no longer however many pull requests there are.
func (s *Store) find(hash plumbing.Hash, limit int64) (stored, error) {
	var object stored
	absent := false
	err := s.access(hash, func() (err error) {
		object, err = s.readBranch(hash, limit)
		absent = errors.Is(err, plumbing.ErrObjectNotFound)
		if absent {
			return nil
		}
		return err
	})
	if !absent {
		return object, err
	}
	p, release := s.pulls.use(hash)
	defer release()
	if p != nil {
		return s.pulls.read(p, hash, limit)
	}
	// Unless a fetch has brought it this moment, this fails and notes the damage.
	err = s.access(hash, func() (err error) {
		object, err = s.readBranch(hash, limit)
		return err
	})
	return object, err
}

func (s *Store) readBranch(hash plumbing.Hash, limit int64) (stored, error) {
	size, err := s.objects.EncodedObjectSize(hash)
	if err != nil || size > limit {
		return stored{size: size}, err
	}
	object, err := s.objects.EncodedObject(plumbing.AnyObject, hash)
	if err != nil {
		return stored{}, err
	}
	return load(object, hash, size)
}

// load reads an object's content, and checks it against the hash.
func load(object plumbing.EncodedObject, hash plumbing.Hash, size int64) (stored, error) {
	reader, err := object.Reader()
	if err != nil {
		return stored{}, err
	}
	defer reader.Close()
	data := make([]byte, size)
	if _, err := io.ReadFull(reader, data); err != nil {
		return stored{}, err
	}
	if plumbing.ComputeHash(object.Type(), data) != hash {
		return stored{}, errors.New("its content does not match its name")
	}
	return stored{kind: object.Type(), size: size, data: data}, nil
}
