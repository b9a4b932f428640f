package syncer

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/zonegate/zonegate/reconcile"
)

// errorLife is how long a failed read stands in for further ones.
const errorLife = 10 * time.Second

var errNotListed = errors.New("it has not been listed")

// sharedRead is one listing of a zone, under way or done, that any number of plans can use.
type sharedRead struct {
	startedAt time.Time
	// done is closed when the rest has been set.
	done    chan struct{}
	endedAt time.Time
	listing *Listing
	err     error
	// abandoned is true if the read ended because its caller went away, so that err says nothing of the provider.
	abandoned bool
	// followsRefusal is true if the zone's read before this one was refused.
	followsRefusal bool
}

// readNow lists a zone, and lets others share that read.
func (s *Syncer) readNow(ctx context.Context, id reconcile.Target, known *Listing, list lister) (*Listing, error) {
	s.mu.Lock()
	read := s.newRead(id)
	s.mu.Unlock()
	s.runRead(ctx, id, read, known, list)
	return read.listing, read.err
}

// newRead is called with the lock held.
func (s *Syncer) newRead(id reconcile.Target) *sharedRead {
	read := &sharedRead{startedAt: time.Now(), done: make(chan struct{}), followsRefusal: s.reads[id].isRefused()}
	s.reads[id] = read
	return read
}

func (s *Syncer) runRead(ctx context.Context, id reconcile.Target, read *sharedRead, known *Listing, list lister) {
	listing, err := list(ctx, id.Zone, known)
	s.mu.Lock()
	defer s.mu.Unlock()
	read.endedAt, read.listing, read.err = time.Now(), listing, err
	read.abandoned = err != nil && errors.Is(ctx.Err(), context.Canceled)
	if err == nil && read.followsRefusal {
		s.forgetRefusedReads(id.Provider)
	}
	close(read.done)
}

// listingTime returns how long the target's last listing took.
func (s *Syncer) listingTime(t *target) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if read := s.reads[t.Target]; read != nil && !read.endedAt.IsZero() {
		return read.endedAt.Sub(read.startedAt)
	}
	return 0
}

// List returns a listing for another part, from a read that began no earlier than since. That is a pass's read or another
// caller's, if there is one. The target need not be in force. If it is, and the zone has changed since its last pass, it
// gets another.
func (s *Syncer) List(ctx context.Context, id reconcile.Target, since time.Time) (*Listing, error) {
	for {
		read, isNew, known := s.readSince(id, since)
		if isNew {
			s.runRead(ctx, id, read, known, s.clients[id.Provider].update)
			s.rereadIfChanged(id, known, read.listing)
			return read.listing, read.err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-read.done:
		}
		if !read.abandoned {
			return read.listing, read.err
		}
	}
}

// readSince returns a read to share, or else a new one for the caller to run.
func (s *Syncer) readSince(id reconcile.Target, since time.Time) (read *sharedRead, isNew bool, known *Listing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read = s.reads[id]
	if read != nil && !read.startedAt.Before(since) && !read.abandoned && (read.err == nil || time.Since(read.endedAt) < errorLife) {
		return read, false, nil
	}
	if s.reusesRefusal(id, read) {
		return read, false, nil
	}
	// No pass renews the listings of zones that only a pull request has, so old ones are dropped here.
	maps.DeleteFunc(s.reads, func(id reconcile.Target, old *sharedRead) bool {
		return s.targets[id] == nil && time.Since(old.startedAt) > s.options.Resync
	})
	return s.newRead(id), true, s.view(id).Listing
}

func (s *Syncer) rereadIfChanged(id reconcile.Target, known, found *Listing) {
	if known == nil || found == nil || known.same(found) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.targets[id]; t != nil {
		s.ask(t, reread)
	}
}

// Starting reports whether some target has had no pass yet, and is likely to have one soon.
func (s *Syncer) Starting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.progressAt) >= firstListingPatience {
		return false
	}
	for _, t := range s.targets {
		if t.last.Plan == nil {
			return true
		}
	}
	return false
}
