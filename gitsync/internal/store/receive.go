package store

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// arrival is a pack that has arrived whole, with its index, in a temporary folder of its own.
type arrival struct {
	dir      string
	checksum plumbing.Hash
	size     int64
}

func (a arrival) packFile() string  { return filepath.Join(a.dir, "pack") }
func (a arrival) indexFile() string { return filepath.Join(a.dir, "index") }

// temporaryFolder makes a folder that the caller removes.
func (s *Store) temporaryFolder() (string, error) {
	if err := os.MkdirAll(s.scratch(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.scratch(), "incoming-")
}

// receive downloads a pack and passes it to use. Whatever use does not move out of the folder is removed.
func (s *Store) receive(stream pack.Stream, use func(arrival) error) error {
	dir, err := s.temporaryFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	a := arrival{dir: dir}
	file, err := os.Create(a.packFile())
	if err != nil {
		return err
	}
	defer file.Close()
	index, err := os.Create(a.indexFile())
	if err != nil {
		return err
	}
	defer index.Close()
	a.checksum, err = pack.Receive(stream, file, index)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := cmp.Or(err, file.Close(), index.Close()); err != nil {
		return err
	}
	a.size = info.Size()
	return use(a)
}

// moveInto makes the pack part of a clone. The index goes first, because a pack without one counts as damage.
func (a arrival) moveInto(clone string) error {
	if err := os.MkdirAll(packFolder(clone), 0o700); err != nil {
		return err
	}
	path := packPath(clone, a.checksum)
	if err := os.Rename(a.indexFile(), path+".idx"); err != nil {
		return err
	}
	return os.Rename(a.packFile(), path+".pack")
}
