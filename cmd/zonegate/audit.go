package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/audit"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func (a *app) auditCommand() *cobra.Command {
	var resolver resolverFlag
	var detailed bool
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find records that are unmanaged, inconsistent or dangling",
		Long: "List what is live and not in the zone files, what differs between a zone's providers, and records whose source is gone. " +
			"With --resolver, also list targets and delegations that lead nowhere. This writes nothing.",
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := a.audit(cmd.Context(), resolver.resolver)
			if err != nil {
				return err
			}
			if err = a.writeAudit(result); err != nil {
				return err
			}
			switch {
			case record.HasErrors(result.Problems):
				return exitError
			case detailed && len(result.Findings) > 0:
				return exitChanges
			}
			return nil
		},
	}
	cmd.Flags().Var(&resolver, "resolver", "look up targets and delegations at the recursive resolver at `HOST:PORT`")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if there are findings and no errors")
	return cmd
}

// resolverFlag is the value of --resolver.
type resolverFlag struct {
	// resolver is nil if the flag is not given.
	resolver *audit.Resolver
}

func (f *resolverFlag) Type() string { return "HOST:PORT" }

func (f *resolverFlag) String() string {
	if f.resolver == nil {
		return ""
	}
	return f.resolver.Addr.String()
}

func (f *resolverFlag) Set(text string) error {
	const advice = "give a host and a port, such as 192.0.2.53:53"
	addr, err := net.ResolveUDPAddr("udp", text)
	if err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	if addr.IP == nil || addr.Port == 0 {
		return errors.New(advice)
	}
	f.resolver = new(audit.NewResolver(addr.AddrPort()))
	return nil
}

// audit looks nothing up if resolver is nil.
func (a *app) audit(ctx context.Context, resolver *audit.Resolver) (audit.Result, error) {
	if err := a.loadConfig(); err != nil {
		return audit.Result{}, err
	}
	estate, err := a.loadEstate()
	if err != nil {
		return audit.Result{}, err
	}
	surveys, problems, err := a.takeSurveys(ctx, estate)
	if err != nil {
		return audit.Result{}, err
	}
	var answers audit.Answers
	if resolver != nil {
		answers = resolver.Ask(ctx, audit.Questions(surveys))
	}
	if ctx.Err() != nil {
		return audit.Result{}, errInterrupted
	}
	// The files' warnings are for validate to give. An error means that a file's records may be missing here.
	problems = append(problems, slices.DeleteFunc(estate.Problems(), func(p record.Problem) bool { return p.Severity != record.Error })...)
	result := audit.Run(surveys, answers)
	result.Problems = a.config.Redactor.Problems(record.SortProblems(append(problems, result.Problems...)))
	return result, nil
}

// takeSurveys reads every target, also those whose teams are Disabled. Each that cannot be read gives a problem.
func (a *app) takeSurveys(ctx context.Context, estate *zones.Estate) ([]*reconcile.Survey, []record.Problem, error) {
	var problems []record.Problem
	if estate.Policy != nil {
		problems = estate.Policy.CheckProviders(slices.Sorted(maps.Keys(a.config.Providers)))
	}
	var targets []reconcile.Target
	var needs render.Needs
	for name, zone := range estate.Zones {
		needs.Add(zone)
		for _, provider := range zone.Providers {
			if a.config.Providers[provider] != nil {
				targets = append(targets, reconcile.Target{Zone: name, Provider: provider})
			}
		}
	}
	slices.SortFunc(targets, reconcile.Target.Compare)
	sources, err := a.gather(ctx, needs)
	if err != nil {
		return nil, nil, err
	}

	surveys, failures := make([]*reconcile.Survey, len(targets)), make([]error, len(targets))
	eachTarget(targets, func(i int, target reconcile.Target) *reconcile.Plan {
		in := a.readTarget(ctx, estate, target, sources)
		failures[i] = in.ReadErr
		if in.ReadErr == nil {
			surveys[i] = reconcile.TakeSurvey(in)
		}
		return nil
	})
	for i, failure := range failures {
		if failure != nil {
			problems = append(problems, targets[i].ReadFailure(failure))
		}
	}
	return slices.DeleteFunc(surveys, func(survey *reconcile.Survey) bool { return survey == nil }), problems, nil
}

func (a *app) writeAudit(result audit.Result) error {
	switch a.output {
	case formatJSON:
		return report.AuditJSON(a.stdout, result)
	case formatMarkdown:
		return report.AuditMarkdown(a.stdout, result)
	}
	return report.AuditText(a.stdout, result)
}
