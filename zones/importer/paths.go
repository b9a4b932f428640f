package importer

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

// loadFile reads a file, or of one that is too large enough to tell that it is.
func loadFile(path string) ([]byte, error) {
	if isFolder(path) {
		return nil, fmt.Errorf("%s is a folder, not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, yamlfile.MaxSize+1))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// resolvedPath returns the absolute path, with the symbolic links resolved in as much of it as exists.
func resolvedPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolvedPath(parent), filepath.Base(path))
	}
	return path
}

// pathWithin reports whether a real path is in or below a real folder.
func pathWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
