package state

import (
	"sync"

	"github.com/zonegate/zonegate/report"
)

// journalSize is how many applies the journal keeps.
const journalSize = 20

// Journal lists the most recent passes that wrote something. The zero Journal is empty, and safe for concurrent use.
type Journal struct {
	mu      sync.Mutex
	applies []report.Apply
}

// Add records an apply.
func (j *Journal) Add(apply report.Apply) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.applies = append([]report.Apply{apply}, j.applies[:min(len(j.applies), journalSize-1)]...)
}

// Applies returns the entries, newest first. The slice is never modified.
func (j *Journal) Applies() []report.Apply {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.applies
}
