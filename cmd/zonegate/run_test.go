package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// inClone moves the test into a folder with a starter repository, repo.git, and configures it with the given text.
func inClone(t *testing.T, settings func(*gittest.Repo) string) *gittest.Repo {
	t.Chdir(t.TempDir())
	repo, err := gittest.Init("repo.git", "main")
	if err != nil {
		t.Fatal(err)
	}
	files, err := starterFiles("zones")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := repo.Commit("main", "", "Start", files); err != nil {
		t.Fatal(err)
	}
	putFile(t, "c.yaml", "owner: o\nproviders: {local: {type: zonefile}}\nstateDir: state\n"+settings(repo))
	t.Setenv("ZONEGATE_CONFIG", "c.yaml")
	return repo
}

const everyPush = "git: {url: repo.git, requireMergedPR: false}\n"

func TestRunSaysWhatItLacks(t *testing.T) {
	for settings, want := range map[string]string{"": "needs a repository", "git: {url: repo.git}": "needs a forge"} {
		inClone(t, func(*gittest.Repo) string { return settings })
		_, stderr := cli(t, 1, "", "run")
		wantText(t, stderr, want)
	}
}

func TestRunOnceListensOnNothing(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	repo := inClone(t, func(*gittest.Repo) string { return everyPush + fmt.Sprintf("listen: {status: %q}", taken.Addr()) })
	_, stderr := cli(t, 1, "", "run")
	wantText(t, stderr, "listen.status")

	putFile(t, "objects.yaml", demoCluster)
	if doc := cliJSON(t, 0, "", "run", "--once", "--wan-ip", "203.0.113.2", "--manifests", "objects.yaml"); len(doc.Teams) != 2 || len(doc.Changes) == 0 {
		t.Errorf("got %+v", doc)
	}
	wantText(t, fileText(starterZone), "203.0.113.2", "192.0.2.80", "192.0.2.81")
	cli(t, 1, "", "run", "--once", "--dir", "absent")

	if _, err := repo.Commit("main", "", "Break", map[string]string{"zones/team-a.yaml": "zonez: {}"}); err != nil {
		t.Fatal(err)
	}
	stdout, _ := cli(t, 1, "", "run", "--once")
	wantText(t, stdout, "zones/team-a.yaml:1")
}

func TestRunOnceFailsWithoutItsRepository(t *testing.T) {
	inClone(t, func(*gittest.Repo) string { return strings.Replace(everyPush, "repo.git", "absent.git", 1) })
	if doc := cliJSON(t, 1, "", "run", "--once"); len(doc.Problems) == 0 || doc.Problems[0].Code != "git-unavailable" {
		t.Errorf("got %+v", doc)
	}
}

func TestRunListeners(t *testing.T) {
	for _, secret := range []string{"", ", webhookSecret: {env: FORGE_TOKEN}"} {
		t.Setenv("FORGE_TOKEN", githubtest.DefaultToken)
		inClone(t, func(repo *gittest.Repo) string {
			server := githubtest.NewServer(repo, githubtest.Options{})
			t.Cleanup(server.Close)
			return everyPush + "listen: {status: '127.0.0.1:0', webhook: '127.0.0.1:0'}\n" +
				fmt.Sprintf("forge: {type: github, repository: acme/dns, apiURL: %q, token: {env: FORGE_TOKEN}%s}", server.URL, secret)
		})
		log, err := os.Create("log")
		if err != nil {
			t.Fatal(err)
		}
		defer log.Close()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		exit := make(chan int, 1)
		go func() { exit <- run(ctx, []string{"run"}, nil, io.Discard, log) }()

		address := func(listener string) string {
			if match := regexp.MustCompile("listener=" + listener + ` address=(\S+)`).FindStringSubmatch(fileText("log")); match != nil {
				return match[1]
			}
			return ""
		}
		// status is 0 if nothing answers.
		status := func(method, listener, path string) int {
			if address(listener) == "" {
				return 0
			}
			request, _ := http.NewRequestWithContext(t.Context(), method, "http://"+address(listener)+path, nil)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return 0
			}
			response.Body.Close()
			return response.StatusCode
		}
		if err := await(ctx, "readiness and the zone", func() (bool, error) {
			return status("GET", "status", "/readyz") == 200 && fileText(starterZone) != "", nil
		}); err != nil {
			t.Fatalf("%v\n%s", err, fileText("log"))
		}
		wants := map[string]int{"GET status /healthz": 200, "GET status /metrics": 200, "POST status /webhook": 404, "POST webhook /webhook": 0}
		if secret != "" {
			wants["POST webhook /webhook"], wants["GET webhook /webhook"], wants["GET webhook /metrics"] = 401, 405, 404
		}
		for request, want := range wants {
			if words := strings.Fields(request); status(words[0], words[1], words[2]) != want {
				t.Errorf("%s: got %d, want %d", request, status(words[0], words[1], words[2]), want)
			}
		}
		stop()
		if code := <-exit; code != 0 || status("GET", "status", "/healthz") != 0 {
			t.Errorf("exit %d, or still listening\n%s", code, fileText("log"))
		}
	}
}

func TestNotReady(t *testing.T) {
	answer := httptest.NewRecorder()
	statusHandler(func() bool { return false }, http.NotFoundHandler(), http.NotFoundHandler(), http.NotFoundHandler()).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	if answer.Code != http.StatusServiceUnavailable {
		t.Errorf("got %d", answer.Code)
	}
}

func TestDemo(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	for _, name := range []string{"HOME", "TMPDIR", "XDG_CACHE_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("ZONEGATE_CONFIG", "absent.yaml")
	stdout, stderr := cli(t, 0, "", "demo")
	wantText(t, stdout, "stand-ins", "| +", "(no record)", demoSecondIP)
	if stderr != "" {
		t.Errorf("stderr: %s", stderr)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out bytes.Buffer
	if code := run(ctx, []string{"demo"}, nil, &out, io.Discard); code != 1 || strings.Contains(out.String(), "DNS follows") {
		t.Errorf("with no controller running, exit %d:\n%s", code, &out)
	}
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
