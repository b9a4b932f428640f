// Package forgetext shapes the comments and statuses that an installation posts on any forge.
package forgetext

import (
	"net/url"
	"strings"
	"unicode"
)

// closing keeps a forge from trimming the text's last white space, which would look like a change.
const closing = "\n<!-- /zonegate -->"

func ownerTag(owner string) string { return "<!-- zonegate:" + url.QueryEscape(owner) + " -->" }

// Wrap returns the body of the owner's comment with this text.
func Wrap(owner, text string) string {
	return ownerTag(owner) + "\n" + strings.ToValidUTF8(text, "?") + closing
}

// Unwrap undoes Wrap. The owner's tag counts only at the very start, so a reply that quotes our comment is not
// taken for ours.
func Unwrap(owner, body string) (text string, tagged bool) {
	text, tagged = strings.CutPrefix(body, ownerTag(owner))
	if !tagged {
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

// Subject is the first line of a commit's message, in the form of gitsync.Commit.Subject.
func Subject(message string) string {
	const limit = 200
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return strings.ToValidUTF8(strings.TrimSpace(subject[:min(len(subject), limit)]), "")
}
