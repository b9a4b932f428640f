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

var (
	errBadDelta = errors.New("a delta is malformed")
	errNoBase   = errors.New("the base of a delta is not in the pack")
	errTooDeep  = fmt.Errorf("a chain of deltas is longer than %d", maxDepth)
)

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
	for i := range r.objects {
		// A delta is passed over: either it has no hash yet, or those against it have been applied with it.
		o := &r.objects[i]
		if o.hash.IsZero() || o.firstDelta == 0 && r.byBaseHash[o.hash] == 0 {
			continue
		}
		if err := r.applyFrom(o); err != nil {
			return err
		}
	}
	if r.unapplied > 0 {
		return errNoBase
	}
	return nil
}

// applyFrom applies all deltas that lead back to a whole object.
func (r *resolver) applyFrom(whole *object) error {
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
	return r.applyTo(whole, header.Type, content, 0)
}

// applyTo applies the deltas against base, then those against their results, and so on. It releases content.
func (r *resolver) applyTo(base *object, kind plumbing.ObjectType, content *spool, depth int) error {
	defer content.release()
	if depth > maxDepth {
		return errTooDeep
	}
	deltas := r.takeDeltas(base)
	for i, delta := range deltas {
		result, err := r.apply(delta, kind, content)
		if err != nil {
			return err
		}
		if i == len(deltas)-1 {
			content.release() // A chain without branches then holds two objects, however long it is.
		}
		if err := r.applyTo(delta, kind, result, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// takeDeltas empties the lists of the deltas against base, and returns them in the order of the pack.
func (r *resolver) takeDeltas(base *object) []*object {
	var deltas []*object
	for _, first := range []link{r.byBaseHash[base.hash], base.firstDelta} {
		for next := first; next != 0; next = r.objects[next-1].nextDelta {
			deltas = append(deltas, &r.objects[next-1])
		}
	}
	base.firstDelta = 0
	delete(r.byBaseHash, base.hash)
	r.unapplied -= len(deltas)
	slices.Reverse(deltas)
	return deltas
}

// apply sets the hash of a delta, and returns its result.
func (r *resolver) apply(delta *object, kind plumbing.ObjectType, base *spool) (*spool, error) {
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
	hasher := plumbing.NewHasher(kind, size)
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
