package pack_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

func TestPackThatIsDamagedOnDiskGivesNoWrongContent(t *testing.T) {
	const limit = 1 << 20
	texts := versions(3, 300)
	for _, flags := range [][]string{nil, {"--delta-base-offset"}} {
		good := packOf(t, texts, flags...)
		index := must(receive(t, good, pack.Limits{}, goOn)).Index
		for at := range good {
			for _, flip := range []byte{0x01, 0x70, 0x80} {
				damaged := slices.Clone(good)
				damaged[at] ^= flip
				reader := pack.NewReader(io.NewSectionReader(bytes.NewReader(damaged), 0, int64(len(damaged))), index, pack.NewBases(limit))
				for _, text := range texts {
					object, err := reader.Read(plumbing.ComputeHash(plumbing.BlobObject, text), limit)
					if err == nil && object.Size <= limit && !bytes.Equal(object.Data, text) {
						t.Errorf("byte %d ^ %#x: got other content", at, flip)
					}
				}
				if _, err := reader.Entries(); err == nil {
					t.Errorf("byte %d ^ %#x: the pack passed its check", at, flip)
				}
			}
		}
	}
}
