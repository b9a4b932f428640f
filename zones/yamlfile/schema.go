package yamlfile

import (
	"maps"
	"regexp"
	"strings"
)

// Schema is a JSON Schema (draft 7). The functions that make one mirror the ways to read a node.
type Schema map[string]any

// With returns a copy of the schema with one more keyword.
func (s Schema) With(keyword string, value any) Schema {
	out := Schema{}
	maps.Copy(out, s)
	out[keyword] = value
	return out
}

// About returns a copy of the schema with a description.
func (s Schema) About(description string) Schema { return s.With("description", description) }

// Root returns a copy of the schema that stands for a whole file.
func (s Schema) Root(title string) Schema {
	return s.With("$schema", "http://json-schema.org/draft-07/schema#").With("title", title)
}

// FieldsSchema mirrors Fields. It takes the parser's own keys; one without an entry accepts anything.
func FieldsSchema(keys []string, entries map[string]Schema, required ...string) Schema {
	properties := map[string]Schema{}
	for _, key := range keys {
		properties[key] = entries[key]
		if entries[key] == nil {
			properties[key] = Schema{}
		}
	}
	s := Schema{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		s["required"] = required
	}
	return s
}

// EntriesSchema mirrors Entries.
func EntriesSchema(value Schema) Schema {
	return Schema{"type": "object", "additionalProperties": value}
}

// ListSchema mirrors List: one item, or a list of at least so many.
func ListSchema(item Schema, least int) Schema {
	return Schema{"if": Schema{"type": "array"}, "then": Schema{"items": item, "minItems": least}, "else": item}
}

// TextSchema mirrors Text, for which a number is text too.
func TextSchema() Schema { return Schema{"type": []string{"string", "number", "boolean"}} }

// PatternSchema is text that matches a pattern.
func PatternSchema(pattern string) Schema { return TextSchema().With("pattern", pattern) }

// CountSchema mirrors Count.
func CountSchema() Schema {
	return Schema{"type": []string{"integer", "string"}, "minimum": 0, "pattern": `^\s*[0-9]+\s*$`}
}

// BoolSchema mirrors Bool.
func BoolSchema() Schema {
	return Schema{"type": []string{"boolean", "string"}, "pattern": "^" + AnyCase("true", "false", "yes", "no", "on", "off") + "$"}
}

// ChoiceSchema mirrors Choice. Editors offer the words as they are given.
func ChoiceSchema[T ~string](choices ...T) Schema {
	return Schema{"anyOf": []Schema{{"enum": choices}, {"type": "string", "pattern": "^" + AnyCase(choices...) + "$"}}}
}

// AnyCase returns a pattern for the words in any case, as JSON Schema has no flag for that.
func AnyCase[T ~string](words ...T) string {
	patterns := make([]string, len(words))
	for i, word := range words {
		for _, letter := range strings.Split(string(word), "") {
			if upper, lower := strings.ToUpper(letter), strings.ToLower(letter); upper != lower {
				patterns[i] += "[" + upper + lower + "]"
			} else {
				patterns[i] += regexp.QuoteMeta(letter)
			}
		}
	}
	return "(" + strings.Join(patterns, "|") + ")"
}
