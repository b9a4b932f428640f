package main

import (
	"context"
	"fmt"
	"time"

	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/zones"
)

// clusterWait is how long plan and apply wait for a cluster's objects.
const clusterWait = time.Minute

// listCluster reads a cluster once. What cannot be read is unknown.
func (a *app) listCluster(ctx context.Context, name zones.ClusterName, kubeconfig string, kinds []zones.Kind) render.Cluster {
	watcher, err := a.newWatcher(name, kubeconfig)
	if err != nil {
		return unknownCluster(kinds, err)
	}
	defer watcher.Close()
	ctx, cancel := context.WithTimeout(ctx, clusterWait)
	defer cancel()
	watcher.Watch(kinds)
	watcher.Wait(ctx)
	return watcher.Snapshot()
}

func (a *app) newWatcher(name zones.ClusterName, kubeconfig string) (*cluster.Watcher, error) {
	access, err := cluster.Connect(kubeconfig)
	if err != nil {
		return nil, err
	}
	return cluster.NewWatcherOf(name, access, a.config.Logger(a.stderr))
}

func unknownCluster(kinds []zones.Kind, cause error) render.Cluster {
	unknown := render.Cluster{}
	for _, kind := range kinds {
		unknown[kind] = render.Listing{Err: cause}
	}
	return unknown
}

// followClusters returns the clusters for a controller. home is nil if neither --manifests nor the configuration names one.
// A remote cluster whose kubeconfig cannot be used is unknown until the next start, so that the others go on.
func (a *app) followClusters() (home controller.Cluster, remote map[zones.ClusterName]controller.Cluster, release func(), _ error) {
	var watchers []*cluster.Watcher
	switch {
	case a.manifests != "":
		objects, err := cluster.LoadManifests(a.manifests)
		if err != nil {
			return nil, nil, nil, err
		}
		home = controller.FixedCluster(objects)
	case a.config.Cluster != nil:
		watcher, err := a.newWatcher(zones.Home, a.config.Cluster.Kubeconfig)
		if err != nil {
			return nil, nil, nil, fmt.Errorf("cluster: %w", err)
		}
		home, watchers = watcher, append(watchers, watcher)
	}

	remote = map[zones.ClusterName]controller.Cluster{}
	for name, kubeconfig := range a.config.Remote {
		remote[name] = controller.FixedCluster(nil)
		if a.manifests != "" {
			continue
		}
		watcher, err := a.newWatcher(name, kubeconfig)
		if err != nil {
			a.warnf("clusters.%s: %v; its objects are unknown until this is mended and Zonegate is restarted", name, err)
			continue
		}
		remote[name], watchers = watcher, append(watchers, watcher)
	}
	return home, remote, func() {
		for _, watcher := range watchers {
			watcher.Close()
		}
	}, nil
}
