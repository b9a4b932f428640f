package page

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func many(n int) (s report.Status) {
	for i := range n {
		s.Records = append(s.Records, report.Record{Name: record.Name(fmt.Sprintf("h%d.example.com", i)), Type: "TXT", Values: []string{"a&b"}, Source: "zones/a.yaml:1"})
	}
	return s
}

func get(s report.Status, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	Handler(func(context.Context) report.Status { return s }, nil).ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w
}

func shows(t *testing.T, s report.Status, target string, parts ...string) string {
	t.Helper()
	body := get(s, target).Body.String()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			t.Errorf("%s: no %q in:\n%.9000s", target, part, body)
		}
	}
	return body
}

func TestPage(t *testing.T) {
	body := shows(t, example(), "/", "1 team Degraded; 1 error", "approve: [3f9a1c07d2b4]", "<code>zones/labs.yaml</code>", "zones/shop.yaml:9", "takeOverFrom",
		"203.0.113.7, 2001:db8::7", ">4be91c0<", "merge of #128", "1 updated, 1 created", "service/shop/api", "192.0.2.40")
	for _, outside := range []string{`="/`, " src=", "<link", "url(", "@import"} {
		if strings.Contains(body, outside) {
			t.Errorf("the page holds %s", outside)
		}
	}
	_, css, _ := strings.Cut(body, "<style>")
	css, _, _ = strings.Cut(css, "</style>")
	sum := sha256.Sum256([]byte(css))
	if got := get(example(), "/").Header().Get("Content-Security-Policy"); !strings.Contains(got, base64.StdEncoding.EncodeToString(sum[:])) {
		t.Errorf("the policy does not allow the page's style: %s", got)
	}
}

func TestSaysWhatIsMissing(t *testing.T) {
	shows(t, report.Status{Omitted: report.Omitted{Problems: 2, Records: 1500}}, "/",
		"No replica is the leader", "No commit is in force", "lacks 2 problems, 1,500 records", "a search may miss some")
	teams := append(make([]report.Team, maxRows+1), report.Team{Name: "broken", Health: reconcile.Degraded})
	shows(t, report.Status{Teams: teams}, "/", ">broken<", "another 2 teams")
}

func TestSearchAndPages(t *testing.T) {
	for query, want := range map[string]string{
		"VPN.example.com.": "of 1 found", "mx": "of 1 found", "198.51": "of 3 found", "shop+ingress/": "of 1 found", "platform.yaml": "of 3 found", "none": "No record matches",
	} {
		shows(t, example(), "/?q="+query, want)
	}
	shows(t, many(250), "/?q=a%26b&page=2", "101–200 of 250", ">h100.example", ">h199.example", "?q=a%26b&amp;page=1#", "?q=a%26b&amp;page=3#")
	for page, want := range map[string]string{"-1": "1–100 of", "x": "1–100 of", "9223372036854775807": "201–250 of"} {
		shows(t, many(250), "/?page="+page, want)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const x = "\"><img src=x>\u202e\x1b"
	set := &report.Set{Values: []string{x}}
	s := report.Status{
		Owner: x, Leader: x, Commit: x,
		Teams:    []report.Team{{Name: x, Strategy: x, PlanID: x, ApproveIn: x, Reasons: []string{x}}},
		Problems: []record.Problem{{Code: x, Message: x, Team: x, Name: x, Provider: x, Object: x, Position: record.Position{File: x}}},
		Changes:  []report.Change{{Team: x, Action: x, Name: x, Type: x, Provider: x, After: &report.Set{Values: []string{x}}}},
		Applies: []report.Apply{{
			Zone: x, Provider: x, Commit: x, Teams: []string{x}, Pull: 1, PullRef: x, PullURL: "javascript:alert(1)",
			Changes: []report.Change{{Action: x, Name: "a.com", Type: x, Before: set, After: set}},
		}},
		Records:  []report.Record{{Team: x, Zone: x, Provider: x, Name: x, Type: x, Values: []string{x}, Source: x, From: x, State: x, Reason: x, Live: set, Wanted: set}},
		Unwanted: []report.Record{{Team: x, Name: "a.com", Type: x, State: x, Reason: x, Live: &report.Set{Values: []string{"v"}}}},
		Readings: []report.Reading{{Kind: x, Name: x}},
		Pins:     []report.StatusPin{{Name: "a.com", Provider: x, Team: x, Reason: x}},
		Freeze:   report.StatusFreeze{Until: exampleTime, Reason: x},
		Links:    gitsync.Links{Style: gitsync.GitHubLinks, Home: "javascript:" + x},
	}
	for _, target := range []string{"/?q=%22%3E%3Cimg", "/?team=%22%3E%3Cimg%1B", "/?name=a.com"} {
		body := shows(t, s, target, `&lt;img src=x&gt;\u202e`)
		if strings.Contains(body, "<img") || strings.Contains(body, "javascript:") || strings.ContainsAny(body, "\u202e\x1b") {
			t.Errorf("%s is not escaped:\n%s", target, body)
		}
	}
}

func TestRaw(t *testing.T) {
	var got report.Status
	if err := json.Unmarshal(get(example(), "/raw").Body.Bytes(), &got); err != nil || !reflect.DeepEqual(got, example()) {
		t.Errorf("got %+v, %v", got, err)
	}
	shows(t, example(), "/raw?records=false", `"records":[]`, `"omitted":{"records":6}`)
	shows(t, example(), "/raw?records=nope", "true or false")
	bare := report.Status{Teams: []report.Team{{}}, Changes: []report.Change{{Before: &report.Set{}}}, Applies: []report.Apply{{}}, Records: []report.Record{{}}}
	for _, s := range []report.Status{{}, bare} {
		if body := shows(t, s, "/raw", `"problems":[]`); strings.Contains(body, "null") {
			t.Errorf("null in %s", body)
		}
	}
	if bare.Teams[0].Reasons != nil || bare.Changes[0].Before.Values != nil {
		t.Error("the caller's status was changed")
	}
}

func TestAccess(t *testing.T) {
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	for _, c := range []struct {
		request, header, token string
		err                    error
		want                   int
	}{
		{"GET /", "Bearer s3cret", "s3cret", nil, 200},
		{"GET /raw", "bearer s3cret", "s3cret", nil, 200},
		{"GET /", basic("anyone:s3cret"), "s3cret", nil, 200},
		{"GET /", basic("s3cret:"), "s3cret", nil, 401},
		{"GET /raw", "Bearer s3cre", "s3cret", nil, 401},
		{"GET /raw?token=s3cret", "", "s3cret", nil, 401},
		{"GET /", "", "", nil, 503},
		{"GET /", "Bearer s3cret", "s3cret", errors.New("s3cret"), 503},
		{"POST /", "Bearer s3cret", "s3cret", nil, 405},
		{"GET /other", "Bearer s3cret", "s3cret", nil, 404},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		r, w := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
		r.Header.Set("Authorization", c.header)
		var read bool
		Handler(func(context.Context) report.Status { read = true; return example() },
			func(context.Context) (string, error) { return c.token, c.err }).ServeHTTP(w, r)
		asks := strings.HasPrefix(w.Header().Get("WWW-Authenticate"), "Basic ")
		if w.Code != c.want || read != (c.want == 200) || asks != (c.want == 401) || strings.Contains(w.Body.String(), "s3cret") {
			t.Errorf("%+v: got %d, status read %t, asks %t", c, w.Code, read, asks)
		}
	}
}

func BenchmarkSearch100000(b *testing.B) {
	s := many(100_000)
	for b.Loop() {
		get(s, "/?q=h9999")
	}
}
