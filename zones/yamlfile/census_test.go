package yamlfile

import (
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func nodesIn(node *yaml.Node) int {
	n := len(node.Content)
	for _, child := range node.Content {
		n += nodesIn(child)
	}
	return n
}

// Each of these has text that looks like structure, or structure that looks like text.
var censusCases = []string{
	"a: [b, c, {d: e, f}, g: h]\ni:\n- \n- - j\n  - k: l\n    m: n\n",
	"a: b,c,[d] - e\nf: 'g,''h: i'\nj: \"k,\\\",[l\"\n",
	"a: b\n  \"c\nd: [e, f, g]\nh: i\"\n",
	"- a: |\n    \"b, [c\n\n     - d\n  e: [f, g]\n- >2-\n    '\n  h: i\n- [j, k]\n",
	"[\"a\n\", b, c, it's, d, e']",
	"a: |\r\nb: [c, d]\r\n&x e: !!str f\r\ng: [*x, a#b, c]\r\n",
}

func TestCensusIsExactOnPlainYAML(t *testing.T) {
	for _, text := range censusCases {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got, want := takeCensus([]byte(text), "").nodes, nodesIn(&document); got != want {
			t.Errorf("%q: counted %d nodes, want %d", text, got, want)
		}
	}
}

func FuzzCensus(f *testing.F) {
	for _, text := range append(censusCases, "%YAML 1.1\n--- # c\n? [a, b]\n: {? c, d}\n...\n", "#\u0085[a, b]", "\xff\xfe[\x00a\x00]\x00") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := takeCensus([]byte(text), "")
		var document yaml.Node
		if yaml.NewDecoder(strings.NewReader(text)).Decode(&document) == nil && !got.tooDeep && got.nodes < nodesIn(&document) {
			t.Errorf("counted %d nodes of %d", got.nodes, nodesIn(&document))
		}
	})
}
