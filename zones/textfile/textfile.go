// Package textfile turns the bytes of a user's file into text, for every reader of such files. A file
// is UTF-8, or UTF-16 if it starts with a byte order mark (BOM). No other encoding is read.
package textfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zonegate/zonegate/zones/record"
)

// Replacement stands in a Text for bytes that are not UTF-8.
const Replacement = "\ufffd"

// Text is a decoded file.
type Text struct {
	// Data is valid UTF-8, without the BOM.
	Data []byte
	// Replaced is true if some bytes were not UTF-8. Only the file's reader knows whether they
	// matter: if it finds a Replacement outside comments and notes, it must return NotUTF8.
	Replaced bool

	path  string
	saved []byte
}

// Error says why a file is not text, and how to make it so.
type Error struct {
	At      record.Position
	Message string
}

func (e *Error) Error() string { return e.At.String() + ": " + e.Message }

// Decode reads the contents of the file at path. It refuses a file that cannot be trusted in any part,
// and then still returns what it decoded, which is only fit for diagnosis.
func Decode(path string, saved []byte) (Text, *Error) {
	data := toUTF8(saved)
	replaced := bytes.Index(data, []byte(Replacement))
	text := Text{Data: data, Replaced: replaced >= 0 && !utf8.Valid(saved), path: path, saved: saved}

	if zero := bytes.IndexByte(data, 0); zero >= 0 {
		return text, text.zeroByte(zero)
	}
	// One lost byte garbles all UTF-16 that follows, line ends too, so that a comment can swallow the records after it.
	if text.Replaced && text.isUTF16() {
		return text, text.errorAt(replaced, "the file is UTF-16, and is damaged or cut short here; restore it, and save it as UTF-8")
	}
	return text, nil
}

func toUTF8(saved []byte) []byte {
	// The call below would return such a file unchanged, but as a copy, and files can be large.
	if utf8.Valid(saved) && !bytes.HasPrefix(saved, []byte("\ufeff")) {
		return saved
	}
	// BOMOverride passes on unchecked what follows a UTF-8 BOM, so the UTF-8 decoder comes after it.
	// Both replace what they cannot read, and neither fails.
	data, _, _ := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder()), saved)
	return data
}

// WithLF returns the text with LF in place of each CRLF and CR.
func (t Text) WithLF() Text {
	if bytes.IndexByte(t.Data, '\r') >= 0 {
		t.Data = bytes.ReplaceAll(t.Data, []byte("\r\n"), []byte("\n"))
		t.Data = bytes.ReplaceAll(t.Data, []byte("\r"), []byte("\n"))
	}
	return t
}

// NotUTF8 returns the error for the first Replacement on or after the given line.
func (t Text) NotUTF8(line int) *Error {
	rest := t.Data
	for range line - 1 {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	offset := len(t.Data) - len(rest) + max(0, bytes.Index(rest, []byte(Replacement)))
	// iconv would garble the characters that are UTF-8 already, and a garbled name is still a valid one.
	if bytes.ContainsFunc(t.saved, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }) {
		return t.errorAt(offset, "this line is not UTF-8, though other parts of the file are; type it again, and save the file as UTF-8")
	}
	return t.errorAt(offset, "this line is not UTF-8; if the file is Windows-1252 or Latin-1, "+t.conversion("WINDOWS-1252"))
}

// RequireUTF8 refuses UTF-16, for a file that other programs must be able to read too.
func (t Text) RequireUTF8() *Error {
	if t.isUTF16() {
		return t.errorAt(0, "the file is UTF-16, but must be UTF-8; "+t.conversion("UTF-16"))
	}
	return nil
}

func (t Text) isUTF16() bool { return t.startsWith("\xff\xfe") || t.startsWith("\xfe\xff") }

func (t Text) startsWith(prefix string) bool { return bytes.HasPrefix(t.saved, []byte(prefix)) }

// zeroByte explains the first zero byte. In UTF-16 and UTF-32 the very first character has one.
func (t Text) zeroByte(offset int) *Error {
	const noBOM = "the file has zero bytes; if it is UTF-16 without a BOM, "
	switch {
	case t.startsWith("\xff\xfe\x00\x00"), t.startsWith("\x00\x00\xfe\xff"):
		return t.errorAt(offset, "the file is UTF-32; "+t.conversion("UTF-32"))
	case offset == 0:
		return t.errorAt(offset, noBOM+t.conversion("UTF-16BE"))
	case offset == 1:
		return t.errorAt(offset, noBOM+t.conversion("UTF-16LE"))
	}
	return t.errorAt(offset, "this line has a zero byte, as when UTF-16 is appended to a file; type it again, and save the file as UTF-8")
}

func (t Text) errorAt(offset int, message string) *Error {
	line := 1 + bytes.Count(t.Data[:offset], []byte("\n"))
	return &Error{At: record.Position{File: t.path, Line: line}, Message: message}
}

// conversion gives the shell line that rewrites the file as UTF-8. If iconv fails, the file stays as it was.
func (t Text) conversion(from string) string {
	return fmt.Sprintf("convert it with: iconv -f %s -t UTF-8 %[2]s > %[3]s && mv %[3]s %[2]s", from, shellPath(t.path), shellPath(t.path+".utf8"))
}

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// shellPath spells a path so that a shell passes it on as it is. A pull request can choose the path.
func shellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainPath.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
