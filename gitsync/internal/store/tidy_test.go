package store

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

// addCommit adds a pack with one commit, which has no files.
func addCommit(t *testing.T, s *Store, message string, parents ...plumbing.Hash) plumbing.Hash {
	objects, encoded := memory.NewStorage(), &plumbing.MemoryObject{}
	commit := object.Commit{Message: message, TreeHash: emptyTree, ParentHashes: parents}
	check(t, commit.Encode(encoded))
	hash, err := objects.SetEncodedObject(encoded)
	check(t, err)
	var data bytes.Buffer
	check(t, pack.Write(&data, objects, []plumbing.Hash{hash}, nil))
	check(t, s.Add(pack.Stream{Data: &data, Step: func() error { return nil }}))
	return hash
}

// Tidying runs in the background, so a fetch can come before it has begun.
func TestTidyingKeepsWhatIsAddedAfterItWasPlanned(t *testing.T) {
	for _, packs := range []int{3, cloneBounds.packs + 1} {
		s := openStore(t)
		s.SetGrowth(0)
		tip := addCommit(t, s, "first")
		rewritten := addCommit(t, s, "rewritten", tip)
		for i := range packs - 2 {
			tip = addCommit(t, s, fmt.Sprint(i), tip)
		}
		// The packs are joined in one run, and compacted in the next.
		for run := 0; run < 2 && s.Has(rewritten); run++ {
			tidy := s.PlanTidying(tip)
			if tidy == nil {
				t.Fatalf("%d packs: run %d has nothing to do", packs, run)
			}
			tip = addCommit(t, s, "later", tip)
			check(t, tidy(t.Context()))
			if !s.Has(tip) {
				t.Fatalf("%d packs: run %d has dropped the newest commit", packs, run)
			}
		}
		if s.Has(rewritten) {
			t.Errorf("%d packs: the clone was not compacted", packs)
		}
	}
}
