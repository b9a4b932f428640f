package gitlab

import (
	"regexp"
	"strings"
)

// GitLab runs each line of a note that starts with a command, such as /merge or /approve, as the note's author. It calls
// these quick actions. A plan quotes names and values from a merge request, so its author could otherwise have the bot merge it.
//
// A code block does not protect such a line, because some versions of GitLab see its end where Markdown does not. So no line
// that we send starts with a slash at all. An invisible marker goes before each slash that would.
//
// GitLab also drops carriage returns, before it looks for commands, and its database cannot hold NUL. Each of those becomes the
// marker and one more invisible character, and the marker itself is doubled. The text can therefore be read back exactly.

// marker is U+2060, WORD JOINER, which has no width and is not white space.
const marker = "\u2060"

var (
	escaper   = strings.NewReplacer(marker, marker+marker, "\r", marker+"\u2061", "\x00", marker+"\u2062")
	unescaper = strings.NewReplacer(marker+marker, marker, marker+"\u2061", "\r", marker+"\u2062", "\x00", marker+"/", "/")

	// leadingSlash also matches after blanks, which Markdown strips from the lines of a paragraph.
	leadingSlash = regexp.MustCompile(`(?m)^([ \t\v\f]*)/`)
)

// escapeNote returns a body in which GitLab finds no command, and which it stores as it is, but for white space at its ends.
func escapeNote(body string) string {
	return leadingSlash.ReplaceAllString(escaper.Replace(body), "${1}"+marker+"/")
}

// unescapeNote undoes escapeNote.
func unescapeNote(body string) string { return unescaper.Replace(body) }
