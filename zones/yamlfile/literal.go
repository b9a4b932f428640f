package yamlfile

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const (
	curlyQuotes = "“”„‟‘’‚«»"
	dashes      = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
	blockStyles = yaml.LiteralStyle | yaml.FoldedStyle
	asEscape    = `if it is meant, write it as an escape inside double quotes, such as `
)

// doubt is a reason why a scalar's text may not be what was typed.
type doubt string

const (
	doubtPasted doubt = `holds a non-breaking space, an invisible character or a pasted dash; type it again or, ` + asEscape + `"\u00a0"`
	doubtCut    doubt = `is cut at " #", where YAML starts a comment; quote the whole text, or put a space after the # of a comment`
	doubtFolded doubt = `runs on into a line that starts with "- "; line that item up with the others or, if it is one text, quote it`
)

var (
	tightComment = regexp.MustCompile(`^[ \t]+#\S`)
	// foldedItem is an item of a list that is indented too far. YAML joins it to the text above it.
	foldedItem = regexp.MustCompile(`\n *- `)
)

// findDoubts compares each scalar with the text that it was read from, in one pass.
func findDoubts(root *yaml.Node, s source) map[*yaml.Node]doubt {
	if len(s.pasted) == 0 && bytes.IndexByte(s.text, '#') < 0 && !holdsDash(root) {
		return nil
	}
	doubts := map[*yaml.Node]doubt{}
	at, line, column := 0, 1, 1
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		for _, child := range node.Content {
			visit(child)
		}
		if node.Kind != yaml.ScalarNode || node.Value == "" {
			return
		}
		for at < len(s.text) && (line < node.Line || line == node.Line && column < node.Column) {
			r, size := utf8.DecodeRune(s.text[at:])
			at += size
			column++
			if r == '\n' {
				line, column = line+1, 1
			}
		}
		start, end := span(node, s.text, at)
		if i, _ := slices.BinarySearch(s.pasted, int32(start+1)); i < len(s.pasted) && int(s.pasted[i]) < end {
			doubts[node] = doubtPasted
		} else if isPlain(node) && end < len(s.text) && s.text[end] <= ' ' && tightComment.Match(s.text[end:]) {
			doubts[node] = doubtCut
		} else if isPlain(node) && holdsDash(node) && foldedItem.Match(s.text[start:min(end, len(s.text))]) {
			doubts[node] = doubtFolded
		}
	}
	visit(root)
	return doubts
}

// holdsDash reports whether a scalar at or below the node has a hyphen between spaces.
func holdsDash(node *yaml.Node) bool {
	return strings.Contains(node.Value, " - ") || slices.ContainsFunc(node.Content, holdsDash)
}

func isPlain(node *yaml.Node) bool { return node.Style&^yaml.TaggedStyle == 0 }

// span returns the offsets of a scalar whose anchor, tag or text starts at the given one.
func span(node *yaml.Node, text []byte, at int) (start, end int) {
	c := census{data: text, at: at}
	for ; c.at < len(text) && strings.IndexByte("&!#", text[c.at]) >= 0; c.skipBlanks() {
		if text[c.at] == '#' {
			c.skipLine()
		}
		c.skipWhile(func(b byte) bool { return b > ' ' })
	}
	if node.Style&blockStyles != 0 {
		c.skipLine()
		c.skipBlanks()
	}
	start = c.at
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		for c.at < len(text) && text[c.at] == text[start] {
			c.skipQuoted(text[start])
		}
		return start, c.at
	}
	for i := range len(node.Value) {
		if node.Value[i] > ' ' {
			c.skipBlanks()
			c.at++
		}
	}
	return start, c.at
}

// straighten takes curly quotes off an unquoted scalar, and reports what else a word processor left in it.
func (d *Doc) straighten(node *yaml.Node, text, what string) (string, bool) {
	if !isPlain(resolve(node)) || isASCII(text) {
		return text, true
	}
	first, head := utf8.DecodeRuneInString(text)
	last, tail := utf8.DecodeLastRuneInString(text)
	if len(text) >= head+tail && strings.ContainsRune(curlyQuotes, first) && strings.ContainsRune(curlyQuotes, last) {
		text = text[head : len(text)-tail]
	}
	switch {
	case strings.ContainsAny(text, curlyQuotes):
		d.Errorf(node, `%s holds a curly quote; type a straight one (") in its place`, what)
	case strings.ContainsAny(text, dashes):
		d.Errorf(node, `%s holds a typographic dash; type a hyphen (-) in its place`, what)
	default:
		return text, true
	}
	return "", false
}

// hasPastedJoiner reports whether text is ASCII but for a joiner, which only other scripts have a use for.
func hasPastedJoiner(text string) bool {
	isOtherScript := func(r rune) bool { return r >= utf8.RuneSelf && !isJoiner(r) && !strings.ContainsRune(curlyQuotes, r) }
	return !isASCII(text) && strings.ContainsFunc(text, isJoiner) && !strings.ContainsFunc(text, isOtherScript)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Literals reads one text or a list of them, in which every character counts. Where Scalars would
// mend a slip, it reports it. Text that itself starts with a straight double quote may have any punctuation.
func Literals[T any](d *Doc, node *yaml.Node, what string, parse func(string) (T, error)) []T {
	var values []T
	items := d.List(node, what)
	for i, item := range items {
		text, ok := d.scalar(item, what)
		if !ok {
			continue
		}
		if fault := d.slipIn(resolve(item), text); fault != "" {
			d.Errorf(item, "%s %s", what, fault)
		} else if i > 0 && resolve(node).Style&yaml.FlowStyle != 0 && splitAtComma(items[i-1], item) {
			d.Errorf(item, "%s is split at a comma inside […]; quote each text in the list", what)
		} else if value, err := parse(text); err != nil {
			d.Errorf(item, "%s: %v", what, err)
		} else {
			values = append(values, value)
		}
	}
	return values
}

func (d *Doc) slipIn(node *yaml.Node, text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	const meant = `; if it is meant, wrap the text in both kinds of straight quote: '"text"'`
	// Text with "=", such as an SPF policy, is read by programs, so typographic punctuation in it is a mistake.
	forMachines := strings.Contains(text, "=")
	switch {
	case d.doubts[node] != "":
		return string(d.doubts[node])
	case first == '"':
	case strings.ContainsRune(curlyQuotes, first), forMachines && strings.ContainsAny(text, curlyQuotes):
		return `holds a curly quote, which would be published; type a straight one (")` + meant
	case strings.ContainsAny(text, dashes) && (forMachines || !strings.Contains(text, " ")):
		return "holds a typographic dash, which would be published; type a hyphen (-)" + meant
	case node.Style&yaml.DoubleQuotedStyle != 0:
	case strings.Contains(text, "\n"):
		return `holds a line break, which would be published; put it on one line or, ` + asEscape + `"\n"`
	case strings.Contains(text, "\t"):
		return `holds a tab, which would be published; type a space or, ` + asEscape + `"\t"`
	}
	return ""
}

// splitAtComma reports whether two unquoted items of a flow list look like the halves of one text.
func splitAtComma(a, b *yaml.Node) bool {
	if a.Kind != yaml.ScalarNode || b.Kind != yaml.ScalarNode || !isPlain(a) || !isPlain(b) {
		return false
	}
	left, right := strings.ToLower(a.Value), strings.ToLower(b.Value)
	touching := a.Line == b.Line && a.Column+utf8.RuneCountInString(a.Value)+1 == b.Column
	head, _, _ := strings.Cut(right, ";")
	nextAddress := strings.Contains(left, "mailto:") && strings.Contains(head, "@") && !strings.Contains(head, "=")
	return nextAddress || touching && strings.ContainsAny(left, "= ") && !strings.HasPrefix(right, "v=")
}
