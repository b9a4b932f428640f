package reconcile

import (
	"hash/maphash"

	"github.com/zonegate/zonegate/zones/record"
)

// markIndex finds the live sets under the mark domain by name. It is a hash table with chaining. Every plan of a
// shared zone builds one, and a map would take 50 bytes for each mark where this takes 4.
type markIndex struct {
	// marks has one set for each name.
	marks []liveMark
	// chains leads from a name's hash to the last mark of its chain.
	chains []markNumber
	seed   maphash.Seed
}

// markNumber is a place in markIndex.marks, counted from 1. Zero ends a chain.
type markNumber uint32

type liveMark struct {
	*record.Set
	// previous is the mark before it in its chain.
	previous markNumber
	// tag is a part of its name's hash. It spares a search from reading the names of the other marks in the chain.
	tag uint16
	// inUse is true once it is known to mark a live set that needs it, so that unusedMarks need not parse it again.
	inUse bool
}

// newMarkIndex takes over the slice, in which only the sets are filled in. Of several sets at one name, the last counts.
func newMarkIndex(marks []liveMark) markIndex {
	x := markIndex{marks: marks[:0], chains: make([]markNumber, len(marks)+1), seed: maphash.MakeSeed()}
	var name []byte
	for _, mark := range marks {
		name = append(name[:0], mark.Name...)
		if earlier := x.at(name); earlier != nil {
			earlier.Set = mark.Set
			continue
		}
		chain, tag := x.chainOf(name)
		x.marks = append(x.marks, liveMark{Set: mark.Set, previous: *chain, tag: tag})
		*chain = markNumber(len(x.marks))
	}
	return x
}

// at returns the mark with the given name, or nil. It takes bytes so that a look-up allocates nothing.
func (x *markIndex) at(name []byte) *liveMark {
	chain, tag := x.chainOf(name)
	for number := *chain; number != 0; number = x.marks[number-1].previous {
		if mark := &x.marks[number-1]; mark.tag == tag && string(mark.Name) == string(name) {
			return mark
		}
	}
	return nil
}

func (x *markIndex) chainOf(name []byte) (chain *markNumber, tag uint16) {
	hash := maphash.Bytes(x.seed, name)
	return &x.chains[(hash>>16)%uint64(len(x.chains))], uint16(hash)
}
