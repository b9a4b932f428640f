package route53test

import "time"

const (
	changeBurst      = 1500
	changesPerSecond = 100
)

// bucket is an account's allowance of changes.
type bucket struct {
	level float64
	// refill is what other clients leave of each second's changes.
	refill float64
	at     time.Time
}

// ThrottleChanges bounds the account's changes as AWS does. Other clients have just used up all but the given number,
// and go on to take othersPerSecond.
func (s *Server) ThrottleChanges(left, othersPerSecond int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = &bucket{level: float64(left), refill: float64(changesPerSecond - othersPerSecond), at: time.Now()}
}

// take reports whether there was room for the changes.
func (b *bucket) take(changes int) bool {
	now := time.Now()
	b.level, b.at = min(b.level+now.Sub(b.at).Seconds()*b.refill, changeBurst), now
	if b.level < float64(changes) {
		return false
	}
	b.level -= float64(changes)
	return true
}
