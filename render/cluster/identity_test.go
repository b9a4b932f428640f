package cluster

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones"
)

func TestAnUnchangedObjectIsTheVerySame(t *testing.T) {
	kube := kubetest.Start(t)
	ns := newNamespace(kube)
	kube.Apply(manifest(zones.Ingress, "networking.k8s.io", ns, "blog", "spec: {rules: [{host: blog.example.com}]}"))
	w := startWatcher(t, kube.Config, zones.Ingress)
	listed := await(t, w, zones.Ingress, holds(ns, 2)).Namespaces[ns]

	// The blog's event changes nothing that is read. It comes as JSON, and the listing came as protobuf.
	kube.Kubectl("patch", "-n", ns, "ingress/blog", "--type=merge", `--patch={"spec": {"tls": [{"secretName": "s"}]}}`)
	kube.SetAddresses("ingress/"+ns+"/shop", "192.0.2.1")
	moved := await(t, w, zones.Ingress, func(l render.Listing) bool { return len(l.Namespaces[ns][1].IPs) == 1 }).Namespaces[ns]
	if moved[0] != listed[0] {
		t.Error("an object is new beside one that has moved")
	}

	kube.Stop()
	if lost := await(t, w, zones.Ingress, failing("connection refused")); !slices.Equal(lost.LastKnown[ns], moved) {
		t.Error("the last known objects are new")
	}
	kube.Restart()
	if relisted := await(t, w, zones.Ingress, known); !slices.Equal(relisted.Namespaces[ns], moved) {
		t.Error("objects are new after a new listing")
	}
}

func newGroups(count int) (*feed, []*groupFeed) {
	f := newFeed(zones.IngressRoute, slog.New(slog.DiscardHandler), func() {})
	f.setErr(nil)
	return f, f.split(count)
}

func TestGroupsAgreeWithAModelAndKeepUnchangedObjects(t *testing.T) {
	for _, count := range []int{1, 2} {
		random := rand.New(rand.NewPCG(3, 4))
		pick := func(n int) string { return fmt.Sprint(random.IntN(n)) }
		f, groups := newGroups(count)
		models := []map[zones.ObjectRef]render.Object{{}, {}}
		before := map[zones.ObjectRef]*render.Object{}
		for step := range 3000 {
			at := random.IntN(count)
			object := render.Object{Ref: zones.ObjectRef{Namespace: pick(2), Name: pick(4)}, Class: pick(2)}
			write := (*index).put
			models[at][object.Ref] = object
			if random.IntN(2) == 0 {
				write = (*index).remove
				delete(models[at], object.Ref)
			}
			if random.IntN(4) == 0 {
				var all []*render.Object
				for _, copied := range models[at] {
					all = append(all, &copied)
				}
				groups[at].replace(all)
			} else {
				groups[at].change(write, &object)
			}

			want := maps.Clone(models[1])
			maps.Copy(want, models[0])
			after := map[zones.ObjectRef]*render.Object{}
			for _, got := range slices.Concat(slices.Collect(maps.Values(f.listing().Namespaces))...) {
				after[got.Ref] = got
				if old := before[got.Ref]; old != got && reflect.DeepEqual(old, got) {
					t.Fatalf("%d groups, step %d: %v is unchanged, but new", count, step, got.Ref)
				}
			}
			if !maps.EqualFunc(after, want, func(a *render.Object, b render.Object) bool { return reflect.DeepEqual(*a, b) }) {
				t.Fatalf("%d groups, step %d: got %v, want %v", count, step, after, want)
			}
			before = after
		}
	}
}

// mover fills one namespace, and returns a function that changes one of its objects and takes a snapshot.
func mover(groupCount, size int) func() {
	f, groups := newGroups(groupCount)
	objects := make([]*render.Object, size)
	for i := range objects {
		objects[i] = &render.Object{Ref: zones.ObjectRef{Namespace: "a", Name: fmt.Sprint(i)}}
	}
	groups[0].replace(objects)
	moved := false
	return func() {
		moved = !moved
		groups[0].change((*index).put, &render.Object{Ref: objects[size/2].Ref, Cordoned: moved})
		f.listing()
	}
}

func TestAChangeAllocatesNoMoreOftenAmongManyObjects(t *testing.T) {
	for _, groups := range []int{1, 2} {
		// The slack is for the collector's own allocations, as the large slice makes it run.
		if few, many := testing.AllocsPerRun(20, mover(groups, 100)), testing.AllocsPerRun(20, mover(groups, 10_000)); many > few+2 {
			t.Errorf("%d groups: %v allocations among 100 objects, and %v among 10,000", groups, few, many)
		}
	}
}

func BenchmarkChangeOneOf10000InOneNamespace(b *testing.B) {
	move := mover(1, 10_000)
	for b.Loop() {
		move()
	}
}
