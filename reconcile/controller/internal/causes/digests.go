package causes

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// digests says what the sources last gave to a target's sets. Each entry has a hash of the key in its upper half, and one
// of the content in its lower half. It is sorted and never modified, and nil if it is not known. A collision can give a
// change the wrong cause, and nothing worse.
type digests []uint64

// moved stands for the content of a set whose source gives something that is not live yet.
const moved = 0

func hash32(text []byte) uint64 {
	sum := sha256.Sum256(text)
	return uint64(binary.BigEndian.Uint32(sum[:]))
}

func keyDigest(key record.Key) uint64 { return hash32([]byte(key.String())) << 32 }

func setDigest(set *record.Set) uint64 {
	return keyDigest(set.Key()) | hash32(fmt.Appendf(nil, "%d %t %q", set.TTL, set.IsProxied(), set.Values))
}

func (d digests) find(key record.Key) (entry uint64, found bool) {
	wanted := keyDigest(key)
	i, _ := slices.BinarySearch(d, wanted)
	if i == len(d) || d[i]>>32 != wanted>>32 {
		return 0, false
	}
	return d[i], true
}

func (d digests) has(key record.Key) bool {
	_, found := d.find(key)
	return found
}

// gave reports whether the set is what its source last gave.
func (d digests) gave(set *record.Set) bool {
	_, found := slices.BinarySearch(d, setDigest(set))
	return found
}

// replacing returns the digests with the entries of some sets taken out, and others put in.
func (d digests) replacing(sets []reconcile.Standing, entries digests) digests {
	next := append(make(digests, 0, len(d)+len(entries)), d...)
	for i := range sets {
		if entry, found := next.find(sets[i].Key); found {
			at, _ := slices.BinarySearch(next, entry)
			next = slices.Delete(next, at, at+1)
		}
	}
	for _, entry := range entries {
		at, _ := slices.BinarySearch(next, entry)
		next = slices.Insert(next, at, entry)
	}
	return next
}

func (d digests) bytes() []byte {
	if d == nil {
		return nil
	}
	data := make([]byte, 0, 8*len(d))
	for _, entry := range d {
		data = binary.BigEndian.AppendUint64(data, entry)
	}
	return data
}

func parseDigests(data []byte) digests {
	if data == nil {
		return nil
	}
	d := digests{}
	for ; len(data) >= 8; data = data[8:] {
		d = append(d, binary.BigEndian.Uint64(data))
	}
	slices.Sort(d)
	return d
}
