package history

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// version is what one commit declares at a name: the holder's records, and the TXT values that contributors add.
type version struct {
	commit   *object.Commit
	declared []report.Declaration
	// hidden lists the contributors whose values an error hides. declared has nothing of theirs.
	hidden []string
}

// versionIn returns known as false if an error may hide some of the holder's records. A nil estate is a commit with no
// zone files.
func versionIn(estate *zones.Estate, name record.Name) (found version, known bool) {
	if estate == nil {
		return found, true
	}
	if estate.Policy == nil {
		return found, false
	}
	zoneName, _ := estate.Policy.ZoneOf(name)
	zone := estate.Zones[zoneName]
	if zone == nil {
		return found, true
	}
	ofHolder, contributions := zone.RecordsAt(name), zone.ContributionsAt(name)
	for _, team := range zone.Contributors(name) {
		contributes := slices.ContainsFunc(contributions, func(rec *zones.Record) bool { return rec.Team == team })
		if zone.FaultyContribution(team, name) || !contributes && zone.Partial(team) {
			found.hidden = append(found.hidden, team)
		}
	}
	for _, rec := range slices.Concat(ofHolder, contributions) {
		if !slices.Contains(found.hidden, rec.Team) {
			found.declared = append(found.declared, report.NewDeclaration(rec))
		}
	}
	mayBeHidden := len(ofHolder) == 0 && (zone.Partial(zone.Holder(name)) || zone.Disputed[name])
	return found, !zone.Faulty[name] && !mayBeHidden
}

// following returns the sorted declarations, given those of the version before. A hidden contributor keeps the values that
// it had, as it does in DNS.
func (v version) following(before []report.Declaration) []report.Declaration {
	declared := slices.Clone(v.declared)
	for _, old := range before {
		if old.Type == record.TXT && slices.Contains(v.hidden, old.Team) {
			declared = append(declared, old)
		}
	}
	slices.SortFunc(declared, func(a, b report.Declaration) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), slices.Compare(a.Providers, b.Providers), slices.Compare(a.Values, b.Values))
	})
	return declared
}

// same ignores which file and team declare the name.
func same(a, b []report.Declaration) bool {
	return slices.EqualFunc(a, b, func(a, b report.Declaration) bool {
		a.Team, a.Source = b.Team, b.Source
		return reflect.DeepEqual(a, b)
	})
}
