package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// Watcher follows a cluster, with one watch a kind across all namespaces. It is safe for concurrent use.
type Watcher struct {
	name    zones.ClusterName
	client  *client
	log     *slog.Logger
	changed chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	asked  []zones.Kind
	feeds  map[zones.Kind]*feed
	closed bool
}

// NewWatcher returns a Watcher that watches nothing yet, and makes no request.
// From now on client-go's own log, for the whole process, goes to log at debug level.
func NewWatcher(config *rest.Config, log *slog.Logger) (*Watcher, error) {
	return NewWatcherOf(zones.Home, config, log)
}

// NewWatcherOf is NewWatcher for a cluster whose name goes into its objects' references.
func NewWatcherOf(name zones.ClusterName, config *rest.Config, log *slog.Logger) (*Watcher, error) {
	if config == nil {
		return nil, errors.New("no cluster is configured")
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	captureKlog()
	klogTarget.Store(log)
	if name != zones.Home {
		log = log.With("cluster", name)
	}

	config = rest.CopyConfig(config)
	config.Timeout = 0 // it would cut watches short; each request has its own
	if config.QPS == 0 {
		config.QPS, config.Burst = 50, 100 // the default of 5 would stall the pages of a long listing
	}
	if config.UserAgent == "" {
		config.UserAgent = "zonegate"
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return abortingTransport{next} })
	client, err := newClient(config)
	if err != nil {
		return nil, fmt.Errorf("set up the cluster's client: %w", err)
	}
	return &Watcher{name: name, client: client, log: log, changed: make(chan struct{}, 1), feeds: map[zones.Kind]*feed{}}, nil
}

// Watch makes kinds the set that is watched, and returns at once. Kinds already watched are undisturbed.
// Their helpers (see zones.Kind.Helpers) are added when an object needs them.
func (w *Watcher) Watch(kinds []zones.Kind) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asked = slices.Clone(kinds)
	w.adjust()
}

// adjust starts and stops feeds, so that exactly the wanted kinds have one. The caller holds the lock.
func (w *Watcher) adjust() {
	if w.closed {
		return
	}
	wanted := w.wanted()
	for name, f := range w.feeds {
		if !slices.Contains(wanted, name) {
			f.stop()
			delete(w.feeds, name)
			w.notify()
		}
	}
	for _, name := range wanted {
		if w.feeds[name] == nil {
			w.feeds[name] = w.start(name)
			w.notify()
		}
	}
}

func (w *Watcher) start(name zones.Kind) *feed {
	f := newFeed(name, w.log, w.notify)
	f.seen = func(object *render.Object) { w.noteHelpers(f, object) }
	f.quiet = name.IsHelper() || !slices.Contains(w.asked, name)
	groups := name.Info().Groups
	if len(groups) == 0 {
		f.setErr(fmt.Errorf("objects of kind %q cannot be watched", name))
	}
	for i, part := range f.split(len(groups)) {
		w.running.Go(func() { follow(part, kindIn(w.name, name, groups[i]), w.client) })
	}
	return f
}

// Wait returns when every watched kind has synced or failed once, or ctx ends.
func (w *Watcher) Wait(ctx context.Context) {
	w.waitForFeeds(ctx)
	w.waitForFeeds(ctx) // for the helpers that the first listings have started
}

func (w *Watcher) waitForFeeds(ctx context.Context) {
	w.mu.Lock()
	feeds := slices.Collect(maps.Values(w.feeds))
	w.mu.Unlock()
	for _, f := range feeds {
		select {
		case <-f.settled:
		case <-f.ctx.Done():
		case <-ctx.Done():
			return
		}
	}
}

// Snapshot returns the watched kinds as they are now. A kind that has not synced, or whose list or watch
// is failing, has Err and no objects. The cost does not grow with the number of objects.
//
// For as long as a kind is watched, an object that has not changed is the very same *render.Object in each snapshot:
// also beside one that has changed, after a new listing, and after a failure. To take in a change costs a copy of one
// namespace's slice of pointers, and of the map of namespaces.
func (w *Watcher) Snapshot() render.Cluster {
	w.mu.Lock()
	defer w.mu.Unlock()
	snapshot := make(render.Cluster, len(w.feeds))
	for name, f := range w.feeds {
		snapshot[name] = f.listing()
	}
	return snapshot
}

// Changed receives once after any number of changes to the snapshot, Err and the set of kinds included.
// It serves one reader and is never closed.
func (w *Watcher) Changed() <-chan struct{} { return w.changed }

func (w *Watcher) notify() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// Close stops every watch and waits for them. Every kind is unknown afterwards.
func (w *Watcher) Close() {
	w.mu.Lock()
	w.closed = true
	for _, f := range w.feeds {
		f.stop()
	}
	clear(w.feeds)
	w.mu.Unlock()
	w.running.Wait()
}
