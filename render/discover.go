package render

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// discover adds the records that the zone's rules find.
func (r *renderer) discover() {
	var candidates []candidate
	for _, rule := range r.Zone.Rules {
		if !r.publishes(rule.Team, rule.Providers) {
			continue
		}
		noteKind(r.discovering, rule)
		for _, cluster := range rule.Clusters {
			candidates = append(candidates, r.discoverIn(rule, cluster)...)
		}
	}
	r.settleAll(candidates)
}

// discoverIn returns what a rule finds in one cluster.
func (r *renderer) discoverIn(rule *zones.Rule, cluster zones.ClusterName) []candidate {
	origin := Record{Team: rule.Team, At: rule.At}
	reads := append(rule.TargetIn(cluster).Objects(), zones.ObjectRef{Cluster: cluster, Kind: rule.Kind, Namespace: rule.Namespace})
	if !r.mayRead(origin, "", reads) {
		noteKind(r.incomplete, rule)
		r.doubts = append(r.doubts, doubt{rule: rule, cluster: cluster})
		return nil
	}
	all, err := r.sources.In(cluster).listing(rule.Kind)
	if err != nil {
		noteKind(r.incomplete, rule)
		r.doubts = append(r.doubts, r.doubtOf(rule, cluster))
		r.report(origin, "", record.Warnf(record.CodeSourceUnknown, rule.At,
			"what this rule has published in %s is left as it is: %v", r.Zone.Name, inCluster(cluster, err)))
		return nil
	}
	all = r.only.among(rule.Kind, all)
	var byObject [][]candidate // joined once, as candidates are large and a growing slice copies each several times
	for _, namespace := range r.namespacesOf(rule, cluster, all) {
		for _, object := range all[namespace] {
			if candidates := r.candidatesOf(rule, object); len(candidates) > 0 {
				byObject = append(byObject, candidates)
			}
		}
	}
	return slices.Concat(byObject...)
}

// namespacesOf returns the namespaces in which a rule looks at the given objects of a cluster, each once.
func (r *renderer) namespacesOf(rule *zones.Rule, cluster zones.ClusterName, all map[string][]*Object) []string {
	if rule.Namespace != "" || rule.Kind == zones.Node {
		return []string{rule.Namespace}
	}
	member, clusters := r.Zone.Members[rule.Team], r.sources.Clusters()
	namespaces := member.NamespacesIn(clusters, cluster)
	if slices.ContainsFunc(namespaces, zones.IsNamespacePattern) {
		namespaces = slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool { return !member.ReadsIn(clusters, cluster, name) })
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// clusterOf returns the snapshot that an object is from.
func (r *renderer) clusterOf(object *Object) Cluster { return r.sources.In(object.Ref.Cluster) }

// targetOf returns the address that the source in a rule's target gives to one of the rule's objects.
func (r *renderer) targetOf(rule *zones.Rule, object *Object) (*zones.Address, error) {
	source := rule.TargetIn(object.Ref.Cluster)
	_, address, err := r.viewOf(rule.Team, source.Object.Cluster).resolve(source, false)
	return address, inCluster(source.Object.Cluster, err)
}

func (r *renderer) parseHost(origin Record, host string) (record.Name, bool) {
	name, err := record.ParseName(host)
	if err != nil {
		r.report(origin, "", record.Warnf(record.CodeInvalid, origin.At, "%s has a host that is not a name: %v", origin.Object.Ref, err))
	}
	return name, err == nil
}

// admits reports whether a discovered name is the team's to publish in this zone, and warns if it is
// the team's nowhere.
func (r *renderer) admits(origin Record, name record.Name) bool {
	child, inChild := r.Zone.Child(name)
	selects := func(rule *zones.Rule) bool {
		return rule.Team == origin.Team && rule.Kind == origin.Object.Ref.Kind && r.sources.Miss(rule, origin.Object) == ""
	}
	var denial string
	switch outside := !name.Within(r.Zone.Name); {
	case inChild && slices.ContainsFunc(r.Zone.ChildRules(child), selects),
		outside && slices.ContainsFunc(r.Zone.Members[origin.Team].Discovering, name.Within):
		return false // it is published when the other zone is rendered
	case outside:
		denial = fmt.Sprintf("%s is in no zone for which %s has a discovery rule", name, origin.Team)
	case inChild:
		denial = fmt.Sprintf("%s belongs to the zone %s, where no discovery rule of %s selects it", name, child, origin.Team)
		if r.Zone.Holder(name) == origin.Team {
			// It may have been published here before the child zone was added, and nothing takes its place.
			r.keep(record.Key{Name: name})
			if origin.Object.Ref.Kind.HoldsRecords() {
				r.unknown[name] = append(r.unknown[name], record.Types()...)
			}
			denial += fmt.Sprintf("; add one, and until then what %s has at that name is left as it is", r.Zone.Name)
		}
	default:
		denial = r.Zone.Denial(origin.Team, name)
		if denial == "" {
			return true
		}
	}
	r.report(origin, name, record.Warnf(record.CodeNotGranted, origin.At, "%s is not published: %s", origin.Object.Ref, denial))
	return false
}
