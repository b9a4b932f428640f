package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check the zone files, offline",
		Long:  "Check the policy and the team files. This reads no configuration and makes no request.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			estate, err := a.loadEstate()
			if err != nil {
				return err
			}
			return a.finish(report.Validated, reconcile.Summarize(estate, nil))
		},
	}
}

func (a *app) loadEstate() (*zones.Estate, error) {
	estate, err := zones.LoadDir(a.dir)
	if err != nil {
		return nil, fmt.Errorf("%w; name the directory with --dir, or start one with \"zonegate init\"", err)
	}
	return estate, nil
}
