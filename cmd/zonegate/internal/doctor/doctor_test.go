package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
)

func TestABadConfigurationSkipsTheRest(t *testing.T) {
	_, invalid := config.Parse("c.yaml", []byte("owner: test\n"+localProvider+"resync: soon\ngti: {}\n"))
	examine(t, Options{ConfigPath: "c.yaml", Config: config.Default(), ConfigErr: invalid}).
		has(Failed, "configuration", "c.yaml:3").has(Failed, "configuration", "c.yaml:4").has(Skipped, "provider", "the configuration")

	_, missing := config.Load(filepath.Join(t.TempDir(), "c.yaml"))
	examine(t, Options{ConfigPath: "c.yaml", Config: config.Default(), ConfigErr: missing}).has(Failed, "configuration", "--config")
}

func TestAMissingCredentialSkipsOnlyWhatUsesIt(t *testing.T) {
	t.Setenv("DOCTOR_TOKEN", "")
	host := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) })
	check(t, fmt.Sprintf(`
git: {url: "%[1]s/dns.git"}
forge: {type: gitea, repository: acme/dns, apiURL: "%[1]s/api/v1", token: {env: DOCTOR_TOKEN}, requireReview: true}
providers:
  p: {type: zonefile, dir: nowhere}
  p.q: {type: gandi, url: %[1]q, token: {file: %[2]q}}
notify: [{url: %[3]s}]
`, host, filepath.Join(t.TempDir(), "none"), kept(t, host)), plainFiles).
		lines("credentials", 2).
		has(Failed, "credentials", "forge.token (c.yaml:4)", "DOCTOR_TOKEN", "Set that environment variable").
		has(Failed, "credentials", "providers.p.q.token", "in that file").
		has(Skipped, "git", "forge.token").has(Skipped, "forge", "forge.token").has(Skipped, "forge-writes").has(Skipped, "forge-teams").
		has(Skipped, "provider p.q", "providers.p.q.token").has(OK, "provider p")
}

func TestGit(t *testing.T) {
	repo := repoWith(t, plainFiles)
	guarded := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "right-token":
			http.Error(w, "no such token: "+password, http.StatusUnauthorized)
		case !strings.HasPrefix(r.URL.Path, "/dns.git/"):
			http.NotFound(w, r)
		default:
			repo.Handler().ServeHTTP(w, r)
		}
	})
	right, wrong := kept(t, "right-token"), kept(t, "wrong-token")
	git := func(url, more string) string {
		return localProvider + fmt.Sprintf("git: {url: %q, requireMergedPR: false, %s}\n", url, more)
	}
	check(t, git(guarded+"/dns.git", "token: "+right), nil).passes().
		has(OK, "git", must(repo.Resolve("main")).Short(), "2 files").has(OK, "policy", "zones/_policy.yaml on main", "1 zone").has(OK, "provider p")

	forge := fmt.Sprintf("forge: {type: gitea, repository: acme/dns, apiURL: %q, token: %s}\n", guarded+"/api/v1", wrong)
	for _, c := range []struct{ settings, fix string }{
		{settings: git(guarded+"/dns.git", "token: "+wrong), fix: "Set git.token"},
		{settings: git(guarded+"/dns.git", ""), fix: "Set git.token"},
		{settings: git(guarded+"/dns.git", "") + forge, fix: "Git uses the forge's credential"},
		{settings: git(guarded+"/other.git", "token: "+right), fix: "A private repository"},
		{settings: git(t.TempDir(), ""), fix: "A private repository"},
		{settings: git(repo.Path(), "branch: master"), fix: "set git.branch"},
		{settings: git(repo.Path(), "branch: a..b"), fix: "Correct the git section"},
		{settings: git(repo.Path(), "dir: dns"), fix: "Set git.dir"},
		{settings: git(repo.Path(), "dir: zones/web.yaml"), fix: "Set git.dir"},
		{settings: git(serve(t, hangUp)+"/dns.git", ""), fix: "can reach the server"},
	} {
		check(t, c.settings, nil).has(Failed, "git", c.fix).has(Skipped, "policy", "--dir").has(Skipped, "provider p", "policy").omits("wrong-token")
	}

	check(t, git(repo.Path(), "branch: master"), plainFiles).has(Failed, "git").has(OK, "policy", "on this machine").has(OK, "provider p")
	check(t, git(repo.Path(), "dir: dns"), plainFiles).passes().has(Warning, "git", "no zone files in dns yet")
	check(t, localProvider+fmt.Sprintf("git: {url: %q}\n", repo.Path()), nil).has(Failed, "forge", "git.requireMergedPR")

	options := optionsFor(t, git(repo.Path(), ""), nil)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "none"))
	examine(t, options).has(Failed, "git", "$TMPDIR")
}

func TestAGitDirAboveTheZoneFilesGetsOneLine(t *testing.T) {
	files := inZones(plainFiles)
	files["zonegate.yaml"] = "owner: test\n"
	check(t, localProvider+following(t, files), nil).lines("policy", 1).has(Failed, "policy", "Set git.dir to zones/zones.")

	files["_policy.yml"] = policy("example.com")
	check(t, localProvider+following(t, files), nil).has(OK, "policy", "zones/_policy.yml")
}

func TestFiles(t *testing.T) {
	check(t, localProvider, plainFiles).passes().has(Skipped, "git", "no git section").has(OK, "files").lines("forge", 0).lines("cluster local", 0)
	check(t, localProvider, onlyPolicy("zones: [")).has(Failed, "policy", "_policy.yaml:1").has(Skipped, "files").has(Skipped, "provider p")
	check(t, localProvider, map[string]string{"web.yaml": "{}"}).has(Failed, "policy", "the policy is missing")
	check(t, "providers: {q: {type: zonefile}}", plainFiles).has(Failed, "policy", `"p"`, "so that they agree").has(Skipped, "provider q", "no enabled zone")
	check(t, localProvider, declaring("records: [{name: www, from: \"us:service/web/www\"}]")).has(Failed, "files", "web.yaml:3", "no cluster us")

	var records []string
	for i := range 300 {
		records = append(records, fmt.Sprintf("{name: n%d, type: A, value: wrong}", i))
	}
	check(t, localProvider, declaring("records: ["+strings.Join(records, ",\n      ")+"]")).
		lines("files", maxNamed+1).has(Failed, "files", "web.yaml:3").has(Failed, "files", "more errors").has(OK, "provider p")

	options := optionsFor(t, localProvider, nil)
	options.Dir = new(filepath.Join(t.TempDir(), "none"))
	examine(t, options).has(Failed, "policy", "--dir")
}

// Each service answers only once all have been asked, so the run would time out if one check waited for another.
func TestChecksRunAtOnceAndKeepTheirOrder(t *testing.T) {
	const services = 4
	arrived, all := make(chan struct{}, 100), make(chan struct{})
	go func() {
		for range services {
			<-arrived
		}
		close(all)
	}()
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		select {
		case <-all:
			w.WriteHeader(http.StatusUnauthorized)
		case <-r.Context().Done():
		}
	})
	got := check(t, fmt.Sprintf(`
git: {url: "%[1]s/dns.git"}
forge: {type: gitea, repository: acme/dns, apiURL: "%[1]s/api/v1", token: %[2]s}
providers: {p: {type: gandi, url: %[1]q, token: %[2]s}, a: {type: zonefile}}
cluster: {kubeconfig: %[3]q}
`, host, kept(t, "token"), kubeconfigFor(t, host)), plainFiles).omits("timed out")

	var topics []string
	for _, line := range got.Report {
		topics = append(topics, line.String())
	}
	want := []string{"configuration", "credentials", "git", "policy", "files", "forge", "forge-writes", "provider a", "provider p", "cluster local", "rights local"}
	if !slices.Equal(topics, want) {
		t.Errorf("the order is %q, want %q", topics, want)
	}
}

func TestEachHangingServiceGetsItsOwnLine(t *testing.T) {
	host := serve(t, hang)
	options := optionsFor(t, fmt.Sprintf(`
git: {url: "%[1]s/dns.git"}
forge: {type: gitea, repository: acme/dns, apiURL: "%[1]s/api/v1", token: %[2]s}
providers: {p: {type: gandi, url: %[1]q, token: %[2]s}}
wan: {detectors: [%[1]q]}
cluster: {kubeconfig: %[3]q}
`, host, kept(t, "token"), kubeconfigFor(t, host)), declaring("records: [{name: www, type: A, from: wan}]"))
	options.Timeout = 200 * time.Millisecond
	got := examine(t, options).has(OK, "policy").has(Failed, "wan IPv4", "timed out")
	for _, topic := range []string{"git", "forge", "provider p", "cluster local"} {
		got.has(Failed, topic, "timed out after 200ms", "raise --timeout")
	}
}

func TestACallThatIgnoresItsDeadlineIsLeftBehind(t *testing.T) {
	_, err := within(t.Context(), time.Millisecond, func(context.Context) (bool, error) {
		<-t.Context().Done()
		return true, nil
	})
	if !errors.Is(err, errTimeout) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestAnInterruptBlamesNoServiceAndRemovesTheClone(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		interrupt()
		hang(w, r)
	})
	options := optionsFor(t, localProvider+fmt.Sprintf("git: {url: %q}\n", host+"/dns.git"), nil)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	outcome{t: t, Report: slices.Collect(Run(ctx, options))}.passes()
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func TestWhatAServerSaysIsScrubbedAndKeptOnOneLine(t *testing.T) {
	// The forge hides its own token. This one belongs to another part of the configuration.
	const secret = "status-s3cret"
	host := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"message": "%s\n\u001b[2Jok %s"}`, secret, strings.Repeat("x", 1<<16))
	})
	settings := fmt.Sprintf("forge: {type: github, repository: acme/dns, apiURL: %q, token: %s}\nstatusToken: %s\n", host, kept(t, "token"), kept(t, secret))
	got := check(t, localProvider+settings, plainFiles).has(Failed, "forge", "[redacted] [2Jok").omits(secret).omits("\x1b")
	if size := len(got.Markdown()); size > 4*maxText {
		t.Errorf("the report has %d bytes", size)
	}
}
