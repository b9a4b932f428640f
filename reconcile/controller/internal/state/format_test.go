package state

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

const configMapLimit = 1 << 20

func roundTrip(t *testing.T, s State) State {
	t.Helper()
	data, err := encode(s)
	if err != nil || len(data) >= configMapLimit {
		t.Fatalf("%d bytes: %v", len(data), err)
	}
	read, err := decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func memories(targets int, label string) map[reconcile.Target]reconcile.Memory {
	all := map[reconcile.Target]reconcile.Memory{}
	for i := range targets {
		zone := record.Name(fmt.Sprintf("z%d.com", i))
		key, at := record.Key{Name: record.Name(label) + "." + zone, Type: record.A}, time.Unix(1e9, 123456789).UTC()
		all[reconcile.Target{Zone: zone, Provider: "p"}] = reconcile.Memory{
			Removed:      map[record.Key]bool{key: true},
			Added:        map[record.Key]bool{key: true},
			Vanished:     map[record.Key]time.Time{key: at},
			Deleted:      map[record.Key]time.Time{key: at},
			Guarded:      map[record.Key]reconcile.GuardRule{key: reconcile.OverInWindow},
			FormerGrants: map[record.Name]string{key.Name: "retired"},
		}
	}
	return all
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestMemoriesSurvive(t *testing.T) {
	saved := memories(400, "www")
	read := roundTrip(t, State{Commit: "c", Memories: saved})
	for target, memory := range saved {
		if !read.Memories[target].Equal(memory) {
			t.Fatalf("%v: got %v, want %v", target, read.Memories[target], memory)
		}
	}
}

func TestLargestStateFitsAndSaysWhatItLacks(t *testing.T) {
	files := Pack(gitsync.Snapshot{Files: []gitsync.File{{Path: "zones/a.yaml", Data: noise(MaxFilesSize*3/4 - 1000)}}}, nil)
	for _, label := range []string{"w", strings.Repeat("long.", 45) + "w"} {
		read := roundTrip(t, State{Commit: "c", Memories: memories(20_000, label), Files: files})
		if read.Loss != reconcile.HoldsLost || read.Files == nil {
			t.Errorf("the loss is %q, and the files are there: %v", read.Loss, read.Files != nil)
		}
	}
}

func TestLossStaysWithItsTarget(t *testing.T) {
	saved := memories(2, "www")
	lost, whole := reconcile.Target{Zone: "lost.com", Provider: "p"}, reconcile.Target{Zone: "z0.com", Provider: "p"}
	saved[lost] = reconcile.Memory{Loss: reconcile.AllLost}
	read := roundTrip(t, State{Commit: "c", Memories: saved})
	if read.Loss != reconcile.NoLoss || read.Memories[whole].Loss != reconcile.NoLoss || read.Memories[lost].Loss != reconcile.AllLost {
		t.Errorf("got %+v", read)
	}
}

func TestWhatAStateCannotSay(t *testing.T) {
	hold := `{"zone":"a.com","provider":"p","name":"x.a.com","type":"A"}`
	for text, want := range map[string]reconcile.Loss{
		"":              reconcile.AllLost,
		"{":             reconcile.AllLost,
		`{"version":1}`: reconcile.AllLost,
		`{"version":1,"commit":"c","guarded":[` + hold + `]}`:                                 reconcile.NoLoss,
		`{"version":1,"commit":"c","guarded":[` + strings.Repeat(hold+",", 299) + hold + `]}`: reconcile.HoldsLost,
	} {
		if got, _ := decode([]byte(text)); got.Loss != want {
			t.Errorf("%.60s: got %q, want %q", text, got.Loss, want)
		}
	}
}

func TestFilesSurviveWholeOrNotAtAll(t *testing.T) {
	snapshot := gitsync.Snapshot{
		Commit:     "c",
		CodeOwners: gitsync.File{Path: "CODEOWNERS", Data: []byte("* @root")},
		Files:      []gitsync.File{{Path: "zones/a.yaml", Data: []byte("\xff\xfez\x00")}, {Path: "zones/b.yaml", Err: errors.New("it is a symlink")}},
	}
	files := roundTrip(t, State{Files: Pack(snapshot, nil)}).Files
	if got, err := files.Unpack("c"); err != nil || fmt.Sprint(got) != fmt.Sprint(snapshot) {
		t.Errorf("got %v, %v; want %v", got, err, snapshot)
	}
	files.Files[0].Gzip = files.Files[0].Gzip[:12]
	if _, err := files.Unpack("c"); err == nil {
		t.Error("a damaged file was read")
	}
	snapshot.Files[1] = gitsync.File{Path: "zones/b.yaml", Data: noise(MaxFilesSize)}
	if roundTrip(t, State{Files: Pack(snapshot, nil)}).Files != nil {
		t.Error("files over the limit were saved")
	}
}
