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
	// Vanished says since when each discovered set has had no object. The zero time means that a commit
	// removed the set, so that it has no grace period.
	Vanished map[record.Key]time.Time
	// Deleted says when each set was deleted for the loss of its object, for as long as the guard counts that.
	Deleted map[record.Key]time.Time
	// Guarded lists the deletions that the guard has held, and why. They stay held until they are approved or withdrawn.
	Guarded map[record.Key]GuardRule
	// FormerGrants holds the grants that were removed or moved, each with the team that had it, for as long as sets
	// are left under it.
	FormerGrants map[record.Name]string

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
		Vanished:     joined(saved.Vanished, m.Vanished),
		Deleted:      joined(saved.Deleted, m.Deleted),
		Guarded:      joined(saved.Guarded, m.Guarded),
		FormerGrants: joined(saved.FormerGrants, m.FormerGrants),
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
		maps.Equal(m.Vanished, other.Vanished) && maps.Equal(m.Deleted, other.Deleted) &&
		maps.Equal(m.Guarded, other.Guarded) && maps.Equal(m.FormerGrants, other.FormerGrants)
}

// WithFormerGrants notes the grants that the remembered zone has and the next one lacks. Step does this itself. A
// caller needs it only to save the result before the first Step of the next zone.
func (m Memory) WithFormerGrants(next *zones.Zone) Memory {
	if m.Zone == nil || m.Zone.Setting == next.Setting {
		return m
	}
	former := joined(maps.Collect(m.Zone.Grants()), m.FormerGrants)
	maps.DeleteFunc(former, func(grant record.Name, team string) bool { return next.Holder(grant) == team })
	m.FormerGrants = former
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
