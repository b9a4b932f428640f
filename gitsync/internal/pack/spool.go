package pack

import (
	"bytes"
	"os"
)

// spoolMemory is how many bytes of objects one Receive holds in memory. Any more go to temporary files.
const spoolMemory = 8 << 20

// spools hands out spools, in memory for as long as there is room.
type spools struct {
	dir  string
	room int64
}

// spool holds the content of one object while deltas are applied to it.
type spool struct {
	from   *spools
	size   int64
	memory []byte
	file   *os.File // nil if the content is in memory
}

func (s *spools) open(size int64) (*spool, error) {
	if size <= s.room {
		s.room -= size
		return &spool{from: s, size: size, memory: make([]byte, 0, size)}, nil
	}
	file, err := os.CreateTemp(s.dir, "object-")
	return &spool{from: s, size: size, file: file}, err
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file != nil {
		return s.file.Write(p)
	}
	s.memory = append(s.memory, p...)
	return len(p), nil
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if s.file != nil {
		return s.file.ReadAt(p, offset)
	}
	return bytes.NewReader(s.memory).ReadAt(p, offset)
}

// release frees the content. It may be called more than once.
func (s *spool) release() {
	if s.file != nil {
		// Nothing is read from the file again, and the caller of Receive removes its folder.
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	s.from.room += int64(cap(s.memory))
	s.file, s.memory = nil, nil
}
