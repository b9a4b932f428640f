package reconcile

import (
	"maps"
	"time"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Memory is what one Step of a target tells the next about deletions. The controller saves it, so that a
// restart changes no decision. Its maps are never modified.
type Memory struct {
	// Zone is the zone as it was last planned, or nil. Comparing it with the zone that is planned now
	// shows which sets a commit has removed.
	Zone *zones.Zone
	// Removed holds the sets that a commit has removed, and that may still be live. A key with no type stands for any address.
	Removed map[record.Key]bool
	// Added holds the sets that came with several removed ones, until the next Step, and those that came while their team's
	// files could not be read whole, until they can. They must not lower the share of the removed ones.
	Added map[record.Key]bool
	// Vanished says since when each discovered set has had no object.
	Vanished map[record.Key]time.Time
	// Deleted says when each set was deleted for the loss of its object, for as long as the guard counts that.
	Deleted map[record.Key]time.Time
	// Guarded lists the deletions that the guard has held, and why. They stay held until they are approved or withdrawn.
	Guarded map[record.Key]GuardRule
	// FormerGrants holds the grants that were removed or moved, each with the team that had it, for as long as sets
	// are left under it.
	FormerGrants map[record.Name]string
	// Gifts says which teams gave each value of the shared TXT sets.
	Gifts map[Gift]bool

	// Pinned holds the names that have had a pin, until they are as desired. It is not saved: only a pin that is removed,
	// and does not expire, leaves no other trace.
	Pinned map[record.Name]bool

	// Incomplete is true while the saved memory cannot be read.
	Incomplete bool
	// Loss says whether some of the saved memory is gone for good. The first Step with a listing makes up for that.
	Loss Loss
}

// Loss is how much of a saved memory is missing.
type Loss string

const (
	// NoLoss is a whole memory.
	NoLoss Loss = ""
	// AllLost means that nothing was saved, so that deletions may have been held.
	AllLost Loss = "all"
	// HoldsLost means that deletions were held, and that there were too many to save them all.
	HoldsLost Loss = "holds"
)

// Join adds a saved memory that was read late. Where both have an entry, m is right.
func (m Memory) Join(saved Memory) Memory {
	return Memory{
		Zone:         m.Zone,
		Removed:      joined(saved.Removed, m.Removed),
		Added:        joined(saved.Added, m.Added),
		Vanished:     joined(saved.Vanished, m.Vanished),
		Deleted:      joined(saved.Deleted, m.Deleted),
		Guarded:      joined(saved.Guarded, m.Guarded),
		FormerGrants: joined(saved.FormerGrants, m.FormerGrants),
		Pinned:       m.Pinned,
		Gifts:        joined(saved.Gifts, m.Gifts),
		Loss:         saved.Loss,
	}
}

func joined[K comparable, V any](older, newer map[K]V) map[K]V {
	both := make(map[K]V, len(older)+len(newer))
	maps.Copy(both, older)
	maps.Copy(both, newer)
	return both
}

// Equal reports whether two memories say the same about deletions.
func (m Memory) Equal(other Memory) bool {
	return m.Incomplete == other.Incomplete && m.Loss == other.Loss &&
		maps.Equal(m.Removed, other.Removed) && maps.Equal(m.Added, other.Added) && maps.Equal(m.Vanished, other.Vanished) && maps.Equal(m.Deleted, other.Deleted) &&
		maps.Equal(m.Guarded, other.Guarded) && maps.Equal(m.FormerGrants, other.FormerGrants) && maps.Equal(m.Gifts, other.Gifts)
}

// Same is Equal that also compares the pins. The steps of one zone that begin with the same memory give the same plan.
func (m Memory) Same(other Memory) bool { return m.Equal(other) && maps.Equal(m.Pinned, other.Pinned) }

// Expecting notes the grants and the records that the remembered zone has at a provider, and the next zone lacks. Step does
// this itself. A caller needs it only to save the result before the first Step of the next zone, since Zone is not saved.
func (m Memory) Expecting(next *zones.Zone, provider string) Memory {
	if m.Zone == nil || m.Zone == next {
		return m
	}
	if m.Zone.Setting != next.Setting {
		lost := maps.Collect(m.Zone.Grants())
		for grant := range next.Grants() {
			lost[grant] = m.Zone.Holder(grant) // a new grant takes its names from the one above it
		}
		maps.DeleteFunc(lost, func(grant record.Name, team string) bool { return team == zones.NoTeam || next.Holder(grant) == team })
		// An older entry stays, also if its team has the grant back. Step drops it when no set is left under it.
		m.FormerGrants = joined(lost, m.FormerGrants)
	}
	m.Removed = joined(m.Removed, removedRecords(m.Zone, next, provider))
	if len(m.Removed) >= minGuarded {
		m.Added = joined(m.Added, removedRecords(next, m.Zone, provider))
	}
	return m
}

// hasSet reports whether Removed or Added has a set.
func hasSet(keys map[record.Key]bool, key record.Key) bool {
	return keys[key] || key.Type.IsAddress() && keys[record.Key{Name: key.Name}]
}

// removedRecords leaves out the records that may only be missing because of an error.
func removedRecords(before, after *zones.Zone, provider string) map[record.Key]bool {
	removed := map[record.Key]bool{}
	rest := after.Records
	for _, old := range before.Records {
		for len(rest) > 0 && rest[0].Key().Compare(old.Key()) < 0 {
			rest = rest[1:]
		}
		kept := false
		for i := 0; i < len(rest) && rest[i].Key() == old.Key(); i++ {
			kept = kept || rest[i].Providers.Has(provider)
		}
		if !kept && old.Providers.Has(provider) && !after.Faulty[old.Name] && !after.Partial(old.Team) {
			removed[old.Key()] = true
		}
	}
	return removed
}

// After returns the memory less the removed sets that the plan, which has its outcomes, has deleted, and the former pins that it has undone.
func (m Memory) After(plan *Plan) Memory {
	m.Removed = maps.Clone(m.Removed)
	for i := range plan.Changes {
		if change := &plan.Changes[i]; change.Action == Delete && change.Outcome == Applied {
			delete(m.Removed, change.Key)
		}
	}
	m.Pinned = stillPinned(m.Pinned, plan)
	return m
}

// formerGrant returns the former grant that a name was under, unless a longer grant covers the name now.
func (m Memory) formerGrant(name record.Name, zone *zones.Zone) (grant record.Name, found bool) {
	if len(m.FormerGrants) == 0 {
		return "", false
	}
	current := zone.Grant(name)
	for ; len(name) >= len(current) && name != ""; name = name.Parent() {
		if m.FormerGrants[name] != "" {
			return name, true
		}
	}
	return "", false
}
