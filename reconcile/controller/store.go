package controller

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Store keeps the controller's state, which is under 1 MiB. docs/safety.md says what follows if it is lost.
type Store interface {
	// Load returns what was last saved, or nothing.
	Load(ctx context.Context) ([]byte, error)
	Save(ctx context.Context, state []byte) error
}

// FileStore is a Store in the file at this path.
type FileStore string

// Load reads the file, if there is one.
func (f FileStore) Load(context.Context) ([]byte, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Save replaces the file atomically.
func (f FileStore) Save(_ context.Context, state []byte) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(f)+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(state)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), string(f))
}
