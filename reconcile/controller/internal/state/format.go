package state

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	formatVersion = 1
	// maxSavedSets keeps the state small. A set that is left out is judged afresh after a restart.
	maxSavedSets = 300
)

// document is the stored form. Later versions may add fields, and must keep reading these.
type document struct {
	Version    int          `json:"version"`
	Commit     gitsync.Hash `json:"commit,omitempty"`
	Pull       int          `json:"pull,omitempty"`
	Begun      []string     `json:"begun,omitempty"`
	Spent      []string     `json:"spent,omitempty"`
	Unreported []int        `json:"unreported,omitempty"`
	Vanished   []savedSet   `json:"vanished,omitempty"`
	Guarded    []savedSet   `json:"guarded,omitempty"`
}

type savedSet struct {
	Zone     record.Name `json:"zone"`
	Provider string      `json:"provider"`
	Name     record.Name `json:"name"`
	Type     record.Type `json:"type"`
	Since    time.Time   `json:"since,omitzero"`
	// among counts the sets of its kind at its target.
	among int
}

func encode(s State) ([]byte, error) {
	doc := document{Version: formatVersion, Commit: s.Commit, Pull: s.Pull, Begun: s.Begun, Spent: s.Spent, Unreported: s.Unreported}
	for target, memory := range s.Memories {
		for key, since := range memory.Vanished {
			doc.Vanished = append(doc.Vanished, savedSet{target.Zone, target.Provider, key.Name, key.Type, since.UTC(), len(memory.Vanished)})
		}
		for key := range memory.Guarded {
			doc.Guarded = append(doc.Guarded, savedSet{target.Zone, target.Provider, key.Name, key.Type, time.Time{}, len(memory.Guarded)})
		}
	}
	doc.Vanished, doc.Guarded = firstSets(doc.Vanished), firstSets(doc.Guarded)
	return json.Marshal(doc)
}

// firstSets keeps the sets of the smallest groups: the guard holds a large one again by its size alone.
func firstSets(sets []savedSet) []savedSet {
	slices.SortFunc(sets, func(a, b savedSet) int {
		return cmp.Or(cmp.Compare(a.among, b.among), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type),
			cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Zone, b.Zone))
	})
	return sets[:min(len(sets), maxSavedSets)]
}

// decode gives the empty state for no data, and beside an error.
func decode(data []byte) (State, error) {
	var doc document
	if len(data) > 0 {
		if err := json.Unmarshal(data, &doc); err != nil {
			return State{}, err
		}
	}
	s := State{
		Commit: doc.Commit, Pull: doc.Pull, Begun: doc.Begun, Spent: doc.Spent, Unreported: doc.Unreported,
		Memories: map[reconcile.Target]reconcile.Memory{},
	}
	memoryOf := func(set savedSet) reconcile.Memory {
		target := reconcile.Target{Zone: set.Zone, Provider: set.Provider}
		if _, ok := s.Memories[target]; !ok {
			s.Memories[target] = reconcile.Memory{Vanished: map[record.Key]time.Time{}, Guarded: map[record.Key]bool{}}
		}
		return s.Memories[target]
	}
	for _, set := range doc.Vanished {
		memoryOf(set).Vanished[record.Key{Name: set.Name, Type: set.Type}] = set.Since
	}
	for _, set := range doc.Guarded {
		memoryOf(set).Guarded[record.Key{Name: set.Name, Type: set.Type}] = true
	}
	return s, nil
}
