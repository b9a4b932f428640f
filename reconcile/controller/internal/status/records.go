package status

import (
	"fmt"
	"slices"
	"sync"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// maxKeptRecords is the largest limit of Records whose work is kept for the next call.
const maxKeptRecords = 10_000

// keptExcerpts is what one call of Records leaves for the next.
type keptExcerpts struct {
	mu       sync.Mutex
	byTarget map[reconcile.Target]*excerpt
}

// Records returns up to limit of the desired sets, sorted, and how many there are. If it has to leave some out, it
// keeps those that are not synced first.
func (r *Reporter) Records(limit int) (records []report.Record, total int) {
	kept := &r.excerpts
	if limit > maxKeptRecords {
		kept = &keptExcerpts{}
	}
	kept.mu.Lock()
	defer kept.mu.Unlock()

	views := r.plannedViews(func(syncer.View) bool { return true })
	excerpts := make(map[reconcile.Target]*excerpt, len(views))
	unsynced := 0
	for _, view := range views {
		limits, _ := r.options.Limits(view.Provider)
		pass := view.LastPass
		if r.listed(view) == nil {
			pass.Listing = nil
		}
		excerpts[view.Target] = newExcerpt(kept.byTarget[view.Target], pass, limits)
		unsynced += excerpts[view.Target].unsynced
		total += view.Plan.CountDesired()
	}
	limit = max(limit, 0)
	records = slices.Grow(records, min(limit, total))
	room := quantity{unsynced: limit, synced: max(limit-unsynced, 0)}
	for _, view := range views {
		e := excerpts[view.Target]
		e.show(room)
		room.unsynced -= e.shown.unsynced
		room.synced -= e.shown.synced
		records = append(records, e.records...)
	}
	kept.byTarget = excerpts
	return records, total
}

// Unwanted returns, sorted, the live sets that are not desired and that the plans are concerned with.
func (r *Reporter) Unwanted() (records []report.Record) {
	fileErrors := sync.OnceValue(r.fileErrors)
	hasUnwanted := func(view syncer.View) bool { return len(view.Plan.UnwantedSets(r.listed(view))) > 0 }
	for _, view := range r.plannedViews(hasUnwanted) {
		for _, standing := range view.Plan.UnwantedSets(r.listed(view)) {
			if standing.State == reconcile.SetKept && standing.Problem == nil {
				standing.Problem = fileErrors()[standing.Team]
			}
			records = append(records, report.RecordOf(view.Target, standing))
		}
	}
	return records
}

// fileErrors returns, for each team whose files have errors, why its sets are kept. A record that cannot be parsed has no
// name to be found by, so the first error stands for all.
func (r *Reporter) fileErrors() map[string]*record.Problem {
	byTeam := map[string]*record.Problem{}
	for _, problem := range r.options.Overview().InForce.Estate.Problems() {
		if problem.Severity == record.Error && byTeam[problem.Team] == nil {
			problem.Message = fmt.Sprintf("it stays while its team's files have errors; the first is at %s: %s", problem.Position, problem.Message)
			byTeam[problem.Team] = &problem
		}
	}
	return byTeam
}

// plannedViews returns, sorted, the targets that have had a pass and that pass the test. It filters first, as
// sorting every target is slow in a large estate.
func (r *Reporter) plannedViews(test func(syncer.View) bool) []syncer.View {
	views := slices.DeleteFunc(r.options.Overview().Views, func(view syncer.View) bool { return view.Plan == nil || !test(view) })
	slices.SortFunc(views, func(a, b syncer.View) int { return a.Compare(b.Target) })
	return views
}

// listed returns the listing that goes with a target's plan, unless it is too old to be shown as live.
func (r *Reporter) listed(view syncer.View) *reconcile.Listing {
	if view.Listing == nil || r.readingOf(view).Stale {
		return nil
	}
	return view.Listing.Listing
}
