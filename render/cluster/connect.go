// Package cluster yields snapshots of a Kubernetes cluster's objects, from a live API server or from a file.
package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Connect reads how to reach the cluster from a kubeconfig file, or from the pod's service account
// if kubeconfig is empty. Neither falls back to the other. It makes no request.
func Connect(kubeconfig string) (*rest.Config, error) {
	captureKlog()
	if kubeconfig == "" {
		config, err := rest.InClusterConfig()
		if errors.Is(err, rest.ErrNotInCluster) {
			return nil, errors.New("not running in a cluster: set cluster.kubeconfig to a kubeconfig file")
		}
		if err != nil {
			return nil, fmt.Errorf("read the pod's service account: %w", err)
		}
		return config, nil
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(kubeconfig, "~") {
		return nil, fmt.Errorf(`kubeconfig %s: %w; "~" is not expanded, so write the full path`, kubeconfig, fs.ErrNotExist)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", kubeconfig, err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("kubeconfig %s: no current-context that names a cluster", kubeconfig)
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", kubeconfig, err)
	}
	return config, nil
}
