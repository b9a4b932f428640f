package gitlab_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

func TestNewChecksTheOptions(t *testing.T) {
	good := gitlab.Options{Repository: "acme/infra/_net/.dns", Branch: "main", Owner: "prod", Token: fixed("token")}
	equal(t, "the home page", must(gitlab.New(good)).Links().Home, "https://gitlab.com/acme/infra/_net/.dns")

	for _, repository := range []string{"", "dns", "42", "acme/dns.git", "acme//dns", "/acme/dns", "acme/../dns", "acme/dns/-/tree", "https://me:hunter2@h/acme/dns"} {
		o := good
		o.Repository = repository
		_, err := gitlab.New(o)
		wantError(t, err, "such as acme/infra/dns")
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the error shows a password: %v", err)
		}
	}
	for want, spoil := range map[string]func(*gitlab.Options){
		"the branch is missing": func(o *gitlab.Options) { o.Branch = "" },
		"the owner must have":   func(o *gitlab.Options) { o.Owner = "" },
		"the token is missing":  func(o *gitlab.Options) { o.Token = nil },
		"https://HOST/api/v4":   func(o *gitlab.Options) { o.APIURL = "git.example.com" },
	} {
		o := good
		spoil(&o)
		_, err := gitlab.New(o)
		wantError(t, err, want)
	}
}

func TestOpenPullsWaitsForAHead(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	r.server.FallBehind()
	number := must(r.server.Open(gitlabtest.PullOptions{Title: "Change", Files: r.adding(), ForkDeleted: true}))
	equal(t, "merge requests that GitLab has not prepared", must(r.forge.OpenPulls(t.Context())), nil)
	r.ok(r.server.CatchUp())
	want := gitsync.Pull{Number: number, Title: "Change", URL: r.forge.Links().Pull(number), Head: r.server.Head(number), Fork: true}
	equal(t, "merge requests", must(r.forge.OpenPulls(t.Context())), []gitsync.Pull{want})
	equal(t, "the commit at its ref", must(r.repo.Resolve(gitsync.HeadRefOf(r.forge, number))), want.Head)
}

// These are the figures that the manual gives.
func TestTheCostOfAnIdlePoll(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	requests := func() (withoutReviews, withReviews int) {
		r.server.ResetCounts()
		must(r.forge.OpenPulls(t.Context()))
		must(r.forge.DisplacedStatuses(t.Context(), time.Now()))
		withoutReviews = r.server.Counts().Requests
		must(r.forge.PullUpdates(t.Context()))
		return withoutReviews, r.server.Counts().Requests
	}
	for range 99 {
		r.open()
	}
	must(r.forge.OpenPulls(t.Context()))
	r.setStatus(1, green)
	without, with := requests()
	equal(t, "requests with 99 merge requests", []int{without, with}, []int{2, 3})
	r.open()
	without, with = requests()
	equal(t, "requests with 100 merge requests", []int{without, with}, []int{5, 9})
}

func TestLinksLeadToTheExternalURL(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	server, o := must(url.Parse(r.server.URL)), r.options()
	o.APIURL = "http://inside.invalid/api/v4"
	o.Transport = forgehttp.TransportFunc(func(request *http.Request) (*http.Response, error) {
		request.URL.Host = server.Host
		return http.DefaultTransport.RoundTrip(request)
	})
	forge := must(gitlab.New(o))
	equal(t, "the home page at first", forge.Links().Home, "http://inside.invalid/"+project)
	must(forge.OpenPulls(t.Context()))
	equal(t, "the home page", forge.Links().Home, "http://"+server.Host+"/"+project)
}

func TestADiffThatIsCutShortIsNotKnown(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	files := map[string]string{}
	for i := range gitlabtest.MaxDiffFiles {
		files[fmt.Sprint("file-", i)] = fmt.Sprintln(i)
	}
	number := must(r.server.OpenPull("Change", files))
	paths, known, err := r.forge.ChangedPaths(t.Context(), gitsync.Pull{Number: number, Head: r.server.Head(number)})
	if len(paths) != len(files) || !known || err != nil {
		t.Errorf("a whole diff gives %d paths, %t and %v", len(paths), known, err)
	}
	paths, known, err = r.forge.ChangedPaths(t.Context(), gitsync.Pull{Number: number, Head: r.push(number)})
	if paths != nil || known || err != nil {
		t.Errorf("a cut diff gives %d paths, %t and %v", len(paths), known, err)
	}
}

// The full first page does not change when our note starts a second one, and so is answered with 304.
func TestANoteIsFoundBehindAFullPage(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	for range 99 { // the other is the system note of the push
		r.server.AddComment(number, "alice", "text")
	}
	r.ok(r.forge.SetComment(t.Context(), number, "plan"))
	equal(t, "the text", must(r.forge.Comment(t.Context(), number)), "plan")
}

// The first page is as full as it can get, but does not look it.
func TestANoteIsFoundBehindAPageWithAHiddenNote(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.ok(r.server.AddHiddenNote(number))
	for range 98 {
		r.server.AddComment(number, "alice", "text")
	}
	r.ok(r.forge.SetComment(t.Context(), number, "plan"))
	r.ok(r.forge.SetComment(t.Context(), number, "new plan"))
	equal(t, "notes", len(r.server.Comments(number)), 99)
	equal(t, "the text", must(r.forge.Comment(t.Context(), number)), "new plan")
}

func TestAWriteIsNotRepeatedInAnOutage(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	number := r.open()
	r.connectThrough(forgehttp.TransportFunc(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodPost {
			r.server.FailWith(http.StatusBadGateway)
			defer r.server.FailWith(0)
		}
		return http.DefaultTransport.RoundTrip(request)
	}))
	wantError(t, r.forge.SetComment(t.Context(), number, "plan"), "HTTP 502")
	wantError(t, r.forge.SetStatus(t.Context(), r.server.Head(number), green), "HTTP 502")
	equal(t, "writes", r.server.Counts().Writes, 2)
}

func TestNothingIsSentDuringARateLimit(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	r.server.RateLimit(10 * time.Minute)
	for range 3 {
		_, err := r.forge.OpenPulls(t.Context())
		wantError(t, err, "HTTP 429")
	}
	equal(t, "requests", r.server.Counts().Requests, 1)
	r.server.RateLimit(0)
	r.forge.SetClockAhead(11 * time.Minute)
	_, err := r.forge.OpenPulls(t.Context())
	r.ok(err)
}

// Each of these is JSON, so only its content shows that it is not from GitLab.
func TestAnEmptyAnswerIsAnError(t *testing.T) {
	r := newRig(t, gitlabtest.Options{})
	const head = "0123456789abcdef0123456789abcdef01234567"
	for _, body := range []string{"null", "{}", "[null]", "[{}]", `[{"iid":1,"state":"opened","target_branch":"main","sha":"../x"}]`} {
		r.connectThrough(forgehttp.TransportFunc(func(request *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: request}, nil
		}))
		errs := map[string]error{"SetStatus": r.forge.SetStatus(t.Context(), head, green), "SetComment": r.forge.SetComment(t.Context(), 1, "plan")}
		_, errs["OpenPulls"] = r.forge.OpenPulls(t.Context())
		_, errs["MergedPull"] = r.forge.MergedPull(t.Context(), head)
		_, errs["Approvals"] = r.forge.Approvals(t.Context(), 1)
		_, _, errs["ChangedPaths"] = r.forge.ChangedPaths(t.Context(), gitsync.Pull{Number: 1, Head: head})
		for method, err := range errs {
			if err == nil {
				t.Errorf("%s takes %s for an answer", method, body)
			}
		}
	}
}
