package controller

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// syncTimeout is how long a newly watched kind may keep a plan waiting; after that it is unknown.
	syncTimeout = 10 * time.Second
	// wanTimeout ends a detection that the detectors' own timeouts did not.
	wanTimeout = 30 * time.Second
	// burstWindow lets a burst of cluster changes become one pass.
	burstWindow = 100 * time.Millisecond
)

// Cluster is the live cluster, as cluster.Watcher gives it.
type Cluster interface {
	Watch(kinds []zones.Kind)
	Wait(ctx context.Context)
	Snapshot() render.Cluster
	Changed() <-chan struct{}
}

// FixedCluster is a Cluster that never changes.
type FixedCluster render.Cluster

// Watch does nothing.
func (FixedCluster) Watch([]zones.Kind) {}

// Wait returns at once.
func (FixedCluster) Wait(context.Context) {}

// Snapshot returns the objects.
func (f FixedCluster) Snapshot() render.Cluster { return render.Cluster(f) }

// Changed never fires.
func (FixedCluster) Changed() <-chan struct{} { return nil }

type estateNeeds struct {
	all    render.Needs
	byZone map[record.Name]*render.Needs
}

// needsOf finds what each zone reads, without walking the zones that are in force already.
func (c *Controller) needsOf(estate *zones.Estate) estateNeeds {
	needs := estateNeeds{byZone: map[record.Name]*render.Needs{}}
	c.mu.Lock()
	for _, t := range c.targets {
		if estate.Zones[t.Zone] == t.zone {
			needs.byZone[t.Zone] = t.needs
		}
	}
	c.mu.Unlock()
	for name, zone := range estate.Zones {
		if needs.byZone[name] == nil {
			needs.byZone[name] = &render.Needs{}
			needs.byZone[name].Add(zone)
		}
		needs.all.Join(*needs.byZone[name])
	}
	return needs
}

// wanted is what the commit in force and the open pull requests read.
func (c *Controller) wanted() render.Needs {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.joinNeeds()
}

func (c *Controller) joinNeeds() render.Needs {
	var needs render.Needs
	needs.Join(c.needs)
	for _, r := range c.reviews {
		needs.Join(r.needs)
	}
	return needs
}

// prepareSources starts the sources that are wanted, and waits for the first answer of each new one.
func (c *Controller) prepareSources(ctx context.Context) {
	c.detectWAN(ctx, false)
	cluster := c.options.Cluster
	if cluster == nil {
		return
	}
	c.asking.Lock()
	cluster.Watch(c.wanted().Kinds)
	c.asking.Unlock()
	waiting, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	cluster.Wait(waiting)
	c.readCluster()
}

func (c *Controller) clusterLoop(ctx context.Context) {
	for c.options.Cluster != nil {
		select {
		case <-ctx.Done():
			return
		case <-c.options.Cluster.Changed():
		}
		if sleep(ctx, burstWindow) {
			c.readCluster()
		}
	}
}

func (c *Controller) readCluster() {
	c.asking.Lock() // so that an older snapshot cannot overtake a newer one
	defer c.asking.Unlock()
	snapshot := c.options.Cluster.Snapshot()
	c.changeSources(func(sources *render.Sources) { sources.Cluster = snapshot })
}

func (c *Controller) changeSources(change func(*render.Sources)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.sources
	change(&c.sources)
	for _, t := range c.targets {
		if t.needs.Differ(before, c.sources) {
			t.mark(false)
		}
	}
	c.wakeTargets.send()
	c.wakeReviews.send()
	c.wakeStatus.send()
}

func (c *Controller) wanLoop(ctx context.Context) {
	for c.options.DetectWAN != nil && c.wakeWAN.wait(ctx, c.options.WANInterval) {
		c.detectWAN(ctx, true)
		sleep(ctx, min(time.Second, c.options.WANInterval/10)) // Nodes change in bursts
	}
}

// detectWAN asks for each wanted address: again, or else only if it has never been asked for.
func (c *Controller) detectWAN(ctx context.Context, again bool) {
	if c.options.DetectWAN == nil {
		return
	}
	var detections sync.WaitGroup
	defer detections.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	needs := c.joinNeeds()
	for family, wanted := range map[wanip.Family]bool{wanip.IPv4: needs.WAN4, wanip.IPv6: needs.WAN6} {
		if !wanted {
			// An address that is no longer followed goes stale, and must not be published later.
			c.wanAsked[family], *addressOf(&c.sources, family) = false, netip.Addr{}
			c.setProblems(wanPart(family), nil)
			c.options.Metrics.WANDropped(family.String())
		} else if again || !c.wanAsked[family] {
			detections.Go(func() { c.detectFamily(ctx, family) })
		}
	}
}

func addressOf(sources *render.Sources, family wanip.Family) *netip.Addr {
	if family == wanip.IPv6 {
		return &sources.WAN.V6
	}
	return &sources.WAN.V4
}

// detectFamily keeps the last good address when detection fails.
func (c *Controller) detectFamily(ctx context.Context, family wanip.Family) {
	if !c.detecting[family].take(ctx) {
		return
	}
	defer c.detecting[family].release()
	detecting, cancel := context.WithTimeout(ctx, wanTimeout)
	defer cancel()
	addr, err := c.options.DetectWAN(detecting, family)
	c.mu.Lock()
	c.wanAsked[family] = true
	c.mu.Unlock()
	if err != nil {
		c.options.Metrics.WANFailed(family.String())
		c.setFault(ctx, wanPart(family), fmt.Errorf("cannot detect the WAN %s address, so its records stay as they are: %w", family, err))
		return
	}
	c.setFault(ctx, wanPart(family), nil)
	c.changeSources(func(sources *render.Sources) {
		known := addressOf(sources, family)
		c.noteWAN(family, *known, addr)
		*known = addr
	})
}

func (c *Controller) noteWAN(family wanip.Family, before, after netip.Addr) {
	c.options.Metrics.WANDetected(family.String(), before, after)
	if before != after {
		c.options.Log.Info("WAN address", "family", family.String(), "address", after)
	}
}
