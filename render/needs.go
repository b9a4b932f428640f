package render

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Needs lists the live sources that some zones read, so that no other is asked.
type Needs struct {
	// Kinds are sorted.
	Kinds []zones.Kind
	// WAN4 is also true for any rule that publishes addresses, since an object's annotation may ask for the WAN IP.
	WAN4, WAN6 bool

	// scopes has the namespaces read of each kind; zones.AllNamespaces stands for any.
	scopes []scope
}

type scope struct {
	kind      zones.Kind
	namespace string
}

// Add notes what a zone reads.
func (n *Needs) Add(zone *zones.Zone) {
	for _, rec := range zone.Records {
		switch {
		case rec.From == nil || zone.Members[rec.Team].Strategy == zones.Disabled:
		case !rec.From.WAN:
			n.addScope(scope{rec.From.Object.Kind, rec.From.Object.Namespace})
		case rec.Type == record.AAAA:
			n.WAN6 = true
		default:
			n.WAN4 = true
		}
	}
	for _, rule := range zone.Rules {
		if member := zone.Members[rule.Team]; member.Strategy != zones.Disabled {
			n.WAN4 = n.WAN4 || !rule.Kind.HoldsRecords()
			for _, namespace := range namespacesOf(rule, member) {
				n.addScope(scope{rule.Kind, namespace})
			}
		}
	}
}

// Join adds the kinds and address families of other.
func (n *Needs) Join(other Needs) {
	n.WAN4, n.WAN6 = n.WAN4 || other.WAN4, n.WAN6 || other.WAN6
	for _, kind := range other.Kinds {
		n.addKind(kind)
	}
}

func (n *Needs) addScope(s scope) {
	if s.kind.IsRoute() {
		n.addScope(scope{zones.Gateway, zones.AllNamespaces})
	}
	n.addKind(s.kind)
	if !slices.Contains(n.scopes, s) {
		n.scopes = append(n.scopes, s)
	}
}

func (n *Needs) addKind(kind zones.Kind) {
	if i, found := slices.BinarySearch(n.Kinds, kind); !found {
		n.Kinds = slices.Insert(slices.Clone(n.Kinds), i, kind)
	}
}

// Differ reports whether anything that the added zones read differs between two snapshots. Its
// cost grows with the number of namespaces read, not with the objects in them.
func (n *Needs) Differ(before, after Sources) bool {
	if n.WAN4 && before.WAN.V4 != after.WAN.V4 || n.WAN6 && before.WAN.V6 != after.WAN.V6 {
		return true
	}
	return slices.ContainsFunc(n.scopes, func(s scope) bool {
		old, oldErr := before.Cluster.listing(s.kind)
		current, err := after.Cluster.listing(s.kind)
		switch {
		case oldErr != nil || err != nil:
			return oldErr == nil || err == nil || oldErr.Error() != err.Error()
		case s.namespace == zones.AllNamespaces:
			return !maps.EqualFunc(old, current, sameObjects)
		}
		return !sameObjects(old[s.namespace], current[s.namespace])
	})
}

// sameObjects compares by identity, as snapshots share the slice of a namespace that has not changed.
func sameObjects(a, b []*Object) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }
