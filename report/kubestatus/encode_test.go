package kubestatus

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

func syncedRecord(number, host int) report.Record {
	values := []string{fmt.Sprintf("192.0.2.%d", host%256)}
	return report.Record{
		Team: "a", Zone: "example.com", Provider: "bind", Name: record.Name(fmt.Sprintf("app-%05d.example.com", number)), Type: record.A,
		TTL: 300, Values: values, Source: "zones/a.yaml:4", From: fmt.Sprintf("ingress/a/app-%05d", number),
		State: reconcile.SetSynced, Live: &report.Set{TTL: 300, Values: values},
	}
}

func applyAt(second int) report.Apply {
	return report.Apply{
		Time: time.Unix(int64(second), 0).UTC(), Zone: "example.com", Provider: "bind", Commit: commitA, Updated: 1, Teams: []string{"a"},
		Changes: []report.Change{{Team: "a", Name: "app.example.com", Before: syncedRecord(0, second).Live, After: syncedRecord(0, second+1).Live}},
	}
}

// busyStatus has a full journal, and as many records as are given.
func busyStatus(records int) report.Status {
	s := readAt(time.Unix(0, 0).UTC(), false)
	s.Teams, s.Problems, s.Changes = []report.Team{ready("a")}, []record.Problem{}, []report.Change{}
	for i := range records {
		s.Records = append(s.Records, syncedRecord(i, i))
	}
	for i := range 200 {
		s.Applies = append(s.Applies, applyAt(-i))
	}
	return s
}

// move changes one record, and notes that in the journal.
func move(s *report.Status, step int) {
	moved := &s.Records[step*37%len(s.Records)]
	moved.Values = []string{fmt.Sprintf("2001:db8::%x", step)}
	moved.Live = &report.Set{TTL: moved.TTL, Values: moved.Values}
	s.Applies = append([]report.Apply{applyAt(step + 1)}, s.Applies[:len(s.Applies)-1]...)
}

func TestEachPackedStatusIsItsPlainJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var reused packer
	s := busyStatus(100)
	s.Applies = s.Applies[:40]
	for step := range 40 {
		move(&s, step)
		s.Records = slices.Delete(s.Records, step, step+1)
		s.Records = slices.Insert(s.Records, random.IntN(len(s.Records)), syncedRecord(random.IntN(200), step))
		s.Unwanted = slices.Clone(s.Records[:random.IntN(3)])
		s.Pins, s.Problems, s.Changes = make([]report.StatusPin, random.IntN(3)), make([]record.Problem, random.IntN(3)), make([]report.Change, random.IntN(3))

		_, packed, err := reused.pack(s)
		if err != nil {
			t.Fatal(err)
		}
		if _, afresh, _ := new(packer).pack(s); !bytes.Equal(packed, afresh) {
			t.Fatalf("step %d: the bytes depend on what was packed before", step)
		}
		unzipper, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(unzipper)
		plain, _ := json.Marshal(s)
		var got, want map[string]json.RawMessage
		if json.Unmarshal(text, &got) != nil || json.Unmarshal(plain, &want) != nil || len(bytes.TrimSpace(text)) != len(plain) || !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d: %s", step, cmp.Diff(string(plain), string(text)))
		}
	}
}

func TestAChangeIsPackedAloneAndNoOldTextIsKept(t *testing.T) {
	var p packer
	s := busyStatus(maxItems)
	for step := range 10 {
		before := map[*byte]bool{}
		for _, m := range p.zipper.members {
			before[&m.packed[0]] = true
		}
		encodedBefore := map[*encodedRecord]bool{}
		for _, r := range p.records.last {
			encodedBefore[r] = true
		}
		move(&s, step)
		s.Records = slices.Delete(s.Records, 0, 1) // which shifts all the others
		if _, _, err := p.pack(s); err != nil {
			t.Fatal(err)
		}
		var compressed, kept int
		for _, m := range p.zipper.members {
			kept += len(m.text)
			if !before[&m.packed[0]] {
				compressed += len(m.text)
			}
		}
		plain, _ := json.Marshal(s)
		encoded := len(slices.DeleteFunc(slices.Clone(p.records.last), func(r *encodedRecord) bool { return encodedBefore[r] }))
		if step > 0 && (encoded != 1 || compressed > kept/4) || kept > len(plain) {
			t.Errorf("step %d: %d records were encoded; of %d bytes, %d were compressed and %d are kept", step, encoded, len(plain), compressed, kept)
		}
	}
}

func TestSameRecordMissesNoField(t *testing.T) {
	blank := func() *report.Record { return &report.Record{Live: &report.Set{}, Wanted: &report.Set{}} }
	changed := blank()
	var visit func(name string, value reflect.Value)
	visit = func(name string, value reflect.Value) {
		before := reflect.ValueOf(value.Interface())
		switch value.Kind() {
		case reflect.Pointer:
			for field, inner := range value.Elem().Fields() {
				visit(name+"."+field.Name, inner)
			}
			value.SetZero()
		case reflect.String:
			value.SetString("x")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Uint32:
			value.SetUint(1)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		}
		if sameRecord(blank(), changed) {
			t.Errorf("a change of %s goes unseen", name)
		}
		value.Set(before)
	}
	for field, value := range reflect.ValueOf(changed).Elem().Fields() {
		visit(field.Name, value)
	}
	if !sameRecord(blank(), changed) {
		t.Error("equal records differ")
	}
}

func TestACopyStaysOnlyWithTheSameLists(t *testing.T) {
	s := busyStatus(100)
	_, live, _ := new(packer).pack(s)
	var oneMember bytes.Buffer
	zipper := gzip.NewWriter(&oneMember)
	if json.NewEncoder(zipper).Encode(s) != nil || zipper.Close() != nil {
		t.Fatal("cannot pack the status")
	}
	if got, err := unpack(oneMember.Bytes()); err != nil || len(got.Records) != 100 {
		t.Errorf("an earlier release's copy has %d records: %v", len(got.Records), err)
	}
	s.Records[50].State = reconcile.SetPending
	_, next, _ := new(packer).pack(s)
	if !canStay(live, live) || canStay(live, next) || canStay(live[:len(live)-1], live) {
		t.Error("an equal copy goes, or one with another record or a damaged one stays")
	}
}

func BenchmarkPackAfterOneChange(b *testing.B) {
	for _, records := range []int{100, maxItems} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			var p packer
			s := busyStatus(records)
			_, live, _ := p.pack(s)
			b.ReportAllocs()
			for step := 0; b.Loop(); step++ {
				move(&s, step)
				cut, packed, err := p.pack(s)
				if err != nil || report.StatusText(cut, maxText) == "" || canStay(live, packed) {
					b.Fatal("nothing new to write", err)
				}
				live = packed
			}
			b.ReportMetric(float64(len(live)), "packed-B")
		})
	}
}
