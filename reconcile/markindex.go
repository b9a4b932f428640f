package reconcile

import (
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// markIndex finds the live sets under the mark domain by name. Every plan of a shared zone builds one, and a map with
// the names as its keys would take twice the memory.
type markIndex struct {
	// all is sorted by name, and has one set for each.
	all []liveMark
	// first has the place of the first mark with each prefix. The names start with a hash, so few share one.
	first map[prefix]uint32
}

type liveMark struct {
	*record.Set
	// inUse is true once it is known to mark a live set that needs it, so that unusedMarks need not parse it again.
	inUse bool
}

// newMarkIndex takes over the slice. Of several sets at one name, the last counts.
func newMarkIndex(marks []liveMark) markIndex {
	slices.SortStableFunc(marks, func(a, b liveMark) int { return cmp.Compare(a.Name, b.Name) })
	x := markIndex{all: marks[:0], first: make(map[prefix]uint32, len(marks))}
	for i, mark := range marks {
		if i+1 == len(marks) || marks[i+1].Name != mark.Name {
			x.all = append(x.all, mark)
		}
	}
	for i, mark := range slices.Backward(x.all) {
		x.first[prefixOf(mark.Name)] = uint32(i)
	}
	return x
}

// at returns the mark with the given name, or nil.
func (x markIndex) at(name []byte) *liveMark {
	first, found := x.first[prefixOf(name)]
	if !found {
		return nil
	}
	for i := int(first); i < len(x.all) && string(x.all[i].Name) <= string(name); i++ {
		if string(x.all[i].Name) == string(name) {
			return &x.all[i]
		}
	}
	return nil
}

// prefix is the start of a name.
type prefix [8]byte

func prefixOf[N record.Name | []byte](name N) (start prefix) {
	copy(start[:], name)
	return start
}
