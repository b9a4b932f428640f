package render

import (
	"slices"

	"github.com/zonegate/zonegate/zones"
)

// Helpers lists those of its kind's helpers that the object's names or addresses depend on.
func (o *Object) Helpers() []zones.Kind {
	switch {
	case o.usesPods() && o.setting("endpoints-type") == "":
		return []zones.Kind{zones.EndpointSlice}
	case o.usesPods(), o.usesNodes() && o.LocalTraffic:
		return []zones.Kind{zones.EndpointSlice, zones.Node}
	case o.usesNodes():
		return []zones.Kind{zones.Node}
	case o.Ref.Kind == zones.IstioGateway && o.setting("ingress") != "":
		return []zones.Kind{zones.Ingress}
	case slices.ContainsFunc(o.Parents, func(p Parent) bool { return p.Ref.Kind == zones.ListenerSet }):
		return []zones.Kind{zones.ListenerSet}
	}
	return nil
}

// AsksForNames reports whether the object declares any host.
func (o *Object) AsksForNames() bool { return len(o.hosts()) > 0 }
