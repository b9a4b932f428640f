package codeowners

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// anyFolders, as a whole segment of a pathGlob, stands for any number of folders, or none.
const anyFolders = "**"

// pathGlob is a pattern for a whole path, in GitLab's sense: that of Ruby's File.fnmatch, with "*" matching a leading dot
// but no slash. Unlike on GitHub, a folder's name with no slash after it does not match the files in it.
type pathGlob struct {
	// segments are patterns for path.Match, or anyFolders.
	segments []string
	// prefix begins every path that matches, and size is the pattern's length.
	prefix string
	size   int
}

var (
	escapedBlanks = regexp.MustCompile(`\\\s+`)
	// escapeOrNegation finds each escape too, so that the "[!" in `\[!` is not taken for a negation.
	escapeOrNegation = regexp.MustCompile(`\\.|\[!`)
)

// parsePathGlob fails for a pattern that path.Match refuses. GitLab reads some of those, so none may be skipped.
func parsePathGlob(written string) (pathGlob, error) {
	pattern := escapedBlanks.ReplaceAllString(written, " ")
	pattern = escapeOrNegation.ReplaceAllStringFunc(pattern, func(found string) string {
		if found == "[!" {
			return "[^"
		}
		return found
	})
	if !strings.HasPrefix(pattern, "/") {
		pattern = "/" + anyFolders + "/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += anyFolders + "/*"
	}
	pattern = pattern[1:]
	glob := pathGlob{segments: strings.Split(pattern, "/"), prefix: pattern, size: len(pattern)}
	if special := strings.IndexAny(pattern, `*?[\`); special >= 0 {
		glob.prefix = pattern[:special]
	}
	for _, segment := range glob.segments {
		if _, err := path.Match(segment, ""); err != nil {
			return pathGlob{}, fmt.Errorf("the pattern %.60q has a bracket or a backslash out of place", written)
		}
	}
	return glob, nil
}

func (g pathGlob) matches(file string) bool {
	names := strings.Split(file, "/")
	// reached[i] is true if the segments so far can match exactly the first i names.
	reached := make([]bool, len(names)+1)
	reached[0] = true
	for n, segment := range g.segments {
		// At the end of a pattern, "**" is only a "*".
		if segment == anyFolders && n < len(g.segments)-1 {
			for i := range names {
				reached[i+1] = reached[i+1] || reached[i]
			}
			continue
		}
		for i, name := range slices.Backward(names) {
			matched, _ := path.Match(segment, name) // parsePathGlob has checked the segment
			reached[i+1] = reached[i] && matched
		}
		reached[0] = false
	}
	return reached[len(names)]
}
