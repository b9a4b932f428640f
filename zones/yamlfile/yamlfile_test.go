package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

func TestUnreadableFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for _, c := range []struct {
		text   string
		line   int
		advice string
	}{
		{"", 1, "zones: {}"},
		{"# nothing\n---\n", 1, "zones: {}"},
		{"a: 1\n---\nb: 2\n", 2, "second YAML document"},
		{"a: 1\nb: 2\nname: *.a\n", 3, `quote the name`},
		{"name: *.a\n", 1, `quote the name`},
		{"a:\n  - {name: x}\n  - {name: *, b: c}\n", 3, `quote the name`},
		{"a: 1\nname: *a\n", 2, "no such anchor"},
		{"a: 1\nname: @\n", 2, `as in "@"`},
		{"a:\n  - {name: x}\n  - {name: @, b: c}\n", 3, `as in "@"`},
		{"a:\n  b: 1\n\tc: 2\n", 3, "tab"},
		{"a: 1\n<<<<<<< HEAD\nb: 2\n=======\n", 2, "conflict marker"},
		{"```yaml\na: 1\n```\n", 1, "code fence"},
		{"a: 1\nb: x: y\n", 2, "quote it"},
		{"a: 1\nb: \xff\n", 2, "UTF-8"},
		{"a: 1\nb: !x y\n", 2, "YAML tag"},
		{"a: &a [*a]\n", 1, "its own anchor"},
		{strings.Repeat("[", 33) + "x" + strings.Repeat("]", 33), 1, "nesting limit"},
		{strings.Repeat("[", 20000), 1, "nesting limit"},
		{bomb, 7, "alias limit"},
		{strings.Repeat("#", yamlfile.MaxSize+1), 0, "size limit"},
	} {
		doc, root := yamlfile.Parse("f.yaml", []byte(c.text))
		got := doc.Problems()
		if root != nil || !doc.Lossy() || len(got) != 1 || got[0].Line != c.line || !strings.Contains(got[0].Message, c.advice) {
			t.Errorf("%.50q: got %v, want line %d with %q", c.text, got, c.line, c.advice)
		}
	}
}

func TestOwnKeysBeatMergedOnes(t *testing.T) {
	doc, root := yamlfile.Parse("f.yaml", []byte("<<: [{a: 1, b: 2}, {b: 3, c: 4}]\na: 5\n"))
	fields, _ := doc.Fields(root, "the file", "a", "b", "c")
	for key, want := range map[string]int{"a": 5, "b": 2, "c": 4} {
		if got := doc.Count(fields.Get(key), key, -1); got != want || doc.Errors() > 0 {
			t.Errorf("%s is %d, want %d: %v", key, got, want, doc.Problems())
		}
	}
}

func TestRepeatedKeyInLargeMapping(t *testing.T) {
	var text []byte
	for i := range 40 {
		text = fmt.Appendf(text, "k%d: x\n", i)
	}
	doc, root := yamlfile.Parse("f.yaml", append(text, "k30: y\n"...))
	entries, _ := doc.Entries(root, "the file")
	if len(entries) != 40 || !doc.Lossy() || !strings.Contains(fmt.Sprint(doc.Problems()), "line 31 and line 41") {
		t.Errorf("%d entries, %v", len(entries), doc.Problems())
	}
}
