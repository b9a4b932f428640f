package reconcile

import (
	"maps"
	"time"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Memory is what one Step of a target tells the next about the deletions that it put off. The
// controller saves it, so that a restart changes no decision. Its maps are never modified.
type Memory struct {
	// Zone is the zone as it was last planned, or nil. Comparing it with the zone that is planned now
	// shows which sets a commit has removed.
	Zone *zones.Zone
	// Vanished says since when each discovered set has had no object. The zero time means that a commit
	// removed the set, so that it has no grace period.
	Vanished map[record.Key]time.Time
	// Guarded lists the deletions that the guard has held. They stay held until they are approved or withdrawn.
	Guarded map[record.Key]bool
	// Incomplete is true while the saved memory cannot be read. Any deletion may then have been held before.
	Incomplete bool
}

// Join adds a saved memory that was read late. Where both know when a set vanished, m is right.
func (m Memory) Join(saved Memory) Memory {
	joined := Memory{Zone: m.Zone, Vanished: map[record.Key]time.Time{}, Guarded: map[record.Key]bool{}}
	for _, part := range []Memory{saved, m} {
		maps.Copy(joined.Vanished, part.Vanished)
		maps.Copy(joined.Guarded, part.Guarded)
	}
	return joined
}

// Equal reports whether two memories put off the same deletions in the same way.
func (m Memory) Equal(other Memory) bool {
	return m.Incomplete == other.Incomplete && maps.Equal(m.Vanished, other.Vanished) && maps.Equal(m.Guarded, other.Guarded)
}
