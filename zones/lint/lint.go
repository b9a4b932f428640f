// Package lint warns of records that are legal and almost surely wrong. Where it cannot be sure, it
// says nothing. It does no I/O.
package lint

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Findings is what the files alone suggest. Warnings weighs it against what is live.
type Findings struct {
	estate  *zones.Estate
	certain []record.Problem
	// What is live may clear these.
	dangling []dangling
	orphans  []orphan
	hidden   []hidden
	// loops has a finder for each provider.
	loops map[string]*loopFinder
}

func newFindings(estate *zones.Estate) *Findings {
	return &Findings{estate: estate, loops: map[string]*loopFinder{}}
}

// Check looks at every zone. public says whether a provider serves the internet.
func Check(estate *zones.Estate, public func(provider string) bool) *Findings {
	f := newFindings(estate)
	f.checkDelegations(func(record.Name) bool { return true })
	for _, zone := range estate.Zones {
		f.checkZone(zone, public)
	}
	return f
}

// CheckAround looks at the zones in scope, and at the records elsewhere that point into them. Any
// other zone costs a look-up, once it has been seen.
func CheckAround(estate *zones.Estate, public func(provider string) bool, scope map[record.Name]bool) *Findings {
	f := newFindings(estate)
	f.checkDelegations(func(name record.Name) bool { return scope[name] })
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
	for _, o := range f.orphans {
		doubts[o.parent.Name] = true
	}
	for _, h := range f.hidden {
		doubts[h.zone] = true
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
	for _, o := range f.orphans {
		if !o.delegated(after) {
			warnings = append(warnings, o.warning(f.estate.Policy, after))
		}
	}
	for _, h := range f.hidden {
		if h.stands(after) {
			warnings = append(warnings, h.warning(f.estate.Zones[h.zone]))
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
	for _, l := range x.outward {
		if homeOf(f.estate, l.target) == nil {
			f.certain = append(f.certain, unsilenced(l.Record, checkRelative(zone, l, f.isDeclared))...)
		}
	}
	for _, rec := range x.dotted {
		f.checkOtherZone(zone, rec)
	}
	for _, rec := range x.strayDMARC {
		f.checkStrayDMARC(zone, rec)
	}
	for _, h := range x.hidden {
		if !h.silenced() && doubtAbout(zone, h.provider, h.host) == missing {
			f.hidden = append(f.hidden, h)
		}
	}
	for _, provider := range zone.Providers {
		if len(x.private) == 0 || !public(provider) {
			continue
		}
		for _, rec := range x.private {
			if rec.Providers.Has(provider) {
				f.certain = append(f.certain, privateWarning(zone, rec, provider))
			}
		}
	}
}

// isDeclared reports whether a file has a record at the name, or it is a zone's apex.
func (f *Findings) isDeclared(name record.Name) bool {
	home := homeOf(f.estate, name)
	return home != nil && (home.Name == name || len(home.RecordsAt(name)) > 0)
}

func silenced(rec *zones.Record, code record.Code) bool { return slices.Contains(rec.Silence, code) }

func warn(zone *zones.Zone, rec *zones.Record, code record.Code, format string, args ...any) record.Problem {
	problem := record.Warnf(code, rec.At, format, args...)
	problem.Team, problem.Zone, problem.Name = rec.Team, zone.Name, rec.Name
	return problem
}
