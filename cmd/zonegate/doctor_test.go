package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gofrs/flock"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/doctor"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
)

func TestDoctorInANewFolder(t *testing.T) {
	inStarter(t)
	stdout, _ := cli(t, 0, "", "doctor")
	wantText(t, stdout, "warning  configuration", "         fix: Name your configuration", "read example.com", "\nNo check failed (")
	stdout, _ = cli(t, 1, "", "doctor", "--config", "zonegate.yaml", "--dir", "nowhere", "-o", "markdown")
	wantText(t, stdout, "1 check failed (", "```text\nok       configuration", "failed   policy")
	_, stderr := cli(t, 1, "", "doctor", "--timeout", "0s")
	wantText(t, stderr, "--timeout must be more than zero")

	putFile(t, "c.yaml", "owner: o\nproviders: {local: {type: pihole, url: \"http://127.0.0.1:1\", password: {file: none}}}\n")
	stdout, _ = cli(t, 1, "", "doctor", "--config", "c.yaml", "-o", "json")
	var doc struct {
		Failed bool
		Checks []doctor.Line
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		t.Fatal(err)
	}
	sharedAtAResolver := func(line doctor.Line) bool { return line.Check == doctor.Policy && line.Status == doctor.Failed }
	if !doc.Failed || !slices.ContainsFunc(doc.Checks, sharedAtAResolver) {
		t.Errorf("the policy did not fail:\n%s", stdout)
	}
	wantText(t, stdout, `"check": "provider"`, `"subject": "local"`, `"status": "skipped"`)
}

// That is what "zonegate doctor | head -1" does to it.
func TestDoctorRemovesItsCloneIfNobodyReads(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "c.yaml", "owner: o\ngit: {url: repo.git}\nproviders: {local: {type: zonefile}}\n")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	temporary := t.TempDir()
	cmd := exec.Command(self, "doctor", "--config", "c.yaml")
	cmd.Env, cmd.Stdout = append(os.Environ(), asProgram+"=1", "TMPDIR="+temporary), writer
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want exit code 1", err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

// folderState returns the size and the time of the last change of everything in a folder.
func folderState(t *testing.T, dir string) map[string]string {
	t.Helper()
	state := map[string]string{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			state[path] = fmt.Sprint(info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// A controller has left its clone and its state, and holds their lock. It has a merge to apply at three providers, and a
// pull request to comment on. The cluster has a test of its own in package doctor.
func TestDoctorWritesNothingBesideAController(t *testing.T) {
	bind := bindtest.Start(t, "example.com")
	gandi := ganditest.NewServer(ganditest.Options{Token: "gandi-token", Zones: []string{"example.com"}})
	defer gandi.Close()
	t.Chdir(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	repo, err := gittest.Init("repo.git", "main")
	must(err)
	commit := func(address string) {
		_, err := repo.Commit("main", "", "Change", map[string]string{
			"zones/_policy.yaml": "zones: {example.com: {providers: [bind, file, gandi]}}\nteams: {web: {names: [example.com]}}\n",
			"zones/web.yaml":     "zones: {example.com: {records: [{name: www, type: A, value: " + address + "}]}}\n",
		})
		must(err)
	}
	github := githubtest.NewServer(repo, githubtest.Options{})
	defer github.Close()
	t.Setenv("GITHUB_TOKEN", githubtest.DefaultToken)
	t.Setenv("GANDI_TOKEN", "gandi-token")
	t.Setenv("TSIG", bind.Secret)
	t.Setenv("ZONEGATE_CONFIG", "c.yaml")
	putFile(t, "c.yaml", fmt.Sprintf(`owner: o
stateDir: state
git: {url: repo.git, requireMergedPR: false}
forge: {type: github, repository: acme/dns, apiURL: %q, token: {env: GITHUB_TOKEN}}
providers:
  bind: {type: rfc2136, server: %q, tsig: {name: %s, secret: {env: TSIG}}}
  file: {type: zonefile}
  gandi: {type: gandi, url: %q, token: {env: GANDI_TOKEN}}
`, github.URL, bind.Addr, bind.KeyName, gandi.URL))
	commit("192.0.2.1")
	cli(t, 0, "", "run", "--once")
	commit("192.0.2.2")
	_, err = github.OpenPull("Empty", map[string]string{"zones/web.yaml": "{}\n"})
	must(err)
	lock := flock.New(filepath.Join("state", "lock"))
	must(lock.Lock())
	defer lock.Close()
	temporary := t.TempDir()
	for _, variable := range []string{"TMPDIR", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, temporary)
	}
	writes := func() string {
		soa, err := bind.Query("example.com", "SOA")
		must(err)
		return fmt.Sprintf("%d at GitHub, %d at Gandi, and BIND has %s", github.Counts().Writes, len(gandi.Writes()), soa)
	}

	writesBefore, filesBefore := writes(), folderState(t, ".")
	stdout, _ := cli(t, 0, "", "doctor")
	wantText(t, stdout, "ok       git ", "ok       forge ", "ok       provider bind", "ok       provider file", "ok       provider gandi")
	if got := writes(); got != writesBefore {
		t.Errorf("the writes are %s, and were %s", got, writesBefore)
	}
	if !maps.Equal(folderState(t, "."), filesBefore) {
		t.Error("the state, the clone, the repository or a zone file has changed")
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}
