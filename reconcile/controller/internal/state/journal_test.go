package state

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func applyOf(pull, changes int) report.Apply {
	tried := make([]reconcile.Change, changes)
	for i := range tried {
		set := record.NewSet(record.Name(fmt.Sprintf("host-%d.example.com", i)), record.A, 300, "192.0.2.1")
		tried[i] = reconcile.Change{Key: set.Key(), Team: "a", Action: reconcile.Create, After: &set, Outcome: reconcile.Applied}
	}
	apply := report.NewApply(reconcile.Target{Zone: "example.com", Provider: "p"}, tried)
	apply.Cause, apply.Pull, apply.Commit = report.CauseMerge, pull, gitsync.Hash(fmt.Sprint(pull))
	return apply
}

func TestNoOccasionPushesOutTheRest(t *testing.T) {
	var journal Journal
	for pull := 1; pull <= 50; pull++ {
		journal.Add(applyOf(pull, 1))
	}
	journal.Add(applyOf(51, 10_000))
	if cut := journal.Applies()[0]; cut.Created != 10_000 || len(cut.Changes) < 20 || len(cut.Changes)+cut.OmittedChanges != 10_000 {
		t.Errorf("it counts %d, lists %d and omits %d", cut.Created, len(cut.Changes), cut.OmittedChanges)
	}
	restless := applyOf(0, 1)
	restless.Cause = report.CauseSource
	for range 500 {
		journal.Add(applyOf(52, 10))
		journal.Add(restless)
	}
	applies := journal.Applies()
	for pull := 1; pull <= 52; pull++ {
		if !slices.ContainsFunc(applies, func(a report.Apply) bool { return a.Pull == pull }) {
			t.Errorf("#%d was pushed out", pull)
		}
	}
	if len(applies) > maxEntries || sizeOf(applies) > maxJournalSize || len(applies)+journal.Dropped() != 1051 {
		t.Errorf("it has %d entries in %d bytes, and has dropped %d", len(applies), sizeOf(applies), journal.Dropped())
	}
}

func TestAJournalThatIsReadLateGoesBehindTheNewEntries(t *testing.T) {
	var old, next Journal
	var saved State
	old.Add(applyOf(1, 1000))
	old.Capture(&saved)
	next.Add(applyOf(2, 1))
	next.Restore(roundTrip(t, saved))
	if got := next.Applies(); len(got) != 2 || got[0].Pull != 2 || !reflect.DeepEqual(got[1], old.Applies()[0]) {
		t.Errorf("got %v", got)
	}
}

func TestTheJournalAndTheCausesTakeOnlyTheRoomThatIsLeft(t *testing.T) {
	var journal Journal
	for pull := range 300 {
		journal.Add(applyOf(pull, 5))
	}
	saved := State{Memories: memories(3000, strings.Repeat("x", 60))}
	saved.Files = Pack(gitsync.Snapshot{Files: []gitsync.File{{Path: "zones/a.yaml", Data: noise(MaxFilesSize*3/4 - 1000)}}}, nil)
	saved.Causes.Trails = []Trail{
		{Zone: "big.example", Edits: []Edit{{Sets: slices.Repeat([]string{"host.big.example A"}, 10_000)}}},
		{Zone: "small.example", Sourced: []byte{}, Edits: []Edit{{PullLink: PullLink{Number: 7}, Sets: []string{"small.example A"}}}},
	}
	journal.Capture(&saved)
	data, err := encode(saved)
	if err != nil || len(data) > 1<<20 {
		t.Fatalf("the state has %d bytes: %v", len(data), err)
	}
	read := roundTrip(t, saved)
	if kept := read.Journal.applies(); read.Files == nil || len(kept) == 0 || kept[0].Pull != 299 || len(kept)+read.Journal.dropped != 300 {
		t.Errorf("it kept %d entries and dropped %d", len(kept), read.Journal.dropped)
	}
	if want := []Trail{saved.Causes.Trails[1], {Zone: "big.example", Unsure: true}}; !reflect.DeepEqual(read.Causes.Trails, want) {
		t.Errorf("the trails are %v", read.Causes.Trails)
	}
}
