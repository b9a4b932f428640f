package zones_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const parkedPolicy = "zones: {a.com: {providers: p}, b.com: {providers: p}, c.com: {providers: p}}\nteams: {t: {names: com, namespaces: t}}"

// parked puts the template's first record on line 3.
func parked(blocks string, records ...string) string {
	return "templates:\n  parked:\n    - " + strings.Join(records, "\n    - ") + "\nzones:\n" + blocks
}

func declared(estate *zones.Estate, zone record.Name) string {
	var sets []string
	for _, rec := range estate.Zones[zone].Records {
		sets = append(sets, fmt.Sprintf("%s %d %s", rec.Key(), rec.TTL, strings.Join(rec.Values, ",")))
	}
	return strings.Join(sets, "; ")
}

func TestTemplates(t *testing.T) {
	const (
		mx, www = `{name: "@", type: MX, value: 0 .}`, `{name: www, type: CNAME, value: "@"}`
		all     = "  a.com: {use: parked}\n  b.com: {use: [parked]}\n  c.com: {use: [parked, parked]}\n"
		wwwOnly = "www.a.com CNAME 300 a.com."
	)
	for name, c := range map[string]struct {
		text, want string
		line       int
		advice     string
		partial    bool
	}{
		"defaults and relative names": {text: parked("  a.com: {use: parked, ttl: 1h}", mx, www), want: "a.com MX 3600 0 .; www.a.com CNAME 3600 a.com."},
		"own record wins":             {text: parked(`  a.com: {use: parked, records: {name: "@", type: MX, value: 1 mx}}`, mx), want: "a.com MX 300 1 mx.a.com."},
		"own source wins":             {text: parked(`  a.com: {use: parked, records: {name: www, from: service/t/x}}`, www), want: "www.a.com  300 "},
		"own record is faulty": {
			text: parked(`  a.com: {use: parked, records: {name: "@", type: MX, value: mx}}`, mx, www), want: wwwOnly, line: 6, advice: "value",
		},
		"own record has no name": {text: parked(`  a.com: {use: parked, records: {type: MX, value: 1 mx}}`, mx), line: 5, advice: "name", partial: true},
		"own records misspelt":   {text: parked(`  a.com: {use: parked, ttl: 60, recrods: []}`, mx), line: 5, advice: "records", partial: true},
		"one error for all zones": {
			text: parked(all, www, `{name: "@", type: MX, value: mx}`), want: wwwOnly, line: 4, advice: "in the template parked, for the zone a.com and 2 more: value",
		},
		"one duplicate for all zones": {text: parked(all, mx, mx, www), want: wwwOnly, line: 4, advice: "declared twice"},
		"error in one zone": {
			text: parked("  a.com: {use: parked}\n  b.com: {use: parked}", `{name: www.a.com., type: CNAME, value: "@"}`),
			want: wwwOnly, line: 3, advice: "for the zone b.com: ", partial: true,
		},
		"unused":     {text: parked("  a.com: {}", `{name: x, type: A, value: x}`), line: 3, advice: "in the template parked: value"},
		"unknown":    {text: parked("  a.com: {use: parkd}", mx), line: 5, advice: `did you mean "parked"`, partial: true},
		"none":       {text: "zones: {a.com: {use: parked}}", line: 1, advice: "only in its own file", partial: true},
		"unreadable": {text: "templates: [x]\nzones:\n" + all, line: 1, advice: "mapping", partial: true},
		"empty":      {text: "templates:\n  parked:\nzones:\n" + all, line: 2, advice: "is empty", partial: true},
	} {
		t.Run(name, func(t *testing.T) {
			estate := load(nil, "_policy.yaml", parkedPolicy, "t.yaml", c.text)
			if got := declared(estate, "a.com"); got != c.want || estate.Teams["t"].Partial != c.partial {
				t.Errorf("got %q and partial %t, want %q and %t", got, estate.Teams["t"].Partial, c.want, c.partial)
			}
			problems := estate.Problems()
			if c.line == 0 && len(problems) > 0 || c.line > 0 && (len(problems) != 1 || problems[0].Line != c.line || !strings.Contains(problems[0].Message, c.advice)) {
				t.Errorf("got %v, want line %d with %q", problems, c.line, c.advice)
			}
		})
	}
}

// The file is large enough to be read in pieces, and a template named "records" looks like a list that is cut.
func TestOnlyTheTemplateChanges(t *testing.T) {
	var own strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&own, "      - {name: h%d, type: A, value: 192.0.2.1}\n", i)
	}
	for _, name := range []string{"parked", "records"} {
		text := func(value string) string {
			blocks := "  a.com: {use: parked}\n  b.com:\n    records:\n" + own.String() + "    use: parked\n  c.com: {}\n"
			return strings.ReplaceAll(parked(blocks, `{name: "@", type: TXT, value: `+value+`}`, "{name: h2999, type: A, value: 192.0.2.9}"), "parked", name)
		}
		before := load(nil, "_policy.yaml", parkedPolicy, "t.yaml", text("old"))
		after := load(before, "_policy.yaml", parkedPolicy, "t.yaml", text("new"))
		if len(after.Problems()) > 0 || after.Zones["c.com"] != before.Zones["c.com"] {
			t.Errorf("%s: c.com was not reused, or there are problems: %v", name, after.Problems())
		}
		b := declared(after, "b.com")
		if !strings.HasPrefix(declared(after, "a.com"), "a.com TXT 300 new") || !strings.HasPrefix(b, "b.com TXT 300 new") || strings.Contains(b, "192.0.2.9") {
			t.Errorf("%s: got %q and %.80q", name, declared(after, "a.com"), b)
		}
	}
}

func TestTemplatesCountForTheSizeLimit(t *testing.T) {
	var blocks strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&blocks, "  z%d.com: {use: parked}\n", i)
	}
	estate := load(nil, "_policy.yaml", parkedPolicy, "t.yaml", parked(blocks.String(), "{name: x, type: A, value: 192.0.2.1, note: "+strings.Repeat("x", 60000)+"}"))
	wantProblem(t, estate, 3, record.CodeInvalid, "past the alias limit")
	if !estate.Teams["t"].Partial {
		t.Error("the team may get deletions")
	}
}
