package record

import (
	"slices"
	"strings"
	"testing"
)

func textSet(t *testing.T, texts ...string) *Set {
	t.Helper()
	values := make([]Value, len(texts))
	for i, text := range texts {
		var err error
		values[i], err = ParseExactValue(TXT, text, testZone)
		if err != nil {
			t.Fatal(err)
		}
	}
	return new(NewExactSet("a."+testZone, TXT, 60, values...))
}

func TestBoundariesAreWrittenAsDeclared(t *testing.T) {
	full := strings.Repeat("x", 255)
	for _, test := range []struct{ declared, values, written []string }{
		{[]string{`"a"  "\098"`}, []string{"ab"}, []string{`"a" "b"`}},
		{[]string{`"a" ""`, "b"}, []string{"a", "b"}, []string{`"a" ""`, `"b"`}},
		{[]string{"ab", `"a" "b"`, `"ab"`, `"a""b"`}, []string{"ab"}, []string{`"a" "b"`, `"ab"`}},
		{[]string{full + "y", `"y" "` + full + `z"`}, []string{full + "y", "y" + full + "z"}, []string{`"` + full + `" "y"`, `"y" "` + full + `" "z"`}},
		{[]string{full + "x", `"x" "` + full + `"`}, []string{full + "x"}, []string{`"x" "` + full + `"`}},
	} {
		set := textSet(t, test.declared...)
		if !slices.Equal(set.Values, test.values) || !slices.Equal(set.ZoneText(), test.written) {
			t.Errorf("%q has the values %q, and is written %q", test.declared, set.Values, set.ZoneText())
		}
		rrs, err := set.RRs()
		if err != nil {
			t.Fatal(err)
		}
		for _, live := range []Set{SetsFromRRs(rrs, testZone)[0], LiveSet(string(set.Name), TXT, 60, test.written, testZone)} {
			if !live.Same(set) || !slices.Equal(live.ZoneText(), test.written) {
				t.Errorf("%q comes back as %q", test.declared, live.ZoneText())
			}
		}
	}
}

func TestBoundariesCountUpTo255Bytes(t *testing.T) {
	rest := strings.Repeat("x", 254)
	for _, test := range []struct {
		a, b []string
		same bool
	}{
		{[]string{"ab"}, []string{`"ab"`}, true},
		{[]string{"ab"}, []string{`"a" "b"`}, false},
		{[]string{"ab"}, []string{`"" "ab"`}, false},
		{[]string{`"a" "b"`}, []string{`"a" "b"`, "ab"}, false},
		{[]string{"a" + rest}, []string{`"a" "` + rest + `"`}, false},
		{[]string{"ab" + rest}, []string{`"ab" "` + rest + `"`}, true},
	} {
		a, b := textSet(t, test.a...), textSet(t, test.b...)
		if a.Same(b) != test.same || b.Same(a) != test.same || b.BoundariesCount() == test.same {
			t.Errorf("%q and %q: want same to be %t", test.a, test.b, test.same)
		}
	}
}

func TestEmptyStringsTakeRoom(t *testing.T) {
	if _, err := ParseValue(TXT, `"a"`+strings.Repeat(` ""`, 65000), testZone); err == nil {
		t.Error("65,001 strings were accepted")
	}
}
