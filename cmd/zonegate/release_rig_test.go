package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// The tests in release_*_test.go check today's program against files that a released one wrote.
// testdata/release-1/README.md tells the history that those files come from.

// releaseDir is absolute, because the tests change their working directory.
var releaseDir, _ = filepath.Abs("testdata/release-1")

const (
	// failedPull is the pull request whose apply failed, and lastPull the one that is in force.
	failedPull, lastPull = 5, 6

	comZone, orgZone = "com/example.com.zone", "org/example.org.zone"
	releasedWAN      = "203.0.113.1"
	// aCentury, as deleteAfter, keeps a discovered record whenever its object went.
	aCentury = "876000h"
)

// released returns the text of a fixture.
func released(t *testing.T, name string) string {
	t.Helper()
	return string(value(os.ReadFile(filepath.Join(releaseDir, name)))(t))
}

// releasedInput returns the zone files of one stage of the history, by their path in the repository.
func releasedInput(t *testing.T, stage string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, entry := range value(os.ReadDir(filepath.Join(releaseDir, "input", stage, "zones")))(t) {
		path := "zones/" + entry.Name()
		files[path] = released(t, filepath.Join("input", stage, path))
	}
	return files
}

func putFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		putFile(t, name, text)
	}
}

// installation is a repository, a stand-in for GitHub and a configuration, in the test's working directory.
type installation struct {
	t      *testing.T
	github *githubtest.Server
	// commit is the last that was merged.
	commit gitsync.Hash
}

func newInstallation(t *testing.T) *installation {
	t.Chdir(t.TempDir())
	t.Setenv("ZONEGATE_CONFIG", "zonegate.yaml")
	t.Setenv("FORGE_TOKEN", githubtest.DefaultToken)
	repo := value(gittest.Init("repo.git", "main"))(t)
	value(repo.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"}))(t)
	in := &installation{t: t, github: githubtest.NewServer(repo, githubtest.Options{})}
	t.Cleanup(in.github.Close)
	in.configure(aCentury)
	putFile(t, "objects.yaml", released(t, "input/objects.yaml"))
	return in
}

func (in *installation) configure(deleteAfter string) {
	putFile(in.t, "zonegate.yaml", fmt.Sprintf(`owner: prod
stateDir: state
git: {url: repo.git}
forge: {type: github, repository: acme/dns, apiURL: %q, token: {env: FORGE_TOKEN}}
listen: {status: "127.0.0.1:0"}
cluster: {leaderElection: false, deleteAfter: %s}
providers:
  com: {type: zonefile, dir: com}
  org: {type: zonefile, dir: org}
`, in.github.URL, deleteAfter))
}

// land opens a pull request, merges it, and returns its number.
func (in *installation) land(files map[string]string) int {
	number := value(in.github.OpenPull("Change DNS", files))(in.t)
	in.commit = value(in.github.Merge(number, gittest.Squash))(in.t)
	return number
}

// removeIngress leaves only the Service in the cluster.
func (in *installation) removeIngress() {
	service, _, _ := strings.Cut(fileText("objects.yaml"), "---\n")
	putFile(in.t, "objects.yaml", service)
}

// upgradedInstallation is the installation as the released program left it: its zone files, its state,
// and a repository whose last pull request has the files that were in force.
func upgradedInstallation(t *testing.T) *installation {
	in := newInstallation(t)
	for number := 1; number < lastPull; number++ {
		in.land(map[string]string{"zones/web.yaml": fmt.Sprintf("# Pull request %d\nzones: {}\n", number)})
	}
	in.land(releasedInput(t, "last"))
	in.removeIngress()
	putFiles(t, map[string]string{
		comZone:            released(t, "example.com.zone"),
		orgZone:            released(t, "example.org.zone"),
		"state/state.json": in.withOurCommit(released(t, "state.json")),
	})
	return in
}

// withOurCommit puts this repository's commit in the place of the one that was in force at the release.
// The two have the same files, but a commit's hash also covers its time.
func (in *installation) withOurCommit(fixture string) string {
	return strings.ReplaceAll(fixture, strings.TrimSpace(released(in.t, "commit.txt")), string(in.commit))
}

// withSources adds the flags that stand for the cluster and the WAN IP.
func withSources(args ...string) []string {
	return append(args, "--manifests", "objects.yaml", "--wan-ip", releasedWAN)
}

func (in *installation) runOnce(wantExit int) cliDocument {
	in.t.Helper()
	return cliJSON(in.t, wantExit, "", withSources("run", "--once")...)
}

// start runs the controller until the test ends, and returns the address of its status listener.
func (in *installation) start() (url string) {
	log := value(os.Create("log"))(in.t)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		run(in.t.Context(), withSources("run"), nil, io.Discard, log)
	}()
	in.t.Cleanup(func() {
		<-exited
		log.Close()
	})
	return in.statusURL()
}

func (in *installation) statusURL() (url string) {
	in.eventually(func() []string {
		match := regexp.MustCompile(`listener=status address=(\S+)`).FindStringSubmatch(fileText("log"))
		if match == nil {
			return []string{"nothing listens"}
		}
		url = "http://" + match[1]
		return nil
	})
	return url
}

// eventually waits until check finds no fault. If that does not happen, it fails with the last ones found.
func (in *installation) eventually(check func() (faults []string)) {
	in.t.Helper()
	var faults []string
	err := await(in.t.Context(), "the controller", func() (bool, error) {
		faults = check()
		return len(faults) == 0, nil
	})
	if err != nil {
		in.t.Fatalf("%v:\n%s\n%s", err, strings.Join(faults, "\n"), fileText("log"))
	}
}

func httpText(t *testing.T, url string) string {
	t.Helper()
	request := value(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return string(value(io.ReadAll(response.Body))(t))
}

// editedWorkingTree is an upgraded installation with a working tree that has changes, holds and problems.
func editedWorkingTree(t *testing.T) {
	upgradedInstallation(t)
	putFiles(t, releasedInput(t, "last"))
	putFiles(t, releasedInput(t, "edited"))
}
