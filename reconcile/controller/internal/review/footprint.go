package review

import (
	"maps"
	"reflect"
	"slices"

	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// maxFootprint bounds the names of a footprint, and so what an open pull request keeps in memory.
const maxFootprint = 1000

// footprint is the part of one zone in which the value of an address can bear on a pull request's plan.
type footprint struct {
	// names holds those at which the pull request changes a record, and those that its plan shows.
	names map[record.Name]bool
	// records are the merge's records at those names.
	records []*zones.Record
}

// footprintOf returns false for a pull request that may bear on any name of the zone. That is one that changes the zone's
// policy, a rule or a delegation, or brings or mends a record with an error.
func footprintOf(inForce, merged *zones.Zone, preview *report.Review) (_ footprint, bounded bool) {
	if !reflect.DeepEqual(inForce.Setting, merged.Setting) || !slices.EqualFunc(inForce.Rules, merged.Rules, (*zones.Rule).Same) || !maps.Equal(inForce.Faulty, merged.Faulty) {
		return footprint{}, false
	}
	f := footprint{names: map[record.Name]bool{}}
	for _, rec := range differingRecords(inForce.Records, merged.Records) {
		switch {
		case rec.Type == record.NS || rec.Type == record.DNAME:
			return footprint{}, false
		case rec.Type == "" || rec.Type.IsAddress() || !declaresIP(merged, rec.Name):
			f.names[rec.Name] = true
		}
	}
	for i := range preview.Changes {
		if change := &preview.Changes[i]; change.Zone == merged.Name && change.Type.IsAddress() {
			f.names[change.Name] = true
		}
	}
	for _, problem := range preview.Problems {
		if problem.Zone == merged.Name {
			f.names[problem.Name] = true
		}
	}
	if len(f.names) > maxFootprint {
		return footprint{}, false
	}
	for _, name := range slices.Sorted(maps.Keys(f.names)) {
		for _, rec := range merged.RecordsAt(name) {
			own := *rec // a pointer could keep the other records of its file in memory
			f.records = append(f.records, &own)
		}
	}
	return f, true
}

// declaresIP reports whether the files give a name an IP address at every provider. No CNAME can be discovered there, so a
// record of another type, such as a TXT at the apex, has no bearing on the name's addresses.
func declaresIP(zone *zones.Zone, name record.Name) bool {
	return slices.ContainsFunc(zone.RecordsAt(name), func(rec *zones.Record) bool {
		return (rec.Type == record.A || rec.Type == record.AAAA) && len(rec.Providers) == 0
	})
}

// differingRecords returns the records that only one of two sorted lists has, on whatever line.
func differingRecords(a, b []*zones.Record) (differing []*zones.Record) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case sameRecord(a[0], b[0]):
			a, b = a[1:], b[1:]
		case a[0].Key().Compare(b[0].Key()) < 0:
			differing, a = append(differing, a[0]), a[1:]
		default:
			differing, b = append(differing, b[0]), b[1:]
		}
	}
	return slices.Concat(differing, a, b)
}

func sameRecord(a, b *zones.Record) bool {
	if a == b {
		return true
	}
	moved := *a
	moved.At = b.At
	return reflect.DeepEqual(&moved, b)
}

// excerpt returns as much of the merged zone as it takes to render the footprint's names. discovered holds the names that the rules find.
func (f footprint) excerpt(inForce *zones.Zone, discovered map[record.Name]bool) *zones.Zone {
	excerpt := &zones.Zone{Setting: inForce.Setting, Records: f.records, Faulty: inForce.Faulty}
	for name := range f.names {
		if name != "" && discovered[name] {
			excerpt.Rules = inForce.Rules
		}
	}
	return excerpt
}
