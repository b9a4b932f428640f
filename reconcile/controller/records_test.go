package controller_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// wantRow compares a set's row in the status, spelled as its state, its live set and its wanted one.
func (w *world) wantRow(key, want, reason string) {
	w.Helper()
	spell := func(set *report.Set) string {
		if set == nil {
			return "-"
		}
		return strings.Join(set.Values, ",") + strings.TrimPrefix(set.Serving(), "TTL 300")
	}
	records, _ := w.controller.Records(math.MaxInt)
	got, gotReason := "no row", ""
	for _, r := range append(records, w.controller.Report().Unwanted...) {
		if fmt.Sprint(r.Name, " ", r.Type) == key {
			got, gotReason = fmt.Sprint(r.State, " ", spell(r.Live), " > ", spell(r.Wanted)), r.Reason
		}
	}
	if got != want || !strings.Contains(gotReason, reason) || (reason == "") != (gotReason == "") {
		w.Errorf("%s: got %q because %q, want %q because %q", key, got, gotReason, want, reason)
	}
}

func recordsOfA(records string) files {
	return files{"a": "zones: {a.com: {records: [" + records + "]}}\n"}
}

func TestRowsOfHeldChanges(t *testing.T) {
	inWorld(t, func(w *world) {
		w.stop()
		w.p.memory = providertest.NewMemory(provider.Limits{Store: keepProxy}, "a.com")
		w.restart()
		w.land(teamA("www", "old", "shop"))
		w.wantRow("www.a.com A", "synced 192.0.2.1 > -", "")

		w.land(recordsOfA("{name: www, type: A, value: 192.0.2.2}, {name: shop, type: A, value: 192.0.2.1, proxied: true}, {name: new, type: A, value: 192.0.2.3}").headed("strategy: DryRun"))
		w.wantRow("www.a.com A", "held 192.0.2.1 > 192.0.2.2", "update is held because the team's strategy is DryRun")
		w.wantRow("shop.a.com A", "held 192.0.2.1 > 192.0.2.1, proxied", "DryRun")
		w.wantRow("new.a.com A", "held - > 192.0.2.3", "creation")
		w.wantRow("old.a.com A", "held 192.0.2.1 > -", "deletion")
		if records, total := w.controller.Records(math.MaxInt); total != 4 || len(records) != 4 {
			t.Errorf("the desired sets are %d of %d, want 4", len(records), total)
		}
	})
}

func TestRowsOfRefusedAndFailedSets(t *testing.T) {
	inWorld(t, func(w *world) {
		w.stop()
		w.p.memory = providertest.NewMemory(provider.Limits{MinTTL: 60}, "a.com")
		w.p.memory.Put("a.com", record.NewSet("blog.a.com", record.A, 300, "192.0.2.8"), record.NewSet("shop.a.com", record.A, 300, "192.0.2.9"))
		w.restart()
		w.land(recordsOfA("{name: www, type: A, value: 192.0.2.1, ttl: 5},\n {name: shop, type: A, value: 192.0.2.1},\n {name: blog, type: CNAME, value: x.example.net.}"))
		w.wantRow("www.a.com A", "refused 192.0.2.1 > 192.0.2.1TTL 5", "the provider p")
		w.wantRow("shop.a.com A", "conflict 192.0.2.9 > 192.0.2.1", "shop.a.com A")
		w.wantRow("blog.a.com CNAME", "conflict - > x.example.net.", "blog.a.com")
		w.wantRow("blog.a.com A", "foreign 192.0.2.8 > -", "not ours")

		w.land(recordsOfA("{name: www, type: A, value: not-an-address}"))
		w.wantRow("www.a.com A", "kept 192.0.2.1 > -", "not-an-address")

		w.p.writes.set(down)
		w.land(recordsOfA("{name: www, type: A, value: 192.0.2.2}"))
		w.wantRow("www.a.com A", "failed 192.0.2.1 > 192.0.2.2", "the service is down")
	})
}

func TestRowsThatAreNotSyncedAreTheLastToBeCut(t *testing.T) {
	inWorld(t, func(w *world) {
		w.land(teamA("www", "zzz").headed("strategy: DryRun"))
		for limit, want := range map[int]string{0: "[]", 1: "[zzz.a.com]", 2: "[www.a.com zzz.a.com]"} {
			records, total := w.controller.Records(limit)
			var names []record.Name
			for _, r := range records {
				names = append(names, r.Name)
			}
			if fmt.Sprint(names) != want || total != 3 {
				t.Errorf("limit %d: got %v of %d, want %s of 3", limit, names, total, want)
			}
		}
	})
}

func TestRowOfALingeringSet(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sources.setIngresses(nil, "shop")
		w.land(files{"a": "zones: {a.com: {discover: [{kind: Ingress}]}}\n"})
		w.sources.setIngresses(nil)
		w.wait(time.Second)
		w.wantRow("shop.a.com A", "lingering 192.0.2.80 > -", "grace period")
		w.wait(3 * time.Minute)
		w.wantRow("shop.a.com A", "no row", "")
	})
}

func TestPinsAndTheFreezeInTheStatus(t *testing.T) {
	inWorld(t, func(w *world) {
		until := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
		pin := record.QuoteText("v=zonegate1-pin name=www.a.com until=" + until.Format(time.RFC3339) + " reason=failover")
		w.p.memory.Put("a.com",
			record.LiveSet(string(reconcile.PinKey("a.com", "www.a.com").Name), record.TXT, 300, []string{pin}, "a.com"),
			record.NewSet("www.a.com", record.A, 300, "192.0.2.99"), record.NewSet("www.a.com", record.AAAA, 300, "2001:db8::99"))
		edit := teamA("www", "new")
		edit["_policy"] = policy + "freeze: {until: " + until.Format(time.RFC3339) + ", reason: holidays}\n"
		w.land(edit)
		w.wantRow("www.a.com A", "pinned 192.0.2.99 > 192.0.2.1", "failover")
		w.wantRow("www.a.com AAAA", "pinned 2001:db8::99 > -", "failover")
		w.wantRow("new.a.com A", "held - > 192.0.2.1", "frozen")
		status := w.controller.Report()
		wantPin := report.StatusPin{Name: "www.a.com", Zone: "a.com", Provider: "p", Team: "a", Until: until, Reason: "failover"}
		if !slices.Equal(status.Pins, []report.StatusPin{wantPin}) || status.Freeze != (report.StatusFreeze{Until: until, Reason: "holidays"}) {
			t.Errorf("got %+v and %+v", status.Pins, status.Freeze)
		}

		w.wait(time.Hour + time.Minute)
		w.wantRow("www.a.com A", "synced 192.0.2.1 > -", "")
		if status := w.controller.Report(); len(status.Pins) > 0 || status.Freeze != (report.StatusFreeze{}) {
			t.Errorf("after their end, got %+v and %+v", status.Pins, status.Freeze)
		}
	})
}

func TestEachInputThatStopsIsMarkedStale(t *testing.T) {
	for name, c := range map[string]struct {
		title       string
		stop, start func(w *world)
	}{
		"dead provider": {title: "Provider p", stop: func(w *world) { w.p.reads.set(down) }, start: func(w *world) { w.p.reads.set(up) }},
		"hung provider": {title: "Provider p", stop: func(w *world) { w.p.reads.set(hung) }},
		"Git":           {title: "Git", stop: func(w *world) { w.git.set(down) }, start: func(w *world) { w.git.set(up) }},
		"WAN":           {title: "WAN IPv4", stop: func(w *world) { w.sources.wan.set(down) }, start: func(w *world) { w.sources.wan.set(up) }},
		"cluster": {
			title: "Cluster local",
			stop:  func(w *world) { w.sources.setIngresses(errors.New("no answer")) },
			start: func(w *world) { w.sources.setIngresses(nil) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				wantStale := func(want string) (lastRead time.Time) {
					t.Helper()
					status := w.controller.Report()
					status.Leader = "me"
					var stale []string
					for _, reading := range status.Readings {
						if reading.Stale {
							stale, lastRead = append(stale, reading.Title()), reading.LastRead
						}
					}
					health, why := status.Verdict()
					if strings.Join(stale, ", ") != want || len(status.Readings) != 5 || (health == reconcile.Ready) != (want == "") {
						t.Fatalf("want %q stale; got %+v, and %s: %s", want, status.Readings, health, why)
					}
					return lastRead
				}
				w.land(files{"a": "zones: {a.com: {records: [{name: home, type: A, from: wan}], discover: [{kind: Ingress}]}}\n"})
				w.wait(time.Hour)
				wantStale("")

				stoppedAt := time.Now()
				c.stop(w)
				w.wait(30 * time.Minute)
				if age := stoppedAt.Sub(wantStale(c.title)); age < -time.Second || age > 10*time.Minute {
					t.Errorf("it is said to have been read %v before it stopped", age)
				}
				if c.title == "Provider p" {
					w.wantRow("home.a.com A", "unknown - > 198.51.100.1", "no current listing from p")
				}
				if c.start != nil {
					c.start(w)
					w.wait(10 * time.Minute)
					wantStale("")
				}
			})
		})
	}
}
