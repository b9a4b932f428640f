// Package yamlfile reads YAML that people wrote, strictly: it keeps every scalar's text and line,
// refuses unknown and repeated keys, and collects all problems instead of stopping at the first.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones/record"
	"github.com/zonegate/zonegate/zones/textfile"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = 32 << 20

const (
	maxDepth = 32
	// maxAliased bounds the text that aliases may add to a file, with nodeWeight counted for each node.
	maxAliased  = 32 << 20
	nodeWeight  = 16
	maxProblems = 1000
	// A node takes some 200 bytes of memory. Records, however tightly written, spend over 4 bytes of text on each.
	freeNodes    = 100_000
	bytesPerNode = 4
	// maxTree bounds the nodes that are in memory at once, so that no pull request can exhaust it.
	maxTree = 1_500_000
)

// Doc is one file being read. Its methods report what is wrong with a node and return a zero value.
// They take a nil node as an absent key, and report nothing for it.
type Doc struct {
	path     string
	problems []record.Problem
	errors   int
	lossy    bool
	aliased  int
	doubts   map[*yaml.Node]doubt
	// misencoded is true if the file was refused for its encoding.
	misencoded bool
	// cut maps each stand-in in the outline to the list that is parsed in pieces.
	cut map[*yaml.Node]*cutList
	// tag is a tag that the caller gives a meaning.
	tag string
}

// Parse reads the file's one document. If it cannot, the root is nil and the Doc has the reason.
func Parse(path string, data []byte) (*Doc, *yaml.Node) {
	doc := &Doc{path: path}
	return doc, doc.parseWhole(doc.admit(data))
}

// ParseWithTag is Parse for a format that has a tag of its own, such as "!include". The caller gives it its meaning.
func ParseWithTag(path string, data []byte, tag string) (*Doc, *yaml.Node) {
	doc := &Doc{path: path, tag: tag}
	return doc, doc.parseWhole(doc.admit(data))
}

func (d *Doc) parseWhole(saved source, admitted bool) (root *yaml.Node) {
	if admitted {
		root = d.parse(saved)
	}
	d.lossy = root == nil
	return root
}

// admit decodes the file, and reports whether it is fit for the parser.
func (d *Doc) admit(data []byte) (saved source, ok bool) {
	const tooLarge = "the file is over the size limit of %d MiB; split it"
	if len(data) > MaxSize {
		d.report(record.CodeInvalid, 0, fmt.Sprintf(tooLarge, MaxSize>>20))
		return saved, false
	}
	decoded, err := textfile.Decode(d.path, data)
	if err != nil {
		d.reportEncoding(record.CodeSyntax, err)
		return saved, false
	}
	saved = mend(decoded)
	data = saved.text
	if len(data) > MaxSize { // decoding can make a file longer
		d.report(record.CodeInvalid, 0, fmt.Sprintf(tooLarge, MaxSize>>20))
		return saved, false
	}
	if !d.affordable(data) {
		return saved, false
	}
	// yaml.v3 would count these as lines, which editors do not.
	for _, rare := range []string{"\u0085", "\u2028", "\u2029"} {
		if at := bytes.Index(data, []byte(rare)); at >= 0 {
			d.report(record.CodeSyntax, lineAt(data, at), "the line holds an invisible line separator; delete it")
			return saved, false
		}
	}
	return saved, true
}

func (d *Doc) parse(saved source) *yaml.Node {
	data := saved.text
	if overTreeLimit(data) {
		d.report(record.CodeInvalid, 0, "the file is over the item limit of 1,500,000 for one that has to be read whole, "+
			"as with anchors or records in one [...] list; split it")
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			empty := record.Errorf(record.CodeInvalid, record.Position{File: d.path, Line: 1}, `the file is empty; to declare no records on purpose, write "zones: {}"`)
			empty.Cause = record.CauseEmptyFile
			d.add(empty)
			return nil
		case errors.Is(err, io.EOF):
			if !d.withinBounds(root) || !d.soundlyEncoded(saved, root) {
				return nil
			}
			d.doubts = findDoubts(root, saved)
			return root
		case err != nil:
			if d.soundlyEncoded(saved, nil) {
				d.reportSyntax(err, data)
			}
			return nil
		case len(document.Content) == 0 || isBlank(document.Content[0]):
		case root != nil:
			d.report(record.CodeSyntax, document.Line, `a second YAML document starts here; remove the "---" and join the two`)
			return nil
		default:
			root = document.Content[0]
		}
	}
}

// soundlyEncoded is CheckEncoding, with its error reported.
func (d *Doc) soundlyEncoded(saved source, root *yaml.Node) bool {
	err := CheckEncoding(saved.decoded, root)
	if err != nil {
		d.reportEncoding(record.CodeInvalid, err)
	}
	return err == nil
}

func (d *Doc) reportEncoding(code record.Code, err *textfile.Error) {
	d.misencoded = true
	d.report(code, err.At.Line, err.Message)
}

// affordable refuses, before it is parsed, a file that would take more memory than records of its size.
func (d *Doc) affordable(data []byte) bool {
	if len(data) < freeNodes/4 {
		return true
	}
	switch c, limit := takeCensus(data, ""), freeNodes+len(data)/bytesPerNode; {
	case c.tooDeep:
		d.report(record.CodeInvalid, lineAt(c.data, c.at), fmt.Sprintf("the file is nested deeper than the nesting limit of %d", maxDepth))
	case c.nodes > limit:
		d.report(record.CodeInvalid, 0, fmt.Sprintf("the file is over the item limit: %d keys, values and comments for a file of its size; split it", limit))
	}
	return d.errors == 0
}

func overTreeLimit(text []byte) bool {
	return len(text) > maxTree/4 && takeCensus(text, "").nodes > maxTree
}

// Aliased measures the text that aliases add to the file, in bytes.
func (d *Doc) Aliased() int { return d.aliased }

// Problems returns what has been reported so far.
func (d *Doc) Problems() []record.Problem { return d.problems }

// Concern sets the DNS name of the problems from the index first on.
func (d *Doc) Concern(first int, name record.Name) {
	for i := first; i < len(d.problems); i++ {
		d.problems[i].Name = name
	}
}

// Errors counts the errors so far, so that a caller can tell whether a part of the file added any.
func (d *Doc) Errors() int { return d.errors }

// Lossy reports whether some of the file may have gone unread: a syntax error, a repeated key, or
// a list or mapping under an unknown key.
func (d *Doc) Lossy() bool { return d.lossy }

// Misencoded reports whether the file was refused for its encoding. Its one problem then quotes nothing from it.
func (d *Doc) Misencoded() bool { return d.misencoded }

// At returns the node's position.
func (d *Doc) At(node *yaml.Node) record.Position {
	return record.Position{File: d.path, Line: node.Line}
}

// Errorf reports that the node is invalid.
func (d *Doc) Errorf(node *yaml.Node, format string, args ...any) {
	d.report(record.CodeInvalid, node.Line, fmt.Sprintf(format, args...))
}

// Duplicate reports that the node repeats what an earlier line said.
func (d *Doc) Duplicate(node *yaml.Node, what string, firstLine int) {
	d.add(record.Errorf(record.CodeDuplicate, d.At(node), "%s is given twice, at line %d and line %d; keep one", what, record.Line(firstLine), record.Line(node.Line)))
}

func (d *Doc) report(code record.Code, line int, message string) {
	d.add(record.Errorf(code, record.Position{File: d.path, Line: line}, "%s", message))
}

func (d *Doc) add(problem record.Problem) {
	d.errors++
	switch {
	case d.errors == maxProblems+1:
		problem = record.Errorf(problem.Code, problem.Position, "more errors follow; only the first %d in a file are shown", maxProblems)
	case d.errors > maxProblems:
		return
	}
	d.problems = append(d.problems, problem)
}

// extent is the size of a node with its aliases expanded.
type extent struct{ weight, depth int }

// withinBounds refuses deep nesting, alias cycles, alias bombs and tags, so that walkers need not.
func (d *Doc) withinBounds(root *yaml.Node) bool {
	anchored := map[*yaml.Node]extent{}
	var measure func(node *yaml.Node, depth int) extent
	measure = func(node *yaml.Node, depth int) extent {
		size := extent{weight: nodeWeight + len(node.Value), depth: 1}
		if node.Kind == yaml.AliasNode {
			var complete bool
			size, complete = anchored[node.Alias]
			d.aliased += size.weight
			if !complete {
				d.Errorf(node, "the alias *%.40s is inside its own anchor", node.Value)
			} else if d.aliased > maxAliased {
				d.Errorf(node, "aliases expand the file past the alias limit of %d MiB", maxAliased>>20)
			}
		}
		if depth+size.depth > maxDepth+1 {
			d.Errorf(node, "the file is nested deeper than the nesting limit of %d", maxDepth)
		}
		if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" && node.Tag != d.tag {
			d.Errorf(node, `%.40q is read as a YAML tag; quote a value that starts with "!"`, node.Tag)
		}
		for _, child := range node.Content {
			if d.errors > 0 {
				break
			}
			inner := measure(child, depth+1)
			size = extent{weight: size.weight + inner.weight, depth: max(size.depth, inner.depth+1)}
		}
		if node.Anchor != "" {
			anchored[node] = size
		}
		return size
	}
	measure(root, 0)
	return d.errors == 0
}

func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Style == 0 && strings.TrimSpace(node.Value) == ""
}
