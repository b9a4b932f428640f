package pack_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

func wantTexts(t *testing.T, saved received, texts [][]byte) {
	t.Helper()
	for i, text := range texts {
		if !saved.has(text) {
			t.Errorf("text %d cannot be read", i)
		}
	}
}

func TestJoinedPacksHaveAllTheirObjects(t *testing.T) {
	texts := versions(30, 3000)
	// The parts overlap, so that some objects are there several times, as deltas against different bases.
	var parts []pack.Entries
	for _, data := range [][]byte{packOf(t, texts[:15]), packOf(t, texts[5:25], "--delta-base-offset"), packOf(t, nil), packOf(t, texts[10:])} {
		parts = append(parts, must(must(receive(t, data, pack.Limits{}, goOn)).Entries()))
	}
	joined := must(io.ReadAll(pack.Join(parts...)))
	wantTexts(t, must(receive(t, joined, pack.Limits{}, goOn)), texts)
}

func TestCopyKeepsTheDeltas(t *testing.T) {
	texts := versions(20, 20_000)
	for _, flags := range [][]string{nil, {"--delta-base-offset"}} {
		data := packOf(t, texts, flags...)
		source := must(receive(t, data, pack.Limits{}, goOn))
		file := must(os.Create(filepath.Join(t.TempDir(), "entries")))
		builder := pack.NewBuilder(file)
		for _, text := range slices.Backward(texts) {
			must(builder.Copy(source.Reader, plumbing.ComputeHash(plumbing.BlobObject, text), goOn))
		}
		copied := must(io.ReadAll(pack.Join(must(builder.Entries()))))
		must(0, file.Close())
		if len(copied) > len(data)*11/10 {
			t.Errorf("the copy of a pack of %d bytes has %d", len(data), len(copied))
		}
		wantTexts(t, must(receive(t, copied, pack.Limits{}, goOn)), texts)
		git, _ := realGit(t)
		git(copied, "index-pack", "--stdin", "--strict")
	}
}
