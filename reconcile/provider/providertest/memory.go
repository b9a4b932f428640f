// Package providertest has the conformance suite that every provider passes, and a provider that
// lives in memory.
package providertest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// Memory is a provider that refuses whatever the contract of Write does not promise to take.
// Set its hooks only while no call is under way. They run unlocked, so they may call Put and Delete.
type Memory struct {
	// BeforeRead, if it returns an error, fails the Read.
	BeforeRead func(zone record.Name) error
	// BeforeWrite, if it returns an error, fails the Write with nothing changed.
	BeforeWrite func(zone record.Name, edits []provider.Edit) error
	// AfterWrite, if it returns an error, fails a Write whose edits were made, as a lost reply does.
	AfterWrite func(zone record.Name, edits []provider.Edit) error

	limits provider.Limits

	mu     sync.Mutex
	zones  map[record.Name]*memoryZone
	writes [][]provider.Edit
}

type memoryZone struct {
	sets    map[record.Key]record.Set
	version int
}

// NewMemory returns a provider with the given zones, all empty. Limits without Types take every type, and
// keep the boundaries of text.
// With the zero Batch it takes one edit a call; with a Budget, atomic batches.
func NewMemory(limits provider.Limits, zones ...record.Name) *Memory {
	if limits.Types == nil {
		limits.Types, limits.KeepsBoundaries = record.Types(), true
	}
	m := &Memory{limits: limits, zones: map[record.Name]*memoryZone{}}
	for _, zone := range zones {
		m.zone(zone)
	}
	return m
}

// Limits implements provider.Reader.
func (m *Memory) Limits() provider.Limits { return m.limits }

// Read implements provider.Reader. It lists in random order, as a provider may.
func (m *Memory) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	if m.BeforeRead != nil {
		if err := m.BeforeRead(zone); err != nil {
			return nil, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	z, err := m.find(ctx, zone)
	if err != nil {
		return nil, err
	}
	return z.list(zone), nil
}

// Version implements provider.Versioner.
func (m *Memory) Version(ctx context.Context, zone record.Name) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	z, err := m.find(ctx, zone)
	if err != nil {
		return "", err
	}
	return strconv.Itoa(z.version), nil
}

// Write implements provider.Provider.
func (m *Memory) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if m.BeforeWrite != nil {
		if err := m.BeforeWrite(zone, edits); err != nil {
			return err
		}
	}
	if err := m.write(ctx, zone, edits); err != nil {
		return err
	}
	if m.AfterWrite != nil {
		return m.AfterWrite(zone, edits)
	}
	return nil
}

func (m *Memory) write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	z, err := m.find(ctx, zone)
	if err != nil {
		return err
	}
	if err := writeset.Check(zone, &m.limits, edits); err != nil {
		return err
	}
	if err := checkBudget(m.limits.Batch, edits); err != nil {
		return err
	}
	if err := writeset.Apply(z.sets, edits); err != nil {
		return err
	}
	z.version++
	m.writes = append(m.writes, slices.Clone(edits))
	return nil
}

func checkBudget(batch provider.Batch, edits []provider.Edit) error {
	cost := len(edits)
	if batch.Cost != nil {
		cost = 0
		for _, edit := range edits {
			cost += batch.Cost(edit)
		}
	}
	if len(edits) > 1 && (batch.Budget == 0 || cost > batch.Budget) {
		return fmt.Errorf("%w: %d edits cost %d, over the budget of %d", provider.ErrRefused, len(edits), cost, batch.Budget)
	}
	return nil
}

// Put stores sets unchecked, as someone else at the provider would. It creates the zone if need be.
func (m *Memory) Put(zone record.Name, sets ...record.Set) {
	m.mu.Lock()
	defer m.mu.Unlock()
	z := m.zone(zone)
	for _, set := range sets {
		z.sets[set.Key()] = set
	}
	z.version++
}

// Delete removes sets, as someone else at the provider would.
func (m *Memory) Delete(zone record.Name, keys ...record.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	z := m.zone(zone)
	for _, key := range keys {
		delete(z.sets, key)
	}
	z.version++
}

// Sets lists a zone, sorted by key, without running any hook.
func (m *Memory) Sets(zone record.Name) []record.Set {
	m.mu.Lock()
	defer m.mu.Unlock()
	z, ok := m.zones[zone]
	if !ok {
		return nil
	}
	sets := z.list(zone)
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return sets
}

// Writes returns the edits of each Write that took effect, oldest first.
func (m *Memory) Writes() [][]provider.Edit {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.writes)
}

func (m *Memory) zone(name record.Name) *memoryZone {
	if m.zones[name] == nil {
		m.zones[name] = &memoryZone{sets: map[record.Key]record.Set{}}
	}
	return m.zones[name]
}

func (m *Memory) find(ctx context.Context, name record.Name) (*memoryZone, error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", provider.ErrUnavailable, err)
	}
	if m.zones[name] == nil {
		return nil, fmt.Errorf("%w: there is no zone %s", provider.ErrUnavailable, name)
	}
	return m.zones[name], nil
}

func (z *memoryZone) list(name record.Name) []record.Set {
	return slices.DeleteFunc(slices.Collect(maps.Values(z.sets)), func(set record.Set) bool { return set.Key().Reserved(name) })
}
