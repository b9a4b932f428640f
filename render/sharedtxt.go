package render

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Shares says which teams a TXT set is made of.
type Shares struct {
	// Own is the holder's record, or nil if it has none.
	Own *Record
	// Contributions are the other teams' records. There is at least one.
	Contributions []*zones.Record
}

// addContributions joins the contributors' values to the holders' TXT sets. It runs last, so that no contribution can
// push aside what a holder declares or discovers. The Records are sorted, and stay so.
func (r *renderer) addContributions() {
	for _, name := range r.Zone.SharedNames() {
		shares := &Shares{}
		var values []record.Value
		for _, rec := range r.Zone.ContributionsAt(name) {
			if r.publishes(rec.Team, rec.Providers) {
				shares.Contributions = append(shares.Contributions, rec)
				values = append(values, rec.ExactValues()...)
			}
		}
		if len(values) == 0 {
			continue
		}
		key := record.Key{Name: name, Type: record.TXT}
		i, declared := slices.BinarySearchFunc(r.Records, key, func(rec Record, key record.Key) int { return rec.Key().Compare(key) })
		if declared {
			own := r.Records[i]
			shares.Own = &own
		} else {
			first := shares.Contributions[0]
			empty := &record.Set{Name: name, Type: record.TXT, TTL: zones.DefaultTTL}
			r.Records = slices.Insert(r.Records, i, Record{Set: empty, Team: first.Team, At: first.At})
		}
		union := &r.Records[i]
		union.Set, union.Shares, union.Partial = union.WithValues(slices.Concat(union.ExactValues(), values)), shares, false
	}
}

// mayBeContributed reports whether a contributor whose files cannot be read may have values in such a set.
func (d *Desired) mayBeContributed(key record.Key) bool {
	return key.Type == record.TXT && slices.ContainsFunc(d.Zone.Contributors(key.Name), func(team string) bool { return d.Zone.Members[team].Partial })
}
