package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/zones/codeowners"
)

// starterConfig is the sample configuration of a plain init.
func starterConfig(t *testing.T) string { return value(starterFiles("zones"))(t)["zonegate.yaml"] }

// runGit runs the real Git, with no settings of the user's.
func runGit(t *testing.T, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip("git is not installed")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

// inRepository moves the test into a repository whose one commit has the files, and returns its root.
func inRepository(t *testing.T, files map[string]string) string {
	t.Setenv("ZONEGATE_CONFIG", "")
	root := value(filepath.EvalSymlinks(t.TempDir()))(t)
	t.Chdir(root)
	runGit(t, "init")
	for name, text := range files {
		if err := createFile(name, text); err != nil {
			t.Fatal(err)
		}
	}
	runGit(t, "add", "--all")
	runGit(t, "commit", "--allow-empty", "--message", "Start")
	return root
}

// workingFiles returns the files below the working directory, without Git's own.
func workingFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".git/") {
			files[name] = fileText(name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// loadSample loads a sample configuration with all its examples switched on.
func loadSample(t *testing.T, name string, oldNew ...string) (*config.Config, error) {
	text := regexp.MustCompile(`(?m)^#(  |[a-z])`).ReplaceAllString(fileText(name), "$1")
	return config.Parse(name, []byte(replaced(t, text, oldNew...)))
}

func TestInitKnowsEachForge(t *testing.T) {
	workflows := map[string]string{"github": ".github/workflows/zonegate.yaml", "gitea": ".gitea/workflows/zonegate.yaml", "gitlab": ".gitlab/zonegate.yml"}
	for _, forge := range codeowners.Forges() {
		t.Run(forge, func(t *testing.T) {
			inRepository(t, nil)
			cli(t, 0, "", "init", "infra/my dns", "--forge", forge)
			sample := value(loadSample(t, "infra/my dns/zonegate.yaml"))(t)
			if !sample.Forge.RequireReview || sample.Forge.CodeOwners.String() != forge || sample.Git.Dir != "infra/my dns/zones" || sample.Git.Token == nil {
				t.Errorf("the sample has the forge %+v and Git %+v", sample.Forge, sample.Git)
			}
			_, err := loadSample(t, "infra/my dns/zonegate.yaml", "branch: main", "requireMergedPR: false")
			if err == nil || !strings.Contains(err.Error(), "forge.requireReview cannot hold") {
				t.Errorf("with every push applied: got %v", err)
			}

			owners, _ := cli(t, 0, "", "codeowners", "--forge", forge, "--dir", sample.Git.Dir)
			if got := fileText("CODEOWNERS"); got != owners {
				t.Errorf("CODEOWNERS has more or less than the zone files' lines:\n%s", got)
			}
			for other, name := range workflows {
				if (fileText(name) != "") != (other == forge) {
					t.Errorf("%s has:\n%s", name, fileText(name))
				}
			}
			wantText(t, fileText(workflows[forge]), `"infra/my dns/zones"`)

			// A second directory needs lines in the same workflow, which must still be sound with them.
			stdout, _ := cli(t, 0, "", "init", "second", "--forge", forge)
			_, addition, _ := strings.Cut(stdout, "Add these lines to "+workflows[forge]+":\n\n")
			addition, _, _ = strings.Cut(addition, "\n\n")
			wantText(t, addition, `"second/zones"`)
			if err := yaml.Unmarshal([]byte(fileText(workflows[forge])+addition), new(map[string]any)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestInitFindsTheRepositorysRoot(t *testing.T) {
	for name, c := range map[string]struct{ from, folder, owners string }{
		"into a folder":       {from: ".", folder: "infra/dns", owners: "CODEOWNERS"},
		"from a folder":       {from: "infra", folder: "dns", owners: "../CODEOWNERS"},
		"from another folder": {from: "src", folder: "../infra/dns", owners: "../CODEOWNERS"},
		"through a symlink":   {from: "..", folder: "link/dns"},
		"from a symlink":      {from: "../link", folder: "dns", owners: "../CODEOWNERS"},
	} {
		t.Run(name, func(t *testing.T) {
			root := inRepository(t, map[string]string{"infra/main.tf": "x", "src/main.go": "x"})
			if err := os.Symlink(filepath.Join(root, "infra"), "../link"); err != nil {
				t.Fatal(err)
			}
			t.Chdir(filepath.Join(root, c.from))
			if c.owners == "" {
				c.owners = filepath.Join(root, "CODEOWNERS")
			}
			stdout, _ := cli(t, 0, "", "init", c.folder)
			wantText(t, stdout, "created "+c.owners+"\n", "cd "+c.folder+"\n")
			t.Chdir(root)
			wantText(t, fileText("CODEOWNERS"), "\n/infra/dns/zones/team-a.yaml @acme/team-a\n")
			wantText(t, fileText(".github/workflows/zonegate.yaml"), `ZONES_DIR: "infra/dns/zones"`)
			cli(t, 0, "", "validate", "--dir", "infra/dns/zones")
		})
	}
}

func TestInitWritesNothingForAFolderThatIsAFile(t *testing.T) {
	inRepository(t, map[string]string{"notes": "x"})
	for _, folder := range []string{"notes", "notes/dns"} {
		_, stderr := cli(t, 1, "", "init", folder)
		wantText(t, stderr, "cannot use "+folder+": not a directory")
	}
	if files := workingFiles(t); len(files) != 1 {
		t.Errorf("the repository has %v", slices.Sorted(maps.Keys(files)))
	}
}

func TestInitInAWorktree(t *testing.T) {
	root := inRepository(t, nil)
	runGit(t, "remote", "add", "origin", "git@gitlab.com:corp/infra/names.git")
	runGit(t, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	runGit(t, "worktree", "add", "linked")
	t.Chdir("linked")
	cli(t, 0, "", "init", "dns")
	wantText(t, fileText("CODEOWNERS"), "/dns/zones/team-a.yaml")
	wantText(t, fileText(".gitlab-ci.yml"), "local: .gitlab/zonegate.yml")
	wantText(t, fileText("dns/zonegate.yaml"), `{url: "https://gitlab.com/corp/infra/names.git", branch: trunk, dir: dns/zones}`)
	if fileText(filepath.Join(root, "CODEOWNERS")) != "" {
		t.Error("init wrote to the main worktree")
	}
}

func TestInitGivesTheAdminsEverythingOnlyInANewRepository(t *testing.T) {
	for name, c := range map[string]struct {
		prepare    func(t *testing.T)
		folder     string
		everything bool
	}{
		"no commit and no file": {folder: ".", everything: true, prepare: func(*testing.T) {}},
		"a folder of it":        {folder: "dns", prepare: func(*testing.T) {}},
		"a file":                {folder: ".", prepare: func(t *testing.T) { putFile(t, "main.go", "x") }},
		"a commit":              {folder: ".", prepare: func(t *testing.T) { runGit(t, "commit", "--allow-empty", "--message", "Start") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			runGit(t, "init")
			c.prepare(t)
			cli(t, 0, "", "init", c.folder)
			if got := fileText("CODEOWNERS"); strings.HasPrefix(got, "* @acme/platform\n") != c.everything || got == "" {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func TestInitPrintsWhatToAddToEachCodeOwners(t *testing.T) {
	for _, forge := range codeowners.Forges() {
		for _, location := range value(codeowners.DialectOf(forge))(t).Locations() {
			t.Run(forge+" "+location, func(t *testing.T) {
				inRepository(t, map[string]string{location: "* @someone\n"})
				stdout, _ := cli(t, 0, "", "init", "dns", "--forge", forge)
				lines, _ := cli(t, 0, "", "codeowners", "--forge", forge, "--dir", "dns/zones")
				wantText(t, stdout, "Add these lines to "+location+":\n\n"+lines)
				for name, text := range workingFiles(t) {
					if filepath.Base(name) == "CODEOWNERS" && text != "* @someone\n" {
						t.Errorf("%s was written", name)
					}
				}

				putFile(t, location, "* @someone\n"+lines)
				before := workingFiles(t)
				stdout, _ = cli(t, 0, "", "init", "dns", "--forge", forge)
				wantNoText(t, stdout, "created", "Add these")
				if !maps.Equal(before, workingFiles(t)) {
					t.Error("a second init changed a file")
				}
			})
		}
	}
}

func TestInitLeavesTheRepositorysOwnCIAlone(t *testing.T) {
	own := map[string]string{".gitlab-ci.yml": "build: {script: make}\n", ".gitignore": "/bin/\n", ".github/workflows/build.yaml": "name: Build\n"}
	inRepository(t, own)
	stdout, _ := cli(t, 0, "", "init", "--forge", "gitlab")
	wantText(t, stdout, "to .gitlab-ci.yml:\n", "\ninclude:\n  - local: .gitlab/zonegate.yml\n", "to .gitignore:\n\n/dns-out/\n")

	stdout, _ = cli(t, 0, "", "init", "--forge", "gitea")
	wantText(t, stdout, "created .github/workflows/zonegate.yaml")
	if _, err := os.Stat(".gitea"); err == nil {
		t.Error("Gitea's own folder was made, which turns off the workflows in GitHub's")
	}
	for name, text := range own {
		if fileText(name) != text {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestInitPrintsAWholeJobForSomeoneElsesWorkflow(t *testing.T) {
	const name, own = ".github/workflows/zonegate.yaml", "on: push\njobs:\n  lint: {runs-on: ubuntu-latest, steps: [{run: make}]}\n"
	inRepository(t, map[string]string{name: own})
	stdout, _ := cli(t, 0, "", "init")
	_, addition, _ := strings.Cut(stdout, "Add these lines to "+name+":\n\n")
	addition, _, _ = strings.Cut(addition, "\n\n")
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(own+addition), &workflow); err != nil {
		t.Fatal(err)
	}
	wantText(t, fmt.Sprint(workflow.Jobs["validate"]), "go build", "validate --dir")

	putFile(t, name, own+addition)
	stdout, _ = cli(t, 0, "", "init")
	wantNoText(t, stdout, "Add these")
}

func TestAPathAsAnArgumentPointsToTheFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	cli(t, 0, "", "init")
	for _, command := range []string{"apply", "audit", "codeowners", "doctor", "plan", "run", "validate"} {
		_, stderr := cli(t, 1, "", command, "zones")
		wantText(t, stderr, command+` takes no argument, but got "zones"`, "--dir", "--config")
	}
}

func TestASecondInitHasNothingToAdd(t *testing.T) {
	for _, forge := range codeowners.Forges() {
		t.Run(forge, func(t *testing.T) {
			t.Chdir(t.TempDir())
			cli(t, 0, "", "init", "--forge", forge)
			runGit(t, "init")
			stdout, _ := cli(t, 0, "", "init", "--forge", forge)
			wantNoText(t, stdout, "created", "Add these")
		})
	}
}

func TestInitStaysInAFolderThatTheRepositoryIgnores(t *testing.T) {
	for ignored, owners := range map[string]string{
		"*\n!.gitignore\n":  "work/dns/CODEOWNERS",
		"\ufeff/work/\r\n":  "work/dns/CODEOWNERS",
		"/work/\n":          "work/dns/CODEOWNERS",
		"dns\n":             "work/dns/CODEOWNERS",
		"/dns\n# work\n":    "CODEOWNERS",
		"/*\n!/work\n":      "CODEOWNERS",
		"*\n!*/\n!*.yaml\n": "CODEOWNERS",
	} {
		t.Run(ignored, func(t *testing.T) {
			inRepository(t, map[string]string{".gitignore": ignored})
			stdout, _ := cli(t, 0, "", "init", "work/dns")
			wantText(t, stdout, "created "+owners+"\n")
		})
	}
}

func TestInitTakesTheOwnersFromAnExistingPolicy(t *testing.T) {
	inRepository(t, map[string]string{"zones/_policy.yaml": reviewedPolicy})
	stdout, _ := cli(t, 0, "", "init")
	wantText(t, stdout, "Next:\n  zonegate validate\n")
	wantText(t, fileText("CODEOWNERS"), "/zones/team-b.yaml @bob\n")
	wantNoText(t, fileText("CODEOWNERS"), "@acme")

	inRepository(t, map[string]string{"zones/_policy.yaml": "zones: ["})
	_, stderr := cli(t, 0, "", "init")
	wantText(t, stderr, "zones has no usable policy")
	wantNoText(t, fileText("CODEOWNERS"), "@")
}

func TestInitForOnePerson(t *testing.T) {
	for _, forge := range codeowners.Forges() {
		t.Run(forge, func(t *testing.T) {
			t.Setenv("ZONEGATE_CONFIG", "")
			t.Chdir(t.TempDir())
			if _, stderr := cli(t, 0, "", "init", "--solo", "--forge", forge); stderr != "" {
				t.Errorf("init warned: %s", stderr)
			}
			for name, text := range workingFiles(t) {
				if !strings.HasPrefix(name, schemaDir) {
					wantNoText(t, name+"\n"+text, "CODEOWNERS", "reviewers", "admins", "requireReview")
				}
			}
			if value(loadSample(t, "zonegate.yaml"))(t).Forge.RequireReview {
				t.Error("reviews are required")
			}
			for _, args := range [][]string{{"validate"}, {"validate", "--config", "zonegate.yaml"}, {"apply", "--yes"}} {
				if problems := cliJSON(t, 0, "", args...).Problems; len(problems) > 0 {
					t.Errorf("%v: %v", args, problems)
				}
			}
			wantText(t, fileText(starterZone), "192.0.2.1")
		})
	}
}

func TestInitReadsOnlyAPlainOrigin(t *testing.T) {
	const sample = "{type: github, repository: acme/dns,"
	for _, c := range []struct{ origin, forge, want string }{
		{origin: "https://github.com/corp/names", want: "{type: github, repository: corp/names,"},
		{origin: "https://user:s3cret@GitHub.com/corp/names.git/", want: `{url: "https://github.com/corp/names.git",`},
		{origin: "https://s3cret@gitlab.com/corp/a/names.git", want: "{type: gitlab, repository: corp/a/names,"},
		{origin: "s3cret@github.com:corp/names.git", want: "{type: github, repository: corp/names,"},
		{origin: "ssh://git@gitea.com:22/corp/names.git", want: `{type: gitea, apiURL: "https://gitea.com/api/v1", repository: corp/names,`},
		{origin: "http://u:s3cret@nas.test:3000/corp/names.git", forge: "gitea", want: `apiURL: "http://nas.test:3000/api/v1", repository: corp/names,`},
		{origin: "https://git.corp.test/corp/names.git", forge: "gitlab", want: `apiURL: "https://git.corp.test/api/v4", repository: corp/names,`},
		{origin: "https://git.corp.test/corp/names.git", forge: "github", want: `apiURL: "https://git.corp.test/api/v3", repository: corp/names,`},
		{origin: "https://git.corp.test/corp/names.git", want: sample},
		{origin: "https://gitlab.com/corp/names.git", forge: "github", want: sample},
		{origin: "https://git.corp.test/prefix/corp/names.git", forge: "github", want: sample},
		{origin: "work-alias:corp/names.git", forge: "github", want: sample},
		{origin: "https://github.com/corp/names.git?token=s3cret", want: sample},
		{origin: "https://github.com/corp/names.git#s3cret", want: sample},
		{origin: "https://s3cret:12/34@github.com/corp/names.git", forge: "github", want: sample},
		{origin: "https://user:s3cret/@github.com/corp/names.git", want: sample},
		{origin: "https://%s3cret", want: sample},
		{origin: "/srv/git/names.git", want: sample},
	} {
		t.Run(c.origin+" "+c.forge, func(t *testing.T) {
			t.Chdir(t.TempDir())
			runGit(t, "init")
			runGit(t, "remote", "add", "origin", c.origin)
			args := []string{"init"}
			if c.forge != "" {
				args = append(args, "--forge", c.forge)
			}
			stdout, stderr := cli(t, 0, "", args...)
			wantText(t, fileText("zonegate.yaml"), c.want)
			value(loadSample(t, "zonegate.yaml"))(t)
			wantNoText(t, stdout+stderr, "s3cret")
			for _, text := range workingFiles(t) {
				wantNoText(t, text, "s3cret")
			}
		})
	}
}
