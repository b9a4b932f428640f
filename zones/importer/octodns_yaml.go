package importer

import (
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

func octoResolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func octoIsNull(node *yaml.Node) bool { return node == nil || octoResolve(node).Tag == "!!null" }

// octoItems reads a list, or one item as a list of one.
func octoItems(node *yaml.Node) []*yaml.Node {
	if list := octoResolve(node); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{node}
}

// octoFields reads a mapping with a Doc of its own, so that a fault stays with its record.
func octoFields(node *yaml.Node, what string) (yamlfile.Fields, error) {
	doc := new(yamlfile.Doc)
	entries, _ := doc.Entries(node, what)
	return entries, octoError(doc)
}

func octoError(doc *yamlfile.Doc) error {
	if doc.Errors() == 0 {
		return nil
	}
	return errors.New(doc.Problems()[0].Message)
}

func octoText(node *yaml.Node, what string) (string, error) {
	if octoIsNull(node) {
		return "", fmt.Errorf("%q is missing", what)
	}
	node = octoResolve(node)
	if node.Kind != yaml.ScalarNode {
		return "", fmt.Errorf("%q must be text, not a list or a mapping", what)
	}
	return node.Value, nil
}

// octoComments returns the lines of a node's comments without "#", less those meant for yamllint.
func octoComments(node *yaml.Node, deep bool) []string {
	var lines []string
	add := func(comment string) {
		for line := range strings.Lines(comment) {
			line = strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(line), "#"))
			if line != "" && !strings.HasPrefix(line, "yamllint ") {
				lines = append(lines, line)
			}
		}
	}
	add(node.HeadComment)
	add(node.LineComment)
	if deep {
		for _, child := range node.Content {
			lines = append(lines, octoComments(child, true)...)
		}
	}
	add(node.FootComment)
	return lines
}

// octoYAML spells a node with its aliases expanded, so that it can be read away from its file.
func octoYAML(node *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(octoExpand(node)), encoder.Close()); err != nil {
		return fmt.Sprintf("(see the source file: %v)", err)
	}
	return strings.TrimRight(out.String(), "\n")
}

func octoExpand(node *yaml.Node) *yaml.Node {
	source := octoResolve(node)
	expanded := *source
	expanded.Anchor, expanded.Content = "", nil
	if expanded.Tag == "!!merge" {
		expanded.Tag = ""
	}
	for _, child := range source.Content {
		expanded.Content = append(expanded.Content, octoExpand(child))
	}
	return &expanded
}
