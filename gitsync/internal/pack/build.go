package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
)

// Entries are the objects of a pack as they are stored. A delta names its base by its hash or by the distance to it, so
// they can be moved into another pack as they are.
type Entries struct {
	data  io.Reader
	count int64
}

// Join returns a pack that has all the entries. It uses them up.
func Join(parts ...Entries) io.Reader {
	var count int64
	var data []io.Reader
	for _, part := range parts {
		count += part.count
		data = append(data, part.data)
	}
	checksum := hash.New(hash.CryptoType)
	content := io.MultiReader(bytes.NewReader(packHeader(count)), io.MultiReader(data...))
	return io.MultiReader(io.TeeReader(content, checksum), &trailer{of: checksum})
}

// trailer gives a checksum as it is when it is first read.
type trailer struct {
	of  hash.Hash
	sum io.Reader
}

func (t *trailer) Read(p []byte) (int, error) {
	if t.sum == nil {
		t.sum = bytes.NewReader(t.of.Sum(nil))
	}
	return t.sum.Read(p)
}

// Builder writes entries to a file, one object at a time. Each method returns the position of the entry that it adds.
type Builder struct {
	file       *os.File
	out        *bufio.Writer
	compressor *zlib.Writer
	size       int64
	count      int64
	// copied has the position of each entry that Copy has added.
	copied map[place]int64
}

// NewBuilder writes to an empty file, which the caller closes.
func NewBuilder(file *os.File) *Builder {
	return &Builder{file: file, out: bufio.NewWriter(file), compressor: zlib.NewWriter(nil), copied: map[place]int64{}}
}

// Add adds a whole object.
func (b *Builder) Add(object Object) (int64, error) {
	return b.add(object.Kind, object.Size, 0, bytes.NewReader(object.Data))
}

// AddDelta adds a delta against the object at the position base.
func (b *Builder) AddDelta(instructions []byte, base int64) (int64, error) {
	return b.add(plumbing.OFSDeltaObject, int64(len(instructions)), base, bytes.NewReader(instructions))
}

// Copy adds an object as another pack stores it, with the bases that this needs. None of them is held in memory. step
// is called after each small piece of work, and an error from it ends the work.
func (b *Builder) Copy(from *Reader, name plumbing.Hash, step func() error) (int64, error) {
	offset, found, err := from.Find(name)
	if err != nil || !found {
		return 0, cmp.Or(err, plumbing.ErrObjectNotFound)
	}
	return b.copyAt(from, offset, 0, step)
}

func (b *Builder) copyAt(from *Reader, offset int64, depth int, step func() error) (int64, error) {
	source := place{pack: from.serial, offset: offset}
	if position, ok := b.copied[source]; ok {
		return position, nil
	}
	if depth > maxDepth {
		return 0, errTooDeep
	}
	header, err := from.scanner.SeekObjectHeader(offset)
	if err != nil {
		return 0, err
	}
	kind := header.Type
	var base int64
	if kind.IsDelta() {
		kind = plumbing.OFSDeltaObject
		baseOffset, err := from.baseOf(header)
		if err != nil {
			return 0, err
		}
		base, err = b.copyAt(from, baseOffset, depth+1, step)
		if err != nil {
			return 0, err
		}
		if _, err := from.scanner.SeekObjectHeader(offset); err != nil {
			return 0, err
		}
	}
	content, err := from.scanner.ReadObject()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	position, err := b.add(kind, header.Length, base, io.TeeReader(content, stepping{to: io.Discard, step: step}))
	if err == nil {
		b.copied[source] = position
	}
	return position, err
}

// add uses base only for a delta.
func (b *Builder) add(kind plumbing.ObjectType, size, base int64, content io.Reader) (int64, error) {
	position := b.size
	out := counting{to: b.out, count: &b.size}
	if _, err := out.Write(entryHeader(kind, size)); err != nil {
		return 0, err
	}
	if kind.IsDelta() {
		if err := gitbinary.WriteVariableWidthInt(out, position-base); err != nil {
			return 0, err
		}
	}
	b.count++
	b.compressor.Reset(out)
	_, err := io.Copy(b.compressor, content)
	return position, cmp.Or(err, b.compressor.Close())
}

// Entries returns all that has been added.
func (b *Builder) Entries() (Entries, error) {
	return Entries{data: io.NewSectionReader(b.file, 0, b.size), count: b.count}, b.out.Flush()
}

// counting adds up what is written through it.
type counting struct {
	to    io.Writer
	count *int64
}

func (c counting) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	*c.count += int64(n)
	return n, err
}
