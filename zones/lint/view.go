package lint

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// view is a zone's records at one provider.
type view struct {
	zone     *zones.Zone
	provider string
	// sourced has the records whose values come from a cluster or the WAN. It is nil if only the files are known.
	sourced map[record.Name][]*zones.Record
}

// find returns a record at the name that matches, or nil.
func (v view) find(name record.Name, matches func(*zones.Record) bool) *zones.Record {
	if i := slices.IndexFunc(v.sourced[name], matches); i >= 0 {
		return v.sourced[name][i]
	}
	for _, rec := range v.zone.RecordsAt(name) {
		if rec.Providers.Has(v.provider) && matches(rec) {
			return rec
		}
	}
	return nil
}

func anyRecord(*zones.Record) bool { return true }

// givesAddress takes a record with no type to give one, as it follows an object's address.
func givesAddress(rec *zones.Record) bool { return rec.Type == "" || rec.Type.IsAddress() }

// isAlias reports whether the record sends its name on to a known target.
func isAlias(rec *zones.Record) bool {
	return (rec.Type == record.CNAME || rec.Type == record.ALIAS) && len(rec.Values) == 1
}

// targets returns the names that a record's values point at.
func targets(rec *zones.Record) (names []record.Name) {
	for _, value := range rec.Values {
		if target, ok := record.Target(rec.Type, value); ok {
			names = append(names, target)
		}
	}
	return names
}
