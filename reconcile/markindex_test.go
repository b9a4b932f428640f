package reconcile

import (
	"math/rand/v2"
	"testing"

	"github.com/zonegate/zonegate/zones/record"
)

func TestMarkIndexFindsTheLastSetAtEachName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// The names are few and alike, so that they repeat, share their prefixes, and are shorter than a prefix.
	newName := func() record.Name {
		name := []byte("aaaaaaaaaaa")[:1+random.IntN(11)]
		name[random.IntN(len(name))] = "ab."[random.IntN(3)]
		return record.Name(name)
	}
	for range 200 {
		var marks []liveMark
		last := map[record.Name]*record.Set{}
		for range random.IntN(100) {
			set := &record.Set{Name: newName()}
			marks = append(marks, liveMark{Set: set})
			last[set.Name] = set
		}
		index := newMarkIndex(marks)
		if len(index.all) != len(last) {
			t.Fatalf("the index has %d marks for %d names", len(index.all), len(last))
		}
		for range 100 {
			name := newName()
			var found *record.Set
			if mark := index.at([]byte(name)); mark != nil {
				found = mark.Set
			}
			if found != last[name] {
				t.Fatalf("at %s the index has %p, want %p", name, found, last[name])
			}
		}
	}
}
