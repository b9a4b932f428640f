package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// feed is what is known of one watched kind.
type feed struct {
	ctx     context.Context // ends when the kind is no longer watched
	stop    context.CancelFunc
	settled chan struct{} // closed at the first sync or failure
	log     *slog.Logger
	notify  func()
	// seen is given each object before it is stored.
	seen func(*render.Object)
	// quiet is true if it may be that no record depends on the kind. Those that do have warnings of their own.
	quiet bool
	// demands, which the Watcher's lock guards, are those that its objects have made.
	demands []demand

	mu        sync.Mutex
	isSettled bool
	err       error
	objects   index // kept through a failure, so that recovery yields the same slices
}

func newFeed(name zones.Kind, log *slog.Logger, notify func()) *feed {
	ctx, stop := context.WithCancel(context.Background())
	return &feed{
		ctx: ctx, stop: stop, settled: make(chan struct{}), log: log.With("kind", name), notify: notify,
		err: fmt.Errorf("the cluster's %s objects have not been listed yet", name),
	}
}

func (f *feed) listing() render.Listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil {
		return render.Listing{Err: f.err, LastKnown: f.objects.share()}
	}
	return render.Listing{Namespaces: f.objects.share()}
}

// update runs a write, which reports whether it changed anything.
func (f *feed) update(write func(*index) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if write(&f.objects) && f.err == nil && f.ctx.Err() == nil {
		f.notify()
	}
}

// setErr makes the objects unknown, or known if err is nil. The same failure again is no change.
func (f *feed) setErr(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ctx.Err() != nil || fmt.Sprint(err) == fmt.Sprint(f.err) {
		return
	}
	switch {
	case f.quiet:
		f.log.Debug("the state of a helper kind has changed", "err", err)
	case err != nil:
		f.log.Warn("cluster objects are unknown; their records are kept", "err", err)
	case f.isSettled:
		f.log.Info("cluster objects are known again")
	}
	f.err = err
	f.notify()
	if !f.isSettled {
		f.isSettled = true
		close(f.settled)
	}
}
