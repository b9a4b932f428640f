package store

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// Every fetch of the branch that brings something adds a pack, in which each changed file and folder is whole. The clone
// is kept in bounds in two ways, and neither needs the server:
//
//   - When there are too many packs, the small ones are joined. That is quick, and keeps every object as it is.
//   - When the later packs together outgrow the first, the clone is compacted. That writes one pack with only what the tip
//     leads to, and with older versions as deltas. It reads the whole history, but the clone has to double before each time.
//
// Both make their pack in the scratch folder and receive it like a download, so it is checked before it takes the place
// of anything. If the process ends at any point, the clone is the old one, the new one, or has some objects twice.

// bounds say when a clone is untidy.
type bounds struct {
	packs int
	// growth is by how many bytes the later packs may outgrow the first.
	growth int64
}

var cloneBounds = bounds{packs: 16, growth: 32 << 20}

// holdPause is how long a compaction waits before it looks again whether the clone is still held.
const holdPause = 5 * time.Millisecond

// SetGrowth changes by how many bytes the later packs may outgrow the first. It is for tests, before any other call.
func (s *Store) SetGrowth(bytes int64) { s.bounds.growth = bytes }

// PlanTidying returns the work that brings the clone nearer to its bounds, or nil if it is within them. It must not
// overlap with Add.
//
// The work may drop whatever the clone has now and tip does not lead to. Reads and Add go on before and during it, but each
// pack that is added must build only on tip or on another such pack, and be added under Hold. A caller that wants to build
// on another commit first ends ctx. The work must be over before the next PlanTidying, Replace or Close.
func (s *Store) PlanTidying(tip plumbing.Hash) (tidy func(ctx context.Context) error) {
	// The packs are chosen now and not by the work, because tip does not lead to what is in a later one.
	packs := s.branchPacks()
	switch {
	case len(packs) > s.bounds.packs:
		// Joining comes first, so that the number of packs is bounded even if the history cannot be compacted.
		return func(ctx context.Context) error { return s.join(ctx, smallest(packs[1:], s.bounds.packs/2)) }
	case s.overgrown(packs):
		return func(ctx context.Context) error { return s.compact(ctx, packs, tip) }
	}
	return nil
}

func (s *Store) overgrown(packs []*branchPack) bool {
	var later int64
	for _, p := range packs[min(1, len(packs)):] {
		later += p.size
	}
	return later > 0 && later > packs[0].size+s.bounds.growth
}

// smallest chooses the packs to join: enough that no more than spared are left, and then each one that is no larger than
// those before it together. So a byte is copied again only when its pack about doubles.
func smallest(packs []*branchPack, spared int) []*branchPack {
	packs = slices.SortedFunc(slices.Values(packs), func(a, b *branchPack) int { return cmp.Compare(a.size, b.size) })
	var total int64
	for i, p := range packs {
		if len(packs)-i <= spared && p.size > total {
			return packs[:i]
		}
		total += p.size
	}
	return packs
}

func (s *Store) join(ctx context.Context, packs []*branchPack) error {
	entries, err := s.entriesOf(packs)
	if err != nil {
		return err
	}
	return s.receive(localStream(ctx, entries...), func(a arrival) error { return s.install(a, packs) })
}

// entriesOf also checks the packs from end to end.
func (s *Store) entriesOf(packs []*branchPack) ([]pack.Entries, error) {
	var all []pack.Entries
	for _, p := range packs {
		entries, err := p.newReader(s.bases).Entries()
		if err != nil {
			return nil, s.noteDamage(filepath.Base(p.path), err)
		}
		all = append(all, entries)
	}
	return all, nil
}

func localStream(ctx context.Context, entries ...pack.Entries) pack.Stream {
	return pack.Stream{Data: pack.Join(entries...), Step: ctx.Err}
}

// compact puts one pack in the place of the given ones.
func (s *Store) compact(ctx context.Context, packs []*branchPack, tip plumbing.Hash) error {
	if _, err := s.entriesOf(packs); err != nil {
		return err
	}
	dir, err := s.temporaryFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "entries"))
	if err != nil {
		return err
	}
	defer file.Close()
	entries, err := s.writeHistory(ctx, packs, tip, file)
	if err != nil {
		return err
	}
	draft := filepath.Join(dir, "draft")
	intoDraft := func(a arrival) error { return a.moveInto(draft) }
	if err := s.receive(localStream(ctx, entries), intoDraft); err != nil {
		return err
	}

	if err := s.awaitNoHold(ctx); err != nil {
		return err
	}
	defer s.held.Unlock()
	added := slices.DeleteFunc(s.branchPacks(), func(p *branchPack) bool { return slices.Contains(packs, p) })
	if len(added) > 0 {
		entries, err := s.entriesOf(added)
		if err != nil {
			return err
		}
		if err := s.receive(localStream(ctx, entries...), intoDraft); err != nil {
			return err
		}
	}
	return s.swap(draft, func(p *pullPack) bool { return !s.hasBaseOf(p) })
}

// Hold stops tidying from dropping any object until release is called. Holds may nest.
func (s *Store) Hold() (release func()) {
	s.held.RLock()
	return s.held.RUnlock
}

// awaitNoHold locks held, unless ctx has ended by then. It does not wait in Lock, which would block a nested Hold for
// good, and would make all readers wait for a slow fetch.
func (s *Store) awaitNoHold(ctx context.Context) error {
	for !s.held.TryLock() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(holdPause):
		}
	}
	err := ctx.Err()
	if err != nil {
		s.held.Unlock()
	}
	return err
}
