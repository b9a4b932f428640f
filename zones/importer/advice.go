package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// People follow what import tells them, so no advice here may lead to a deletion, publish a record that
// was not served before, or stop Zonegate from managing a set that is declared.

// ignoreAdvice says how to keep Zonegate away from one set. A bare name under ignore would also
// stop it from managing the name's other types and all below it, which at the apex is the whole zone.
func ignoreAdvice(name record.Name, typ record.Type) string {
	return fmt.Sprintf(`add %s to the zone's "ignore" in the policy`, zones.IgnoreEntry{Name: name, Types: []record.Type{typ}})
}

// refusalReason words the loader's refusal of an entry where the loader's own advice does not suit an import, and is "" elsewhere.
func refusalReason(zone *zones.Zone, key record.Key) string {
	child, inChild := zone.Child(key.Name)
	switch {
	case zone.IgnoresSet(key):
		return "the policy's ignore list covers it, so it stays as it is"
	case inChild:
		return fmt.Sprintf("it belongs to the zone %s, whose own records count there", child)
	case key.Name == zone.Name && key.Type == record.DS:
		return "a DS counts only in the parent zone"
	}
	return ""
}

// protectSkipped warns of skipped sets that a plan could delete, and gives the entries of the ignore list that keep just those.
// marked is true if the source has ownership marks, with which a set is ours also in a shared zone.
func (o Options) protectSkipped(zone *zones.Zone, parts []*part, marked bool) []record.Problem {
	cause := "is exclusive"
	switch {
	case len(zone.ProvidersWith(zones.Exclusive)) > 0:
		cause += whereExclusive(zone.ZonePolicy)
	case marked:
		cause = "has Zonegate's marks"
	default:
		return nil
	}
	types := map[record.Name][]record.Type{}
	for _, p := range parts {
		if p.Name != zone.Name {
			continue
		}
		for _, skipped := range p.Skipped {
			key := record.Key{Name: skipped.Name, Type: record.Type(skipped.Type)}
			// Another team's names are that team's to declare, and no plan deletes an unmarked set that is granted to nobody.
			holder := zone.Holder(key.Name)
			atStake := holder == p.team || holder == zones.NoTeam && marked
			if atStake && !skipped.claimed && couldBeDeleted(zone, key) && !declares(zone, key) && !declares(o.Declared[zone.Name], key) {
				types[key.Name] = append(types[key.Name], key.Type)
			}
		}
	}
	if len(types) == 0 {
		return nil
	}
	var entries []string
	for _, name := range slices.SortedFunc(maps.Keys(types), treeOrder) {
		slices.Sort(types[name])
		entries = append(entries, zones.IgnoreEntry{Name: name, Types: slices.Compact(types[name])}.String())
	}
	return []record.Problem{record.Warnf(record.CodeInvalid, o.policyPosition(),
		`%s %s, so a skipped set that is live may be deleted; to keep those that no other file declares, add them to its "ignore": [%s]`, zone.Name, cause, strings.Join(entries, ", "))}
}

// whereExclusive names the providers at which a zone is exclusive, or is "" if that is all of them.
func whereExclusive(zone zones.ZonePolicy) string {
	if len(zone.ProvidersWith(zones.Shared)) == 0 {
		return ""
	}
	return " at " + strings.Join(zone.ProvidersWith(zones.Exclusive), " and ")
}

// couldBeDeleted is false for a set that no plan touches: one that is ignored, or whose name or type no file can hold.
func couldBeDeleted(zone *zones.Zone, key record.Key) bool {
	name, err := record.ParseName(string(key.Name))
	return err == nil && name == key.Name && name.Within(zone.Name) && !name.Within(zone.MarkDomain()) && key.Type.Known() && !zone.IgnoresSet(key)
}

// declares reports whether ignoring the set would also block one of the zone's records. The zone may be nil.
func declares(zone *zones.Zone, key record.Key) bool {
	if zone == nil {
		return false
	}
	return slices.ContainsFunc(zone.RecordsAt(key.Name), func(rec *zones.Record) bool {
		mayBeAnyAddress := rec.Type == "" || rec.Type == record.ALIAS
		return rec.Type == key.Type || mayBeAnyAddress && key.Type.IsAddress()
	})
}

// policyNotes says what else a zone's new place in the existing policy would bring about.
func (o Options) policyNotes(name record.Name, whole, added policyDraft) []record.Problem {
	if o.Policy == nil {
		return nil
	}
	var notes []record.Problem
	note := func(format string, args ...any) {
		notes = append(notes, record.Warnf(record.CodeInvalid, o.policyPosition(), format, args...))
	}
	holder := o.holder(name)
	_, newZone := added.zones[name]
	_, newGrant := added.grants[name]
	switch {
	case holder != "" && holder != o.Team && whole.grants[name] == o.Team && o.Team != "":
		note("%s is granted to %s, so the file for %s is not valid yet; import without --team to give each name to its holder, "+
			"or move the grant together with all the records and discovery rules that %[2]s has under it", name, holder, o.Team)
	case newGrant && len(whole.zones[name].ProvidersWith(zones.Exclusive)) > 0:
		note("%s is exclusive%s, so the new grant makes a deletion of each live set that the source lacks; make the zone shared until its plan shows none",
			name, whereExclusive(whole.zones[name]))
	}
	if !newZone {
		return notes
	}
	for parent := name.Parent(); parent != ""; parent = parent.Parent() {
		if _, known := o.Policy.Zones[parent]; known {
			note(`%s takes its names out of the zone %s; if that zone still serves any of them, put %[1]s under its "ignore" until you delegate`, name, parent)
			break
		}
	}
	return notes
}

func (o Options) policyPosition() record.Position {
	if o.Policy == nil {
		return record.Position{File: policyPath}
	}
	return record.Position{File: o.Policy.Path}
}
