package kubestatus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func readAt(at time.Time, stale bool) report.Status {
	return report.Status{Leader: "a", Commit: commitA, Published: at, Readings: []report.Reading{{Kind: report.InputGit, LastRead: at, Stale: stale}}}
}

func TestReadTimesAreWrittenOnlyAtTheHeartbeat(t *testing.T) {
	start := time.Date(2026, 3, 9, 14, 0, 0, 0, time.UTC)
	packed := func(after time.Duration, stale bool) []byte {
		_, data, err := new(packer).pack(readAt(start.Add(after), stale))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	live := packed(0, false)
	if !canStay(live, packed(heartbeat-time.Second, false)) {
		t.Error("a poll causes a write")
	}
	if canStay(live, packed(heartbeat, false)) || canStay(live, packed(time.Second, true)) || canStay([]byte("damaged"), live) {
		t.Error("an old, a stale or a damaged copy stays")
	}
}

func TestPollsDoNotRewriteTheConfigMap(t *testing.T) {
	s := newSite(t, ready("a"))
	s.installCRD()
	s.status.Readings = readAt(time.Now(), false).Readings
	s.lead()
	s.shows("get dnssyncs", "a Ready")
	s.shows("get configmaps", configMapName)
	s.staysIdle()
	s.change(func(status *report.Status) { status.Readings = readAt(time.Now().Add(time.Minute), false).Readings })
	s.rest()
	if writes := s.takeWrites(); len(writes) > 0 {
		t.Errorf("a later read time was written: %q", writes)
	}
	s.change(func(status *report.Status) { status.Readings = readAt(time.Now(), true).Readings })
	s.shows("get configmap zonegate-status -o jsonpath={.data.status}", "Pending: 1 input stale", "Stale: Git")
}

func TestACopyThatIsNoLongerRenewedIsNotGreen(t *testing.T) {
	now := time.Now()
	for age, want := range map[time.Duration]reconcile.Health{heartbeat + time.Minute: reconcile.Ready, maxCopyAge + time.Second: reconcile.Pending} {
		if got, _ := markIfOld(readAt(now.Add(-age), false), now).Verdict(); got != want {
			t.Errorf("after %v: got %s, want %s", age, got, want)
		}
	}
}

func TestSyncedRecordsAreTheFirstToBeCut(t *testing.T) {
	var whole report.Status
	for i := range maxItems + 10 {
		whole.Records = append(whole.Records, report.Record{Name: record.Name(fmt.Sprintf("h%05d.a.com", i)), State: reconcile.SetSynced})
		whole.Unwanted = append(whole.Unwanted, report.Record{State: reconcile.SetHeld})
		whole.Applies = append(whole.Applies, report.Apply{})
		whole.Pins = append(whole.Pins, report.StatusPin{})
		whole.Readings = append(whole.Readings, report.Reading{})
	}
	whole.Records[maxItems+9].State = reconcile.SetConflict
	_, packed, err := new(packer).pack(whole)
	if err != nil {
		t.Fatal(err)
	}
	got, err := unpack(packed)
	if want := (report.Omitted{Records: 10, Unwanted: 10, Applies: 10, Pins: 10, Readings: 10}); err != nil || got.Omitted != want {
		t.Fatalf("omitted %+v, %v", got.Omitted, err)
	}
	if at := slices.IndexFunc(got.Records, func(r report.Record) bool { return r.State == reconcile.SetConflict }); at != maxItems-1 {
		t.Errorf("the conflict is at %d, want it last", at)
	}
}
