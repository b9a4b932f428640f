package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

const (
	// maxReserved bounds the memory that is set aside on the word of a header, which may be damaged.
	maxReserved = 32 << 20
	// baseOverhead is about what the bookkeeping for one cached object takes.
	baseOverhead = 200
)

// Object is an object as it was read. If it was over the reader's limit, only its size is set.
type Object struct {
	Kind plumbing.ObjectType
	Size int64
	// Data is shared, and must not be changed.
	Data []byte
}

// Bases caches objects that were lately read, since the next one is often a delta against one of them. It is safe for
// concurrent use, by the Readers of any number of packs.
type Bases struct{ objects *lru.Cache[place, Object] }

type place struct {
	pack   uint64
	offset int64
}

// NewBases makes a cache of about so many bytes.
func NewBases(bytes int) Bases { return Bases{objects: lru.New[place, Object](bytes)} }

// Reader reads the objects of a saved pack. It is not safe for concurrent use.
//
// go-git's reader is not used, because it loads the whole index, and to follow a delta also maps every offset to its hash.
type Reader struct {
	*Index
	data    *io.SectionReader
	bases   Bases
	scanner *packfile.Scanner
	in      *bufio.Reader
	out     *bufio.Writer
}

// NewReader takes over data, whose position it moves.
func NewReader(data *io.SectionReader, index *Index, bases Bases) *Reader {
	return &Reader{Index: index, data: data, bases: bases, scanner: packfile.NewScanner(data), in: bufio.NewReader(nil), out: bufio.NewWriter(nil)}
}

// Read returns an object of up to limit bytes, and checks it against its name. If the pack does not have it, the error
// is plumbing.ErrObjectNotFound.
func (r *Reader) Read(name plumbing.Hash, limit int64) (Object, error) {
	offset, found, err := r.Find(name)
	if err != nil || !found {
		return Object{}, cmp.Or(err, plumbing.ErrObjectNotFound)
	}
	size, err := r.sizeAt(offset)
	if err != nil || size > limit {
		return Object{Size: size}, err
	}
	object, err := r.objectAt(offset, 0)
	if err != nil {
		return Object{}, err
	}
	if plumbing.ComputeHash(object.Kind, object.Data) != name {
		return Object{}, errors.New("its content does not match its name")
	}
	return object, nil
}

// sizeAt returns the size of an object without reading it.
func (r *Reader) sizeAt(offset int64) (int64, error) {
	if object, ok := r.bases.objects.Get(place{pack: r.serial, offset: offset}); ok {
		return object.Size, nil
	}
	header, err := r.scanner.SeekObjectHeader(offset)
	if err != nil {
		return 0, err
	}
	if !header.Type.IsDelta() {
		return header.Length, nil
	}
	instructions, err := r.scanner.ReadObject()
	if err != nil {
		return 0, err
	}
	defer instructions.Close()
	r.in.Reset(instructions)
	_, size, err := readDeltaSizes(r.in)
	return size, err
}

// objectAt reads an object. depth counts the deltas that wait for it.
func (r *Reader) objectAt(offset int64, depth int) (Object, error) {
	at := place{pack: r.serial, offset: offset}
	if object, ok := r.bases.objects.Get(at); ok {
		return object, nil
	}
	if depth > maxDepth {
		return Object{}, errTooDeep
	}
	header, err := r.scanner.SeekObjectHeader(offset)
	if err != nil {
		return Object{}, err
	}
	if header.Length < 0 {
		return Object{}, errors.New("its size is negative")
	}
	content := bytes.NewBuffer(make([]byte, 0, min(header.Length, maxReserved)))
	size, _, err := r.scanner.NextObject(content)
	if err != nil {
		return Object{}, err
	}
	object := Object{Kind: header.Type, Size: size, Data: content.Bytes()}
	if header.Type.IsDelta() {
		object, err = r.applyDelta(header, content, depth)
		if err != nil {
			return Object{}, err
		}
	}
	r.bases.objects.Put(at, object, len(object.Data)+baseOverhead)
	return object, nil
}

func (r *Reader) applyDelta(header *packfile.ObjectHeader, instructions io.Reader, depth int) (Object, error) {
	offset, err := r.baseOf(header)
	if err != nil {
		return Object{}, err
	}
	base, err := r.objectAt(offset, depth+1)
	if err != nil {
		return Object{}, err
	}
	r.in.Reset(instructions)
	baseSize, size, err := readDeltaSizes(r.in)
	if err != nil || baseSize != base.Size {
		return Object{}, errBadDelta
	}
	result := &spool{memory: make([]byte, 0, min(size, maxReserved))}
	r.out.Reset(result)
	if err := cmp.Or(patch(r.out, bytes.NewReader(base.Data), r.in, size), r.out.Flush()); err != nil {
		return Object{}, err
	}
	return Object{Kind: base.Kind, Size: size, Data: result.memory}, nil
}

// baseOf returns the offset of a delta's base.
func (r *Reader) baseOf(delta *packfile.ObjectHeader) (int64, error) {
	if delta.Type == plumbing.OFSDeltaObject {
		return delta.OffsetReference, nil
	}
	offset, found, err := r.Find(delta.Reference)
	if err != nil || !found {
		return 0, cmp.Or(err, errNoBase)
	}
	return offset, nil
}

// Entries checks the whole pack against its checksum, and returns what it has between that and its header.
func (r *Reader) Entries() (Entries, error) {
	checksum, err := verifyChecksum(r.data, r.data.Size())
	if err != nil {
		return Entries{}, err
	}
	if checksum != r.Checksum {
		return Entries{}, fmt.Errorf("its index is that of pack %s", r.Checksum)
	}
	return Entries{data: io.NewSectionReader(r.data, headerSize, r.data.Size()-headerSize-int64(len(checksum))), count: r.Count()}, nil
}
