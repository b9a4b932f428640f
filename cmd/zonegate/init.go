package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
)

//go:embed starter/zonegate.yaml
var starterConfig string

//go:embed starter/validate.yaml
var starterWorkflow string

// giteaStarter turns the starter configuration into one for Gitea.
var giteaStarter = strings.NewReplacer(
	"https://github.com/", "https://git.example.com/",
	"type: github,", `type: gitea, apiURL: "https://git.example.com/api/v1",`,
	"GITHUB_TOKEN", "GITEA_TOKEN",
)

// schemaDir is hidden, so it is never read as a team's folder.
const schemaDir = ".zonegate"

func (a *app) initCommand() *cobra.Command {
	var forge forgeFlag
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starter repository",
		Long:  "Write example zone files, a CODEOWNERS file, a sample configuration, schemas for editors and a CI workflow. No file is overwritten.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			root := "."
			if len(args) > 0 {
				root = args[0]
			}
			return a.initRepository(root, forge.Dialect)
		},
	}
	forge.addTo(cmd, "write CODEOWNERS for this `FORGE`")
	return cmd
}

func (a *app) initRepository(root string, dialect codeowners.Dialect) error {
	dir, err := config.ParseRepoDir(a.dir)
	if err != nil || dir == "." {
		return errors.New("--dir: give a folder inside the repository, such as zones")
	}
	files, notes, err := starterFilesFor(dialect, dir)
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.warnf("%s", note)
	}
	// Examples added to someone's own zones would be published, or would break their policy.
	existing, _ := os.ReadDir(filepath.Join(root, dir))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(root, name)
		if len(existing) > 0 && path.Dir(name) == dir {
			fmt.Fprintf(a.stdout, "skipped %s: the directory is not empty\n", target)
			continue
		}
		switch err := createFile(target, files[name]); {
		case errors.Is(err, fs.ErrExist):
			fmt.Fprintf(a.stdout, "skipped %s: it exists\n", target)
		case err != nil:
			return err
		default:
			fmt.Fprintf(a.stdout, "created %s\n", target)
		}
	}

	steps, flag := "\nNext:\n", ""
	if filepath.Clean(root) != "." {
		steps += "  cd " + root + "\n"
	}
	if dir != "zones" {
		flag = " --dir " + dir
	}
	_, err = fmt.Fprintf(a.stdout, `%s  zonegate plan%[2]s     # what would change
  zonegate apply%[2]s    # write it to dns-out/, with no account

Then put your own zone in %s/_policy.yaml and your provider in zonegate.yaml, and add --config zonegate.yaml.
The example has several teams, so its forge has requireReview. Without that, whoever may merge can change any team's records,
unless the forge enforces CODEOWNERS.
For checks on GitHub, set the variable that .github/workflows/zonegate.yaml names.
`, steps, flag, dir)
	return err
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

func schemaPath(kind string) string { return schemaDir + "/" + kind + ".schema.json" }

// schemaLine tells editors which schema a file follows; toRoot leads from its folder to the repository's.
func schemaLine(toRoot, kind string) string {
	return "# yaml-language-server: $schema=" + toRoot + schemaPath(kind) + "\n"
}

// starterFiles returns a starter repository for GitHub by path, with the zone files in dir.
func starterFiles(dir string) (map[string]string, error) {
	files, _, err := starterFilesFor(codeowners.GitHub, dir)
	return files, err
}

// starterFilesFor is starterFiles for any forge. It also returns the notes on CODEOWNERS.
func starterFilesFor(dialect codeowners.Dialect, dir string) (files map[string]string, notes []string, err error) {
	entries, err := zones.Examples.ReadDir(".")
	if err != nil {
		return nil, nil, err
	}
	files = map[string]string{
		"zonegate.yaml":                   schemaLine("", "config") + starterConfig,
		".gitignore":                      "/dns-out/\n",
		".github/workflows/zonegate.yaml": strings.Replace(starterWorkflow, `"zones"`, strconv.Quote(dir), 1),
	}
	if dialect == codeowners.Gitea {
		files["zonegate.yaml"] = giteaStarter.Replace(files["zonegate.yaml"])
	}
	for kind, schema := range fileSchemas() {
		var text strings.Builder
		if err := writeSchema(&text, schema); err != nil {
			return nil, nil, err
		}
		files[schemaPath(kind)] = text.String()
	}
	var examples []zones.File
	for _, entry := range entries {
		data, err := zones.Examples.ReadFile(entry.Name())
		if err != nil {
			return nil, nil, err
		}
		name := path.Join(dir, entry.Name())
		kind := "team"
		if entry.Name() == "_policy.yaml" {
			kind = "policy"
		}
		files[name] = schemaLine(strings.Repeat("../", 1+strings.Count(dir, "/")), kind) + string(data)
		examples = append(examples, zones.File{Path: name, Data: data})
	}
	estate := zones.Load(dir, examples, nil)
	if estate.Policy == nil {
		return nil, nil, fmt.Errorf("the example policy cannot be read: %v", estate.Problems())
	}
	// The configuration, and whatever else a new repository gains, is the admins' too.
	files["CODEOWNERS"], notes, err = dialect.GenerateWhole(estate.Policy, dir)
	return files, notes, err
}
