package zones_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/yamlfile"
)

// each joins the format applied to 0, 1, … n-1.
func each(n int, format string) string {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, format, i)
	}
	return string(text)
}

// copies gives team-b n files with the same text.
func copies(n int, text string) (pairs []string) {
	for i := range n {
		pairs = append(pairs, fmt.Sprintf("team-b/%d.yaml", i), text)
	}
	return pairs
}

func TestHostileFilesAreRefusedInLittleMemory(t *testing.T) {
	fill := func(head, unit string) []string { return copies(1, head+strings.Repeat(unit, 4<<20/len(unit))) }
	const records = "zones:\n  example.com:\n    records:\n"
	for _, c := range []struct {
		name, want string
		// mebibytes bounds all that the load allocates, garbage included.
		mebibytes uint64
		pairs     []string
	}{
		{"too large", "size limit", 40, copies(1, strings.Repeat("#", yamlfile.MaxSize+1))},
		{"flow list", "item limit", 5, fill("[", "a,")},
		{"flow mapping", "item limit", 5, fill("{", "abcd,")},
		{"block list", "item limit", 5, fill("", "- \n")},
		{"comments", "item limit", 5, fill("", "#\n")},
		{"after a false quote", "item limit", 5, fill("a: b\n \"\nc: [", "a,")},
		{"after a rare line break", "item limit", 5, fill("#\u2028[", "a,")},
		{"padded to pass for records", "has to be read whole", 60, copies(1, records+"    - ["+strings.Repeat("abcd,", 1_600_000)+"]\n")},
		{"UTF-16", "item limit", 13, fill("\xff\xfe[\x00", "a\x00,\x00")},
		{"brackets", "nesting limit", 5, fill("", "[")},
		{"dashes", "nesting limit", 5, fill("", "- ")},
		{"merge keys", "alias limit", 1, copies(1, "a: &a {k: v}\nb: &b {<<: ["+strings.Repeat("*a,", 100)+"]}\n"+
			"c: &c {<<: ["+strings.Repeat("*b,", 100)+"]}\nd: {<<: ["+strings.Repeat("*c,", 1000)+"]}")},
		{"aliases in many files", "alias limit of 256 MiB", 20, copies(1000, "a: &a "+strings.Repeat("x", 30_000)+"\nb: ["+strings.Repeat("*a,", 1000)+"]")},
		{"records in many files", "1,000,000 record sets", 1, copies(101, records+each(10_000, "    - {name: h%d, from: wan}\n"))},
		{"a long international name", "DNS allows", 10, copies(1, file("{from: wan, name: "+each(20_000, "\u4e00%d")+"}"))},
		{"providers", "limit of 32 providers", 5, copies(1, file("{name: x, from: wan, providers: ["+each(1000, "p%d,")+"]}"))},
		{"one name", "declared twice", 40, copies(1, records+strings.Repeat("    - {name: x, from: wan}\n", 10_000))},
		{"unknown zones", "is not in the policy", 40, copies(1, "zones:\n"+each(10_000, "  z%d.com: {}\n"))},
	} {
		files := []zones.File{{Path: "zones/_policy.yaml", Data: []byte(policy)}}
		for i := 0; i < len(c.pairs); i += 2 {
			files = append(files, zones.File{Path: "zones/" + c.pairs[i], Data: []byte(c.pairs[i+1])})
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		estate := zones.Load("zones", files, nil)
		runtime.ReadMemStats(&after)
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > c.mebibytes {
			t.Errorf("%s: allocated %d MiB, want at most %d", c.name, used, c.mebibytes)
		}
		if got := fmt.Sprint(estate.Problems()); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.300s, want %q", c.name, got, c.want)
		}
	}
}

func TestErrorsOfManyFilesAreBounded(t *testing.T) {
	pairs := append(copies(30, each(1000, "k%d: x\n")), "_policy.yaml", policy)
	if got := len(load(nil, pairs...).Problems()); got != 10*1001+20 {
		t.Errorf("got %d problems, want all of 10 files and one of each other", got)
	}
}

// Each of these has more items, or commas, than the 100,000 that any file may have.
func TestDenseFilesAreWithinTheItemLimit(t *testing.T) {
	commas := strings.Repeat("a,", 30_000)
	for name, records := range map[string]string{
		"flow":   "[" + each(25_000, "{name: h%d,from: wan},") + "]",
		"block":  each(20_000, "\n  - name: h%d\n    type: A\n    value: 1.1.1.1"),
		"plain":  each(10, "\n  - name: h%d\n    type: TXT\n    value: "+commas),
		"quoted": each(10, "\n  - {name: h%d, type: TXT, value: '"+commas+"'}"),
		"folded": each(10, "\n  - name: h%d\n    type: TXT\n    value: >-\n      "+commas),
	} {
		estate := load(nil, "_policy.yaml", policy, "team-b.yaml", "zones:\n example.com:\n  records: "+records)
		if got, want := len(estate.Zones["example.com"].Records), strings.Count(records, "name:"); got != want {
			t.Errorf("%s: %d records of %d: %.300s", name, got, want, fmt.Sprint(estate.Problems()))
		}
	}
}

// BenchmarkCrowdedPolicy has thousands of everything that is looked up for each record.
func BenchmarkCrowdedPolicy(b *testing.B) {
	const n = 10_000
	crowded := "zones:\n  example.com: {providers: p, ignore: [" + each(n, "i%d.example.com,") + "]}\n" + each(n, "  z%d.example.com: {providers: p}\n") +
		"teams:\n  team-b: {names: example.com}\n" + each(n, "  t%[1]d: {names: g%[1]d.example.com}\n")
	text := "zones:\n  example.com:\n    records:\n" + each(n, "    - {name: d%d, type: NS, value: ns.example.net}\n") +
		each(n, "    - {name: '*.w%d', from: wan}\n") + each(n, "  y%d.example.com: {}\n")
	for b.Loop() {
		load(nil, "_policy.yaml", crowded, "team-b.yaml", text)
	}
}
