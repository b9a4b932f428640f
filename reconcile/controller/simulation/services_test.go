package simulation

import (
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/wanip"
	"github.com/zonegate/zonegate/zones"
)

// The services that can fail, beside the providers.
const (
	gitHost    = "Git"
	forgeAPI   = "forge"
	stateStore = "store"
	clusterAPI = "cluster"
	detectors  = "WAN"
)

type condition string

const (
	up    condition = ""
	down  condition = "down"
	flaky condition = "flaky"
	hung  condition = "hung"
)

// chance is a number that depends only on the seed, the key and the time. The stand-ins use it and not the world's
// generator, whose sequence would depend on the order in which goroutines call them.
func (w *world) chance(key string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(key))
	return rand.NewPCG(w.seed^hash.Sum64(), uint64(time.Now().UnixNano())).Uint64()
}

// call makes one request to a service, and does its work under the world's lock. Each request takes its own time, to the
// nanosecond, so that the order of requests is not left to the scheduler.
func call[T any](ctx context.Context, w *world, service, request string, do func() (T, error)) (value T, err error) {
	chance := w.chance(service + request)
	if err := delay.Sleep(ctx, time.Millisecond+time.Duration(chance%uint64(20*time.Millisecond))); err != nil {
		return value, errors.Join(provider.ErrUnavailable, err)
	}
	w.mu.Lock()
	state := w.outages[service]
	if state == up || state == flaky && chance>>40%3 > 0 {
		defer w.mu.Unlock()
		return do()
	}
	w.mu.Unlock()
	if state == hung {
		<-ctx.Done()
	}
	return value, provider.ErrUnavailable
}

// store is a ConfigMap. It answers at once, since how often the controller saves does depend on the scheduler.
type store struct {
	world   *world
	data    []byte
	savedAt time.Time
	// backups are earlier contents, and behind is true if the controller has had something that it could not save.
	backups []backup
	behind  bool
}

// backup is a state, and how many merges there were when it was copied.
type backup struct {
	data   []byte
	merges int
}

func (s *store) backUp() backup { return backup{data: s.data, merges: len(s.world.merges)} }

func (s *store) Load(context.Context) ([]byte, error) {
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	if s.world.outages[stateStore] != up {
		s.behind, s.world.amnesia = true, true
		return nil, errors.New("the store is down")
	}
	s.world.process.loadedAt = time.Now()
	return s.data, nil
}

func (s *store) Save(_ context.Context, data []byte) error {
	s.world.mu.Lock()
	defer s.world.mu.Unlock()
	if len(data) > 1<<20 {
		s.world.violate("a state of %d bytes does not fit in a ConfigMap", len(data))
	}
	if s.world.process.killed {
		return errors.New("the process is dead")
	}
	s.behind = s.world.outages[stateStore] != up
	if s.behind {
		return errors.New("the store is down")
	}
	s.data, s.savedAt = data, time.Now()
	return nil
}

// cluster has an Ingress for each discoverable name, and one more that records follow.
type cluster struct {
	publishedAt time.Time
	world       *world
	changed     chan struct{}
	edge        timeline
	listing     render.Listing
	// unknownSince is when it last became unreadable.
	unknownSince time.Time
}

func (c *cluster) Watch([]zones.Kind)       {}
func (c *cluster) Changed() <-chan struct{} { return c.changed }

// Wait returns at once, unless the world has to be repeatable. A poll that comes while the controller still gathers a change of
// the cluster hands on that change and the new commit at one instant, and the scheduler then decides whether a pass starts
// between the two. A repeatable world keeps the poll waiting until the change has been handed on.
func (c *cluster) Wait(ctx context.Context) {
	const gathering = 101 * time.Millisecond
	for c.world.repeatable && ctx.Err() == nil {
		c.world.mu.Lock()
		left := time.Until(c.publishedAt.Add(gathering))
		c.world.mu.Unlock()
		if left <= 0 {
			return
		}
		_ = delay.Sleep(ctx, left) // the loop ends with ctx
	}
}

func (c *cluster) Snapshot() render.Cluster {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	return render.Cluster{zones.Ingress: c.listing}
}

// publish lets the controller see the objects as they are now.
func (c *cluster) publish() {
	namespaces := map[string][]*render.Object{}
	add := func(namespace, name string, address datum, hosts ...string) {
		namespaces[namespace] = append(namespaces[namespace], &render.Object{
			Ref:   zones.ObjectRef{Kind: zones.Ingress, Namespace: namespace, Name: name},
			Hosts: hosts,
			IPs:   []netip.Addr{netip.MustParseAddr(address.value)},
		})
	}
	add("edge", "edge", c.edge.last().datum)
	for _, h := range c.world.objects(anyHost) {
		add(h.label, strings.ReplaceAll(string(h.name), ".", "-"), h.object.last().datum, string(h.name))
	}
	c.listing = partialtest.ListAfter(c.listing, namespaces)
	c.publishedAt = time.Now()
	if c.world.outages[clusterAPI] != up {
		c.listing = render.Listing{Err: errors.New("the API server is down")}
	}
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// objects lists the names that pass the test, and whose Ingress exists.
func (w *world) objects(test func(*host) bool) (hosts []*host) {
	for _, h := range w.hosts {
		if h.object != nil && h.object.last().exists() && test(h) {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func (w *world) detectWAN(ctx context.Context, _ wanip.Family) (netip.Addr, error) {
	return call(ctx, w, detectors, "", func() (netip.Addr, error) {
		w.detected.set(w.wan)
		return netip.MustParseAddr(w.wan.value), nil
	})
}

// sourceOf returns what the controller has been told of the source that a wish follows, or nil if it follows none.
func (w *world) sourceOf(wanted wish, h *host) *timeline {
	switch {
	case wanted.discovered:
		return h.object
	case wanted.from == fromWAN:
		return &w.detected
	case wanted.from == fromEdge:
		return &w.cluster.edge
	}
	return nil
}
