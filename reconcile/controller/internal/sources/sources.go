// Package sources follows the clusters and the WAN IP, and hands them on as an immutable snapshot. It asks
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
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones"
)

// Options configures a Watcher.
type Options struct {
	// Cluster and DetectWAN are nil where there is no such source.
	Cluster Cluster
	// HomeName is what the configuration calls Cluster, and Remote holds the others.
	HomeName    zones.ClusterName
	Remote      map[zones.ClusterName]Cluster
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

	mu    sync.Mutex
	needs map[Reader]render.Needs
	// clusters has the home cluster, if there is one, and then the others.
	clusters []*watched
	v4, v6   *wanAddress
}

// New returns a watcher that knows nothing and wants nothing.
func New(options Options) *Watcher {
	return &Watcher{
		options:  options,
		wakeWAN:  wake.New(),
		needs:    map[Reader]render.Needs{},
		clusters: watchedClusters(options),
		v4:       newWANAddress(wanip.IPv4),
		v6:       newWANAddress(wanip.IPv6),
	}
}

// Snapshot returns what is known now.
func (w *Watcher) Snapshot() render.Sources {
	w.mu.Lock()
	defer w.mu.Unlock()
	sources := render.Sources{HomeName: w.options.HomeName, WAN: render.WAN{V4: w.v4.addr, V6: w.v6.addr}}
	for _, c := range w.clusters {
		if c.name == zones.Home {
			sources.Cluster = c.objects
			continue
		}
		if sources.Remote == nil {
			sources.Remote = map[zones.ClusterName]render.Cluster{}
		}
		sources.Remote[c.name] = c.objects
	}
	return sources
}

// Want replaces what a reader needs. It starts the sources that are new, and waits for their first answers.
func (w *Watcher) Want(ctx context.Context, reader Reader, needs render.Needs) {
	w.mu.Lock()
	w.needs[reader] = needs
	all := w.allNeeds()
	for _, c := range w.clusters {
		c.watch(all, w.options.HomeName)
	}
	w.mu.Unlock()

	w.detectWAN(ctx, false)
	var waits sync.WaitGroup
	for _, c := range w.clusters {
		waits.Go(func() { w.awaitFirstAnswers(ctx, c) })
	}
	waits.Wait()
	w.readClusters(w.clusters...)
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
	w.readClusters(w.clusters...)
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
	for _, c := range w.clusters {
		loops.Go(func() { w.followCluster(ctx, c) })
	}
	if w.options.DetectWAN != nil {
		loops.Go(func() { w.followWAN(ctx) })
	}
	loops.Wait()
}
