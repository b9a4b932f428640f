package cluster

import (
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// A helper kind is watched from the first object that depends on it, for as long as that object's kind is. So a cluster
// with only ordinary Services and routes needs neither the rights nor the CRDs for their helpers.
//
// Nearly every cluster has some headless Service, and EndpointSlices are many and busy. So a Service counts only if it asks
// for a name, unless EndpointSlice is among the kinds given to Watch, which means that a file may name any Service.

// demand is an object's need for a helper kind.
type demand struct {
	helper zones.Kind
	// ifAsked is true if it counts only while the helper is among the kinds given to Watch.
	ifAsked bool
}

func (w *Watcher) noteHelpers(f *feed, object *render.Object) {
	for _, helper := range object.Helpers() {
		d := demand{helper: helper, ifAsked: helper == zones.EndpointSlice && !object.AsksForNames()}
		w.mu.Lock()
		if !slices.Contains(f.demands, d) {
			f.demands = append(f.demands, d)
			w.adjust()
		}
		w.mu.Unlock()
	}
}

// wanted returns the kinds to watch. The caller holds the lock.
func (w *Watcher) wanted() []zones.Kind {
	own := slices.DeleteFunc(slices.Clone(w.asked), zones.Kind.IsHelper)
	var helpers []zones.Kind
	for _, name := range own {
		if w.feeds[name] == nil {
			continue
		}
		for _, d := range w.feeds[name].demands {
			if !d.ifAsked || slices.Contains(w.asked, d.helper) {
				helpers = append(helpers, d.helper)
			}
		}
	}
	return append(own, helpers...)
}
