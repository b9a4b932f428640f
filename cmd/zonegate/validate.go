package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check the zone files, offline",
		Long:  "Check the policy and the team files. This makes no request, and reads a configuration only if one is given, to learn which providers are public and which clusters there are.",
		Args:  onlyFlags,
		RunE: func(*cobra.Command, []string) error {
			if err := a.loadConfig(); err != nil {
				return err
			}
			estate, err := a.loadEstate()
			if err != nil {
				return err
			}
			problems := lint.Check(estate, a.isPublic).WithOverlays(a.isOverlay).Warnings(nil, nil)
			if a.configFile() != "" {
				problems = append(problems, estate.CheckClusters(a.config.Clusters())...)
				problems = append(problems, a.checkOwnership(estate)...)
			}
			return a.finish(report.Validated, reconcile.Summarize(estate, nil, problems...))
		},
	}
}

// isPublic reports whether the internet sees a provider's answers. Where no configuration describes the provider, it
// is taken to be of the type that it is named after.
func (a *app) isPublic(name string) bool {
	if configured := a.config.Providers[name]; configured != nil {
		return configured.Limits().Public
	}
	return config.IsHostedType(name)
}

func (a *app) loadEstate() (*zones.Estate, error) {
	estate, err := zones.LoadDir(a.dir)
	if err != nil {
		return nil, fmt.Errorf("%w; name the directory with --dir, or start one with \"zonegate init\"", err)
	}
	return estate, nil
}
