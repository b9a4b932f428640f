package reconcile

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// markIndex finds the live sets under the mark domain by name. Every plan of a shared zone builds one, and
// sorted slices take a third of the memory of a map.
type markIndex struct {
	// all is sorted by name, and has one set for each.
	all []liveMark
	// prefixes holds the prefixOf each mark's name. The names start with a hash, so that a search seldom has to read more than one.
	prefixes []uint64
}

type liveMark struct {
	*record.Set
	// inUse is true once it is known to mark a live set that needs it, so that unusedMarks need not parse it again.
	inUse bool
}

// newMarkIndex takes over the slice. Of several sets at one name, the last counts.
func newMarkIndex(marks []liveMark) markIndex {
	slices.SortStableFunc(marks, func(a, b liveMark) int { return cmp.Compare(a.Name, b.Name) })
	x := markIndex{all: marks[:0], prefixes: make([]uint64, 0, len(marks))}
	for i, mark := range marks {
		if i+1 == len(marks) || marks[i+1].Name != mark.Name {
			x.all = append(x.all, mark)
			x.prefixes = append(x.prefixes, prefixOf(mark.Name))
		}
	}
	return x
}

// at returns the mark with the given name, or nil.
func (x markIndex) at(name []byte) *liveMark {
	prefix := prefixOf(name)
	for i, _ := slices.BinarySearch(x.prefixes, prefix); i < len(x.all) && x.prefixes[i] == prefix; i++ {
		if string(x.all[i].Name) == string(name) {
			return &x.all[i]
		}
	}
	return nil
}

// prefixOf returns a name's first eight bytes as a number. Those numbers sort as the names do.
func prefixOf[N record.Name | []byte](name N) uint64 {
	var prefix [8]byte
	copy(prefix[:], name)
	return binary.BigEndian.Uint64(prefix[:])
}
