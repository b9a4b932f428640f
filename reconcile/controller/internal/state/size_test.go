package state

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones/record"
)

func TestStateWithEveryListFullFitsAConfigMap(t *testing.T) {
	s := State{Commit: "c", Memories: map[reconcile.Target]reconcile.Memory{}}
	s.Files = Pack(gitsync.Snapshot{Files: []gitsync.File{{Path: "zones/a.yaml", Data: noise(MaxFilesSize*3/4 - 1000)}}}, nil)
	for i := range 600 {
		zone := record.Name(fmt.Sprintf("%s.z%d.example", strings.Repeat("x", 60), i))
		key := record.Key{Name: "www." + zone, Type: record.TXT}
		listed, timed := map[record.Key]bool{key: true}, map[record.Key]time.Time{key: time.Unix(1e9, 1)}
		s.Memories[reconcile.Target{Zone: zone, Provider: "p"}] = reconcile.Memory{
			Removed: listed, Added: listed, Vanished: timed, Deleted: timed,
			Guarded:      map[record.Key]reconcile.GuardRule{key: reconcile.OverHalf},
			FormerGrants: map[record.Name]string{key.Name: "a"},
			Gifts:        map[reconcile.Gift]bool{{Name: key.Name, Value: "0123456789abcdef", Team: "b"}: true},
		}
		s.Told.Conditions = append(s.Told.Conditions, notify.Condition{Kind: "held", Team: fmt.Sprint("team-", i), Count: 4,
			Members: []string{"0123456789ab", "0123456789ab", "0123456789ab", "0123456789ab"}})
	}
	data, err := encode(s)
	if err != nil || len(data) > 1<<20 {
		t.Fatalf("%d bytes, %v", len(data), err)
	}
	read, err := decode(data)
	if err != nil || read.Commit != s.Commit || read.Files == nil {
		t.Errorf("the commit or its files are lost: %v", err)
	}
}
