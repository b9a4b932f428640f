package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A tree of nodes takes some 30 times the memory of its text, so the long lists of a large file are
// parsed a piece at a time, and the rest of the file, its outline, with a stand-in for each list.
//
// The cuts are guessed from indentation, and the parser then proves them. If the outline has a block
// list where the stand-in was put, the first piece starts at an item. If a piece parses as one list,
// it ends outside all quotes and brackets, so the next starts at an item too. Only anchors, tags and
// omitted values (which are placed at the next token) reach across items; a file with any is parsed whole.

// pieceSize is the least text in a piece. Only the last piece of a list may be shorter.
const pieceSize = 32 << 10

// piece is some whole items of a block list.
type piece struct {
	text []byte
	line int
}

// cutList is a list that the outline lacks.
type cutList struct {
	pieces        []piece
	indent, depth int
	read          bool
}

// Read gives what read makes of the result of Parse, in far less memory if the file is large. read
// must walk the lists under the given key with Items. It may be called twice, and must have no other effect.
func Read[T any](path string, data []byte, key string, read func(*Doc, *yaml.Node) T) T {
	doc := &Doc{path: path}
	saved, admitted := doc.admit(data)
	if admitted && len(saved.text) > 2*pieceSize {
		if result, ok := readInPieces(path, saved, key, pieceSize, read); ok {
			return result
		}
		if overTreeLimit(saved.text) && doc.reportSyntaxInPieces(saved.text, key) {
			return read(doc, doc.parseWhole(saved, false))
		}
	}
	return read(doc, doc.parseWhole(saved, admitted))
}

func readInPieces[T any](path string, saved source, key string, size int, read func(*Doc, *yaml.Node) T) (result T, ok bool) {
	d := &Doc{path: path, cut: map[*yaml.Node]*cutList{}}
	if saved.decoded.Replaced || len(saved.pasted) > 0 {
		return result, false
	}
	outline, lists := cutLists(saved.text, key, size)
	if len(lists) == 0 {
		return result, false
	}
	root := parseAlone(outline, 0)
	if root == nil {
		return result, false
	}
	d.findStandIns(root, 0, lists)
	if len(d.cut) != len(lists) {
		return result, false
	}
	d.doubts = findDoubts(root, source{text: outline})
	result, ok = read(d, root), true
	for _, list := range lists {
		ok = ok && list.read
	}
	return result, ok
}

// reportSyntaxInPieces looks for a syntax error in a text that is too large to be parsed whole, and reports whether
// it found one. It parses the start of what is left once the sound pieces have been taken out.
func (d *Doc) reportSyntaxInPieces(text []byte, key string) bool {
	rest := withoutSoundPieces(text, key)
	for overTreeLimit(rest) {
		rest = withoutLastLine(rest[:len(rest)/2])
	}
	read, err := firstError(rest)
	if err == nil || len(read) == len(rest) && lineAt(rest, len(rest)) < lineAt(text, len(text)) {
		return false // an error at the very end of a shortened text may be due to the cut
	}
	d.reportSyntax(err, rest)
	return true
}

// withoutSoundPieces puts one item in place of each piece that parses. Every other line keeps its number.
func withoutSoundPieces(text []byte, key string) []byte {
	_, lists := cutLists(text, key, pieceSize)
	var rest []byte
	line := 1
	for _, first := range slices.Sorted(maps.Keys(lists)) {
		list := lists[first]
		for _, piece := range list.pieces {
			if parseAlone(piece.text, 0) == nil {
				continue
			}
			for ; line < piece.line; line++ {
				end := bytes.IndexByte(text, '\n') + 1
				rest, text = append(rest, text[:end]...), text[end:]
			}
			breaks := bytes.Count(piece.text, []byte("\n"))
			rest = append(rest, strings.Repeat(" ", list.indent)+"- {}"+strings.Repeat("\n", breaks)...)
			text, line = text[len(piece.text):], line+breaks
		}
	}
	return append(rest, text...)
}

// cutLists returns the outline, in which every line keeps its number, and the lists by their first line.
func cutLists(text []byte, key string, size int) (outline []byte, lists map[int]*cutList) {
	lists = map[int]*cutList{}
	var open *cutList
	var number, at int
	afterKey := false
	for line := range bytes.Lines(text) {
		number++
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		blankOrComment := len(content) == 0 || content[0] == '\n' || content[0] == '#'
		item := bytes.HasPrefix(content, []byte("- ")) || bytes.HasPrefix(content, []byte("-\n"))
		switch {
		case blankOrComment:
		case content[0] == '\t':
			return nil, nil
		case open == nil && afterKey && item:
			open = &cutList{indent: indent, pieces: []piece{{text: text[at:at], line: number}}}
			lists[number], afterKey = open, false
			outline = append(append(outline, line[:indent]...), "- x"...)
		case open == nil || indent < open.indent || indent == open.indent && !item:
			open, afterKey = nil, bytes.HasPrefix(content, []byte(key+":"))
		case indent == open.indent && len(open.pieces[len(open.pieces)-1].text) >= size:
			open.pieces = append(open.pieces, piece{text: text[at:at], line: number})
		}
		at += len(line)
		if open == nil {
			outline = append(outline, line...)
			continue
		}
		last := &open.pieces[len(open.pieces)-1]
		last.text = last.text[:len(last.text)+len(line)]
		outline = append(outline, '\n')
	}
	return outline, lists
}

func (d *Doc) findStandIns(node *yaml.Node, depth int, lists map[int]*cutList) {
	if list := lists[node.Line]; list != nil && list.startsAt(node) && len(node.Content) == 1 && node.Content[0].Value == "x" {
		list.depth, d.cut[node] = depth, list
	}
	for _, child := range node.Content {
		d.findStandIns(child, depth+1, lists)
	}
}

func (l *cutList) startsAt(node *yaml.Node) bool {
	return node.Kind == yaml.SequenceNode && node.Style == 0 && node.Column == l.indent+1
}

// parseAlone returns the root of a text that is one sound, self-contained document, or else nil.
func parseAlone(text []byte, depth int) *yaml.Node {
	if overTreeLimit(text) {
		return nil
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if decoder.Decode(&document) != nil || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) ||
		len(document.Content) == 0 || !selfContained(document.Content[0], depth) {
		return nil
	}
	return document.Content[0]
}

// selfContained also implies withinBounds, as there can be no alias without an anchor.
func selfContained(node *yaml.Node, depth int) bool {
	return depth <= maxDepth && node.Anchor == "" && node.Style&yaml.TaggedStyle == 0 && !isBlank(node) &&
		!slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !selfContained(child, depth+1) })
}

// Items is List for a list that may be long. An item must be read before the next is asked for.
func (d *Doc) Items(node *yaml.Node, what string) iter.Seq[*yaml.Node] {
	list := d.cut[node]
	if list == nil {
		return slices.Values(d.List(node, what))
	}
	return func(yield func(*yaml.Node) bool) {
		outer := d.doubts
		defer func() { d.doubts = outer }()
		for _, piece := range list.pieces {
			root := parseAlone(piece.text, list.depth)
			if root == nil || !list.startsAt(root) {
				return
			}
			d.doubts = findDoubts(root, source{text: piece.text})
			moveDown(root, piece.line-1)
			for _, item := range root.Content {
				if !yield(item) {
					return
				}
			}
		}
		list.read = true
	}
}

func moveDown(node *yaml.Node, lines int) {
	node.Line += lines
	for _, child := range node.Content {
		moveDown(child, lines)
	}
}
