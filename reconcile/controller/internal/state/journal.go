package state

import (
	"slices"
	"sync"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/report"
)

// The bounds of the journal. Sizes are those of the JSON, in bytes.
const (
	maxEntries     = 200
	maxJournalSize = 160 << 10
	maxEntrySize   = 16 << 10
	// maxEntryTeams bounds the teams that one entry names.
	maxEntryTeams = 100
	// fairShares says how much of a full journal one occasion may keep: one part in so many.
	fairShares = 4
)

// Journal lists the most recent applies. The zero Journal is empty, and safe for concurrent use.
type Journal struct {
	mu  sync.Mutex
	log Log
	// applies holds the applies of log. It is never modified.
	applies []report.Apply
}

// Log is the content of the journal. It is never modified.
type Log struct {
	// entries are newest first.
	entries []entry
	// dropped counts the entries that have made room for others.
	dropped int
}

type entry struct {
	report.Apply
	size int
}

// newEntry cuts an apply's list of changes to fit. It passes over a change so large that it would crowd out the others.
func newEntry(apply report.Apply) entry {
	changes := apply.Changes
	apply.Changes, apply.Teams = []report.Change{}, apply.Teams[:min(len(apply.Teams), maxEntryTeams)]
	room := maxEntrySize - sizeOf(apply)
	for _, change := range changes {
		size := sizeOf(change)
		if size > maxEntrySize/2 {
			continue
		}
		if size > room {
			break
		}
		apply.Changes = append(apply.Changes, change)
		room -= size
	}
	apply.OmittedChanges += len(changes) - len(apply.Changes)
	return entry{Apply: apply, size: sizeOf(apply)}
}

// occasion is what entries have in common if they are of one merge or approval, or of one of the other causes.
type occasion struct {
	cause  report.Cause
	commit gitsync.Hash
}

func (e *entry) occasion() occasion {
	if e.Cause == report.CauseMerge || e.Cause == report.CauseApproval {
		return occasion{cause: e.Cause, commit: e.Commit}
	}
	return occasion{cause: e.Cause}
}

// fit drops entries until the log fits in room. The oldest goes first, unless one occasion has more than its fair share:
// then its oldest does. So neither a merge to a thousand zones nor a restless source pushes out all the rest.
func (l Log) fit(room int) Log {
	if room <= 0 {
		return Log{dropped: l.dropped + len(l.entries)}
	}
	// An entry weighs its size, or else the room that the limit on entries gives it.
	weight := func(e *entry) int { return max(e.size, maxJournalSize/maxEntries) }
	total, shares := 0, map[occasion]int{}
	for i := range l.entries {
		total += weight(&l.entries[i])
		shares[l.entries[i].occasion()] += weight(&l.entries[i])
	}
	l.entries = slices.Clone(l.entries)
	for total > room {
		victim, largest := len(l.entries)-1, room/fairShares
		// The newest entry is spared for as long as there is another.
		for i := len(l.entries) - 1; i > 0; i-- {
			if share := shares[l.entries[i].occasion()]; share > largest {
				victim, largest = i, share
			}
		}
		total -= weight(&l.entries[victim])
		shares[l.entries[victim].occasion()] -= weight(&l.entries[victim])
		l.entries = slices.Delete(l.entries, victim, victim+1)
		l.dropped++
	}
	return l
}

func (l Log) applies() []report.Apply {
	var applies []report.Apply
	for i := range l.entries {
		applies = append(applies, l.entries[i].Apply)
	}
	return applies
}

func newLog(applies []report.Apply, dropped int) Log {
	log := Log{dropped: dropped}
	for _, apply := range applies {
		log.entries = append(log.entries, newEntry(apply))
	}
	return log
}

// Add records an apply.
func (j *Journal) Add(apply report.Apply) {
	added := newEntry(apply)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.set(Log{entries: slices.Concat([]entry{added}, j.log.entries), dropped: j.log.dropped})
}

// set is called with the lock held.
func (j *Journal) set(log Log) {
	j.log = log.fit(maxJournalSize)
	j.applies = j.log.applies()
}

// Applies returns the entries, newest first. The slice is never modified.
func (j *Journal) Applies() []report.Apply {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.applies
}

// Dropped counts the entries that have made room for others.
func (j *Journal) Dropped() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.log.dropped
}

// Capture implements Section.
func (j *Journal) Capture(s *State) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s.Journal = j.log
}

// Restore implements Section. What was applied before the state could be read is newer than all that it has.
func (j *Journal) Restore(s State) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.set(Log{entries: slices.Concat(j.log.entries, s.Journal.entries), dropped: j.log.dropped + s.Journal.dropped})
}
