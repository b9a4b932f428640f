package pack

import (
	"bytes"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

func TestIndexOfAPackOverTwoGiB(t *testing.T) {
	objects := []object{
		{hash: plumbing.Hash{0xff, 1}, offset: 12},
		{hash: plumbing.Hash{0, 1}, offset: 1<<31 - 1},
		{hash: plumbing.Hash{7, 2}, offset: 1 << 31},
		{hash: plumbing.Hash{7, 1}, offset: 1 << 40},
	}
	var data bytes.Buffer
	if err := writeIndex(&data, slices.Clone(objects), plumbing.Hash{9}); err != nil {
		t.Fatal(err)
	}
	index, err := OpenIndex(bytes.NewReader(data.Bytes()), int64(data.Len()))
	if err != nil {
		t.Fatal(err)
	}
	var goGits idxfile.Writer
	for _, o := range objects {
		goGits.Add(o.hash, uint64(o.offset), o.crc)
		if offset, found, err := index.Find(o.hash); offset != o.offset || !found || err != nil {
			t.Errorf("%s: got %d, %t and %v, want %d", o.hash, offset, found, err, o.offset)
		}
	}
	if _, found, err := index.Find(plumbing.Hash{7, 3}); found || err != nil {
		t.Errorf("an absent object gave %t and %v", found, err)
	}
	if err := goGits.OnFooter(plumbing.Hash{9}); err != nil {
		t.Fatal(err)
	}
	built, err := goGits.Index()
	if err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if _, err := idxfile.NewEncoder(&want).Encode(built); err != nil || !bytes.Equal(data.Bytes(), want.Bytes()) {
		t.Errorf("the index differs from go-git's, or that failed: %v", err)
	}
}
