package approval

import "github.com/zonegate/zonegate/reconcile"

// IDThatReleased returns the plan id whose permit covers a change, or "" if none does.
func (l *Ledger) IDThatReleased(change *reconcile.Change) string {
	fingerprint := change.Fingerprint()
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, permit := range l.permits {
		if permit.changes[change.Target][fingerprint] {
			return id
		}
	}
	return ""
}
