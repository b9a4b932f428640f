package controller_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// This simulation has two clusters whose objects, of three kinds, name the same hosts. They move, lose their addresses, opt out, ask for
// weights and go, while clusters and the provider fail and the controller restarts. After each step it checks that no
// address of a member that is not known has been removed, and that none was published without a right to it. At the end,
// each name must have exactly its members' addresses.

var poolFiles = files{
	"_policy": `zones: {a.com: {providers: [p, q], ownership: {p: shared, q: exclusive}, maxDeletes: 99}, b.com: {providers: q}}
teams: {a: {names: a.com, namespaces: [a, "us:a-*"]}, b: {names: b.com}}`,
	"a": `zones: {a.com: {
  ephemeral: [h0, h1, h2],
  records: [{name: both, from: [ingress/a/h0, "us:ingress/a-1/h0"]}],
  discover: [
    {kind: Ingress, clusters: [local, us]},
    {kind: HTTPProxy, clusters: [local, us]},
    {kind: IngressRoute, clusters: [local, us]}]}}`,
}

var (
	poolHosts      = []string{"h0", "h1", "h2"}
	poolKinds      = map[string]zones.Kind{"h0": zones.Ingress, "h1": zones.HTTPProxy, "h2": zones.IngressRoute}
	poolNamespaces = []string{"a", "a-1", "a-2"}
)

// poolMember is an object that is named after its host, which also decides its kind.
type poolMember struct {
	cluster         zones.ClusterName
	namespace, host string
}

func (m poolMember) granted() bool { return (m.cluster == zones.Home) == (m.namespace == "a") }

// followed reports whether the record "both" names it.
func (m poolMember) followed() bool { return m.granted() && m.host == "h0" && m.namespace != "a-2" }

// poolObject is a member's state. Its address is invalid while it has none.
type poolObject struct {
	address    netip.Addr
	annotation string
}

type poolRun struct {
	*world
	random   *rand.Rand
	clusters map[zones.ClusterName]*sources
	objects  map[poolMember]poolObject
	down     map[zones.ClusterName]bool
	// seen has each cluster's objects as this process last saw them.
	seen map[zones.ClusterName]render.Cluster
	// gave has the member of each address, and lastGood each member's address from when it was last known.
	gave     map[string]poolMember
	lastGood map[poolMember]string
	// barred holds the addresses that discovery may not publish, since their objects have opted out for as long as they had them.
	barred map[string]bool
	trace  []string
}

func TestSimulationOfPools(t *testing.T) {
	reads := countPartialReads(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(*schedules/2) && !t.Failed(); seed++ {
		inWorld(t, func(w *world) {
			us := &sources{changed: make(chan struct{}, 1)}
			w.remote = map[zones.ClusterName]controller.Cluster{"us": us}
			r := &poolRun{
				world: w, random: rand.New(rand.NewPCG(seed, 0)), clusters: map[zones.ClusterName]*sources{zones.Home: w.sources, "us": us},
				objects: map[poolMember]poolObject{}, down: map[zones.ClusterName]bool{}, seen: map[zones.ClusterName]render.Cluster{},
				gave: map[string]poolMember{}, lastGood: map[poolMember]string{}, barred: map[string]bool{},
				trace: []string{fmt.Sprint("seed ", seed)},
			}
			w.q.memory.Put("a.com")
			reads.offer(w, seed)
			r.restart()
			r.land(poolFiles)
			for range 40 {
				before := r.live()
				r.step()
				r.publish()
				r.wait([]time.Duration{time.Second, 10 * time.Second, 3 * time.Minute}[r.random.IntN(3)])
				r.checkStep(before)
			}
			r.checkEnd()
		})
	}
}

func (r *poolRun) step() {
	cluster := []zones.ClusterName{zones.Home, "us"}[r.random.IntN(2)]
	member := poolMember{cluster: cluster, namespace: poolNamespaces[r.random.IntN(3)], host: poolHosts[r.random.IntN(3)]}
	var did string
	switch n := r.random.IntN(20); {
	case n < 3:
		r.down[cluster] = !r.down[cluster]
		did = fmt.Sprint("down is ", r.down[cluster])
	case n < 4:
		clear(r.seen)
		r.publish()
		r.restart()
		did = "restart"
	case n < 5:
		r.p.writes.set(down)
		r.move(member, "")
		r.publish()
		r.wait(time.Second)
		r.p.writes.set(up)
		r.wait(2 * time.Minute)
		did = "move while writes fail"
	case n < 7:
		delete(r.objects, member)
		did = "delete"
	case n < 9:
		r.objects[member] = poolObject{}
		did = "lose the address"
	case n < 11:
		did = []string{"controller", "set-identifier"}[r.random.IntN(2)]
		r.move(member, did)
	default:
		r.move(member, "")
		did = "move"
	}
	r.trace = append(r.trace, fmt.Sprintf("%v: %s %v", member, did, r.objects[member].address))
}

func (r *poolRun) move(member poolMember, annotation string) {
	address := netip.AddrFrom4([4]byte{192, 0, 2, byte(len(r.gave) + 2)})
	r.objects[member] = poolObject{address: address, annotation: annotation}
	r.gave[address.String()], r.barred[address.String()] = member, annotation != ""
}

// publish shows each cluster's objects to the controller, or its failure.
func (r *poolRun) publish() {
	for _, name := range slices.Sorted(maps.Keys(r.clusters)) {
		if !r.down[name] {
			r.seen[name] = r.list(name)
		}
		snapshot := render.Cluster{}
		for _, kind := range poolKinds {
			snapshot[kind] = r.seen[name][kind]
			if r.down[name] {
				snapshot[kind] = render.Listing{Err: errors.New("no answer"), LastKnown: r.seen[name][kind].Namespaces}
			}
		}
		cluster := r.clusters[name]
		cluster.mu.Lock()
		cluster.others = snapshot
		cluster.mu.Unlock()
		select {
		case cluster.changed <- struct{}{}:
		default:
		}
	}
}

func (r *poolRun) list(cluster zones.ClusterName) render.Cluster {
	snapshot := render.Cluster{}
	for _, kind := range poolKinds {
		snapshot[kind] = render.Listing{Namespaces: map[string][]*render.Object{}}
	}
	for _, namespace := range poolNamespaces {
		for _, host := range poolHosts {
			member := poolMember{cluster: cluster, namespace: namespace, host: host}
			state, exists := r.objects[member]
			if !exists {
				delete(r.lastGood, member)
				continue
			}
			kind := poolKinds[host]
			object := &render.Object{
				Ref:   zones.ObjectRef{Cluster: cluster, Kind: kind, Namespace: namespace, Name: host},
				Hosts: []string{host + ".a.com"}, Annotations: map[string]string{},
			}
			const prefix = "external-dns.alpha.kubernetes.io/"
			if state.address.IsValid() {
				r.lastGood[member] = state.address.String()
				if kind == zones.IngressRoute { // it has no address of its own
					object.Annotations[prefix+"target"] = state.address.String()
				} else {
					object.IPs = []netip.Addr{state.address}
				}
			}
			if state.annotation != "" {
				object.Annotations[prefix+state.annotation] = "other"
			}
			snapshot[kind].Namespaces[namespace] = []*render.Object{object}
		}
	}
	for kind, listing := range snapshot {
		snapshot[kind] = partialtest.ListAfter(r.seen[cluster][kind], listing.Namespaces)
	}
	return snapshot
}

// poolName is a name at one of the two providers.
type poolName struct{ provider, host string }

func (r *poolRun) live() map[poolName][]string {
	live := map[poolName][]string{}
	for provider, dns := range map[string]*dns{"p": r.p, "q": r.q} {
		for _, set := range dns.memory.Sets("a.com") {
			if set.Type == record.A {
				live[poolName{provider: provider, host: set.Name.Relative("a.com")}] = set.Values
			}
		}
	}
	return live
}

func (r *poolRun) fail(format string, args ...any) {
	r.Helper()
	r.Fatalf("%s\n%s\nlive: %v", strings.Join(r.trace, "\n"), fmt.Sprintf(format, args...), r.live())
}

func (r *poolRun) checkStep(before map[poolName][]string) {
	after := r.live()
	for name, addresses := range before {
		for _, address := range addresses {
			member := r.gave[address]
			state, exists := r.objects[member]
			unknown := r.down[member.cluster] || exists && !state.address.IsValid()
			if unknown && r.lastGood[member] == address && !slices.Contains(after[name], address) {
				r.fail("%s lost %s while %v is not known", name, address, member)
			}
		}
	}
	for name, addresses := range after {
		for _, address := range addresses {
			member, simulated := r.gave[address]
			allowed := name.host == "both" && member.followed() || name.host == member.host && member.granted() && !r.barred[address]
			if simulated && !allowed {
				r.fail("%s has %s of %v", name, address, member)
			}
		}
	}
}

// checkEnd mends every fault, and gives each object that is left a plain address.
func (r *poolRun) checkEnd() {
	clear(r.down)
	want := map[string][]string{}
	for _, cluster := range []zones.ClusterName{zones.Home, "us"} {
		for _, namespace := range poolNamespaces {
			for _, host := range poolHosts {
				member := poolMember{cluster: cluster, namespace: namespace, host: host}
				if _, exists := r.objects[member]; !exists && !member.followed() {
					continue
				}
				r.move(member, "")
				if member.granted() {
					want[host] = append(want[host], r.objects[member].address.String())
				}
				if member.followed() {
					want["both"] = append(want["both"], r.objects[member].address.String())
				}
			}
		}
	}
	wantLive := map[poolName][]string{}
	for host, addresses := range want {
		slices.Sort(addresses)
		wantLive[poolName{provider: "p", host: host}], wantLive[poolName{provider: "q", host: host}] = addresses, addresses
	}
	r.publish()
	r.wait(10 * time.Minute)
	if !maps.EqualFunc(r.live(), wantLive, slices.Equal) {
		r.fail("in the end, want %v", want)
	}
}
