package doctor

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const localProvider = "providers: {p: {type: zonefile, dir: nowhere}}\n"

// policy puts each zone at the provider p, and gives the first to the team web.
func policy(zones ...string) string {
	text := "zones:\n"
	for _, zone := range zones {
		text += fmt.Sprintf("  %s: {providers: [p]}\n", zone)
	}
	return text + fmt.Sprintf("teams:\n  web: {names: [%s], namespaces: [web, \"us:web\"]}\n", zones[0])
}

// declaring returns zone files in which web says this in the block of example.com.
func declaring(block string) map[string]string {
	return map[string]string{"_policy.yaml": policy("example.com"), "web.yaml": "zones:\n  example.com:\n    " + block + "\n"}
}

var plainFiles = declaring("records: [{name: www, type: A, value: 192.0.2.1}]")

func onlyPolicy(text string) map[string]string { return map[string]string{"_policy.yaml": text} }

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// kept returns the configuration's words for a credential with this value.
func kept(t *testing.T, value string) string {
	return fmt.Sprintf("{file: %q}", writeFile(t, filepath.Join(t.TempDir(), "credential"), value))
}

func inZones(files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, text := range files {
		moved["zones/"+name] = text
	}
	return moved
}

func repoWith(t *testing.T, files map[string]string) *gittest.Repo {
	repo := must(gittest.Init(t.TempDir(), "main"))
	must(repo.Commit("main", "", "Start", inZones(files)))
	return repo
}

// following returns a git section for a repository with these zone files.
func following(t *testing.T, files map[string]string) string {
	return fmt.Sprintf("git: {url: %q, requireMergedPR: false}\n", repoWith(t, files).Path())
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// hang answers nothing until the client leaves, which the server notices only once it has read the body.
func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// hangUp closes the connection with no answer.
func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// optionsFor reads the zone files from Git if files is nil.
func optionsFor(t *testing.T, settings string, files map[string]string) Options {
	t.Helper()
	loaded, err := config.Parse("c.yaml", []byte("owner: test\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	options := Options{ConfigPath: "c.yaml", Config: loaded, Timeout: time.Minute, CheckOwnership: func(*zones.Estate) []record.Problem { return nil }}
	if files != nil {
		options.Dir = new(t.TempDir())
		for name, text := range files {
			writeFile(t, filepath.Join(*options.Dir, name), text)
		}
	}
	return options
}

type outcome struct {
	t *testing.T
	Report
}

// examine also checks what holds for every report: a line has a fix exactly if someone has to act.
func examine(t *testing.T, options Options) outcome {
	t.Helper()
	report := Report(slices.Collect(Run(t.Context(), options)))
	for _, line := range report {
		if needsFix := line.Status != OK && line.Status != Skipped; needsFix != (line.Fix != "") {
			t.Errorf("the fix is missing, or out of place:\n%s", line.Text())
		}
	}
	return outcome{t: t, Report: report}
}

func check(t *testing.T, settings string, files map[string]string) outcome {
	t.Helper()
	return examine(t, optionsFor(t, settings, files))
}

func (o outcome) about(topic string) []Line {
	return slices.DeleteFunc(slices.Clone(o.Report), func(line Line) bool { return line.String() != topic })
}

// has wants a line about the topic with that status, and with each part in its detail or its fix.
func (o outcome) has(status Status, topic string, parts ...string) outcome {
	o.t.Helper()
	for _, line := range o.about(topic) {
		lacks := func(part string) bool { return !strings.Contains(line.Text(), part) }
		if line.Status == status && !slices.ContainsFunc(parts, lacks) {
			return o
		}
	}
	o.t.Errorf("no line is %s %s with %q:\n%s", status, topic, parts, o.Markdown())
	return o
}

// lines wants exactly so many lines about the topic.
func (o outcome) lines(topic string, want int) outcome {
	o.t.Helper()
	if got := len(o.about(topic)); got != want {
		o.t.Errorf("%d lines about %s, want %d:\n%s", got, topic, want, o.Markdown())
	}
	return o
}

func (o outcome) passes() outcome {
	o.t.Helper()
	if o.Failed() {
		o.t.Errorf("a check failed:\n%s", o.Markdown())
	}
	return o
}

func (o outcome) omits(text string) outcome {
	o.t.Helper()
	if strings.Contains(o.Markdown(), text) {
		o.t.Errorf("the report has %q:\n%s", text, o.Markdown())
	}
	return o
}
