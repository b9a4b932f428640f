package status

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// excerpt is one target's share of a limited list of records. The list is published after each change, so an excerpt is made
// from the one before it, and looks again only at the names that have changed.
type excerpt struct {
	// pass has no Listing if that is too old to be shown as live.
	pass   syncer.LastPass
	limits syncer.Limits
	// unsynced counts all the desired sets that are not synced.
	unsynced int
	// records has the first of the synced sets and the first of the others, as many as shown says. It is sorted, and never modified.
	records []report.Record
	shown   quantity
}

// quantity is a number of records, split by whether they are synced.
type quantity struct {
	synced, unsynced int
}

// newExcerpt takes over what still holds of an earlier excerpt of the target, which may be nil.
func newExcerpt(earlier *excerpt, pass syncer.LastPass, limits syncer.Limits) *excerpt {
	e := &excerpt{pass: pass, limits: limits}
	names, few := earlier.changesIn(pass)
	if !few {
		for standing := range pass.Plan.DesiredSets(&limits, e.listing()) {
			e.unsynced += countUnsynced(standing)
		}
		return e
	}
	before, after := earlier.standingsAt(names), e.standingsAt(names)
	e.unsynced = earlier.unsynced - countUnsynced(before...) + countUnsynced(after...)
	keepsItsPlace := func(a, b reconcile.Standing) bool { return a.Key == b.Key && countUnsynced(a) == countUnsynced(b) }
	if slices.EqualFunc(before, after, keepsItsPlace) {
		e.records, e.shown = withStandings(earlier.records, pass.Plan.Target, after), earlier.shown
	}
	return e
}

// changesIn returns the names whose records may differ after a newer pass. few is false if they cannot be narrowed down, or
// if e is nil. Every name must then be looked at again.
func (e *excerpt) changesIn(pass syncer.LastPass) (names []record.Name, few bool) {
	switch {
	case e == nil:
		return nil, false
	case e.pass.Plan == pass.Plan && e.pass.Listing == pass.Listing:
		return nil, true
	case !slices.Equal(e.pass.Plan.Problems, pass.Plan.Problems):
		return nil, false // a problem with no name is given as the reason at other names
	}
	return pass.ChangedSince(e.pass)
}

func (e *excerpt) listing() *reconcile.Listing {
	if e.pass.Listing == nil {
		return nil
	}
	return e.pass.Listing.Listing
}

func (e *excerpt) standingsAt(names []record.Name) []reconcile.Standing {
	if len(names) == 0 {
		return nil
	}
	return e.pass.Plan.DesiredSetsAt(names, &e.limits, e.listing())
}

func countUnsynced(standings ...reconcile.Standing) (count int) {
	for i := range standings {
		if standings[i].State != reconcile.SetSynced {
			count++
		}
	}
	return count
}

// withStandings returns the sorted records, with each that has a new standing made anew from it. It does not modify records.
func withStandings(records []report.Record, target reconcile.Target, standings []reconcile.Standing) []report.Record {
	copied := false
	for _, standing := range standings {
		i, shown := slices.BinarySearchFunc(records, standing.Key, func(r report.Record, key record.Key) int {
			return record.Key{Name: r.Name, Type: r.Type}.Compare(key)
		})
		if !shown {
			continue
		}
		if !copied {
			records, copied = slices.Clone(records), true
		}
		records[i] = report.RecordOf(target, standing)
	}
	return records
}

// show fills in as many records as there is room for.
func (e *excerpt) show(room quantity) {
	wanted := quantity{synced: min(room.synced, e.pass.Plan.CountDesired()-e.unsynced), unsynced: min(room.unsynced, e.unsynced)}
	if e.shown == wanted {
		return
	}
	e.records, e.shown = make([]report.Record, 0, wanted.synced+wanted.unsynced), quantity{}
	for standing := range e.pass.Plan.DesiredSets(&e.limits, e.listing()) {
		switch synced := standing.State == reconcile.SetSynced; {
		case e.shown == wanted:
			return
		case synced && e.shown.synced < wanted.synced:
			e.shown.synced++
		case !synced && e.shown.unsynced < wanted.unsynced:
			e.shown.unsynced++
		default:
			continue
		}
		e.records = append(e.records, report.RecordOf(e.pass.Plan.Target, standing))
	}
}
