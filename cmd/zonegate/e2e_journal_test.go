package main

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
	"github.com/zonegate/zonegate/zones/record"
)

// TestWhoChangedThis follows one name through merges, a WAN change, a hand edit and a restart, with a real Gitea and BIND.
func TestWhoChangedThis(t *testing.T) {
	r, forge := newRig(t, oneZone("example.com")), giteatest.Start(t)
	forge.MakePublic()
	detector := value(wantest.NewHTTP(netip.MustParseAddr("203.0.113.1")))(t)
	defer detector.Close()
	t.Setenv("GITEA_TOKEN", forge.Token)
	_, providers, _ := strings.Cut(r.config, "listen:")
	r.config = fmt.Sprintf(`owner: prod
git: {url: %q, interval: 1s}
forge: {type: gitea, repository: %s, apiURL: %q, token: {env: GITEA_TOKEN}}
wan: {detectors: [%q], interval: 200ms}
listen:%s`, forge.CloneURL, forge.Repository, forge.APIURL, detector.URL, providers)
	const home = "home.example.com"
	static := teamFile("{name: home, type: A, value: 192.0.2.1}")
	forge.Merge(forge.OpenPull("Start", map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": static}), gittest.Squash)
	first := r.start("one", "run")
	r.untilDNS(home, record.A, "192.0.2.1")
	// The forge names only the last commit of a rebase, and it is the first that changes the name.
	number := forge.OpenPull("Follow the WAN", map[string]string{"zones/team-a.yaml": teamFile("{name: home, from: wan}")})
	forge.Push(number, map[string]string{"README.md": "More\n"})
	// Gitea can forget which commits it has fast-forwarded, so the branch moves first.
	forge.Commit("main", "Add a note", map[string]string{"NOTES.md": "A note\n"})
	forge.Merge(number, gittest.Rebase)
	r.untilDNS(home, record.A, "203.0.113.1")
	detector.Set(netip.MustParseAddr("203.0.113.2"))
	r.until("the WAN change to be in the journal", func() bool { return len(r.status(first).Applies) == 3 })
	first.end(syscall.SIGTERM)
	r.check(r.bind.Remove("example.com", home, record.A))
	r.check(r.bind.Add("example.com", home+". 300 IN A 198.51.100.66"))
	second := r.start("one", "run")
	r.until("the hand edit to be undone", func() bool { return len(r.status(second).Applies) == 4 })

	// A developer has a clone and a token for the forge, and no credential for the provider.
	args := []string{home, "--config", filepath.Join(r.dir, "one.yaml"), "--dir", filepath.Join(checkOut(t, forge.CloneURL), "zones"), "--url", r.url(second, "status")}
	history := historyOf(t, args...)
	if got, want := commitLines(history), []string{"192.0.2.1>wan #2", ">192.0.2.1 #1"}; !slices.Equal(got, want) {
		t.Fatalf("the commits are %q, want %q", got, want)
	}
	link := history.Commits[0].PullURL
	response, err := http.Get(link)
	r.check(err)
	defer response.Body.Close()
	if body := string(value(io.ReadAll(response.Body))(r)); response.StatusCode != http.StatusOK || !strings.Contains(body, "<title>#2 - Follow the WAN") {
		t.Errorf("%s gives HTTP %d and %.600s", link, response.StatusCode, body)
	}

	log, page := fileText(first.stderr)+fileText(second.stderr), r.get(second, "/?name="+home)
	text, _ := cli(t, 0, "", append([]string{"history"}, args...)...)
	t.Log(text)
	for i, want := range []struct{ cause, words, before, link string }{
		{cause: "drift", words: "drift undone", before: "198.51.100.66"},
		{cause: "wan", words: "WAN IP change", before: "203.0.113.1"},
		{cause: "merge", words: "merge of #2", before: "192.0.2.1", link: link},
	} {
		apply := history.Applies[i]
		if string(apply.Cause) != want.cause || apply.Changes[0].Before.Values[0] != want.before || apply.PullURL != want.link || (apply.Pull != 0) != (want.link != "") {
			t.Errorf("entry %d is %+v, want %+v", i, apply, want)
		}
		logged := slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool {
			return holdsAll(line, []string{"cause=" + want.cause, `before="` + want.before + " ", want.link}) && strings.Contains(line, "pull=") == (want.link != "")
		})
		if !logged {
			t.Errorf("the log has no line for %+v", want)
		}
		wantText(t, text, want.words, "A: "+want.before)
		_, entry, _ := strings.Cut(page, want.words)
		if next := i + 1; next < 3 {
			entry, _, _ = strings.Cut(entry, history.Applies[next].Why())
		}
		wantText(t, entry, want.before)
	}
	wantText(t, page, `href="`+link+`"`)
}

func TestExplainAsksTheController(t *testing.T) {
	r := install(newRig(t, oneZone("example.com")))
	const token = "a-status-token"
	t.Setenv(statusTokenVariable, token)
	r.config += "statusToken: {env: " + statusTokenVariable + "}\n"
	held := "strategy: DryRun\n" + teamFile("{name: www, type: A, value: 192.0.2.1}", "{name: old, type: CNAME, value: gone.example.com}")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": held})
	leader := r.start("first", "run")
	r.until("a leader", func() bool { return r.leads(leader) })
	follower := r.start("second", "run")
	r.until("the leader's status", func() bool {
		return run(t.Context(), []string{"explain", "www.example.com", "--url", r.url(follower, "status")}, nil, io.Discard, io.Discard) == 0
	})

	dir := filepath.Join(checkOut(t, r.repo.Path()), "zones")
	for name, as := range map[string]string{"www.example.com": "text", "old.example.com": "json", "elsewhere.example": "markdown"} {
		local := strings.ReplaceAll(r.command(0, "explain", name, "-o", as, "--dir", dir), dir, "zones")
		for _, replica := range []*process{leader, follower} {
			remote, stderr := cli(t, 0, "", "explain", name, "-o", as, "--url", r.url(replica, "status"))
			if remote != local || !strings.Contains(stderr, "at commit") {
				t.Errorf("the controller says\n%s%s\nand the working tree\n%s", stderr, remote, local)
			}
		}
	}

	// No question reaches the provider, or this one would fail.
	r.bind.Stop()
	text, _ := cli(t, 0, "", "explain", "www.example.com", "--url", r.url(follower, "status"))
	wantText(t, text, "192.0.2.1", "approve:")

	leader.end(syscall.SIGKILL)
	_, stderr := cli(t, 1, "", "explain", "www.example.com", "--url", r.url(follower, "status"))
	wantText(t, stderr, "cannot reach its status listener")
	t.Setenv(statusTokenVariable, "")
	_, stderr = cli(t, 1, "", "explain", "www.example.com", "--url", r.url(follower, "status"))
	wantText(t, stderr, "it needs a token")
}
