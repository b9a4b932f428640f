package kubestatus

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
)

const (
	// maxText and maxPacked together leave a quarter of a ConfigMap's 1 MiB free.
	maxText, maxPacked = 256 << 10, 512 << 10
	// maxList bounds the JSON of each list in a status, and maxUnpacked that of the whole.
	maxList, maxUnpacked = 1 << 20, 12 << 20
	// maxItems bounds the length of each list.
	maxItems = 2000
	maxName  = 256
)

// pack returns the status, cut to fit, and its gzipped JSON of at most maxPacked bytes.
// Every list gets the same room, so that the longest are cut first.
func pack(whole report.Status) (report.Status, []byte, error) {
	whole.Owner, whole.Leader = clip(whole.Owner, maxName), clip(whole.Leader, maxName)
	for room := maxList; room > 0; room /= 2 {
		s := whole
		s.Teams = fit(s.Teams, room, &s.Omitted.Teams)
		s.Problems = fit(s.Problems, room, &s.Omitted.Problems)
		s.Changes = fit(s.Changes, room, &s.Omitted.Changes)
		s.Records = fitRecords(s.Records, room, &s.Omitted.Records)
		s.Unwanted = fit(s.Unwanted, room, &s.Omitted.Unwanted)
		s.Applies = fit(s.Applies, room, &s.Omitted.Applies)
		s.Pins = fit(s.Pins, room, &s.Omitted.Pins)
		s.Readings = fit(s.Readings, room, &s.Omitted.Readings)
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		if err := json.NewEncoder(zipper).Encode(s); err != nil {
			return s, nil, err
		}
		if err := zipper.Close(); err != nil || packed.Len() <= maxPacked {
			return s, packed.Bytes(), err
		}
	}
	return whole, nil, fmt.Errorf("the status does not fit in %d bytes", maxPacked)
}

// fit returns the first items whose JSON fits in room, and adds the rest to omitted.
// It passes over an item so large that it would crowd out the others.
func fit[T any](items []T, room int, omitted *int) []T {
	kept, left := make([]T, 0, min(len(items), maxItems)), room
	for i := range cap(kept) {
		encoded, err := json.Marshal(&items[i])
		if err != nil || len(encoded) > room/4 {
			continue
		}
		left -= len(encoded) + 1
		if left < 0 {
			break
		}
		kept = append(kept, items[i])
	}
	*omitted += len(items) - len(kept)
	return kept
}

// fitRecords is fit, except that the records that are synced are the first to be cut.
func fitRecords(records []report.Record, room int, omitted *int) []report.Record {
	var unsynced, synced []report.Record
	for _, r := range records {
		if r.State == reconcile.SetSynced {
			synced = append(synced, r)
		} else {
			unsynced = append(unsynced, r)
		}
	}
	kept := fit(append(unsynced, synced...), room, omitted)
	slices.SortStableFunc(kept, func(a, b report.Record) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type))
	})
	return kept
}

func unpack(packed []byte) (report.Status, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return report.Status{}, err
	}
	text, err := io.ReadAll(io.LimitReader(unzipper, maxUnpacked))
	if err != nil {
		return report.Status{}, err
	}
	var status report.Status
	if err := json.Unmarshal(text, &status); err != nil {
		return report.Status{}, err
	}
	return status, nil
}
