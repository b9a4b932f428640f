package reconcile

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/zones/record"
)

// A provider can accept a write and list it only later: BIND signs it first, and hosted services list from a copy.
// Such a write is pending. The zone is read again until the listing shows it, or until patience has passed. Only then is
// it a failure.
//
// For example, www is updated from 192.0.2.1 to 192.0.2.2. While the listing shows 192.0.2.1, the write is pending. If it
// shows 192.0.2.9, which was never there, the provider or another writer has altered the set, and waiting would not help.

// patience is how long an accepted write may stay out of the listing.
const patience = 30 * time.Second

var rereadPause = delay.BackOff{First: 100 * time.Millisecond, Max: 5 * time.Second}

// PendingWrites holds the writes that a provider has accepted and does not list yet. It is never modified. The zero value is empty.
type PendingWrites struct {
	writes []pendingWrite
}

type pendingWrite struct {
	key record.Key
	// goal is the set as written, and earlier holds the states that a late listing may still show. Nil is an absent set.
	goal    *record.Set
	earlier []*record.Set
	// until is when the write stops being pending.
	until time.Time
}

// Empty reports whether nothing is pending.
func (p PendingWrites) Empty() bool { return len(p.writes) == 0 }

// Keys returns the sets that are pending.
func (p PendingWrites) Keys() map[record.Key]bool {
	keys := make(map[record.Key]bool, len(p.writes))
	for _, write := range p.writes {
		keys[write.key] = true
	}
	return keys
}

// Names returns, sorted, the names of the sets that are pending.
func (p PendingWrites) Names() (names []record.Name) {
	for _, write := range p.writes {
		names = append(names, write.key.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// with adds the edits of the units that the provider accepted.
func (p PendingWrites) with(units []*unit, now time.Time) PendingWrites {
	// A first apply has a write for every set and mark, so the slice is made once, and creations share their earlier state.
	edits := 0
	for _, u := range units {
		edits += len(u.edits)
	}
	accepted, absent := PendingWrites{writes: slices.Grow([]pendingWrite(nil), edits)}, []*record.Set{nil}
	for _, u := range units {
		if !u.tried || u.err != nil {
			continue
		}
		for _, edit := range u.edits {
			earlier := absent
			if edit.Before != nil {
				earlier = []*record.Set{edit.Before}
			}
			accepted.writes = append(accepted.writes, pendingWrite{key: edit.Key(), goal: edit.After, earlier: earlier, until: now.Add(patience)})
		}
	}
	return p.Then(accepted)
}

// Then adds newer writes. One that follows a write of the same set takes its place.
func (p PendingWrites) Then(newer PendingWrites) PendingWrites {
	if p.Empty() {
		return newer
	}
	older := p.byKey()
	var writes []pendingWrite
	for _, write := range newer.writes {
		for _, state := range older[write.key].earlier {
			if !slices.Contains(write.earlier, state) {
				write.earlier = append(slices.Clip(write.earlier), state)
			}
		}
		writes = append(writes, write)
		delete(older, write.key)
	}
	for _, write := range p.writes {
		if _, kept := older[write.key]; kept {
			writes = append(writes, write)
		}
	}
	return PendingWrites{writes: writes}
}

// Unexpired returns the writes that are still worth waiting for at a time.
func (p PendingWrites) Unexpired(now time.Time) PendingWrites {
	return PendingWrites{writes: slices.DeleteFunc(slices.Clone(p.writes), func(write pendingWrite) bool { return !now.Before(write.until) })}
}

func (p PendingWrites) byKey() map[record.Key]pendingWrite {
	keyed := make(map[record.Key]pendingWrite, len(p.writes))
	for _, write := range p.writes {
		keyed[write.key] = write
	}
	return keyed
}

// After returns the writes that are still pending, given a listing that was asked for at the time readAt.
func (p PendingWrites) After(live []record.Set, readAt time.Time) PendingWrites {
	if p.Empty() {
		return p
	}
	return p.after(indexSets(live), readAt)
}

func (p PendingWrites) after(listed map[record.Key]*record.Set, readAt time.Time) PendingWrites {
	var left PendingWrites
	for _, write := range p.writes {
		if readAt.Before(write.until) && write.isUnderWay(listed[write.key]) {
			left.writes = append(left.writes, write)
		}
	}
	return left
}

// isUnderWay reports whether a listed set may yet become the goal. At a provider that takes one value a call, it can
// be a mixture of the goal and the earlier states.
func (w *pendingWrite) isUnderWay(listed *record.Set) bool {
	if listed.Same(w.goal) {
		return false
	}
	if listed == nil {
		return true
	}
	hasTTL, values := false, map[string]bool{}
	for _, state := range append([]*record.Set{w.goal}, w.earlier...) {
		if state == nil {
			continue
		}
		hasTTL = hasTTL || state.TTL == listed.TTL
		for _, value := range state.Values {
			values[value] = true
		}
	}
	return hasTTL && !slices.ContainsFunc(listed.Values, func(value string) bool { return !values[value] })
}

// Overlay returns a listing as it will be once it shows the pending writes. That is the listing to plan from, since a plan
// from the late one would make those writes again.
func (p PendingWrites) Overlay(live []record.Set) []record.Set {
	if p.Empty() {
		return live
	}
	written := p.byKey()
	sets := slices.DeleteFunc(slices.Clone(live), func(set record.Set) bool {
		_, replaced := written[set.Key()]
		return replaced
	})
	for _, write := range p.writes {
		if write.goal != nil {
			sets = append(sets, *write.goal)
		}
	}
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return sets
}

// Pending returns the writes that the last read did not show, and that are still worth waiting for.
func (s *Sent) Pending() PendingWrites { return s.pending }

// ReadBack reads the zone until nothing is pending, and returns the last read, which is the one for Confirm. Between reads
// it calls pause, which waits for the given time, or returns false to leave the rest pending. A failed read ends it too.
func (s *Sent) ReadBack(read func() ([]record.Set, error), pause func(time.Duration) bool) ([]record.Set, error) {
	for reads := 1; ; reads++ {
		readAt := time.Now()
		live, err := read()
		if err != nil {
			return nil, err
		}
		s.lastRead, s.lastIndex = live, indexSets(live)
		s.pending = s.pending.after(s.lastIndex, readAt)
		if s.pending.Empty() || !pause(rereadPause.After(reads)) {
			return live, nil
		}
	}
}

// indexOf spares a large zone a second index, if the sets are those that ReadBack returned.
func (s *Sent) indexOf(live []record.Set) map[record.Key]*record.Set {
	if len(live) > 0 && len(live) == len(s.lastRead) && &live[0] == &s.lastRead[0] {
		return s.lastIndex
	}
	return indexSets(live)
}

func indexSets(sets []record.Set) map[record.Key]*record.Set {
	index := make(map[record.Key]*record.Set, len(sets))
	for i := range sets {
		index[sets[i].Key()] = &sets[i]
	}
	return index
}
