//go:build linux || darwin || freebsd || netbsd || openbsd

package zonefile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
)

// lockDir keeps other writers out, in this process and in others.
func lockDir(ctx context.Context, path string) (unlock func(), err error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for err == nil {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { dir.Close() }, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = delay.Sleep(ctx, 2*time.Millisecond)
		}
	}
	dir.Close()
	return nil, fmt.Errorf("locking %s: %w", path, err)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
