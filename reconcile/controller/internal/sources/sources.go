// Package sources follows the cluster and the WAN IP, and hands them on as an immutable snapshot. It asks
// only for what the commit in force or an open pull request reads.
package sources

import (
	"context"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones"
)

const (
	// syncTimeout is how long a newly watched kind may keep a plan waiting; after that it is unknown.
	syncTimeout = 10 * time.Second
	// burstWindow lets a burst of cluster changes become one pass.
	burstWindow = 100 * time.Millisecond
)

// Cluster is controller.Cluster.
type Cluster interface {
	Watch(kinds []zones.Kind)
	Wait(ctx context.Context)
	Snapshot() render.Cluster
	Changed() <-chan struct{}
}

// Options configures a Watcher.
type Options struct {
	// Cluster and DetectWAN are nil where there is no such source.
	Cluster     Cluster
	DetectWAN   func(context.Context, wanip.Family) (netip.Addr, error)
	WANInterval time.Duration
	// OnChange is called, with no lock held, when the snapshot may have changed.
	OnChange func()
	Faults   *faults.Board
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// Reader names something that reads sources: InForce, or the ref of a pull request.
type Reader string

// InForce is the Reader that stands for the commit in force.
const InForce Reader = "in force"

// Watcher is safe for concurrent use.
type Watcher struct {
	options Options
	wakeWAN wake.Signal

	mu      sync.Mutex
	needs   map[Reader]render.Needs
	objects render.Cluster
	v4, v6  *wanAddress
}

// New returns a watcher that knows nothing and wants nothing.
func New(options Options) *Watcher {
	return &Watcher{
		options: options,
		wakeWAN: wake.New(),
		needs:   map[Reader]render.Needs{},
		v4:      newWANAddress(wanip.IPv4),
		v6:      newWANAddress(wanip.IPv6),
	}
}

// Snapshot returns what is known now.
func (w *Watcher) Snapshot() render.Sources {
	w.mu.Lock()
	defer w.mu.Unlock()
	return render.Sources{Cluster: w.objects, WAN: render.WAN{V4: w.v4.addr, V6: w.v6.addr}}
}

// Want replaces what a reader needs. It starts the sources that are new, and waits for their first answers.
func (w *Watcher) Want(ctx context.Context, reader Reader, needs render.Needs) {
	w.mu.Lock()
	w.needs[reader] = needs
	if w.options.Cluster != nil {
		w.options.Cluster.Watch(w.allNeeds().Kinds)
	}
	w.mu.Unlock()

	w.detectWAN(ctx, false)
	if w.options.Cluster != nil {
		waiting, cancel := context.WithTimeout(ctx, syncTimeout)
		defer cancel()
		w.options.Cluster.Wait(waiting)
		w.readCluster()
	}
}

// Forget drops a reader. What it alone needed stops being watched at the next Want.
func (w *Watcher) Forget(reader Reader) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.needs, reader)
}

// Refresh asks each wanted source again, for a caller that does not use Run.
func (w *Watcher) Refresh(ctx context.Context) {
	w.detectWAN(ctx, true)
	if w.options.Cluster != nil {
		w.readCluster()
	}
}

// allNeeds joins what the readers need. The caller holds the lock.
func (w *Watcher) allNeeds() render.Needs {
	var all render.Needs
	for _, needs := range w.needs {
		all.Join(needs)
	}
	return all
}

// Run keeps the snapshot current until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var loops sync.WaitGroup
	if w.options.Cluster != nil {
		loops.Go(func() { w.followCluster(ctx) })
	}
	if w.options.DetectWAN != nil {
		loops.Go(func() { w.followWAN(ctx) })
	}
	loops.Wait()
}

func (w *Watcher) followCluster(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.options.Cluster.Changed():
		}
		if err := delay.Sleep(ctx, burstWindow); err != nil {
			return
		}
		w.readCluster()
	}
}

func (w *Watcher) readCluster() {
	// The snapshot is taken under the lock, so that an older one cannot overtake a newer one.
	w.mu.Lock()
	w.objects = w.options.Cluster.Snapshot()
	w.mu.Unlock()
	w.options.OnChange()
}
