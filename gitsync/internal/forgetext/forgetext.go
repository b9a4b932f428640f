// Package forgetext shapes the comments and statuses that an installation posts on any forge.
package forgetext

import (
	"net/url"
	"strings"
	"unicode"
)

// closing keeps a forge from trimming the text's last white space, which would look like a change.
const closing = "\n<!-- /zonegate -->"

func marker(owner string) string { return "<!-- zonegate:" + url.QueryEscape(owner) + " -->" }

// Wrap returns the body of the owner's comment with this text.
func Wrap(owner, text string) string {
	return marker(owner) + "\n" + strings.ToValidUTF8(text, "?") + closing
}

// Unwrap undoes Wrap. The marker counts only at the very start, where no quotation can put it.
func Unwrap(owner, body string) (text string, marked bool) {
	text, marked = strings.CutPrefix(body, marker(owner))
	if !marked {
		return "", false
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "\n"), closing), true
}

// Description makes text fit for a commit status: one line of at most 140 characters, none of
// which takes four bytes.
func Description(text string) string {
	const limit = 140
	text = strings.Map(func(r rune) rune {
		if r > 0xFFFF || unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
