// Package report puts plans and results into words: terminal text, JSON, Markdown and the comment on
// a pull request. Whatever users wrote is shown as plain text, and the same input gives the same bytes.
package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// plain makes users' text safe to show on one line. Whatever is invisible, or could move the cursor
// or reorder what follows, is spelled as an escape.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || !unicode.IsPrint(r) {
			quoted := strconv.QuoteToASCII(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// clip shortens valid UTF-8 to at most limit bytes, and ends it in an ellipsis if it was cut.
func clip(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// phrases collects the parts of a sentence.
type phrases []string

// add adds the phrase if n is not zero.
func (p *phrases) add(n int, phrase string) {
	if n > 0 {
		*p = append(*p, phrase)
	}
}
