package zones

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Examples has a policy and two team files that are worth copying.
//
//go:embed _policy.yaml team-a.yaml team-b.yaml
var Examples embed.FS

// File is one file of the zones directory.
type File struct {
	// Path has slashes, and starts with the directory.
	Path string
	Data []byte
	// Err says why a file that exists could not be read.
	Err error
}

func (f File) refusal() record.Problem {
	return record.Errorf(record.CodeInvalid, record.Position{File: f.Path}, "the file was not read: %v", f.Err)
}

const policyStem = "_policy"

// classify returns whom a file speaks for: a team, policyStem, or "" if the file does not count.
func classify(dir string, file File) (File, string) {
	relative := strings.TrimPrefix(file.Path, strings.TrimSuffix(dir, "/")+"/")
	if strings.HasPrefix(relative, ".") || strings.Contains(relative, "/.") || !isYAML(relative) && file.Err == nil {
		return file, ""
	}
	// CODEOWNERS is case-sensitive, so team.YAML could speak for a team without its review.
	extension := path.Ext(relative)
	if isYAML(relative) && extension != strings.ToLower(extension) {
		file.Err = fmt.Errorf("its name must end in %s, in lower case", strings.ToLower(extension))
	}
	if folder, _, nested := strings.Cut(relative, "/"); nested {
		if folder == policyStem {
			folder += "/" // a folder is never the policy
		}
		return file, folder
	}
	if isYAML(relative) {
		return file, strings.TrimSuffix(relative, extension)
	}
	return file, relative
}

func isYAML(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// LoadDir reads and loads a zones directory from disk. A Load that is given the result as previous parses every team file again.
func LoadDir(dir string) (*Estate, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no zones directory at %s", dir)
	}
	prefix := path.Clean(filepath.ToSlash(dir))
	tree := os.DirFS(dir)
	var files []File
	size := 0
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		file := File{Path: path.Join(prefix, name)}
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := fs.Stat(tree, name); isYAML(name) || err != nil || target.IsDir() {
				file.Err = errors.New("symlinks are not allowed")
				files = append(files, file)
			}
		case entry.Type().IsRegular() && isYAML(name):
			file.Data, file.Err = readCapped(tree, name)
			size += len(file.Data)
			if size > maxDirSize {
				return fmt.Errorf("the files are over the size limit of %d MiB together", maxDirSize>>20)
			}
			files = append(files, file)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	estate := Load(prefix, files, nil)
	// The files are kept only to tell what a later Load may reuse, and their text is a fifth of the estate's memory.
	estate.files = nil
	return estate, nil
}

func readCapped(tree fs.FS, name string) ([]byte, error) {
	file, err := tree.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > yamlfile.MaxSize {
		return nil, fmt.Errorf("it is over the size limit of %d MiB; split it", yamlfile.MaxSize>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}
