package partialtest

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/zonegate/zonegate/render"
)

// ListAfter returns newly made objects as a watcher would list them after an earlier listing: sorted by name, and with the very same
// object or namespace wherever nothing has changed. A partial plan finds what has changed by that. It modifies namespaces.
func ListAfter(earlier render.Listing, namespaces map[string][]*render.Object) render.Listing {
	for namespace, objects := range namespaces {
		old := earlier.Namespaces[namespace]
		slices.SortFunc(objects, compareNames)
		for i, object := range objects {
			if at, found := slices.BinarySearchFunc(old, object, compareNames); found && reflect.DeepEqual(old[at], object) {
				objects[i] = old[at]
			}
		}
		if slices.Equal(old, objects) {
			namespaces[namespace] = old
		}
	}
	return render.Listing{Namespaces: namespaces}
}

func compareNames(a, b *render.Object) int { return cmp.Compare(a.Ref.Name, b.Ref.Name) }
