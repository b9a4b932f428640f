package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
)

func (a *app) initCommand() *cobra.Command {
	var forge forgeFlag
	var solo bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write the files to start with",
		Long: `Write example zone files, a sample configuration and schemas for editors to DIR. Write a CODEOWNERS file and a CI workflow
to the root of the Git repository that holds DIR, or to DIR if there is none.

No file is overwritten. Where one exists, the lines to add to it are printed.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder := "."
			if len(args) > 0 {
				folder = args[0]
			}
			dir, err := config.ParseRepoDir(a.dir)
			if err != nil || dir == "." {
				return errors.New("--dir: give a folder inside the repository, such as zones")
			}
			site, err := findSite(folder)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("forge") {
				forge.Dialect, site.origin = a.forgeOf(site.origin)
			}
			return a.writeStarter(site, starter{
				existing:  os.DirFS(site.root),
				forge:     forge.Dialect,
				solo:      solo,
				folder:    site.folder,
				dir:       dir,
				dedicated: site.dedicated,
				origin:    site.origin,
			})
		},
	}
	forge.addTo(cmd, "write for this `FORGE`, and not for that of the origin remote")
	cmd.Flags().BoolVar(&solo, "solo", false, "write for one person: no reviewers, no CODEOWNERS and no requireReview")
	return cmd
}

// forgeOf returns the forge that hosts the remote, and the remote. If its address does not tell, the result is GitHub and no remote.
func (a *app) forgeOf(origin *remote) (codeowners.Dialect, *remote) {
	if origin == nil {
		return codeowners.GitHub, nil
	}
	forge, known := origin.publicForge()
	if !known {
		a.warnf("the address of the origin remote does not tell its forge, so this is written for GitHub; --forge chooses another")
		return codeowners.GitHub, nil
	}
	return forge, origin
}

// writeStarter writes each file that the site lacks, and says what to do next.
func (a *app) writeStarter(site site, s starter) error {
	// Examples added to someone's own zones would be published, or would break their policy.
	entries, _ := os.ReadDir(site.local(s.zonesDir()))
	hasZones := len(entries) > 0
	if hasZones && !s.solo {
		s.policy = a.existingPolicy(site.local(s.zonesDir()))
	}
	files, notes, err := s.files()
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.warnf("%s", note)
	}

	var additions strings.Builder
	for _, file := range files {
		target := site.local(file.path)
		if hasZones && path.Dir(file.path) == s.zonesDir() {
			fmt.Fprintf(a.stdout, "skipped %s: the directory is not empty\n", target)
			continue
		}
		switch err := createFile(target, file.text); {
		case errors.Is(err, fs.ErrExist):
			fmt.Fprintf(a.stdout, "skipped %s: it exists\n", target)
			if !holdsLines(target, file.addition) {
				fmt.Fprintf(&additions, "\nAdd these lines to %s:\n\n%s", target, file.addition)
			}
		case err != nil:
			return err
		default:
			fmt.Fprintf(a.stdout, "created %s\n", target)
		}
	}
	_, err = fmt.Fprint(a.stdout, additions.String(), nextSteps(site, s, hasZones))
	return err
}

// existingPolicy returns the policy in dir. In place of one that cannot be used, it returns a policy that names nobody.
func (a *app) existingPolicy(dir string) *zones.Policy {
	estate, err := zones.LoadDir(dir)
	if err != nil || estate.Policy == nil {
		a.warnf(`%s has no usable policy to take the owners from; once "zonegate validate" passes, "zonegate codeowners" prints their lines`, dir)
		return &zones.Policy{}
	}
	return estate.Policy
}

// holdsLines reports whether the file has all of the lines in their order, with or without others between them.
// A file that cannot be read has none.
func holdsLines(name, lines string) bool {
	data, _ := os.ReadFile(name)
	missing := significantLines(lines)
	for _, line := range significantLines(string(data)) {
		if len(missing) > 0 && line == missing[0] {
			missing = missing[1:]
		}
	}
	return len(missing) == 0
}

// significantLines leaves out a byte order mark, indentation, blank lines and comments.
func significantLines(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

// nextSteps says what to run. Zone files that were there before may name providers that only their owner can configure.
func nextSteps(site site, s starter, hadZones bool) string {
	var text strings.Builder
	text.WriteString("\nNext:\n")
	if filepath.Clean(site.given) != "." {
		fmt.Fprintf(&text, "  cd %s\n", shellWord(site.given))
	}
	flag := ""
	if s.dir != "zones" {
		flag = " --dir " + shellWord(s.dir)
	}
	if hadZones {
		fmt.Fprintf(&text, `  zonegate validate%[1]s

Then put the policy's providers in zonegate.yaml, and run "zonegate plan%[1]s --config zonegate.yaml".
`, flag)
	} else {
		fmt.Fprintf(&text, `  zonegate plan%[1]s     # what would change
  zonegate apply%[1]s    # write it to dns-out/, with no account

Then put your own zone in %[2]s/_policy.yaml and your provider in zonegate.yaml.
Commands read that file only if you name it, as in "zonegate doctor%[1]s --config zonegate.yaml", which checks it.
`, flag, s.dir)
	}
	if !s.solo {
		text.WriteString("The sample configuration has requireReview, which keeps teams apart. If you work alone, remove it, or start afresh with --solo.\n")
	}
	fmt.Fprintf(&text, "The check in %s fails until you set the variable that it names.\n", site.local(s.workflowPath()))
	return text.String()
}

// shellWord quotes text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"`$&|;<>()*?[]#!") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// createFile fails with fs.ErrExist rather than write to anything that is there, a symlink included.
func createFile(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return fmt.Errorf("cannot create %s: %s", name, err.Error()) // not wrapped: it may be ErrExist too
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
