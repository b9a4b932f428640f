package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// fileSchemas returns the JSON Schema of each kind of file.
func fileSchemas() map[string]yamlfile.Schema {
	return map[string]yamlfile.Schema{"team": zones.TeamSchema(), "policy": zones.PolicySchema(), "config": config.Schema()}
}

func (a *app) schemaCommand() *cobra.Command {
	schemas := fileSchemas()
	return &cobra.Command{
		Use:       "schema [team|policy|config]",
		Short:     "Print a JSON Schema, for editors",
		Long:      "Print the JSON Schema of a team's file, the policy or the configuration. With no argument, print one object that holds all three.",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: slices.Sorted(maps.Keys(schemas)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return writeSchema(a.stdout, schemas)
			}
			schema, ok := schemas[args[0]]
			if !ok {
				return fmt.Errorf("there is no schema %q; %s", args[0], yamlfile.Suggest(args[0], cmd.ValidArgs))
			}
			return writeSchema(a.stdout, schema)
		},
	}
}

func writeSchema(w io.Writer, schema any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(schema)
}
