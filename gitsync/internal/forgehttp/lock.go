package forgehttp

import "context"

// Lock is a mutex for work that spans requests. Unlike sync.Mutex, it lets a caller stop waiting.
type Lock chan struct{}

// NewLock returns a free Lock.
func NewLock() Lock { return make(Lock, 1) }

// Acquire takes the lock, unless the context ends first.
func (l Lock) Acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release frees the lock.
func (l Lock) Release() { <-l }
