package cluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

func TestIndexAgreesWithAModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int) string { return fmt.Sprint(random.IntN(n)) }
	model := map[zones.ObjectRef]render.Object{}
	modelled := func() (all []*render.Object, grouped map[string][]*render.Object) {
		grouped = map[string][]*render.Object{}
		for _, object := range model {
			all = append(all, &object)
		}
		for _, object := range slices.SortedFunc(slices.Values(all), byName) {
			grouped[object.Ref.Namespace] = append(grouped[object.Ref.Namespace], object)
		}
		return all, grouped
	}
	equal := func(a, b []*render.Object) bool { return reflect.DeepEqual(a, b) }
	var x index
	for step := range 3000 {
		before := x.share()
		_, wantBefore := modelled()
		object := render.Object{Ref: zones.ObjectRef{Namespace: pick(3), Name: pick(4)}, Class: pick(2)}
		write := x.put
		model[object.Ref] = object
		if random.IntN(2) == 0 {
			write = x.remove
			delete(model, object.Ref)
		}
		all, want := modelled()
		if random.IntN(4) == 0 {
			write = func(*render.Object) bool { return x.replace(all) }
		}
		if changed := write(&object); changed == maps.EqualFunc(wantBefore, want, equal) {
			t.Fatalf("step %d: changed = %v", step, changed)
		}
		after := x.share()
		if !maps.EqualFunc(after, want, equal) || !maps.EqualFunc(before, wantBefore, equal) {
			t.Fatalf("step %d: the new snapshot is wrong, or the old one was modified", step)
		}
		for namespace, objects := range after {
			if equal(objects, before[namespace]) && &objects[0] != &before[namespace][0] {
				t.Fatalf("step %d: unchanged namespace %s has a new slice", step, namespace)
			}
		}
	}
}

func BenchmarkChangeOneOf10000(b *testing.B) {
	var x index
	for i := range 10000 {
		x.put(&render.Object{Ref: zones.ObjectRef{Namespace: fmt.Sprint(i % 100), Name: fmt.Sprint(i)}})
	}
	for i := 0; b.Loop(); i++ {
		x.put(&render.Object{Ref: zones.ObjectRef{Namespace: "0", Name: "0"}, Class: fmt.Sprint(i)})
		x.share()
	}
}
