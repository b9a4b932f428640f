package sources

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

const (
	// syncTimeout is how long a newly watched kind may keep a plan waiting; after that it is unknown.
	syncTimeout = 10 * time.Second
	// remoteSyncTimeout is the same for another cluster. It is short, as the work of all others waits too.
	remoteSyncTimeout = 2 * time.Second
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

// watched is one cluster. The Watcher's lock guards the fields that change.
type watched struct {
	Cluster
	name zones.ClusterName

	kinds []zones.Kind
	// kindsAddedAt is when a kind was last added to those.
	kindsAddedAt time.Time
	objects      render.Cluster
	// lostAt is when it last stopped answering.
	lostAt time.Time
}

func watchedClusters(options Options) []*watched {
	var clusters []*watched
	if options.Cluster != nil {
		clusters = append(clusters, &watched{Cluster: options.Cluster, name: zones.Home})
	}
	for _, name := range slices.Sorted(maps.Keys(options.Remote)) {
		clusters = append(clusters, &watched{Cluster: options.Remote[name], name: name})
	}
	return clusters
}

// kindsIn returns the kinds that are needed of this cluster.
func (c *watched) kindsIn(needs render.Needs, homeName zones.ClusterName) []zones.Kind {
	if c.name == zones.Home {
		return needs.HomeKinds(homeName)
	}
	return needs.Named[c.name]
}

// watch has the cluster watched for what is needed of it.
func (c *watched) watch(needs render.Needs, homeName zones.ClusterName) {
	kinds := c.kindsIn(needs, homeName)
	if slices.ContainsFunc(kinds, func(kind zones.Kind) bool { return !slices.Contains(c.kinds, kind) }) {
		c.kindsAddedAt = time.Now()
	}
	c.kinds = kinds
	c.Watch(kinds)
}

// awaitFirstAnswers waits until each kind has been listed or has failed. A remote cluster that does neither is waited
// for only once, and not again at each later merge and plan.
func (w *Watcher) awaitFirstAnswers(ctx context.Context, c *watched) {
	deadline := time.Now().Add(syncTimeout)
	if c.name != zones.Home {
		w.mu.Lock()
		deadline = c.kindsAddedAt.Add(remoteSyncTimeout)
		w.mu.Unlock()
	}
	waiting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	c.Wait(waiting)
}

func (w *Watcher) followCluster(ctx context.Context, c *watched) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.Changed():
		}
		if err := delay.Sleep(ctx, burstWindow); err != nil {
			return
		}
		w.readClusters(c)
	}
}

func (w *Watcher) readClusters(clusters ...*watched) {
	if len(clusters) == 0 {
		return
	}
	// Snapshots are taken under the lock, so that an older one cannot overtake a newer one.
	w.mu.Lock()
	for _, c := range clusters {
		before := c.objects
		c.objects = c.Snapshot()
		if !isLost(before, c.kinds) && isLost(c.objects, c.kinds) {
			c.lostAt = time.Now()
		}
	}
	w.mu.Unlock()
	w.options.OnChange()
}
