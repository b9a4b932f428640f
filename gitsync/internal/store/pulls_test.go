package store

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The tests let a blob stand for a commit, since the store does not follow references between objects.
func name(text string) plumbing.Hash { return plumbing.ComputeHash(plumbing.BlobObject, []byte(text)) }

func streamOf(t *testing.T, text string) pack.Stream {
	objects, blob := memory.NewStorage(), &plumbing.MemoryObject{}
	blob.SetType(plumbing.BlobObject)
	_, err := blob.Write([]byte(text))
	check(t, err)
	_, err = objects.SetEncodedObject(blob)
	check(t, err)
	var data bytes.Buffer
	check(t, pack.Write(&data, objects, []plumbing.Hash{name(text)}, nil))
	return pack.Stream{Data: &data, Step: func() error { return nil }}
}

func openStore(t *testing.T) *Store {
	s, err := Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func wantPulls(t *testing.T, s *Store, want ...string) {
	t.Helper()
	got := slices.DeleteFunc([]string{"a", "b", "c", "d", "e"}, func(text string) bool { return !s.Has(name(text)) })
	files, err := os.ReadDir(s.scratch())
	check(t, err)
	if !slices.Equal(got, want) || len(files) != len(want) {
		t.Errorf("got %v in %d files, want %v", got, len(files), want)
	}
}

func TestLeastRecentlyUsedPullMakesRoom(t *testing.T) {
	size := int64(streamOf(t, "a").Data.(*bytes.Buffer).Len())
	for _, room := range []usage{
		{packs: 3, bytes: 1000, objects: 1000},
		{packs: 1000, bytes: 3 * size, objects: 1000},
		{packs: 1000, bytes: 1000, objects: 3},
	} {
		s := openStore(t)
		s.pulls.room = room
		add := func(text string) { check(t, s.AddPull(streamOf(t, text), name(text), plumbing.ZeroHash)) }
		add("a")
		release := s.Keep(name("a"))
		add("b")
		add("c")
		_, err := s.Blob(name("b"), 1)
		check(t, err)
		add("d")
		wantPulls(t, s, "a", "b", "d")
		release()
		add("e")
		wantPulls(t, s, "b", "d", "e")
	}
}

func TestCompactionKeepsThePullsThatItCanComplete(t *testing.T) {
	s := openStore(t)
	s.SetGrowth(0)
	kept := addCommit(t, s, "kept")
	rewritten := addCommit(t, s, "rewritten", kept)
	tip := addCommit(t, s, "tip", kept)
	check(t, s.AddPull(streamOf(t, "a"), name("a"), kept))
	check(t, s.AddPull(streamOf(t, "b"), name("b"), rewritten))
	check(t, s.PlanTidying(tip)(t.Context()))
	if s.AddPull(streamOf(t, "c"), name("c"), rewritten) == nil {
		t.Error("added a pull request whose base is gone")
	}
	wantPulls(t, s, "a")
}

func TestReplacingADamagedCloneDropsEveryPull(t *testing.T) {
	s := openStore(t)
	check(t, s.Add(streamOf(t, "kept")))
	check(t, s.AddPull(streamOf(t, "a"), name("a"), name("kept")))
	if _, err := s.Blob(name("missing"), 100); err == nil || !s.Damaged() {
		t.Errorf("a missing object gave %v, and is not noted as damage", err)
	}
	check(t, s.Replace(streamOf(t, "kept")))
	wantPulls(t, s)
	if s.Damaged() {
		t.Error("the new clone counts as damaged")
	}
}
