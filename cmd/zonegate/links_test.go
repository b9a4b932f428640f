package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingText = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(page string) string { return fencedCode.ReplaceAllString(fileText(page), "") }

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, match := range headingText.FindAllStringSubmatch(prose(page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	readme := filepath.Join(moduleRoot, "README.md")
	pages, _ := filepath.Glob(filepath.Join(moduleRoot, "docs", "*.md"))
	if len(pages) == 0 {
		t.Fatal("found no page")
	}
	for _, page := range pages {
		if link := "](docs/" + filepath.Base(page); !strings.Contains(prose(readme), link) {
			t.Errorf("the README has no link to %s", page)
		}
	}
	for _, page := range append(pages, readme) {
		for _, match := range linkTarget.FindAllStringSubmatch(prose(page), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			file = filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(file), anchor) {
				t.Errorf("%s: no heading for %s", page, match[1])
			}
		}
	}
}
