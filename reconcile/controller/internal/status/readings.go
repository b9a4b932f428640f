package status

import (
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/report"
)

// GitPolled notes that a poll of Git has ended.
func (r *Reporter) GitPolled(failed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gitFailed = failed
	if !failed {
		r.gitReadAt = time.Now()
	}
}

// Readings says when Git and each provider in use were last read.
func (r *Reporter) Readings() []report.Reading {
	r.mu.Lock()
	readings := []report.Reading{report.NewReading(report.InputGit, "", r.gitReadAt, r.gitFailed, r.options.GitInterval)}
	r.mu.Unlock()

	// A provider is only as current as the worst of its zones.
	providers := map[string]report.Reading{}
	for _, view := range r.options.Overview().Views {
		reading := r.readingOf(view)
		if worst, seen := providers[view.Provider]; seen {
			reading.Stale = reading.Stale || worst.Stale
			if worst.LastRead.Before(reading.LastRead) {
				reading.LastRead = worst.LastRead
			}
		}
		providers[view.Provider] = reading
	}
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		readings = append(readings, providers[name])
	}
	return readings
}

func (r *Reporter) readingOf(view syncer.View) report.Reading {
	return report.NewReading(report.InputProvider, view.Provider, view.ReadAt, view.ReadErr != nil, r.options.Interval)
}
