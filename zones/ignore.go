package zones

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// IgnoreEntry is an entry of a zone's ignore list that picks sets by their exact name, or by their first label.
type IgnoreEntry struct {
	// Exactly one of Name and Label is given. Label is in lower case and punycode, as a name is.
	Name  record.Name
	Label string
	// Types are sorted and distinct. Empty means all of them.
	Types []record.Type
}

// String spells the entry as the policy does, as in {name: example.com, types: [MX, TXT]}.
func (e IgnoreEntry) String() string {
	key, value := "name", string(e.Name)
	if e.Label != "" {
		key, value = "label", e.Label
	}
	if strings.HasPrefix(value, "*") || value == "-" {
		value = `"` + value + `"`
	}
	if len(e.Types) == 0 {
		return fmt.Sprintf("{%s: %s}", key, value)
	}
	types := make([]string, len(e.Types))
	for i, typ := range e.Types {
		types[i] = string(typ)
	}
	return fmt.Sprintf("{%s: %s, types: [%s]}", key, value, strings.Join(types, ", "))
}

// setPattern is what an IgnoreEntry says about one type, or about all of them if typ is "".
type setPattern struct {
	name  record.Name
	label string
	typ   record.Type
}

func (e IgnoreEntry) patterns() []setPattern {
	if len(e.Types) == 0 {
		return []setPattern{{name: e.Name, label: e.Label}}
	}
	patterns := make([]setPattern, len(e.Types))
	for i, typ := range e.Types {
		patterns[i] = setPattern{name: e.Name, label: e.Label, typ: typ}
	}
	return patterns
}

// ignoreList is a zone's ignore list, indexed.
type ignoreList struct {
	subtrees map[record.Name]bool
	patterns map[setPattern]bool
}

func newIgnoreList(zone ZonePolicy) ignoreList {
	list := ignoreList{subtrees: map[record.Name]bool{}, patterns: map[setPattern]bool{}}
	for _, name := range zone.Ignore {
		list.subtrees[name] = true
	}
	for _, entry := range zone.IgnoreSets {
		for _, pattern := range entry.patterns() {
			list.patterns[pattern] = true
		}
	}
	return list
}

// lists reports whether an entry picks the name with this very type, where "" is an entry without types.
func (l ignoreList) lists(name record.Name, typ record.Type) bool {
	if len(l.patterns) == 0 {
		return false
	}
	return l.patterns[setPattern{name: name, typ: typ}] || l.patterns[setPattern{label: name.FirstLabel(), typ: typ}]
}

func (l ignoreList) coversName(name record.Name) bool {
	_, inSubtree := longestMatch(l.subtrees, name)
	return inSubtree || l.lists(name, "")
}

// Ignores reports whether the policy's ignore list covers every set at the name. It says nothing of the names below.
func (s *Setting) Ignores(name record.Name) bool { return s.ignored.coversName(name) }

// IgnoresSet reports whether the policy's ignore list covers a set, with its whole name or by its type.
//
// Providers show an ALIAS under other types: as A and AAAA, or as a CNAME at the apex. So an entry for one of
// those covers the ALIAS as well.
func (s *Setting) IgnoresSet(key record.Key) bool {
	lists := func(typ record.Type) bool { return s.ignored.lists(key.Name, typ) }
	if s.Ignores(key.Name) || lists(key.Type) {
		return true
	}
	return key.Type == record.ALIAS && (lists(record.A) || lists(record.AAAA) || key.Name == s.Name && lists(record.CNAME))
}

// IgnoredTypes returns the types that the policy's ignore list names for a name, sorted. See Ignores for a name
// that is ignored as a whole.
func (s *Setting) IgnoredTypes(name record.Name) []record.Type {
	var types []record.Type
	for _, typ := range allTypes {
		if s.ignored.lists(name, typ) {
			types = append(types, typ)
		}
	}
	slices.Sort(types)
	return types
}

// IgnoreDenial says that a set is never written because it is ignored, or returns "" if it is not.
func (s *Setting) IgnoreDenial(key record.Key) string {
	if !s.IgnoresSet(key) {
		return ""
	}
	return s.onIgnoreList(key.String())
}

func (s *Setting) onIgnoreList(what string) string {
	return fmt.Sprintf("%s is on the policy's ignore list for %s, so it is never written; ask the admins to take it off", what, s.Name)
}

var ignoreEntryKeys = []string{"name", "label", "types"}

// parseIgnore reads a zone's ignore list: the plain names, each of which covers all below it, and the other entries.
func parseIgnore(doc *yamlfile.Doc, node *yaml.Node, zone record.Name) (subtrees []record.Name, entries []IgnoreEntry) {
	for _, item := range doc.List(node, "ignore") {
		if yamlfile.IsMapping(item) {
			entries = append(entries, parseIgnoreEntry(doc, item, zone))
		} else if name, ok := yamlfile.Scalar(doc, item, "ignore", inZone(zone, parseSubtree)); ok {
			subtrees = append(subtrees, name)
		}
	}
	return subtrees, entries
}

func parseIgnoreEntry(doc *yamlfile.Doc, node *yaml.Node, zone record.Name) IgnoreEntry {
	var entry IgnoreEntry
	before := doc.Errors()
	fields, _ := doc.Fields(node, "the ignore entry", ignoreEntryKeys...)
	switch name, label := fields.Get("name"), fields.Get("label"); {
	case name != nil && label != nil:
		doc.Errorf(label, `the ignore entry has both "name" and "label"; keep one, or make two entries`)
	case name != nil:
		entry.Name, _ = yamlfile.Scalar(doc, name, "name", inZone(zone, record.ParseName))
	case label != nil:
		entry.Label, _ = yamlfile.Scalar(doc, label, "label", parseLabel)
	case doc.Errors() == before:
		doc.Errorf(node, `the ignore entry has neither "name" nor "label"; add one, as in {name: %s, types: [MX]}`, zone)
	}
	entry.Types = parseIgnoredTypes(doc, fields.Get("types"))
	return entry
}

func parseIgnoredTypes(doc *yamlfile.Doc, node *yaml.Node) []record.Type {
	var types []record.Type
	before := doc.Errors()
	for _, item := range doc.List(node, "types") {
		if slices.Contains([]string{"*", "ALL", "ANY"}, strings.ToUpper(item.Value)) {
			doc.Errorf(item, "%q is not a type; to ignore all types, leave the key out", item.Value)
		} else if len(strings.FieldsFunc(item.Value, func(r rune) bool { return r == ' ' || r == ',' })) > 1 {
			doc.Errorf(item, "%.60q is read as one type; write a list, as in types: [MX, TXT]", item.Value)
		} else if typ, ok := yamlfile.Choice(doc, item, "type", allTypes...); ok {
			types = append(types, typ)
		}
	}
	if node != nil && len(types) == 0 && doc.Errors() == before {
		doc.Errorf(node, "types is empty; name at least one, or leave the key out to ignore all types")
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// inZone narrows a parser of full names to those within the zone.
func inZone(zone record.Name, parse func(string) (record.Name, error)) func(string) (record.Name, error) {
	return func(text string) (record.Name, error) {
		text = strings.TrimSpace(text)
		if text == "@" {
			return "", fmt.Errorf(`the policy takes full names; write %s in place of "@"`, zone)
		}
		name, err := parse(text)
		if err == nil && strings.HasPrefix(text, "_") && name.Parent() == "" {
			return "", fmt.Errorf("%s is not in the zone %s; write the name in full, or {label: %[1]s} for every name that starts with it", name, zone)
		}
		if err == nil && !name.Within(zone) {
			return "", fmt.Errorf("%s is not in the zone %s; write the name in full", name, zone)
		}
		return name, err
	}
}

func parseLabel(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "*" {
		return text, nil
	}
	name, err := record.ParseName(text)
	if err == nil && name.Parent() != "" {
		return "", fmt.Errorf(`%.60q is more than one label; give only the first, such as _acme-challenge, or a full name under "name"`, text)
	}
	return string(name), err
}
