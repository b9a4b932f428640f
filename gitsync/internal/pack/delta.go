package pack

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// maxDepth is the longest chain of deltas that Git makes.
const maxDepth = 4095

var errBadDelta = errors.New("a delta is malformed")

// resolver applies the deltas of a saved pack to learn their hashes. It goes depth first from each whole object, so
// that only the objects along one chain are held at a time.
type resolver struct {
	*receiver
	scanner *packfile.Scanner
	spools  spools
	in      *bufio.Reader
	out     *bufio.Writer
}

func (r *resolver) applyAll() error {
	for _, o := range r.objects {
		if o.kind.IsDelta() || len(r.byBaseOffset[o.offset])+len(r.byBaseHash[o.hash]) == 0 {
			continue
		}
		if err := r.applyFrom(o); err != nil {
			return err
		}
	}
	if len(r.byBaseOffset)+len(r.byBaseHash) > 0 {
		return errors.New("the base of a delta is not in the pack")
	}
	return nil
}

// applyFrom applies all deltas that lead back to a whole object.
func (r *resolver) applyFrom(whole object) error {
	header, err := r.scanner.SeekObjectHeader(whole.offset)
	if err != nil {
		return err
	}
	content, err := r.spools.open(header.Length)
	if err != nil {
		return err
	}
	defer content.release()
	if _, _, err := r.scanner.NextObject(stepping{to: content, step: r.Step}); err != nil {
		return err
	}
	return r.applyTo(whole, content, 0)
}

// applyTo applies the deltas against base, then those against their results, and so on. It releases content.
func (r *resolver) applyTo(base object, content *spool, depth int) error {
	defer content.release()
	if depth > maxDepth {
		return fmt.Errorf("a chain of deltas is longer than %d", maxDepth)
	}
	deltas := slices.Concat(r.byBaseOffset[base.offset], r.byBaseHash[base.hash])
	delete(r.byBaseOffset, base.offset)
	delete(r.byBaseHash, base.hash)
	for i, position := range deltas {
		delta := &r.objects[position]
		delta.kind = base.kind
		result, err := r.apply(delta, content)
		if err != nil {
			return err
		}
		if i == len(deltas)-1 {
			content.release() // A chain without branches then holds two objects, however long it is.
		}
		if err := r.applyTo(*delta, result, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// apply sets the hash of a delta, and returns its result.
func (r *resolver) apply(delta *object, base *spool) (*spool, error) {
	if _, err := r.scanner.SeekObjectHeader(delta.offset); err != nil {
		return nil, err
	}
	instructions, err := r.scanner.ReadObject()
	if err != nil {
		return nil, err
	}
	defer instructions.Close()
	r.in.Reset(instructions)
	baseSize, size, err := readDeltaSizes(r.in)
	if err != nil || baseSize != base.size {
		return nil, errBadDelta
	}
	result, err := r.spools.open(size)
	if err != nil {
		return nil, err
	}
	hasher := plumbing.NewHasher(delta.kind, size)
	r.out.Reset(stepping{to: io.MultiWriter(hasher, result), step: r.Step})
	if err := cmp.Or(patch(r.out, base, r.in, size), r.out.Flush()); err != nil {
		result.release()
		return nil, err
	}
	delta.hash = hasher.Sum()
	return result, nil
}

// readDeltaSizes reads the two numbers with which a delta begins.
func readDeltaSizes(delta io.ByteReader) (base, result int64, err error) {
	var sizes [2]int64
	for i := range sizes {
		size, err := binary.ReadUvarint(delta)
		if err != nil || int64(size) < 0 {
			return 0, 0, errBadDelta
		}
		sizes[i] = int64(size)
	}
	return sizes[0], sizes[1], nil
}

// patch follows a delta's instructions, which must make exactly size bytes. See gitformat-pack(5).
func patch(out io.Writer, base io.ReaderAt, instructions *bufio.Reader, size int64) error {
	for size > 0 {
		source, length, err := readInstruction(instructions, base)
		if err != nil || length == 0 || length > size {
			return errBadDelta
		}
		_, err = io.CopyN(out, source, length)
		if errors.Is(err, io.EOF) {
			return errBadDelta
		}
		if err != nil {
			return err
		}
		size -= length
	}
	if _, err := instructions.ReadByte(); !errors.Is(err, io.EOF) {
		return errBadDelta
	}
	return nil
}

// readInstruction says where the next bytes of the result come from: the delta itself, or a part of the base.
func readInstruction(instructions *bufio.Reader, base io.ReaderAt) (source io.Reader, length int64, err error) {
	code, err := instructions.ReadByte()
	if err != nil || code&0x80 == 0 {
		return instructions, int64(code), err
	}
	// The low seven bits say which of four bytes of offset and three bytes of length follow.
	var fields [8]byte
	for bit := range 7 {
		if code&(1<<bit) == 0 {
			continue
		}
		fields[bit], err = instructions.ReadByte()
		if err != nil {
			return nil, 0, err
		}
	}
	offset := int64(binary.LittleEndian.Uint32(fields[:4]))
	length = cmp.Or(int64(binary.LittleEndian.Uint32(fields[4:])), 1<<16)
	return io.NewSectionReader(base, offset, length), length, nil
}
