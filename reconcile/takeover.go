package reconcile

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

// A take-over moves sets from an external-dns to Zonegate with no gap in their answers. external-dns records
// what it owns in markers: TXT sets such as a-www.example.com, whose text names an owner. One marker can
// claim several sets.
//
// A claimed set is foreign until the policy lists its owner under takeOverFrom and a file declares it. We
// then adopt it. Its marker is removed last, and only when no undeclared set still needs it.
//
// For example, the old-style marker www TXT claims both www A and www MX, in an exclusive zone. A file
// declares only www A, so that is adopted and the marker stays: without it, www MX would be ours,
// undeclared, and deleted. Once www MX is declared too, the marker goes.

// marker is one of external-dns's TXT sets.
type marker struct {
	set   *record.Set
	owner string
	// claims lists the live sets that it would claim, whether or not another marker comes first.
	claims []*record.Set
	// guesses lists the live sets that it may be for, if it claims none.
	guesses []*record.Set
}

// ambiguous reports whether it can be read as the marker of two names, as a-team can for a-team and team.
func (mk *marker) ambiguous() bool {
	return slices.ContainsFunc(mk.claims, func(set *record.Set) bool { return set.Name != mk.claims[0].Name })
}

// markers is external-dns's registry in one live zone.
type markers struct {
	namings []externaldns.Naming
	byName  map[record.Name]*marker
	// guessed holds the live sets that a marker may be for, under a naming that the policy does not give.
	guessed map[record.Key]*marker
}

// newMarkers reads the markers among all of a zone's sets; live is those that Zonegate may consider.
func newMarkers(zone *zones.Setting, all []record.Set, live []*record.Set) *markers {
	m := &markers{byName: map[record.Name]*marker{}, guessed: map[record.Key]*marker{}}
	for i := range all {
		if owner, ok := externaldns.Owner(&all[i]); ok {
			m.byName[all[i].Name] = &marker{set: &all[i], owner: owner}
		}
	}
	if len(m.byName) == 0 {
		return m
	}
	m.namings = slices.Compact([]externaldns.Naming{zone.ExternalDNS, {}})
	unclaimed := map[record.Name][]*record.Set{}
	for _, set := range live {
		if own := m.byName[set.Name]; own != nil && own.set == set {
			continue
		}
		found := m.covering(set.Key())
		for _, mk := range found {
			mk.claims = append(mk.claims, set)
		}
		if len(found) == 0 && !zone.ExactMarkers {
			unclaimed[set.Name] = append(unclaimed[set.Name], set)
		}
	}
	if len(unclaimed) > 0 {
		m.guess(unclaimed, zone.TakeOverFrom)
	}
	return m
}

// guess handles markers whose naming the policy does not give. A marker that claims nothing protects every
// set whose name it could have been made from. Where several do, one whose owner is not listed for take-over counts.
func (m *markers) guess(unclaimed map[record.Name][]*record.Set, listed []string) {
	for _, name := range slices.Sorted(maps.Keys(m.byName)) {
		mk := m.byName[name]
		if len(mk.claims) > 0 {
			continue
		}
		names, types := externaldns.Guess(name)
		for _, guessed := range names {
			for _, set := range unclaimed[guessed] {
				if !slices.Contains(types, set.Type) {
					continue
				}
				mk.guesses = append(mk.guesses, set)
				if other := m.guessed[set.Key()]; other == nil || slices.Contains(listed, other.owner) {
					m.guessed[set.Key()] = mk
				}
			}
		}
	}
}

// covering returns the markers that claim a name and type, the one that counts first.
func (m *markers) covering(key record.Key) []*marker {
	var found []*marker
	for _, naming := range m.namings {
		for _, name := range naming.MarkerNames(key) {
			if mk := m.byName[name]; mk != nil && !slices.Contains(found, mk) {
				found = append(found, mk)
			}
		}
	}
	return found
}

// claimOn returns external-dns's claim, if it has one. A marker's own set is its owner's too.
func (m *markers) claimOn(key record.Key) claim {
	if len(m.byName) == 0 {
		return claim{}
	}
	if own := m.byName[key.Name]; own != nil && key.Type == record.TXT {
		return claim{owner: own.owner, external: true}
	}
	if found := m.covering(key); len(found) > 0 {
		return claim{owner: found[0].owner, external: true, doubtful: !slices.ContainsFunc(found, func(mk *marker) bool { return !mk.ambiguous() })}
	}
	if mk := m.guessed[key]; mk != nil {
		return claim{owner: mk.owner, external: true, doubtful: true, guessedFrom: mk.set.Name}
	}
	return claim{}
}

// markerRemoval removes a marker once the changes that take over its sets have been made.
type markerRemoval struct {
	edit  provider.Edit
	after []record.Key
	// pinOf is the name that was pinned, if what is removed is an expired pin.
	pinOf record.Name
}

func (p *planner) planTakeOvers() {
	p.showTakeOvers()
	p.planMarkerRemovals()
}

// planMarkerRemovals plans the removal of each marker of a listed owner whose sets are all ours by now or by
// this plan. While one of its sets is not declared, the marker stays, and so that set stays foreign.
func (p *planner) planMarkerRemovals() {
	m := p.registry.external
	if len(m.byName) == 0 || len(p.zone.TakeOverFrom) == 0 {
		return
	}
	wanted, changing := map[record.Key]bool{}, map[record.Key]bool{}
	serves := map[*marker][]record.Key{}
	for i := range p.plan.Changes {
		changing[p.plan.Changes[i].Key] = true
	}
	for _, want := range p.desired.Records {
		if key := want.Key(); !p.refused[key.Name] {
			wanted[key] = true
			for _, mk := range m.covering(key) {
				serves[mk] = append(serves[mk], key)
			}
		}
	}
	leftBehind := func(set *record.Set) bool { return !wanted[set.Key()] && p.needsMarker(set) }
	for _, name := range slices.Sorted(maps.Keys(m.byName)) {
		mk := m.byName[name]
		if len(serves[mk]) == 0 || !slices.Contains(p.zone.TakeOverFrom, mk.owner) || p.zone.IgnoresSet(mk.set.Key()) || changing[mk.set.Key()] ||
			wants(p.desired, mk.set.Key()) || slices.ContainsFunc(mk.claims, leftBehind) {
			continue
		}
		r := markerRemoval{edit: provider.Edit{Before: mk.set, After: externaldns.Without(mk.set, mk.owner)}}
		writable := r.edit.After == nil || p.registry.ownership == zones.Shared // or else what is left would be deleted
		for _, key := range serves[mk] {
			if changing[key] {
				r.after = append(r.after, key)
			} else if p.zone.Members[p.zone.Holder(key.Name)].Strategy != zones.FullSync {
				writable = false
			}
		}
		if writable {
			p.plan.markerRemovals = append(p.plan.markerRemovals, r)
		}
	}
}

// needsMarker reports whether an undeclared set must keep its marker. In a shared zone a set that
// loses it is merely unmarked; in an exclusive one it would be deleted, unless it is ignored.
func (p *planner) needsMarker(set *record.Set) bool {
	return set.Type.IsAddress() || p.registry.ownership == zones.Exclusive && !p.zone.IgnoresSet(set.Key())
}

// strandedBy returns an undeclared set that would lose its marker if the desired set were written.
func (p *planner) strandedBy(want *record.Set) *record.Set {
	mk := p.registry.external.byName[want.Name]
	if mk == nil || want.Type != record.TXT {
		return nil
	}
	if owner, stays := externaldns.Owner(want); stays && owner == mk.owner {
		return nil
	}
	for _, set := range slices.Concat(mk.claims, mk.guesses) {
		if !wants(p.desired, set.Key()) && p.needsMarker(set) {
			return set
		}
	}
	return nil
}

// exposedBy returns an undeclared set in an exclusive zone that only a guess protects, if creating another set would end
// that guess. A marker that claims some set by its exact name is no longer guessed at.
func (p *planner) exposedBy(created record.Key) *record.Set {
	m := p.registry.external
	if len(m.guessed) == 0 || p.registry.ownership != zones.Exclusive {
		return nil
	}
	for _, mk := range m.covering(created) {
		for _, set := range mk.guesses {
			if !wants(p.desired, set.Key()) && p.needsMarker(set) {
				return set
			}
		}
	}
	return nil
}

// showTakeOvers adds an Adopt for each set that becomes ours by the loss of its marker alone, as in an
// exclusive zone. It has no edit of its own; it makes the take-over visible, and subject to holds.
func (p *planner) showTakeOvers() {
	if len(p.editless) == 0 {
		return
	}
	planned := len(p.plan.Changes)
	p.plan.Changes = append(p.plan.Changes, p.editless...)
	p.planMarkerRemovals()
	needed := map[record.Key]bool{}
	for _, r := range p.plan.markerRemovals {
		for _, key := range r.after {
			needed[key] = true
		}
	}
	kept := slices.DeleteFunc(p.plan.Changes[planned:], func(c Change) bool { return !needed[c.Key] })
	p.plan.Changes, p.plan.markerRemovals = p.plan.Changes[:planned+len(kept)], nil
	slices.SortFunc(p.plan.Changes, func(a, b Change) int { return a.Key.Compare(b.Key) })
}

// markerUnits returns the removals of markers that are safe now that the units have been written.
func (p *Plan) markerUnits(written []*unit) []*unit {
	if len(p.markerRemovals) == 0 {
		return nil
	}
	made := map[record.Key]bool{}
	for _, u := range written {
		for _, change := range u.changes {
			made[change.Key] = u.tried && u.err == nil
		}
	}
	var units []*unit
	for _, r := range p.markerRemovals {
		if !slices.ContainsFunc(r.after, func(key record.Key) bool { return !made[key] }) {
			units = append(units, &unit{edits: []provider.Edit{r.edit}})
		}
	}
	return units
}

// Owners returns, for each live set that someone other than owner has marked, that one's id. The
// markers of external-dns are among them.
func Owners(owner string, zone *zones.Setting, live []record.Set) map[record.Key]string {
	registry, sets := newRegistry(owner, zone, zones.Shared, live, &provider.Limits{}) // claims are the same under either ownership
	owners := map[record.Key]string{}
	for _, set := range sets {
		if c := registry.claimOn(set.Key()); c.owner != "" && c.owner != owner {
			owners[set.Key()] = c.owner
		}
	}
	return owners
}
