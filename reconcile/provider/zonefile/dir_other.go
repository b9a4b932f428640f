//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package zonefile

import (
	"context"
	"sync"
)

var writing sync.Mutex

// lockDir keeps out this process's other writers. Directories cannot be locked or synced here.
func lockDir(context.Context, string) (unlock func(), err error) {
	writing.Lock()
	return writing.Unlock, nil
}

func syncDir(string) error { return nil }
