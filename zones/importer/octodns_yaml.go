package importer

import (
	"errors"
	"fmt"
	"slices"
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

// octoFlatten lists a mapping's entries with those that "<<" brings in, and with all repeats. Of a
// repeated key the last counts. open gives the node that a value stands for, or nil.
func octoFlatten(mapping *yaml.Node, open func(*yaml.Node) *yaml.Node) []yamlfile.Entry {
	var entries []yamlfile.Entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		entry := yamlfile.Entry{Key: octoResolve(pair[0]), Value: pair[1]}
		if entry.Key.Tag != "!!merge" {
			entries = append(entries, entry)
			continue
		}
		merged := open(entry.Value)
		if octoIsNull(merged) {
			continue
		}
		// In a list of mappings to merge, the first counts.
		for _, item := range slices.Backward(octoItems(merged)) {
			if part := open(item); part != nil && part.Kind == yaml.MappingNode {
				entries = append(entries, octoFlatten(part, open)...)
			} else {
				// It stays as an entry, so that it is refused and not lost.
				entries = append(entries, yamlfile.Entry{Key: entry.Key, Value: item})
			}
		}
	}
	return entries
}

// octoMergedLate lists a mapping's own keys that a later "<<" gives too. YAML takes the mapping's own value.
func octoMergedLate(node *yaml.Node) []string {
	node = octoResolve(node)
	last := map[string]*yaml.Node{}
	for _, entry := range octoFlatten(node, octoResolve) {
		last[entry.Key.Value] = entry.Value
	}
	var keys []string
	for pair := range slices.Chunk(node.Content, 2) {
		if winner := last[pair[0].Value]; winner != nil && winner != pair[1] {
			keys = append(keys, pair[0].Value)
		}
	}
	return keys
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

// octoOptionalText gives "" for a node that is absent or null.
func octoOptionalText(node *yaml.Node, what string) (string, error) {
	if octoIsNull(node) {
		return "", nil
	}
	return octoText(node, what)
}

// octoTexts reads a list of texts, or one text as a list of one.
func octoTexts(node *yaml.Node, what string) ([]string, error) {
	var texts []string
	for _, item := range octoItems(node) {
		text, err := octoText(item, what)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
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
