package lint

import (
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// checkDoubled warns of a name or a target that ends in the same domain twice.
func checkDoubled(zone *zones.Zone, rec *zones.Record) (problems []record.Problem) {
	if meant := record.Name(strings.TrimSuffix(string(rec.Name), string(zone.Name))); meant != "" {
		meant = meant[:len(meant)-1]
		// Below a zone such as "lan", a host may well be called "lan".
		if meant.Below(zone.Name) || meant == zone.Name && zone.Name.Parent() != "" {
			problems = append(problems, warn(zone, rec, record.CodeDoubledZone,
				"%s has the zone's name twice; if %s is meant, take the second %s off", rec.Name, meant, zone.Name))
		}
	}
	for _, value := range rec.Values {
		target, _ := record.Target(rec.Type, value)
		if meant, doubled := undouble(target, zone.Name); doubled {
			problems = append(problems, warn(zone, rec, record.CodeDoubledZone,
				"%s points at %s, which ends in the same domain twice; write %s", rec.Key(), target, meant))
		}
	}
	return problems
}

// checkOtherZone warns of a name that was written in full for another of the policy's zones, and so has had this
// zone's name added to it.
func (f *Findings) checkOtherZone(zone *zones.Zone, rec *zones.Record) {
	written := record.Name(rec.Name.Relative(zone.Name))
	if rec.Type == record.PTR || silenced(rec, record.CodeDoubledZone) {
		return
	}
	other := homeOf(f.estate, written)
	if other == nil || other.Name.Parent() == "" || written.Within(zone.Name) {
		return
	}
	f.certain = append(f.certain, warn(zone, rec, record.CodeDoubledZone,
		"%s has the names of two zones, as it is filed under %s; if %s is meant, move the record under the zone %s", rec.Name, zone.Name, written, other.Name))
}

// undouble cuts off the end of a name if that end is there twice, and is the zone or has two labels or more.
func undouble(name, zone record.Name) (meant record.Name, doubled bool) {
	for end := name.Parent(); end != ""; end = end.Parent() {
		front := name[:len(name)-len(end)-1]
		if front.Within(end) && (end.Parent() != "" || end == zone && front != end) {
			return front, true
		}
	}
	return "", false
}

// checkRelative warns of a target outside the policy's zones that names a record when it is read as relative
// to the record's zone. exists says whether a name has a record.
func checkRelative(zone *zones.Zone, l link, exists func(record.Name) bool) []record.Problem {
	meant := l.target + "." + zone.Name
	if meant == l.Name {
		return nil // a name such as example.net.example.com that leads to example.net
	}
	// Only the wildcard right above counts, or *.dev would match every host under that top-level domain.
	found := exists(meant) || meant.Parent() != zone.Name && exists("*."+meant.Parent())
	if !found {
		return nil
	}
	return []record.Problem{warn(zone, l.Record, record.CodeRelativeTarget,
		"%s points at %s, outside the zone, because a target that holds a dot is absolute; if %s is meant, write that in full",
		l.Key(), l.target.FQDN(), meant)}
}
