package pack

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/hash"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

const (
	headerSize  = 12 // "PACK", the version and the number of objects
	deltaWindow = 10 // how many similar objects are tried as the base of a delta
)

// Write makes a pack. The objects in streamed are written whole, without being held in memory. Those in compared
// go through go-git's encoder, which holds them while it looks for deltas.
func Write(w io.Writer, objects storer.EncodedObjectStorer, streamed, compared []plumbing.Hash) error {
	checksum := hash.New(hash.CryptoType)
	out := bufio.NewWriter(io.MultiWriter(w, checksum))
	if _, err := out.Write(packHeader(int64(len(streamed) + len(compared)))); err != nil {
		return err
	}
	compressor := zlib.NewWriter(nil)
	for _, name := range streamed {
		object, err := objects.EncodedObject(plumbing.AnyObject, name)
		if err != nil {
			return err
		}
		if err := writeWhole(out, compressor, object); err != nil {
			return err
		}
	}
	// A delta names its base by the distance to it, so the entries of one pack can be moved into another.
	if _, err := packfile.NewEncoder(&entriesOnly{to: out, skip: headerSize}, objects, false).Encode(compared, deltaWindow); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err := w.Write(checksum.Sum(nil))
	return err
}

func packHeader(count int64) []byte {
	return binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(count))
}

func entryHeader(kind plumbing.ObjectType, size int64) []byte {
	// The first byte has the type and the low four bits of the size. Its top bit says that more of the size follows.
	header := []byte{byte(kind)<<4 | byte(size&0x0f)}
	if rest := uint64(size >> 4); rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, rest)
	}
	return header
}

func writeWhole(out io.Writer, compressor *zlib.Writer, object plumbing.EncodedObject) error {
	if _, err := out.Write(entryHeader(object.Type(), object.Size())); err != nil {
		return err
	}
	content, err := object.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	compressor.Reset(out)
	_, err = io.Copy(compressor, content)
	return cmp.Or(err, compressor.Close())
}

// entriesOnly passes on a pack without its header and its checksum.
type entriesOnly struct {
	to   io.Writer
	skip int
	held bytes.Buffer // the last bytes so far, which may turn out to be the checksum
}

func (e *entriesOnly) Write(p []byte) (int, error) {
	skipped := min(e.skip, len(p))
	e.skip -= skipped
	e.held.Write(p[skipped:])
	_, err := e.to.Write(e.held.Next(max(0, e.held.Len()-hash.Size)))
	return len(p), err
}
