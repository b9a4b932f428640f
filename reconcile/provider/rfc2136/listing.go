package rfc2136

import (
	"container/heap"
	"slices"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// listing turns a transfer into sets one message at a time, as the records of a whole zone take more memory than its sets.
// The result is what setsOf would make of all the records at once.
type listing struct {
	zone record.Name
	// batches holds the sorted sets of each message. A server may spread one set over any messages (RFC 5936, section 2.2).
	batches batchHeap
	// originals holds the records behind the sets that could not give them back.
	originals map[record.Key][]dns.RR
}

func newListing(zone record.Name) *listing {
	return &listing{zone: zone, originals: map[record.Key][]dns.RR{}}
}

// add takes the records of one message.
func (l *listing) add(rrs []dns.RR) {
	sets := setsOf(rrs, l.zone)
	if len(sets) == 0 {
		return
	}
	l.batches = append(l.batches, sets)
	odd := map[record.Key]bool{}
	for i := range sets {
		if !givesRecordsBack(&sets[i]) {
			odd[sets[i].Key()] = true
		}
	}
	if len(odd) == 0 {
		return
	}
	for _, rr := range rrs {
		if key := keyOf(rr); odd[key] {
			l.originals[key] = append(l.originals[key], rr)
		}
	}
}

// givesRecordsBack reports whether the set's RRs have the same data as the records that it was made from.
func givesRecordsBack(set *record.Set) bool { return !set.Opaque && set.Stored == nil }

// sets merges the batches, and uses them up.
func (l *listing) sets() ([]record.Set, error) {
	count := 0
	for _, batch := range l.batches {
		count += len(batch)
	}
	sets := make([]record.Set, 0, count)
	for heap.Init(&l.batches); len(l.batches) > 0; {
		start := len(sets)
		key := l.batches[0][0].Key()
		for len(l.batches) > 0 && l.batches[0][0].Key() == key {
			sets = append(sets, l.batches.takeFirst())
		}
		if parts := sets[start:]; len(parts) > 1 {
			joined, err := l.join(parts)
			if err != nil {
				return nil, err
			}
			sets = append(sets[:start], joined...)
		}
	}
	return sets, nil
}

// join makes one set of its parts from several messages.
func (l *listing) join(parts []record.Set) ([]record.Set, error) {
	rrs := slices.Clone(l.originals[parts[0].Key()])
	for i := range parts {
		if !givesRecordsBack(&parts[i]) {
			continue
		}
		own, err := parts[i].RRs()
		if err != nil {
			return nil, err
		}
		rrs = append(rrs, own...)
	}
	return setsOf(rrs, l.zone), nil
}

// batchHeap is a heap.Interface that has the batch with the least first set on top. No batch is empty.
type batchHeap [][]record.Set

// takeFirst removes and returns the least set of all.
func (h *batchHeap) takeFirst() record.Set {
	top := (*h)[0]
	if len(top) == 1 {
		heap.Pop(h)
	} else {
		(*h)[0] = top[1:]
		heap.Fix(h, 0)
	}
	return top[0]
}

func (h *batchHeap) Len() int           { return len(*h) }
func (h *batchHeap) Less(i, j int) bool { return (*h)[i][0].Key().Compare((*h)[j][0].Key()) < 0 }
func (h *batchHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *batchHeap) Push(batch any)     { *h = append(*h, batch.([]record.Set)) }

func (h *batchHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}
