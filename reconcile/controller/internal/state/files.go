package state

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"sync"

	"github.com/zonegate/zonegate/gitsync"
)

// MaxFilesSize is the most that the files in force may take in the state, compressed and in base64. With the
// rest of the state, that fits in a ConfigMap.
const MaxFilesSize = 600 << 10

// PackedFiles are the files of a commit, compressed one by one, so that a new commit costs only by the files that it
// changes. They are never modified.
type PackedFiles struct {
	Files      []packedFile `json:"zones"`
	CodeOwners packedFile   `json:"codeOwners,omitzero"`
	// TooLarge is true if they are over MaxFilesSize. They are then incomplete, and are not saved.
	TooLarge bool `json:"-"`
}

type packedFile struct {
	Path  string `json:"path"`
	Gzip  []byte `json:"gzip,omitempty"`
	Error string `json:"error,omitempty"`
	// plain is what was compressed.
	plain []byte
}

// Pack compresses a snapshot. It reuses what earlier, which may be nil, has of the same files.
func Pack(snapshot gitsync.Snapshot, earlier *PackedFiles) *PackedFiles {
	const overhead = 32 // of a file's JSON
	known := map[string]packedFile{}
	if earlier != nil {
		for _, file := range earlier.Files {
			known[file.Path] = file
		}
	}
	packed := &PackedFiles{CodeOwners: pack(snapshot.CodeOwners, packedFile{})}
	size := len(packed.CodeOwners.Gzip) * 4 / 3
	for _, file := range snapshot.Files {
		next := pack(file, known[file.Path])
		packed.Files = append(packed.Files, next)
		size += len(next.Gzip)*4/3 + len(next.Path) + len(next.Error) + overhead
		if size > MaxFilesSize {
			packed.TooLarge = true
			break
		}
	}
	return packed
}

// compressors are reused, since making one takes far longer than compressing a small file.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func pack(file gitsync.File, earlier packedFile) packedFile {
	switch {
	case file.Path == "":
		return packedFile{}
	case file.Err != nil:
		return packedFile{Path: file.Path, Error: file.Err.Error()}
	case earlier.plain != nil && bytes.Equal(earlier.plain, file.Data):
		return earlier
	}
	// Writing to a buffer cannot fail.
	var buffer bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&buffer)
	_, _ = writer.Write(file.Data)
	_ = writer.Close()
	return packedFile{Path: file.Path, Gzip: buffer.Bytes(), plain: file.Data}
}

// Unpack returns the snapshot that was packed. A damaged file is an error, never a missing file.
func (p *PackedFiles) Unpack(commit gitsync.Hash) (gitsync.Snapshot, error) {
	codeOwners, err := p.CodeOwners.unpack()
	if err != nil {
		return gitsync.Snapshot{}, err
	}
	snapshot := gitsync.Snapshot{Commit: commit, CodeOwners: codeOwners}
	for _, packed := range p.Files {
		file, err := packed.unpack()
		if err != nil {
			return gitsync.Snapshot{}, err
		}
		snapshot.Files = append(snapshot.Files, file)
	}
	return snapshot, nil
}

func (f packedFile) unpack() (gitsync.File, error) {
	switch {
	case f.Path == "":
		return gitsync.File{}, nil
	case f.Error != "":
		return gitsync.File{Path: f.Path, Err: errors.New(f.Error)}, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(f.Gzip))
	if err != nil {
		return gitsync.File{}, err
	}
	data, err := io.ReadAll(reader)
	return gitsync.File{Path: f.Path, Data: data}, err
}
