package yamlfile

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Entry is one key and value of a mapping.
type Entry struct {
	Key, Value *yaml.Node
}

// Fields is a mapping whose keys have been checked.
type Fields []Entry

// Get returns the value of a key in any case, or nil.
func (f Fields) Get(key string) *yaml.Node {
	for _, entry := range f {
		if len(entry.Key.Value) == len(key) && strings.EqualFold(entry.Key.Value, key) {
			return entry.Value
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsMapping reports whether a node is a mapping, or an alias of one.
func IsMapping(node *yaml.Node) bool { return resolve(node).Kind == yaml.MappingNode }

// Entries reads a mapping with free keys, with "<<" merged in. Of a repeated key the first counts.
func (d *Doc) Entries(node *yaml.Node, what string) ([]Entry, bool) {
	return d.entries(node, what, nil)
}

// respell returns a key as the known keys spell it, if it differs from one only in case.
func respell(key *yaml.Node, known []string) *yaml.Node {
	if slices.Contains(known, key.Value) {
		return key
	}
	for _, spelling := range known {
		if strings.EqualFold(strings.Trim(key.Value, " "+curlyQuotes), spelling) {
			respelled := *key
			respelled.Value = spelling
			return &respelled
		}
	}
	return key
}

func (d *Doc) entries(node *yaml.Node, what string, known []string) ([]Entry, bool) {
	if node == nil {
		return nil, false
	}
	mapping := resolve(node)
	if mapping.Kind != yaml.MappingNode {
		if isBlank(mapping) {
			d.Errorf(node, "%s is empty; fill it in, or write {} to mean nothing", what)
		} else {
			d.Errorf(node, `%s must be a mapping of "key: value" pairs; check the indentation and the space after each colon`, what)
		}
		return nil, false
	}
	entries := entrySet{list: make([]Entry, 0, len(mapping.Content)/2)}
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := respell(resolve(pair[0]), known)
		switch first := entries.find(key.Value); {
		case key.Kind != yaml.ScalarNode:
			d.lossy = true
			d.Errorf(key, "a key in %s is not plain text; templates such as {{ x }} are not expanded", what)
		case key.Tag == "!!merge":
			merged = append(merged, d.List(pair[1], "<<")...)
		case first != nil:
			d.lossy = true
			d.Duplicate(key, "the key "+quote(key.Value), first.Line)
		default:
			entries.add(Entry{key, pair[1]})
		}
	}
	for _, source := range merged {
		inherited, _ := d.entries(source, `what "<<" merges`, known)
		for _, entry := range inherited {
			if entries.find(entry.Key.Value) == nil {
				entries.add(entry)
			}
		}
	}
	return entries.list, true
}

// entrySet finds keys by scanning while it is small, as most mappings are.
type entrySet struct {
	list  []Entry
	index map[string]*yaml.Node
}

const scanLimit = 16

func (s *entrySet) find(key string) *yaml.Node {
	for _, entry := range s.list[:min(len(s.list), scanLimit)] {
		if entry.Key.Value == key {
			return entry.Key
		}
	}
	return s.index[key]
}

func (s *entrySet) add(entry Entry) {
	s.list = append(s.list, entry)
	if len(s.list) > scanLimit {
		if s.index == nil {
			s.index = map[string]*yaml.Node{}
		}
		s.index[entry.Key.Value] = entry.Key
	}
}

// Fields reads a mapping that may have only the given keys, in any case.
func (d *Doc) Fields(node *yaml.Node, what string, keys ...string) (Fields, bool) {
	entries, ok := d.entries(node, what, keys)
	for _, entry := range entries {
		key, value := entry.Key.Value, resolve(entry.Value)
		if slices.Contains(keys, key) {
			continue
		}
		d.lossy = d.lossy || value.Kind != yaml.ScalarNode
		switch {
		case d.errors > maxProblems:
			d.errors++
		case isBlank(value) && resolve(node).Style&yaml.FlowStyle != 0:
			d.Errorf(entry.Key, "%s is read as a key of %s; inside {…}, put a space after each colon and quote a value that holds a comma", quote(key), what)
		default:
			d.Errorf(entry.Key, "unknown key %s in %s; %s", quote(key), what, Suggest(key, keys))
		}
	}
	return entries, ok
}

// Require returns the value of a key, and reports it at the parent if it is missing.
func (d *Doc) Require(parent *yaml.Node, fields Fields, key, example string) *yaml.Node {
	value := fields.Get(key)
	if value == nil {
		d.Errorf(parent, "%q is missing; add it, as in %s: %s", key, key, example)
	}
	return value
}

// List reads a list, or one item as a list of one.
func (d *Doc) List(node *yaml.Node, what string) []*yaml.Node {
	switch {
	case node == nil:
		return nil
	case resolve(node).Kind == yaml.SequenceNode:
		return resolve(node).Content
	case isBlank(resolve(node)):
		d.Errorf(node, "%s is empty; fill it in, or write [] to mean nothing", what)
		return nil
	}
	return []*yaml.Node{node}
}

// Text reads a scalar as it was written, so that null, 010 and no are plain text. Curly quotes
// around it count as quotes.
func (d *Doc) Text(node *yaml.Node, what string) (string, bool) {
	text, ok := d.scalar(node, what)
	if !ok {
		return "", false
	}
	if hasPastedJoiner(text) {
		d.Errorf(node, "%s has an invisible joiner (U+200C or U+200D) in it; type it again", what)
		return "", false
	}
	return d.straighten(node, text, what)
}

// Note checks free text that is only for people.
func (d *Doc) Note(node *yaml.Node, what string) { d.scalar(node, what) }

func (d *Doc) scalar(node *yaml.Node, what string) (string, bool) {
	if node == nil {
		return "", false
	}
	switch scalar := resolve(node); {
	case isBlank(scalar):
		d.Errorf(node, `%s has no value; give one, and quote it if it starts with "#"`, what)
	case scalar.Style&blockStyles != 0:
		return strings.TrimRight(scalar.Value, " \t\n"), true
	case scalar.Kind == yaml.ScalarNode:
		return scalar.Value, true
	case scalar.Kind == yaml.MappingNode:
		d.Errorf(node, `%s is read as a mapping; quote text that holds ": ", ends in ":" or starts with "{"`, what)
	default:
		d.Errorf(node, "%s takes one value, not a list", what)
	}
	return "", false
}

// Scalar reads a scalar with the given parser, and reports the parser's error.
func Scalar[T any](d *Doc, node *yaml.Node, what string, parse func(string) (T, error)) (T, bool) {
	var value T
	text, ok := d.Text(node, what)
	if !ok {
		return value, false
	}
	value, err := parse(text)
	if err != nil {
		d.Errorf(node, "%s: %v", what, err)
	}
	return value, err == nil
}

// Scalars reads one scalar or a list of them with the given parser, and returns the sound ones.
func Scalars[T any](d *Doc, node *yaml.Node, what string, parse func(string) (T, error)) []T {
	var values []T
	for _, item := range d.List(node, what) {
		if value, ok := Scalar(d, item, what, parse); ok {
			values = append(values, value)
		}
	}
	return values
}

// Choice reads one of the given words, in any case.
func Choice[T ~string](d *Doc, node *yaml.Node, what string, choices ...T) (T, bool) {
	text, ok := d.Text(node, what)
	if !ok {
		return "", false
	}
	word := strings.TrimSpace(text)
	for _, choice := range choices {
		if strings.EqualFold(word, string(choice)) {
			return choice, true
		}
	}
	d.Errorf(node, "unknown %s %s; %s", what, quote(text), Suggest(text, choices))
	return "", false
}

// Bool reads true or false; an absent key gives the fallback.
func (d *Doc) Bool(node *yaml.Node, what string, fallback bool) bool {
	text, ok := d.Text(node, what)
	if !ok {
		return fallback
	}
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	d.Errorf(node, "%s takes true or false, not %s", what, quote(text))
	return fallback
}

// Count reads a decimal whole number, zero or more; an absent key gives the fallback.
func (d *Doc) Count(node *yaml.Node, what string, fallback int) int {
	text, ok := d.Text(node, what)
	if !ok {
		return fallback
	}
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, strconv.IntSize-1)
	if err != nil {
		d.Errorf(node, "%s takes a whole number, not %s", what, quote(text))
		return fallback
	}
	return int(n)
}
