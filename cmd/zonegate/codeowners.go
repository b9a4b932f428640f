package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/zones/codeowners"
	"github.com/zonegate/zonegate/zones/record"
)

// forgeFlag is the value of --forge. It is GitHub until it is set.
type forgeFlag struct{ codeowners.Dialect }

func (f *forgeFlag) Type() string { return "forge" }

func (f *forgeFlag) Set(text string) (err error) {
	f.Dialect, err = codeowners.DialectOf(text)
	return err
}

func (f *forgeFlag) addTo(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(f, "forge", usage+": "+strings.Join(codeowners.Forges(), ", "))
	cmd.Flags().Lookup("forge").DefValue = "" // or the help would say that it is always GitHub
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("forge", cobra.FixedCompletions(codeowners.Forges(), cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) codeOwnersCommand() *cobra.Command {
	var forge forgeFlag
	cmd := &cobra.Command{
		Use:   "codeowners",
		Short: "Print CODEOWNERS lines from the policy",
		Long:  "Print lines that give each team its files and the admins the policy, in the forge's syntax. Put them at the end of CODEOWNERS.",
		Args:  onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("forge") {
				if err := a.loadConfig(); err != nil {
					return err
				}
				forge.Dialect = a.usualDialect()
			}
			estate, err := a.loadEstate()
			if err != nil {
				return err
			}
			if estate.Policy == nil {
				for _, problem := range record.SortProblems(estate.Problems()) {
					a.warnf("%s", problem)
				}
				return errors.New("the policy cannot be used")
			}
			dir, err := dirInRepository(a.dir)
			if err != nil {
				return err
			}
			text, notes, err := forge.Generate(estate.Policy, dir)
			if err != nil {
				return err
			}
			for _, note := range notes {
				a.warnf("%s", note)
			}
			_, err = io.WriteString(a.stdout, text)
			return err
		},
	}
	forge.addTo(cmd, "write for this `FORGE`, and not for that of the configuration or the origin remote")
	return cmd
}

// usualDialect returns the configuration's forge, or else the one that init would choose for the zones directory.
func (a *app) usualDialect() codeowners.Dialect {
	if a.config.Forge != nil {
		return a.config.Forge.CodeOwners
	}
	site, err := findSite(a.dir)
	if err != nil {
		return codeowners.GitHub // reading the directory gives the error
	}
	dialect, _ := a.forgeOf(site.origin)
	return dialect
}

// dirInRepository spells dir from the root of the Git repository that holds it. Where there is none
// yet, the working directory is the root.
func dirInRepository(dir string) (string, error) {
	resolve := func(name string) (string, error) {
		full, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(full)
	}
	full, err := resolve(dir)
	if err != nil {
		return "", err
	}
	root, err := resolve(".")
	if err != nil {
		return "", err
	}
	if above, found := repositoryRoot(full); found {
		root = above
	}
	relative, err := filepath.Rel(root, full)
	if err != nil || !filepath.IsLocal(relative) {
		return "", errors.New("--dir is in no Git repository; run this from the folder that will be the repository's root")
	}
	return filepath.ToSlash(relative), nil
}
