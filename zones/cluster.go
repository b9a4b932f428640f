package zones

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// The files can name a cluster, as in us:service/team-b/shop, but only the operator's configuration says which clusters
// there are, and what the home cluster is called. So access is checked twice. Load refuses what no configuration could
// allow, and Zone.CheckRead has the last word when the objects are read.

// ClusterName names a cluster of the operator's configuration.
type ClusterName string

const (
	// Home is the cluster of a source, a rule or a namespace that names none.
	Home ClusterName = ""
	// Local always names the home cluster, whatever else the configuration calls it.
	Local ClusterName = "local"
)

const dnsLabel = `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`

var (
	clusterWord = word{lazyPattern(`^` + dnsLabel + `$`), `a cluster's name, of lower-case letters, digits and "-"`}
	// namespacesWord is an entry of a team's namespaces.
	namespacesWord = word{
		lazyPattern(`^(([a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?):)?[a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?$`),
		`a namespace, a pattern such as "preview-*", or one of those after a cluster's name, such as "us:team-b"`,
	}
)

// ParseClusterName reads the name of a cluster. Local gives Home.
func ParseClusterName(text string) (ClusterName, error) {
	name, err := clusterWord.parse(text)
	if ClusterName(name) == Local {
		return Home, nil
	}
	return ClusterName(name), err
}

func (c ClusterName) String() string {
	if c == Home {
		return string(Local)
	}
	return string(c)
}

// Clusters lists the clusters of the configuration.
type Clusters struct {
	// HomeName is what it calls the home cluster, if not Local.
	HomeName ClusterName
	Remote   []ClusterName

	// homeHasAnyName is true if nothing is known of what the home cluster is called.
	homeHasAnyName bool
}

// AssumingHome is for checks that have no configuration. It takes the cluster for the home cluster, so that a grant covers it
// if that would be so under any configuration.
func AssumingHome(cluster ClusterName) Clusters {
	return Clusters{HomeName: cluster, homeHasAnyName: cluster == Home}
}

// covers reports whether the part of a grant before the colon takes in a cluster. The home cluster is the same under either name.
func (c Clusters) covers(pattern string, cluster ClusterName) bool {
	if !c.IsHome(cluster) {
		return matches(pattern, string(cluster))
	}
	// The word "local" is not matched as a name, so that a pattern such as "lo*" does not take in the home cluster.
	return pattern == string(Local) || c.homeHasAnyName || matches(pattern, string(c.HomeName))
}

// IsHome reports whether the name is one of the home cluster's.
func (c Clusters) IsHome(name ClusterName) bool { return name == Home || name == c.HomeName }

// Reads reports whether the team may read objects in a namespace of the home cluster.
func (m Member) Reads(namespace string) bool { return m.ReadsIn(Clusters{}, Home, namespace) }

// ReadsIn reports whether the team may read objects in a namespace of the cluster.
func (m Member) ReadsIn(clusters Clusters, cluster ClusterName, namespace string) bool {
	return slices.ContainsFunc(m.NamespacesIn(clusters, cluster), func(pattern string) bool { return matches(pattern, namespace) })
}

// NamespacesIn returns the namespaces and patterns that the team may read in the cluster.
func (m Member) NamespacesIn(clusters Clusters, cluster ClusterName) []string {
	var patterns []string
	for _, entry := range m.Namespaces {
		where, pattern, placed := strings.Cut(entry, ":")
		if !placed {
			where, pattern = string(Local), entry
		}
		if clusters.covers(where, cluster) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// IsNamespacePattern reports whether the text can stand for more than one namespace.
func IsNamespacePattern(text string) bool { return strings.Contains(text, "*") }

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // "*" is the only special character that a pattern can have
	return matched
}

// readDenial says why the team may not read what ref names, or "". A ref with no namespace stands for any that the team has.
func (z *Zone) readDenial(team string, ref ObjectRef, clusters Clusters) string {
	member := z.Members[team]
	var where string
	if ref.Cluster != Home {
		where = " of the cluster " + ref.Cluster.String()
	}
	switch {
	case ref.Kind == Node && !member.Nodes:
		return fmt.Sprintf("%s may not read Nodes; ask the admins to give it nodes: true in the policy", team)
	case ref.Kind == Node && clusters.IsHome(ref.Cluster):
	case len(member.NamespacesIn(clusters, ref.Cluster)) == 0 && where != "":
		return fmt.Sprintf(`%s may read nothing%s; ask the admins to list its namespaces there in the policy, such as "%s:%[1]s"`, team, where, ref.Cluster)
	case len(member.NamespacesIn(clusters, ref.Cluster)) == 0:
		return fmt.Sprintf("%s may read no namespace; ask the admins to list its namespaces in the policy", team)
	case ref.Namespace != "" && !member.ReadsIn(clusters, ref.Cluster, ref.Namespace):
		return fmt.Sprintf("%s may not read the namespace %s%s, only %s", team, ref.Namespace, where, someOf(member.Namespaces))
	}
	return ""
}

// certainDenial is readDenial for when the configuration is not known, so that any cluster may be the home one.
func (z *Zone) certainDenial(team string, refs []ObjectRef) string {
	for _, ref := range refs {
		if denial := z.readDenial(team, ref, AssumingHome(ref.Cluster)); denial != "" {
			return denial
		}
	}
	return ""
}

// CheckRead says why the team may not read what ref names among the given clusters, or "" if it may.
func (z *Zone) CheckRead(team string, ref ObjectRef, clusters Clusters) (record.Code, string) {
	if !clusters.IsHome(ref.Cluster) && !slices.Contains(clusters.Remote, ref.Cluster) {
		known := []string{clusters.HomeName.String()}
		for _, name := range clusters.Remote {
			known = append(known, name.String())
		}
		return record.CodeInvalid, fmt.Sprintf("the configuration has no cluster %s, only %s", ref.Cluster, someOf(known))
	}
	return record.CodeNotGranted, z.readDenial(team, ref, clusters)
}

// CheckClusters reports each record and rule that may not read what it names among the given clusters. Rendering
// reports the same, so this is for a check that renders nothing.
func (e *Estate) CheckClusters(clusters Clusters) []record.Problem {
	var problems []record.Problem
	for _, name := range slices.Sorted(maps.Keys(e.Zones)) {
		zone := e.Zones[name]
		check := func(team string, at record.Position, refs []ObjectRef) {
			for _, ref := range refs {
				if code, reason := zone.CheckRead(team, ref, clusters); reason != "" {
					problem := record.Errorf(code, at, "%s", reason)
					problem.Team, problem.Zone = team, name
					problems = append(problems, problem)
				}
			}
		}
		for _, rec := range zone.Records {
			check(rec.Team, rec.At, rec.From.Objects())
		}
		for _, rule := range zone.Rules {
			check(rule.Team, rule.At, rule.reads())
		}
	}
	return problems
}
