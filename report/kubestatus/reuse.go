package kubestatus

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zonegate/zonegate/report"
)

// recordEncoder encodes only the records that differ from those of the last status. To compare two takes a
// small part of the time that it takes to encode one. The zero value is ready for use.
type recordEncoder struct {
	last []*encodedRecord
}

type encodedRecord struct {
	record report.Record
	text   []byte
	err    error
}

// encode returns the JSON of each record. It walks the last list beside this one, so one that is not sorted is only slower.
func (e *recordEncoder) encode(records []report.Record) []*encodedRecord {
	rest, next := e.last, make([]*encodedRecord, len(records))
	for i := range records {
		r := &records[i]
		for len(rest) > 0 && compareRecords(&rest[0].record, r) < 0 {
			rest = rest[1:]
		}
		if len(rest) > 0 && sameRecord(&rest[0].record, r) {
			next[i], rest = rest[0], rest[1:]
			continue
		}
		text, err := json.Marshal(r)
		next[i] = &encodedRecord{record: *r, text: text, err: err}
	}
	e.last = next
	return next
}

func compareRecords(a, b *report.Record) int {
	return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type))
}

// sameRecord reports whether two records have the same JSON. A test checks that it misses no field.
func sameRecord(a, b *report.Record) bool {
	return a.Team == b.Team && a.Zone == b.Zone && a.Provider == b.Provider && a.Name == b.Name && a.Type == b.Type &&
		a.TTL == b.TTL && sameTexts(a.Values, b.Values) && a.Source == b.Source && a.From == b.From &&
		a.State == b.State && a.Reason == b.Reason && sameSet(a.Live, b.Live) && sameSet(a.Wanted, b.Wanted)
}

func sameSet(a, b *report.Set) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.TTL == b.TTL && sameTexts(a.Values, b.Values) && slices.EqualFunc(a.Strings, b.Strings, sameTexts) &&
		a.Proxied == b.Proxied && a.AutoTTL == b.AutoTTL
}

// sameTexts tells a nil list from an empty one, as JSON does.
func sameTexts(a, b []string) bool { return slices.Equal(a, b) && (a == nil) == (b == nil) }
