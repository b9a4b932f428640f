package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/zones/record"
)

// The parallel tests in this file spend most of their time waiting for the forge's answer to settle.

// Going from newRecords back to oldRecords deletes 8 sets, too few for the guard, and reverts 20.
var (
	oldRecords = map[string]string{"zones/team-a.yaml": teamFile(hosts("h%d", 20, "192.0.2.1")...)}
	newRecords = map[string]string{"zones/team-a.yaml": teamFile(hosts("h%d", 28, "192.0.2.2")...)}
)

// wantNoWrite fails if a pass with the state directory of that name writes to example.com.
func (r *rig) wantNoWrite(name string) {
	r.Helper()
	before := r.serial()
	changes := r.once(name).Changes
	if r.serial() != before {
		r.Fatalf("with the state %q, DNS was written: %d changes, and %d sets are left", name, len(changes), r.addresses("example.com"))
	}
}

func TestRewrittenHistoryLeavesDNS(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"kept", "lost"} {
		t.Run("state "+state, func(t *testing.T) {
			t.Parallel()
			r, _ := newBusyRig(t)
			r.land(oldRecords)
			lastClean := value(r.repo.Resolve("main"))(t)
			r.land(map[string]string{"dump.sql": "a file that should never have been committed\n"})
			r.land(newRecords)
			r.once("kept")

			rewritten := value(r.repo.Commit("rewritten", string(lastClean), "Change DNS (#4)", newRecords))(t)
			r.check(r.repo.SetRef("main", rewritten))
			r.wantNoWrite(state)

			r.land(oneHost("later"))
			r.once(state)
			r.wantDNS("later.example.com", record.A, "192.0.2.1")
			r.wantDNS("h27.example.com", record.A, "192.0.2.2")
		})
	}
}

func TestOlderStateAndAFailingForgeLeaveDNS(t *testing.T) {
	r, _ := newBusyRig(t)
	r.land(oldRecords)
	r.once("current")
	r.check(os.CopyFS(filepath.Join(r.dir, "backup"), os.DirFS(filepath.Join(r.dir, "current"))))
	r.land(newRecords)
	r.once("current")

	r.github.FailWith(http.StatusBadGateway)
	r.wantNoWrite("backup")
	r.github.FailWith(0)
	r.wantNoWrite("backup")
	r.wantDNS("h27.example.com", record.A, "192.0.2.2")
}

func TestLostStateAndAnUnlinkedMergeLeaveDNS(t *testing.T) {
	t.Parallel()
	r, _ := newBusyRig(t)
	r.land(oldRecords)
	newest := value(r.github.Merge(r.open(newRecords), gittest.Squash))(t)
	r.once("current")

	r.unlink(newest)
	r.wantNoWrite("lost")
	r.wantDNS("h27.example.com", record.A, "192.0.2.2")
}

// unlink makes the forge deny, to the processes that start from now on, that a commit came from a pull request. Its
// list of closed pull requests is empty too.
func (r *rig) unlink(commit gitsync.Hash) {
	forge := newFront(r.T, relayTo(r.T, r.github.URL))
	r.config = strings.Replace(r.config, r.github.URL, forge.url+"/api/v3", 1)
	forge.divert(func(c call, service http.Handler, w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(c.path, string(commit)+"/pulls") || request.URL.Query().Get("state") == "closed" {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, "[]")
			return
		}
		service.ServeHTTP(w, request)
	})
}

func TestBotsMergePublishesNoDirectPush(t *testing.T) {
	t.Parallel()
	r, _ := newBusyRig(t)
	r.once("kept")
	// Each push lies right beneath a merge of another style. To believe any one of the merges would publish a push.
	for i, style := range []gittest.Style{gittest.MergeCommit, gittest.Squash, gittest.Rebase} {
		value(r.github.PushDirect("Redirect www", map[string]string{"zones/team-a.yaml": teamFile(fmt.Sprintf("{name: www, type: A, value: 192.0.2.6%d}", i))}))(t)
		r.merge(value(r.github.OpenPull("Bump a dependency", map[string]string{"apps/go.mod": fmt.Sprint("v", i)}))(t), style)
	}
	r.wantNoWrite("kept")
	r.wantNoWrite("lost")
	r.wantDNS("www.example.com", record.A, "192.0.2.1")
}

func TestMergeUnderManyOtherCommitsIsApplied(t *testing.T) {
	r, _ := newBusyRig(t)
	r.once("kept")
	for _, state := range []string{"kept", "lost"} {
		r.land(oneHost(state))
		for i := range 260 {
			value(r.github.PushDirect("Update an image", map[string]string{"apps/image.yaml": fmt.Sprint(state, i)}))(t)
		}
		r.github.ResetCounts()
		r.once(state)
		r.wantDNS(record.Name(state+".example.com"), record.A, "192.0.2.1")
		if requests := r.github.Counts().Requests; requests > 50 {
			t.Errorf("with the state %s, 260 commits outside the directory cost %d requests", state, requests)
		}
	}
}

func TestNewPodFollowsSourcesWhileGitIsDown(t *testing.T) {
	base := newRig(t, oneZone("example.com"))
	git := base.serveGit()
	r := install(base)
	r.ingress("shop", "shop.example.com", "", "192.0.2.1")
	r.land(map[string]string{"zones/_policy.yaml": rigPolicy, "zones/team-a.yaml": fileIn("example.com", "discover: {kind: Ingress}")})
	oldPod := r.start("old-pod", "run")
	r.untilDNS("shop.example.com", record.A, "192.0.2.1")
	oldPod.end(syscall.SIGTERM)

	git.divert(badGateway)
	newPod := r.start("new-pod", "run")
	defer newPod.end(syscall.SIGTERM)
	r.untilProblem(newPod, record.CodeGitUnavailable, true)
	r.kube.SetAddresses("ingress/team-a/shop", "192.0.2.2")
	r.untilDNS("shop.example.com", record.A, "192.0.2.2")
}
