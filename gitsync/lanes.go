package gitsync

import (
	"context"
	"sync"
	"time"
)

const (
	maxStarting = 4  // downloads that began less than slowAfter ago
	maxRunning  = 16 // all downloads, slow ones included
	slowAfter   = time.Second
)

// lanes bounds the downloads of pull requests. A burst of quick ones runs a few at a time, which spares the server.
// One that turns out to be slow makes way for the next, until maxRunning are slow at once.
type lanes struct{ starting, running chan struct{} }

func newLanes() lanes {
	return lanes{starting: make(chan struct{}, maxStarting), running: make(chan struct{}, maxRunning)}
}

// enter waits for a lane.
func (l lanes) enter(ctx context.Context) (leave func(), _ error) {
	if err := acquire(ctx, l.running); err != nil {
		return nil, err
	}
	if err := acquire(ctx, l.starting); err != nil {
		<-l.running
		return nil, err
	}
	makeWay := sync.OnceFunc(func() { <-l.starting })
	slow := time.AfterFunc(slowAfter, makeWay)
	return func() {
		slow.Stop()
		makeWay()
		<-l.running
	}, nil
}

func acquire(ctx context.Context, semaphore chan<- struct{}) error {
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
