package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync/gitea/giteatest"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// TestPinWithGitStopped uses a real Gitea, API server and BIND. The commands have a configuration, and no working tree.
func TestPinWithGitStopped(t *testing.T) {
	base, forge := newRig(t, oneZone("example.com")), giteatest.Start(t)
	t.Setenv("GITEA_TOKEN", forge.Token)
	_, providers, _ := strings.Cut(base.config, "listen:")
	base.config = fmt.Sprintf(`owner: prod
resync: 1s
git: {url: %q, interval: 1s}
forge: {type: gitea, repository: %s, apiURL: %q, token: {env: GITEA_TOKEN}, webhookSecret: {env: WEBHOOK_SECRET}}
listen:%s`, forge.CloneURL, forge.Repository, forge.APIURL, providers)
	r := install(base)
	forge.Merge(forge.OpenPull("Add DNS", map[string]string{
		"zones/_policy.yaml": rigPolicy,
		"zones/team-a.yaml":  teamFile("{name: www, type: A, value: 192.0.2.1}", "{name: api, type: A, value: 192.0.2.2}"),
	}), gittest.Squash)
	first := r.start("first", "run")
	r.untilDNS("www.example.com", record.A, "192.0.2.1")
	r.untilDNS("api.example.com", record.A, "192.0.2.2")
	forge.Stop()
	// The second replica has never seen Git, so it has only the saved state to go by.
	second := r.start("second", "run")
	defer second.end(syscall.SIGTERM)

	pin := func(name, length string, args ...string) {
		wantText(t, r.command(0, append([]string{"pin", name, "--for", length, "--reason", "failover", "--watch", "0s"}, args...)...), "is pinned at local")
	}
	pin("www.example.com", "1h", "--type", "CNAME", "--value", "standby.example.net")
	pin("api.example.com", "1h", "--type", "A", "--value", "192.0.2.7")
	survivesResyncs := func(leader *process) {
		for range 2 {
			since := time.Now()
			r.until("a resync", func() bool { return r.lastSync(leader).After(since) })
		}
		r.untilProblem(leader, record.CodePinned, true)
		r.wantDNS("www.example.com", record.CNAME, "standby.example.net.")
		r.wantDNS("api.example.com", record.A, "192.0.2.7")
	}
	survivesResyncs(first)
	first.end(syscall.SIGTERM)
	r.until("the second to lead", func() bool { return r.leads(second) })
	survivesResyncs(second)

	// A new pin takes the place of the old, so the expiry comes soon however long the change of leader took.
	pin("www.example.com", "2s")
	r.untilDNS("www.example.com", record.A, "192.0.2.1")
	r.untilDNS(reconcile.PinKey("example.com", "www.example.com").Name, record.TXT)
	r.wantDNS("api.example.com", record.A, "192.0.2.7")
	wantText(t, r.command(0, "unpin", "api.example.com"), "is unpinned at local")
	r.untilDNS("api.example.com", record.A, "192.0.2.2")
	r.untilProblem(second, record.CodePinned, false)
	r.until("the log to give the cause", func() bool { return strings.Contains(fileText(second.stderr), "cause=pin-expired") })
	if strings.Contains(fileText(first.stderr)+fileText(second.stderr), "drift=true") {
		t.Error("a pin was counted as drift")
	}
}

// lastSync returns when the process last ended a pass that read a zone, or the zero time.
func (r *rig) lastSync(p *process) time.Time {
	var seconds float64
	_, rest, _ := strings.Cut(r.get(p, "/metrics"), "\nzonegate_last_sync_timestamp_seconds ")
	if _, err := fmt.Sscan(rest, &seconds); err != nil {
		return time.Time{}
	}
	return time.UnixMilli(int64(seconds * 1000))
}
