package yamlfile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// dump spells all that a reader can learn of a file.
func dump(d *Doc, root *yaml.Node) string {
	if root == nil {
		return fmt.Sprint(d.Problems())
	}
	var out strings.Builder
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		fmt.Fprintf(&out, "(%d:%d %d %d %s %q %q\n", node.Line, node.Column, node.Kind, node.Style, node.Tag, node.Value, d.doubts[node])
		if node.Kind == yaml.SequenceNode {
			for item := range d.Items(node, "list") {
				visit(item)
			}
		} else {
			for _, child := range node.Content {
				visit(child)
			}
		}
		out.WriteString(")")
	}
	visit(root)
	return fmt.Sprint(out.String(), d.Problems(), d.Lossy(), d.Aliased())
}

// checkPieces cuts at every item, and reports whether the file could be read so.
func checkPieces(t *testing.T, text string) bool {
	t.Helper()
	saved, ok := new(Doc).admit([]byte(text))
	if !ok {
		return false
	}
	got, ok := readInPieces("f", saved, "records", 1, dump)
	if want := dump(Parse("f", []byte(text))); ok && got != want {
		t.Fatalf("%q\nin pieces: %s\nwhole: %s", text, got, want)
	}
	return ok
}

const everyStyle = `# top
zones:
  a.test:
    records: # all
      # first
      - {name: a, type: A, value: "192.0.2.1"} # why

      - name: b
        values:
          - x #cut
          - 'two
            lines'
# aside
      -
        note: |+
          - text

      - value: [a,
          b]
        note: long
          text
    ttl: 5
  b.test:
    records:
    - name: c
    - note: >
       folded
    discover:
    - kind: Ingress
`

func TestPiecesReadAsTheWholeFile(t *testing.T) {
	if !checkPieces(t, everyStyle) {
		t.Fatal("a file in the usual styles is parsed whole")
	}
	slips := []string{"\n", " ", "  ", "\t", "- ", "-", "\"", "'", "[", "]", "{", "}", ",", ": ", "? ", "#", " #", "|", "|2", ">-", "\\", "&a ", "*a", "!!str ", "! ",
		"\n---\n", "\n...\n", "\n%YAML 1.1\n", "records:\n", "\n      - ", "\n    - ", "\n# c\n", "<<: ", "é", "\r\n", strings.Repeat("- ", 28)}
	random, cut := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 3000
	for range rounds {
		text := everyStyle
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + slips[random.IntN(len(slips))] + text[min(len(text), at+random.IntN(3)):]
		}
		if checkPieces(t, text) {
			cut++
		}
	}
	if cut < rounds/10 {
		t.Errorf("only %d of %d files were read in pieces", cut, rounds)
	}
}

func TestReadFindsTheFaultInAListThatNobodyWalks(t *testing.T) {
	text := "records:\n" + strings.Repeat("- item\n", pieceSize) + "- [\n"
	if errors := Read("f", []byte(text), "records", func(d *Doc, _ *yaml.Node) int { return d.Errors() }); errors != 1 {
		t.Errorf("got %d errors, want 1", errors)
	}
}

func FuzzPieces(f *testing.F) {
	f.Add(everyStyle)
	f.Fuzz(func(t *testing.T, text string) { checkPieces(t, text) })
}
