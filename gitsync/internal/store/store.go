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

	"github.com/zonegate/zonegate/gitsync/internal/memo"
)

// ErrDamaged is wrapped by the error for an object that is missing from the cache or unreadable in it.
var ErrDamaged = errors.New("the Git cache is damaged, and the next fetch replaces it")

// Store is safe for concurrent use, but Add and Replace must not overlap.
type Store struct {
	dir     string
	damaged atomic.Bool

	mu      sync.Mutex // go-git's storage is not safe even for concurrent reads
	objects *filesystem.ObjectStorage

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
		commits: memo.New[plumbing.Hash, *Commit](32 << 20),
		trees:   memo.New[plumbing.Hash, Tree](16 << 20),
		blobs:   memo.New[plumbing.Hash, []byte](128 << 20),
	}
	s.reopen()
	return s, nil
}

func (s *Store) clone() string { return filepath.Join(s.dir, "clone") }

func (s *Store) reopen() {
	if s.objects != nil {
		_ = s.objects.Close() // only read from
	}
	dir := dotgit.NewWithOptions(osfs.New(s.clone()), dotgit.Options{KeepDescriptors: true})
	s.objects = filesystem.NewObjectStorageWithOptions(dir, cache.NewObjectLRU(16*cache.MiByte),
		filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: 1 << 20})
}

// Close releases the open packs.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects.Close()
}

// Damaged reports whether a read has failed since the last Replace.
func (s *Store) Damaged() bool { return s.damaged.Load() }

// Add saves one more pack. Reads go on meanwhile.
func (s *Store) Add(pack io.Reader) error {
	if err := writePack(s.clone(), pack); err != nil {
		if local := new(fs.PathError); errors.As(err, &local) {
			s.damaged.Store(true)
		}
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopen()
	return nil
}

// Replace makes pack the only one. The others are dropped only once it has arrived whole.
func (s *Store) Replace(pack io.Reader) error {
	draft, old := filepath.Join(s.dir, "draft"), filepath.Join(s.dir, "old")
	if err := errors.Join(os.RemoveAll(draft), os.RemoveAll(old)); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := writePack(draft, pack); err != nil {
		return err
	}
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
	return os.RemoveAll(old)
}

func writePack(dir string, pack io.Reader) error {
	writer, err := dotgit.New(osfs.New(dir)).NewObjectPack()
	if err != nil {
		return err
	}
	size, err := io.Copy(writer, pack)
	err = errors.Join(err, writer.Close())
	if err == nil && size == 0 {
		err = errors.New("the server sent nothing")
	}
	partial, _ := fs.Glob(os.DirFS(dir), "objects/pack/tmp_*")
	for _, name := range partial {
		err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
	}
	return err
}

// Usage counts the packs, and gives the size of the oldest and of all the others.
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
	found := false
	err := s.access(hash, func() error {
		err := s.objects.HasEncodedObject(hash)
		found = err == nil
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

// read returns the content of an object that should be in the store, so that its absence counts as damage.
func (s *Store) read(kind plumbing.ObjectType, hash plumbing.Hash, limit int64) ([]byte, error) {
	var data []byte
	// An object that is too large or of the wrong kind is refused, but the cache is not damaged.
	var refusal error
	err := s.access(hash, func() error {
		size, err := s.objects.EncodedObjectSize(hash)
		if err != nil {
			return err
		}
		if size > limit {
			refusal = TooLargeError{size, limit}
			return nil
		}
		object, err := s.objects.EncodedObject(plumbing.AnyObject, hash)
		if err != nil {
			return err
		}
		reader, err := object.Reader()
		if err != nil {
			return err
		}
		defer reader.Close()
		data = make([]byte, size)
		if _, err := io.ReadFull(reader, data); err != nil {
			return err
		}
		if plumbing.ComputeHash(object.Type(), data) != hash {
			return errors.New("its content does not match its name")
		}
		if object.Type() != kind {
			refusal = fmt.Errorf("object %s is a %s, not a %s", hash, object.Type(), kind)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return data, refusal
}
