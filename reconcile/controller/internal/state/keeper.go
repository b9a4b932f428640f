// Package state saves what the controller must remember across restarts, and has the type of the journal.
// The state has no copy here: each part owns its section, and the Keeper collects them.
package state

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/report/notify"
	"github.com/zonegate/zonegate/zones/record"
)

const storeTimeout = 10 * time.Second

var stateFault = faults.Part{Name: "state", Code: record.CodeStateUnavailable, Severity: record.Warning}

// State is all that is saved.
type State struct {
	// Commit is in force, by the merge of Pull.
	Commit gitsync.Hash
	Pull   int
	// CommitTime is when it was committed, and Files are its files. Either may be unknown.
	CommitTime time.Time
	Files      *PackedFiles
	// Withheld lists the parts of the commit that are not in force. Files has those parts as they are in force.
	Withheld []Withheld
	// Begun and Spent are the plan ids that have been acted on, and those that are used up.
	Begun, Spent []string
	// Unreported are the merges that have not been told their final result.
	Unreported []Merge
	Memories   map[reconcile.Target]reconcile.Memory
	// Loss applies to every target, beside what its own memory says.
	Loss reconcile.Loss
	// Causes and Journal get the room that the rest leaves.
	Causes  Causes
	Journal Log
	// Told is what notifications have announced.
	Told notify.Told
}

// Merge is the pull requests that one commit put in force. A state of the first release has only their numbers.
type Merge struct {
	// Before was in force until Commit was.
	Before gitsync.Hash `json:"before,omitempty"`
	Commit gitsync.Hash `json:"commit,omitempty"`
	Pulls  []Pull       `json:"pulls"`
}

// Pull is a merged pull request, and the commit in which its merge ended.
type Pull struct {
	Number int          `json:"number"`
	Commit gitsync.Hash `json:"commit,omitempty"`
}

// Section is a part of the controller that has something to save.
type Section interface {
	// Capture fills in the part's own fields of the state.
	Capture(*State)
	// Restore is called once, when the saved state has been read. If the store was down at the start, the
	// part has been at work for a while by then.
	Restore(State)
}

// Store is controller.Store.
type Store interface {
	Load(ctx context.Context) ([]byte, error)
	Save(ctx context.Context, state []byte) error
}

// Keeper moves the state between the parts and the store. It is safe for concurrent use.
type Keeper struct {
	store    Store
	faults   *faults.Board
	log      *slog.Logger
	sections []Section
	loaded   atomic.Bool

	// saving is held across a save. It guards stored, which is what the store is known to hold.
	saving *semaphore.Weighted
	stored []byte
}

// NewKeeper returns a keeper with no sections. With a nil store, nothing is saved.
func NewKeeper(store Store, board *faults.Board, log *slog.Logger) *Keeper {
	return &Keeper{store: store, faults: board, log: log, saving: semaphore.NewWeighted(1)}
}

// Keep adds sections. It is called before any other method.
func (k *Keeper) Keep(sections ...Section) { k.sections = append(k.sections, sections...) }

// Load restores the sections, unless that has been done. One goroutine calls it until it has worked.
func (k *Keeper) Load(ctx context.Context) {
	if k.loaded.Load() {
		return
	}
	data, err := k.read(ctx)
	k.faults.Report(ctx, stateFault, err)
	if err != nil {
		return
	}
	saved, err := decode(data)
	if err != nil {
		k.log.Warn("the state is damaged; starting without it", "error", err)
	}
	for _, section := range k.sections {
		section.Restore(saved)
	}
	k.stored = data
	k.loaded.Store(true)
}

func (k *Keeper) read(ctx context.Context) ([]byte, error) {
	if k.store == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	data, err := k.store.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the state, so approvals and most deletions wait: %w", err)
	}
	return data, nil
}

// Save writes the state if it has changed. It writes nothing over a state that has not been loaded. A
// failure is reported as a fault, and stops nothing.
func (k *Keeper) Save(ctx context.Context) {
	if k.store == nil || !k.loaded.Load() {
		return
	}
	if err := k.saving.Acquire(ctx, 1); err != nil {
		return
	}
	defer k.saving.Release(1)
	var current State
	for _, section := range k.sections {
		section.Capture(&current)
	}
	k.faults.Report(ctx, stateFault, k.write(ctx, current))
}

func (k *Keeper) write(ctx context.Context, current State) error {
	data, err := encode(current)
	if err != nil || bytes.Equal(data, k.stored) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	k.stored = nil // a save that fails may or may not have been made
	if err := k.store.Save(ctx, data); err != nil {
		return fmt.Errorf("cannot save the state: %w", err)
	}
	k.stored = data
	return nil
}

// SaveBeforeExit makes one short attempt to save, also after ctx has ended.
func (k *Keeper) SaveBeforeExit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	k.Save(ctx)
}
