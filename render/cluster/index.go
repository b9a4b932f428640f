package cluster

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/render"
)

// index has one kind's objects, copy-on-write: nothing that share has returned is modified afterwards.
// The methods that write report whether anything changed. The zero value is empty.
type index struct {
	namespaces map[string][]*render.Object
	shared     bool
}

func (x *index) share() map[string][]*render.Object {
	x.shared = true
	return x.namespaces
}

func (x *index) find(object *render.Object) (siblings []*render.Object, at int, found bool) {
	siblings = x.namespaces[object.Ref.Namespace]
	at, found = slices.BinarySearchFunc(siblings, object, byName)
	return siblings, at, found
}

func (x *index) put(object *render.Object) bool {
	siblings, at, found := x.find(object)
	after := at
	if found {
		if reflect.DeepEqual(siblings[at], object) {
			return false
		}
		after++
	}
	x.set(object.Ref.Namespace, slices.Concat(siblings[:at], []*render.Object{object}, siblings[after:]))
	return true
}

func (x *index) remove(object *render.Object) bool {
	siblings, at, found := x.find(object)
	if found {
		x.set(object.Ref.Namespace, slices.Concat(siblings[:at], siblings[at+1:]))
	}
	return found
}

func (x *index) set(namespace string, objects []*render.Object) {
	if x.shared || x.namespaces == nil {
		own := make(map[string][]*render.Object, len(x.namespaces)+1)
		maps.Copy(own, x.namespaces)
		x.namespaces, x.shared = own, false
	}
	if len(objects) == 0 {
		delete(x.namespaces, namespace)
	} else {
		x.namespaces[namespace] = objects
	}
}

// replace swaps in a whole listing, and keeps the objects and slices that it leaves equal.
func (x *index) replace(objects []*render.Object) bool {
	next := map[string][]*render.Object{}
	for _, object := range objects {
		if siblings, at, found := x.find(object); found && reflect.DeepEqual(siblings[at], object) {
			object = siblings[at]
		}
		next[object.Ref.Namespace] = append(next[object.Ref.Namespace], object)
	}
	changed := len(next) != len(x.namespaces)
	for namespace, siblings := range next {
		slices.SortFunc(siblings, byName)
		if before := x.namespaces[namespace]; slices.Equal(before, siblings) {
			next[namespace] = before
		} else {
			changed = true
		}
	}
	x.namespaces, x.shared = next, false
	return changed
}

func byName(a, b *render.Object) int { return strings.Compare(a.Ref.Name, b.Ref.Name) }
