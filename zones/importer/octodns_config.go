package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// octoConfig is octoDNS's configuration file.
//
// The file may hold credentials, or include files that do. So it is read a setting at a time: only
// the includes on the way to a setting that the import needs are followed, and no error quotes a value.
type octoConfig struct {
	in   *octoIncluder
	root *yaml.Node
	// err is the first fault since takeError. A setting that has a fault reads as absent.
	err error
}

// octoConfigKey matches a key that every configuration has, in YAML or in JSON.
var octoConfigKey = regexp.MustCompile(`(?m)^[ \t]*["']?providers["']?[ \t]*:|"providers"\s*:|^\{.*\bproviders:`)

// loadOctoConfig reads a configuration. It returns nil and no error for a file that is something else.
func loadOctoConfig(path string, folders []string, anywhere bool) (*octoConfig, error) {
	data, err := loadFile(path)
	if err != nil || !octoConfigKey.Match(yamlfile.Clean(data)) {
		return nil, err
	}
	root, err := octoParseConfig(path, data)
	if root == nil {
		return nil, err
	}
	config := &octoConfig{root: root, in: &octoIncluder{path: path, folders: folders, anywhere: anywhere, parse: octoParseConfig}}
	// A zone may have a record that is named "providers".
	if octoHasRecords(root) {
		return nil, nil
	}
	providers := config.get(root, "providers")
	if providers == nil || slices.ContainsFunc(octoItems(providers), octoIsRecord) {
		return nil, config.takeError()
	}
	return config, nil
}

func octoParseConfig(path string, data []byte) (*yaml.Node, error) {
	doc, root := yamlfile.ParseWithTag(path, data, octoIncludeTag)
	if root != nil || octoIsBlank(doc) {
		return root, nil
	}
	problem := doc.Problems()[0]
	if doc.Misencoded() {
		return nil, fmt.Errorf("%s: %s", problem.Position, problem.Message)
	}
	return nil, fmt.Errorf("%s: this is not valid YAML; look here for a tab, a slip in indentation, an open quote, a tag or a Markdown code fence (a configuration's lines are not shown, as they may hold credentials)", problem.Position)
}

func (c *octoConfig) takeError() error {
	err := c.err
	c.err = nil
	return err
}

func (c *octoConfig) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *octoConfig) failAt(node *yaml.Node, format string, args ...any) {
	c.fail(fmt.Errorf("%s: %s", c.in.at(node), fmt.Sprintf(format, args...)))
}

// open follows a node's alias and include. It returns nil for a node that is absent or null.
func (c *octoConfig) open(node *yaml.Node) *yaml.Node {
	if node == nil {
		return nil
	}
	node = octoResolve(node)
	if err := c.in.follow(node); err != nil {
		c.fail(err)
		return nil
	}
	if octoIsNull(node) {
		return nil
	}
	return node
}

// entries lists a mapping in its order, with one entry for each key.
func (c *octoConfig) entries(node *yaml.Node) []yamlfile.Entry {
	node = c.open(node)
	if node == nil {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		c.failAt(node, "a mapping of keys to values is expected here")
		return nil
	}
	var entries []yamlfile.Entry
	index := map[string]int{}
	for _, entry := range octoFlatten(node, c.open) {
		if i, repeated := index[entry.Key.Value]; repeated {
			entries[i] = entry
			continue
		}
		index[entry.Key.Value] = len(entries)
		entries = append(entries, entry)
	}
	return entries
}

// get returns the value of a key in a mapping, or nil.
func (c *octoConfig) get(node *yaml.Node, key string) *yaml.Node {
	entries := c.entries(node)
	i := slices.IndexFunc(entries, func(entry yamlfile.Entry) bool { return entry.Key.Value == key })
	if i < 0 {
		return nil
	}
	return c.open(entries[i].Value)
}

// scalar returns a setting that is one value, or nil.
func (c *octoConfig) scalar(node *yaml.Node, key string) *yaml.Node {
	value := c.get(node, key)
	switch {
	case value == nil:
	case value.Kind != yaml.ScalarNode:
		c.failAt(value, "%s takes one value, not a list or a mapping", key)
	case strings.HasPrefix(value.Value, "env/"):
		c.failAt(value, "%s is taken from the environment, which import does not read; write its value in a copy of this file", key)
	default:
		return value
	}
	return nil
}

// text reads a setting. It gives "" for one that is absent, or turned off with false.
func (c *octoConfig) text(node *yaml.Node, key string) string {
	value := c.scalar(node, key)
	if value == nil {
		return ""
	}
	var on bool
	if value.Style == 0 && value.Decode(&on) == nil && !on {
		return ""
	}
	return value.Value
}

func (c *octoConfig) flag(node *yaml.Node, key string, fallback bool) bool {
	value := c.scalar(node, key)
	if value != nil && value.Decode(&fallback) != nil {
		c.failAt(value, "%s takes true or false", key)
	}
	return fallback
}

func (c *octoConfig) seconds(node *yaml.Node, key string, fallback uint32) uint32 {
	value := c.scalar(node, key)
	if value == nil {
		return fallback
	}
	ttl, err := record.ParseTTL(value.Value)
	if err != nil {
		c.failAt(value, "%s takes a number of seconds", key)
	}
	return ttl
}

func (c *octoConfig) list(node *yaml.Node, key string) []string {
	value := c.get(node, key)
	if value == nil {
		return nil
	}
	var texts []string
	for _, item := range octoItems(value) {
		opened := c.open(item)
		if opened == nil || opened.Kind != yaml.ScalarNode {
			c.failAt(value, "%s takes a list of names", key)
			return nil
		}
		texts = append(texts, opened.Value)
	}
	return texts
}

// definition returns the settings of a provider or a processor, and its class without the module.
// The section is "providers" or "processors".
func (c *octoConfig) definition(section, name string) (settings *yaml.Node, class string) {
	settings = c.get(c.get(c.root, section), name)
	class = c.text(settings, "class")
	return settings, class[strings.LastIndex(class, ".")+1:]
}
