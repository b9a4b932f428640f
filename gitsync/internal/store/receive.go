package store

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// arrival is a pack that has arrived whole, in a temporary folder of its own.
type arrival struct {
	dir   string
	index *idxfile.MemoryIndex
	size  int64
}

func (a arrival) packFile() string { return filepath.Join(a.dir, "pack") }

// receive downloads a pack and passes it to use. Whatever use does not move out of the folder is removed.
func (s *Store) receive(stream pack.Stream, use func(arrival) error) error {
	if err := os.MkdirAll(s.scratch(), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.scratch(), "incoming-")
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
	a.index, err = pack.Receive(stream, file)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	a.size = info.Size()
	return use(a)
}

// moveInto makes the pack part of a clone. The index goes first, because go-git fails on a pack that has none.
func (a arrival) moveInto(clone string) error {
	file, err := os.Create(filepath.Join(a.dir, "index"))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	_, err = idxfile.NewEncoder(buffered).Encode(a.index)
	if err := cmp.Or(err, buffered.Flush(), file.Close()); err != nil {
		return err
	}
	name := filepath.Join(clone, "objects", "pack", "pack-"+a.checksum())
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), name+".idx"); err != nil {
		return err
	}
	return os.Rename(a.packFile(), name+".pack")
}

func (a arrival) checksum() string { return hex.EncodeToString(a.index.PackfileChecksum[:]) }
