package reconcile

// At Route 53, an ALIAS to a name in its own zone is bound to the A or ALIAS there, which is called its target here.
// It cannot be written before the target exists, and answers nothing once the target is gone. Say that a team has
//
//	@    A      192.0.2.1
//	www  ALIAS  example.com.
//
// Then the A is created before the ALIAS, and deleted after it. The ALIAS alone is refused in the plan. If only
// the A is removed from the files, the ALIAS has an error and the A stays.

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// addresses holds the A or the ALIAS of each name that has one.
type addresses map[record.Name]*record.Set

func isAliasTarget(typ record.Type) bool { return typ == record.A || typ == record.ALIAS }

// mayBreakAliases reports whether the provider binds aliases to targets, and the plan changes either.
func (p *planner) mayBreakAliases() bool {
	return p.in.Limits.AliasedName != nil && slices.ContainsFunc(p.plan.Changes, func(c Change) bool { return isAliasTarget(c.Type) })
}

// checkAliasTargets takes out of the plan whatever would leave an ALIAS without its target.
func (p *planner) checkAliasTargets() {
	if !p.mayBreakAliases() {
		return
	}
	// Each change that is taken out may have been another alias's target.
	for again := true; again; {
		after := p.addressesAfterPlan()
		again = p.refuseAliasesWithoutTarget(after) || p.keepTargets(after)
	}
}

// warnOfOrphanedAliases tells of each ALIAS that loses its target all the same. See keepTargets.
func (p *planner) warnOfOrphanedAliases() {
	if !p.mayBreakAliases() {
		return
	}
	for _, o := range p.orphanedAliases(p.addressesAfterPlan()) {
		problem := o.deletion.Errorf(record.CodeDanglingTarget, "%s is deleted, so the ALIAS %s that leads to it will give no answer", o.deletion.Key, o.alias.Name)
		problem.Severity = record.Warning
		p.plan.Problems = append(p.plan.Problems, problem)
	}
}

// addressesAfterPlan includes foreign and ignored sets, which are targets as good as ours.
func (p *planner) addressesAfterPlan() addresses {
	after := addresses{}
	for i := range p.in.Live {
		if set := &p.in.Live[i]; isAliasTarget(set.Type) {
			after[set.Name] = set
		}
	}
	for _, change := range p.plan.Changes {
		switch current := after[change.Name]; {
		case !isAliasTarget(change.Type):
		case change.Action != Delete:
			after[change.Name] = change.After
		case current != nil && current.Type == change.Type:
			delete(after, change.Name)
		}
	}
	return after
}

// refuseAliasesWithoutTarget reports whether it refused any.
func (p *planner) refuseAliasesWithoutTarget(after addresses) bool {
	refused := map[record.Name]bool{}
	for _, change := range p.plan.Changes {
		if change.Action != Create && change.Action != Update {
			continue
		}
		var fault string
		switch target := p.in.Limits.AliasedName(p.zone.Name, change.After); {
		case target == "":
			continue
		case after[target] == nil:
			fault = "takes an ALIAS within the zone only to a name that has an A or an ALIAS, and " + string(target) + " has neither"
		case p.leadsBack(change.After, after):
			fault = "takes no ALIAS that leads back to itself"
		default:
			continue
		}
		p.plan.Problems = append(p.plan.Problems, change.Errorf(record.CodeProviderLimit, "%s: the provider %s %s", change.Key, p.plan.Provider, fault))
		refused[change.Name] = true
	}
	p.keepAddresses(refused)
	return len(refused) > 0
}

// leadsBack reports whether an ALIAS is part of a loop.
func (p *planner) leadsBack(alias *record.Set, after addresses) bool {
	next := alias
	for range len(after) {
		next = after[p.in.Limits.AliasedName(p.zone.Name, next)]
		if next == nil {
			return false
		}
		if next.Name == alias.Name {
			return true
		}
	}
	return false
}

// keepTargets keeps each target that an ALIAS of the same team still needs, and reports whether there was one. Another's
// ALIAS keeps nothing, since that would let anyone who can write to the zone pin a team's address.
func (p *planner) keepTargets(after addresses) bool {
	kept := map[record.Name]bool{}
	for _, o := range p.orphanedAliases(after) {
		want := findRecord(p.desired, o.alias.Key())
		if team := p.zone.Holder(o.alias.Name); want == nil && p.desired.Keeps(team, o.alias.Key()) {
			want = &render.Record{Set: o.alias, Team: team} // its record is held back, so it stays as it is
		}
		if want != nil && want.Team == o.deletion.Team {
			p.refuse(want, record.CodeProviderLimit, "%s: the provider %s needs an A or an ALIAS at %s, so the one there stays; remove or change this ALIAS too",
				want.Key(), p.plan.Provider, o.deletion.Name)
			kept[o.deletion.Name] = true
		}
	}
	p.keepAddresses(kept)
	return len(kept) > 0
}

// orphanedAlias is an ALIAS that stays, and the change that deletes its target.
type orphanedAlias struct {
	alias    *record.Set
	deletion Change
}

// orphanedAliases returns them in the order of their names.
func (p *planner) orphanedAliases(after addresses) []orphanedAlias {
	deletions := map[record.Name]Change{}
	for _, change := range p.plan.Changes {
		if change.Action == Delete && isAliasTarget(change.Type) && after[change.Name] == nil {
			deletions[change.Name] = change
		}
	}
	var orphaned []orphanedAlias
	for _, set := range after {
		if deletion, ok := deletions[p.in.Limits.AliasedName(p.zone.Name, set)]; ok {
			orphaned = append(orphaned, orphanedAlias{alias: set, deletion: deletion})
		}
	}
	slices.SortFunc(orphaned, func(a, b orphanedAlias) int { return a.alias.Key().Compare(b.alias.Key()) })
	return orphaned
}

// keepAddresses drops the changes of addresses at the given names, and the creations that needed their room.
func (p *planner) keepAddresses(names map[record.Name]bool) {
	for name := range names {
		p.refused[name] = true
	}
	p.plan.Changes = slices.DeleteFunc(p.plan.Changes, func(change Change) bool {
		if !names[change.Name] {
			return false
		}
		return change.Type.IsAddress() || p.liveSet(record.Key{Name: change.Name, Type: record.CNAME}) != nil
	})
}

// orderAliases moves units forward as far as aliases need it. An ALIAS is written after the addresses at its target, and
// is taken away from its old target before an address there is deleted. All other units keep their order.
func orderAliases(units []*unit) []*unit {
	isAlias := func(c *Change) bool { return c.Type == record.ALIAS }
	if !slices.ContainsFunc(units, func(u *unit) bool { return slices.ContainsFunc(u.changes, isAlias) }) {
		return units
	}
	// changing holds the units that change an address at a name, and leaving those that take an ALIAS away from it.
	changing, leaving := map[record.Name][]*unit{}, map[record.Name][]*unit{}
	for _, u := range units {
		for _, change := range u.changes {
			if change.Type.IsAddress() {
				changing[change.Name] = append(changing[change.Name], u)
			}
			if target := aliasValue(change.Before); target != "" {
				leaving[target] = append(leaving[target], u)
			}
		}
	}
	ordered, placed := make([]*unit, 0, len(units)), map[*unit]bool{}
	var place func([]*unit)
	place = func(units []*unit) {
		for _, u := range units {
			if placed[u] {
				continue
			}
			placed[u] = true
			for _, change := range u.changes {
				place(changing[aliasValue(change.After)])
				if change.Action == Delete && change.Type.IsAddress() {
					place(leaving[change.Name])
				}
			}
			ordered = append(ordered, u)
		}
	}
	place(units)
	return ordered
}

// aliasValue returns the name that an ALIAS leads to, or "" for any other set and for nil.
func aliasValue(set *record.Set) record.Name {
	if set == nil || set.Type != record.ALIAS || len(set.Values) != 1 {
		return ""
	}
	return record.Name(strings.TrimSuffix(set.Values[0], "."))
}
