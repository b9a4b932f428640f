package webhook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A listing does not say which zone an endpoint is in, and the server writes each name to the longest of its zones that
// fits. If the sets of a child zone passed for its parent's, an exclusive parent would delete them. So a child zone is
// looked for in every way there is:
//
//   - The configuration or the server's filter names it, or its SOA is listed. Its sets are then left out.
//   - An NS set is listed at its name, or ownership marks of its own. Its sets are then listed as Opaque.
//   - The policy names it. The planner sees to that, because of Limits.ListsChildZones.

// zoneView is one zone's part of a listing.
type zoneView struct {
	zone      record.Name
	filter    *domainFilter
	endpoints map[record.Key][]endpoint
	// children are the zones below this one that the server is known to have.
	children []record.Name
	// cuts holds the names at which another zone may begin. The value is true if nothing but an NS set is listed there
	// or below, as for a plain delegation.
	cuts map[record.Name]bool
}

// viewOf picks a zone out of a listing. configured is Options.Zones.
func viewOf(listed *listing, zone record.Name, configured []record.Name) *zoneView {
	view := &zoneView{zone: zone, filter: &listed.filter, endpoints: map[record.Key][]endpoint{}, cuts: map[record.Name]bool{}}
	view.children = slices.Concat(configured, listed.filter.domains())
	for _, e := range listed.within[zone] {
		key := e.key()
		if key.Type == "SOA" {
			view.children = append(view.children, key.Name)
		}
		if _, marked, isMark := strings.Cut(string(key.Name), "."+zones.MarkLabel+"."); isMark {
			view.cuts[record.Name(marked)] = false
		}
		if _, known := view.cuts[key.Name]; key.Type == record.NS && !known {
			isOther := func(other *endpoint) bool { return other.key() != key }
			view.cuts[key.Name] = !slices.ContainsFunc(listed.within[key.Name], isOther)
		}
	}
	view.children = slices.DeleteFunc(view.children, func(name record.Name) bool { return !name.Below(zone) })
	for _, e := range listed.within[zone] {
		key := e.key()
		if _, inChild := childOf(zone, view.children, key.Name); !inChild {
			view.endpoints[key] = append(view.endpoints[key], *e)
		}
	}
	if listed.hasNameAbove(zone) {
		// These may be the parent's delegation, and then do not show that the server could read this zone.
		delete(view.endpoints, record.Key{Name: zone, Type: record.NS})
		delete(view.endpoints, record.Key{Name: zone, Type: record.DS})
	}
	return view
}

// childOf returns one of the candidates that is below the zone and holds the name.
func childOf(zone record.Name, candidates []record.Name, name record.Name) (record.Name, bool) {
	for _, candidate := range candidates {
		if candidate.Below(zone) && name.Within(candidate) {
			return candidate, true
		}
	}
	return "", false
}

// checkReach returns why a write of the set might not land in this zone, or nil.
func (v *zoneView) checkReach(key record.Key) error {
	if !v.filter.takes(key.Name) {
		return fmt.Errorf("the server's domain filter leaves out %s", key.Name)
	}
	if child, ok := childOf(v.zone, v.children, key.Name); ok {
		return fmt.Errorf("the server would write it to its zone %s", child)
	}
	for name := range nameAndAbove(key.Name) {
		if name == v.zone {
			break
		}
		onlyNS, isCut := v.cuts[name]
		isDelegation := onlyNS && key == record.Key{Name: name, Type: record.NS}
		if isCut && !isDelegation {
			return fmt.Errorf("%s may be a zone of its own at the server", name)
		}
	}
	return nil
}
