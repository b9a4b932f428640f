package yamlfile

import "bytes"

// opening is a line that ends with a key, and the block below it.
type opening struct {
	key                    string
	keyLine, keyIndent     int
	blockLine, blockIndent int
	// siblings counts the lines that are indented as the block's first is.
	siblings int
	// isList is true if the block starts with a dash.
	isList bool
}

// keyPlace is a key that opens a block, and how far it is indented.
type keyPlace struct {
	key    string
	indent int
}

// layout is how a file is indented as a rule, and where in that one line stands.
type layout struct {
	// steps counts the blocks by how much further than their key they are indented, and places counts their keys.
	steps  map[int]int
	places map[keyPlace]int
	// indent and isItem describe the one line, and parent is the innermost block whose key is indented less.
	indent int
	isItem bool
	parent opening
}

func readLayout(text []byte, at int) layout {
	l := layout{steps: map[int]int{}, places: map[keyPlace]int{}}
	var open []opening
	var pending opening
	number := 0
	for line := range bytes.Lines(text) {
		number++
		indent, hasContent := indentOf(line)
		if !hasContent {
			continue
		}
		if pending.keyLine > 0 && indent > pending.keyIndent {
			pending.blockLine, pending.blockIndent = number, indent
			pending.isList = line[indent] == '-'
			l.steps[indent-pending.keyIndent]++
			open = append(open, pending)
		}
		for len(open) > 0 && open[len(open)-1].keyIndent >= indent {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			parent := &open[len(open)-1]
			if number == at {
				l.indent, l.isItem, l.parent = indent, line[indent] == '-', *parent
			}
			if indent == parent.blockIndent {
				parent.siblings++
			}
		}
		pending = openingAt(line, number)
		l.places[keyPlace{key: pending.key, indent: pending.keyIndent}]++
	}
	return l
}

// openingAt returns the zero opening if the line does not end with a key, or with a key and a bracket.
func openingAt(line []byte, number int) opening {
	content := bytes.TrimLeft(line, " -")
	beforeComment, _, _ := bytes.Cut(content, []byte(" #"))
	key, found := bytes.CutSuffix(bytes.TrimRight(beforeComment, " \n[{"), []byte(":"))
	if !found {
		return opening{}
	}
	return opening{key: string(key), keyLine: number, keyIndent: len(line) - len(content)}
}

// earlierSlip returns the line whose odd indentation explains why a later one was refused, or 0 if the refused line
// is the odd one. For example, a zone's name that has lost its indentation is valid YAML until the next zone starts.
func earlierSlip(text []byte, refused int) int {
	l := readLayout(text, refused)
	switch {
	case l.parent.keyLine == 0 || l.indent > l.parent.blockIndent:
		return 0
	case l.keyIsDeeperElsewhere(), !l.isItem && l.isMoreUsualStep(l.parent.blockIndent-l.indent):
		return l.parent.keyLine
	case (l.parent.siblings == 1 || l.isItem && !l.parent.isList) && l.isMoreUsualStep(l.indent-l.parent.keyIndent):
		return l.parent.blockLine
	}
	return 0
}

func (l layout) isMoreUsualStep(step int) bool {
	return l.steps[step] > l.steps[l.parent.blockIndent-l.parent.keyIndent]
}

// keyIsDeeperElsewhere reports whether the parent's key is indented as it is only this once, and elsewhere
// so that the line would be its sibling, or start the item after the one that has it.
func (l layout) keyIsDeeperElsewhere() bool {
	uses := func(indent int) int { return l.places[keyPlace{key: l.parent.key, indent: indent}] }
	if l.isItem {
		return uses(l.parent.keyIndent) == 1 && uses(l.indent+len("- ")) > 0 && l.indent+len("- ") < l.parent.blockIndent
	}
	return uses(l.parent.keyIndent) == 1 && uses(l.indent) > 0
}
