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

// Records returns up to limit of the desired sets, sorted, and how many there are. If it has to leave some out, it
// keeps those that are not synced first.
func (r *Reporter) Records(limit int) (records []report.Record, total int) {
	type row struct {
		target reconcile.Target
		*reconcile.Standing
	}
	var rows []row
	unsynced := 0
	for _, view := range r.plannedViews() {
		limits, _ := r.options.Limits(view.Provider)
		standings := slices.AppendSeq(make([]reconcile.Standing, 0, view.Plan.CountDesired()), view.Plan.DesiredSets(&limits, r.listed(view)))
		for i := range standings {
			rows = append(rows, row{target: view.Target, Standing: &standings[i]})
			if standings[i].State != reconcile.SetSynced {
				unsynced++
			}
		}
	}
	roomForSynced := limit - unsynced
	for _, row := range rows {
		if row.State == reconcile.SetSynced {
			roomForSynced--
		}
		if len(records) < limit && (row.State != reconcile.SetSynced || roomForSynced >= 0) {
			records = append(records, report.RecordOf(row.target, *row.Standing))
		}
	}
	return records, len(rows)
}

// Unwanted returns, sorted, the live sets that are not desired and that the plans are concerned with.
func (r *Reporter) Unwanted() (records []report.Record) {
	fileErrors := sync.OnceValue(r.fileErrors)
	for _, view := range r.plannedViews() {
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

// plannedViews returns, sorted, the targets that have had a pass.
func (r *Reporter) plannedViews() []syncer.View {
	views := slices.DeleteFunc(r.options.Overview().Views, func(view syncer.View) bool { return view.Plan == nil })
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
