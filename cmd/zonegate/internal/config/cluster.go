package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"time"

	"gopkg.in/yaml.v3"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/reconcile/controller/kube"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/zones"
)

const defaultDeleteAfter = 2 * time.Minute

const namespacePattern = `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`

var validNamespace = regexp.MustCompile(`^` + namespacePattern + `$`)

func parseNamespace(text string) (string, error) {
	if !validNamespace.MatchString(text) {
		return "", errors.New(`use up to 63 lower-case letters, digits and "-", with no "-" at either end, such as zonegate`)
	}
	return text, nil
}

// cluster also lets the credentials that are read after it be Secrets.
func (p *parser) cluster(node *yaml.Node) *Cluster {
	if node == nil {
		return nil
	}
	c := &Cluster{}
	p.secrets = kube.Secrets(func() (*rest.Config, error) { return cluster.Connect(c.Kubeconfig) })
	fields, ok := p.Fields(node, "cluster", clusterKeys...)
	if !ok {
		return nil
	}
	c.Name = scalar(p, fields.Get("name"), "cluster.name", zones.Home, zones.ParseClusterName)
	c.Kubeconfig, _ = p.Text(fields.Get("kubeconfig"), "cluster.kubeconfig")
	c.DeleteAfter = scalar(p, fields.Get("deleteAfter"), "cluster.deleteAfter", defaultDeleteAfter, parseDuration)
	c.LeaderElection = p.Bool(fields.Get("leaderElection"), "cluster.leaderElection", true)
	if namespace := fields.Get("namespace"); namespace != nil {
		c.Namespace = scalar(p, namespace, "cluster.namespace", "", parseNamespace)
		return c
	}
	var err error
	if c.Namespace, err = parseNamespace(cmp.Or(os.Getenv("POD_NAMESPACE"), "zonegate")); err != nil {
		p.Errorf(node, "cluster.namespace is taken from $POD_NAMESPACE, which is not a namespace: %v", err)
	}
	return c
}

// remoteClusters returns the kubeconfig of each cluster under "clusters". home may be nil.
func (p *parser) remoteClusters(node *yaml.Node, home *Cluster) map[zones.ClusterName]string {
	entries, _ := p.Entries(node, "clusters")
	remote := map[zones.ClusterName]string{}
	for _, entry := range entries {
		what := "clusters." + entry.Key.Value
		name, err := zones.ParseClusterName(entry.Key.Value)
		switch {
		case err != nil:
			p.Errorf(entry.Key, "clusters: %v", err)
		case name == zones.Home || home != nil && name == home.Name:
			p.Errorf(entry.Key, `%s is a name of the home cluster, which is set up under "cluster"; give this one another name`, name)
		}
		if fields, ok := p.Fields(entry.Value, what, remoteKeys...); ok {
			remote[name] = p.text(p.Require(entry.Value, fields, "kubeconfig", "/etc/zonegate/"+name.String()), what+".kubeconfig", "")
		}
	}
	return remote
}

// Clusters returns the names of the configuration's clusters.
func (c *Config) Clusters() zones.Clusters {
	clusters := zones.Clusters{Remote: slices.Sorted(maps.Keys(c.Remote))}
	if c.Cluster != nil {
		clusters.HomeName = c.Cluster.Name
	}
	return clusters
}

// DeleteAfter returns how long a discovered set outlives its object, in any cluster.
func (c *Config) DeleteAfter() time.Duration {
	switch {
	case c.Cluster != nil:
		return c.Cluster.DeleteAfter
	case len(c.Remote) > 0:
		return defaultDeleteAfter
	}
	return 0
}
