package record

import (
	"strings"
	"testing"
)

const testZone Name = "example.com"

func TestParseNameIn(t *testing.T) {
	label := strings.Repeat("a", 63)
	longest := label + "." + label + "." + label + "." + label[:49]
	for text, want := range map[string]Name{
		"@": testZone, "example.com": testZone, "WWW": "www.example.com", "a.Example.COM.": "a.example.com",
		"notexample.com": "notexample.com.example.com", "*": "*.example.com", "*.a": "*.a.example.com",
		"_sip._tcp": "_sip._tcp.example.com", "010": "010.example.com", "Bücher": "xn--bcher-kva.example.com",
		"*.bücher": "*.xn--bcher-kva.example.com", label: Name(label) + ".example.com", longest: Name(longest) + ".example.com",
		// Refused:
		"": "", ".": "", "a..b": "", ".a": "", "a.": "", "a.example.net.": "", "a b": "", "a\n": "", "a*": "", "a.*": "",
		"*.*": "", "a/b": "", `a\.b`: "", "\xff": "", label + "a": "", longest + "a": "",
	} {
		if got, err := ParseNameIn(text, testZone); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestNameRelations(t *testing.T) {
	for _, test := range []struct {
		name, parent  Name
		within, below bool
		relative      string
	}{
		{"example.com", "com", true, false, "@"},
		{"a.b.example.com", "b.example.com", true, true, "a.b"},
		{"notexample.com", "com", false, false, "notexample.com"},
		{"com", "", false, false, "com"},
	} {
		n := test.name
		if n.Parent() != test.parent || n.Within(testZone) != test.within || n.Below(testZone) != test.below || n.Relative(testZone) != test.relative {
			t.Errorf("%+v does not hold", test)
		}
	}
}
