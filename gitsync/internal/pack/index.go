package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/hash"
)

// An index has these parts, as gitformat-pack(5) gives them for version 2: the signature; the fan-out, which counts the
// hashes up to each first byte; the sorted hashes; their CRCs; their offsets; the offsets that need eight bytes; the
// pack's checksum; and its own.
const (
	indexSignature = "\xfftOc\x00\x00\x00\x02"
	hashesStart    = int64(len(indexSignature) + 256*4)
	// largeOffset marks an offset as a position among those of eight bytes.
	largeOffset = 1 << 31
)

// Index finds the objects of a pack. It searches the stored index in place, so its memory does not depend on their
// number. It is safe for concurrent use.
type Index struct {
	// Checksum is the pack's, and gives it its name.
	Checksum plumbing.Hash

	data   io.ReaderAt
	fanout [256]uint32
	// serial tells apart two copies of one pack, of which one may be damaged.
	serial uint64
}

var serials atomic.Uint64

// OpenIndex checks an index against its checksum. It goes on reading from data for as long as it is used.
func OpenIndex(data io.ReaderAt, size int64) (*Index, error) {
	if _, err := verifyChecksum(data, size); err != nil {
		return nil, err
	}
	var start struct {
		Signature [len(indexSignature)]byte
		Fanout    [256]uint32
	}
	if err := binary.Read(io.NewSectionReader(data, 0, size), binary.BigEndian, &start); err != nil {
		return nil, err
	}
	if string(start.Signature[:]) != indexSignature {
		return nil, errors.New("it is no index of version 2")
	}
	index := &Index{data: data, fanout: start.Fanout, serial: serials.Add(1)}
	_, err := data.ReadAt(index.Checksum[:], size-2*hash.Size)
	return index, err
}

// verifyChecksum returns the checksum with which a pack or an index ends, if that matches the rest.
func verifyChecksum(data io.ReaderAt, size int64) (plumbing.Hash, error) {
	var stated plumbing.Hash
	if size < hash.Size {
		return stated, io.ErrUnexpectedEOF
	}
	if _, err := data.ReadAt(stated[:], size-hash.Size); err != nil {
		return stated, err
	}
	checksum := hash.New(hash.CryptoType)
	if _, err := io.Copy(checksum, io.NewSectionReader(data, 0, size-hash.Size)); err != nil {
		return stated, err
	}
	if !bytes.Equal(checksum.Sum(nil), stated[:]) {
		return stated, errors.New("its content does not match its checksum")
	}
	return stated, nil
}

// Count is the number of objects.
func (x *Index) Count() int64 { return int64(x.fanout[255]) }

// Find returns where an object is in the pack. Of several copies it gives the first.
func (x *Index) Find(name plumbing.Hash) (offset int64, found bool, err error) {
	var first int64
	if name[0] > 0 {
		first = int64(x.fanout[name[0]-1])
	}
	candidates := int64(x.fanout[name[0]]) - first
	if candidates <= 0 {
		return 0, false, nil
	}
	buffer := make([]byte, hash.Size)
	read := func(at int64, size int) []byte {
		_, readErr := x.data.ReadAt(buffer[:size], at)
		err = cmp.Or(err, readErr)
		return buffer[:size]
	}
	i, found := sort.Find(int(candidates), func(i int) int {
		return bytes.Compare(name[:], read(hashesStart+(first+int64(i))*hash.Size, hash.Size))
	})
	if err != nil || !found {
		return 0, false, err
	}
	offsetsStart := hashesStart + x.Count()*(hash.Size+4)
	offset = int64(binary.BigEndian.Uint32(read(offsetsStart+(first+int64(i))*4, 4)))
	if offset >= largeOffset {
		offset = int64(binary.BigEndian.Uint64(read(offsetsStart+x.Count()*4+(offset-largeOffset)*8, 8)))
	}
	return offset, err == nil, err
}

// writeIndex sorts the objects, and writes their index. go-git's writer would hold three more copies of them.
func writeIndex(w io.Writer, objects []object, packChecksum plumbing.Hash) error {
	slices.SortFunc(objects, func(a, b object) int {
		return cmp.Or(bytes.Compare(a.hash[:], b.hash[:]), cmp.Compare(a.offset, b.offset))
	})
	checksum := hash.New(hash.CryptoType)
	// The buffer keeps the first error, and Flush returns it.
	out := bufio.NewWriter(io.MultiWriter(w, checksum))
	write := func(data []byte) { _, _ = out.Write(data) }
	writeNumber := func(n uint32) { write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), n)) }

	write([]byte(indexSignature))
	for first := range math.MaxUint8 + 1 {
		writeNumber(uint32(sort.Search(len(objects), func(i int) bool { return int(objects[i].hash[0]) > first })))
	}
	for i := range objects {
		write(objects[i].hash[:])
	}
	for _, o := range objects {
		writeNumber(o.crc)
	}
	var large []byte
	for _, o := range objects {
		if o.offset < largeOffset {
			writeNumber(uint32(o.offset))
		} else {
			writeNumber(largeOffset + uint32(len(large)/8))
			large = binary.BigEndian.AppendUint64(large, uint64(o.offset))
		}
	}
	write(large)
	write(packChecksum[:])
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(checksum.Sum(nil))
	return err
}
