package reconcile

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// planner is the working state of one Step.
type planner struct {
	in      StepInput
	zone    *zones.Zone
	desired *render.Desired
	// desiredBefore is the remembered zone, rendered when it is first needed.
	desiredBefore *render.Desired
	registry      *registry
	pins          pinSets
	// live holds the sets that Zonegate may consider, sorted.
	live []*record.Set

	plan *Plan
	next Memory

	// owned lists each team's live sets, and unwanted those of them that nothing asks for or replaces.
	owned    map[string][]*record.Set
	unwanted map[string][]record.Key
	// unsure lists each team's sets that would be deleted if all its files and sources were known.
	unsure map[string][]string
	// refused holds the names at which a desired set cannot be written.
	refused map[record.Name]bool
	// shared holds the TXT sets that are planned value by value.
	shared map[record.Name]*sharedSet
	// editless holds the adoptions that need no edit, because the zone has no marks.
	editless []Change
	// stored is the result of asStored, kept so that each name does not need a new slice.
	stored []render.Record
	// overQuota is true if some change does not fit.
	overQuota bool
}

func newPlanner(in StepInput, desired *render.Desired) *planner {
	in.Memory = in.Memory.Expecting(desired.Zone, desired.Provider)
	desired = servedPart(desired, &in.Limits, in.Live)
	p := &planner{
		in:      in,
		zone:    desired.Zone,
		desired: desired,
		pins:    findPins(desired.Zone.Name, in.Live),
		plan: &Plan{
			Target:   Target{Zone: desired.Zone.Name, Provider: desired.Provider},
			Problems: slices.Clone(desired.Problems),
			Records:  map[string]int{},
			Waiting:  desired.Waiting,
		},
		next:     Memory{Zone: desired.Zone, Removed: map[record.Key]bool{}, FormerGrants: map[record.Name]string{}, Incomplete: in.Memory.Incomplete},
		owned:    map[string][]*record.Set{},
		unwanted: map[string][]record.Key{},
		unsure:   map[string][]string{},
		refused:  map[record.Name]bool{},
	}
	if in.MayLag {
		// Sets that the listing lacks so far may yet turn up under these.
		maps.Copy(p.next.FormerGrants, in.Memory.FormerGrants)
	}
	for i := range desired.Records {
		p.plan.Records[desired.Records[i].Team]++
	}
	p.registry, p.live = newRegistry(in.Owner, p.zone.Setting, p.zone.OwnershipAt(desired.Provider), in.Live, &in.Limits)
	p.desired = p.withAliases(desired).WithLiveAddresses(p.liveSet)
	p.refuseUnmarkable()
	p.setAsideSharedSets()
	return p
}

// manyChanges is from how many expected changes their room is made at once. A slice that grows to a whole zone's is copied many times.
const manyChanges = 50

// compareNames walks the desired and the live sets side by side, and plans each name.
func (p *planner) compareNames() {
	wanted, live := p.desired.Records, p.live
	if missing := len(wanted) - len(live); missing > manyChanges {
		p.plan.Changes = slices.Grow(p.plan.Changes, missing)
	}
	for len(wanted) > 0 || len(live) > 0 {
		var name record.Name
		if len(live) == 0 || len(wanted) > 0 && wanted[0].Name < live[0].Name {
			name = wanted[0].Name
		} else {
			name = live[0].Name
		}
		w, l := 0, 0
		for w < len(wanted) && wanted[w].Name == name {
			w++
		}
		for l < len(live) && live[l].Name == name {
			l++
		}
		p.planName(name, wanted[:w], live[:l])
		wanted, live = wanted[w:], live[l:]
	}
}

// liveSet returns nil if there is no such set that Zonegate may consider.
func (p *planner) liveSet(key record.Key) *record.Set {
	i, found := slices.BinarySearchFunc(p.live, key, func(set *record.Set, key record.Key) int { return set.Key().Compare(key) })
	if !found {
		return nil
	}
	return p.live[i]
}

// occupant is a live set at the name being planned.
type occupant struct {
	*record.Set
	claim
	ours bool
	// leaving is true if the set may be deleted.
	leaving bool
	// desired is the set as it should be, or nil if nothing asks for it.
	desired *record.Set
}

// planName plans all the types at one name together, as a CNAME depends on its neighbours.
func (p *planner) planName(name record.Name, wanted []render.Record, live []*record.Set) {
	wanted, live = p.withoutSharedSet(name, wanted, live)
	team := p.zone.Holder(name)
	if p.zone.Members[team].Strategy == zones.Disabled {
		p.noteUndeclared(name, live)
		return
	}
	if p.belongsElsewhere(name) {
		p.leaveToOtherZone(wanted)
		return
	}
	countedUnder := team
	if len(wanted) == 0 {
		countedUnder = p.teamOfUnwanted(name)
	}
	wanted = p.asStored(wanted, live)
	occupants := make([]occupant, 0, 4)
	for _, set := range live {
		o := occupant{Set: set, claim: p.registry.claimOnLive(set), desired: wantedOf(wanted, set.Type)}
		o.ours = p.registry.owns(set, o.claim)
		o.leaving = p.decideDeletion(team, o, wanted)
		if o.ours {
			p.owned[countedUnder] = append(p.owned[countedUnder], set)
		}
		occupants = append(occupants, o)
	}
	first := len(p.plan.Changes)
	blocked := !p.checkSignerLeaves(countedUnder, occupants)
	for i := range wanted {
		want := &wanted[i]
		accepted := p.checkLimits(want) && p.checkNeighbours(want, wanted, occupants) && p.checkDelegated(want, wanted, occupants)
		if accepted {
			accepted = p.planSet(want, occupants)
		}
		blocked = blocked || !accepted
	}
	if blocked {
		// What is here may be what the refused record was to replace, so all of it stays.
		p.refused[name] = true
		p.dropDependentCreations(first, occupants)
		return
	}
	for _, o := range occupants {
		if o.leaving {
			p.plan.Changes = append(p.plan.Changes, Change{
				Target: p.plan.Target, Key: o.Key(), Team: countedUnder, Action: Delete, Before: o.Set, mark: provider.Edit{Before: o.mark},
				inTheWay: slices.ContainsFunc(wanted, func(want render.Record) bool { return p.excludes(want.Set, o.Set) }),
			})
		}
	}
	slices.SortFunc(p.plan.Changes[first:], func(a, b Change) int { return a.Key.Compare(b.Key) })
}

// asStored returns the desired sets of one name as the provider would store them, and warns where that is not as they are declared.
// The next call overwrites the result.
func (p *planner) asStored(wanted []render.Record, live []*record.Set) []render.Record {
	stored := append(p.stored[:0], wanted...)
	p.stored = stored
	for i := range wanted {
		p.warnOfLostBoundaries(&wanted[i])
		p.warnOfKeptProxy(&wanted[i], live)
		stored[i].Set = p.in.Limits.AsStored(wanted[i].Set, live)
	}
	return stored
}

// checkUnread gives the desired sets the checks that need no listing. What the remembered files asked for stands in for
// what is live, as far as the proxy goes.
func (p *planner) checkUnread() {
	for rest := p.desired.Records; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Name == rest[0].Name {
			end++
		}
		wanted := p.asStored(rest[:end], p.setsBefore(rest[0].Name))
		for i := range wanted {
			if p.checkLimits(&wanted[i]) {
				p.checkNeighbours(&wanted[i], wanted, nil)
			}
		}
		rest = rest[end:]
	}
}

// checkLimits refuses a desired set that the provider would, and reports whether the set passed.
func (p *planner) checkLimits(want *render.Record) bool {
	err := p.in.Limits.Check(p.zone.Name, want.Set)
	if err != nil {
		p.refuse(want, record.CodeProviderLimit, "%s: the provider %s %v", want.Key(), p.plan.Provider, err)
	}
	return err == nil
}

// warnOfLostBoundaries is given a set as it is declared.
func (p *planner) warnOfLostBoundaries(want *render.Record) {
	if want.BoundariesCount() && !p.in.Limits.KeepsBoundaries {
		p.report(want, record.Warnf(record.CodeProviderLimit, want.At,
			"%s: the provider %s cannot keep the strings of a value apart, so it serves them joined; write the value as one string if that will do",
			want.Key(), p.plan.Provider))
	}
}

// planSet adds the change, if any, that one desired set needs. It reports false for a conflict, or if there may be one.
func (p *planner) planSet(want *render.Record, occupants []occupant) bool {
	current := occupantOf(occupants, want.Type)
	// In an exclusive zone our own sets have no mark, so a guess may have fallen on one of them.
	if (current.ours || current.guessedFrom != "" && p.registry.ownership == zones.Exclusive) && current.Same(want.Set) {
		return true
	}
	if current.Set == nil {
		current.claim = p.registry.claimOn(want.Key())
	}
	if p.registry.ownership == zones.Exclusive && current.owner == "" {
		want.Adopt = true // here a declaration is enough, also for a set that has yet to get its mark
	}
	if reason := p.conflict(want, current, occupants); reason != "" {
		p.refuse(want, record.CodeConflict, "%s at %s %s", want.Key(), p.plan.Provider, reason)
		return false
	}
	action := Update
	if current.Set == nil {
		action = Create
	} else if current.Same(want.Set) {
		action = Adopt
	}
	if action == Adopt && want.Partial && !want.Adopt && (current.owner == "" || current.doubtful) {
		// It is equal only because it was completed from the live set, whose other values may be someone else's.
		return false
	}
	change := Change{
		Target: p.plan.Target, Key: want.Key(), Team: want.Team, Action: action, Before: current.Set, After: want.Set,
		At: want.At, From: want.From, Object: want.Object, mark: p.registry.acquire(want.Set, current.Set, current.claim),
		claims: current.Set != nil && !current.ours,
	}
	if current.guessedFrom != "" {
		problem := change.Errorf(record.CodeConflict, "%s is taken over, but the marker %s stays: %s", want.Key(), current.guessedFrom, endGuessing)
		problem.Severity = record.Warning
		p.plan.Problems = append(p.plan.Problems, problem)
	}
	if action == Adopt && change.mark == (provider.Edit{}) {
		p.editless = append(p.editless, change)
	} else {
		p.plan.Changes = append(p.plan.Changes, change)
	}
	return true
}

func (p *planner) refuse(want *render.Record, code record.Code, format string, args ...any) {
	p.report(want, record.Errorf(code, want.At, format, args...))
}

// report adds a problem about a desired set.
func (p *planner) report(want *render.Record, problem record.Problem) {
	problem.Team, problem.Zone, problem.Provider, problem.Name = want.Team, p.plan.Zone, p.plan.Provider, want.Name
	if want.Object != nil {
		problem.Object = want.Object.Ref.String()
	}
	p.plan.Problems = append(p.plan.Problems, problem)
}
