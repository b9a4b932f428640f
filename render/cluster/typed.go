package cluster

import (
	"reflect"
	"strings"
	"sync"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// typed is a struct or a slice within one of Kubernetes's own types, such as an Ingress that was decoded from protobuf.
// It is read by the names that the fields have in JSON, so that one reader serves for a kind however it was decoded.
// Only what the reader asks for is looked at.
type typed struct {
	pointer any
}

// get returns a struct's field, or nil if it has none of that name.
func (t typed) get(key string) any {
	parent := reflect.ValueOf(t.pointer).Elem()
	index, found := jsonFields(parent.Type())[key]
	if !found {
		return nil
	}
	return asDecoded(parent.FieldByIndex(index))
}

// list returns a slice's items.
func (t typed) list() []any {
	slice := reflect.ValueOf(t.pointer).Elem()
	items := make([]any, slice.Len())
	for i := range items {
		items[i] = asDecoded(slice.Index(i))
	}
	return items
}

// asDecoded returns a value in a form that field can read.
func asDecoded(value reflect.Value) any {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.String:
		return validText(value.String())
	case reflect.Bool:
		return value.Bool()
	case reflect.Int32, reflect.Int64:
		return value.Int()
	}
	switch pointer := value.Addr().Interface().(type) {
	case *metav1.Time:
		return pointer.Time
	case *map[string]string:
		return validTexts(*pointer)
	default:
		return typed{pointer: pointer}
	}
}

// validText replaces each byte that is not UTF-8, as the API server does when it answers in JSON.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// validTexts mends the values in place. It returns nil for an empty map, which JSON leaves out.
func validTexts(texts map[string]string) map[string]string {
	if len(texts) == 0 {
		return nil
	}
	for key, text := range texts {
		texts[key] = validText(text)
	}
	return texts
}

// fieldsByType has the results of jsonFields.
var fieldsByType sync.Map

// jsonFields returns where a struct has each of its fields, by their names in JSON.
func jsonFields(of reflect.Type) map[string][]int {
	if known, ok := fieldsByType.Load(of); ok {
		return known.(map[string][]int)
	}
	fields := map[string][]int{}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			fields[name] = field.Index
		} else if field.Anonymous {
			for name, index := range jsonFields(field.Type) {
				fields[name] = append([]int{field.Index[0]}, index...)
			}
		}
	}
	fieldsByType.Store(of, fields)
	return fields
}
