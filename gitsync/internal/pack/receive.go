// Package pack saves and indexes a Git pack as it arrives, in memory that does not depend on the size of its objects.
// It also reads saved packs, and makes new ones from them.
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
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// Stream is a pack on its way.
type Stream struct {
	Data   io.Reader
	Limits Limits
	// Step is called after each small piece of work. An error from it ends the work.
	Step func() error
}

// maxReservedObjects bounds the room that is set aside on the word of a pack's header.
const maxReservedObjects = 1 << 22

// object is an entry of the pack. A delta has no hash until it has been applied. The objects are most of the memory
// that a large pack needs, so the deltas against one base are linked through them, and not kept in a map of slices.
type object struct {
	hash   plumbing.Hash
	crc    uint32
	offset int64
	// firstDelta is one of the deltas that name this object by its offset, and nextDelta is another with the same base
	// as this one.
	firstDelta, nextDelta link
}

// link is a position in receiver.objects, plus one. Zero ends a list.
type link uint32

// receiver is one call of Receive.
type receiver struct {
	Stream
	file                 *os.File
	downloaded, inflated int64
	// failure is why Read failed. The scanner passes on only the text of some errors.
	failure error

	// objects are in the order of the pack.
	objects []object
	// byBaseHash has the first of the deltas that name a base by its hash.
	byBaseHash map[plumbing.Hash]link
	unapplied  int
}

// Receive writes the pack to an empty file, and then its index, and returns its checksum. It may use the file's folder
// for temporary files. If the pack is over a limit, it stops reading and returns a LimitError.
func Receive(stream Stream, file *os.File, index io.Writer) (plumbing.Hash, error) {
	r := &receiver{Stream: stream, file: file, byBaseHash: map[plumbing.Hash]link{}}
	checksum, err := r.scan()
	if err := cmp.Or(r.failure, err); err != nil {
		return plumbing.ZeroHash, err
	}
	deltas := resolver{
		receiver: r,
		scanner:  packfile.NewScanner(file),
		spools:   spools{dir: filepath.Dir(file.Name()), room: spoolMemory},
		in:       bufio.NewReader(nil),
		out:      bufio.NewWriterSize(nil, 32<<10),
	}
	if err := deltas.applyAll(); err != nil {
		return plumbing.ZeroHash, err
	}
	return checksum, writeIndex(index, r.objects, checksum)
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
	r.objects = make([]object, 0, min(count, maxReservedObjects))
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
	var hasher plumbing.Hasher
	var start deltaStart
	var content io.Writer = &start
	if !header.Type.IsDelta() {
		hasher = plumbing.NewHasher(header.Type, header.Length)
		content = hasher
	}
	size, crc, err := scanner.NextObject(stepping{to: content, step: r.Step})
	if err != nil {
		return err
	}
	if size != header.Length {
		return errors.New("it is shorter than its header says")
	}

	o := object{crc: crc, offset: header.Offset}
	if !header.Type.IsDelta() {
		o.hash = hasher.Sum()
		r.objects = append(r.objects, o)
		return nil
	}
	if err := r.addDelta(o, header); err != nil {
		return err
	}
	_, resultSize, err := readDeltaSizes(bytes.NewReader(start))
	if err != nil {
		return err
	}
	return r.admit(resultSize)
}

// addDelta puts a delta at the head of its base's list.
func (r *receiver) addDelta(delta object, header *packfile.ObjectHeader) error {
	added := link(len(r.objects) + 1)
	if header.Type == plumbing.REFDeltaObject {
		delta.nextDelta = r.byBaseHash[header.Reference]
		r.byBaseHash[header.Reference] = added
	} else {
		base, found := slices.BinarySearchFunc(r.objects, header.OffsetReference, func(o object, offset int64) int {
			return cmp.Compare(o.offset, offset)
		})
		if !found {
			return errNoBase
		}
		delta.nextDelta = r.objects[base].firstDelta
		r.objects[base].firstDelta = added
	}
	r.objects = append(r.objects, delta)
	r.unapplied++
	return nil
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
