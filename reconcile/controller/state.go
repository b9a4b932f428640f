package controller

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// Store keeps the controller's state, which is small and safe to lose.
type Store interface {
	// Load returns what was last saved, or nothing.
	Load(ctx context.Context) ([]byte, error)
	Save(ctx context.Context, state []byte) error
}

// FileStore is a Store in the file at this path.
type FileStore string

// Load reads the file, if there is one.
func (f FileStore) Load(context.Context) ([]byte, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Save replaces the file atomically.
func (f FileStore) Save(_ context.Context, state []byte) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(f)+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(state)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), string(f))
}

const (
	stateVersion = 1
	stateTimeout = 10 * time.Second
	// maxSavedSets keeps the state small. A set that is left out is judged afresh after a restart.
	maxSavedSets = 300
)

// savedState is the stored form. Later versions may add fields, and must keep reading these.
type savedState struct {
	Version int          `json:"version"`
	Commit  gitsync.Hash `json:"commit,omitempty"`
	Pull    int          `json:"pull,omitempty"`
	// Begun and Spent are plan ids.
	Begun []string `json:"begun,omitempty"`
	Spent []string `json:"spent,omitempty"`
	// Unreported are merged pull requests that have not heard their result.
	Unreported []int      `json:"unreported,omitempty"`
	Vanished   []savedSet `json:"vanished,omitempty"`
	Guarded    []savedSet `json:"guarded,omitempty"`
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

// memory is the part of the state that has no other home in the Controller.
type memory struct {
	loaded bool
	saved  []byte
	// commit is in force, or is about to be, by the merge of pull.
	commit gitsync.Hash
	pull   int
	// interrupted is true if the last process left a merge untold or failing.
	interrupted bool
	// unreported and waits wait here for the next commit in force to hand them on.
	unreported []int
	waits      map[reconcile.Target]waits
}

// loadState reads the state once. Until that has worked, nothing is saved over it.
func (c *Controller) loadState(ctx context.Context) {
	c.mu.Lock()
	c.memory.loaded = c.memory.loaded || c.options.Store == nil
	loaded := c.memory.loaded
	c.mu.Unlock()
	if loaded {
		return
	}
	loading, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	data, err := c.options.Store.Load(loading)
	if err != nil {
		c.setFault(ctx, partState, fmt.Errorf("cannot read the state, so approvals and larger deletions wait: %w", err))
		return
	}
	c.setFault(ctx, partState, nil)
	var state savedState
	if len(data) > 0 {
		if err := json.Unmarshal(data, &state); err != nil {
			c.options.Log.Warn("the state is damaged; starting without it", "error", err)
			state = savedState{}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.restore(state)
	if c.memory.saved = data; c.force != nil {
		c.useApprovals()
	}
}

func (c *Controller) restore(state savedState) {
	c.memory.loaded = true
	if c.memory.commit == "" {
		c.memory.commit, c.memory.pull = state.Commit, state.Pull
	}
	c.memory.unreported = append(c.memory.unreported, state.Unreported...)
	c.memory.interrupted = len(state.Unreported) > 0
	for _, id := range slices.Concat(state.Begun, state.Spent) {
		c.approvals[id] = &approval{spent: slices.Contains(state.Spent, id)}
	}
	c.memory.waits = map[reconcile.Target]waits{}
	waitsOf := func(set savedSet) waits {
		id := reconcile.Target{Zone: set.Zone, Provider: set.Provider}
		if _, ok := c.memory.waits[id]; !ok {
			c.memory.waits[id] = waits{vanished: map[record.Key]time.Time{}, guarded: map[record.Key]bool{}}
		}
		return c.memory.waits[id]
	}
	for _, set := range state.Vanished {
		waitsOf(set).vanished[record.Key{Name: set.Name, Type: set.Type}] = set.Since
	}
	for _, set := range state.Guarded {
		waitsOf(set).guarded[record.Key{Name: set.Name, Type: set.Type}] = true
	}
	for id, t := range c.targets {
		t.restored = new(c.memory.waits[id])
		delete(c.memory.waits, id)
		t.mark(false)
	}
	c.wakeTargets.send()
}

func (c *Controller) capture() savedState {
	state := savedState{Version: stateVersion, Commit: c.memory.commit, Pull: c.memory.pull, Unreported: slices.Clone(c.memory.unreported)}
	for _, id := range slices.Sorted(maps.Keys(c.approvals)) {
		if c.approvals[id].spent {
			state.Spent = append(state.Spent, id)
		} else {
			state.Begun = append(state.Begun, id)
		}
	}
	for _, l := range c.landings {
		if l.commit != "" { // a restart learns of a refused merge from Git again
			state.Unreported = append(state.Unreported, l.pulls...)
		}
	}
	add := func(id reconcile.Target, w waits) {
		for key, since := range w.vanished {
			state.Vanished = append(state.Vanished, savedSet{id.Zone, id.Provider, key.Name, key.Type, since.UTC(), len(w.vanished)})
		}
		for key := range w.guarded {
			state.Guarded = append(state.Guarded, savedSet{id.Zone, id.Provider, key.Name, key.Type, time.Time{}, len(w.guarded)})
		}
	}
	for id, w := range c.memory.waits {
		add(id, w)
	}
	for id, t := range c.targets {
		if t.restored != nil {
			add(id, t.waits.join(*t.restored))
		} else {
			add(id, t.waits)
		}
	}
	state.Vanished, state.Guarded = firstSets(state.Vanished), firstSets(state.Guarded)
	return state
}

// firstSets keeps the sets of the smallest groups: the guard holds a large one again by its size alone.
func firstSets(sets []savedSet) []savedSet {
	slices.SortFunc(sets, func(a, b savedSet) int {
		return cmp.Or(cmp.Compare(a.among, b.among), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type),
			cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Zone, b.Zone))
	})
	return sets[:min(len(sets), maxSavedSets)]
}

// saveState writes the state if it has changed. A failure is reported, and stops nothing.
func (c *Controller) saveState(ctx context.Context) {
	if !c.saving.take(ctx) {
		return
	}
	defer c.saving.release()
	c.mu.Lock()
	state, loaded, saved := c.capture(), c.memory.loaded, c.memory.saved
	c.mu.Unlock()
	data, err := json.Marshal(state)
	if c.options.Store == nil || !loaded || bytes.Equal(data, saved) {
		return
	}
	saving, cancel := context.WithTimeout(ctx, stateTimeout)
	defer cancel()
	if err == nil {
		err = c.options.Store.Save(saving, data)
	}
	if err != nil {
		data, err = nil, fmt.Errorf("cannot save the state: %w", err) // what the store holds is now unknown
	}
	c.setFault(ctx, partState, err)
	c.mu.Lock()
	c.memory.saved = data
	c.mu.Unlock()
}

func (c *Controller) saveBeforeExit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	c.saveState(ctx)
}
