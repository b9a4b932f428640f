package importer

import (
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/textfile"
)

// statement is one record or directive of a zone file, which parentheses may spread over several lines.
type statement struct {
	line     int
	indented bool
	// words keep their quotes and escapes.
	words    []string
	comments []string
	text     string
	// fault says why the words cannot be trusted.
	fault string
}

func splitStatements(text string) []statement {
	lines := strings.Split(text, "\n")
	var statements []statement
	for next := 0; next < len(lines); {
		var s statement
		s, next = nextStatement(lines, next)
		if len(s.words)+len(s.comments) > 0 || s.fault != "" {
			statements = append(statements, s)
		}
	}
	return statements
}

func (s statement) isDirective() bool { return len(s.words) > 0 && strings.HasPrefix(s.words[0], "$") }

// nextStatement reads the statement at lines[start], and returns the index after it. One whose
// parenthesis is never closed takes only its first line, so that it does not swallow the rest.
func nextStatement(lines []string, start int) (statement, int) {
	s := statement{line: start + 1, text: lines[start], indented: strings.IndexAny(lines[start], " \t") == 0}
	open := s.scan(lines[start], false)
	if !open {
		return s, start + 1
	}
	first := s
	for end := start + 1; end < len(lines) && s.fault == ""; end++ {
		if !s.scan(lines[end], true) {
			s.text = strings.Join(lines[start:end+1], "\n")
			return s, end + 1
		}
	}
	first.fault = "a parenthesis or a quote is not closed"
	return first, start + 1
}

// scan adds one line, and reports whether a parenthesis is open at its end.
func (s *statement) scan(line string, open bool) bool {
	start, quoted := 0, false
	endWord := func(end int) {
		if end > start {
			s.words = append(s.words, line[start:end])
		}
		start = end + 1
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ';':
			endWord(i)
			if comment := strings.TrimSpace(strings.TrimLeft(line[i:], ";")); comment != "" {
				s.comments = append(s.comments, comment)
			}
			return open
		case c == ' ' || c == '\t':
			endWord(i)
		case c == '(' || c == ')':
			endWord(i)
			if open == (c == '(') {
				s.fault = "the parentheses do not match"
				return open
			}
			open = !open
		}
	}
	endWord(len(line))
	if quoted {
		s.fault = "a quote is not closed"
	}
	return open
}

// bareWord drops a word's quotes, and keeps its escapes.
var bareWord = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, "").Replace

// hasReplacedBytes reports whether a word has bytes that were not UTF-8, given that the file has some.
func (s statement) hasReplacedBytes() bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return strings.Contains(word, textfile.Replacement) })
}

// isTemplate reports whether a template engine's brackets stand outside the quotes.
func (s statement) isTemplate() bool {
	for _, word := range s.words {
		word, _, _ = strings.Cut(word, `"`)
		if strings.Contains(word, "{{") || strings.Contains(word, "{%") || strings.Contains(word, "<%") {
			return true
		}
	}
	return false
}
