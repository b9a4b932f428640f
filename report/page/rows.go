package page

import (
	"strconv"
	"strings"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// link is a text that leads to the forge. URL is "" where the forge has no such page.
type link struct{ Text, URL string }

func commitLink(s *report.Status, commit gitsync.Hash) link {
	return link{Text: commit.Short(), URL: s.Links.Commit(commit)}
}

func fileLink(s *report.Status, at record.Position) link {
	return link{Text: at.String(), URL: s.Links.File(s.Commit, at.File, at.Line)}
}

// parsePosition is the reverse of Position.String.
func parsePosition(text string) record.Position {
	colon := strings.LastIndexByte(text, ':')
	if line, err := strconv.Atoi(text[colon+1:]); err == nil && colon >= 0 {
		return record.Position{File: text[:colon], Line: line}
	}
	return record.Position{File: text}
}

// content is what a set holds, as people read it.
type content struct {
	Values  []string
	Serving string
}

func contentOf(set *report.Set, typ record.Type) *content {
	if set == nil {
		return nil
	}
	return &content{Values: set.Shown(typ), Serving: set.Serving()}
}

// recordRow is a record as it is shown.
type recordRow struct {
	*report.Record
	ID    string
	State reconcile.SetState
	// Tone is the class that colours the state.
	Tone string
	// Live and Wanted are nil where there is nothing to show, and NoLive and NoWanted then say why.
	Live, Wanted     *content
	NoLive, NoWanted string
	File             link
}

func newRecordRow(f *frame, r *report.Record) recordRow {
	row := recordRow{
		Record: r,
		ID:     elementID("record", string(r.Zone), r.Provider, string(r.Name), string(r.Type)),
		State:  stateOf(r),
		Tone:   "Pending",
		Live:   contentOf(r.Live, r.Type),
		Wanted: contentOf(r.Wanted, r.Type),
		NoLive: "none",
		File:   fileLink(&f.Status, parsePosition(r.Source)),
	}
	if r.State == "" {
		row.Wanted = contentOf(&report.Set{TTL: r.TTL, Values: r.Values}, r.Type)
	}
	switch row.State {
	case reconcile.SetSynced:
		row.Tone = "Ready"
		if f.isStale(r.Provider) {
			row.Tone = "Stale"
		}
	case reconcile.SetFailed, reconcile.SetRefused, reconcile.SetConflict, reconcile.SetForeign:
		row.Tone = "Degraded"
	case reconcile.SetUnknown:
		row.NoLive = "not known"
	}
	switch {
	case len(r.Values) > 0:
	case row.State == reconcile.SetKept:
		row.NoWanted = "not known"
	default:
		row.NoWanted = "none"
	}
	return row
}

// changeRow is a change as it is shown.
type changeRow struct {
	report.Change
	Before, After *content
}

func changeRows(changes []report.Change) []changeRow {
	rows := make([]changeRow, len(changes))
	for i, c := range changes {
		rows[i] = changeRow{Change: c, Before: contentOf(c.Before, c.Type), After: contentOf(c.After, c.Type)}
	}
	return rows
}

// ID is the same for as long as the change waits.
func (c changeRow) ID() string {
	return elementID("change", c.Team, string(c.Zone), c.Provider, string(c.Name), string(c.Type))
}

// journalRow is an entry of the journal as it is shown.
type journalRow struct {
	report.Apply
	ID, Age     string
	Why, Commit link
	Changes     folded[changeRow]
}

func journalRows(f *frame, applies []report.Apply) []journalRow {
	const shownChanges = 3
	rows := make([]journalRow, len(applies))
	for i, a := range applies {
		identity := []string{a.Time.Format(time.RFC3339), string(a.Zone), a.Provider, string(a.Cause), string(a.Commit), a.Counts()}
		for _, change := range a.Changes {
			identity = append(identity, string(change.Name))
		}
		id := elementID("apply", identity...)
		rows[i] = journalRow{
			Apply:   a,
			ID:      id,
			Age:     span(f.Now.Sub(a.Time)),
			Why:     link{Text: a.Why(), URL: a.PullURL},
			Commit:  commitLink(&f.Status, a.Commit),
			Changes: fold(changeRows(a.Changes), shownChanges),
		}
		if url := f.Links.Pull(a.Pull); url != "" {
			rows[i].Why.URL = url
		}
	}
	return rows
}

// pinRow is a pin as it is shown. Left is how long it still holds, and "" if it has no end.
type pinRow struct {
	report.StatusPin
	ID, Left string
}

func pinRows(f *frame, pins []report.StatusPin) []pinRow {
	rows := make([]pinRow, len(pins))
	for i, pin := range pins {
		rows[i] = pinRow{StatusPin: pin, ID: elementID("pin", string(pin.Zone), pin.Provider, string(pin.Name))}
		if !pin.Until.IsZero() {
			rows[i].Left = span(pin.Until.Sub(f.Now))
		}
	}
	return rows
}

// folded is a list of which only the first rows show until its fold is opened.
type folded[Row any] struct{ First, Rest []Row }

func fold[Row any](rows []Row, shown int) folded[Row] {
	if len(rows) <= shown+1 {
		return folded[Row]{First: rows} // a fold would take the room of the one row that it hides
	}
	return folded[Row]{First: rows[:shown], Rest: rows[shown:]}
}
