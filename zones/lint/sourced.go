package lint

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Sourced is what a cluster and the WAN add to one zone at one provider.
type Sourced struct {
	Zone     *zones.Zone
	Provider string
	// Public is true if the provider serves the internet.
	Public bool
	// Records hold the values that the sources gave. From is nil in those that a rule discovered.
	Records []*zones.Record
	// Unknown reports whether a name may have an address from a source that could not be read.
	Unknown func(record.Name) bool
}

// Warnings gives the warnings that Check cannot, because they depend on the sources. It sees only the one zone.
//
// A zone is also rendered in parts, so a warning that looks from one sourced name to another must be known to standsApart
// in render/baseline.go.
func (s Sourced) Warnings() (problems []record.Problem) {
	v := view{zone: s.Zone, provider: s.Provider, sourced: make(map[record.Name][]*zones.Record, len(s.Records))}
	for _, rec := range s.Records {
		v.sourced[rec.Name] = append(v.sourced[rec.Name], rec)
	}
	exists := func(name record.Name) bool { return v.find(name, anyRecord) != nil }
	loops := newLoopFinder(func(rec *zones.Record) *zones.Record { return v.find(targets(rec)[0], isAlias) })
	for _, rec := range s.Records {
		var found []record.Problem
		if rec.From == nil { // a file's record has had its name checked, and an address has nothing else to check
			found = checkRecord(s.Zone, rec)
		}
		if s.Public && len(privateAddresses(rec)) > 0 {
			found = append(found, privateWarning(s.Zone, rec, s.Provider))
		}
		if hasStrayDMARC(rec) && !indexOf(s.Zone).dmarcTargets[rec.Name] {
			found = append(found, strayDMARCWarning(s.Zone, rec))
		}
		for _, target := range targets(rec) {
			if !target.Within(s.Zone.Name) {
				found = append(found, checkRelative(s.Zone, link{Record: rec, target: target}, exists)...)
			}
		}
		if isAlias(rec) {
			found = append(found, loops.check(s.Zone, rec)...)
		}
		problems = append(problems, unsilenced(rec, found)...)
	}
	if len(s.Zone.Rules) > 0 {
		problems = slices.Concat(problems, s.targetsOfDiscovered(v), s.hiddenHosts(v))
	}
	return problems
}

// targetsOfDiscovered warns of the files' targets that name a discovered record when they are read as relative.
func (s Sourced) targetsOfDiscovered(v view) (problems []record.Problem) {
	discovered := func(name record.Name) bool { return len(v.sourced[name]) > 0 }
	for _, l := range indexOf(s.Zone).outward {
		if l.Providers.Has(s.Provider) {
			problems = append(problems, unsilenced(l.Record, checkRelative(s.Zone, l, discovered))...)
		}
	}
	return problems
}

// hiddenHosts warns of the hosts that Check left open, because a rule might have given them an address, and of
// those that take a discovered record to hide.
func (s Sourced) hiddenHosts(v view) (problems []record.Problem) {
	isWildcard := func(rec *zones.Record) bool { return rec.Name.IsWildcard() }
	if indexOf(s.Zone).interior == nil && !slices.ContainsFunc(s.Records, isWildcard) {
		return nil
	}
	inFiles := func(rec *zones.Record) bool { return rec.From != nil || !slices.Contains(v.sourced[rec.Name], rec) }
	for _, h := range v.hiddenHosts(slices.Concat(s.Zone.Records, s.Records)) {
		if h.mayBeUnused {
			continue
		}
		doubt := doubtAbout(s.Zone, s.Provider, h.host)
		toldByCheck := doubt == missing && inFiles(h.by) && inFiles(h.wildcard)
		if doubt != unknown && !toldByCheck && !h.silenced() && !s.Unknown(h.host) {
			problems = append(problems, h.warning(s.Zone))
		}
	}
	return problems
}
