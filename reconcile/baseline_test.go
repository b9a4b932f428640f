package reconcile_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

var partialSeeds = flag.Int("partial.seeds", 200, "how many histories TestAPartialStepEqualsAWholeOne tries")

// Each history changes files, objects in two clusters, the WAN IP, live sets, marks, pins, approvals and the time at random. After
// each change, the step that starts from the last baseline must give all that a step from nothing gives.
func TestAPartialStepEqualsAWholeOne(t *testing.T) {
	const rounds = 30
	steps, partial, partialWithChanges := 0, 0, 0
	for seed := range *partialSeeds {
		h := newHistory(t, uint64(seed))
		var baseline *reconcile.Baseline
		last := &reconcile.Plan{}
		for round := range rounds {
			live := h.relist()
			in := h.in
			in.Live = live.Sets()
			want, wantMemory := reconcile.Step(in)
			got, gotMemory, next := reconcile.StepFrom(baseline, h.in, live)
			wantLines, gotLines := describePlan(want, &in.Limits, live), describePlan(got, &in.Limits, live)
			if !slices.Equal(wantLines, gotLines) {
				t.Fatalf("seed %d, round %d, after %s (-whole +partial):\n%s", seed, round, h.done, cmp.Diff(wantLines, gotLines))
			}
			sameChanges := slices.EqualFunc(got.Changes, want.Changes, func(a, b reconcile.Change) bool { return reflect.DeepEqual(a, b) })
			if !sameChanges || !reflect.DeepEqual(got.Tally, want.Tally) || !gotMemory.Equal(wantMemory) || !maps.Equal(gotMemory.Pinned, wantMemory.Pinned) {
				t.Fatalf("seed %d, round %d, after %s:\nwhole   %+v\n%+v\npartial %+v\n%+v", seed, round, h.done, want, wantMemory, got, gotMemory)
			}
			steps++
			if _, inPart := got.ReplannedSince(last); inPart {
				partial++
				partialWithChanges += min(len(got.Changes), 1)
			}
			baseline, last, h.plan, h.in.Memory = next, got, got, gotMemory
			if h.IntN(4) > 0 {
				h.in.Memory = gotMemory.After(reconcile.Apply(t.Context(), h.host, got, nil).Plan)
			}
			h.change()
		}
	}
	t.Logf("%d of %d steps were partial, and %d of those had changes", partial, steps, partialWithChanges)
	if partial < steps/5 || partialWithChanges < steps/20 {
		t.Error("too few steps were partial for the test to mean much")
	}
}

func describePlan(plan *reconcile.Plan, limits *provider.Limits, live *reconcile.Listing) (lines []string) {
	for _, change := range plan.Changes {
		lines = append(lines, fmt.Sprintf("change %s %s %s %v -> %v", change.Action, change.Key, change.Hold, change.Before, change.After))
	}
	for _, s := range slices.Concat(slices.Collect(plan.DesiredSets(limits, live)), plan.UnwantedSets(live)) {
		lines = append(lines, fmt.Sprintf("set %s %s %s %s %s %v", s.Key, s.Team, s.State, s.At, s.From, s.Wanted))
	}
	var unordered []string
	for _, problem := range plan.Problems {
		unordered = append(unordered, fmt.Sprintf("problem %#v", problem))
	}
	for _, ref := range plan.Waiting {
		unordered = append(unordered, "waiting "+ref.String())
	}
	slices.Sort(unordered)
	return append(append(lines, unordered...), fmt.Sprint(plan.Records, plan.Lingering, plan.Pins, plan.Freeze, plan.Writes()))
}

// history is one target under random change.
type history struct {
	*rand.Rand
	t    *testing.T
	in   reconcile.StepInput
	host *providertest.Memory
	live *reconcile.Listing
	plan *reconcile.Plan
	// odd is the chance, as one in so many, that a choice is an unusual one. done describes the last change.
	odd  int
	done string
}

func pick[T any](h *history, from ...T) T { return from[h.IntN(len(from))] }

// mostly returns usual, and now and then one of the others.
func mostly[T any](h *history, usual T, others ...T) T {
	if h.IntN(h.odd) > 0 {
		return usual
	}
	return pick(h, others...)
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 15)), t: t}
	h.odd = pick(h, 3, 6, 12, 24)
	limits := provider.Limits{Types: record.Types(), Public: h.IntN(2) == 0, MinTTL: mostly[uint32](h, 0, 120), Batch: provider.Batch{Budget: 100}}
	if most := mostly(h, 0, 30, 45, 1000); most > 0 {
		limits.Quota = func(record.Name) provider.Quota { return provider.Quota{Max: most, Unlisted: 2} }
	}
	if h.IntN(3) == 0 {
		limits.Store = keepProxy
		limits.Excludes = func(a, b record.Type) bool { return a == record.MX && b == record.AAAA }
	}
	limits.Types = mostly(h, limits.Types, limits.Types, provider.TypesExcept(record.ALIAS), provider.TypesExcept(record.TXT))
	h.host = providertest.NewMemory(limits, zone)
	h.in = reconcile.StepInput{
		Owner: "prod", Provider: "p", Limits: limits, Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), DeleteAfter: pick(h, 0, time.Minute, time.Hour),
		Sources: render.Sources{
			Cluster: emptyCluster(), HomeName: "eu", Remote: map[zones.ClusterName]render.Cluster{"us": emptyCluster()}, WAN: render.WAN{V4: h.address()},
		},
	}
	h.commit()
	h.put(h.newObject(zones.Gateway, "a", "o0"))
	h.put(h.newObject(zones.IstioGateway, "a", "o0"))
	h.put(h.newObject(zones.Service, "a", "o0"))
	for range 8 {
		h.put(h.anyObject())
	}
	return h
}

// keepProxy stores sets as a provider with a proxy does: one that does not say keeps the live setting.
func keepProxy(want record.Set, live []*record.Set) record.Set {
	if want.Proxied == record.Unset && want.Type.IsAddress() {
		want.Proxied = record.Off
		if slices.ContainsFunc(live, (*record.Set).IsProxied) {
			want.Proxied = record.On
		}
	}
	return want
}

func emptyCluster() render.Cluster {
	cluster := render.Cluster{}
	for _, kind := range zones.Kinds() {
		cluster[kind] = render.Listing{Namespaces: map[string][]*render.Object{}}
	}
	return cluster
}

func (h *history) commit() {
	freeze := mostly(h, "", "freeze: {until: 2027-01-01T00:20:00Z, reason: test}\n")
	policy := freeze + "zones: {e.com: {providers: p, ignore: old.e.com, ownership: " + pick(h, "shared", "exclusive") + "}, sub.e.com: {providers: p}}\n" +
		"teams: {a: {names: e.com, namespaces: [a, 'us:a', " + pick(h, "a2", "'a*'", "'*:a*'") + "], nodes: true}, " +
		"b: {names: " + mostly(h, "b.e.com", "[b.e.com, h7.e.com]") + ", namespaces: b" + mostly(h, "", ", addTXT: e.com") + "}}"
	records := []string{
		"{name: static, type: A, value: 192.0.2.1" + pick(h, "", ", proxied: true") + "}", "{name: home, type: A, from: wan}",
		"{name: api, from: " + pick(h, "service/a/o0", "'eu:service/a/o0'") + "}", `{name: "@", type: TXT, value: own}`,
	}
	rules := []string{pick(h, "{kind: Ingress}", "{kind: Ingress, clusters: [local, us]}", "{kind: Ingress, clusters: [eu, us]}"), "{kind: Service}", "{kind: DNSEndpoint}"}
	for range 2 {
		records = append(records, mostly(h, "", `{name: "*", type: A, value: 192.0.2.2}`, "{name: _x.h1, type: TXT, value: hides}", "{name: h2, type: AAAA, value: '2001:db8::2'}",
			"{name: via, type: CNAME, value: h3.e.com.}", "{name: out, type: CNAME, value: deep.h4.}", "{name: both, from: [service/a/o0, ingress/a/o1]}", "{name: nodes, from: nodes}",
			"{name: far, from: [ingress/a/o0, 'us:ingress/a/o0']}"))
		rules = append(rules, mostly(h, "", "{kind: HTTPRoute}", "{kind: Node}", "{kind: Ingress, class: x, target: service/a/o0}", "{kind: Ingress, class: x, target: wan}",
			"{kind: VirtualService}", "{kind: Challenge}"))
	}
	list := func(items []string) string {
		return strings.Join(slices.Compact(slices.DeleteFunc(items, func(item string) bool { return item == "" })), ", ")
	}
	const childBlock = ", sub.e.com: {discover: [{kind: Ingress, class: x}]}"
	contribution := ""
	if strings.Contains(policy, "addTXT") {
		contribution = `records: [{name: "@", type: TXT, value: given}], `
	}
	w := world{files: map[string]string{
		"_policy": policy,
		"a":       "zones: {e.com: {records: [" + list(records) + "], discover: [" + mostly(h, list(rules), "") + "]}" + mostly(h, "", childBlock) + "}",
		"b":       mostly(h, "", "strategy: DryRun\n", "strategy: Disabled\n") + "zones: {e.com: {" + contribution + "discover: [" + mostly(h, "{kind: Ingress}", "") + "]}}",
	}}
	estate := w.estate()
	if problems := estate.Problems(); slices.ContainsFunc(problems, func(p record.Problem) bool { return p.Severity == record.Error }) {
		h.t.Fatalf("the generated files have errors: %v", problems)
	}
	h.in.Zone = estate.Zones[zone]
}

func (h *history) address() netip.Addr {
	return mostly(h, netip.AddrFrom4([4]byte{8, 8, 8, byte(1 + h.IntN(20))}),
		netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("2606:4700::1"))
}

func (h *history) name(namespace string) string {
	label := mostly(h, fmt.Sprint("h", h.IntN(pick(h, 12, 60))), "static", "api", "deep.h4", "x.h5", "*", "*.h6", "old", "x.sub", "x.b", "not a name")
	return label + map[string]string{"a": ".e.com", "a2": ".e.com", "b": ".b.e.com"}[namespace]
}

func (h *history) anyObject() *render.Object {
	kind := mostly(h, zones.Ingress, zones.Service, zones.DNSEndpoint, zones.HTTPRoute, zones.Gateway, zones.Node,
		zones.EndpointSlice, zones.VirtualService, zones.Challenge)
	object := h.newObject(kind, pick(h, "a", "a", "a2", "b"), fmt.Sprint("o", mostly(h, h.IntN(pick(h, 10, 200)), 0, 1)))
	object.Ref.Cluster = pick(h, zones.Home, zones.Home, zones.Home, "us")
	return object
}

func (h *history) newObject(kind zones.Kind, namespace, name string) *render.Object {
	object := &render.Object{
		Ref: zones.ObjectRef{Kind: kind, Namespace: namespace, Name: name}, Created: time.Unix(int64(h.IntN(5)), 0), Class: mostly(h, "", "x"),
		Hosts: []string{h.name(namespace), h.name(namespace)}[:1+h.IntN(2)],
	}
	switch kind {
	case zones.Node:
		object.Ref.Namespace = ""
	case zones.Service:
		object.Headless, object.Selector = h.IntN(4) == 0, mostly(h, map[string]string{"istio": "edge"}, nil)
		object.NodePorts = pick(h, nil, nil, []render.NodePort{{Protocol: "tcp", Port: 30000}})
	case zones.EndpointSlice:
		object.Labels = map[string]string{"kubernetes.io/service-name": fmt.Sprint("o", h.IntN(2))}
		object.Pods = []render.Pod{{IP: h.address(), Hostname: pick(h, "", "x", "deep"), Ready: true}}
	case zones.IstioGateway:
		object.Selector, object.Listeners = map[string]string{"istio": "edge"}, []render.Listener{{Protocol: "HTTP", Port: 80}}
	case zones.VirtualService:
		object.Parents = []render.Parent{{Ref: zones.ObjectRef{Kind: zones.IstioGateway, Namespace: "a", Name: "o0"}}}
	case zones.Challenge:
		object.Endpoints = []render.Endpoint{{Name: "_acme-challenge." + object.Hosts[0], Type: "TXT", Targets: []string{name}}}
	case zones.Gateway:
		object.Listeners = []render.Listener{{Name: "web", Protocol: "HTTP", Port: 80, Shared: true}}
	case zones.HTTPRoute:
		object.Parents = []render.Parent{{Ref: zones.ObjectRef{Kind: zones.Gateway, Namespace: "a", Name: "o0"}, Verdict: render.Accepted}}
	case zones.DNSEndpoint:
		object.Endpoints = []render.Endpoint{pick(h,
			render.Endpoint{Name: object.Hosts[0], Type: "TXT", Targets: []string{"text"}},
			render.Endpoint{Name: object.Hosts[0], Type: "UNKNOWN", Targets: []string{"text"}},
			render.Endpoint{Name: object.Hosts[0], Type: "MX", Targets: []string{"10 deep.h4"}},
			render.Endpoint{Name: object.Hosts[0], Type: "CNAME", Targets: []string{h.name(namespace)}},
		)}
	}
	return h.moved(object)
}

// moved returns a version of the object with another address, and perhaps other settings.
func (h *history) moved(object *render.Object) *render.Object {
	next := *object
	if len(next.Hostnames) == 0 {
		next.IPs = mostly(h, []netip.Addr{h.address()}, nil, []netip.Addr{h.address(), h.address()})
	}
	if len(next.IPs) == 0 {
		next.Hostnames = pick(h, nil, []string{"lb1.example.net"}, []string{"lb2.example.net"}, []string{"deep.h4"}, []string{"via.e.com"}, []string{h.name("a")})
	}
	if (next.Headless || len(next.NodePorts) > 0) && h.IntN(4) > 0 {
		next.IPs = nil // it is then reached at its pods or at the Nodes
	}
	next.Annotations = mostly(h, nil, map[string]string{"zonegate.io/ttl": "60"}, map[string]string{"zonegate.io/ttl": "never"}, map[string]string{"zonegate.io/target": "wan"})
	next.Fault = mostly(h, "", "", "", "", "it is malformed")
	return &next
}

// put makes a new snapshot with the object, in which all that has not changed is shared with the old one, as a watcher does.
func (h *history) put(object *render.Object) { h.replace(object.Ref, object) }

func (h *history) replace(ref zones.ObjectRef, with ...*render.Object) {
	cluster := maps.Clone(h.in.Sources.In(ref.Cluster))
	namespaces := maps.Clone(cluster[ref.Kind].Namespaces)
	objects := append(slices.DeleteFunc(slices.Clone(namespaces[ref.Namespace]), func(o *render.Object) bool { return o.Ref == ref }), with...)
	slices.SortFunc(objects, func(a, b *render.Object) int { return strings.Compare(a.Ref.Name, b.Ref.Name) })
	namespaces[ref.Namespace] = objects
	cluster[ref.Kind] = render.Listing{Namespaces: namespaces, Err: cluster[ref.Kind].Err}
	if ref.Cluster == zones.Home {
		h.in.Sources.Cluster = cluster
	} else {
		h.in.Sources.Remote = map[zones.ClusterName]render.Cluster{ref.Cluster: cluster}
	}
}

func (h *history) existingObject() *render.Object {
	all := []*render.Object{h.anyObject()}
	for _, kind := range slices.Sorted(maps.Keys(h.in.Sources.Cluster)) {
		for _, namespace := range []string{"", "a", "a2", "b"} {
			all = slices.Concat(all, h.in.Sources.Cluster[kind].Namespaces[namespace], h.in.Sources.Remote["us"][kind].Namespaces[namespace])
		}
	}
	return pick(h, all...)
}

func (h *history) existingSet() record.Set {
	return pick(h, append(h.host.Sets(zone), set("h0", record.A, "192.0.2.9"))...)
}

func (h *history) change() {
	changes := map[string]func(){
		"a move":           func() { h.put(h.moved(h.existingObject())) },
		"a new object":     func() { h.put(h.anyObject()) },
		"a deleted object": func() { h.replace(h.existingObject().Ref) },
		"a new WAN IP":     func() { h.in.Sources.WAN.V4 = netip.AddrFrom4([4]byte{9, 9, 9, byte(h.IntN(9))}) },
		"a set's loss":     func() { h.host.Delete(zone, new(h.existingSet()).Key()) },
		"a hand edit": func() {
			edited := h.existingSet()
			edited.TTL++
			h.host.Put(zone, edited)
		},
		"a foreign set": func() {
			label := fmt.Sprint("h", h.IntN(12))
			h.host.Put(zone, pick(h, set(label, record.A, "192.0.2.7"), set(label, record.CNAME, "other.example.net."), set(label, record.TXT, "theirs")))
		},
		"a marker": func() {
			h.host.Put(zone, set(fmt.Sprint("a-h", h.IntN(12)), record.TXT, "heritage=external-dns,external-dns/owner=other"))
		},
		"another owner's mark": func() {
			mark := h.existingSet()
			mark.Values = []string{strings.Replace(mark.Values[0], "owner=prod", pick(h, "owner=other", "owner"), 1)}
			h.host.Put(zone, mark)
		},
		"a pin": func() {
			name := record.Name(fmt.Sprintf("h%d.e.com", h.IntN(12)))
			text := fmt.Sprintf("v=zonegate1-pin name=%s until=%s reason=test", name, h.in.Now.Add(5*time.Minute).Format(time.RFC3339))
			h.host.Put(zone, record.NewSet(reconcile.PinKey(zone, name).Name, record.TXT, 300, mostly(h, text, "unreadable")))
		},
		"an outage or its end": func() {
			cluster := maps.Clone(h.in.Sources.Cluster)
			cluster[zones.Service] = render.Listing{Namespaces: cluster[zones.Service].Namespaces, Err: mostly(h, nil, errors.New("down"))}
			h.in.Sources.Cluster = cluster
		},
		"a deleted namespace": func() {
			for _, object := range h.in.Sources.Cluster[zones.Ingress].Namespaces[pick(h, "a", "a2", "b")] {
				h.replace(object.Ref)
			}
		},
		"a deleted set's return": func() {
			for _, key := range slices.SortedFunc(maps.Keys(h.in.Memory.Deleted), record.Key.Compare) {
				if key.Type == record.A {
					h.host.Put(zone, record.NewSet(key.Name, key.Type, 300, "192.0.2.7"))
				}
			}
		},
		"an approval": func() {
			h.in.Approved = reconcile.Fingerprints{}
			for i := range h.plan.Changes {
				h.in.Approved[h.plan.Changes[i].Fingerprint()] = true
			}
		},
		"a restart":   func() { h.in.Memory.Zone, h.in.Memory.Pinned = nil, nil },
		"a long wait": func() { h.in.Now = h.in.Now.Add(7 * time.Minute) },
		"a commit":    h.commit,
		"a lag":       func() { h.in.MayLag = !h.in.MayLag },
	}
	h.done = ""
	for range 1 + h.IntN(2) {
		chosen := mostly(h, pick(h, "a move", "a move", "a new object"), slices.Sorted(maps.Keys(changes))...)
		changes[chosen]()
		h.done += chosen + "; "
	}
	h.in.Now = h.in.Now.Add(10 * time.Second)
}

// relist brings the listing up to date, mostly by patching it.
func (h *history) relist() *reconcile.Listing {
	whole := reconcile.NewListing(h.host.Sets(zone))
	if h.live == nil || h.IntN(10) == 0 {
		h.live = whole
		return whole
	}
	older, names := h.live, whole.ChangedSince(h.live)
	h.live = older.With(names, whole.AtEach(names))
	same := slices.EqualFunc(whole.Sets(), h.live.Sets(), func(a, b record.Set) bool { return a.Key() == b.Key() && a.Same(&b) })
	if !same || !slices.Equal(h.live.ChangedSince(older), names) || h.live.Len() != whole.Len() {
		h.t.Fatalf("the listing that was patched at %v has %v, want %v", names, h.live.Sets(), whole.Sets())
	}
	return h.live
}
