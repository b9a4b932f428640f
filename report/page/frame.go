package page

import (
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

// frame is what every page shows: the verdict, and how current the status is.
type frame struct {
	report.Status
	Now     time.Time
	Health  reconcile.Health
	Verdict string
	// Home leads to the overview. It is "" there, so that a link to one of its sections keeps the filter.
	Home string
	// Inputs has the stale ones first.
	Inputs folded[inputRow]
	// Unlisted is what the page leaves to /raw.
	Unlisted report.Omitted
}

// inputRow is a reading as it is shown. Age is "" if the input was never read.
type inputRow struct {
	report.Reading
	Age string
}

func newFrame(s report.Status, now time.Time) frame {
	const shownInputs = 8
	f := frame{Status: s, Now: now}
	f.Health, f.Verdict = s.Verdict()
	var stale, fresh []inputRow
	for _, reading := range s.Readings {
		row := inputRow{Reading: reading}
		if !reading.LastRead.IsZero() {
			row.Age = span(now.Sub(reading.LastRead))
		}
		// With no leader nothing is being read, whatever the last one said.
		row.Stale = row.Stale || s.Leader == ""
		if row.Stale {
			stale = append(stale, row)
		} else {
			fresh = append(fresh, row)
		}
	}
	f.Inputs = fold(append(stale, fresh...), shownInputs)
	return f
}

// isStale reports whether what the status says of a provider's sets may be out of date.
func (f *frame) isStale(provider string) bool {
	return f.Leader == "" || slices.ContainsFunc(f.Readings, func(r report.Reading) bool {
		return r.Stale && r.Kind == report.InputProvider && r.Name == provider
	})
}

// HasStale reports whether any input is stale.
func (f *frame) HasStale() bool { return len(f.Inputs.First) > 0 && f.Inputs.First[0].Stale }

// InForce is the commit in force.
func (f *frame) InForce() link { return commitLink(&f.Status, f.Commit) }

// CopyAge is how long ago the leader published the status.
func (f *frame) CopyAge() string { return span(f.Now.Sub(f.Published)) }

// allRecords returns the desired sets and the unwanted ones.
func (f *frame) allRecords() []*report.Record {
	all := make([]*report.Record, 0, len(f.Records)+len(f.Unwanted))
	for _, records := range [][]report.Record{f.Records, f.Unwanted} {
		for i := range records {
			all = append(all, &records[i])
		}
	}
	return all
}

// OmittedRecords counts the sets that a follower's copy lacks.
func (f *frame) OmittedRecords() int { return f.Omitted.Records + f.Omitted.Unwanted }
