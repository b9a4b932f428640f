package gitlab

import "time"

// SetClockAhead makes the client's clock run ahead of the real one.
func (f *Forge) SetClockAhead(d time.Duration) {
	f.now = func() time.Time { return time.Now().Add(d) }
}
