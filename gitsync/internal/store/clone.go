package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// branchPack is an open pack of the clone. No delta in it has its base in another pack.
type branchPack struct {
	// path lacks the extension.
	path            string
	file, indexFile *os.File
	size            int64
	written         time.Time
	index           *pack.Index
	// reader is guarded by Store.mu.
	reader *pack.Reader
}

func packFolder(clone string) string { return filepath.Join(clone, "objects", "pack") }

func packPath(clone string, checksum plumbing.Hash) string {
	return filepath.Join(packFolder(clone), "pack-"+checksum.String())
}

// openClone opens the packs, oldest first, and removes what an interrupted process has left among them. With an error,
// it still returns those that can be opened.
func openClone(clone string, bases pack.Bases) ([]*branchPack, error) {
	entries, err := os.ReadDir(packFolder(clone))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var packs []*branchPack
	for _, entry := range entries {
		path := filepath.Join(packFolder(clone), entry.Name())
		name := strings.TrimSuffix(path, filepath.Ext(path))
		if path == name+".pack" {
			p, openErr := openPack(name, bases)
			err = errors.Join(err, openErr)
			if openErr == nil {
				packs = append(packs, p)
			}
		} else if _, err := os.Stat(name + ".pack"); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(path) // It only takes room.
		}
	}
	slices.SortFunc(packs, func(a, b *branchPack) int { return cmp.Or(a.written.Compare(b.written), cmp.Compare(b.size, a.size)) })
	return packs, err
}

func openPack(path string, bases pack.Bases) (_ *branchPack, err error) {
	p := &branchPack{path: path}
	defer func() {
		if err != nil {
			p.close()
			err = fmt.Errorf("open %s: %w", filepath.Base(path), err)
		}
	}()
	var info fs.FileInfo
	p.indexFile, info, err = openFile(path + ".idx")
	if err != nil {
		return nil, err
	}
	p.index, err = pack.OpenIndex(p.indexFile, info.Size())
	if err != nil {
		return nil, err
	}
	p.file, info, err = openFile(path + ".pack")
	if err != nil {
		return nil, err
	}
	p.size, p.written = info.Size(), info.ModTime()
	p.reader = p.newReader(bases)
	return p, nil
}

// openFile returns a file that must be closed, unless it is nil, also with an error.
func openFile(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	return file, info, err
}

// newReader returns a reader that is independent of all others, and good until the pack is closed.
func (p *branchPack) newReader(bases pack.Bases) *pack.Reader {
	return pack.NewReader(io.NewSectionReader(p.file, 0, p.size), p.index, bases)
}

func (p *branchPack) close() {
	// The files were only read from, and either may be nil.
	_ = p.file.Close()
	_ = p.indexFile.Close()
}

// remove closes the pack and deletes it. The index goes last, because a pack without one counts as damage.
func (p *branchPack) remove() error {
	p.close()
	if err := os.RemoveAll(p.path + ".pack"); err != nil {
		return err
	}
	return os.RemoveAll(p.path + ".idx")
}
