package cluster

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// field is a place in a decoded object. An absent or null field reads as the zero value. So does one of
// the wrong type, and the first of those is described in fault.
type field struct {
	// value is what a JSON or YAML decoder gives, or a part of one of Kubernetes's own structs; see typed.go.
	value any
	// path says where it is, but only if traced is true. Paths are costly to make, and only a fault needs one.
	path   string
	traced bool
	fault  *string
}

func (f field) reject(want string) {
	if *f.fault == "" {
		*f.fault = strings.TrimPrefix(f.path, ".") + " is not " + want
	}
}

func as[T any](f field, want string) T {
	value, ok := f.value.(T)
	if !ok && f.value != nil {
		f.reject(want)
	}
	return value
}

func (f field) mapping() map[string]any { return as[map[string]any](f, "a mapping with string keys") }

func (f field) text() string { return as[string](f, "a string") }

// flag returns a boolean, or the given default if it is absent.
func (f field) flag(absent bool) bool {
	if f.value == nil {
		return absent
	}
	return as[bool](f, "true or false")
}

func (f field) number() int64 {
	if n, ok := f.value.(int); ok { // the YAML decoder gives an int, and the JSON decoder an int64
		return int64(n)
	}
	return as[int64](f, "a whole number")
}

func (f field) get(key string) field {
	if parent, ok := f.value.(typed); ok {
		return f.child(parent.get(key), ".", key, "")
	}
	return f.child(f.mapping()[key], ".", key, "")
}

func (f field) list() []field {
	var values []any
	if parent, ok := f.value.(typed); ok {
		values = parent.list()
	} else {
		values = as[[]any](f, "a list")
	}
	items := make([]field, len(values))
	for i, value := range values {
		items[i] = f.child(value, "[", strconv.Itoa(i), "]")
	}
	return items
}

// child returns a value within f. The three strings extend the path.
func (f field) child(value any, before, step, after string) field {
	if f.traced {
		f.path += before + step + after
	}
	f.value = value
	return f
}

func (f field) textMap() map[string]string {
	if texts, ok := f.value.(map[string]string); ok {
		return texts
	}
	mapping := f.mapping()
	if len(mapping) == 0 {
		return nil
	}
	texts := make(map[string]string, len(mapping))
	for _, key := range slices.Sorted(maps.Keys(mapping)) { // in order, so that the fault is always the same
		texts[key] = f.get(key).text()
	}
	return texts
}

func (f field) time() time.Time {
	if t, ok := f.value.(time.Time); ok || f.value == nil { // YAML decodes an unquoted time by itself
		return t
	}
	t, err := time.Parse(time.RFC3339, f.text())
	if err != nil {
		f.reject("a time")
	}
	return t
}
