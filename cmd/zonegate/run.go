package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/reconcile/controller"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/page"
)

func (a *app) runCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long:  "Follow the configured repository: comment on its pull requests, and keep the providers equal to what is merged.",
		Args:  onlyFlags,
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
	r, release, err := a.newReplica()
	if err != nil {
		return err
	}
	defer release()
	if r.home != nil {
		// A cluster that cannot be asked must not stop the run: its records are then left as they are.
		if holder, _ := r.home.Holder(ctx); holder != "" {
			return fmt.Errorf("%s leads this installation, and only the leader writes; use \"zonegate plan\" or \"zonegate status\"", holder)
		}
	}
	status := controller.New(r.options).Once(ctx)
	if ctx.Err() != nil {
		return fmt.Errorf("%w; run it again to finish", errInterrupted)
	}
	return a.finish(report.Applied, status.Summary)
}

// control runs a replica and its listeners until ctx ends, or a listener fails.
func (a *app) control(ctx context.Context) error {
	r, release, err := a.newReplica()
	if err != nil {
		return err
	}
	defer release()
	log, meter := r.options.Log, r.options.Metrics
	defer collectOften()()

	status := statusHandler(r.ready, meter.Handler(), page.Handler(r.status, a.config.StatusToken), page.Guard(a.explainHandler(r), a.config.StatusToken))
	endpoints := []endpoint{{name: "status", address: a.config.Listen.Status, handler: status, bound: r.noteStatusListener}}
	if forge := a.config.Forge; forge != nil && forge.Webhook != nil {
		endpoints = append(endpoints, endpoint{name: "webhook", address: a.config.Listen.Webhook, handler: webhookHandler(forge.Webhook(r.wake))})
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for _, e := range endpoints {
		if e.address == "" {
			continue
		}
		e.handler = meter.Measure(e.name, e.handler)
		stop, err := e.start(log, fail)
		if err != nil {
			return err
		}
		defer stop()
	}

	log.Info("started", "version", version(), "owner", a.config.Owner, "branch", a.config.Git.Branch, "replica", r.identity)
	r.run(running)
	if ctx.Err() == nil {
		return context.Cause(running)
	}
	log.Info("stopped")
	return nil
}
