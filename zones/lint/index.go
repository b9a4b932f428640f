package lint

import (
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// index is what one zone says by itself. It must not refer to its Zone, or neither is ever freed.
type index struct {
	problems []record.Problem
	links    []link
	// outward has the targets outside the zone, of any type of record.
	outward             []link
	private, strayDMARC []*zones.Record
	// dotted has the records whose name is two labels or more below the apex.
	dotted []*zones.Record
	// dmarcTargets has the names that a CNAME sends DMARC look-ups to.
	dmarcTargets map[record.Name]bool
	hidden       []hidden
	// cuts has the delegations and DNAMEs.
	cuts map[record.Name][]*zones.Record
	// interior lists, for each provider, the names with a record below them. It is nil without wildcards.
	interior map[string]map[record.Name]bool
	// reach returns the targets and all names above them.
	reach func() map[record.Name]bool
}

// link is one target of a record.
type link struct {
	*zones.Record
	target record.Name
}

// indexes maps a weak pointer to a Zone to its *index. A Zone never changes, so an entry is valid until the Zone is collected.
var indexes sync.Map

func indexOf(zone *zones.Zone) *index {
	key := weak.Make(zone)
	x, ok := indexes.Load(key)
	if !ok {
		x, ok = indexes.LoadOrStore(key, newIndex(zone))
		if !ok {
			runtime.AddCleanup(zone, func(key weak.Pointer[zones.Zone]) { indexes.Delete(key) }, key)
		}
	}
	return x.(*index)
}

func newIndex(zone *zones.Zone) *index {
	x := &index{cuts: map[record.Name][]*zones.Record{}, dmarcTargets: map[record.Name]bool{}}
	wildcards := false
	for _, rec := range zone.Records {
		wildcards = wildcards || rec.Name.IsWildcard()
		if rec.Type == record.NS || rec.Type == record.DNAME {
			x.cuts[rec.Name] = append(x.cuts[rec.Name], rec)
		}
		if zone.Members[rec.Team].Strategy != zones.Disabled {
			x.add(zone, rec)
		}
	}
	if wildcards {
		x.interior = map[string]map[record.Name]bool{}
		for _, provider := range zone.Providers {
			x.hidden = append(x.hidden, view{zone: zone, provider: provider}.hiddenHosts(zone.Records)...)
			x.interior[provider] = map[record.Name]bool{}
			for _, rec := range zone.Records {
				if rec.Providers.Has(provider) {
					addWithParents(x.interior[provider], rec.Name.Parent())
				}
			}
		}
	}
	x.reach = sync.OnceValue(func() map[record.Name]bool {
		reach := map[record.Name]bool{}
		for _, l := range x.links {
			addWithParents(reach, l.target)
		}
		return reach
	})
	return x
}

func (x *index) add(zone *zones.Zone, rec *zones.Record) {
	x.problems = append(x.problems, checkRecord(zone, rec)...)
	if !silenced(rec, record.CodePrivateAddress) && hasIPs(rec) && slices.ContainsFunc(rec.Values, isPrivate) {
		x.private = append(x.private, rec)
	}
	if rec.Name.Parent().Below(zone.Name) {
		x.dotted = append(x.dotted, rec)
	}
	if !silenced(rec, record.CodeDMARCName) && hasStrayDMARC(rec) {
		x.strayDMARC = append(x.strayDMARC, rec)
	}
	for _, value := range rec.Values {
		target, ok := record.Target(rec.Type, value)
		if !ok {
			continue
		}
		if !target.Within(zone.Name) {
			x.outward = append(x.outward, link{Record: rec, target: target})
		}
		if rec.Type == record.CNAME && isDMARCName(rec.Name) {
			x.dmarcTargets[target] = true
		}
		switch rec.Type {
		case record.CNAME, record.ALIAS, record.MX, record.NS, record.SRV, record.HTTPS, record.SVCB:
			x.links = append(x.links, link{Record: rec, target: target})
		}
	}
}

// pointsInto reports whether a target is at or below one of the names.
func (x *index) pointsInto(names map[record.Name]bool) bool {
	few, many := names, x.reach()
	if len(few) > len(many) {
		few, many = many, few
	}
	for name, in := range few {
		if in && many[name] {
			return true
		}
	}
	return false
}

func addWithParents(names map[record.Name]bool, name record.Name) {
	for ; name != "" && !names[name]; name = name.Parent() {
		names[name] = true
	}
}

func hasIPs(rec *zones.Record) bool { return rec.Type == record.A || rec.Type == record.AAAA }

// isPrivate leaves out loopback addresses, which are published on purpose.
func isPrivate(value string) bool {
	addr, err := netip.ParseAddr(value)
	return err == nil && addr.IsPrivate()
}

func privateAddresses(rec *zones.Record) []string {
	if !hasIPs(rec) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(rec.Values), func(value string) bool { return !isPrivate(value) })
}
