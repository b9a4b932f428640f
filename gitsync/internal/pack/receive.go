// Package pack saves and indexes a Git pack as it arrives, in memory that does not depend on the size of its objects.
//
// A pack is a series of compressed objects. Some are whole. The others are deltas: instructions that make an object
// from another one, its base. The index gives the position of each object by its hash. Receive hashes the whole
// objects during the download and checks all sizes, and only then applies the deltas.
//
// go-git's parser is not used, because it holds each object in memory, has no limits and cannot be cancelled.
package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// Stream is a pack on its way.
type Stream struct {
	Data   io.Reader
	Limits Limits
	// Step is called after each small piece of work. An error from it ends the work.
	Step func() error
}

// object is an entry of the pack. A delta has no hash, and a delta's kind, until it has been applied.
type object struct {
	hash   plumbing.Hash
	crc    uint32
	offset int64
	kind   plumbing.ObjectType
}

// receiver is one call of Receive.
type receiver struct {
	Stream
	file                 *os.File
	downloaded, inflated int64
	// failure is why Read failed. The scanner passes on only the text of some errors.
	failure error

	objects []object
	// The deltas that have not been applied, as positions in objects, by how they name their base.
	byBaseOffset map[int64][]int
	byBaseHash   map[plumbing.Hash][]int
}

// Receive writes the pack to an empty file and returns its index. It may use the file's folder for temporary files.
// If the pack is over a limit, it stops reading and returns a LimitError.
func Receive(stream Stream, file *os.File) (*idxfile.MemoryIndex, error) {
	r := &receiver{Stream: stream, file: file, byBaseOffset: map[int64][]int{}, byBaseHash: map[plumbing.Hash][]int{}}
	checksum, err := r.scan()
	if err := cmp.Or(r.failure, err); err != nil {
		return nil, err
	}
	deltas := resolver{
		receiver: r,
		scanner:  packfile.NewScanner(file),
		spools:   spools{dir: filepath.Dir(file.Name()), room: spoolMemory},
		in:       bufio.NewReader(nil),
		out:      bufio.NewWriterSize(nil, 32<<10),
	}
	if err := deltas.applyAll(); err != nil {
		return nil, err
	}
	var index idxfile.Writer
	for _, o := range r.objects {
		index.Add(o.hash, uint64(o.offset), o.crc)
	}
	if err := index.OnFooter(checksum); err != nil {
		return nil, err
	}
	return index.Index()
}

// Read passes the download on, and copies it to the file.
func (r *receiver) Read(p []byte) (int, error) {
	n, err := r.Data.Read(p)
	r.downloaded += int64(n)
	r.failure = cmp.Or(r.failure, r.Limits.checkDownload(r.downloaded))
	if r.failure == nil {
		_, r.failure = r.file.Write(p[:n])
	}
	if r.failure != nil {
		return 0, r.failure
	}
	if !errors.Is(err, io.EOF) {
		r.failure = err
	}
	return n, err
}

// scan reads the whole download, and returns the pack's checksum.
func (r *receiver) scan() (plumbing.Hash, error) {
	scanner := packfile.NewScanner(r)
	_, count, err := scanner.Header()
	if errors.Is(err, packfile.ErrEmptyPackfile) {
		return plumbing.ZeroHash, errors.New("the server sent nothing")
	}
	if err := cmp.Or(err, r.Limits.checkCount(int64(count))); err != nil {
		return plumbing.ZeroHash, err
	}
	for i := range count {
		if err := r.scanObject(scanner); err != nil {
			return plumbing.ZeroHash, fmt.Errorf("object %d of %d: %w", i+1, count, err)
		}
	}
	checksum, err := scanner.Checksum()
	if err != nil {
		return plumbing.ZeroHash, fmt.Errorf("the pack's checksum: %w", err)
	}
	// Close reads to the end of the answer, so that the connection can be used again.
	return checksum, scanner.Close()
}

func (r *receiver) scanObject(scanner *packfile.Scanner) error {
	header, err := scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	if !header.Type.Valid() {
		return errors.New("it is of no known type")
	}
	if err := r.admit(header.Length); err != nil {
		return err
	}
	hasher := plumbing.NewHasher(header.Type, header.Length)
	var start deltaStart
	var content io.Writer = hasher
	if header.Type.IsDelta() {
		content = &start
	}
	size, crc, err := scanner.NextObject(stepping{to: content, step: r.Step})
	if err != nil {
		return err
	}
	if size != header.Length {
		return errors.New("it is shorter than its header says")
	}

	position := len(r.objects)
	r.objects = append(r.objects, object{crc: crc, offset: header.Offset, kind: header.Type})
	switch header.Type {
	case plumbing.OFSDeltaObject:
		r.byBaseOffset[header.OffsetReference] = append(r.byBaseOffset[header.OffsetReference], position)
	case plumbing.REFDeltaObject:
		r.byBaseHash[header.Reference] = append(r.byBaseHash[header.Reference], position)
	default:
		r.objects[position].hash = hasher.Sum()
		return nil
	}
	_, resultSize, err := readDeltaSizes(bytes.NewReader(start))
	if err != nil {
		return err
	}
	return r.admit(resultSize)
}

// admit counts an object, or the result of a delta, against the limits.
func (r *receiver) admit(size int64) error {
	if size < 0 {
		return errors.New("its size is negative")
	}
	r.inflated += size
	return cmp.Or(r.Limits.CheckObject(size), r.Limits.checkInflated(r.inflated))
}

// deltaStart keeps enough of what is written to it for readDeltaSizes.
type deltaStart []byte

func (d *deltaStart) Write(p []byte) (int, error) {
	room := 2*binary.MaxVarintLen64 - len(*d)
	*d = append(*d, p[:min(len(p), room)]...)
	return len(p), nil
}

// stepping calls step before each write.
type stepping struct {
	to   io.Writer
	step func() error
}

func (s stepping) Write(p []byte) (int, error) {
	if err := s.step(); err != nil {
		return 0, err
	}
	return s.to.Write(p)
}
