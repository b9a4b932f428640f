package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/zones/codeowners"
	"github.com/zonegate/zonegate/zones/record"
)

func (a *app) codeOwnersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "codeowners",
		Short: "Print CODEOWNERS lines from the policy",
		Long:  "Print lines that give each team its files and the admins the rest. Put them at the end of CODEOWNERS.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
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
			text, notes, err := codeowners.Generate(estate.Policy, dir)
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
	for above, last := full, ""; above != last; above, last = filepath.Dir(above), above {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			root = above
			break
		}
	}
	relative, err := filepath.Rel(root, full)
	if err != nil || !filepath.IsLocal(relative) {
		return "", errors.New("--dir is in no Git repository; run this from the folder that will be the repository's root")
	}
	return filepath.ToSlash(relative), nil
}
