package main

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
)

// starterTemplates use [[ and ]], because workflows have a use of their own for braces.
//
//go:embed starter/zonegate.yaml starter/actions.yaml starter/gitlab-ci.yaml
var starterTemplates embed.FS

//go:embed starter/solo/*.yaml
var soloExamples embed.FS

const (
	// schemaDir is hidden, so it is never read as a team's folder.
	schemaDir = ".zonegate"

	githubWorkflows = ".github/workflows"
	giteaWorkflows  = ".gitea/workflows"
	gitlabJob       = ".gitlab/zonegate.yml"
)

// starter says which files to start with. Its paths have slashes.
type starter struct {
	forge codeowners.Dialect
	// solo chooses the form for one person.
	solo bool
	// folder leads from the repository's root to the configuration's folder, and dir from there to the zones directory.
	folder, dir string
	// dedicated gives the admins every file of the repository that is not a team's.
	dedicated bool
	origin    *remote
	// policy names the owners. If it is nil, the example's policy does.
	policy *zones.Policy
	// existing has the files that are in the repository already.
	existing fs.FS
}

// starterFile is one file to write, at a path from the repository's root.
type starterFile struct {
	path, text string
	// addition has the lines that a file which is already at that path needs, if any.
	addition string
}

// starterFiles returns a new repository for GitHub by path, with the zone files in dir.
func starterFiles(dir string) (map[string]string, error) {
	files, _, err := starter{folder: ".", dir: dir, dedicated: true, existing: embed.FS{}}.files()
	texts := map[string]string{}
	for _, file := range files {
		texts[file.path] = file.text
	}
	return texts, err
}

func (s starter) exists(name string) bool {
	_, err := fs.Lstat(s.existing, name)
	return err == nil
}

// zonesDir is the zones directory from the repository's root.
func (s starter) zonesDir() string { return path.Join(s.folder, s.dir) }

// files returns the files in the order of their paths, and the notes on CODEOWNERS.
func (s starter) files() (files []starterFile, notes []string, err error) {
	for _, part := range []func() ([]starterFile, error){s.configuration, s.schemas, s.examples, s.workflow} {
		more, err := part()
		if err != nil {
			return nil, nil, err
		}
		files = append(files, more...)
	}
	if !s.solo {
		var owners starterFile
		owners, notes, err = s.codeOwners()
		if err != nil {
			return nil, nil, err
		}
		files = append(files, owners)
	}
	slices.SortFunc(files, func(a, b starterFile) int { return strings.Compare(a.path, b.path) })
	return files, notes, nil
}

// configuration returns the sample configuration, and the .gitignore for what its provider writes.
func (s starter) configuration() ([]starterFile, error) {
	forge := starterForges[s.forge]
	server, repository := locate(s.forge, s.origin)
	sample := struct {
		URL, Branch, Dir, Forge, APIURL, Repository, TokenVariable string
		Solo                                                       bool
	}{
		URL:           server + "/" + repository + ".git",
		Branch:        "main",
		Dir:           s.zonesDir(),
		Forge:         s.forge.String(),
		Repository:    repository,
		TokenVariable: forge.tokenVariable,
		Solo:          s.solo,
	}
	if s.origin != nil {
		sample.Branch = cmp.Or(s.origin.branch, sample.Branch)
	}
	if !forge.defaultAPI || server != "https://"+forge.publicHost {
		sample.APIURL = server + forge.apiPath
	}
	text, err := fillTemplate("zonegate.yaml", sample)
	const ignored = "/dns-out/\n"
	return []starterFile{
		{path: path.Join(s.folder, "zonegate.yaml"), text: schemaLine("", "config") + text},
		{path: path.Join(s.folder, ".gitignore"), text: ignored, addition: ignored},
	}, err
}

func (s starter) schemas() ([]starterFile, error) {
	var files []starterFile
	for kind, schema := range fileSchemas() {
		var text strings.Builder
		if err := writeSchema(&text, schema); err != nil {
			return nil, err
		}
		files = append(files, starterFile{path: path.Join(s.folder, schemaPath(kind)), text: text.String()})
	}
	return files, nil
}

func schemaPath(kind string) string { return schemaDir + "/" + kind + ".schema.json" }

// schemaLine tells editors which schema a file follows; toFolder leads from the file's folder to the configuration's.
func schemaLine(toFolder, kind string) string {
	return "# yaml-language-server: $schema=" + toFolder + schemaPath(kind) + "\n"
}

func (s starter) examples() ([]starterFile, error) {
	source, pattern := zones.Examples, "*.yaml"
	if s.solo {
		source, pattern = soloExamples, "starter/solo/*.yaml"
	}
	names, err := fs.Glob(source, pattern)
	if err != nil {
		return nil, err
	}
	var files []starterFile
	for _, name := range names {
		data, err := source.ReadFile(name)
		if err != nil {
			return nil, err
		}
		kind := "team"
		if path.Base(name) == "_policy.yaml" {
			kind = "policy"
		}
		header := schemaLine(strings.Repeat("../", 1+strings.Count(s.dir, "/")), kind)
		files = append(files, starterFile{path: path.Join(s.zonesDir(), path.Base(name)), text: header + string(data)})
	}
	return files, nil
}

func (s starter) workflowPath() string {
	switch {
	case s.forge == codeowners.GitLab:
		return gitlabJob
	// Gitea runs the workflows in GitHub's folder only while its own folder is missing. Making that would turn them off.
	case s.forge == codeowners.Gitea && (s.exists(giteaWorkflows) || !s.exists(githubWorkflows)):
		return giteaWorkflows + "/zonegate.yaml"
	}
	return githubWorkflows + "/zonegate.yaml"
}

// workflow returns the files that run validate in the forge's CI.
//
// Each template has two named parts. A workflow that init wrote for another zones directory builds Zonegate already, so it
// needs only the part "check". Any other file of that name needs the part "job".
func (s starter) workflow() ([]starterFile, error) {
	name := "actions.yaml"
	var files []starterFile
	if s.forge == codeowners.GitLab {
		name = "gitlab-ci.yaml"
		const include = "include:\n  - local: " + gitlabJob + "\n"
		const advice = "# If the file has an include list already, add only the entry to it.\n"
		files = append(files, starterFile{path: ".gitlab-ci.yml", text: include, addition: advice + include})
	}
	text, err := fillTemplate(name, s.zonesDir())
	if err != nil {
		return nil, err
	}
	part := "job"
	if old, _ := fs.ReadFile(s.existing, s.workflowPath()); strings.Contains(string(old), `validate --dir "$ZONES_DIR"`) {
		part = "check"
	}
	addition, err := fillTemplate(name+" "+part, s.zonesDir())
	return append(files, starterFile{path: s.workflowPath(), text: text, addition: addition}), err
}

// codeOwners returns the file that the forge reads if there is one, since a second file would hide it or be hidden by it.
func (s starter) codeOwners() (file starterFile, notes []string, err error) {
	file.path = "CODEOWNERS"
	locations := s.forge.Locations()
	if found := slices.IndexFunc(locations, s.exists); found >= 0 {
		file.path = locations[found]
	}
	policy, err := s.ownersPolicy()
	if err != nil {
		return starterFile{}, nil, err
	}
	file.addition, notes, err = s.forge.Generate(policy, s.zonesDir())
	file.text = file.addition
	if err == nil && s.dedicated {
		file.text, notes, err = s.forge.GenerateWhole(policy, s.zonesDir())
	}
	return file, notes, err
}

func (s starter) ownersPolicy() (*zones.Policy, error) {
	if s.policy != nil {
		return s.policy, nil
	}
	const name = "_policy.yaml"
	data, err := zones.Examples.ReadFile(name)
	estate := zones.Load("zones", []zones.File{{Path: "zones/" + name, Data: data, Err: err}}, nil)
	if estate.Policy == nil {
		return nil, fmt.Errorf("the example policy cannot be read: %v", estate.Problems())
	}
	return estate.Policy, nil
}

func fillTemplate(name string, data any) (string, error) {
	templates, err := template.New("").Delims("[[", "]]").Funcs(template.FuncMap{"yaml": yamlWord}).ParseFS(starterTemplates, "starter/*.yaml")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = templates.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

var plainYAML = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// yamlWord quotes text, unless it is plain even between braces.
func yamlWord(text string) string {
	if plainYAML.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
