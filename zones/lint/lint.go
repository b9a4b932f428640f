// Package lint warns of records that are legal and almost surely wrong. Where it cannot be sure, it
// says nothing. It does no I/O.
package lint

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Findings is what the files alone suggest. Warnings weighs it against what is live.
type Findings struct {
	estate   *zones.Estate
	certain  []record.Problem
	dangling []dangling
}

// Check looks at every zone. public says whether a provider serves the internet.
func Check(estate *zones.Estate, public func(provider string) bool) *Findings {
	f := &Findings{estate: estate}
	for _, zone := range estate.Zones {
		f.checkZone(zone, public)
	}
	return f
}

// CheckAround looks at the zones in scope, and at the records elsewhere that point into them. Any
// other zone costs a look-up, once it has been seen.
func CheckAround(estate *zones.Estate, public func(provider string) bool, scope map[record.Name]bool) *Findings {
	f := &Findings{estate: estate}
	for name, zone := range estate.Zones {
		switch {
		case scope[name]:
			f.checkZone(zone, public)
		case indexOf(zone).pointsInto(scope):
			for _, l := range indexOf(zone).links {
				if home := homeOf(estate, l.target); home != nil && scope[home.Name] {
					f.checkLink(zone, l, home)
				}
			}
		}
	}
	return f
}

// Referrers returns the zones outside scope that may point into it.
func Referrers(estate *zones.Estate, scope map[record.Name]bool) map[record.Name]*zones.Zone {
	referrers := map[record.Name]*zones.Zone{}
	for name, zone := range estate.Zones {
		if !scope[name] && indexOf(zone).pointsInto(scope) {
			referrers[name] = zone
		}
	}
	return referrers
}

// Referents returns the zones outside scope that those in it point into.
func Referents(estate *zones.Estate, scope map[record.Name]bool) map[record.Name]*zones.Zone {
	referents := map[record.Name]*zones.Zone{}
	for name, zone := range estate.Zones {
		if !scope[name] {
			continue
		}
		for _, l := range indexOf(zone).links {
			if home := homeOf(estate, l.target); home != nil && !scope[home.Name] {
				referents[home.Name] = home
			}
		}
	}
	return referents
}

// Doubts returns the zones whose live listings bear on the warnings.
func (f *Findings) Doubts() map[record.Name]bool {
	doubts := map[record.Name]bool{}
	for _, d := range f.dangling {
		doubts[d.home.Name] = true
	}
	return doubts
}

// Warnings returns the sorted warnings. live may be nil. If base is not nil, the estate is a pull
// request merged onto it, and a target that only base has is said to be removed.
func (f *Findings) Warnings(live Live, base *zones.Estate) []record.Problem {
	warnings, after := slices.Clone(f.certain), newOutlooks(live)
	for _, d := range f.dangling {
		if providers := d.missingAt(after); len(providers) > 0 {
			warnings = append(warnings, d.warning(providers, after, base))
		}
	}
	return record.SortProblems(warnings)
}

func (f *Findings) checkZone(zone *zones.Zone, public func(string) bool) {
	x := indexOf(zone)
	f.certain = append(f.certain, x.problems...)
	for _, l := range x.links {
		if home := homeOf(f.estate, l.target); home != nil {
			f.checkLink(zone, l, home)
		}
	}
	if len(x.private) == 0 {
		return
	}
	exposed := slices.DeleteFunc(slices.Clone(zone.Providers), func(provider string) bool { return !public(provider) })
	for _, rec := range x.private {
		// One warning for each provider, so that a pull request that adds a provider brings a new one.
		for _, provider := range exposed {
			if rec.Providers.Has(provider) {
				f.certain = append(f.certain, warn(zone, rec, record.CodePrivateAddress,
					"%s publishes the private address %s at %s, which is public; limit it to an internal provider with \"providers\"",
					rec.Key(), strings.Join(privateAddresses(rec), ", "), provider))
			}
		}
	}
}

func silenced(rec *zones.Record, code record.Code) bool { return slices.Contains(rec.Silence, code) }

func warn(zone *zones.Zone, rec *zones.Record, code record.Code, format string, args ...any) record.Problem {
	problem := record.Warnf(code, rec.At, format, args...)
	problem.Team, problem.Zone, problem.Name = rec.Team, zone.Name, rec.Name
	return problem
}
