package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/cmd/zonegate/internal/config"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/page"
	"github.com/zonegate/zonegate/zones/record"
)

func statusTestServer(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStatusCommandExitCodes(t *testing.T) {
	t.Setenv(statusTokenVariable, "")
	teams := func(health reconcile.Health) []report.Team { return []report.Team{{Name: "team-a", Health: health}} }
	problem := func(severity record.Severity) []record.Problem {
		return []record.Problem{{Severity: severity, Message: "the cause"}}
	}
	for _, c := range []struct {
		status report.Status
		exit   int
		says   string
	}{
		{report.Status{Leader: "a", Commit: "abc", Teams: teams(reconcile.Ready)}, 0, "team-a"},
		{report.Status{Leader: "a", Teams: teams(reconcile.Pending), Problems: problem(record.Warning)}, 0, "the cause"},
		{report.Status{Leader: "a", Commit: "abc", Teams: teams(reconcile.Degraded)}, 1, "Degraded"},
		{report.Status{Leader: "a", Commit: "abc", Problems: problem(record.Error)}, 1, "the cause"},
		{report.Status{Commit: "abc", Teams: teams(reconcile.Ready)}, 1, "abc"},
	} {
		address := statusTestServer(t, http.StripPrefix("/dns", page.Handler(func(context.Context) report.Status { return c.status }, nil)))
		for as, mark := range map[string]string{"text": "Leader:", "json": `"leader":`, "markdown": "```text"} {
			stdout, _ := cli(t, c.exit, "", "status", "--url", address+"/dns/", "-o", as)
			wantText(t, stdout, c.says, mark)
		}
	}
}

func TestStatusCommandTokenAndConfiguration(t *testing.T) {
	address := statusTestServer(t, page.Handler(
		func(context.Context) report.Status { return report.Status{Leader: "replica-1"} },
		func(context.Context) (string, error) { return "s3cret", nil }))
	file := filepath.Join(t.TempDir(), "zonegate.yaml")
	putFile(t, file, "owner: test\nproviders: {local: {type: zonefile, dir: out}}\nlisten: {status: \""+strings.TrimPrefix(address, "http://")+"\"}\n")
	for _, c := range []struct {
		token, says string
		exit        int
	}{{"", "needs a token", 1}, {"wrong", "refused the token", 1}, {"s3cret\n", "replica-1", 0}, {"s3cret\nx", "Authorization", 1}} {
		t.Setenv(statusTokenVariable, c.token)
		stdout, stderr := cli(t, c.exit, "", "status", "--config", file)
		if wantText(t, stdout+stderr, c.says); strings.Contains(stdout+stderr, "s3cret") {
			t.Errorf("the token is shown: %s%s", stdout, stderr)
		}
	}
}

func TestStatusCommandBadAnswers(t *testing.T) {
	t.Setenv(statusTokenVariable, "")
	body := func(text string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
	}
	elsewhere := statusTestServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	for says, handler := range map[string]http.Handler{
		"redirects are not followed": http.RedirectHandler(elsewhere, http.StatusFound),
		"HTTP 404":                   http.NotFoundHandler(),
		"invalid character":          body("<html>"),
		"unexpected EOF":             body(`{"leader": "a", "teams": [`),
		"no list of teams":           body(`{"leader": "a"}`),
	} {
		stdout, stderr := cli(t, 1, "", "status", "--url", statusTestServer(t, handler))
		if wantText(t, stderr, says); stdout != "" {
			t.Errorf("%s: stdout has %q", says, stdout)
		}
	}
}

func TestStatusURL(t *testing.T) {
	t.Setenv("ZONEGATE_CONFIG", "")
	for _, c := range []struct{ listen, flag, want string }{
		{config.Default().Listen.Status, "", "http://127.0.0.1:8080/raw?records=false"},
		{"0.0.0.0:90", "", "http://127.0.0.1:90/raw"},
		{"[::1]:90", "", "http://[::1]:90/raw"},
		{"", "", "turns listen.status off"},
		{"", "https://example.com/dns#teams", "https://example.com/dns/raw?records=false"},
		{"", "example.com:8080", "http or https"},
		{"", "https://me:s3cret@example.com", "no user"},
		{"", "https://example.com/?token=s3cret", "no user"},
	} {
		a := app{config: config.Default()}
		a.config.Listen.Status = c.listen
		var got string
		if raw, err := a.statusURL(c.flag); err != nil {
			got = err.Error()
		} else {
			got = raw.String()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "s3cret") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
