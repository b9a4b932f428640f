package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/render/cluster"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/metrics"
)

func (a *app) runCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long:  "Follow the configured repository: comment on its pull requests, and keep the providers equal to what is merged.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.loadConfig()
			if err != nil {
				return err
			}
			if err = a.config.CheckRun(); err != nil {
				return err
			}
			if cmd.Flags().Changed("dir") {
				if a.config.Git.Dir, err = config.ParseRepoDir(a.dir); err != nil {
					return fmt.Errorf("--dir: %w", err)
				}
			}
			if once {
				return a.controlOnce(cmd.Context())
			}
			return a.control(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "sync, plan every open pull request, and exit")
	return cmd
}

func (a *app) controlOnce(ctx context.Context) error {
	c, release, err := a.newController(a.config.Logger(a.stderr), metrics.New())
	if err != nil {
		return err
	}
	defer release()
	status := c.Once(ctx)
	if ctx.Err() != nil {
		return fmt.Errorf("%w; run it again to finish", errInterrupted)
	}
	return a.finish(report.Applied, status.Summary)
}

// control runs the controller and its listeners until ctx ends, or a listener fails.
func (a *app) control(ctx context.Context) error {
	log, meter := a.config.Logger(a.stderr), metrics.New()
	c, release, err := a.newController(log, meter)
	if err != nil {
		return err
	}
	defer release()

	endpoints := []endpoint{{"status", a.config.Listen.Status, statusHandler(c.Ready, meter.Handler())}}
	if forge := a.config.Forge; forge != nil && forge.Webhook != nil {
		endpoints = append(endpoints, endpoint{"webhook", a.config.Listen.Webhook, webhookHandler(forge.Webhook(c.Wake))})
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for _, e := range endpoints {
		if e.address == "" {
			continue
		}
		stop, err := e.start(log, fail)
		if err != nil {
			return err
		}
		defer stop()
	}

	log.Info("started", "version", version(), "owner", a.config.Owner, "branch", a.config.Git.Branch)
	c.Run(running)
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	log.Info("stopped")
	return nil
}

// newController wires the configuration and the flags together. The caller calls release when the
// controller has stopped.
func (a *app) newController(log *slog.Logger, meter *metrics.Metrics) (_ *controller.Controller, release func(), _ error) {
	c := a.config
	stateDir, lock, err := lockStateDir(c)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if release == nil {
			lock.Close()
		}
	}()
	objects, closeCluster, err := a.followCluster()
	if err != nil {
		return nil, nil, err
	}
	git := c.Git.Options
	git.CacheDir = filepath.Join(stateDir, "git")
	repo, err := gitsync.Open(git)
	if err != nil {
		closeCluster()
		return nil, nil, err
	}

	options := controller.Options{
		Owner:           c.Owner,
		Dir:             git.Dir,
		Repo:            repo,
		RequireMergedPR: c.Git.RequireMergedPR,
		GitInterval:     c.Git.Interval,
		Providers:       c.Providers,
		Resync:          c.Resync,
		Cluster:         objects,
		DetectWAN:       a.wanDetector(),
		Store:           controller.FileStore(filepath.Join(stateDir, "state.json")),
		Metrics:         meter,
		Log:             log,
		Redact:          c.Redactor.Redact,
	}
	if c.Forge != nil {
		options.Forge, options.ForkPlans = c.Forge.Client, c.Forge.ForkPlans
	}
	if c.WAN != nil {
		options.WANInterval = c.WAN.Interval
	}
	if c.Cluster != nil {
		options.DeleteAfter = c.Cluster.DeleteAfter
	}
	return controller.New(options), func() {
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

// followCluster gives a nil cluster if neither --manifests nor the configuration names one.
func (a *app) followCluster() (_ controller.Cluster, release func(), _ error) {
	switch {
	case a.manifests != "":
		objects, err := cluster.LoadManifests(a.manifests)
		return controller.FixedCluster(objects), func() {}, err
	case a.config.Cluster == nil:
		return nil, func() {}, nil
	}
	watcher, err := a.newWatcher()
	if err != nil {
		return nil, nil, fmt.Errorf("cluster: %w", err)
	}
	return watcher, watcher.Close, nil
}
