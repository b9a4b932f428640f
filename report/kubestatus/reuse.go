package kubestatus

import (
	"encoding/json"
	"slices"

	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// generations keeps what was made for one status, for use in the next. The zero value is empty.
type generations[K comparable, V any] struct {
	last, next map[K]V
}

func (g *generations[K, V]) keep(key K, value V) {
	if g.next == nil {
		g.next = map[K]V{}
	}
	g.next[key] = value
}

// forgetUnused ends a status. What was kept since the previous call is all that last then has.
func (g *generations[K, V]) forgetUnused() {
	clear(g.last)
	g.last, g.next = g.next, g.last
}

// recordEncoder encodes only the records that differ from those of the last status. To compare two takes a
// small part of the time that it takes to encode one.
type recordEncoder struct {
	generations[recordKey, *encodedRecord]
}

type recordKey struct {
	provider string
	zone     record.Name
	record.Key
}

type encodedRecord struct {
	record report.Record
	text   []byte
}

func (e *recordEncoder) encode(r *report.Record) ([]byte, error) {
	key := recordKey{provider: r.Provider, zone: r.Zone, Key: record.Key{Name: r.Name, Type: r.Type}}
	known := e.last[key]
	if known == nil || !sameRecord(&known.record, r) {
		text, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		known = &encodedRecord{record: *r, text: text}
	}
	e.keep(key, known)
	return known.text, nil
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
