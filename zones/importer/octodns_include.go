package importer

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

const (
	// octoIncludeTag stands for the contents of another YAML file, named from the including file's folder.
	octoIncludeTag = "!include"
	// octoMaxIncludes bounds the includes of one file, with those of the files that it includes.
	octoMaxIncludes = 10_000
)

// octoIncluder replaces the includes in one file's tree by the trees of the files that they name.
type octoIncluder struct {
	// path is the file at the top.
	path string
	// folders are those within which a file may be included, unless anywhere is true.
	folders  []string
	anywhere bool
	// config is the path of the configuration. It may hold credentials, so no zone file may include it.
	config string
	// parse returns a file's root, or nil if the file is empty.
	parse func(path string, data []byte) (*yaml.Node, error)

	// chains has, for each node of an included file, the files that led to it, ending with its own.
	chains map[*yaml.Node][]string
	// included lists the files that were read, and size adds up their bytes.
	included []string
	size     int
}

func (in *octoIncluder) chain(node *yaml.Node) []string {
	if chain := in.chains[node]; chain != nil {
		return chain
	}
	return []string{in.path}
}

// at returns a node's position in the file that it came from.
func (in *octoIncluder) at(node *yaml.Node) record.Position {
	chain := in.chain(node)
	return record.Position{File: chain[len(chain)-1], Line: node.Line}
}

// expand follows every include in a tree.
func (in *octoIncluder) expand(root *yaml.Node) error {
	if err := in.expandNode(root); err != nil {
		return err
	}
	// The parser bounds what aliases add to one file, but an alias may also repeat an included file.
	budget := 4 * yamlfile.MaxSize
	if len(in.included) > 0 && !octoFits(root, &budget) {
		return fmt.Errorf("%s: its includes and aliases expand it past the size limit", in.path)
	}
	return nil
}

func (in *octoIncluder) expandNode(node *yaml.Node) error {
	if err := in.follow(node); err != nil {
		return err
	}
	for _, child := range node.Content {
		if err := in.expandNode(child); err != nil {
			return err
		}
	}
	return nil
}

// octoFits takes a tree's expanded size from the budget, and stops as soon as that is spent.
func octoFits(node *yaml.Node, budget *int) bool {
	const nodeSize = 16
	node = octoResolve(node)
	*budget -= nodeSize + len(node.Value)
	return *budget >= 0 && !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !octoFits(child, budget) })
}

// follow replaces one node if it is an include. It leaves the includes below that node as they are.
func (in *octoIncluder) follow(node *yaml.Node) error {
	for node.Tag == octoIncludeTag {
		at, name := in.at(node), node.Value
		if err := in.replace(node); err != nil {
			return fmt.Errorf("%s: !include %.80q: %w", at, name, err)
		}
	}
	return nil
}

func (in *octoIncluder) replace(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		return errors.New("it takes the name of one file")
	}
	if strings.HasPrefix(node.Value, "~") {
		return errors.New("a home folder is not looked up; give the path from this file's folder")
	}
	path := node.Value
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(in.at(node).File), path)
	}
	chain := append(slices.Clone(in.chain(node)), path)
	if err := in.admit(chain); err != nil {
		return err
	}
	data, err := loadFile(path)
	if err != nil {
		return err
	}
	in.included = append(in.included, path)
	in.size += len(data)
	if len(in.included) > octoMaxIncludes || in.size > yamlfile.MaxSize {
		return fmt.Errorf("the includes are over the limit of %d files and %d MiB", octoMaxIncludes, yamlfile.MaxSize>>20)
	}
	root, err := in.parse(path, data)
	if err != nil {
		return err
	}
	if root == nil {
		root = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}
	}
	root.LineComment = strings.TrimSpace(node.LineComment + "\n" + root.LineComment)
	*node = *root
	in.setChain(node, chain)
	return nil
}

// admit says why the last file of a chain may not be included.
func (in *octoIncluder) admit(chain []string) error {
	path := resolvedPath(chain[len(chain)-1])
	holds := func(folder string) bool { return pathWithin(path, resolvedPath(folder)) }
	switch {
	case !in.anywhere && !slices.ContainsFunc(in.folders, holds):
		return fmt.Errorf("the file is outside the folder %s; if you trust these files, allow that with --include-anywhere", in.folders[0])
	case slices.ContainsFunc(chain[:len(chain)-1], func(earlier string) bool { return resolvedPath(earlier) == path }):
		return fmt.Errorf("the includes form a loop: %s", strings.Join(chain, " includes "))
	case in.config != "" && path == resolvedPath(in.config):
		return errors.New("the file is octoDNS's configuration, which may hold credentials")
	}
	return nil
}

func (in *octoIncluder) setChain(node *yaml.Node, chain []string) {
	if in.chains == nil {
		in.chains = map[*yaml.Node][]string{}
	}
	in.chains[node] = chain
	for _, child := range node.Content {
		in.setChain(child, chain)
	}
}
