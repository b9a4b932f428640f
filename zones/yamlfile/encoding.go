package yamlfile

import (
	"bytes"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/textfile"
)

// CheckEncoding refuses a document of the text if it has bytes that are not UTF-8 outside its comments
// and notes. For a text that the parser refused, pass a nil root: such bytes may then be the cause.
func CheckEncoding(text textfile.Text, root *yaml.Node) *textfile.Error {
	if !text.Replaced {
		return nil
	}
	var line int
	if root == nil {
		line = replacedInLines(text.Data)
	} else {
		line = replacedInTree(root)
	}
	if line == 0 {
		return nil
	}
	return text.NotUTF8(line)
}

// replacedInTree returns the line of the first scalar with a replaced byte that is not a note, or 0.
func replacedInTree(node *yaml.Node) int {
	if strings.Contains(node.Value, textfile.Replacement) {
		return node.Line
	}
	for i, child := range node.Content {
		isNote := node.Kind == yaml.MappingNode && i%2 == 1 && strings.EqualFold(node.Content[i-1].Value, "note")
		// An alias can make a value of a note that has an anchor.
		if isNote && child.Kind == yaml.ScalarNode && child.Anchor == "" {
			continue
		}
		if line := replacedInTree(child); line > 0 {
			return line
		}
	}
	return 0
}

var commentOrNote = regexp.MustCompile(`(?i)#|\bnote: `)

// replacedInLines returns the first line with a replaced byte that no comment or note starts before, or 0.
func replacedInLines(data []byte) int {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		before, _, found := bytes.Cut(line, []byte(textfile.Replacement))
		if found && !commentOrNote.Match(before) {
			return number
		}
	}
	return 0
}
