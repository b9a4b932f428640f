package yamlfile

import (
	"bytes"
	"strings"
)

// census counts the nodes that yaml.v3 would build, without building any. It splits the text into
// tokens by the rules of yaml.v3's scanner, and may count too many but never too few.
type census struct {
	data []byte
	// nodes includes comments, which yaml.v3 also keeps.
	nodes   int
	tooDeep bool
	// keys counts the unquoted keys that are spelled as key.
	key  string
	keys int

	at, lineStart int
	indents       []int  // of the open block collections
	flow          []byte // the open brackets
	keyColumn     int    // where a key would have started if a colon came next, or -1
	// newEntry is true after a bracket or a comma, and pairCounted from there to the colon in a mapping.
	newEntry, pairCounted bool
}

// CountKey cheaply counts how often a file spells the key without quotes. Keys that aliases repeat are
// not counted, nor any in a file that is unusually encoded.
func CountKey(data []byte, key string) int { return takeCensus(data, key).keys }

func takeCensus(data []byte, key string) *census {
	c := &census{data: bytes.TrimPrefix(data, []byte("\ufeff")), key: key, nodes: 1, indents: []int{-1}, keyColumn: -1}
	// UTF-16 and rare line breaks would hide tokens, so there every character that could be one counts.
	for _, rare := range []string{"\xff", "\ufeff", "\u0085", "\u2028", "\u2029"} {
		if bytes.Contains(c.data, []byte(rare)) {
			for _, indicator := range []byte("-?:,[{#") {
				c.nodes += 2 * bytes.Count(data, []byte{indicator})
			}
			return c
		}
	}
	for c.skipBlanks(); c.at < len(c.data) && !c.tooDeep; c.skipBlanks() {
		c.token()
		c.tooDeep = len(c.indents)+len(c.flow) > maxDepth+2
	}
	return c
}

func isBreak(b byte) bool { return b == '\n' || b == '\r' }

func (c *census) blankAt(i int) bool {
	return i >= len(c.data) || c.data[i] == ' ' || c.data[i] == '\t' || isBreak(c.data[i])
}

func (c *census) column() int { return c.at - c.lineStart }
func (c *census) indent() int { return c.indents[len(c.indents)-1] }

func (c *census) skipWhile(match func(byte) bool) {
	for c.at < len(c.data) && match(c.data[c.at]) {
		c.at++
	}
}

func (c *census) skipLine() { c.skipWhile(func(b byte) bool { return !isBreak(b) }) }

func (c *census) skipBlanks() {
	for ; c.at < len(c.data) && c.blankAt(c.at); c.at++ {
		if isBreak(c.data[c.at]) {
			c.lineStart, c.keyColumn = c.at+1, -1
		}
	}
}

func (c *census) atDocumentBoundary() bool {
	rest := c.data[c.at:]
	return c.column() == 0 && (bytes.HasPrefix(rest, []byte("---")) || bytes.HasPrefix(rest, []byte("..."))) && c.blankAt(c.at+3)
}

func (c *census) token() {
	b, inFlow := c.data[c.at], len(c.flow) > 0
	if b == '#' {
		c.nodes++
		c.skipLine()
		return
	}
	for !inFlow && c.indent() > c.column() {
		c.indents = c.indents[:len(c.indents)-1]
	}
	if c.newEntry && inFlow && b != ']' && b != '}' {
		c.nodes++
		c.pairCounted = c.flow[len(c.flow)-1] == '{'
		if c.pairCounted {
			c.nodes++
		}
	}
	c.newEntry = b == '[' || b == '{' || b == ','
	if !inFlow && c.keyColumn < 0 {
		c.keyColumn = c.column()
	}
	switch {
	case b == '%' && c.column() == 0:
		c.nodes++
		c.skipLine()
	case c.atDocumentBoundary():
		c.nodes++
		c.at += 3
		c.indents = c.indents[:1]
		c.keyColumn = -1
	case b == '[' || b == '{':
		c.flow = append(c.flow, b)
		c.at++
	case b == ']' || b == '}':
		c.flow = c.flow[:max(0, len(c.flow)-1)]
		c.at++
		c.pairCounted = false
	case b == ',':
		c.at++
	case b == '-' && c.blankAt(c.at+1):
		c.entry(1)
	case (b == '?' || b == ':') && (inFlow || c.blankAt(c.at+1)):
		c.entry(2)
	case b == '*' || b == '&':
		c.at++
		c.skipWhile(func(b byte) bool {
			return b == '-' || b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
		})
	case b == '!':
		c.skipWhile(func(byte) bool { return !c.blankAt(c.at) })
	case (b == '|' || b == '>') && !inFlow:
		c.skipBlockScalar()
	case b == '"' || b == '\'':
		c.skipQuoted(b)
	default:
		c.skipPlain()
	}
}

// entry consumes the "-", "?" or ":" that starts an entry, and counts the given number of nodes for it.
func (c *census) entry(nodes int) {
	if !c.pairCounted {
		c.nodes += nodes
	}
	if len(c.flow) == 0 && c.keyColumn > c.indent() {
		c.indents = append(c.indents, c.keyColumn)
	}
	c.at++
	c.keyColumn = -1
	c.pairCounted = false
}

// skipQuoted takes a doubled single quote as the end of one text and the start of the next.
func (c *census) skipQuoted(quote byte) {
	for c.at++; c.at < len(c.data) && c.data[c.at] != quote; c.at++ {
		if quote == '"' && c.data[c.at] == '\\' {
			c.at++
		}
		if c.at < len(c.data) && isBreak(c.data[c.at]) {
			c.lineStart = c.at + 1
		}
	}
	c.at++
}

func (c *census) skipPlain() {
	start, inFlow := c.at, len(c.flow) > 0
	for c.at++; c.at < len(c.data); {
		switch b := c.data[c.at]; {
		case b == ':' && c.blankAt(c.at+1):
			if string(c.data[start:c.at]) == c.key {
				c.keys++
			}
			return
		case inFlow && (b == ',' || b == '?' || b == '[' || b == ']' || b == '{' || b == '}'):
			return
		case c.blankAt(c.at):
			c.skipBlanks()
			if c.at == len(c.data) || c.data[c.at] == '#' || c.atDocumentBoundary() || !inFlow && c.column() <= c.indent() {
				return
			}
		default:
			c.at++
		}
	}
}

func (c *census) skipBlockScalar() {
	indent := 0
	for c.at++; c.at < len(c.data) && strings.IndexByte("+-123456789", c.data[c.at]) >= 0; c.at++ {
		if b := c.data[c.at]; b >= '1' {
			indent = max(c.indent(), 0) + int(b-'0')
		}
	}
	least := max(c.indent()+1, 1)
	for c.skipLine(); c.at < len(c.data); c.skipLine() {
		c.at++
		c.lineStart, c.keyColumn = c.at, -1
		c.skipWhile(func(b byte) bool { return b == ' ' })
		least = max(least, c.column())
		if c.at == len(c.data) || isBreak(c.data[c.at]) {
			continue
		}
		if indent == 0 {
			indent = least
		}
		if c.column() < indent {
			return
		}
	}
}
