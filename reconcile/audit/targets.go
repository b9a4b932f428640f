package audit

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// pointingTypes are the types whose targets must exist.
var pointingTypes = []record.Type{record.CNAME, record.ALIAS, record.MX, record.NS, record.SRV}

// pointer is one value of a live set that names a target.
type pointer struct {
	at     *reconcile.Survey
	set    *record.Set
	target record.Name
	// lookUp is the name to ask the resolver for. It is "" if the set's own provider answers for the target.
	lookUp record.Name
}

func pointers(surveys []*reconcile.Survey) []pointer {
	views := newViews(surveys)
	var all []pointer
	for _, at := range surveys {
		for _, set := range at.Live {
			if set.Opaque || !slices.Contains(pointingTypes, set.Type) {
				continue
			}
			for _, value := range set.Values {
				if target, ok := record.Target(set.Type, value); ok {
					all = append(all, pointer{at: at, set: set, target: target, lookUp: views[at.Provider].leavesAt(target)})
				}
			}
		}
	}
	return all
}

// checkTargets finds the targets that do not exist.
func (r *Result) checkTargets(surveys []*reconcile.Survey, answers Answers) {
	for _, p := range pointers(surveys) {
		if p.lookUp == "" {
			continue
		}
		switch answer := answers.to(p.lookUp, record.A); {
		case answer.Err != nil:
			r.cannotCheck(Dangling, p.at, p.set.Key(), "%s: %v", p.lookUp, answer.Err)
		case answer.Missing == p.target:
			r.found(Dangling, p.at, p.set.Key(), "its target %s does not exist", p.target)
		case answer.Missing != "":
			r.found(Dangling, p.at, p.set.Key(), "its target %s leads to %s, which does not exist", p.target, answer.Missing)
		}
	}
	for _, at := range surveys {
		for _, set := range at.Live {
			if set.Opaque && slices.Contains(pointingTypes, set.Type) {
				r.cannotCheck(Dangling, at, set.Key(), "Zonegate cannot read this set's targets")
			}
		}
	}
}

// view has the names that one provider answers for, over all its zones. The resolver may see another provider, as
// with split horizon, so it is not asked about these. A name that is delegated, or exists only for those below it, has no sets.
type view map[record.Name][]*record.Set

func newViews(surveys []*reconcile.Survey) map[string]view {
	views := map[string]view{}
	for _, at := range surveys {
		if views[at.Provider] == nil {
			views[at.Provider] = view{}
		}
		v := views[at.Provider]
		for _, set := range at.Live {
			if !isDelegated(at, set.Name) {
				v[set.Name] = append(v[set.Name], set)
			}
			for name := set.Name; name.Within(at.Target.Zone); name = name.Parent() {
				if _, known := v[name]; !known {
					v[name] = nil
				}
			}
		}
	}
	return views
}

// isDelegated reports whether a name is at or below one of the zone's delegations.
func isDelegated(at *reconcile.Survey, name record.Name) bool {
	for ; name.Below(at.Target.Zone); name = name.Parent() {
		if slices.ContainsFunc(at.LiveAt(name), func(set *record.Set) bool { return set.Type == record.NS }) {
			return true
		}
	}
	return false
}

// leavesAt follows the provider's own CNAMEs from a name, and returns the first name that it has no sets for. It
// returns "" if the chain ends within the provider.
func (v view) leavesAt(name record.Name) record.Name {
	const maxHops = 16 // a loop ends here, and the resolver is asked about it
	for range maxHops {
		sets := v.setsFor(name)
		if len(sets) == 0 {
			return name
		}
		i := slices.IndexFunc(sets, func(set *record.Set) bool { return set.Type == record.CNAME && !set.Opaque })
		if i < 0 {
			return ""
		}
		name, _ = record.Target(record.CNAME, sets[i].Values[0])
	}
	return name
}

// setsFor returns a name's own sets, or else those of the wildcard at its closest encloser (RFC 4592).
func (v view) setsFor(name record.Name) []*record.Set {
	if sets, exists := v[name]; exists {
		return sets
	}
	for name = name.Parent(); name != ""; name = name.Parent() {
		if _, exists := v[name]; exists {
			return v["*."+name]
		}
	}
	return nil
}
