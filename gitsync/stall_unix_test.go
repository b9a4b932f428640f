//go:build unix

package gitsync_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/remote"
)

func TestLocalFetchEndsWhenTheFileSystemHangs(t *testing.T) {
	origin, tip := newOrigin(t)
	// Opening a named pipe blocks until it has a writer.
	object := filepath.Join(origin.Path(), "objects", string(tip[:2]), string(tip[2:]))
	check(os.Remove(object))
	check(syscall.Mkfifo(object, 0o600))
	repo := open(t, gitsync.Options{URL: origin.Path()})
	repo.SetStallTimeout(stallTimeout)
	_, err := repo.Fetch(t.Context())
	equal(t, errors.Is(err, remote.ErrStalled), true)
	check(must(os.OpenFile(object, os.O_RDWR, 0)).Close())
}
