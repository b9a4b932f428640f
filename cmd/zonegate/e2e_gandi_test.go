package main

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gittest"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider/gandi/ganditest"
	"github.com/zonegate/zonegate/render/wanip/wantest"
)

// atGandi is a rig whose example.com is an exclusive zone at a stand-in for Gandi.
type atGandi struct {
	*rig
	git, api *front
	gandi    *ganditest.Server
}

// newGandiRig starts with count sets, h0 and so on, that are both live and merged.
func newGandiRig(t *testing.T, count int) atGandi {
	r := atGandi{rig: newRig(t, oneZone("unused.test")), gandi: ganditest.NewServer(ganditest.Options{Token: "gandi-token"})}
	t.Cleanup(r.gandi.Close)
	t.Setenv("GANDI_TOKEN", "gandi-token")
	r.git, r.api = r.serveGit(), newFront(t, relayTo(t, r.gandi.URL))
	r.config += fmt.Sprintf("  gandi: {type: gandi, url: %q, token: {env: GANDI_TOKEN}}\n", r.api.url)
	var live []ganditest.Record
	for i := range count {
		live = append(live, ganditest.Record{Name: fmt.Sprint("h", i), Type: "A", TTL: 300, Values: []string{"192.0.2.1"}})
	}
	r.gandi.Put("example.com", live...)
	r.land(map[string]string{
		"zones/_policy.yaml": strings.Replace(rigPolicy, "[local]", "[gandi], ownership: exclusive", 1),
		"zones/team-a.yaml":  teamFile(hosts("h%d", count, "192.0.2.1")...),
	})
	return r
}

func (r atGandi) serves(address string) bool {
	return slices.ContainsFunc(r.gandi.Records("example.com"), func(set ganditest.Record) bool { return slices.Contains(set.Values, address) })
}

// turnstile keeps each write of one address waiting until the test lets it through.
type turnstile struct{ arrived, allowed atomic.Int32 }

func (r atGandi) turnstileFor(address string) *turnstile {
	gate := &turnstile{}
	r.api.divert(func(c call, service http.Handler, w http.ResponseWriter, request *http.Request) {
		if c.writes() && strings.Contains(c.body, address) {
			for turn := gate.arrived.Add(1); turn > gate.allowed.Load(); {
				if delay.Sleep(request.Context(), 5*time.Millisecond) != nil {
					return
				}
			}
		}
		service.ServeHTTP(w, request)
	})
	return gate
}

func (t *turnstile) allow(writes int32) { t.allowed.Add(writes) }
func (t *turnstile) isBlocking() bool   { return t.arrived.Load() > t.allowed.Load() }

func TestLongApplyYieldsToTheWANAddressAndToARevert(t *testing.T) {
	const wrong, fewWrites = "192.0.2.66", 5
	r := newGandiRig(t, 400)
	detector := value(wantest.NewHTTP(netip.MustParseAddr("203.0.113.1")))(t)
	defer detector.Close()
	r.config += fmt.Sprintf("wan: {detectors: [%q], interval: 100ms}\n", detector.URL)
	// The name sorts after all the others.
	r.land(map[string]string{"zones/team-a/wan.yaml": teamFile("{name: vpn, from: wan}")})
	controller := r.start("one", "run")
	r.until("the first WAN address", func() bool { return r.serves("203.0.113.1") })
	wrongWrites := r.turnstileFor(wrong)
	wrongWrites.allow(20)
	r.land(map[string]string{"zones/team-a.yaml": teamFile(hosts("h%d", 400, wrong)...)})
	r.until("the apply to be under way", wrongWrites.isBlocking)

	moved := netip.MustParseAddr("203.0.113.2")
	detector.Set(moved)
	r.until("the move to be detected", func() bool { return r.status(controller).WAN.IPv4 == moved })
	r.untilPolled(r.git)
	wrongWrites.allow(fewWrites)
	r.until("the apply to go on", wrongWrites.isBlocking)
	if !r.serves(moved.String()) {
		t.Errorf("the WAN address waits behind over %d other writes", fewWrites)
	}

	revert := r.open(map[string]string{"zones/team-a.yaml": teamFile(hosts("h%d", 400, "192.0.2.1")...)})
	commit := value(r.github.Merge(revert, gittest.Squash))(t)
	r.until("the revert to be in force", func() bool { return r.status(controller).Commit == commit })
	r.untilPolled(r.git)
	wrongWrites.allow(fewWrites)
	r.until("the wrong value to be gone, or written again", func() bool { return !r.serves(wrong) || wrongWrites.isBlocking() })
	if wrongWrites.isBlocking() {
		t.Errorf("the wrong value was written over %d times after the revert", fewWrites)
	}
}

func TestRestartWithOpenPullRequestsListsTheZoneOnce(t *testing.T) {
	r := newGandiRig(t, 5000)
	r.once("one")
	r.api.forget()
	r.once("one")
	oneListing := len(r.api.seen(anyCall))
	for i := range 25 {
		r.open(oneHost(fmt.Sprint("open", i)))
	}
	r.once("one")

	r.api.forget()
	r.github.ResetCounts()
	controller := r.start("one", "run")
	r.until("25 plans", func() bool { return r.plansMade(controller) >= 25 })
	r.untilPolled(r.git)
	controller.end(syscall.SIGTERM)
	if requests, writes := len(r.api.seen(anyCall)), r.github.Counts().Writes; requests != oneListing || writes != 0 {
		t.Errorf("the restart made %d requests to Gandi and %d writes to the forge, want %d and none", requests, writes, oneListing)
	}
}

func anyCall(call) bool { return true }

func TestIncompletePlanIsNotGreen(t *testing.T) {
	r := newGandiRig(t, 5)
	number := r.open(oneHost("more"))
	r.gandi.SetToken("another-token")
	r.once("one")
	if status := r.github.Status(number, rigStatus); status.Verdict != gitsync.Pending {
		t.Errorf("while the zone cannot be read, the status is %+v", status)
	}
	r.gandi.SetToken("gandi-token")
	r.once("one")
	r.untilVerdict(number, gitsync.Success)
}
