package history

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// estates parses the zone files of one commit after another, from the newest back. Each costs only by what it changes.
type estates struct {
	// dir is the zones directory. It changes at a commit that renamed it.
	dir string
	// The rest is of the last commit: its root, its zones directory, its files and what they say.
	root   *object.Tree
	tree   plumbing.Hash
	files  map[object.TreeEntry]zones.File
	estate *zones.Estate
}

// at returns nil for a commit with no zones directory.
func (e *estates) at(commit *object.Commit) (*zones.Estate, error) {
	root, err := commit.Tree()
	if err != nil {
		return nil, err
	}
	tree, err := e.findDir(root)
	e.root = root
	if err != nil || tree == nil {
		return nil, err
	}
	if tree.Hash == e.tree {
		return e.estate, nil
	}
	files := map[object.TreeEntry]zones.File{}
	if err := e.read(tree, e.dir, files); err != nil {
		return nil, err
	}
	var list []zones.File
	for _, file := range files {
		list = append(list, file)
	}
	e.tree, e.files, e.estate = tree.Hash, files, zones.Load(e.dir, list, e.estate)
	return e.estate, nil
}

// findDir returns nil if there is no zones directory. If the next commit moved the policy here, the directory is where it was.
func (e *estates) findDir(root *object.Tree) (*object.Tree, error) {
	tree, err := subtree(root, e.dir)
	if tree != nil || err != nil || e.root == nil {
		return tree, err
	}
	changes, err := object.DiffTree(root, e.root)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if name := path.Base(change.From.Name); change.To.Name == "" && (name == "_policy.yaml" || name == "_policy.yml") {
			e.dir = path.Dir(change.From.Name)
			return subtree(root, e.dir)
		}
	}
	return nil, nil
}

func subtree(root *object.Tree, dir string) (*object.Tree, error) {
	if dir == "." {
		return root, nil
	}
	tree, err := root.Tree(dir)
	if errors.Is(err, object.ErrDirectoryNotFound) {
		return nil, nil
	}
	return tree, err
}

// read adds the files that count, by their entries with the whole path as the name.
func (e *estates) read(tree *object.Tree, dir string, files map[object.TreeEntry]zones.File) error {
	for _, entry := range tree.Entries {
		name := entry.Name
		entry.Name = path.Join(dir, name)
		extension := strings.ToLower(path.Ext(name))
		switch {
		case strings.HasPrefix(name, "."):
		case entry.Mode == filemode.Dir:
			below, err := tree.Tree(name)
			if err != nil {
				return fmt.Errorf("%s: %w", entry.Name, err)
			}
			if err := e.read(below, entry.Name, files); err != nil {
				return err
			}
		case extension != ".yaml" && extension != ".yml":
		case e.files[entry].Path != "":
			files[entry] = e.files[entry]
		default:
			file, err := readFile(tree, entry)
			if err != nil {
				return fmt.Errorf("%s: %w", entry.Name, err)
			}
			files[entry] = file
		}
	}
	return nil
}

func readFile(tree *object.Tree, entry object.TreeEntry) (zones.File, error) {
	file := zones.File{Path: entry.Name}
	if entry.Mode == filemode.Symlink || entry.Mode == filemode.Submodule {
		file.Err = errors.New("it is no regular file")
		return file, nil
	}
	blob, err := tree.TreeEntryFile(&entry)
	if err != nil {
		return file, err
	}
	if blob.Size > yamlfile.MaxSize {
		file.Err = errors.New("it is over the size limit")
		return file, nil
	}
	content, err := blob.Reader()
	if err != nil {
		return file, err
	}
	defer content.Close()
	file.Data, err = io.ReadAll(content)
	return file, err
}
