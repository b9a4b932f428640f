package zones_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestDocsExamplesLoad(t *testing.T) {
	pages, _ := fs.Glob(os.DirFS(".."), "README.md")
	err := fs.WalkDir(os.DirFS(".."), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			pages = append(pages, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)```yaml\n *# zones/(\\S+\\.ya?ml)[^\n]*\n(.*?) *```")
	blocks := 0
	for _, page := range pages {
		var pairs []string
		for _, match := range block.FindAllStringSubmatch(read(t, "../"+page), -1) {
			pairs = append(pairs, match[1], match[2])
			blocks++
		}
		if !slices.Contains(pairs, "_policy.yaml") {
			pairs = append(pairs, "_policy.yaml", read(t, "_policy.yaml"))
		}
		for _, problem := range load(nil, pairs...).Problems() {
			t.Errorf("%s: %s", page, problem)
		}
	}
	if blocks == 0 {
		t.Error("no example was found")
	}
}

func TestEveryProblemCodeIsDocumented(t *testing.T) {
	find := func(pattern, path string) (codes []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, path), -1) {
			codes = append(codes, match[1])
		}
		return slices.Sorted(slices.Values(codes))
	}
	defined, documented := find(`Code = "(.+)"`, "record/problem.go"), find("(?m)^\\| `([a-z-]+)` \\|", "../docs/problems.md")
	if len(defined) == 0 || !slices.Equal(defined, documented) {
		t.Errorf("defined %v\ndocumented %v", defined, documented)
	}
}
