package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/reconcile/controller/kube"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/report/kubestatus"
	"github.com/zonegate/zonegate/report/metrics"
)

// newReplica wires the configuration and the flags together. The caller calls release when the
// replica has stopped.
func (a *app) newReplica() (_ *replica, release func(), _ error) {
	c, log, meter := a.config, a.config.Logger(a.stderr), metrics.New()
	host, _ := os.Hostname()
	r := &replica{identity: cmp.Or(os.Getenv("POD_NAME"), host, "zonegate")}
	r.options.Log = log
	if err := a.joinElection(r); err != nil {
		return nil, nil, fmt.Errorf("cluster: %w", err)
	}
	stateDir, lock, err := lockStateDir(c)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if release == nil {
			lock.Close()
		}
	}()
	objects, remote, closeCluster, err := a.followClusters()
	if err != nil {
		return nil, nil, err
	}
	git := c.Git.Options
	git.CacheDir = filepath.Join(stateDir, "git")
	git.Log = log
	repo, err := gitsync.Open(git)
	if err != nil {
		closeCluster()
		return nil, nil, err
	}

	r.options = controller.Options{
		Owner:           c.Owner,
		Dir:             git.Dir,
		Repo:            repo,
		RequireMergedPR: c.Git.RequireMergedPR,
		GitInterval:     c.Git.Interval,
		Providers:       c.Providers,
		Resync:          c.Resync,
		Cluster:         objects,
		ClusterName:     c.Clusters().HomeName,
		Remote:          remote,
		DeleteAfter:     c.DeleteAfter(),
		DetectWAN:       a.wanDetector(),
		Store:           controller.FileStore(filepath.Join(stateDir, "state.json")),
		Notify:          c.Notify,
		Metrics:         meter,
		Log:             log,
		Redact:          c.Redactor.Redact,
	}
	if c.Forge != nil {
		r.options.Forge, r.options.ForkPlans = c.Forge.Client, c.Forge.ForkPlans
		r.options.CodeOwners = c.Forge.CodeOwners
		r.options.RequireReview = c.Forge.RequireReview
		c.Forge.Observe = meter.ForgeCall
	}
	if c.WAN != nil {
		r.options.WANInterval = c.WAN.Interval
	}
	return r, func() {
		closeCluster()
		if err := repo.Close(); err != nil {
			log.Warn("cannot close the clone", "error", err)
		}
		lock.Close()
	}, nil
}

// lockStateDir keeps a second process away from the clone and the state.
func lockStateDir(c *config.Config) (string, *flock.Flock, error) {
	dir, err := c.StateDir()
	if err != nil {
		return "", nil, err
	}
	lock, locked := flock.New(filepath.Join(dir, "lock")), false
	if err = os.MkdirAll(dir, 0o700); err == nil {
		locked, err = lock.TryLock()
	}
	switch {
	case err != nil:
		return "", nil, fmt.Errorf("%w; set stateDir to a directory that can be written", err)
	case !locked:
		return "", nil, fmt.Errorf("another zonegate is using %s; stop it, or give this one its own stateDir", dir)
	}
	return dir, lock, nil
}

// joinElection gives the replica its place in the cluster, if the configuration asks for one.
func (a *app) joinElection(r *replica) error {
	c := a.config.Cluster
	if c == nil || !c.LeaderElection || a.manifests != "" {
		return nil
	}
	access, err := cluster.Connect(c.Kubeconfig)
	if err != nil {
		return err
	}
	// Two processes on one host, or a container and its successor, must not pass for each other.
	r.identity += "_" + strings.ToLower(rand.Text()[:6])
	if r.home, err = kube.New(access, c.Namespace, r.identity, r.options.Log); err != nil {
		return err
	}
	r.board, err = kubestatus.New(access, c.Namespace, r.identity, r.options.Log)
	return err
}
