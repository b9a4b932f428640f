package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/render/cluster/kubetest"
	"github.com/zonegate/zonegate/zones/record"
)

// asProgram makes the test binary act as zonegate, so that tests can run it as a process and signal it.
const asProgram = "ZONEGATE_TEST_AS_PROGRAM"

var program = flag.String("program", "", "the absolute path of a zonegate binary that the whole-program tests run in the place of this build")

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	kubetest.Main(m)
}

const (
	rigStatus        = "zonegate/prod"
	rigWebhookSecret = "a-webhook-secret"
)

// rig is one installation's surroundings: a repository, a stand-in for GitHub and a real BIND.
type rig struct {
	*testing.T
	dir    string
	repo   *gittest.Repo
	github *githubtest.Server
	bind   *bindtest.Server
	// config is the configuration so far, without stateDir. Its last key is "providers".
	config string
}

func newRig(t *testing.T, bind bindtest.Config) *rig {
	r := &rig{T: t, dir: t.TempDir(), bind: bindtest.StartWith(t, bind)}
	r.repo = value(gittest.Init(filepath.Join(r.dir, "repo.git"), "main"))(t)
	value(r.repo.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"}))(t)
	r.github = githubtest.NewServer(r.repo, githubtest.Options{})
	t.Cleanup(r.github.Close)
	r.config = fmt.Sprintf(`owner: prod
git: {url: %q, interval: 200ms}
forge: {type: github, repository: acme/dns, apiURL: %q, token: {env: FORGE_TOKEN}, webhookSecret: {env: WEBHOOK_SECRET}}
listen: {status: "127.0.0.1:0", webhook: "127.0.0.1:0"}
providers:
  local: {type: rfc2136, server: %q, tsig: {name: %s, secret: {env: TSIG_SECRET}}}
`, r.repo.Path(), r.github.URL, r.bind.Addr, r.bind.KeyName)
	return r
}

func oneZone(name record.Name) bindtest.Config {
	return bindtest.Config{Zones: []bindtest.Zone{{Name: name}}}
}

// value fails the test on an error: value(f())(t).
func value[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// process is a running zonegate.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr string
	exited         chan struct{}
}

// start runs zonegate with the rig's configuration. Processes of one name share a state directory.
func (r *rig) start(name string, args ...string) *process {
	r.Helper()
	config := filepath.Join(r.dir, name+".yaml")
	putFile(r.T, config, r.config+fmt.Sprintf("\nstateDir: %q\n", filepath.Join(r.dir, name)))
	stdout, stderr := value(os.CreateTemp(r.dir, "out"))(r), value(os.CreateTemp(r.dir, "err"))(r)
	defer stdout.Close()
	defer stderr.Close()
	binary := cmp.Or(*program, value(os.Executable())(r))
	p := &process{cmd: exec.Command(binary, args...), stdout: stdout.Name(), stderr: stderr.Name(), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = r.dir, stdout, stderr
	p.cmd.Env = append(os.Environ(), asProgram+"=1", "ZONEGATE_CONFIG="+config, "GORACE=atexit_sleep_ms=0",
		"FORGE_TOKEN="+githubtest.DefaultToken, "WEBHOOK_SECRET="+rigWebhookSecret, "TSIG_SECRET="+r.bind.Secret)
	r.check(p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the exit code is read from ProcessState
	}()
	r.Cleanup(func() {
		p.end(syscall.SIGKILL)
		output := fileText(p.stdout) + fileText(p.stderr)
		for _, unwanted := range []string{githubtest.DefaultToken, rigWebhookSecret, r.bind.Secret, "DATA RACE", "panic:"} {
			if strings.Contains(output, unwanted) {
				r.Errorf("%s printed %q", name, unwanted)
			}
		}
		if r.Failed() {
			r.Logf("output of %s %v:\n%s", name, args, output[max(0, len(output)-6000):])
		}
	})
	return p
}

func (p *process) wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) end(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal) // it may have exited already
	return p.wait()
}

// command runs zonegate to its end, and returns its stdout.
func (r *rig) command(wantExit int, args ...string) string {
	r.Helper()
	p := r.start("command", args...)
	if exit := p.wait(); exit != wantExit {
		r.Fatalf("%v: exit %d, want %d", args, exit, wantExit)
	}
	return fileText(p.stdout)
}

// url waits for one of the process's listeners.
func (r *rig) url(p *process, listener string) string {
	r.Helper()
	var match []string
	r.until("the "+listener+" listener", func() bool {
		match = regexp.MustCompile("listener=" + listener + ` address=(\S+)`).FindStringSubmatch(fileText(p.stderr))
		return match != nil
	})
	return "http://" + match[1]
}

// until waits for a condition. The bound only ends a test that would hang.
func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) answers(name record.Name, typ record.Type, want ...string) bool {
	got, err := r.bind.Query(name, typ)
	return err == nil && slices.Equal(slices.Sorted(slices.Values(got)), want)
}

func (r *rig) untilDNS(name record.Name, typ record.Type, want ...string) {
	r.Helper()
	r.until(fmt.Sprintf("%s %s to be %v", name, typ, want), func() bool { return r.answers(name, typ, want...) })
}

func (r *rig) wantDNS(name record.Name, typ record.Type, want ...string) {
	r.Helper()
	if !r.answers(name, typ, want...) {
		r.Errorf("%s %s is %v, want %v", name, typ, value(r.bind.Query(name, typ))(r), want)
	}
}

// untilComment waits for the pull request's only comment to hold all the parts, and returns it.
func (r *rig) untilComment(number int, parts ...string) (comment githubtest.Comment) {
	r.Helper()
	defer func() {
		if r.Failed() {
			r.Logf("the comment on %d:\n%s", number, comment.Body)
		}
	}()
	r.until(fmt.Sprintf("the comment on %d to hold %q", number, parts), func() bool {
		comments := r.github.Comments(number)
		if len(comments) > 1 {
			r.Fatalf("pull request %d has %d comments", number, len(comments))
		}
		if len(comments) == 1 {
			comment = comments[0]
		}
		return holdsAll(comment.Body, parts)
	})
	return comment
}

func holdsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (r *rig) open(files map[string]string) int {
	r.Helper()
	return value(r.github.OpenPull("Change DNS", files))(r)
}

func (r *rig) merge(number int, style gittest.Style) {
	r.Helper()
	value(r.github.Merge(number, style))(r)
}

// land opens a pull request and merges it at once.
func (r *rig) land(files map[string]string) {
	r.Helper()
	r.merge(r.open(files), gittest.Squash)
}

// teamFile is a file for example.com with one record or other line for each argument.
func teamFile(lines ...string) string {
	return "zones:\n  example.com:\n    records:\n      - " + strings.Join(lines, "\n      - ") + "\n"
}

const rigPolicy = `zones: {example.com: {providers: [local]}}
teams:
  team-a: {names: [example.com], namespaces: [team-a]}
`
