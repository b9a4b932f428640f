package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Ownership decides which live sets Zonegate may change or delete. A claim is what an ownership mark, or
// one of external-dns's markers, says about who owns one name and type.
//
//   - A set with a claim belongs to the owner that the claim names.
//   - A set with no claim is ours in an exclusive zone, if its name is granted to a team. In a shared zone it is foreign.
//   - A set that an earlier version could not manage, such as one of a type that was added later, needs its mark in an
//     exclusive zone too. It gets that when it is declared, so an upgrade alone never deletes it.
//
// For example, a shared zone has www A with our mark, mail A with no mark, and api A with the mark of the
// owner "staging". If the files declare none of them, only www is deleted. If they declare all three with
// new values, www is updated, mail is a conflict until its record says adopt: true, and api is a conflict
// until the policy lists staging under takeOverFrom.

// unreadableOwner stands for the owner of a mark that this version cannot read. No id has a space.
const unreadableOwner = "an owner whose mark is unreadable"

// registry answers who owns the sets of one live zone.
type registry struct {
	owner string
	zone  *zones.Setting
	// ownership is the zone's at the provider that listed it.
	ownership zones.Ownership
	domain    record.Name
	ttl       uint32
	limits    *provider.Limits
	marks     markIndex
	external  *markers
}

// claim is what a mark or a marker says about the owner of one name and type.
type claim struct {
	// owner is "" if there is no mark.
	owner string
	// mark is the Zonegate mark that makes the claim. It is nil if a marker does, and external is then true.
	mark     *record.Set
	external bool
	// guessedFrom names the marker, if it only seems to be for this set.
	guessedFrom record.Name
	// doubtful is true if the marker is guessed or ambiguous. A doubtful marker stops us from deleting the
	// set. It does not allow us to overwrite it.
	doubtful bool
}

// newRegistry splits a live zone into its marks and the sets that Zonegate may consider, sorted. A set that is
// ignored by its type is among those: it is never ours, but it still occupies its name.
func newRegistry(owner string, zone *zones.Setting, ownership zones.Ownership, live []record.Set, limits *provider.Limits) (*registry, []*record.Set) {
	r := &registry{owner: owner, zone: zone, ownership: ownership, domain: zone.MarkDomain(), ttl: max(markTTL, limits.MinTTL), limits: limits}
	if limits.MaxTTL > 0 {
		r.ttl = min(r.ttl, limits.MaxTTL)
	}
	var marks []liveMark
	if ownership != zones.Exclusive {
		marks = make([]liveMark, 0, len(live)/2)
	}
	sets := make([]*record.Set, 0, len(live))
	for i := range live {
		switch set := &live[i]; {
		case set.Name.Within(r.domain):
			if set.Type == record.TXT || set.Type == record.CNAME {
				marks = append(marks, liveMark{Set: set})
			}
		case set.Name.Within(zone.Name) && !set.Key().Reserved(zone.Name) && !zone.Ignores(set.Name):
			sets = append(sets, set)
		}
	}
	r.marks = newMarkIndex(marks)
	slices.SortFunc(sets, func(a, b *record.Set) int { return a.Key().Compare(b.Key()) })
	r.external = newMarkers(zone, live, sets)
	return r, sets
}

// claimOn prefers a Zonegate mark to external-dns's marker, which a take-over removes last.
func (r *registry) claimOn(key record.Key) claim { return r.readClaim(key, r.markOf(key)) }

// claimOnLive is claimOn for a set that exists.
func (r *registry) claimOnLive(set *record.Set) claim {
	mark := r.markOf(set.Key())
	c := r.readClaim(set.Key(), mark)
	if mark != nil && c.owner == r.owner && r.needsMark(set) {
		mark.inUse = true
	}
	return c
}

func (r *registry) markOf(key record.Key) *liveMark {
	if len(r.marks.all) == 0 {
		return nil
	}
	var buffer [320]byte
	return r.marks.at(appendMarkName(buffer[:0], key, r.domain))
}

func (r *registry) readClaim(key record.Key, mark *liveMark) claim {
	if mark == nil {
		return r.external.claimOn(key)
	}
	if owner, marked, ok := parseMark(mark.Set); ok && marked == key {
		return claim{owner: owner, mark: mark.Set}
	}
	return claim{owner: unreadableOwner, mark: mark.Set}
}

// owns reports whether a live set is this installation's to change or delete.
func (r *registry) owns(set *record.Set, c claim) bool {
	if r.zone.IgnoresSet(set.Key()) || r.mayBeOfChild(set) {
		return false
	}
	if set.Opaque || c.owner != "" {
		return !set.Opaque && c.owner == r.owner
	}
	return !r.needsMark(set) && r.zone.Holder(set.Name) != zones.NoTeam
}

// mayBeOfChild reports whether a listed set may belong to one of the policy's zones below this one.
func (r *registry) mayBeOfChild(set *record.Set) bool {
	if !r.limits.ListsChildZones {
		return false
	}
	child, within := r.zone.Child(set.Name)
	return within && set.Key() != record.Key{Name: child, Type: record.NS}
}

// needsMark reports whether a set is ours only if it has our mark.
func (r *registry) needsMark(set *record.Set) bool {
	return r.ownership != zones.Exclusive || set.Type.AddedLater() || r.limits.NeedsMark != nil && r.limits.NeedsMark(r.zone.Name, set)
}

// foreign reports whether the claim is another owner's that the policy does not let us take.
func (r *registry) foreign(c claim) bool {
	return c.owner != "" && c.owner != r.owner && !slices.Contains(r.zone.TakeOverFrom, c.owner)
}

// acquire returns the edit, if any, that makes a desired set ours. live is the set that it replaces, or nil.
func (r *registry) acquire(want, live *record.Set, c claim) provider.Edit {
	key := want.Key()
	switch {
	case !r.needsMark(want) && (live == nil || !r.needsMark(live)):
		return provider.Edit{Before: c.mark}
	case c.owner == r.owner:
		return provider.Edit{}
	}
	mark := record.NewSet(markName(key, r.domain), record.TXT, r.ttl, markText(r.owner, key))
	return provider.Edit{Before: c.mark, After: &mark}
}

// unusedMarks returns our marks that have no use: their set is gone, or needs none. It leaves
// those that a change relies on, and those of teams for which nothing may be written.
func (r *registry) unusedMarks(live []*record.Set, changes []Change) []*record.Set {
	var unused []*record.Set
	for _, mark := range r.marks.all {
		if mark.inUse {
			continue
		}
		owner, key, ok := parseMark(mark.Set)
		if !ok || owner != r.owner {
			continue
		}
		at, exists := slices.BinarySearchFunc(live, key, func(set *record.Set, key record.Key) int { return set.Key().Compare(key) })
		if exists && r.needsMark(live[at]) {
			continue
		}
		_, changing := slices.BinarySearchFunc(changes, key, func(change Change, key record.Key) int { return change.Key.Compare(key) })
		holder := r.zone.Holder(key.Name)
		if !changing && mark.Name == markName(key, r.domain) && !r.zone.IgnoresSet(key) &&
			r.zone.Members[holder].Strategy == zones.FullSync && (!exists || holder != zones.NoTeam) {
			unused = append(unused, mark.Set)
		}
	}
	slices.SortFunc(unused, func(a, b *record.Set) int { return a.Key().Compare(b.Key()) })
	return unused
}
