package config

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const minimal = "owner: prod\nproviders: {}\n"

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("c.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return c
}

func TestDefaults(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "")
	c := mustParse(t, minimal)
	if c.Git != nil || c.Forge != nil || c.WAN != nil || c.Cluster != nil || c.StatusToken != nil {
		t.Errorf("absent sections are not nil: %+v", c)
	}
	c = mustParse(t, minimal+"git: {url: repo}\nwan: {detectors: 'stun:192.0.2.1:3478'}\ncluster: {}")
	got := fmt.Sprintln(c.Git.Branch, c.Git.Dir, c.Git.Interval, c.Git.RequireMergedPR, c.WAN.Interval, *c.Cluster, c.Resync, c.Listen, c.Log)
	if want := "main zones 30s true 1m0s {local  zonegate 2m0s true} 5m0s {:8080 :8081} {false INFO}\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestValuesAreKept(t *testing.T) {
	c := mustParse(t, minimal+`
git: {url: "ssh://git@h/r", branch: b, dir: ./x/y/, interval: 1s, requireMergedPR: false, username: u, knownHosts: k, sshKey: {env: K}}
forge: {type: github, repository: a/b, app: {id: 1, privateKey: {env: K}}, forkPlans: true, webhookSecret: {env: W}}
cluster: {kubeconfig: kc, namespace: ns, deleteAfter: 0, leaderElection: false}
resync: 1h
listen: {status: "[::1]:0", webhook: ""}
log: {format: json, level: debug}`)
	g := c.Git
	got := fmt.Sprintln(g.URL, g.Branch, g.Dir, g.Interval, g.RequireMergedPR, g.Username, g.KnownHosts, g.SSHKey != nil,
		c.Forge.ForkPlans, c.Forge.Webhook != nil, *c.Cluster, c.Resync, c.Listen, c.Log)
	if want := "ssh://git@h/r b x/y 1s false u k true true true {local kc ns 0s false} 1h0m0s {[::1]:0 } {true DEBUG}\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestAllErrorsComeAtOnce(t *testing.T) {
	lines := []struct{ text, want string }{
		{"owner: two words", "owner: use up to 63"},
		{"resinc: 5m", `did you mean "resync"`},
		{"resync: 300", "with its unit"},
		{"git: {url: r, interval: 0s}", "more than zero"},
		{"forge: {type: github, repository: a/b}", `one of "token" and "app"`},
		{"wan: {detectors: ['https://a.example'], quorum: 2}", "quorum"},
		{"listen: {status: 8080}", `":8080"`},
		{"log: {level: loud}", "unknown log.level"},
		{"providers:", ""},
		{"  a: {type: gandy}", `did you mean "gandi"`},
		{"  b: {type: zonefile, server: x}", `unknown key "server" in providers.b`},
		{"  c: {type: gandi}", `"token" is missing`},
		{"  d: {type: rfc2136, server: h, tsig: {name: k, algorithm: rot13, secret: {env: S}}}", "algorithm"},
		{"  e: {dir: x}", `"type" is missing`},
		{"  e: {type: zonefile}", "given twice"},
	}
	var text string
	for _, line := range lines {
		text += line.text + "\n"
	}
	_, err := Parse("c.yaml", []byte(text))
	var problems Problems
	if !errors.As(err, &problems) || len(problems) != len(lines)-1 {
		t.Fatalf("want %d problems, got %v", len(lines)-1, err)
	}
	for _, p := range problems {
		if want := lines[p.Line-1].want; p.File != "c.yaml" || want == "" || !strings.Contains(p.Message, want) {
			t.Errorf("got %v, want %q", p, want)
		}
	}
}

func TestRefused(t *testing.T) {
	for _, text := range []string{"", "[]", "providers: {}", "owner: a", minimal + "git: {url: r, dir: ../x}", minimal + "git:",
		minimal + "wan: {detectors: []}", minimal + "wan: {detectors: 'https://a.example', quorum: 0}", minimal + "resync: -1s",
		minimal + "forge: {type: github, repository: nope, token: {env: T}}"} {
		if _, err := Parse("c.yaml", []byte(text)); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func TestMisplacedCredentialIsNotShown(t *testing.T) {
	for _, git := range []string{
		"{url: r, token: hunter2}", "{url: r, token: {hunter2}}", "{url: r, token: [hunter2]}", "{url: r, token:hunter2}",
		"{url: r, token: {value: hunter2}}", "{url: r, token: {env: hunter2+=}}", "{url: r, token: *hunter2}",
		"{url: r, token: !hunter2 x}", "{url: r, token: @hunter2}", "{url: r, token: {env: A, file: hunter2}}",
		"{url: 'https://me:hunter2@h/r'}", "{url: 'https://hunter2@h/r'}", "{url: 'https://me:hunter2%zz@h/r'}",
	} {
		if _, err := Parse("c.yaml", []byte(minimal+"git: "+git)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", git, err)
		}
	}
	_, err := mustParse(t, minimal+"git: {url: r, token: {env: ghp_hunter2}}").Git.Token(t.Context())
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "c.yaml:3") {
		t.Errorf("got %v", err)
	}
}

func TestATildeInACredentialsPathIsExplained(t *testing.T) {
	_, err := mustParse(t, minimal+"git: {url: r, token: {file: ~/tokens/git}}").Git.Token(t.Context())
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), `"~" is not expanded`) {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsRotateAndAreRedacted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	c := mustParse(t, minimal+fmt.Sprintf("git: {url: r, token: {file: %q}}\nlog: {format: json}", path))
	if _, err := c.Git.Token(t.Context()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	values := []string{"first", "first+\"second\"="}
	for _, value := range values {
		if err := os.WriteFile(path, []byte(" "+value+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := c.Git.Token(t.Context()); got != value || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, value)
		}
	}
	var log bytes.Buffer
	c.Logger(&log).With("old", values[0]).Info("sent "+values[1], "err", fmt.Errorf("got %q", values[1]),
		slog.Group("g", "url", url.QueryEscape(values[1]), "wait", time.Second))
	if got := log.String(); strings.Contains(got, "first") || strings.Contains(got, "second") || strings.Count(got, "[redacted]") != 4 {
		t.Errorf("log: %s", got)
	}
}

func TestForgeTokenStaysOnItsHost(t *testing.T) {
	t.Setenv("FORGE", "forge-token")
	t.Setenv("OWN", "own-token")
	for _, c := range []struct{ api, git, want string }{
		{"https://api.github.com", "url: 'https://GitHub.com:443/a/b.git'", "forge-token"},
		{"https://api.acme.ghe.com", "url: 'https://acme.ghe.com/a/b'", "forge-token"},
		{"https://git.example/api/v3", "url: 'https://git.example/a/b'", "forge-token"},
		{"https://api.github.com", "url: 'https://github.com/a/b', token: {env: OWN}", "own-token"},
		{"https://api.github.com", "url: 'http://github.com/a/b'", ""},
		{"https://api.github.com", "url: 'https://github.com.example/a/b'", ""},
		{"https://api.github.com", "url: 'git@github.com:a/b'", ""},
		{"https://api.example/api/v3", "url: 'https://example/a/b'", ""},
		{"https://git.example/api/v3", "url: 'https://git.example:8443/a/b'", ""},
	} {
		git := mustParse(t, minimal+fmt.Sprintf("git: {%s}\nforge: {type: github, repository: a/b, apiURL: %q, token: {env: FORGE}}", c.git, c.api)).Git
		var got string
		if git.Token != nil {
			got, _ = git.Token(t.Context())
		}
		if got != c.want {
			t.Errorf("%s with %s: got %q, want %q", c.api, c.git, got, c.want)
		}
	}
}

func TestDefaultStateDirsDiffer(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	seen := map[string]bool{}
	for _, text := range []string{"owner: a\ngit: {url: r}", "owner: b\ngit: {url: r}", "owner: a\ngit: {url: s}", "owner: a\ngit: {url: r, branch: x}"} {
		dir, err := mustParse(t, text+"\nproviders: {}").StateDir()
		if cache, _ := os.UserCacheDir(); err != nil || seen[dir] || !strings.HasPrefix(dir, cache) {
			t.Errorf("%q: got %q, %v", text, dir, err)
		}
		seen[dir] = true
	}
}

func TestManual(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Error("no examples")
	}
	for _, example := range examples {
		if err := mustParse(t, string(example[1])).CheckRun(); err != nil {
			t.Error(err)
		}
	}
	words := sortedKeys(credentialKinds)
	for name, kind := range forgeTypes {
		words = append(append(words, name), kind.keys()...)
	}
	for _, word := range words {
		if !regexp.MustCompile("[`.{]" + word + "[`.:]").Match(page) {
			t.Errorf("the manual does not describe %q", word)
		}
	}
}

func TestAFaultOfEncodingIsNamedAlsoBesideACredential(t *testing.T) {
	mustParse(t, "# caf\xe9\n"+minimal)
	_, err := Parse("c.yaml", []byte(minimal+"statusToken: hunter2\xe9\n"))
	if got := fmt.Sprint(err); !strings.Contains(got, "c.yaml:3: this line is not UTF-8") || strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}
