package lint

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// loopFinder follows chains of CNAME and ALIAS records. It passes each record once, however many chains share it.
type loopFinder struct {
	// next returns the alias that answers for an alias's target, or nil if the chain ends there.
	next func(*zones.Record) *zones.Record
	// onLoop has each record that was passed. It is false for one that only leads into a loop.
	onLoop map[*zones.Record]bool
}

func newLoopFinder(next func(*zones.Record) *zones.Record) *loopFinder {
	return &loopFinder{next: next, onLoop: map[*zones.Record]bool{}}
}

func (f *loopFinder) loops(start *zones.Record) bool {
	var path []*zones.Record
	end := start
	for ; end != nil; end = f.next(end) {
		if _, passed := f.onLoop[end]; passed {
			break
		}
		f.onLoop[end] = false
		path = append(path, end)
	}
	// If the walk ended on its own path, all from there on is a loop.
	closed := false
	for _, rec := range path {
		closed = closed || rec == end
		f.onLoop[rec] = closed
	}
	return f.onLoop[start]
}

// check warns if the record is part of a loop.
func (f *loopFinder) check(zone *zones.Zone, rec *zones.Record) []record.Problem {
	if !f.loops(rec) {
		return nil
	}
	const maxShown = 5
	second := f.next(rec)
	way := []string{string(rec.Name)}
	for hop := second; hop != rec; hop = f.next(hop) {
		if len(way) == maxShown {
			way = append(way, "...")
			break
		}
		way = append(way, string(hop.Name))
	}
	return []record.Problem{warn(zone, rec, record.CodeCNAMELoop,
		"%s never resolves, as it is part of the loop %s -> %s, whose next record is at %s; point one of them at a name with an address",
		rec.Key(), strings.Join(way, " -> "), rec.Name, second.At)}
}

// loopsFrom returns the finder for the clients of one provider. It follows chains through all the estate's zones.
func (f *Findings) loopsFrom(provider string) *loopFinder {
	if f.loops[provider] == nil {
		f.loops[provider] = newLoopFinder(func(rec *zones.Record) *zones.Record {
			target, _ := record.Target(rec.Type, rec.Values[0])
			home := homeOf(f.estate, target)
			if home == nil {
				return nil
			}
			return aliasAnswering(home, provider, target)
		})
	}
	return f.loops[provider]
}

// aliasAnswering returns the CNAME or ALIAS that is sure to answer for a name, or nil.
func aliasAnswering(home *zones.Zone, provider string, name record.Name) *zones.Record {
	found := lookUpFrom(home, provider, name)
	shared := slices.ContainsFunc(servers(home, provider), func(server string) bool { return home.OwnershipAt(server) == zones.Shared })
	switch {
	case found.by == nil || found.presence == unknown || home.Members[found.by.Team].Strategy == zones.Disabled:
		return nil
	case found.by.Name != name && (shared || doubtAbout(home, provider, name) != missing):
		return nil // a wildcard answers, unless the name has a record that the files do not show
	}
	for _, server := range servers(home, provider) {
		if found.by.Providers.Has(server) {
			return view{zone: home, provider: server}.find(found.by.Name, isAlias)
		}
	}
	return nil
}
