package pack_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/zonegate/zonegate/gitsync/internal/pack"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// realGit returns a way to run git in a new repository, and its folder.
func realGit(t *testing.T) (func(stdin []byte, args ...string) []byte, string) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	git := func(stdin []byte, args ...string) []byte {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin, cmd.Env = dir, bytes.NewReader(stdin), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		return must(cmd.Output())
	}
	git(nil, "init", "-q")
	return git, dir
}

// versions returns texts of about size bytes, each a few edits away from an earlier one.
func versions(count, size int) [][]byte {
	rng := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "- {name: host-%d, type: A}\n", rng.Uint32())
	}
	all := [][]byte{text}
	for i := 1; i < count; i++ {
		text := slices.Clone(all[max(0, i-1-rng.IntN(2))])
		at := rng.IntN(len(text) - 100)
		all = append(all, slices.Replace(text, at, at+rng.IntN(100), fmt.Appendf(nil, "edit %d", i)...))
	}
	return all
}

func packOf(t *testing.T, texts [][]byte, flags ...string) []byte {
	git, _ := realGit(t)
	var names []byte
	for _, text := range texts {
		names = append(names, git(text, "-c", "core.compression=1", "hash-object", "-w", "--stdin")...)
	}
	return git(names, append([]string{"pack-objects", "--stdout", "--compression=1"}, flags...)...)
}

// received is a saved pack.
type received struct {
	*pack.Reader
	index []byte
}

func (r received) has(content []byte) bool {
	object, err := r.Read(plumbing.ComputeHash(plumbing.BlobObject, content), int64(len(content)))
	return err == nil && bytes.Equal(object.Data, content)
}

// receive also checks that no temporary file is left.
func receive(t *testing.T, data []byte, limits pack.Limits, step func() error) (received, error) {
	dir := t.TempDir()
	file := must(os.Create(filepath.Join(dir, "pack")))
	var index bytes.Buffer
	_, err := pack.Receive(pack.Stream{Data: bytes.NewReader(data), Limits: limits, Step: step}, file, &index)
	if left := must(os.ReadDir(dir)); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
	if err != nil {
		return received{}, errors.Join(err, file.Close())
	}
	t.Cleanup(func() { must(0, file.Close()) })
	opened := must(pack.OpenIndex(bytes.NewReader(index.Bytes()), int64(index.Len())))
	return received{Reader: pack.NewReader(io.NewSectionReader(file, 0, int64(len(data))), opened, pack.NewBases(1<<20)), index: index.Bytes()}, nil
}

func goOn() error { return nil }

func TestIndexIsTheSameAsGits(t *testing.T) {
	objects := memory.NewStorage()
	var hashes []plumbing.Hash
	for _, text := range append(versions(10, 5000), nil, []byte("short")) {
		object := &plumbing.MemoryObject{}
		object.SetType(plumbing.BlobObject)
		must(object.Write(text))
		hashes = append(hashes, must(objects.SetEncodedObject(object)))
	}
	var written bytes.Buffer
	must(0, pack.Write(&written, objects, hashes[8:], hashes[:8]))

	for name, data := range map[string][]byte{
		"bases by hash":         packOf(t, versions(40, 200_000)),
		"bases by offset":       packOf(t, versions(40, 200_000), "--delta-base-offset"),
		"too large for memory":  packOf(t, versions(3, 9<<20), "--delta-base-offset"),
		"made by our own Write": written.Bytes(),
	} {
		git, dir := realGit(t)
		git(data, "index-pack", "--stdin", "p.pack")
		got := must(receive(t, data, pack.Limits{}, goOn))
		if !bytes.Equal(got.index, must(os.ReadFile(filepath.Join(dir, "p.idx")))) {
			t.Errorf("%s: the index differs from git's", name)
		}
	}
}

// deltaPack has a whole object and one delta against it.
func deltaPack(base, delta []byte) []byte {
	data := []byte("PACK\x00\x00\x00\x02\x00\x00\x00\x02")
	name := plumbing.ComputeHash(plumbing.BlobObject, base)
	for i, content := range [][]byte{base, delta} {
		size := len(content)
		data = append(data, 0x80|[]byte{3, 7}[i]<<4|byte(size&15))
		data = binary.AppendUvarint(data, uint64(size>>4))
		if i == 1 {
			data = append(data, name[:]...)
		}
		var compressed bytes.Buffer
		w := zlib.NewWriter(&compressed)
		must(w.Write(content))
		must(0, w.Close())
		data = append(data, compressed.Bytes()...)
	}
	sum := sha1.Sum(data)
	return append(data, sum[:]...)
}

func TestResultOfADeltaCountsAgainstTheLimits(t *testing.T) {
	// Each byte 0x80 copies the first 64 KiB of the base.
	delta := binary.AppendUvarint(binary.AppendUvarint(nil, 1<<16), 1<<21)
	data := deltaPack(make([]byte, 1<<16), append(delta, bytes.Repeat([]byte{0x80}, 32)...))
	for _, limits := range []pack.Limits{{Object: 1 << 20}, {Inflated: 1 << 20}} {
		_, err := receive(t, data, limits, goOn)
		if !errors.As(err, new(pack.LimitError)) || !strings.Contains(err.Error(), "1 MiB") {
			t.Errorf("%+v: got %v", limits, err)
		}
	}
	saved := must(receive(t, data, pack.Limits{Object: 1 << 21}, goOn))
	if !saved.has(make([]byte, 1<<21)) {
		t.Error("the result is not in the index")
	}
}

func TestDamagedDeltaIsJudgedAsGoGitDoes(t *testing.T) {
	texts := versions(2, 2000)
	good := packfile.DiffDelta(texts[0], texts[1])
	for at := range good {
		for _, flip := range []byte{0x01, 0x10, 0x80, good[at]} {
			delta := slices.Clone(good)
			delta[at] ^= flip
			want, wantErr := packfile.PatchDelta(texts[0], delta)
			saved, err := receive(t, deltaPack(texts[0], delta), pack.Limits{}, goOn)
			if (err == nil) != (wantErr == nil) || err == nil && !saved.has(want) {
				t.Errorf("byte %d ^ %#x: got %v, want %v", at, flip, err, wantErr)
			}
		}
	}
}

func TestCutOrDamagedPackIsRefused(t *testing.T) {
	good := packOf(t, versions(3, 300), "--delta-base-offset")
	for at := range good {
		damaged := slices.Clone(good)
		damaged[at] ^= 0x55
		for _, data := range [][]byte{good[:at], damaged} {
			if _, err := receive(t, data, pack.Limits{}, goOn); err == nil {
				t.Errorf("accepted a pack that is wrong from byte %d", at)
			}
		}
	}
}

func TestEveryStepCanEndTheWork(t *testing.T) {
	data := packOf(t, versions(4, 50_000))
	steps := 0
	must(receive(t, data, pack.Limits{}, func() error { steps++; return nil }))
	if steps < 8 {
		t.Fatalf("%d steps for 4 objects of more than one step each", steps)
	}
	stop := errors.New("stop")
	for left := range steps {
		_, err := receive(t, data, pack.Limits{}, func() error {
			left--
			if left < 0 {
				return stop
			}
			return nil
		})
		if !errors.Is(err, stop) {
			t.Errorf("got %v", err)
		}
	}
}
