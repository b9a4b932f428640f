package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/report/page/browsertest"
	"github.com/zonegate/zonegate/zones/record"
)

// TestThePageOnAFollowerAndAcrossAChangeOfLeader keeps one tab open on the second replica throughout.
func TestThePageOnAFollowerAndAcrossAChangeOfLeader(t *testing.T) {
	browser := browsertest.Start(t)
	r := install(newRig(t, oneZone("example.com")))
	r.config += "resync: 1s\n"
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": teamFile("{name: www, type: A, value: 192.0.2.1}")})
	first := r.start("first", "run")
	r.untilDNS("www.example.com", record.A, "192.0.2.1")
	second := r.start("second", "run")
	number := r.open(map[string]string{"zones/team-a.yaml": teamFile("{name: www, type: A, value: 192.0.2.2}")})
	r.merge(number, gittest.Squash)
	merge := fmt.Sprint("merge of #", number)

	browser.Resize(browsertest.Phone)
	browser.Open(r.url(second, "status") + "/?name=www.example.com")
	browser.Until("#records", "synced", "192.0.2.2", "zones/team-a.yaml:")
	browser.Until("#applies", merge, "192.0.2.1 TTL 300 → 192.0.2.2")
	browser.Until("#inputs", "This replica follows", "Git", "Provider local", "fresh")
	browser.WantNoSidewaysScroll()
	leader := r.status(first)
	wantText(t, browser.Eval("[...document.links].join()"),
		fmt.Sprint("/acme/dns/pull/", number), "/acme/dns/commit/"+string(leader.Commit), "/acme/dns/blob/"+string(leader.Commit)+"/zones/team-a.yaml#L")

	browser.Resize(browsertest.Desktop)
	browser.Open(r.url(second, "status"))
	browser.WantNoSidewaysScroll()
	browser.Type("[name=q]", "half a wor")
	first.end(syscall.SIGTERM)
	r.until("the second to lead", func() bool { return r.leads(second) })
	browser.Until("#facts", r.status(second).Leader)
	browser.Until("#records", "synced", "192.0.2.2")
	browser.Until("#applies", merge)
	if text := browser.Text("#inputs"); strings.Contains(text, "This replica follows") {
		t.Errorf("the new leader still says that it follows:\n%s", text)
	}

	r.bind.Stop()
	browser.Until("#verdict", "Degraded", "1 input stale")
	browser.Until("#records", "unknown", "not known")
	if typed := browser.Eval("search.q.value"); typed != "half a wor" {
		t.Errorf("the search box has %q", typed)
	}
	second.end(syscall.SIGTERM)
	browser.Until("#offline", "out of date")
}
