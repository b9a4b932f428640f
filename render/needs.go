package render

import (
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Needs lists the live sources that some zones read, so that no other is asked.
type Needs struct {
	// Kinds are those of the home cluster, and Named has those of each cluster that the files name. All are sorted.
	Kinds []zones.Kind
	Named map[zones.ClusterName][]zones.Kind
	// WAN4 is also true for any rule that publishes addresses, since an object's annotation may ask for the WAN IP.
	WAN4, WAN6 bool

	// scopes has the namespaces read of each kind; zones.AllNamespaces stands for any.
	scopes []scope
}

type scope struct {
	cluster   zones.ClusterName
	kind      zones.Kind
	namespace string
}

// Add notes what a zone reads.
func (n *Needs) Add(zone *zones.Zone) {
	for _, rec := range zone.Records {
		if rec.From != nil && zone.Members[rec.Team].Strategy != zones.Disabled {
			n.addSource(rec.From, rec.Type)
		}
	}
	for _, rule := range zone.Rules {
		if member := zone.Members[rule.Team]; member.Strategy != zones.Disabled {
			n.WAN4 = n.WAN4 || !rule.Kind.HoldsRecords()
			for _, cluster := range rule.Clusters {
				n.addRule(rule, cluster, member)
			}
		}
	}
}

func (n *Needs) addSource(source *zones.Source, typ record.Type) {
	for _, member := range source.Members() {
		switch ref := member.Object; {
		case !member.WAN:
			n.addScope(scope{cluster: ref.Cluster, kind: ref.Kind, namespace: ref.Namespace})
			if ref.Kind == zones.Service { // it may be headless, and need not ask for a name itself
				n.addKinds(ref.Cluster, zones.EndpointSlice)
			}
		case typ == record.AAAA:
			n.WAN6 = true
		default:
			n.WAN4 = true
		}
	}
}

func (n *Needs) addRule(rule *zones.Rule, cluster zones.ClusterName, member zones.Member) {
	n.addSource(rule.TargetIn(cluster), "")
	namespaces := []string{rule.Namespace}
	if rule.Namespace == "" && rule.Kind != zones.Node {
		namespaces = member.NamespacesIn(zones.AssumingHome(cluster), cluster)
	}
	for _, namespace := range namespaces {
		if zones.IsNamespacePattern(namespace) {
			namespace = zones.AllNamespaces
		}
		n.addScope(scope{cluster: cluster, kind: rule.Kind, namespace: namespace})
	}
}

// Join adds the kinds and address families of other.
func (n *Needs) Join(other Needs) {
	n.WAN4, n.WAN6 = n.WAN4 || other.WAN4, n.WAN6 || other.WAN6
	n.Kinds = withKinds(n.Kinds, other.Kinds...)
	for cluster, kinds := range other.Named {
		n.addKinds(cluster, kinds...)
	}
}

// HomeKinds returns all that is read in the home cluster, given what the configuration calls it.
func (n *Needs) HomeKinds(homeName zones.ClusterName) []zones.Kind {
	return withKinds(n.Kinds, n.Named[homeName]...)
}

func (n *Needs) addScope(s scope) {
	scopes := []scope{s}
	for _, kind := range s.kind.Consults() {
		scopes = append(scopes, scope{cluster: s.cluster, kind: kind, namespace: zones.AllNamespaces})
	}
	for _, each := range scopes {
		n.addKinds(each.cluster, each.kind)
	}
	for _, kind := range s.kind.Helpers() { // the watcher adds these kinds itself, when an object needs them
		helper := scope{cluster: s.cluster, kind: kind, namespace: zones.AllNamespaces}
		if kind == zones.EndpointSlice {
			helper.namespace = s.namespace
		}
		scopes = append(scopes, helper)
	}
	for _, each := range scopes {
		if !slices.Contains(n.scopes, each) {
			n.scopes = append(n.scopes, each)
		}
	}
}

func (n *Needs) addKinds(cluster zones.ClusterName, kinds ...zones.Kind) {
	if cluster == zones.Home {
		n.Kinds = withKinds(n.Kinds, kinds...)
		return
	}
	if n.Named == nil {
		n.Named = map[zones.ClusterName][]zones.Kind{}
	}
	n.Named[cluster] = withKinds(n.Named[cluster], kinds...)
}

// withKinds does not modify sorted, which may be shared.
func withKinds(sorted []zones.Kind, more ...zones.Kind) []zones.Kind {
	for _, kind := range more {
		if i, found := slices.BinarySearch(sorted, kind); !found {
			sorted = slices.Insert(slices.Clone(sorted), i, kind)
		}
	}
	return sorted
}

// Differ reports whether anything that the added zones read differs between two snapshots. Its
// cost grows with the number of namespaces read, not with the objects in them.
func (n *Needs) Differ(before, after Sources) bool {
	if n.WAN4 && before.WAN.V4 != after.WAN.V4 || n.WAN6 && before.WAN.V6 != after.WAN.V6 {
		return true
	}
	return slices.ContainsFunc(n.scopes, func(s scope) bool {
		old, oldErr := before.In(s.cluster).listing(s.kind)
		current, err := after.In(s.cluster).listing(s.kind)
		switch {
		case oldErr != nil || err != nil:
			return failsOtherwise(oldErr, err)
		case s.namespace == zones.AllNamespaces:
			return !maps.EqualFunc(old, current, sameObjects)
		}
		return !sameObjects(old[s.namespace], current[s.namespace])
	})
}

// failsOtherwise reports whether two errors, of which either may be nil, would be shown differently.
func failsOtherwise(a, b error) bool {
	if a == nil || b == nil {
		return (a == nil) != (b == nil)
	}
	return a.Error() != b.Error()
}

// sameObjects compares by identity, as snapshots share the slice of a namespace that has not changed.
func sameObjects(a, b []*Object) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// changedObjects returns the objects that the added zones read, and that came, went or changed between two snapshots. known is
// false if a kind could be listed in only one of them, or failed for different reasons.
func (n *Needs) changedObjects(before, after Sources) (changed []zones.ObjectRef, known bool) {
	for _, s := range n.scopes {
		old, current := before.In(s.cluster)[s.kind], after.In(s.cluster)[s.kind]
		_, oldErr := before.In(s.cluster).listing(s.kind)
		_, err := after.In(s.cluster).listing(s.kind)
		if failsOtherwise(oldErr, err) {
			return nil, false
		}
		for _, namespace := range s.namespacesIn(old, current) {
			changed = appendChanged(changed, old.Namespaces[namespace], current.Namespaces[namespace])
		}
	}
	return changed, true
}

// namespacesIn returns the scope's namespace or, if it is any, each that one of the listings has.
func (s scope) namespacesIn(listings ...Listing) []string {
	if s.namespace != zones.AllNamespaces {
		return []string{s.namespace}
	}
	var namespaces []string
	for _, listing := range listings {
		namespaces = slices.AppendSeq(namespaces, maps.Keys(listing.Namespaces))
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// appendChanged adds the objects that are not the very same in two versions of a namespace.
func appendChanged(changed []zones.ObjectRef, a, b []*Object) []zones.ObjectRef {
	for !sameObjects(a, b) {
		switch {
		case len(a) > 0 && len(b) > 0 && a[0] == b[0]:
			a, b = a[1:], b[1:]
		case len(b) == 0 || len(a) > 0 && a[0].Ref.Name <= b[0].Ref.Name:
			changed, a = append(changed, a[0].Ref), a[1:]
		default:
			changed, b = append(changed, b[0].Ref), b[1:]
		}
	}
	return changed
}

// narrow returns a snapshot that has only the kinds and namespaces that the added zones read.
func (n *Needs) narrow(sources Sources) Sources {
	narrowed := Sources{Cluster: Cluster{}, HomeName: sources.HomeName, Remote: map[zones.ClusterName]Cluster{}, WAN: sources.WAN}
	for name := range sources.Remote {
		narrowed.Remote[name] = Cluster{}
	}
	for _, s := range n.scopes {
		listing, listed := sources.In(s.cluster)[s.kind]
		if !listed {
			continue
		}
		cluster := narrowed.In(s.cluster)
		if _, begun := cluster[s.kind]; !begun {
			cluster[s.kind] = Listing{Err: listing.Err, Namespaces: map[string][]*Object{}, LastKnown: listing.LastKnown}
		}
		for _, namespace := range s.namespacesIn(listing) {
			if objects, found := listing.Namespaces[namespace]; found {
				cluster[s.kind].Namespaces[namespace] = objects
			}
		}
	}
	return narrowed
}
