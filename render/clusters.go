package render

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// mayRead reports whether the origin's team may read all that refs name, and gives an error if not. Only the name of a
// cluster can be at fault here, as the files' own checks have covered the rest. That includes the home cluster's name in a grant.
func (r *renderer) mayRead(origin Record, name record.Name, refs []zones.ObjectRef) bool {
	for _, ref := range refs {
		if code, reason := r.Zone.CheckRead(origin.Team, ref, r.sources.Clusters()); reason != "" {
			r.report(origin, name, record.Errorf(code, origin.At, "%s", reason))
			return false
		}
	}
	return true
}

// inCluster says which cluster an error is about, unless that is the home one. The error may be nil.
func inCluster(cluster zones.ClusterName, err error) error {
	if err == nil || cluster == zones.Home {
		return err
	}
	return fmt.Errorf("in the cluster %s, %w", cluster, err)
}

// Miss is Cluster.Miss for an object of any cluster.
func (s Sources) Miss(rule *zones.Rule, object *Object) string {
	looksThere := slices.ContainsFunc(rule.Clusters, func(name zones.ClusterName) bool { return s.isCluster(name, object.Ref.Cluster) })
	if !looksThere {
		return "does not read the cluster " + object.Ref.Cluster.String()
	}
	return s.In(object.Ref.Cluster).Miss(rule, object)
}

// isCluster reports whether a name from the files is that of an object's cluster.
func (s Sources) isCluster(name, objects zones.ClusterName) bool {
	return name == objects || name == s.HomeName && objects == zones.Home
}
