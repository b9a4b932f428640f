package config

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"time"

	"gopkg.in/yaml.v3"
	"k8s.io/client-go/rest"

	"github.com/zonegate/zonegate/reconcile/controller/kube"
	"github.com/zonegate/zonegate/render/cluster"
)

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
	c.Kubeconfig, _ = p.Text(fields.Get("kubeconfig"), "cluster.kubeconfig")
	c.DeleteAfter = scalar(p, fields.Get("deleteAfter"), "cluster.deleteAfter", 2*time.Minute, parseDuration)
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
