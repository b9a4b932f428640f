package lint

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// orphan is a zone to which the files of its parent zone have no delegation.
type orphan struct {
	child, parent *zones.Zone
}

// checkDelegations finds the orphans among the zones for which inScope is true, and among their children.
func (f *Findings) checkDelegations(inScope func(record.Name) bool) {
	for name, child := range f.estate.Zones {
		parent := homeOf(f.estate, name.Parent())
		if parent == nil || child.Disabled() || !inScope(name) && !inScope(parent.Name) {
			continue
		}
		team := parent.Holder(name)
		if child.Silences(team, record.CodeUndelegatedZone) || parent.Silences(team, record.CodeUndelegatedZone) {
			continue
		}
		if !slices.ContainsFunc(parent.Providers, func(provider string) bool { return mayDelegate(parent, provider, name) }) {
			f.orphans = append(f.orphans, orphan{child: child, parent: parent})
		}
	}
}

// mayDelegate reports whether the files delegate the name or one above it, or cannot say that they do not.
func mayDelegate(parent *zones.Zone, provider string, name record.Name) bool {
	return doubtAbout(parent, provider, name) == unknown || lookUp(parent, provider, name).presence == unknown
}

// delegated reports whether a delegation that no file declares is live and stays.
func (o orphan) delegated(after *outlooks) bool {
	for _, provider := range o.parent.Providers {
		live := after.of(o.parent.Name, provider)
		for name := o.child.Name; live != nil && name.Below(o.parent.Name); name = name.Parent() {
			if live.cuts[name] {
				return true
			}
		}
	}
	return false
}

func (o orphan) warning(policy *zones.Policy, after *outlooks) record.Problem {
	proviso := ""
	if after.mayHide(o.parent, o.parent.Providers) {
		proviso = "unless it exists outside Git, "
	}
	problem := record.Warnf(record.CodeUndelegatedZone, policy.ZoneAt(o.child.Name),
		"%s has no delegation to the zone %s, so resolvers may never reach it; %sadd an NS record named %s to %s, with that zone's name servers",
		o.parent.Name, o.child.Name, proviso, o.child.Name.Relative(o.parent.Name), o.parent.Name)
	problem.Team, problem.Zone, problem.Name = o.parent.Holder(o.child.Name), o.child.Name, o.child.Name
	return problem
}
