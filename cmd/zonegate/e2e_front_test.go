package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// call is a request that reached a front.
type call struct{ method, path, body string }

func (c call) writes() bool { return c.method != http.MethodGet }

// detour answers a call in the place of the service, which it may use.
type detour func(c call, service http.Handler, w http.ResponseWriter, request *http.Request)

// front stands before a service. It records each call, and can fail or delay some.
type front struct {
	url string

	mu     sync.Mutex
	calls  []call
	detour detour
}

func newFront(t *testing.T, service http.Handler) *front {
	f := &front{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the client has gone
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		c := call{method: request.Method, path: request.URL.Path, body: string(body)}
		f.mu.Lock()
		f.calls = append(f.calls, c)
		answer := f.detour
		f.mu.Unlock()
		if answer == nil {
			service.ServeHTTP(w, request)
			return
		}
		answer(c, service, w, request)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// relayTo passes requests on to the server of a URL, with their paths unchanged.
func relayTo(t *testing.T, address string) http.Handler {
	server := value(url.Parse(address))(t)
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: server.Scheme, Host: server.Host})
}

// divert sends all calls by a detour, or with nil straight to the service.
func (f *front) divert(d detour) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.detour = d
}

func badGateway(_ call, _ http.Handler, w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "Bad Gateway", http.StatusBadGateway)
}

// seen returns the calls so far that match, oldest first.
func (f *front) seen(matches func(call) bool) []call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.calls), func(c call) bool { return !matches(c) })
}

func (f *front) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = nil
}

// wanting matches the fetches that ask for a commit.
func wanting(commit gitsync.Hash) func(call) bool {
	return func(c call) bool { return strings.Contains(c.body, "want "+string(commit)) }
}

// serveGit makes the rig fetch over HTTP. The forge's writes are not paced, so that dozens of pull requests take no minutes.
func (r *rig) serveGit() *front {
	git := newFront(r.T, r.repo.Handler())
	r.config = strings.Replace(r.config, r.repo.Path(), git.url+"/dns.git", 1)
	r.config = strings.Replace(r.config, "forge: {", "forge: {paceWrites: false, ", 1)
	return git
}

// untilPolled waits until the Git host has been asked for its refs a few more times.
func (r *rig) untilPolled(git *front) {
	r.Helper()
	polls := func() int { return len(git.seen(func(c call) bool { return strings.HasSuffix(c.path, "/info/refs") })) }
	before := polls()
	r.until("more polls", func() bool { return polls() >= before+4 })
}

// outcome is what `run --once` reports.
type outcome struct {
	Teams    []report.Team
	Changes  []report.Change
	Problems []record.Problem
}

// once does one whole pass with the state directory of that name, whatever its exit code.
func (r *rig) once(name string) (o outcome) {
	r.Helper()
	p := r.start(name, "run", "--once", "--output", "json")
	p.wait()
	r.check(json.Unmarshal([]byte(fileText(p.stdout)), &o))
	return o
}

// heldDeletions counts them by team.
func heldDeletions(changes []report.Change) map[string]int {
	held := map[string]int{}
	for _, change := range changes {
		if change.Held && change.Action == reconcile.Delete {
			held[change.Team]++
		}
	}
	return held
}

// addresses counts the A records that BIND has in some zones.
func (r *rig) addresses(zones ...record.Name) (count int) {
	r.Helper()
	for _, zone := range zones {
		for _, rr := range value(r.bind.Transfer(zone))(r) {
			if rr.Header().Rrtype == dns.TypeA {
				count++
			}
		}
	}
	return count
}

// serial changes with each write to example.com.
func (r *rig) serial() uint32 {
	r.Helper()
	return value(r.bind.Transfer("example.com"))(r)[0].(*dns.SOA).Serial
}

// plansMade counts the plans that a process has made for pull requests.
func (r *rig) plansMade(p *process) int {
	r.Helper()
	match := regexp.MustCompile(`\nzonegate_pull_request_plan_duration_seconds_count (\d+)\n`).FindStringSubmatch(r.get(p, "/metrics"))
	if match == nil {
		return 0
	}
	return value(strconv.Atoi(match[1]))(r)
}

func (r *rig) untilVerdict(number int, want gitsync.Verdict) {
	r.Helper()
	r.until(fmt.Sprintf("the status of %d to be %s", number, want), func() bool { return r.github.Status(number, rigStatus).Verdict == want })
}

// hosts declares count A records. The pattern makes a name of each number from 0.
func hosts(pattern string, count int, address string) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf("{name: "+pattern+", type: A, value: %s}", i, address))
	}
	return lines
}

// oneHost is an edit that gives team-a a file of its own with one A record.
func oneHost(name string) map[string]string {
	return map[string]string{"zones/team-a/" + name + ".yaml": teamFile("{name: " + name + ", type: A, value: 192.0.2.1}")}
}

// newBusyRig is a rig whose Git is served over HTTP, and in which team-a's www is merged.
func newBusyRig(t *testing.T) (*rig, *front) {
	r := newRig(t, oneZone("example.com"))
	git := r.serveGit()
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": teamFile("{name: www, type: A, value: 192.0.2.1}")})
	return r, git
}
